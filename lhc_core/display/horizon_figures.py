"""Success against extension level, and the leaderboard of agents."""

import math

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.horizon import break_levels, horizon_leaderboard, success_by_level
from lhc_core.display.style import axes, colours, label
from lhc_core.store.episodes import Episodes


def plot_curve(episodes: Episodes, domain: str, *, metric: str = "success", ax: Axes | None = None) -> Axes:
    """One domain. `metric` is success, drawn with its interval and break, or gds, the share of subtasks done."""
    if metric not in ("success", "gds"):
        raise LhcError(f"{metric!r} is not a metric", field="metric", remedy=suggest(metric, ["success", "gds"]))
    domains = episodes.outcomes["domain"]
    if not (domains == domain).any():
        raise LhcError(f"{domain!r} was not run", field="domain", remedy=suggest(domain, domains.dropna().unique()))
    ax, palette = axes(ax, width=5), colours(sorted(episodes.outcomes["arm"].unique()))
    outcomes = episodes.outcomes[domains == domain]
    points, breaks = success_by_level(outcomes), break_levels(outcomes).set_index("arm")
    spacing = 0.025 * max(1, np.ptp(points["level"]))  # side by side, so that equal curves do not hide each other
    for index, (arm, rows) in enumerate(points.groupby("arm", sort=False)):
        x, y, colour = rows["level"] + spacing * (index - (len(breaks) - 1) / 2), rows[metric], palette[str(arm)]
        ax.plot(x, y, marker="o", markersize=4, color=colour, label=label(arm))
        if metric == "success":
            ax.vlines(x, rows["low"], rows["high"], color=colour, linewidth=1, alpha=0.7)
            if breaks.loc[arm, "status"] != "undefined":
                ax.axhline(y.iloc[0] / 2, color=colour, linewidth=0.8, linestyle=":")
            if breaks.loc[arm, "status"] == "break":
                at = rows["level"] == breaks.loc[arm, "break_level"]
                ax.scatter(x[at], y[at], s=130, facecolors="none", edgecolors=[colour], linewidths=1.5)
    measure, words = ("h_star", "H*") if points["h_star"].notna().all() else ("oracle_steps", "the oracle's steps")
    lengths = points.groupby("level")[measure].mean()
    ticks = lengths.iloc[:: math.ceil(len(lengths) / 10)]
    ax.set_xticks(ticks.index, [f"{s}" if math.isnan(n) else f"{s}\n({round(n, 1):g})" for s, n in ticks.items()])
    ax.set(title=label(domain), xlabel=f"level s ({words})", ylim=(-0.05, 1.05))
    ax.set_ylabel("success" if metric == "success" else "share of subtasks done")
    return ax


def plot_curves(episodes: Episodes, *, metric: str = "success") -> Figure:
    """Every domain, a panel each."""
    domains = sorted(episodes.outcomes["domain"].dropna().unique())
    columns = min(3, len(domains))
    rows = math.ceil(len(domains) / columns)
    with sns.axes_style("whitegrid"):
        figure = plt.figure(figsize=(max(6, 3.6 * columns), 0.5 + 2.8 * rows), layout="constrained")
        for number, domain in enumerate(domains, 1):
            plot_curve(episodes, domain, metric=metric, ax=figure.add_subplot(rows, columns, number))
    sns.despine(figure)
    palette = colours(sorted(episodes.outcomes["arm"].unique()))
    handles = [Line2D([], [], marker="o", markersize=4, color=colour) for colour in palette.values()]
    figure.legend(handles, [label(arm) for arm in palette], loc="outside upper center", ncols=4, frameon=False)
    return figure


def plot_leaderboard(episodes: Episodes, *, ax: Axes | None = None) -> Axes:
    board = horizon_leaderboard(episodes)
    ax, palette = axes(ax, height=1 + 0.4 * len(board)), colours(sorted(board["arm"]))
    tints = [palette[arm] for arm in board["arm"]]
    ax.hlines(board.index, board["low"], board["high"], colors=tints)
    ax.scatter(board["average"], board.index, color=tints, zorder=3)
    ax.set_yticks(board.index, [label(arm) for arm in board["arm"]])
    ax.set(xlim=(-0.02, 1.02), ylim=(len(board) - 0.5, -0.5), xlabel="success, averaged over levels and then domains")
    return ax
