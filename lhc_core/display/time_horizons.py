"""The look of `lhc.time_horizon`."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from lhc_core.analysis.reliability.rates import groups
from lhc_core.analysis.time_horizons import TimeHorizon, amount, name_of
from lhc_core.display import looks, style, tables


@looks.view.register
def _(result: TimeHorizon) -> Markup:
    rows, lengths = result.table, ["estimate", "low", "high", "p80", "p80_low", "p80_high"]
    rows = rows.assign(**{name: rows[name].map(amount, na_action="ignore") for name in lengths})
    rows["reason"] = rows["reason"].where(rows["reason"] != "", rows.pop("p80_reason"))
    headings = {"estimate": f"50% horizon ({result.unit})", "p80": "80% horizon", "reason": "Why there is no number"}
    table = tables.table(rows, headings=headings, hide=[] if rows["reason"].astype(bool).any() else ["reason"])
    return looks.card(result, ("Table", table))


@looks.figure.register
def _(result: TimeHorizon, ax: Axes | None = None) -> Axes | None:
    """The observed rates, so that a poor fit shows; and each sound curve, with its two horizons."""
    tasks = result.tasks[result.tasks["rate"].notna() & (result.tasks["length"] > 0)]
    if tasks.empty:
        return looks.nothing_to_draw("no scored task has a positive length.")
    ax, palette = style.axes(ax, height=4), style.arm_colours(name_of(key) for key, _ in result.curves)
    for key, own in groups(tasks, list(result.curves[0][0])):
        logs = np.log2(own["length"])
        bins = pd.DataFrame({"x": logs, "y": own["rate"]}).groupby(logs.round()).agg(["mean", "size"])
        area = 12 + 100 * bins["y", "size"] / bins["y", "size"].max()
        ax.scatter(2 ** bins["x", "mean"], bins["y", "mean"], area, palette[name_of(key)], alpha=0.35, linewidths=0)
    sound = [(palette[name_of(key)], curve) for key, curve in result.curves if not curve.flaw]
    for n, (colour, curve) in enumerate(sound):
        x = np.geomspace(curve.shortest, curve.longest, 60)
        ax.plot(x, curve.success(x), color=colour, linewidth=1.2)
        for rate in (0.5, 0.8):
            found, y = curve.horizon(rate).found, rate + min(0.016, 0.08 / len(sound)) * (n - (len(sound) - 1) / 2)
            ax.plot([found.low, found.high], [y, y], color=colour, linewidth=2)
            ax.plot(found.estimate, y, "D", color=colour, markersize=5)
    limits = (tasks["length"].min() / 2.2, tasks["length"].max() * 2.2)
    ax.set(xscale="log", xlim=limits, ylim=(-0.04, 1.04), yticks=[0, 0.2, 0.5, 0.8, 1], ylabel="Success")
    ax.set_xlabel(style.label(f"Task length ({result.unit}, log scale)"))
    ax.xaxis.set(major_formatter=FuncFormatter(lambda value, _: amount(value)), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, palette)
    caption = "Dots: the tasks in each doubling of length, sized by their number. "
    caption += "Diamonds: the 50% and 80% horizons, with 95% intervals. " * bool(sound)
    caption += "An arm without a curve has no sound fit." * (len(sound) < len(result.curves))
    return style.titled(ax, "Time horizon", caption)
