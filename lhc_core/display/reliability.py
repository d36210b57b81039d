"""The figures and tables of the reliability notebook."""

from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lhc_core._util.errors import LhcError
from lhc_core.analysis.reliability.rates import MIN_TASKS
from lhc_core.analysis.reliability.report import ReliabilityReport
from lhc_core.display import show, style
from lhc_core.stats.detectors import LoopDetector, MeltdownDetector
from lhc_core.store.episodes import Episodes

_SHOWN_ROWS = 200


def estimates(frame: pd.DataFrame, caption: str = "", *, most: int = _SHOWN_ROWS) -> None:
    """A table in which each estimate has its interval beside it, and columns that say nothing are left out."""
    if frame.empty:
        show.box(f"{caption} There are none.")
        return
    frame = frame.copy()
    for low in [name for name in frame if name == "low" or name.endswith("_low")]:
        high, stem = low.removesuffix("low") + "high", low.removesuffix("low").rstrip("_")
        frame[low] = [
            None if pd.isna(a) else f"{a:.3f}\xa0to\xa0{b:.3f}" for a, b in frame[[low, high]].to_numpy(float)
        ]
        frame = frame.drop(columns=high).rename(columns={low: f"{stem} 95% interval".strip()})
    blank = [name for name in ("note", "left_out") if name in frame and not frame[name].astype(bool).any()]
    more = f" The first {most:,} of {len(frame):,} rows." if len(frame) > most else ""
    show.table(
        frame.drop(columns=blank).head(most).rename(columns=lambda n: n.replace("_", " ")), caption=caption + more
    )


def tables(report: ReliabilityReport, captions: dict[str, str]) -> None:
    """These of the report's tables. Those that lack one and the same input say so once."""
    lacking: dict[str, list[str]] = {}
    for name, caption in captions.items():
        caption = caption.format(k=report.k, length=report.length)
        if name in report.missing:
            lacking.setdefault(report.missing[name], []).append(name)
        else:
            estimates(report.tables[name], caption)
    for reason, names in lacking.items():
        not_computed(", ".join(names), reason)


def not_computed(what: str, reason: str) -> None:
    show.box(reason, title=f"Not computed ({what}):")


def present(ax: Axes) -> None:
    """Show a figure now, in its place among the tables."""
    display(ax.figure)
    plt.close(ax.get_figure(root=True))


def bars(ax: Axes, x: Any, rows: pd.DataFrame, **look: Any) -> None:
    """Estimates with their intervals. A point that rests on too few tasks is hollow."""
    middle = rows["estimate"].to_numpy(float)
    reach = np.abs(rows[["low", "high"]].clip(0, 1).to_numpy(float).T - middle)
    ax.errorbar(x, middle, yerr=reach, capsize=2, elinewidth=1, marker="o", **look)
    few = (rows["tasks"] < MIN_TASKS).to_numpy()
    ax.plot(np.asarray(x)[few], middle[few], "o", markerfacecolor="white", color=look["color"], zorder=3)


def legend(ax: Axes, entries: dict[str, dict[str, Any]]) -> None:
    """Beside the axes. The handles are our own, since matplotlib drops a label that starts with an underscore."""
    handles = [plt.Line2D([], [], **look) for look in entries.values()]
    ax.legend(handles, map(style.label, entries), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)


def _rates(ax: Axes | None, ylabel: str) -> Axes:
    ax = style.axes(ax)
    ax.set(ylim=(-0.03, 1.03), ylabel=ylabel)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _arms(report: ReliabilityReport) -> dict[str, tuple[Any, float]]:
    """Each arm's colour, and how far it is moved sideways so that intervals do not hide each other."""
    colours = style.colours(_table(report, "pass@1")["arm"])
    shift = min(0.08, 0.5 / len(colours))
    return {arm: (colour, shift * (n - (len(colours) - 1) / 2)) for n, (arm, colour) in enumerate(colours.items())}


def _table(report: ReliabilityReport, name: str) -> pd.DataFrame:
    if name not in report.tables:
        raise LhcError(f"{name} was not computed: {report.missing.get(name, 'there is no such table')}")
    rows = report.tables[name]
    return rows.assign(arm=rows["arm"] + " (gap " + rows["gap"].map(str) + ")") if "gap" in rows else rows


def repetition_curves(report: ReliabilityReport, *, ax: Axes | None = None) -> Axes:
    """pass^k and pass@k against k."""
    curve, ax, arms = _table(report, "curve"), _rates(ax, "share of tasks"), _arms(report)
    lines = {"pass^k": "-", "pass@k": "--"}
    for (arm, metric), rows in curve.groupby(["arm", "metric"], sort=False):
        bars(ax, rows["k"] + arms[arm][1], rows, color=arms[arm][0], linestyle=lines[metric])
    ax.set(xlabel="k, tries at one task", title="Success under repetition")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    kinds = {"pass@k: any succeeds": "--", "pass^k: all succeed": "-"}
    legend(ax, _entries(arms) | {name: {"color": "grey", "linestyle": line} for name, line in kinds.items()})
    return ax


def _entries(arms: dict[str, tuple[Any, float]]) -> dict[str, dict[str, Any]]:
    return {arm: {"color": colour, "marker": "o"} for arm, (colour, _) in arms.items()}


def decay_curves(report: ReliabilityReport, table: str = "rdc", *, ax: Axes | None = None) -> Axes:
    """One of the tables by length: "rdc", "gds by length", or "pass@1 by length" with its geometric baseline."""
    rows, arms = _table(report, table), _arms(report)
    metric = {"rdc": f"pass^{report.k}", "gds by length": "GDS"}.get(table, "pass@1")
    ax, entries = _rates(ax, metric), _entries(arms)
    places = {name: n for n, name in enumerate(name for name in report.buckets if name in set(rows["bucket"]))}
    for arm, own in rows.groupby("arm", sort=False):
        colour, shift = arms[arm]
        bars(ax, own["bucket"].map(places).astype(float) + shift, own, color=colour)
        if metric == "pass@1" and "geometric baseline" in report.tables:
            baseline = _table(report, "geometric baseline")
            start, longer = own.dropna(subset="estimate").head(1), baseline[baseline["arm"] == arm]
            x = [places[name] + shift for name in (*start["bucket"], *longer["bucket"])]
            ax.plot(x, [*start["estimate"], *longer["baseline"]], ":", color=colour)
            entries["geometric baseline"] = {"color": "grey", "linestyle": ":"}
    if (rows["tasks"] < MIN_TASKS).any():
        entries["too few tasks"] = {"color": "grey", "marker": "o", "markerfacecolor": "white", "linestyle": ""}
    ax.set_xticks(range(len(places)), map(style.label, places))
    ax.set(xlabel=style.label(f"length: {report.length}"), title=f"{metric} by length", xlim=(-0.5, len(places) - 0.5))
    legend(ax, entries)
    return ax


def capability_against_reliability(report: ReliabilityReport, *, ax: Axes | None = None) -> Axes:
    """Each arm's pass^k against its pass@1, on the same tasks."""
    curve, ax, arms = _table(report, "curve"), _rates(ax, f"reliability: pass^{report.k}"), _arms(report)
    x = np.linspace(0, 1, 50)
    ax.plot(x, x, "-", x, x**report.k, ":", color="grey", linewidth=1)
    for arm, rows in curve[curve["metric"] == "pass^k"].groupby("arm", sort=False):
        once = rows.iloc[0]
        bars(ax, [once["estimate"]], rows.tail(1), color=arms[arm][0])
        ax.hlines(rows["estimate"].iloc[-1], once["low"], once["high"], color=arms[arm][0], linewidth=1)
    ax.set(xlim=(-0.03, 1.03), xlabel="capability: pass@1", title="Capability against reliability")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    guides = {"always or never, by task": "-", "the same odds on every task": ":"}
    legend(ax, _entries(arms) | {name: {"color": "grey", "linestyle": line} for name, line in guides.items()})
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
    ax, (blue, orange, _, red) = style.axes(ax), style.colours("abcd").values()
    ax.plot(range(1, len(trace) + 1), trace, "o-", color=blue, markersize=4)
    entries: dict[str, dict[str, Any]] = {f"theta = {meltdown.theta:.3f}": {"color": "grey", "linestyle": "--"}}
    ax.axhline(meltdown.theta, color="grey", linestyle="--")
    for name, onset, look in (
        ("MOP", meltdown.onset, {"color": red}),
        ("loop", loop.onset, {"color": orange, "linestyle": ":"}),
    ):
        if onset:
            ax.axvline(onset, **look)
        entries[f"{name}: call {onset}, step {calls[onset - 1][0]}" if onset else f"no {name}"] = (
            look if onset else {"linestyle": ""}
        )
    if len(calls) < meltdown.window:
        ax.text(0.5, 0.4, f"fewer than {meltdown.window} tool calls", ha="center", transform=ax.transAxes)
    success = found.loc[found["id"] == episode, "success"].iloc[0]
    ending = "no outcome" if pd.isna(success) else "succeeded" if success else "failed"
    ax.set(xlabel="tool call", ylabel=f"entropy of the last {meltdown.window} tools (bits)", xlim=(0.5, len(calls) + 1))
    ax.set(ylim=(-0.1, max(np.log2(meltdown.window), meltdown.theta) + 0.1), title=f"{style.label(episode)} ({ending})")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, entries)
    return ax


def detector_power(report: ReliabilityReport) -> None:
    """In two tables, since one is too wide to read."""
    if (table := report.tables.get("detector power")) is None:
        not_computed("detector power", report.missing["detector power"])
        return
    estimates(table.loc[:, :"false_alarms"], "precision is the share of a detector's alarms that were failures.")
    estimates(table[["arm", "detector"]].join(table.loc[:, "power":]), "Power to predict failure, beside length alone.")


def calibration(report: ReliabilityReport, false_alarms: float) -> None:
    if (theta := report.calibrated_theta) is None:
        not_computed("calibrated theta", report.missing["calibrated theta"])
        return
    ceiling = theta >= np.log2(report.detector["window"]) - 1e-9
    show.box(
        f"At theta = {np.ceil(theta * 1e4) / 1e4:.4f}, MOP fires in at most {false_alarms:.0%} of the successes that "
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
        estimates(listing, "Episodes with an infrastructure error, or with no outcome.", most=20)
    if len(episodes.problems):
        estimates(episodes.problems, "Records that could not be read.", most=20)
    if rows.empty and episodes.problems.empty:
        show.box("Every record was read, and is a success or a failure.")
