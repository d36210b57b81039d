"""What holds of any template that a user could write, however odd or damaged."""

import json
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lhc_core as lhc
from lhc_core.tasks import templates
from lhc_core.tasks.exact import mistake, same_value

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
SEEDS, DIFFICULTIES = st.integers(-(2**63), 2**63), st.sampled_from(templates.DIFFICULTIES)
LISTS = {"ward": ["Ash", "Oak", "Yew"], "bay": "1..9", "land": [{"city": "Rome", "n": 1}, {"city": "Oslo"}, "Mu"]}
SOUND = {"setup": "<Day|Night>: {ward}. <Night|Day>: {ward2}.", "probe": "By day?", "answer": "<{ward}|{ward2}>"}
PIECES = [
    *"{}<>|.=*+-:![] \n0²٣",
    *("..", "ward", "bay", "land", "city", "a", "__class__", "9" * 30, "{ward}", "{bay}", "{a=1..9}", "{a*a}", "<x|y>"),
    *("{land.n}", "{land.city}", "{ward*99}", "{bay+1}", "{a+b}", "{x|}", "{0.real:\n>9}"),
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def generate(n=4, seed=0, lists=LISTS, **changes):
    Path("mine.yaml").write_text(
        json.dumps({"lists": lists, "templates": {"t": SOUND | changes}}, ensure_ascii=False), "utf-8"
    )
    return lhc.generate_tasks(n, seed, templates="mine.yaml")


def check(task):
    twin = task.twin()
    assert not any(same_value(task.answer, wrong) for wrong in task.wrong_answers)
    assert twin.answer in task.wrong_answers
    assert task.answer in twin.wrong_answers
    assert (twin.probe, twin.twin()) == (task.probe, task)
    assert twin.messages() != task.messages()
    assert mistake(task, task.answer) is None


@seeded
@given(SEEDS, DIFFICULTIES, st.integers(1, 6), st.integers(0, 6))
def test_a_seed_fixes_the_tasks_and_a_larger_n_extends_a_smaller(seed, difficulty, n, more):
    tasks = lhc.generate_tasks(n + more, seed, difficulty)
    assert lhc.generate_tasks(n, seed, difficulty) == tasks[:n]
    for task in tasks:
        check(task)
        assert mistake(task, task.twin().answer)


@seeded
@given(SEEDS, NOISE, NOISE)
def test_a_value_is_text_and_is_never_expanded(seed, one, other):
    values = [f"Ash{' '.join(one.split())}x", f"Oak{' '.join(other.split())}x"]
    for task in generate(2, seed, {"ward": values}, probe="Is it {ward}?"):
        check(task)
        assert sorted([task.answer, *task.wrong_answers]) == values
        assert f"Day: {task.answer}." in task.setup[1].content
        assert any(task.probe[0].content.startswith(f"Is it {value}?") for value in values)


@settings(seeded, max_examples=200)
@given(st.sampled_from([*SOUND, "later", "wrong"]), st.integers(0, 45), st.integers(0, 2), NOISE)
def test_damaged_text_gives_tasks_or_an_error_that_names_the_file(key, at, cut, noise):
    text = SOUND.get(key, "")
    try:
        tasks = generate(**{key: text[:at] + noise + text[at + cut :]})
    except lhc.LhcError as error:
        assert "mine.yaml" in str(error)
    else:
        for task in tasks:
            check(task)
            assert len(json.dumps(task.messages())) < 1000


@seeded
@given(
    st.recursive(st.none() | st.booleans() | st.integers() | NOISE, lambda x: st.lists(x) | st.dictionaries(NOISE, x))
)
def test_so_does_any_list(members):
    with suppress(lhc.LhcError):
        for task in generate(lists={"ward": members}):
            check(task)


@pytest.mark.parametrize(
    "slot",
    [
        *("{ward.__class__}", "{0.__class__}", "{0.__class__:\n}", "{0.__doc__!s:\n<9}", "{ward[0]}", "{ward!r}"),
        *("{0:\n>999999999}", "{ward*999999999}", "{x*9}", "{x+y}", "{a=9..1}", "{a=1.." + "9" * 5000 + "}", "{²+1}"),
        *("{land}", "{land.n}", "{a=1..9}{a.real}", "{}", "}"),
    ],
    ids=lambda slot: slot[:20],
)
def test_a_slot_reaches_nothing_but_its_list_and_sums_only_numbers(slot):
    with pytest.raises(lhc.LhcError, match="slot") as caught:
        generate(setup=SOUND["setup"] + slot)
    assert (caught.value.file, caught.value.field) == ("mine.yaml", "t (standard)")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"lists": {"ward": ["a" * 40_000, "b"]}}, "100,000 characters"),
        ({"later": "{ward}" * 600}, "500 slots"),
        ({"later": "{" * 90_000}, "500 slots"),
        ({"wrong": [f"w{n}" for n in range(5000)]}, "50 answers"),
        ({"setup": "<" + "a|" * 20_000 + ">", "answer": "<" + "a|" * 20_000 + ">"}, "50 answers"),
        ({"setup": "<" + "|" * 90_000}, "no twin"),
        ({"lists": {f"l{n}": "1..99999" for n in range(5000)}}, "1,000,000 members"),
        ({"setup": "<Day|Day>: {ward}. Night: {ward2}."}, "same story"),
    ],
)
def test_a_template_past_a_limit_is_refused_quickly(changes, said):
    start = time.process_time()
    with pytest.raises(lhc.LhcError, match=said):
        generate(**changes)
    assert time.process_time() - start < 3
