"""Every reliability metric of some episodes at once. One that lacks its input says which, and the rest are computed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from lhc_core._util.text import counted
from lhc_core.analysis import words
from lhc_core.analysis.findings import as_frame, from_frame
from lhc_core.analysis.reliability import alarms, decay, pairs
from lhc_core.analysis.reliability.lengths import Buckets, Edges, audit_episodes, bucketed
from lhc_core.analysis.reliability.rates import MissingInput, keys_of, pass_curve, pass_table, usual_trials
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import main_gap
from lhc_core.stats.detectors import DELTA, THETA, WINDOW
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import too_few
from lhc_core.store.episodes import Episodes, as_episodes, by_gap, is_steps_taken
from lhc_core.store.run import Run

ARMS_IN_WORDS = 3
OF_PAIRS = ("inference_unknown", "indistinguishable_arms", "underpowered")  # they bear on differences, not on a rate
Row = dict[str, Any]


@dataclass(repr=False)
class ReliabilityReport(Result):
    """Each metric's name is in `tables`, or in `missing` with the reason. Several gaps give a `gap` key."""

    k: int
    detector: dict[str, Any]  # MOP's window, theta and delta
    length: str | None = None
    buckets: list[str] = field(default_factory=list)
    calibrated_theta: float | None = None
    sentence: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    alarms: pd.DataFrame | None = None  # a row per episode
    data: Episodes | Run | None = None  # what the report is of
    edges: Edges = None
    gap: str | None = None  # the one that the sentence and the card are about, where there are several
    within: bool = False  # whether the buckets are each domain's own levels

    @cached_property
    def findings(self) -> pd.DataFrame:
        length = None if self.within else self.length
        return as_frame([]) if self.data is None else audit_episodes(self.data, length=length, edges=self.edges)

    @cached_property
    def table(self) -> pd.DataFrame:
        """pass@1, pass^k and GDS of each arm, in rows that `metric` tells apart."""
        names = {"pass@1": "pass@1", "pass^k": f"pass^{self.k}", "gds": "GDS"}
        parts = [self.tables[name].assign(metric=metric) for name, metric in names.items() if name in self.tables]
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["arm", "metric"])
        return table[list(dict.fromkeys([*keys_of(table), "metric", *table]))]

    @cached_property
    def card(self) -> Card:
        """About the arm with the highest pass@1."""
        if not (best := next((row for row in _ranked(self) if row["tasks"]), None)):
            reason = self.missing.get("pass@1", "No episode has an outcome.")
            return Card("No success rate can be given", "no", reason, "Score the episodes, and load them again.")
        headline = f"{_name(best)} succeeds in {words.percent(best['estimate'])} of tries"
        for every in _rows(self, "pass^k", best["arm"]) if self.k > 1 else ():
            headline += f"; pass^{self.k} is {words.percent(every['estimate'])}"
        step = "Find out why the failures happen: lhc.attribute(episodes)."
        if best["note"] or best["estimate"] == 1:
            step = "Add tasks; more trials do not help." if best["note"] else "Add harder tasks."
        found = Interval(best["estimate"], best["low"], best["high"], best["clusters"])
        label = f"pass@1 = {words.percent(found.estimate)} ({_range(best, '95% interval ')}; {_size(best)})"
        own = (f for f in from_frame(self.findings) if best["arm"] in f.arms and f.code not in OF_PAIRS)
        card = Card.of(headline, as_frame(own), step, interval=found, label=label, percent=True, zero=False)
        few = best["note"] and card.trust != "no"
        return replace(card, trust="no", reason=words.sentence(best["note"])) if few else card

    def to_dict(self) -> dict[str, Any]:
        plain = ("k", "detector", "length", "buckets", "calibrated_theta", "sentence", "missing")
        tables = {name: records(table.replace(math.inf, "inf")) for name, table in self.tables.items()}
        return {name: getattr(self, name) for name in plain} | {"tables": tables}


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
    """How success holds up under repetition and length. In a Run, success is correctness.

    `k` defaults to the usual number of trials. `compare` is [arm, other]; by default, the scaffolds of each model.

    >>> lhc.reliability_report(lhc.load_episodes("results/example-agent")).tables["pass@1 by length"]
    """
    episodes = as_episodes(data)
    if compare and _names_gaps(compare, episodes):
        data = episodes = replace(split := by_gap(episodes), outcomes=split.outcomes.drop(columns="gap"))
    rows = episodes.outcomes
    k, keys = max(2, usual_trials(rows)) if k is None else k, keys_of(rows)
    report = ReliabilityReport(k, {"window": window, "theta": theta, "delta": delta}, data=data, edges=edges)
    report.gap = main_gap(data.attempts.query("status == 'ok'")) if "gap" in keys else None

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

    buckets = attempt(lambda: bucketed(data, length, edges))
    found = attempt(lambda: alarms.alarms(episodes, window=window, theta=theta, delta=delta))
    domains = attempt(lambda: keys_of(rows, "domain"))
    known = buckets if isinstance(buckets, Buckets) else None
    if known:
        report.length, report.buckets, report.within = known.column, known.names, known.within
    if isinstance(found, pd.DataFrame):
        report.alarms = found

    add("pass@1", lambda: pass_table(rows, 1, keys))
    add("pass^k", lambda: pass_table(rows, k, keys))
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
    add("paired effect", lambda: pairs.paired_effects(data, [compare] if compare else None, buckets=known))
    add("pass@1 by domain", lambda by: pass_table(rows, 1, by), domains)
    add("pass^k by domain", lambda by: pass_table(rows, k, by), domains)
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


def _names_gaps(compare: Sequence[str], episodes: Episodes) -> bool:
    """Whether it names arms such as "tuned (gap none)", which is how one gap is compared with another."""
    split = by_gap(episodes).identities.keys() - episodes.identities.keys()
    return all(str(name) in split for name in compare)


def _vafs(buckets: Buckets) -> pd.DataFrame:
    """Both variants, unless there are so few buckets that they are one."""
    both = pd.concat([decay.vaf(buckets), decay.vaf(buckets, variant="halves")])
    return both.drop_duplicates([*keys_of(buckets.outcomes), "ratio"], ignore_index=True)


def _alarms_by_length(found: pd.DataFrame, buckets: Buckets) -> pd.DataFrame:
    return alarms.alarm_rates(found.assign(bucket=buckets.outcomes["bucket"]).dropna(subset="bucket"), by="bucket")


def _rows(report: ReliabilityReport, name: str, arm: str | None = None) -> list[Row]:
    """A table's rows on the report's gap; or those of one arm that have a figure."""
    rows = report.tables[name].to_dict("records") if name in report.tables else []
    rows = [row for row in rows if report.gap is None or str(row.get("gap")) == report.gap]
    return rows if arm is None else [row for row in rows if row["arm"] == arm and row["tasks"]]


def _ranked(report: ReliabilityReport) -> list[Row]:
    return sorted(_rows(report, "pass@1"), key=lambda row: -row["estimate"] if row["tasks"] else math.inf)


def _sentence(report: ReliabilityReport, rows: pd.DataFrame, unread: int) -> str:
    if "pass@1" in report.missing:
        return f"No rate can be given: {report.missing['pass@1']}"
    ranked = _ranked(report)
    said = [_about(report, row) for row in ranked[:ARMS_IN_WORDS]]
    if len(ranked) > ARMS_IN_WORDS:
        said.append(f"The tables give {counted(len(ranked) - ARMS_IN_WORDS, 'more arm')}.")
    effects = [row for row in _rows(report, "paired effect") if (row["metric"], row["bucket"]) == ("pass@1", "all")]
    for row in effects if len(effects) <= ARMS_IN_WORDS else ():
        if row["tasks"] > 1:
            found = Interval(row["estimate"], row["low"], row["high"], row["tasks"])
            few = row["verdict"] == "inconclusive" and too_few(found.n)
            note = f"inconclusive, with {few}" if few else row["note"]
            said.append(f"Task by task, {words.difference(row['arm'], row['other'], found, percent=True)}: {note}.")
    if report.gap is not None:
        said.append(f"The tables give {counted(rows['gap'].nunique(dropna=False) - 1, 'more gap')}.")
    if is_steps_taken(rows, report.length):
        said.append("Length here is what the agent spent, which failure itself changes.")
    if lost := int((rows["status"] != "ok").sum()):
        said.append(f"Left out, with an infrastructure error or no outcome: {lost:,} of {len(rows):,} episodes.")
    if unread:
        said.append(f"Left out, as unreadable: {counted(unread, 'record')}.")
    return "\n".join(said)


def _about(report: ReliabilityReport, first: Row) -> str:
    if not first["tasks"]:
        return f"{_name(first)} has no scored episode."
    text = f"{_name(first)} succeeds in {words.percent(first['estimate'])} of tries"
    text += f" ({_range(first, '95% interval ')}; {_size(first)})"
    repeated, curve, slopes = (_rows(report, n, first["arm"]) for n in ("pass^k", "pass@1 by length", "rds of pass@1"))
    for every in repeated if first["estimate"] > 0 and report.k > 1 else ():
        fewer = f"; {counted(every['tasks'], 'task')}" if every["left_out"] else ""
        often = words.percent(every["estimate"])
        text += f", and in all of {report.k} tries at a task {often} of the time ({_range(every)}{fewer})"
    if len(curve) < 2 or not slopes or first["estimate"] in (0, 1):
        return f"{text}."
    short, long = (f"{words.percent(row['estimate'])} ({row['bucket']})" for row in (curve[0], curve[-1]))
    trend = slopes[0]["trend"] or "too few tasks to show a trend"
    length = "level within each domain" if report.within else report.length
    return f"{text}. By {length}, success goes from {short} to {long}: {trend}."


def _name(row: Row) -> str:
    return f"{row['arm']} (gap {row['gap']})" if "gap" in row else row["arm"]


def _size(row: Row) -> str:
    clusters = f" in {counted(row['clusters'], 'cluster')}" if row["clusters"] < row["tasks"] else ""
    return counted(row["tasks"], "task") + clusters + (", too few" if row["note"] else "")


def _range(row: Row, opening: str = "") -> str:
    if math.isnan(row["low"]):
        return "no interval"
    return f"{opening}{words.percent(row['low'])} to {words.percent(row['high'])}"
