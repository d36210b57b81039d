"""Labels found by content, and the figures that follow them."""

import json
from pathlib import Path

import pytest
from ipywidgets.embed import dependency_state

import lhc_core as lhc
from lhc_core._util import workspace
from lhc_core.analysis.label_report import LabelReport
from lhc_core.judging.attribution.attributing import known_attributions
from tests.display.test_labelling import give, start
from tests.support.episodes import blames_last_step, call, episode, say, write_lines
from tests.support.notebooks import assert_verifies
from tests.support.studies import make_study, right

STUCK = call("open_vent", {"bay": 3}, "Error: vent is jammed")
FAILURES = [episode(call("look", {"bed": n}), *[STUCK] * 3 * (n % 2), say("Done."), task=f"t{n}") for n in range(8)]


def attributed(log="log.jsonl"):
    if not Path(log).exists():
        write_lines(log, [{key: value for key, value in record.items() if key != "arm"} for record in FAILURES])
    return lhc.attribute(lhc.load_episodes(log))


def test_each_browser_tab_gets_a_widget_and_a_name_of_its_own(run):
    widget = lhc.label(lhc.label_report(run), labeller="Ana")
    data, metadata = widget._repr_mimebundle_()
    assert "0 of 24 sampled responses" in metadata["lhc_answer"] and "lhc-card" in data["text/html"]
    for tab in ("one", "two", "one"):
        widget._tabs._greet(None, {"tab": tab}, None)
    ana, bo = widget._tabs._made.values()
    assert (ana is widget, bo.name.value) == (True, "")
    ana.start.click()
    give(ana, 1, 1)
    bo._refresh()
    assert "1 of 24 sampled responses are labelled" in bo.sheet.value
    assert [arm for arm in run.arms if arm in json.dumps(dependency_state(bo))] == []
    bo.name.value = "Bo"
    bo.start.click()
    give(ana, 0, 0)
    give(bo, 0, 1)
    votes = lhc.label_report(run).now().labels.votes
    assert sorted(map(len, votes.values())) == [1, 2] and {"Ana": (1, 1), "Bo": (0, 1)} in votes.values()


def test_the_verdict_is_corrected_as_labels_arrive(endpoint):
    """The judge gives `b` nothing, and the labels say that it is always right."""
    endpoint.script = lambda request: right(request) if request["model"] == "a" else "On the usual peg."
    study = make_study(endpoint, tasks=16, trials=1, arms={name: endpoint.arm(model=name) for name in "ab"})
    run = lhc.sweep(study, out="results/run", progress=False)
    report = lhc.label_report(run, arms=["a", "b"], sample=24)
    (widget := lhc.label(report)).figures.click()
    assert "a is better" in widget.sheet.value
    for item in report.book.homes:
        report.book.give(item, "Ana", (1, 0))
    widget._refresh()
    assert "a is better" not in widget.sheet.value and "Corrected with 24 labels" in widget.sheet.value
    found = report.now().comparison
    assert (found.uncorrected.estimate, found.delta, report.comparison.delta) == (1, pytest.approx(0), 1)
    assert found.to_dict() == lhc.compare(lhc.load("results/run"), "a", "b", metric="correctness").to_dict()


def test_a_smaller_sample_hides_no_label_and_no_dispute(run):
    for name, bit in {"Ana": 0, "Bo": 1}.items():
        widget = start(run, name, sample=4)
        for _ in range(4):
            give(widget, 1, bit)
    widget = start(run, "Ana", sample=2)
    assert "2 of 2 are labelled, and 2 more outside this sample" in widget.status.value
    widget.settle.click()
    assert "0 of 4 disagreements" in widget.status.value
    third = start(run, "Cy", sample=2)
    for _ in range(2):
        give(third, 1, 1)
        give(third, 1, 1)
        third.start.click()  # goes on with what the others labelled
    assert lhc.label_report(run, sample=2).now().table["n"].tolist()[-2:] == [4, 4]


def test_labels_of_failures_outlive_another_sample_and_a_renamed_log():
    blind = lhc.BlindLabels(attributed(), size=4)
    for item in blind.items:
        blind.book.give(item, "Ana", ("planning error", 1))
    Path("moved").mkdir()
    moved = attributed(Path("log.jsonl").rename("moved/other.jsonl"))
    assert lhc.BlindLabels(moved).folder == blind.folder
    assert [lhc.label_report(moved, sample=n, seed=n).progress for n in (2, 4, 8)] == [
        "2 of 2 sampled failures are labelled, and 2 more outside this sample.",
        "4 of 4 sampled failures are labelled.",
        "4 of 8 sampled failures are labelled.",
    ]
    again = lhc.BlindLabels(moved, size=4)
    for item in again.items:
        again.book.give(item, "Bo", ("planning error", 1))
    few = lhc.attribute(moved.data, sample=1)
    assert lhc.attribution_agreement(few, size=1).table.loc[0, ["between", "failures"]].tolist() == ["Ana and Bo", 4]
    write_lines("unrelated.jsonl", [episode(say("No."))])
    assert lhc.BlindLabels(attributed("unrelated.jsonl")).folder != blind.folder


def test_a_dispute_over_the_step_leaves_the_categorys_kappa_alone(endpoint):
    endpoint.script = blames_last_step
    found = lhc.attribute(attributed().data, endpoint.arm(), progress=False)
    blind, kappas = lhc.BlindLabels(found), []
    for step in (1, 2):
        for n, item in enumerate(blind.items):
            category = "instruction" if n < 3 else found.table["category"][0]
            blind.book.give(item, "Ana", (category, 1))
            blind.book.give(item, "Bo", (category, step))
        kappas.append(lhc.attribution_agreement(found).table)
    assert kappas[0].loc[:, :"same_category"].equals(kappas[1].loc[:, :"same_category"])
    assert (kappas[1]["failures"].tolist(), kappas[1]["same_category"].tolist()) == ([8, 8], [1, 5 / 8])
    assert "dispute the step of 8" in lhc.attribution_agreement(found).sentence


def test_a_label_saved_while_a_figure_is_computed_leaves_the_entry_true(monkeypatch):
    attributed()
    entry = lhc.open_entry("labelling")
    blind = lhc.BlindLabels(found := entry.load_to_label("log.jsonl", causes=False))
    late = list(blind.items)[:2]
    blind.book.give(late.pop(), "Ana", ("instruction", 1))

    def recorded(result, own=LabelReport.to_dict):
        figures = own(result)
        while late:
            blind.book.give(late.pop(), "Bo", ("instruction", 1))
        return figures

    monkeypatch.setattr(LabelReport, "to_dict", recorded)
    result = entry.compute("labels", lhc.label_report, found, folders=[blind.folder])
    entry.seal()
    assert len(result.labels.votes) == 2
    assert_verifies(entry.folder)


def test_the_notebook_checks_a_paid_attributor_without_a_request_and_verifies(endpoint):
    endpoint.script = blames_last_step
    paid = lhc.attribute(attributed().data, endpoint.arm(), sample=5, progress=False)
    entry = lhc.open_entry("labelling")
    found = entry.load_to_label(Path("log.jsonl").rename("renamed.jsonl"), causes=False)
    assert (found.judge, found.table["category"].count(), len(endpoint.requests)) == (paid.judge, 5, 5)
    widget = lhc.label(lhc.label_report(found, folders=entry.label_folders(found, None)), labeller="Ana")
    widget.start.click()
    give(widget, "instruction", 1)
    result = entry.compute("labels", lhc.label_report, found, folders=entry.label_folders(found, None))
    entry.seal()
    give(widget, "instruction", 1)
    assert (result.progress, result.table["failures"].tolist()) == ("1 of 5 sampled failures are labelled.", [1])
    assert_verifies(entry.folder)
    assert known_attributions(found.data, judge="rules").judge == "rules"
    with pytest.raises(lhc.LhcError, match="no attributions"):
        known_attributions(found.data, judge="another")


def test_labels_of_an_installed_example_are_kept_in_the_workspace(endpoint, tmp_path_factory, monkeypatch):
    installed = tmp_path_factory.mktemp("installed")
    run = lhc.sweep(make_study(endpoint), installed / "results/example", progress=False)
    monkeypatch.setattr(workspace, "bundled", lambda relative: installed / relative)
    before = sorted(installed.rglob("*"))
    book = lhc.label_report(run).book
    book.give(item := next(iter(book.homes)), "Ana", (1, 0))
    assert sorted(installed.rglob("*")) == before
    assert book.homes[item] == Path("results/labels").absolute()
    assert lhc.label_report(run).labels.votes == {item: {"Ana": (1, 0)}}

    monkeypatch.setenv("LHC_WORKSPACE", str(installed))  # in the checkout, it is the user's own
    assert lhc.label_report(run).book.homes[item] == installed / "results/example"
