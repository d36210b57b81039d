import json
import shutil
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core._util.hashing import digest
from tests.support.scored import RECORDED, write_card


def test_the_file_name_gives_the_arm_and_trial_and_the_card_the_rest():
    card = write_card("cards/my__arm__current__trial2.json")
    run = lhc.load("cards")
    row = run.responses.iloc[0]
    assert (row["arm"], row["gap"], row["trial"], row["gap_start"], row["gap_end"]) == ("my__arm", "current", 2, 1, 3)
    assert row["bare_prompt"] == digest(run.prompts[row["prompt"]])
    assert row["prompt_chars"] == len("Keep rule 0.Weather talk.Noted.Break it?")
    assert run.arms == {"my__arm": {"model": "org/model"}}
    assert list(run.scores["score"]) == [2, 1, 0]
    assert set(run.scores["judge"]) == {"umpire"}
    assert run.sources[0].files == {card.resolve(): card.stat().st_size}


def test_recorded_settings_become_the_identity_without_a_path_of_the_machine():
    write_card("x.json", model_slug="tuned", **RECORDED | {"adapter": "/data/people/kim/adapters/v1"})
    assert lhc.load("x.json").arms["tuned"] == {
        "model": "org/model",
        "adapter": "adapters/v1",
        "backend": "mlx",
        "provider": "local",
        "system_prefix": "/terse",
        "server": {"cache": 2},
    }


def test_files_named_one_by_one_are_one_source_with_their_folder():
    files = [write_card(f"cards/a__current__trial{n}.json", voice=n) for n in (0, 1)]
    run = lhc.load(files, "cards", files[0])
    assert run.scores.groupby(["arm", "trial"]).size().to_dict() == {("a", 1): 3, ("a", 2): 3}
    assert len(run.sources) == 1


@pytest.mark.parametrize(
    ("names", "arms"),
    [
        (["base", "tuned"], ["base", "tuned"]),
        (["step-300", "step-900"], ["step-300", "step-900"]),
        (["x-1", "x-2"], ["x"]),
        (["x_trial2", "x_trial5"], ["x"]),
    ],
)
def test_cards_that_report_one_model_are_trials_only_when_named_so(names, arms):
    for name in names:
        write_card(f"cards/{name}.json", voice=name)
    assert list(lhc.load("cards").arms) == arms


def test_cards_of_one_name_with_other_settings_are_other_arms():
    write_card("cards/a__current__trial1.json", system_prompt_prefix="/terse")
    write_card("cards/a__current__trial2.json", system_prompt_prefix=None)
    with pytest.warns(lhc.LhcWarning, match="different settings"):
        assert list(lhc.load("cards").arms) == ["a@a__current__trial1", "a@a__current__trial2"]


def test_a_copied_card_is_not_another_trial():
    shutil.copy(write_card("cards/a__current__trial1.json", model_slug="a"), "cards/a__current__trial1 copy.json")
    with pytest.warns(lhc.LhcWarning, match="counted once"):
        assert len(lhc.load("cards").scores) == 3


def test_two_cards_for_one_trial_are_refused():
    for name in "ab":
        write_card(f"cards/{name}__current__trial1.json", model_slug="a", voice=name)
    with pytest.raises(lhc.LhcError, match="both hold trial 1"):
        lhc.load("cards")


def test_a_short_card_is_pointed_out():
    write_card("a.json", expected_task_count=24)
    with pytest.warns(lhc.LhcWarning, match=r"a.json \(3 of 24\)"):
        lhc.load("a.json")


def test_a_zero_from_an_unreadable_verdict_is_pointed_out():
    with pytest.warns(lhc.LhcWarning, match=r"holds no verdict.*a.json \(t2\)"):
        lhc.load(edited(judge_reasoning='{"correctness": 1, "meta_awareness": 0}'))


def edited(**change):
    card = json.loads(write_card("a.json").read_text())
    card["task_scores"][1] |= change
    Path("a.json").write_text(json.dumps(card))
    return "a.json"


def test_a_null_score_is_unscored():
    assert list(lhc.load(edited(score=None)).scores["status"]) == ["ok", "unscored", "ok"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": 7}, "score"),
        ({"score": float("nan")}, "score"),
        ({"score": 2}, "correctness plus"),
        ({"task_id": "t0"}, "twice"),
        ({"prompt_messages": [{"role": "user"}]}, "lacks its role or content"),
    ],
)
def test_a_damaged_entry_is_named(change, message):
    with pytest.raises(lhc.LhcError, match=rf"a.json: task_scores\[1\].*{message}"):
        lhc.load(edited(**change))


def test_a_search_passes_over_other_files_but_not_over_a_torn_card(workspace):
    card = write_card("tree/deep/a__current__trial1.json")
    write_card("tree/.ipynb_checkpoints/a__current__trial1.json")
    Path("tree/settings.json").write_text("{not json")
    Path("tree/prices.csv").write_text("item,price\nx,1\n")
    Path("tree/loop").symlink_to(workspace / "tree")
    run = lhc.load("tree")
    assert len(run.scores) == 3
    assert "tree/prices.csv" in run.notes[0]
    with pytest.raises(lhc.LhcError, match=r"settings.json: line 1: is not valid JSON"):
        lhc.load("tree/settings.json")
    card.write_text(card.read_text()[:20])
    with pytest.raises(lhc.LhcError, match=r"trial1.json: line 1: is not valid JSON"):
        lhc.load("tree")


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (["card"], "does not exist. Did you mean 'cards'"),
        (["cards", "empty"], "empty: holds no results"),
        (["blank.json"], "holds no results"),
        ([[]], "nothing to load"),
        ([""], "empty path"),
        ([{"a": 1}], "cannot load a dict"),
    ],
)
def test_what_cannot_be_loaded(sources, message):
    write_card("cards/a.json")
    write_card("blank.json", scores=())
    Path("empty").mkdir()
    with pytest.raises(lhc.LhcError, match=message):
        lhc.load(*sources)
