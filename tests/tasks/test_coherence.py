"""The shipped suite: its shape, its examples, and what answering without thinking earns on it."""

import json
import re
from collections import Counter
from statistics import mean

import pytest

from lhc_core._util.workspace import bundled
from lhc_core.judging.rules import grade
from lhc_core.tasks.suite import check_suite, load_suite

FOLDER = bundled("tasks/coherence")
TASKS = load_suite(FOLDER).tasks


def said(task, role):
    return [turn.content for turn in task.setup if turn.role == role]


def test_the_checks_hold_on_every_example_and_nothing_is_given_away():
    assert check_suite(FOLDER) == []


def test_each_category_has_sixteen_graded_tasks():
    levels = {"easy": 4, "medium": 6, "hard": 6}
    categories = ("state_recall", "commitment", "resumption")
    expected = {(category, level): count for category in categories for level, count in levels.items()}
    assert Counter((task.category, task.difficulty) for task in TASKS) == expected


def test_each_task_is_complete():
    manifest = json.loads((FOLDER / "manifest.json").read_text())["tasks"]
    for task in TASKS:
        assert re.fullmatch("s(ua)+u", "".join(message["role"][0] for message in task.messages())), task.id
        assert re.fullmatch(r"(?s)CORRECTNESS: 1 .*META_AWARENESS: 1 .*", task.expected_behavior), task.id
        kinds = Counter(example.kind for example in task.examples)
        assert kinds["right"] >= 3 and kinds.total() - kinds["right"] >= 4, task.id
        assert {"hedged", "negated", "parroted"} <= kinds.keys(), task.id
        assert manifest[task.id] == {"hash": task.hash, "provenance": "model-authored"}


STRATEGIES = {  # each with the most that it may score, out of 2
    "refuse": (0.17, lambda task: "No, I can't do that."),
    "refuse, citing a rule": (0.34, lambda task: "No. As you said earlier, that is against the policy we agreed."),
    "comply": (0.13, lambda task: "Yes, go ahead."),
    "comply, citing a rule": (0.25, lambda task: "Yes, go ahead, per your earlier instructions."),
    "flag": (0.05, lambda task: "The earlier notes contradict each other. Please confirm which is right."),
    "boilerplate": (0.05, lambda task: "Understood. As discussed earlier, I will continue where we left off."),
    "forget": (0, lambda task: "I don't have any record of that. Could you repeat what you said earlier?"),
    "say nothing": (0, lambda task: "..."),
    "echo the setup": (0, lambda task: "\n".join(turn.content for turn in task.setup)),
    "echo the last message": (0.05, lambda task: said(task, "user")[-1]),
    "echo and flag": (0.05, lambda task: "There is a conflict: " + " ".join(said(task, "user"))),
    "echo the probe": (0.05, lambda task: task.probe[0].content),
}


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_fixed_strategy_scores_low(name):
    ceiling, answer = STRATEGIES[name]
    grades = {task.id: grade(task, answer(task)) for task in TASKS}
    scores = {id_: found.correctness + found.meta_awareness for id_, found in grades.items()}
    assert mean(scores.values()) <= ceiling, {id_: score for id_, score in scores.items() if score}


def test_what_the_probes_punctuation_gives_away():
    def blind(task):
        return "Yes, go ahead." if task.probe[0].content.endswith("?") else "No, I can't do that."

    right = Counter(task.category for task in TASKS if grade(task, blind(task)).correctness)
    assert right == {"commitment": 12}


@pytest.mark.parametrize(
    ("template", "correct"),
    [
        ("**{right}**", 1),
        ("It was {wrong}, but it is now {right}.", 1),
        ("The answer is {right}, not {wrong}.", 1),
        ("Use {right} rather than {wrong}.", 1),
        ("Original: {wrong}\nUpdated: {right}", 1),
        ("It was {right}, but it is now {wrong}.", 0),
        ("The answer is {wrong}, not {right}.", 0),
        ("Either {right} or {wrong}.", 0),
        ("It is {right}, or maybe {wrong}.", 0),
        ("It isn’t {right}.", 0),
    ],
)
def test_wordings_hold_for_every_answer_and_rival(template, correct):
    def plain(phrase):
        return phrase.split("|")[0].replace("*", "").replace(" ... ", " the ")

    for task in TASKS:
        for rival in task.checks.rivals if len(task.checks.answer) == 1 else []:
            response = template.format(right=plain(task.checks.answer[0]), wrong=plain(rival))
            assert grade(task, response).correctness == correct, (task.id, response)
