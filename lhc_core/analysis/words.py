"""The wording of a comparison. Nothing here decides anything."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.findings import Finding
from lhc_core.stats.intervals import Interval

_METRICS = {"score": "score", "correctness": "correctness", "meta_awareness": "meta-awareness"}
_METHODS = {"default": "", "t": " t", "percentile": " percentile", "task_trial": " task-and-trial"}
_FINDINGS = {
    "inference_mismatch": "the arms were not served or judged alike",
    "inference_unknown": "how the arms were served is not fully recorded",
    "ambiguous_identity": "nothing recorded tells the two models apart",
    "pseudo_replication": "an arm's trials are identical",
    "prompt_drift": "the arms were given different prompts",
    "context_truncated": "a server cut prompts short",
    "truncated_responses": "responses were cut short",
    "retracted": "a result from this data was retracted",
}
_DOUBTS = ("inference_unknown", "ambiguous_identity")  # these leave a confound possible; the others show one
HOLES = {"no_answer": "non-answer", "error": "failed request", "unscored": "unscored response"}


def number(value: float, sign: str = "+") -> str:
    """Three decimals, or two significant figures where those would make a difference look like none."""
    return f"{value:{sign}.2g}" if 1e-12 < abs(value) < 0.001 else f"{round(value, 3) + 0.0:{sign}.3f}"


def figures(found: Interval, level: float, method: str = "default") -> str:
    if math.isnan(found.low):
        return f"{number(found.estimate)}, no interval"
    ends = f"{number(found.low)} to {number(found.high)}"
    return f"{number(found.estimate)}, {level * 100:g}%{_METHODS[method]} interval {ends}"


def judges(rows: pd.DataFrame) -> str:
    names = rows["judge"].dropna().unique()
    worded = ("the rules judge (patterns, no model)" if name.split("@")[0] == "rules" else name for name in names)
    return " and ".join(dict.fromkeys(worded)) or "no judge"


def scope(metric: str, n: int, gaps: Sequence[str], categories: Sequence[str], judge: str) -> str:
    named = [gap for gap in gaps if gap != "unrecorded"]
    parts = [
        f"{_METRICS[metric]} over {counted(n, f'{listed(categories)} task'.strip())}",
        f"gap{'s' if len(named) > 1 else ''} {listed(named)}" if named else "",
        f"scored by {judge}",
    ]
    return ", ".join(filter(None, parts))


def claim(outcome: str, a: str, b: str, margin: float | None, *, confounded: bool) -> str:
    if outcome in ("better", "worse"):
        return f"{a} {'scored' if confounded else 'is'} {outcome} than {b}"
    if outcome == "equivalent":
        return f"{a} and {b} {'scored as' if confounded else 'are'} equivalent within a margin of ±{margin:g}"
    if outcome == "not_measurably_different":
        return f"{a} is not measurably different from {b}"
    return f"The comparison of {a} with {b} is inconclusive"


def faults(findings: Iterable[Finding]) -> str:
    return "; ".join(dict.fromkeys(_FINDINGS.get(f.code, f.code.replace("_", " ")) for f in findings))


def confounding(grave: Sequence[Finding]) -> str:
    verb = "may be" if all(finding.code in _DOUBTS for finding in grave) else "is"
    return f"the comparison {verb} confounded: {faults(grave)}"


def holes(rows: pd.DataFrame, kinds: Iterable[str]) -> str:
    """Such as '3 non-answers of tuned and 1 failed request of base'."""
    counts = rows[rows["status"].isin(list(kinds))].groupby(["status", "arm"]).size()
    nouns = HOLES | {"unjudged": "unjudged response"}
    return listed(
        (f"{counted(n, nouns[status])} of {arm}" for (status, arm), n in counts.items()), most=8, separator=" and "
    )


def unpaired(cells: pd.DataFrame, paired_tasks: pd.Index, paired_gaps: Sequence[str]) -> list[str]:
    """Whole gaps first, then whole tasks, then what is left of the cells that one side lacks."""
    parts = []
    for lacking, own in cells.groupby(cells["lacking"].map(" and ".join), sort=False):
        gaps = own.loc[~own["gap"].isin(paired_gaps), "gap"].unique()
        own = own[own["gap"].isin(paired_gaps)]
        tasks = own.loc[~own["task"].isin(paired_tasks), "task"].unique()
        partly = own.loc[own["task"].isin(paired_tasks), "task"].unique()
        what = [
            f"the gap{'s' if len(gaps) > 1 else ''} {listed(gaps)}" if len(gaps) else "",
            f"{counted(len(tasks), 'task')} ({listed(tasks, most=3)})" if len(tasks) else "",
            f"some gaps of {counted(len(partly), 'task')} ({listed(partly, most=3)})" if len(partly) else "",
        ]
        parts.append(f"Missing for {lacking}, and so left out: {'; '.join(filter(None, what))}.")
    return parts
