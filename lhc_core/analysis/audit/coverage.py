"""Is there enough to go on? `unscored`, `underpowered` and `uninformative_task`."""

import math
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.findings import Finding, arms_of
from lhc_core.analysis.selection import main_gap, score_bounds
from lhc_core.stats.intervals import mean_interval
from lhc_core.stats.power import detectable_effect, planning_sd, tasks_needed
from lhc_core.store.run import Run

MANY_UNSCORED = 0.1  # of one arm's planned responses
WORTHWHILE = 0.1  # of the scale: 0.20 of LHC's two points
FEWEST_TO_PLAN = 6  # tasks; the spread of fewer says nothing of how many are needed
FEWEST_ALIKE = 8  # responses to one task, before it says something that all are right or all wrong

_HOLES = {
    "no_answer": ("with no answer", "For non-answers, raise max_tokens or turn reasoning off."),
    "error": ("failed", "Run the sweep again to retry failed requests."),
    "unscored": ("with no verdict from the judge", "Ask the judge again with lhc.rejudge."),
    "unjudged": ("not yet judged", "Finish the judging with lhc.rejudge."),
    "missing": ("never asked", "Run the sweep again to finish it."),
}


def unscored(run: Run, scores: pd.DataFrame, arms: list[str]) -> Iterator[Finding]:
    missing = run.missing.loc[run.missing["arm"].isin(arms), ["arm"]].assign(status="missing")
    planned = pd.concat([scores[["arm", "status"]], missing])
    holes = planned[planned["status"] != "ok"]
    if holes.empty:
        return
    totals, lost = planned["arm"].value_counts(), holes["arm"].value_counts()
    parts = []
    for arm, n in lost.items():
        kinds = holes.loc[holes["arm"] == arm, "status"].value_counts()
        parts.append(f"{arm} {n:,} of {totals[arm]:,} ({', '.join(f'{k:,} {_HOLES[s][0]}' for s, k in kinds.items())})")
    yield Finding(
        "unscored",
        "grave" if (lost / totals).max() >= MANY_UNSCORED else "warning",
        tuple(lost.index),
        f"Some responses have no score and are left out of the means: {listed(parts, separator='; ')}. "
        "If they were the hard ones, the means are too high.",
        " ".join(_HOLES[status][1] for status in holes["status"].unique()),
    )


def underpowered(scores: pd.DataFrame) -> Iterator[Finding]:
    """Pairs of arms that show no difference, on too few tasks to show a worthwhile one."""
    scores = scores[scores["status"] == "ok"]
    if scores["arm"].nunique() < 2:
        return
    gap = main_gap(scores)
    least, most = score_bounds(scores, "score")
    span = most - least
    means = scores[scores["gap"] == gap].pivot_table(index="task", columns="arm", values="score", sort=False)
    weak = []
    for a, b in combinations(means, 2):
        deltas = (means[a] - means[b]).dropna()
        interval = mean_interval(deltas, bounds=(-span, span))
        if interval.n == 0 or interval.low > 0 or interval.high < 0:
            continue
        if interval.n == 1:
            weak.append((math.inf, a, b, "unknown, on a single task"))
            continue
        sd = planning_sd(deltas, bounds=(-span, span))
        if (detectable := detectable_effect(sd=sd, n=interval.n)) > WORTHWHILE * span:
            text = f"{detectable:.2f} on {interval.n} tasks"
            if interval.n >= FEWEST_TO_PLAN:
                text += f" ({WORTHWHILE * span:.2f} needs {tasks_needed(WORTHWHILE * span, sd=sd):,})"
            weak.append((detectable, a, b, text))
    if weak:
        parts = (f"for {a} and {b}, {text}" for _, a, b, text in sorted(weak, reverse=True))
        yield Finding(
            "underpowered",
            "warning",
            tuple(arm for arm in means if any(arm in pair[1:3] for pair in weak)),
            f"A real difference of {WORTHWHILE * span:.2f} could well be missed on gap {gap}. The smallest that is "
            f"found four times in five: {listed(parts, most=3, separator='; ')}.",
            "Do not read 'no difference' as 'equal'. More tasks help far more than more trials.",
        )


def uninformative_tasks(scores: pd.DataFrame) -> Iterator[Finding]:
    """Tasks on which every response of every arm is right, or every one wrong."""
    scores = scores[scores["status"] == "ok"]
    if scores["arm"].nunique() < 2:
        return
    metric = "correctness" if scores["correctness"].notna().all() else "score"
    worst, best = score_bounds(scores, metric)
    tasks = scores.groupby("task").agg(
        n=(metric, "size"), arms=("arm", "nunique"), least=(metric, "min"), most=(metric, "max")
    )
    seen = tasks[(tasks["n"] >= FEWEST_ALIKE) & (tasks["arms"] > 1)]
    kinds = {"wrong": seen.index[seen["most"] == worst], "right": seen.index[seen["least"] == best]}
    if parts := [
        f"all {word} on {counted(len(ids), 'task')} ({listed(ids)})" for word, ids in kinds.items() if len(ids)
    ]:
        yield Finding(
            "uninformative_task",
            "note",
            arms_of(scores),
            f"Some of the {len(tasks)} tasks do not tell these arms apart by {metric}: the responses are "
            f"{', and '.join(parts)}.",
            "Read the rubric of a task that nobody passes. Replace tasks only for the next study, never for this one.",
        )
