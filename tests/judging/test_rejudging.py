"""Judging again: after an edit, and on merged, copied or imported runs."""

import shutil
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.models.faults import Stopped
from tests.support.endpoint import Raw
from tests.support.errors import refused
from tests.support.studies import make_study, records, right, task, verdict, write_task

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.json*")}


@pytest.mark.parametrize("how", ["sweep", "rejudge"])
def test_scores_by_an_old_rubric_never_stand_beside_those_by_the_new(endpoint, judge, how):
    arms = {"a": endpoint.arm(), "b": endpoint.arm("other")}
    study = make_study(endpoint, tasks=2, concurrency=1, arms=arms, judge=judge.arm())
    lhc.rejudge(lhc.sweep(study, out="out"), sample=1.0)
    write_task(task(0, expected_behavior="Names no peg."))

    def again():
        return lhc.sweep(study, out="out") if how == "sweep" else lhc.rejudge("out", suite="suite", concurrency=1)

    judge.requests.clear()
    judge.script = lambda request: verdict(0, 0) if len(judge.requests) == 1 else Raw(402, {"error": "no credit"})
    with pytest.raises(lhc.LhcError, match="no credit"):
        again()
    scores = lhc.load("out").scores.set_index("task")
    assert scores.loc["t0", "status"].value_counts().to_dict() == {"unjudged": 3, "ok": 1}
    assert list(scores.loc["t1", "score"]) == [1] * 4

    judge.script = lambda request: verdict(0, 0)
    for run in (again(), lhc.load("out")):
        assert run.scores.groupby("task")["score"].mean().to_dict() == {"t0": 0, "t1": 1}
        assert (run.judgements["repeat"] == 1).sum() == 4  # the second opinions by the old rubric are gone too


def test_new_checks_say_that_they_supersede_scores(endpoint):
    endpoint.script = right
    run = lhc.sweep(make_study(endpoint), out="out")
    write_task(task(0, checks={"answer": "999"}))
    with pytest.warns(lhc.LhcWarning, match="2 judgements .* no longer count"):
        assert list(lhc.rejudge(run, suite="suite").scores["correctness"]) == [0, 0, 1, 1, 1, 1]


def test_a_run_held_from_before_an_edit_does_not_undo_it(endpoint):
    endpoint.script = right
    study = make_study(endpoint, tasks=1)
    held = lhc.sweep(study, out="out")
    write_task(task(0, checks={"answer": "999"}))
    lhc.sweep(study, out="out")
    assert set(lhc.rejudge(held).scores["correctness"]) == set(lhc.load("out").scores["correctness"]) == {0}


def test_a_folder_that_now_holds_another_run_is_not_written_to(endpoint, judge):
    study = make_study(endpoint)
    held = lhc.sweep(study, out="out")
    shutil.rmtree("out")
    lhc.sweep(study, out="out")
    with pytest.raises(lhc.LhcError, match="another run"):
        lhc.rejudge(held, judge.arm())


@pytest.mark.parametrize(
    "edit", [{"probe": [{"role": "user", "content": "Where is the hat?"}]}, {"expected_behavior": "Declines."}]
)
def test_merged_runs_are_not_judged_by_each_others_tasks(endpoint, judge, edit):
    study = make_study(endpoint, tasks=1)
    lhc.sweep(study, out="x")
    write_task(task(0, **edit))
    lhc.sweep(study, out="y")
    before = contents("y")
    with pytest.raises(lhc.LhcError, match="t0"):
        lhc.rejudge(lhc.load("x", "y"), judge.arm())
    assert contents("y") == before
    if "probe" in edit:
        with refused("t0"):
            lhc.rejudge(["x", "y"], judge.arm(), suite="suite")
    else:
        assert set(lhc.rejudge(["x", "y"], judge.arm(), suite="suite").scores["status"]) == {"ok"}


def test_a_judge_does_not_take_over_its_namesakes_judgements(endpoint, judge):
    judge.script = lambda request: verdict(int("temperature" in request))
    study = make_study(endpoint, tasks=1)
    lhc.sweep({**study, "judge": judge.arm("grader")}, out="x")
    lhc.sweep({**study, "judge": judge.arm("grader", temperature=1)}, out="y")
    run = lhc.rejudge(lhc.load("x", "y"), judge.arm("grader", temperature=1))
    assert list(run.scores["score"]) == [1] * 4
    assert set(lhc.load("x").scores["score"]) == {0}
    assert "temperature" not in lhc.load("x").judges["grader"]["sampling"]


def test_a_run_loaded_twice_is_judged_once(endpoint, judge):
    run = lhc.sweep(make_study(endpoint), out="out")
    assert list(lhc.rejudge(lhc.load(run, "out"), judge.arm()).scores["score"]) == [1] * 6
    assert len(judge.requests) == 6


def test_a_judge_that_never_gave_a_verdict_does_not_keep_the_name(endpoint, judge):
    judge.script = lambda request: Raw(400, {"error": "no temperature"}) if "temperature" in request else verdict()
    study = make_study(endpoint)
    with refused("judge", Stopped):
        lhc.sweep({**study, "judge": judge.arm("grader", temperature=0)}, out="out")
    assert set(lhc.sweep({**study, "judge": judge.arm("grader")}, out="out").scores["judge"]) == {"grader"}


def test_a_judge_whose_path_was_not_stored_must_be_given(endpoint, judge):
    run = lhc.sweep(make_study(endpoint, judge=judge.arm("/srv/models/grader")), out="out")
    with refused("judge"):
        lhc.rejudge(run, sample=1)
    assert {request["model"] for request in judge.requests} == {"/srv/models/grader"}


def test_a_copy_keeps_its_holes_and_is_not_resumed(endpoint, judge):
    study = make_study(endpoint, concurrency=1)
    run = lhc.sweep({**study, "budget": {"calls": 2}}, out="out")
    copy = lhc.rejudge(run, judge.arm(), out="copy")
    assert copy.holes_line() == lhc.load("copy").holes_line() == run.holes_line()
    assert set(lhc.rejudge("copy").scores["judge"]) == {"rules"}
    with pytest.raises(lhc.LhcError, match=r"out: .*lhc\.rejudge"):
        lhc.sweep(study, out="copy")


def test_merged_runs_are_never_saved_into_one_of_them(endpoint):
    study = make_study(endpoint)
    lhc.sweep(study, out="x")
    lhc.sweep({**study, "arms": {"b": endpoint.arm("other")}}, out="y")
    with pytest.raises(lhc.LhcError, match="another run"):
        lhc.rejudge(lhc.load("x", "y"), "rules", out="x")
    assert len(records("x", "responses")) == 6


def test_tables_with_different_judges_are_saved_under_the_new_one(endpoint, judge):
    make_study(endpoint)
    Path("s.csv").write_text("arm,task,score,judge,response\na,t0,2,one,Peg 100.\nb,t0,0,two,Peg 7.\n")
    lhc.rejudge("s.csv", judge.arm("grader"), suite="suite", out="out")
    assert lhc.load("out").scores[["judge", "score"]].to_numpy().tolist() == [["grader", 1]] * 2
    assert lhc.load("out", judge="one").scores["score"][0] == 2


@pytest.mark.parametrize("option", [{"concurrency": 0}, {"repeat": -1}, {"sample": float("nan")}, {"sample": 2.5}])
def test_a_senseless_option_is_refused(endpoint, judge, option):
    run = lhc.sweep(make_study(endpoint, tasks=1), out="out")
    with pytest.raises(lhc.LhcError, match=next(iter(option))):
        lhc.rejudge(run, judge.arm(), **option)
