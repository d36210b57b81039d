"""The wording of a comparison. Nothing here decides anything."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from lhc_core._util.text import counted, listed
from lhc_core.analysis.findings import Finding
from lhc_core.stats.intervals import Interval
from lhc_core.store.attempts import EXACT_MATCH, MISSING_SCORES, UNRECORDED, Attempts

METRICS = {"score": "score", "correctness": "correctness", "meta_awareness": "meta-awareness", "gds": "GDS"}
SHARES = ("correctness", "meta_awareness")  # shown in percent, and their differences in percentage points
_METHODS = {"default": "", "t": " t", "percentile": " percentile", "task_trial": " task-and-trial"}
_FINDINGS = {
    "inference_mismatch": "the arms were not served or judged alike",
    "inference_unknown": "how the arms were served is not fully recorded",
    "ambiguous_identity": "nothing recorded tells the two models apart",
    "pseudo_replication": "an arm's trials are identical",
    "prompt_drift": "the arms were given different prompts",
    "context_truncated": "a server cut prompts short",
    "truncated_responses": "responses were cut short",
    "malformed_records": "some records could not be read",
    "style_difference": "the arms write in different styles, and the judge has not been checked",
    "retracted": "a result from this data was retracted",
}


def number(value: float, sign: str = "+") -> str:
    """Three decimals, or two significant figures where those would make a difference look like none."""
    return f"{value:{sign}.2g}" if 1e-12 < abs(value) < 0.001 else f"{round(value, 3) + 0.0:{sign}.3f}"


def amount(value: float, *, percent: bool, sign: str = "+") -> str:
    return f"{round(100 * value, 1) + 0.0:{sign}.1f}" if percent else number(value, sign)


def figures(found: Interval, level: float, method: str = "default", *, percent: bool = False) -> str:
    estimate, low, high = (amount(x, percent=percent) for x in found[:3])
    ends = "no interval" if math.isnan(found.low) else f"{level * 100:g}%{_METHODS[method]} interval {low} to {high}"
    return f"{estimate}{' pp' * percent}, {ends}"


def difference(a: str, b: str, found: Interval, *, percent: bool, level: float = 0.95) -> str:
    """Such as 'tuned − base = +68.0 pp (95% interval +50.1 to +81.3)'."""
    estimate, low, high = (amount(x, percent=percent) for x in found[:3])
    ends = "no interval" if math.isnan(found.low) else f"{level * 100:g}% interval {low} to {high}"
    return f"{a} − {b} = {estimate}{' pp' if percent else ''} ({ends})"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def percent(share: float) -> str:
    """Never 0% or 100% unless it is."""
    share = min(max(share, 0.0), 1.0)
    digits = next((n for n in range(5) if 0 < round(share * 100, n) < 100), 0)
    return f"{share:.{digits}%}"


def share(found: Interval) -> str:
    """Such as '42% (95% interval 31% to 55%)'."""
    if math.isnan(found.estimate):
        return "unknown"
    ends = "no interval" if math.isnan(found.low) else f"95% interval {percent(found.low)} to {percent(found.high)}"
    return f"{percent(found.estimate)} ({ends})"


def judges(run: Attempts, rows: pd.DataFrame) -> str:
    names = rows["judge"].dropna().unique()
    rules = EXACT_MATCH if run.all_exact(rows) else "the rules judge (patterns, no model)"
    worded = (rules if run.is_rules(name) else name for name in names)
    return " and ".join(dict.fromkeys(worded)) or "no judge"


def scope(metric: str, n: int, clusters: int, gaps: Sequence[str], categories: Sequence[str], judge: str) -> str:
    named = [gap for gap in gaps if gap != UNRECORDED]
    parts = [
        f"{METRICS[metric]} over {counted(n, f'{listed(categories)} task'.strip())}"
        + (f" in {counted(clusters, 'cluster')}" if clusters < n else ""),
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


def confounding(critical: Sequence[Finding]) -> str:
    verb = "is" if any(finding.shows_confound for finding in critical) else "may be"
    return f"the comparison {verb} confounded: {faults(critical)}"


def missing_scores(rows: pd.DataFrame, kinds: Iterable[str], noun: str) -> str:
    """Such as '3 non-answers of tuned and 1 failed request of base'."""
    counts = rows[rows["status"].isin(list(kinds))].groupby(["status", "arm"]).size()
    parts = (f"{counted(n, MISSING_SCORES[status].format(noun))} of {arm}" for (status, arm), n in counts.items())
    return listed(parts, most=8, separator=" and ")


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
