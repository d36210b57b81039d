"""Loading and exporting runs that a real sweep wrote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core._util.workspace import bundled
from lhc_core.cli import main
from lhc_core.importers.exporting import export_scorecards
from tests.support.endpoint import Raw
from tests.support.scored import rows, scored_run, write_card

pytestmark = pytest.mark.filterwarnings("ignore:.*(failed|Left out)")
SUITE = bundled("tasks/coherence")
KNOWN = {"a": {"adapter": None}}


@pytest.fixture
def sweep(endpoint):
    def run(out, *, arms=None, **study):
        arms = {n: {"model": "m", "base_url": endpoint.url, "retries": 0, **a} for n, a in (arms or {"a": {}}).items()}
        base = {"name": "s", "suite": str(SUITE), "limit": 3, "gaps": ["placeholder"], "trials": 1, "judge": "rules"}
        return lhc.sweep({**base, "arms": arms, **study}, out=out, progress=False)

    return run


def test_a_rerun_with_the_same_seeds_is_not_more_trials(sweep):
    sweep("results/one"), sweep("results/two")
    with pytest.warns(lhc.LhcWarning, match="same seeds"):
        assert list(lhc.load("results", facts=KNOWN).arms) == ["a@one", "a@two"]


def test_new_seeds_are_pooled_once_the_weights_behind_ones_own_server_are_stated(sweep):
    sweep("one"), sweep("two", seed=7)
    with pytest.warns(lhc.LhcWarning, match="not both record adapter"):
        assert len(lhc.load("one", "two").arms) == 2
    assert lhc.load("one", "two", facts=KNOWN).scores.groupby("trial").size().to_dict() == {1: 3, 2: 3}


def test_a_backup_beside_the_resumed_run_adds_nothing(sweep, endpoint):
    working = endpoint.script
    endpoint.script = lambda request: Raw(500) if len(endpoint.requests) == 3 else working(request)
    assert "error" in set(sweep("run", concurrency=1).scores["status"])
    shutil.copytree("run", "backup")
    resumed = sweep("run", trials=2)
    with pytest.warns(lhc.LhcWarning, match="counted once"):
        both = lhc.load("backup", "run")
    assert list(both.arms) == ["a"]
    assert sorted(both.scores["id"]) == sorted(resumed.scores["id"])


def test_an_edited_copy_is_refused(sweep):
    sweep("run")
    responses = Path(shutil.copytree("run", "copy"), "responses.jsonl")
    responses.write_text(responses.read_text().replace("Reply", "Edited"))
    with pytest.raises(lhc.LhcError, match="One of them was edited"):
        lhc.load("run", "copy")


def test_a_suite_that_does_not_hold_the_tasks_is_refused():
    with pytest.raises(lhc.LhcError, match="holds none of the loaded tasks"):
        lhc.load(write_card("a.json"), suite=SUITE)


def test_an_export_loads_back_with_its_scores_arms_and_prompts(sweep, endpoint):
    working = endpoint.script
    endpoint.script = lambda request: "" if len(endpoint.requests) == 5 else working(request) + " é\ud83d"
    arms = {"a": {"system_prefix": "/no_think", "temperature": 0.7}, "A": {}}
    run = sweep("run", arms=arms, gaps=["none", "placeholder"], trials=2, concurrency=1)
    done = CliRunner().invoke(main, ["export", "run", "--out", "cards"])
    assert done.output == "Wrote 8 scorecards to cards.\n"
    back = lhc.load("cards", suite=SUITE)
    assert (back.arms, back.judges, back.tasks) == (run.arms, run.judges, run.tasks)

    def ordered(table, columns):
        return table.sort_values(["arm", "task", "gap", "trial"], ignore_index=True)[columns]

    columns = [name for name in run.scores if name not in ("id", "source")]
    assert ordered(back.scores, columns).equals(ordered(run.scores, columns))
    columns = ["bare_prompt", "seed", "prompt_tokens", "finish_reason"]
    assert ordered(back.responses, columns).equals(ordered(run.responses, columns))
    with pytest.warns(lhc.LhcWarning, match="kept apart"):
        assert lhc.load("run", "cards").scores["trial"].max() == 2


def test_a_reader_of_upstreams_format_sees_the_arm_and_only_real_scores():
    run = scored_run(rows("../x y", [(1, 1), "no_answer", (0, 1)]), **{"../x y": {"system_prefix": "/terse"}})
    (file,) = export_scorecards(run, "cards")
    card = json.loads(file.read_text())
    assert file == Path("cards/x_y__current__trial1.json")
    assert (card["model_slug"], card["system_prompt_prefix"]) == ("../x y", "/terse")
    assert "adapter" not in card
    assert (card["overall"], card["expected_task_count"]) == (1.5, 3)
    assert [entry["score"] for entry in card["task_scores"]] == [2, 1]


def test_an_export_keeps_a_retraction_and_loading_says_it_first():
    run = scored_run(rows("a", [(1, 1)]))
    export_scorecards(replace(run, sources=(replace(run.sources[0], retractions=({"reason": "Wrong"},)),)), "cards")
    with pytest.warns(lhc.LhcWarning) as caught:
        lhc.load(write_card("short.json", expected_task_count=9), "cards")
    assert [str(warning.message)[:24] for warning in caught] == ["RETRACTED: cards: Wrong.", "Scorecards hold fewer ta"]


def test_an_export_overwrites_nothing_and_invents_no_bits():
    run = scored_run(rows("a", [(1, 1)]), rows("b", [0.5]))
    with pytest.raises(lhc.LhcError, match="scores of 'b' are not the sum"):
        export_scorecards(run, "cards")
    assert not Path("cards").exists()
    export_scorecards(run, "cards", arms=["a"])
    with pytest.raises(lhc.LhcError, match="not an empty folder"):
        export_scorecards(run, "cards", arms=["a"])


def test_a_card_from_a_later_version_is_refused():
    write_card("a.json", workbench={"format_version": 2})
    with pytest.raises(lhc.LhcError, match="Upgrade"):
        lhc.load("a.json")
