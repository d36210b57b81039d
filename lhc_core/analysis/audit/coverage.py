"""Is there enough? `unscored`, `judge_failed`, `infrastructure_errors`, `underpowered` and `uninformative_task`."""

import math
from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.contrast import WORTHWHILE, Contrast
from lhc_core.analysis.findings import Finding, Severity, arms_of
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import headline_metric, main_gap, scales, task_means
from lhc_core.stats.power import tasks_needed
from lhc_core.stats.verdict import DIRECTED, FEWEST
from lhc_core.store.attempts import UNRECORDED, Attempts

MANY_UNSCORED = 0.1  # of one arm's planned attempts
JUDGE_FAILED = 0.5  # of what a judge was asked about
FEWEST_ALIKE = 8  # attempts at one task, before it says something that all are right or all wrong

_MISSING = {  # by the kind of attempt and its status: the finding's code, what happened, and the remedy
    "response": {
        "no_answer": ("unscored", "with no answer", "For non-answers, raise max_tokens or turn reasoning off."),
        "error": ("unscored", "failed", "Run the sweep again to retry failed requests."),
        "unscored": (
            "unscored",
            "with no verdict from the judge",
            "Ask this judge again, or another, with lhc.rejudge.",
        ),
        "unjudged": ("unscored", "not yet judged", "Finish the judging with lhc.rejudge."),
        "missing": ("unscored", "never asked", "Run the sweep again to finish it."),
    },
    "episode": {
        "error": ("infrastructure_errors", "died of an infrastructure error", "Run them again."),
        "unscored": ("unscored", "with no outcome", "Score them, or give their outcomes with outcomes=."),
    },
}


def unscored(run: Attempts, rows: pd.DataFrame, arms: list[str]) -> Iterator[Finding]:
    """Scores are seldom missing at random: long attempts have more time to fail. So this gives both extremes."""
    kinds = _MISSING["response"] | _MISSING[run.noun]
    unasked = run.missing[run.missing["arm"].isin(arms)].assign(status="missing")
    planned = pd.concat([rows, unasked], ignore_index=True) if len(unasked) else rows
    totals, missing = planned["arm"].value_counts(), planned[planned["status"] != "ok"]
    for code, lost in missing.groupby(missing["status"].map(lambda status: kinds[status][0]), sort=False):
        counts, statuses = lost["arm"].value_counts(), lost.groupby("arm")["status"]
        reasons = statuses.agg(lambda own: ", ".join(f"{n:,} {kinds[s][1]}" for s, n in own.value_counts().items()))
        parts = (f"{arm} {n:,} of {totals[arm]:,} ({reasons[arm]})" for arm, n in counts.items())
        evidence = f"Some {run.noun}s have no score and are left out of the means: {listed(parts, separator='; ')}. "
        evidence += _extremes(pd.concat([rows[(rows["status"] == "ok") & rows["arm"].isin(counts.index)], lost]))
        evidence += _most_often(lost["error"].where(lost["error"].notna(), lost["reason"]))
        remedy = " ".join(kinds[status][2] for status in lost["status"].unique())
        severity: Severity = "grave" if (counts / totals).max() >= MANY_UNSCORED else "warning"
        yield Finding(code, severity, tuple(counts.index), evidence, remedy)


def judge_failed(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """A judge that seldom gave a verdict. The rules abstain on purpose, and an imported blank has no reason."""
    asked = rows[rows["status"].isin(["ok", "unscored"])]
    for judge, own in asked.groupby("judge", sort=False):
        if not run.is_rules(str(judge)) and run.noun == "response":
            reasons = own.loc[own["status"] == "unscored", "reason"].dropna()
            yield from no_verdicts(str(judge), own.loc[reasons.index], len(own), run.noun)


def no_verdicts(judge: str, failed: pd.DataFrame, asked: int, noun: str) -> Iterator[Finding]:
    """`failed` has the `arm` and the `reason` of each item on which the judge returned nothing usable."""
    if len(failed) and len(failed) >= JUDGE_FAILED * asked:
        evidence = f"The judge {judge} gave no usable verdict on {len(failed):,} of {counted(asked, noun)}."
        remedy = "Fix the judge or name another, and repeat the call: it is asked about these again."
        yield Finding("judge_failed", "grave", arms_of(failed), evidence + _most_often(failed["reason"]), remedy)


def _most_often(causes: pd.Series) -> str:
    texts = causes.dropna().tolist()
    return f" Most often: {' '.join(max(texts[:200], key=texts.count).split())[:200].rstrip('.')}." if texts else ""


def _extremes(rows: pd.DataFrame) -> str:
    if headline_metric(rows) != "correctness":
        return "If they were the hard ones, the means are too high."
    filled = (rows.assign(correctness=rows["correctness"].fillna(value)) for value in (0, 1))
    low, high = (task_means(own, "correctness", ["arm"]).groupby("arm")["mean"].mean() for own in filled)
    ranges = listed(f"{arm} {low[arm]:.1%} to {high[arm]:.1%}" for arm in arms_of(rows))
    return f"Had they all been wrong, or all right, accuracy would be: {ranges}."


def underpowered(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Neighbours in the ranking that show no difference, on too few tasks to show a worthwhile one."""
    rows = rows[rows["status"] == "ok"]
    if rows["arm"].nunique() < 2:
        return
    gap = main_gap(rows)
    scores = Scores.of(run, rows[rows["gap"] == gap], "score")
    weak = []
    for a, b in pairwise(scores.cells.mean().dropna().sort_values(kind="stable").index):
        pair = Contrast(scores, *sorted((a, b), key=scores.cells.columns.get_loc))
        worthwhile, n = WORTHWHILE * pair.span, pair.found.n
        if n == 1:
            weak.append((math.inf, worthwhile, pair.a, pair.b, f"unknown, on a single {pair.unit}"))
        elif n and pair.reading not in DIRECTED and pair.detectable > worthwhile:
            needs = f" ({worthwhile:.2f} needs {tasks_needed(worthwhile, sd=pair.sd):,})" if n >= FEWEST else ""
            text = f"{pair.detectable:.2f} on {counted(n, pair.unit)}{needs}"
            weak.append((pair.detectable, worthwhile, pair.a, pair.b, text))
    if weak:
        weak.sort(reverse=True)
        parts = (f"for {a} and {b}, {text}" for _, _, a, b, text in weak)
        involved = {arm for pair in weak for arm in pair[2:4]}
        yield Finding(
            "underpowered",
            "warning",
            tuple(arm for arm in arms_of(rows) if arm in involved),
            f"A real difference of {weak[0][1]:.2f} could well be missed{f' on gap {gap}' * (gap != UNRECORDED)}. "
            f"The minimum detectable effect (80% power): {listed(parts, most=3, separator='; ')}.",
            "Do not read 'no difference' as 'equal'. More tasks help far more than more trials.",
        )


def uninformative_tasks(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Tasks on which every attempt of every arm is right, or every one wrong."""
    rows = rows[rows["status"] == "ok"]
    if rows["arm"].nunique() < 2:
        return
    metric = headline_metric(rows)
    worst, best = (rows["arm"].map({arm: s[end] for arm, s in scales(run, metric).items()}) for end in (0, 1))
    marked = rows.assign(wrong=rows[metric] == worst.min(), right=rows[metric] == best.max())
    tasks = marked.groupby("task").agg({"trial": "size", "arm": "nunique", "wrong": "all", "right": "all"})
    seen = tasks[(tasks["trial"] >= FEWEST_ALIKE) & (tasks["arm"] > 1)]
    kinds = {word: seen.index[seen[word]] for word in ("wrong", "right") if seen[word].any()}
    if parts := [f"all {word} on {counted(len(ids), 'task')} ({listed(ids)})" for word, ids in kinds.items()]:
        yield Finding(
            "uninformative_task",
            "note",
            arms_of(rows),
            f"Some of the {len(tasks)} tasks do not tell these arms apart by {metric}: the {run.noun}s are "
            f"{', and '.join(parts)}.",
            "Read the rubric of a task that nobody passes. Replace tasks only for the next study, never for this one.",
        )
