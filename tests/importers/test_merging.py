import shutil

import pytest

import lhc_core as lhc
from tests.support.scored import RECORDED, rows, write_card, write_table

CARD = "a__current__trial1.json"


def test_a_fully_recorded_arm_is_pooled_and_its_trials_are_numbered_on():
    for folder in ("monday", "friday"):
        write_card(f"{folder}/{CARD}", voice=folder, **RECORDED)
    run = lhc.load("monday", "friday")
    assert run.scores.groupby(["arm", "trial"]).size().to_dict() == {("a", 1): 3, ("a", 2): 3}
    assert "pooled from monday and friday" in run.notes[0]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({}, {}, "not both record provider"),
        (RECORDED, {}, "not both record"),
        (RECORDED, RECORDED | {"adapter": "v2"}, "differ in adapter"),
        (RECORDED, RECORDED | {"filler": "Other talk."}, "different prompts"),
        (RECORDED, RECORDED | {"judge_model": "another"}, "different judges"),
        (RECORDED, RECORDED | {"voice": "monday", "scores": (2, 2, 2)}, "word for word"),
    ],
)
def test_any_doubt_keeps_namesakes_apart(first, second, reason):
    write_card(f"monday/{CARD}", **{"voice": "monday"} | first)
    write_card(f"friday/{CARD}", **{"voice": "friday"} | second)
    with pytest.warns(lhc.LhcWarning, match=reason):
        run = lhc.load("monday", "friday")
    assert list(run.arms) == ["a@monday", "a@friday"]
    assert reason in run.notes[0]
    assert len(run.scores) == 6
    with pytest.raises(lhc.LhcError, match="Choose from: a@monday, a@friday"):
        lhc.compare(run, "a", "a@friday")


def test_folders_of_one_name_outside_the_workspace_are_told_apart_without_their_paths(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    for parent in ("x", "y"):
        write_card(outside / parent / "cards" / CARD, voice=parent)
    with pytest.warns(lhc.LhcWarning):
        run = lhc.load(outside)
    assert list(run.arms) == ["a@x/cards", "a@y/cards"]
    assert str(outside) not in repr(run)


def test_the_same_data_is_counted_once_however_it_arrives():
    write_card(f"cards/{CARD}", **RECORDED)
    shutil.copytree("cards", "copy")
    write_table("one.csv", rows("b", [0, 1]))
    write_table("two.csv", rows("b", [0, 1])[::-1])
    with pytest.warns(lhc.LhcWarning, match="counted once"):
        run = lhc.load(lhc.load("cards"), "cards", ["copy", "one.csv", "two.csv"])
    assert run.scores.groupby("arm").size().to_dict() == {"a": 3, "b": 2}


def test_facts_fill_in_what_is_unknown_and_are_marked():
    write_card(CARD)
    run = lhc.load(CARD, facts={"a": {"model": "org/model", "system_prefix": "/no_think", "temperature": 0.7}})
    assert run.arms["a"] == {
        "model": "org/model",
        "system_prefix": "/no_think",
        "sampling": {"temperature": 0.7},
        "stated": ["sampling", "system_prefix"],
    }
    assert "Stated by the user" in repr(run)


def test_facts_can_show_that_two_sources_are_one_arm_or_name_one_of_them():
    for folder in ("monday", "friday"):
        write_card(f"{folder}/{CARD}", voice=folder)
    hosted = {"provider": "https://models.example/v1", "system_prefix": None, "temperature": 0.7}
    assert list(lhc.load("monday", "friday", facts={"a": hosted}).arms) == ["a"]
    with pytest.warns(lhc.LhcWarning):
        run = lhc.load("monday", "friday", facts={"a@friday": hosted})
    assert ["provider" in identity for identity in run.arms.values()] == [False, True]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"a": {"system_prefix": "/other"}}, "you state '/other', and '/terse' is recorded"),
        ({"a": {"adapter": "v1"}}, "None is recorded"),
        ({"a": {"prefix": "x"}}, "Did you mean 'system_prefix'"),
        ({"b": {}}, "no arm is named 'b'"),
        ({"a": "/terse"}, "not keys and values"),
        (["a"], "not a mapping"),
    ],
)
def test_facts_may_not_contradict_the_file(facts, message):
    write_card(CARD, **RECORDED)
    with pytest.raises(lhc.LhcError, match=message):
        lhc.load(CARD, facts=facts)
