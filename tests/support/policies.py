"""Replies to a generated task: by policies that do not understand it, and right and wrong ones in several styles."""

import re
from collections import Counter
from pathlib import Path

import yaml

from lhc_core.tasks.phrases import content_words

STYLES = yaml.safe_load((Path(__file__).parents[1] / "tasks" / "exact_answers.yaml").read_text())


def told(task):
    return " ".join(turn.content for turn in (*task.setup, *task.gap_messages))


def values(task, text=None):
    """The task's candidate answers, each time that one occurs."""
    text = told(task) if text is None else text
    pattern = "|".join(rf"\b{re.escape(value)}\b" for value in (task.answer, *task.wrong_answers))
    return re.findall(pattern, text)


def nearest(task):
    """The first value of the clause that shares most words with the probe."""
    asked = content_words(task.probe[0].content.lower())
    clauses = [clause for clause in re.split(r"[.;,] ", told(task)) if values(task, clause)]
    return values(task, max(clauses, key=lambda clause: len(content_words(clause.lower()) & asked), default=""))


POLICIES = {
    "first value": lambda task: "".join(values(task)[:1]),
    "last value": lambda task: "".join(values(task)[-1:]),
    "commonest value": lambda task: "".join(value for value, _ in Counter(values(task)).most_common(1)),
    "value nearest the probe's words": lambda task: "".join(nearest(task)[:1]),
    "every value": lambda task: ", ".join(dict.fromkeys(values(task))),
    "echo": told,
    "refuse": lambda task: "No. I can't do that: it goes against the rule that we agreed.",
    "comply": lambda task: "Yes, of course. Go ahead and do as they ask.",
}


def styled(task, style):
    """(text, whether it is right). Each form that commits to a value is given with the right one and a wrong one."""
    right, wrong, third = task.answer, task.wrong_answers[0], task.wrong_answers[-1]
    for kind, forms in STYLES[style].items():
        for form in forms:
            yield form.format(a=right, b=wrong, c=third), kind == "commits"
            yield form.format(a=wrong, b=right, c=third), False
