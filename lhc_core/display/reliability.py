"""The figures and tables of a reliability report, and what the other reports on episodes share with it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.analysis.reliability.report import ReliabilityReport
from lhc_core.display import looks, show, style
from lhc_core.display import tables as renderer
from lhc_core.display.templating import part
from lhc_core.stats.detectors import LoopDetector, MeltdownDetector
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.episodes import Episodes, as_episodes

_OPEN_ROWS = 8  # a longer table is folded
_HEADINGS: dict[str, renderer.Heading] = {
    "bucket": "Length",
    "k": "k",
    "left_out": "Tasks left out",
    "ratio": "Long / short",
    "length_ratio": "Length ratio",
    "baseline": ("Geometric baseline", "percent"),
    "other": "Other arm",
    "lead": ("Difference there", "pp"),
    "lag": ("Difference there", "pp"),
    "fired": "Episodes flagged",
    "median_step": ("Median step", "count"),
    "precision": ("Precision", "percent"),
    "caught": ("Failures caught", "percent"),
    "false_alarms": ("Successes flagged", "percent"),
    "power": ("Youden's J", "signed"),
    "length_only": ("J of length alone", "signed"),
    "gain": ("Gain", "signed"),
}
_PASS_1, _PASS_K, _GDS = ("pass@1", "percent"), ("pass^{k}", "percent"), ("GDS", "percent")
_SLOPE, _ALARMS = ("Change per bucket", "pp"), ("Alarm rate", "percent")
_TABLES = {  # the caption of each, and the heading and format of its estimate
    "pass@1": ("pass@1: one try succeeds", _PASS_1),
    "pass^k": ("pass^{k}: all of {k} tries succeed", _PASS_K),
    "curve": ("pass^k and pass@k, on the tasks that have {k} scored trials", ("Share of tasks", "percent")),
    "pass@1 by length": ("pass@1 by {length}", _PASS_1),
    "rdc": ("pass^{k} by {length} (RDC)", _PASS_K),
    "geometric baseline": ("pass@1 against the geometric baseline", _PASS_1),
    "gds": ("GDS over all tasks", _GDS),
    "gds by length": ("GDS by {length}", _GDS),
    "rds": ("RDS of GDS", _SLOPE),
    "rds of pass@1": ("RDS of pass@1", _SLOPE),
    "vaf": ("VAF", ("VAF", "")),
    "paired effect": ("Paired effects", ("Arm − other arm", "pp")),
    "rank inversions": ("Rank inversions", _PASS_1),
    "pass@1 by domain": ("pass@1 by domain", _PASS_1),
    "pass^k by domain": ("pass^{k} by domain", _PASS_K),
    "gds by domain": ("GDS by domain", _GDS),
    "pass@1 by domain and length": ("pass@1 by domain and {length}", _PASS_1),
    "rds by domain": ("RDS of GDS by domain", _SLOPE),
    "rds of pass@1 by domain": ("RDS of pass@1 by domain", _SLOPE),
    "vaf by domain": ("VAF by domain", ("VAF", "")),
    "alarms": ("How often each detector fires", _ALARMS),
    "alarms by length": ("How often each detector fires, by {length}", _ALARMS),
}
_OWN_HEADINGS: dict[str, dict[str, renderer.Heading]] = {
    "paired effect": {"tasks": "Independent tasks"},
    "alarms": {"failed": "Of those, failed"},
    "alarms by length": {"failed": "Of those, failed"},
}
_HOLLOW = f"A hollow point rests on fewer than {FEWEST} independent tasks."


def tidy(frame: pd.DataFrame, headings: Mapping[str, renderer.Heading]) -> dict[str, Any]:
    """The look of a table of estimates: its headings, and without the columns that say nothing."""
    hide = [n for n in ("note", "left_out", "trend") if n in frame and not frame[n].fillna("").astype(bool).any()]
    hide += [name for name in frame if name.endswith("verdict")]  # the note says it in words
    hide += ["clusters"] if "clusters" in frame and frame["clusters"].eq(frame.get("tasks")).all() else []
    return {"headings": {**_HEADINGS, **headings}, "hide": hide}


def estimates(
    frame: pd.DataFrame,
    caption: str = "",
    *,
    most: int = 200,
    headings: Mapping[str, renderer.Heading] | None = None,
    folded: bool | None = None,
) -> None:
    """Show a table of estimates. By default, a long one is folded under its caption."""
    caption = caption.removesuffix(".")
    look = {"most": most, "empty": f"{caption or 'Rows'}: none.", **tidy(frame, headings or {})}
    if caption and len(frame) and (len(frame) > _OPEN_ROWS if folded is None else folded):
        html = part("fold", f"Table: {caption}", renderer.table(frame, **look))
    else:
        html = renderer.table(frame, caption=caption, **look)
    show.markup(html, renderer.text(frame, caption=caption, **look))


def not_computed(what: str, reason: str) -> None:
    show.quiet(f"Not computed ({what}): {reason}")


def present(ax: Axes | None) -> None:
    """Show a figure now, in its place among the tables."""
    if ax is not None:
        display(ax.figure)
        plt.close(ax.get_figure(root=True))


def curves(rows: pd.DataFrame, x: pd.Series, ax: Axes | None, *, step: float = 0.06, **look: Any) -> Axes:
    """Each arm's shares against the numbers `x`, moved sideways by `step` so that no interval hides another."""
    rows = by_series(rows)
    rows = rows.assign(x=x.astype(float) + shifts(rows["arm"], step))
    few = rows[rows.get("clusters", rows["tasks"]) < FEWEST].dropna(subset=look.get("value", "estimate"))
    look = {"vertical": True, "line": True, "percent": True, "limits": (-0.04, 1.04), **look}
    if len(few) and look.get("caption") is not None:
        look["caption"] = f"{look['caption']} {_HOLLOW}"
    ax = style.interval_plot(rows, by="x", ax=ax, **{**look, "caption": look.get("caption") or ""})
    ax.scatter(few["x"], few[look.get("value", "estimate")], s=18, color="white", linewidths=0, zorder=4)
    return ax


def shifts(arms: pd.Series, step: float) -> pd.Series:
    order = {arm: n for n, arm in enumerate(sorted(arms.unique()))}
    return (arms.map(order).astype(float) - (len(order) - 1) / 2) * min(step, 8 * step / max(len(order), 1))


def by_series(rows: pd.DataFrame) -> pd.DataFrame:
    """Each gap of an arm has a curve of its own."""
    if "gap" not in rows:
        return rows
    names = [f"{arm} (gap {gap})" for arm, gap in zip(rows["arm"], rows["gap"], strict=True)]
    return rows.drop(columns="gap").assign(arm=names)


def _table(report: ReliabilityReport, name: str) -> pd.DataFrame:
    if name not in report.tables:
        raise LhcError(f"{name} was not computed: {report.missing.get(name, 'there is no such table')}")
    return by_series(report.tables[name])


def _worded(report: ReliabilityReport, text: str) -> str:
    length = "level" if report.within else report.length or "length"
    return text.format(k=report.k, length=length.replace("h_star", "H*").replace("_", " "))


def tables(report: ReliabilityReport, captions: Mapping[str, str | None]) -> None:
    """These of the report's tables, each with its own caption if given None. A lacking input is named once."""
    lacking: dict[str, list[str]] = {}
    for name, caption in captions.items():
        usual, (heading, form) = _TABLES.get(name, (name, ("Estimate", "")))
        caption, drawn = _worded(report, caption or usual), name in ("curve", "rdc") or name.endswith("by length")
        if name in report.missing:
            lacking.setdefault(report.missing[name], []).append(_worded(report, usual).partition(":")[0])
        else:
            headings = {"estimate": (_worded(report, heading), form), **_OWN_HEADINGS.get(name, {})}
            estimates(report.tables[name], caption, headings=headings, folded=drawn or None)
    for reason, names in lacking.items():
        not_computed(listed(names, most=2), reason)


def repetition_curves(report: ReliabilityReport, *, ax: Axes | None = None) -> Axes:
    """pass^k and pass@k against k."""
    curve = _table(report, "curve")
    any_try, every_try = (curve[curve["metric"] == metric] for metric in ("pass@k", "pass^k"))
    ax = style.axes(ax)
    before = len(ax.lines)
    curves(any_try, any_try["k"], ax)
    plt.setp(ax.lines[before:], linestyle="--")
    caption = "Solid: pass^k, all k tries succeed. Dashed: pass@k, at least one does. Bars are 95% intervals."
    curves(every_try, every_try["k"], ax, label="Share of tasks", title="Success under repetition", caption=caption)
    ax.set(xlabel="k, tries at one task", xticks=range(1, report.k + 1, 1 + report.k // 16))
    return ax


def decay_curves(report: ReliabilityReport, table: str = "rdc", *, ax: Axes | None = None) -> Axes:
    """One of the tables by length: "rdc", "gds by length", or "pass@1 by length" with its geometric baseline."""
    rows, (title, (metric, _)) = _table(report, table), _TABLES[table]
    places = {name: n for n, name in enumerate(name for name in report.buckets if name in set(rows["bucket"]))}
    has_baseline = table == "pass@1 by length" and "geometric baseline" in report.tables
    caption = "Bars are 95% intervals." + " Dotted: the geometric baseline." * has_baseline
    label, title = _worded(report, metric), _worded(report, title)
    ax = curves(rows, rows["bucket"].map(places), ax, label=label, title=title, caption=caption)
    if has_baseline:
        longer = _table(report, "geometric baseline")
        starts = rows.assign(shift=shifts(rows["arm"], 0.06)).dropna(subset="estimate").drop_duplicates("arm")
        for start in starts.to_dict("records"):
            own, colour = longer[longer["arm"] == start["arm"]], style.arm_colours([start["arm"]])[start["arm"]]
            x = [places[name] + start["shift"] for name in (start["bucket"], *own["bucket"])]
            ax.plot(x, [start["estimate"], *own["baseline"]], ":", color=colour)
    ax.set_xticks(range(len(places)), map(style.label, places))
    ax.set(xlabel=style.label(_worded(report, "Task length: {length}")), xlim=(-0.5, len(places) - 0.5))
    return ax


def capability_against_reliability(report: ReliabilityReport, *, ax: Axes | None = None) -> Axes:
    """Each arm's pass^k against its pass@1, on the same tasks."""
    curve = _table(report, "curve")
    once, every = (curve[(curve["metric"] == "pass^k") & (curve["k"] == k)].set_index("arm") for k in (1, report.k))
    rows, once = every.reset_index(), once.loc[every.index].reset_index()
    caption = "On the solid line, each task succeeds always or never. On the dotted one, all have the same odds."
    look = {"label": f"Reliability: pass^{report.k}", "title": "Capability against reliability", "caption": caption}
    ax = curves(rows, once["estimate"], ax, step=0, **look)
    ax.hlines(rows["estimate"], once["low"], once["high"], colors=list(style.arm_colours(rows["arm"]).values()))
    x = np.linspace(0, 1, 50)
    ax.plot(x, x, "-", x, x**report.k, ":", color="grey", linewidth=1, zorder=1)
    ax.set(xlim=(-0.03, 1.03), xlabel="Capability: pass@1")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def entropy_trace(
    episodes: Episodes, report: ReliabilityReport, episode: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """One episode's entropy, with MOP's onset. By default: the first in which MOP fires, or else the longest."""
    if (found := report.alarms) is None:
        raise LhcError(report.missing["alarms"])
    if episode is None:
        fired = found.dropna(subset="mop_step").sort_values("success", kind="stable")
        episode = fired["id"].iloc[0] if len(fired) else found.loc[found["tool_calls"].idxmax(), "id"]
    episodes.trajectory(episode)  # says so if there is none
    calls, meltdown, loop = episodes.calls[episode], MeltdownDetector(**report.detector), LoopDetector()
    trace = []
    for _, tool, key in calls:
        meltdown.update(tool)
        loop.update_key(key)
        trace.append(np.nan if meltdown.entropy is None else meltdown.entropy)
    arm, success = found.loc[found["id"] == episode, ["arm", "success"]].iloc[0]
    ax, notes = style.axes(ax), [f"Dashed: theta = {meltdown.theta:.3f}."]
    ax.plot(range(1, len(trace) + 1), trace, "o-", color=style.arm_colours([arm])[arm], markersize=4)
    ax.axhline(meltdown.theta, color="grey", linestyle="--")
    for name, onset, line in (("MOP", meltdown.onset, "solid"), ("The loop rule", loop.onset, "dotted")):
        if onset:
            ax.axvline(onset, color="#c0392b", linestyle=line)
        where = f"fires at call {onset}, in step {calls[onset - 1][0]} ({line} red)" if onset else "does not fire"
        notes.append(f"{name} {where}.")
    if len(calls) < meltdown.window:
        ax.text(0.5, 0.4, f"Fewer than {meltdown.window} tool calls", ha="center", transform=ax.transAxes)
    ax.set(xlabel="Tool call", ylabel=f"Entropy of the last {meltdown.window} tools (bits)", xlim=(0.5, len(calls) + 1))
    ax.set_ylim(-0.1, max(np.log2(meltdown.window), meltdown.theta) + 0.1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ending = "no outcome" if pd.isna(success) else "succeeded" if success else "failed"
    return style.titled(ax, f"{episode} ({ending})", " ".join(notes))


def detector_power(report: ReliabilityReport) -> None:
    """In two tables, since one is too wide to read."""
    if (table := report.tables.get("detector power")) is None:
        not_computed("detector power", report.missing["detector power"])
        return
    estimates(table.loc[:, :"false_alarms"], "Each detector's alarms. Precision is the share that were failures")
    estimates(table.loc[:, :"detector"].join(table.loc[:, "power":]), "Predicting failure, against length alone")


def calibration(report: ReliabilityReport, false_alarms: float | None = None) -> None:
    if (theta := report.calibrated_theta) is None:
        not_computed("calibrated theta", report.missing["calibrated theta"])
        return
    share = "the allowed share" if false_alarms is None else f"{100 * false_alarms:g}%"
    ceiling = theta >= np.log2(report.detector["window"]) - 1e-9
    show.box(
        f"At theta = {np.ceil(theta * 1e4) / 1e4:.4f}, MOP fires in at most {share} of the successes that "
        "are long enough for it to fire, all arms together."
        + (" No window has more entropy than that, so it would never fire on a failure either." if ceiling else ""),
        title="Calibrated.",
    )


def left_out(episodes: Episodes) -> None:
    """The episodes and records that are in no rate."""
    rows = episodes.outcomes[episodes.outcomes["status"] != "ok"]
    if len(rows):
        causes = [None if text is None else text[:300] for text in rows["error"]]
        listing = rows[["id", "status", "steps"]].assign(error=pd.Series(causes, index=rows.index, dtype=object))
        estimates(listing, "Episodes with an infrastructure error, or with no outcome", most=20)
    if len(episodes.problems):
        estimates(episodes.problems, "Records that could not be read", most=20)
    if rows.empty and episodes.problems.empty:
        show.quiet("Nothing: every record was read, and is a success or a failure.")


def _episodes(report: ReliabilityReport) -> Episodes:
    if report.data is None:
        raise LhcError("this report does not hold its episodes", remedy="Make it with lhc.reliability_report.")
    return as_episodes(report.data)


def _figures(report: ReliabilityReport, episode: str | None) -> dict[str, tuple[str, Callable[..., Axes]]]:
    """Each kind of figure, with the table that it needs."""
    return {
        "repetition": ("curve", partial(repetition_curves, report)),
        "capability": ("curve", partial(capability_against_reliability, report)),
        "length": ("pass@1 by length", partial(decay_curves, report, "pass@1 by length")),
        "rdc": ("rdc", partial(decay_curves, report, "rdc")),
        "gds": ("gds by length", partial(decay_curves, report, "gds by length")),
        "entropy": ("alarms", lambda ax: entropy_trace(_episodes(report), report, episode, ax=ax)),
    }


@looks.figure.register
def _figure(
    report: ReliabilityReport, ax: Axes | None = None, *, kind: str = "repetition", episode: str | None = None
) -> Axes | None:
    table, draw = looks.chosen(_figures(report, episode), kind, "kind")
    return draw(ax=ax) if table in report.tables else looks.nothing_to_draw(report.missing[table])


@looks.view.register
def _view(report: ReliabilityReport) -> Any:
    look = tidy(report.table, {"estimate": ("Estimate", "percent")})
    return looks.card(report, ("Table", renderer.table(report.table, **look)))


@looks.sections.register
def _sections(
    report: ReliabilityReport, *, episode: str | None = None, false_alarms: float | None = None
) -> dict[str, Callable[[], object]]:
    def section(*names: str) -> None:
        """These tables, after the figures that are drawn from them."""
        for table, draw in _figures(report, episode).values():
            if table in names and table in report.tables:
                present(draw(ax=None))
        tables(report, dict.fromkeys(names))

    def meltdowns() -> None:
        section("alarms", "alarms by length")
        if report.alarms is not None:
            detector_power(report)
            calibration(report, false_alarms)

    return {
        "findings": lambda: show.findings(report.findings),
        "rates": partial(section, "pass@1", "pass^k"),
        "repetition": partial(section, "curve"),
        "length": partial(section, "pass@1 by length", "geometric baseline", "rdc", "rds of pass@1"),
        "partial credit": partial(section, "gds", "gds by length", "rds"),
        "variance": partial(section, "vaf"),
        "pairs": partial(section, "paired effect", "rank inversions"),
        "domains": partial(section, *(name for name in _TABLES if "by domain" in name)),
        "meltdowns": meltdowns,
        "left out": lambda: left_out(_episodes(report)),
    }
