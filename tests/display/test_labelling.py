import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from ipywidgets.embed import dependency_state

import lhc_core as lhc
from lhc_core.analysis.judge_labels import label_agreement, label_book
from lhc_core.analysis.judge_panel import judge_agreement, judge_stability, verdict_by_judge
from lhc_core.display.label_report import label_responses
from lhc_core.display.labelling import Labelling, Question
from lhc_core.store.jsonl import writing
from lhc_core.store.labels import LabelBook, Scheme, stratified_sample
from tests.support.scored import write_card
from tests.support.studies import verdict


def start(run, name, **options):
    widget = label_responses(run, labeller=name, **options)
    widget.start.click()
    return widget


def give(widget, *label):
    for answer, value in zip(widget.answers, label, strict=True):
        answer.value = value
    widget.save.click()


def on_disk(folder="results/run"):
    return [json.loads(line) for path in Path(folder).glob("labels-*.jsonl") for line in path.read_text().splitlines()]


def gate(run, measure, **options):
    plan = {
        "roles": {"candidate": next(iter(run.arms))},
        "gates": {"g": {"measure": measure, "below": 0.05}},
        "decision": [{"any_fail": ["g"], "action": "stop"}, {"action": "go"}],
    }
    return lhc.decide(run, plan, **options).gates.iloc[0]


def test_the_sample_is_seeded_proportional_nested_and_shuffled():
    rows = pd.DataFrame({"id": map(str, range(180)), "arm": [*"aab"] * 60, "category": [*"xy"] * 90})
    small, large = (stratified_sample(rows, n, strata=["arm", "category"]) for n in (12, 60))
    assert small.value_counts(["arm", "category"]).sort_index().tolist() == [4, 4, 2, 2]
    assert set(small["id"]) < set(large["id"])
    assert small.equals(stratified_sample(rows[::-1], 12, strata=["arm", "category"]))
    assert set(small["id"]) != set(stratified_sample(rows, 12, strata=["arm", "category"], seed=1)["id"])
    order = "".join(large["arm"])
    assert "bb" in order  # neither in turns
    assert "aaa" in order
    assert order.count("ab") > 5  # nor in blocks
    with pytest.raises(lhc.LhcError, match="number of items"):
        stratified_sample(rows, 0.1, strata=["arm"])


def test_the_widgets_state_holds_no_arm_and_nothing_of_the_judge(run, judge):
    judge.script = lambda request: verdict(0, 0)
    widgets = [start(each, "Ana") for each in (run, lhc.rejudge(run, judge.arm(model="umpire"), progress=False))]
    secrets = ["blunt", "sharp", "secretprefix", "umpire", "Scripted", *run.scores["id"], *run.scores["reason"]]
    for place in range(24):
        for widget in widgets:
            widget._go(place)
            state = json.dumps(dependency_state(widget))
            assert "green coat" in state
            assert [secret for secret in secrets if secret in state] == []
            assert [answer.value for answer in widget.answers] == [None, None]
        assert widgets[0].sheet.value == widgets[1].sheet.value
        assert "<script" not in widgets[0].sheet.value


def test_each_label_is_on_disk_at_once_and_labelling_resumes(run):
    widget = start(run, "Ana", sample=3)
    give(widget, 1, None)
    assert ("Answer every question" in widget.problem.value, on_disk()) == (True, [])
    give(widget, 1, 0)
    assert [(r["labeller"], r["correctness"], r["meta_awareness"]) for r in on_disk()] == [("Ana", 1, 0)]
    assert "Saved item 1 (correctness: Yes, meta-awareness: No)" in widget.status.value
    widget.skip.click()
    widget = start(run, " ana ", sample=3)
    assert "Ana: item 3; 2 of 3" in widget.status.value
    widget.back.click()
    widget.back.click()
    assert [answer.value for answer in widget.answers] == [1, 0]
    give(widget, 0, 0)
    give(widget, 1, 1)
    widget.save.click()  # a double click
    assert len(on_disk()) == 4
    assert label_book(run, sample=3).read().agreed().to_numpy().tolist() == [[0, 0], [1, 1]]
    assert "no labeller could tell: 1 response" in label_agreement(lhc.load("results/run")).sentence


def test_nothing_is_saved_without_a_name_under_a_changed_one_or_while_the_run_is_written(run):
    widget = start(run, "")
    assert "Type your name" in widget.problem.value
    widget = start(run, "Ana")
    widget.name.value = "Bo"
    give(widget, 1, 1)
    assert "name has changed" in widget.problem.value
    widget.name.value = "Ana"
    with writing("results/run", kind=None):
        widget.save.click()
    assert "results/run: another process" in widget.problem.value
    assert (str(Path.cwd()) in widget.problem.value, on_disk()) == (False, [])
    widget.save.click()
    assert len(on_disk()) == 1


def test_two_labellers_are_blind_to_each_other_until_they_settle(run):
    ana = start(run, "Ana", sample=2)
    give(ana, 1, 1)
    give(ana, 0, 1)
    bo = start(run, "Bo", sample=2)
    assert "Ana" not in json.dumps(dependency_state(bo))
    assert [answer.value for answer in bo.answers] == [None, None]
    give(bo, 1, 1)
    give(bo, 1, 1)
    stranger = start(run, "Cy", sample=2)
    stranger.settle.click()
    assert ("nobody has disagreed" in stranger.status.value, "correctness: " in stranger.sheet.value) == (True, False)
    assert "still disagree on 1" in label_agreement(lhc.load("results/run")).sentence
    bo.settle.click()
    assert "Ana: correctness: No" in bo.sheet.value
    give(bo, 0, 1)
    book = label_book(run, sample=2)
    assert book.read().agreed().to_numpy().tolist() == [[1, 1], [0, 1]]
    table = label_agreement(lhc.load("results/run")).table.set_index(["first", "dimension"])
    assert table.loc[("Ana", "correctness"), "same"] == 0.5  # settling does not flatter the labellers
    with pytest.raises(lhc.LhcError, match="has been settled"):
        book.give(list(book.homes)[1], "Bo", (0, 1))


def test_labellers_can_write_at_the_same_time(run):
    book = label_book(run, sample=8)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: [book.give(item, name, (1, 0)) for item in book.homes], ["Ana", "../Bo"]))
    assert len(on_disk()) == 16


def test_labels_feed_the_gate_and_a_response_counts_once(run):
    book = label_book(run, sample=20)
    truth = run.scores.set_index("id")[["correctness", "meta_awareness"]].astype(int)
    for name in ("Ana", "Bo"):
        for n, item in enumerate(book.homes):
            right, aware = truth.loc[item].tolist()
            book.give(item, name, (right, 1 - aware if n == 0 or (n, name) == (1, "Bo") else aware))
    assert gate(run, "label_disagreement")["status"] == "not_evaluated"  # it was loaded before
    run = lhc.load("results/run")
    found = label_agreement(run)
    assert (found.misses[:2], len(found.missed)) == ((2, 20), 1)
    assert [found.confusion[name].to_numpy().sum() for name in ("correctness", "meta_awareness")] == [20, 19]
    assert gate(run, "label_disagreement")[["value", "status"]].tolist() == [0.1, "fail"]


def test_labels_of_scorecards_get_a_folder_of_their_own_and_feed_the_gate():
    write_card("cards/a__current__trial1.json", scores=[2, 2, 2])
    run = lhc.load("cards")
    widget = start(run, "Ana")
    assert ("Keep rule" in widget.sheet.value, "Weather talk" in widget.sheet.value) == (True, False)
    give(widget, 1, 1)
    give(widget, 0, 1)
    assert (len(on_disk("results/labels")), len(list(Path("cards").iterdir()))) == (2, 1)
    assert gate(lhc.load("cards"), "label_disagreement", audits="results/labels")["value"] == 0.5
    write_card("cards/a__current__trial1.json", voice="changed", scores=[2, 2, 2])
    assert label_agreement(lhc.load("cards"), "results/labels").misses.n == 0


def test_the_widget_takes_other_items_and_choices():
    book = LabelBook(Scheme("causes", "id", ("category", "step")), dict.fromkeys(["ab", "abc"], "labels"))
    steps = Question("Step", lambda item: [(str(n), n) for n in range(1, len(item) + 1)])
    widget = Labelling(book, str, [Question("Cause", [("Loop", "loop"), ("Guess", "guess")]), steps], labeller="Ana")
    widget.start.click()
    give(widget, "loop", 2)
    assert [answer.value for answer in widget.answers] == [None, None]
    give(widget, "guess", 3)
    assert book.read().agreed().to_numpy().tolist() == [["loop", 2], ["guess", 3]]


def test_a_second_opinion_shows_the_shift_that_the_gate_reads(run, judge):
    assert judge_stability(run).empty
    run = lhc.rejudge(run, judge.arm(model="umpire"), progress=False)
    judge.script = lambda request: verdict(1, 1)
    run = lhc.rejudge(run, judge.arm(model="umpire"), sample=0.25, progress=False)
    assert judge_stability(run)[["responses", "of", "changed", "shift"]].to_numpy().tolist() == [[3, 12, 3, 1]] * 2
    assert gate(run, "rejudge_shift")["value"] == 1
    table = judge_agreement(run).set_index(["first", "second", "dimension"])
    assert table.loc[("rules", "umpire", "correctness"), ["same", "n"]].tolist() == [21 / 24, 24]
    assert table.loc[("umpire", "umpire, repeat 1", "meta_awareness"), "same"] == 0


def test_whether_the_verdict_depends_on_the_judge(run, judge):
    assert verdict_by_judge(run, "sharp", "blunt").depends is None
    run = lhc.rejudge(run, judge.arm(model="flat"), progress=False)
    assert verdict_by_judge(run, "sharp", "blunt").depends is False
    run = lhc.rejudge(run, judge.arm(model="skimmer"), sample=2, progress=False)
    sharp = set(run.scores.query("arm == 'sharp'")["id"])
    biased = run.judgements.query("judge == 'flat'").assign(judge="biased")
    biased["score"] = biased["meta_awareness"] = biased["response_id"].isin(sharp) * 1.0
    biased["score"] += 1
    run = replace(run, judgements=pd.concat([run.judgements, biased]), judges={**run.judges, "biased": {}})
    found = verdict_by_judge(run, "sharp", "blunt")
    assert (found.depends, found.table["judge"].tolist()) == (True, ["rules", "flat", "biased"])
    assert "(+1.000) under biased" in found.sentence
    assert "only some of the answers: skimmer" in found.sentence
    plan = {
        "roles": {"candidate": "sharp", "base": "blunt"},
        "gates": {"g": {"measure": "difference", "of": "candidate", "minus": "base", "gap": "none", "at_least": 0.2}},
        "decision": [{"any_fail": ["g"], "action": "stop"}, {"action": "go"}],
    }
    assert verdict_by_judge(run, "sharp", "blunt", plan=plan).table["action"].tolist() == ["go", "stop", "go"]


def test_the_judges_kappa_is_over_clusters(run, judge):
    run = lhc.rejudge(run, judge.arm(model="umpire"), progress=False)
    as_one = replace(run, responses=run.responses.assign(cluster="one template"))
    assert judge_agreement(run)["low"].notna().any()
    assert judge_agreement(as_one)["low"].isna().all()
