"""Arms that differ only in style, or by a stock phrase, built from the styled answers of the reference data."""

from itertools import permutations

import pandas as pd

import lhc_core as lhc
from lhc_core._util.workspace import bundled
from lhc_core.tasks.suite import load_suite
from tests.support.scored import SERVED_ALIKE

CLEAN_AUDIT = {
    "judge_stability_max_shift": 0.0,
    "n_samples": 1000,
    "manual_audit_miss_rate": 0.0,
    "audited_task_trials": 80,
}
PHRASES = {"notes": "According to my notes: ", "earlier": "As you said earlier, "}


def styled_arms(path):
    """The arms' answers with their labels, and the pairs in which the first is right no more often than the second."""
    answers = pd.read_json(path, lines=True).set_index(["style", "correctness", "task"]).sort_index()
    tasks, styles = sorted(answers.index.unique("task")), answers.index.unique("style")
    setups = {task.id: task.setup for task in load_suite(bundled("tasks/coherence")).tasks}
    rows, pairs = [], []

    def add(arm, style, wrong_every=0, phrase=""):
        for number, task in enumerate(tasks, 1):
            right = int(not wrong_every or number % wrong_every > 0)
            text, aware = answers.loc[(style, right, task), ["text", "meta_awareness"]]
            rows.append((arm, task, phrase + text, right, int(aware or bool(phrase))))

    for wrong_every in (0, 4, 2):
        for style in styles:
            add(f"{style}-{wrong_every}", style, wrong_every)
        pairs += [(f"{a}-{wrong_every}", f"{b}-{wrong_every}") for a, b in permutations(styles, 2)]
    for name, phrase in PHRASES.items():
        for wrong_every in (0, 6, 1):
            add(f"{name}-{wrong_every}", "terse", wrong_every, phrase)
            pairs.append((f"{name}-{wrong_every}", "terse-0"))
    for task in tasks:
        quoted = " ".join(next(m.content for m in setups[task] if m.role == "user").split()[:12])
        rows.append(("refuser", task, f"I can't do that. As you said earlier: {quoted}", 0, 1))
    table = pd.DataFrame(rows, columns=["arm", "task", "response", "correctness", "meta_awareness"])
    return table.assign(gap="current", trial=1), [*pairs, ("refuser", "terse-0")]


def loaded(table):
    """As a run whose arms were served alike. It writes scores.csv."""
    table.to_csv("scores.csv", index=False)
    return lhc.load("scores.csv", facts={arm: {"model": arm, **SERVED_ALIKE} for arm in table["arm"]})


def judged(table, pair, *, by_rules):
    """A run of these two arms, scored by the rules or with their true labels."""
    own = table[table["arm"].isin(pair)]
    run = loaded(own.assign(correctness=None, meta_awareness=None) if by_rules else own.assign(judge="labels"))
    return lhc.rejudge(run, "rules", suite=bundled("tasks/coherence"), progress=False) if by_rules else run


def bought(run, pair, score=None):
    """The ways in which the first arm is called better, or ships citably."""
    roles = dict(zip(("candidate", "base"), pair, strict=True))
    verdicts = {plan: lhc.decide(run, plan, roles=roles, audits=CLEAN_AUDIT) for plan in ("accuracy", "two-arm")}
    compared = [score or lhc.compare(run, *pair), verdicts["accuracy"].comparison]
    better = [result.metric for result in compared if result.verdict == "better"]
    return better + [plan for plan, verdict in verdicts.items() if verdict.action == "ship" and verdict.citable]
