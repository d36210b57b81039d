"""Every reliability metric of some episodes at once. One that lacks its input says which, and the rest are computed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from lhc_core._util.text import counted
from lhc_core.analysis.reliability import alarms as alarms
from lhc_core.analysis.reliability import decay as decay
from lhc_core.analysis.reliability import pairs as pairs
from lhc_core.analysis.reliability.lengths import Buckets, Edges, bucketed
from lhc_core.analysis.reliability.rates import MissingInput, keys_of, pass_curve, pass_table, usual_trials
from lhc_core.stats.detectors import DELTA, THETA, WINDOW
from lhc_core.store.episodes import Episodes, by_gap, is_steps_taken
from lhc_core.store.run import Run

ARMS_IN_WORDS = 3


@dataclass
class ReliabilityReport:
    """Each name is in `tables`, or in `missing` with the reason."""

    k: int
    detector: dict[str, Any]  # MOP's window, theta and delta
    length: str | None = None
    buckets: list[str] = field(default_factory=list)
    calibrated_theta: float | None = None
    sentence: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    alarms: pd.DataFrame | None = None  # a row per episode

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "alarms"}

    def __repr__(self) -> str:
        return f"{self.sentence}\ntables: {', '.join(self.tables)}\nmissing: {', '.join(self.missing)}"


def reliability_report(
    data: Episodes | Run,
    *,
    k: int | None = None,
    length: str | None = None,
    edges: Edges = None,
    compare: Sequence[str] | None = None,
    window: int = WINDOW,
    theta: float = THETA,
    delta: float = DELTA,
    false_alarms: float = 0.05,
) -> ReliabilityReport:
    """`k` defaults to the usual number of trials. `compare` is [arm, other]; by default, scaffolds of one model."""
    rows = (episodes := by_gap(data)).outcomes
    k = max(2, usual_trials(rows)) if k is None else k
    report = ReliabilityReport(k, {"window": window, "theta": theta, "delta": delta})

    def attempt(function: Callable[[], Any]) -> Any:
        try:
            return function()
        except MissingInput as lack:
            return lack

    def add(name: str, function: Callable[..., Any], *inputs: Any) -> None:
        lacking = [item for item in inputs if isinstance(item, MissingInput)]
        result = lacking[0] if lacking else attempt(partial(function, *inputs))
        if isinstance(result, MissingInput):
            report.missing[name] = str(result)
        elif isinstance(result, pd.DataFrame):
            report.tables[name] = result
        else:
            report.calibrated_theta = result

    buckets = attempt(lambda: bucketed(episodes, length, edges))
    found = attempt(lambda: alarms.alarms(episodes, window=window, theta=theta, delta=delta))
    domains = attempt(lambda: keys_of(rows, "domain"))
    known = buckets if isinstance(buckets, Buckets) else None
    if known:
        report.length, report.buckets = known.column, known.names
    if isinstance(found, pd.DataFrame):
        report.alarms = found

    add("pass@1", lambda: pass_table(rows, 1, ["arm"]))
    add("pass^k", lambda: pass_table(rows, k, ["arm"]))
    add("curve", lambda: pass_curve(rows, k=k))
    add("pass@1 by length", lambda b: decay.rdc(b, 1), buckets)
    add("rdc", lambda b: decay.rdc(b, k), buckets)
    add("gds", lambda: decay.gds(rows))
    add("gds by length", lambda b: decay.gds(b.outcomes, by="bucket"), buckets)
    add("rds", decay.rds, buckets)
    add("rds of pass@1", lambda b: decay.rds(b, of="pass@1"), buckets)
    add("vaf", _vafs, buckets)
    add("geometric baseline", decay.geometric_baseline, buckets)
    add("rank inversions", pairs.rank_inversions, buckets)
    add("paired effect", lambda: pairs.paired_effects(rows, [compare] if compare else None, buckets=known))
    add("pass@1 by domain", lambda keys: pass_table(rows, 1, keys), domains)
    add("pass^k by domain", lambda keys: pass_table(rows, k, keys), domains)
    add("gds by domain", lambda _: decay.gds(rows, by="domain"), domains)
    add("pass@1 by domain and length", lambda b, _: decay.rdc(b, 1, by="domain"), buckets, domains)
    add("rds by domain", lambda b, _: decay.rds(b, by="domain"), buckets, domains)
    add("rds of pass@1 by domain", lambda b, _: decay.rds(b, of="pass@1", by="domain"), buckets, domains)
    add("vaf by domain", lambda b, _: decay.vaf(b, by="domain"), buckets, domains)
    add("alarms", alarms.alarm_rates, found)
    add("alarms by length", _alarms_by_length, found, buckets)
    add("detector power", lambda f: alarms.detector_power(f, false_alarms=false_alarms), found)
    add("calibrated theta", lambda f: alarms.calibrate_theta(f, false_alarms=false_alarms), found)
    report.sentence = " ".join([*episodes.retraction_lines(), _sentence(report, rows, len(episodes.problems))])
    return report


def _vafs(buckets: Buckets) -> pd.DataFrame:
    """Both variants, unless there are so few buckets that they are one."""
    both = pd.concat([decay.vaf(buckets), decay.vaf(buckets, variant="halves")])
    return both.drop_duplicates(["arm", "ratio"], ignore_index=True)


def _alarms_by_length(found: pd.DataFrame, buckets: Buckets) -> pd.DataFrame:
    return alarms.alarm_rates(found.assign(bucket=buckets.outcomes["bucket"]).dropna(subset="bucket"), by="bucket")


def _sentence(report: ReliabilityReport, rows: pd.DataFrame, unread: int) -> str:
    if "pass@1" in report.missing:
        return f"No rate can be given: {report.missing['pass@1']}"
    ranked = report.tables["pass@1"].sort_values("estimate", ascending=False, kind="stable")
    said = [_about(report, row) for row in ranked.head(ARMS_IN_WORDS).to_dict("records")]
    if len(ranked) > ARMS_IN_WORDS:
        said.append(f"The tables give {counted(len(ranked) - ARMS_IN_WORDS, 'more arm')}.")
    if (effects := report.tables.get("paired effect")) is not None:
        overall = effects[(effects["metric"] == "pass@1") & (effects["bucket"] == "all") & effects["low"].notna()]
        said += [
            f"Task by task, {row.arm} less {row.other} is {row.estimate * 100:+.1f} points "
            f"({row.low * 100:+.1f} to {row.high * 100:+.1f}): {row.note}."
            for row in (overall.itertuples() if len(overall) <= ARMS_IN_WORDS else ())
        ]
    if is_steps_taken(rows, report.length):
        said.append("Length here is what the agent spent, which failure itself changes.")
    if lost := int((rows["status"] != "ok").sum()):
        said.append(f"Left out, with an infrastructure error or no outcome: {lost:,} of {len(rows):,} episodes.")
    if unread:
        said.append(f"Left out, as unreadable: {counted(unread, 'record')}.")
    return "\n".join(said)


def _about(report: ReliabilityReport, first: dict[str, Any]) -> str:
    arm = first["arm"]

    def own(name: str) -> list[dict[str, Any]]:
        table = report.tables.get(name)
        return [] if table is None else table[(table["arm"] == arm) & (table["tasks"] > 0)].to_dict("records")

    if not first["tasks"]:
        return f"{arm} has no scored episode."
    size = first["note"] or counted(first["tasks"], "task")
    text = f"{arm} succeeds in {_percent(first['estimate'])} of tries ({_range(first, '95% interval ')}; {size})"
    for every in own("pass^k") if first["estimate"] > 0 and report.k > 1 else ():
        fewer = f"; {counted(every['tasks'], 'task')}" if every["left_out"] else ""
        often = _percent(every["estimate"])
        text += f", and in all of {report.k} tries at a task {often} of the time ({_range(every)}{fewer})"
    curve, slopes = own("pass@1 by length"), own("rds of pass@1")
    if len(curve) < 2 or not slopes or first["estimate"] in (0, 1):
        return f"{text}."
    slope, short, long = slopes[0], curve[0], curve[-1]
    reading = (
        "a measurable decay"
        if slope["high"] < 0
        else "a measurable rise"
        if slope["low"] > 0
        else "no measurable trend"
    )
    reading = "too few tasks to show a trend" if slope["note"] else reading
    return (
        f"{text}. By {report.length}, success goes from {_percent(short['estimate'])} ({short['bucket']}) to "
        f"{_percent(long['estimate'])} ({long['bucket']}): {reading}."
    )


def _range(row: dict[str, Any], opening: str = "") -> str:
    return "no interval" if math.isnan(row["low"]) else f"{opening}{_percent(row['low'])} to {_percent(row['high'])}"


def _percent(share: float) -> str:
    """Never 0% or 100% unless it is."""
    digits = next((n for n in range(5) if 0 < round(share * 100, n) < 100), 0)
    return f"{share:.{digits}%}"
