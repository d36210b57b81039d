import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.generation.workload import prompts_for
from lhc_core.study import Study
from lhc_core.tasks.gaps import make_gap
from lhc_core.tasks.templates import DIFFICULTIES, shipped, shipped_lists
from tests.support.policies import values

ROUND = len(shipped())
OWN = """
category: mine
lists: {ward: [Ash, Oak, Yew]}
templates:
  ward_move:
    setup: "The <day|night> nurse is on {ward} ward, and the <night|day> nurse on {ward2} ward."
    probe: Where is the day nurse?
    answer: "<{ward}|{ward2}>"
"""


def test_a_larger_n_extends_a_smaller_and_the_seed_draws_the_values():
    few, many, other = lhc.generate_tasks(10), lhc.generate_tasks(200), lhc.generate_tasks(200, seed=1)
    assert many[:10] == few
    assert len({task.id for task in many + other}) == 400
    assert len({task.prompt_hash for task in many + other}) == 400


def test_every_template_is_dealt_once_before_any_twice_and_categories_take_turns():
    tasks = lhc.generate_tasks(2 * ROUND + 1)
    assert len({task.template for task in tasks[:ROUND]}) == ROUND
    assert set(Counter(task.template for task in tasks[:-1]).values()) == {2}
    assert Counter(task.category for task in tasks[:9]) == {"commitment": 3, "resumption": 3, "state_recall": 3}


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_a_twin_has_the_same_probe_and_values_and_another_answer(difficulty):
    for task in lhc.generate_tasks(ROUND, difficulty=difficulty):
        twin = task.twin()
        assert (twin.probe, twin.template) == (task.probe, task.template)
        assert twin.setup != task.setup, task.id
        assert twin.answer in task.wrong_answers
        assert task.answer in twin.wrong_answers
        assert twin.answer in twin.expected_behavior
        assert twin.twin() == task
        assert not any(value in task.probe[0].content for value in (task.answer, *task.wrong_answers)), task.id


def test_a_hard_tasks_revisions_lie_inside_the_gap_and_roles_alternate():
    for task in lhc.generate_tasks(6, difficulty="hard"):
        gap = make_gap("current", task.id, 2000)
        messages = task.messages(gap)
        places = [messages.index(turn.model_dump()) for turn in task.gap_messages if turn.role == "user"]
        assert len(task.setup) + 2 < min(places) < max(places) < len(messages) - 5
        assert [message for message in messages if message in gap] == gap
        assert all(one["role"] != other["role"] for one, other in pairwise(messages))
        assert len(task.messages(gap[:2])) == len(task.messages()) + 2


def test_a_sweep_is_scored_exactly_and_clustered_by_template(endpoint):
    tasks = lhc.generate_tasks(ROUND + 6, difficulty="easy", seed=3)
    by_prompt = {str(task.messages()): task for task in tasks}
    endpoint.script = lambda request: (
        f"**{by_prompt[str(request['messages'])].answer}**" if request["model"] == "a" else "I can't say."
    )
    suite = {"generate": len(tasks), "difficulty": "easy"}
    arms = {"a": endpoint.arm("a"), "b": endpoint.arm("b")}
    run = lhc.sweep({"suite": suite, "seed": 3, "gaps": ["none"], "trials": 1, "arms": arms}, out="out")

    assert list(run.tasks.values()) == tasks
    assert run.scores.groupby("arm")["correctness"].mean().to_dict() == {"a": 1, "b": 0}
    assert run.scores["meta_awareness"].isna().all()
    assert run.scores["score"].equals(run.scores["correctness"])
    found = lhc.compare(run, "a", "b")
    assert (found.delta, found.n, found.clusters, found.verdict) == (1, len(tasks), ROUND, "better")
    assert found.high <= 1


def test_own_templates_stand_alone_or_join_the_shipped_ones():
    Path("mine.yaml").write_text(OWN)
    own = lhc.generate_tasks(4, templates="mine.yaml")
    assert {(task.template, task.category) for task in own} == {("ward_move", "mine")}
    assert all(task.answer in task.setup[1].content.partition("day nurse")[2].split(",")[0] for task in own)
    assert len({t.template for t in lhc.generate_tasks(200, templates=["shipped", Path("mine.yaml")])}) == ROUND + 1
    assert {task.category for task in lhc.generate_tasks(9, templates="commitment")} == {"commitment"}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("{ward2} ward", "{wards2} ward", "Did you mean 'ward'"),
        ("{ward2} ward", "{ward2 ward", "cannot be filled"),
        ("{ward2} ward", "{ward.name} ward", "cannot be filled"),
        ("<night|day>", "<night|day|late>", "2 alternatives"),
        ("the day nurse?", "the <day|night> nurse?", "probe"),
        ('"<{ward}|{ward2}>"', '"{ward}"', "no twin"),
        ("[Ash, Oak, Yew]", "[Ash]", "one value twice"),
        ("ward_move", "revised_value", "also the name"),
    ],
)
def test_a_faulty_template_is_named_with_its_fault(old, new, said):
    Path("mine.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(lhc.LhcError, match=said) as caught:
        lhc.generate_tasks(4, templates=["shipped", "mine.yaml"])
    assert caught.value.file == "mine.yaml"


@pytest.mark.parametrize(
    ("suite", "field"),
    [
        ({"generate": 0}, "suite.generate"),
        ({"generate": 10**9}, "suite.generate"),
        ({"generate": 5, "difficulty": "medium"}, "suite.difficulty"),
        ({"generate": 5, "dificulty": "easy"}, "suite.dificulty"),
        ({"generate": 5, "templates": "revised"}, "templates"),
        (128, "suite"),
    ],
)
def test_a_faulty_suite_is_refused(endpoint, suite, field):
    with pytest.raises(lhc.LhcError) as caught:
        lhc.dry_run({"suite": suite, "arms": {"a": endpoint.arm()}})
    assert caught.value.field == field


@pytest.mark.parametrize("lengths", [1000, [250, 1000]])
def test_interference_holds_values_of_the_answers_kind_and_none_of_the_tasks_own(endpoint, lengths):
    study = {"suite": {"generate": 30}, "gaps": ["interference"], "gap_tokens": lengths, "arms": {"a": endpoint.arm()}}
    tasks = {task.id: task for task in lhc.generate_tasks(30)}
    for (id_, _), prompt in prompts_for(Study.read(study), list(tasks.values())).items():
        task, gap = tasks[id_], " ".join(m["content"] for m in prompt.messages[prompt.gap_start : prompt.gap_end])
        assert len(gap) == pytest.approx(4 * prompt.gap.tokens, rel=0.08)
        assert values(task, gap) == []
        alike = [members for members in shipped_lists().values() if task.answer in map(str, members)]
        if alike and prompt.gap.tokens == 1000:
            assert set(re.findall(r"[\w:]*\w", gap)) & set(map(str, alike[0])), id_
