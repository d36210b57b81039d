"""The figures of the sweep notebook. Every interval is over tasks, and every figure says who judged."""

import textwrap
from collections.abc import Callable

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from lhc_core.analysis.ranking import leaderboard
from lhc_core.display.style import axes, colours, label
from lhc_core.display.sweep_summary import gap_label, usage
from lhc_core.store.run import Run


def plot_leaderboard(run: Run, *, gap: str, ax: Axes | None = None) -> Axes:
    board = leaderboard(run, gap=gap).sort_values("mean", ascending=False).reset_index(drop=True)
    ax, palette = axes(ax, height=1.5 + 0.4 * len(board)), colours(run.arms)
    for y, row in board.iterrows():
        ax.hlines(y, row["low"], row["high"], color=palette[row["arm"]], linewidth=2.5)
        ax.plot(row["mean"], y, "o", color=palette[row["arm"]], markersize=8, clip_on=False)
        text = f"{row['mean']:.2f} ({row['tasks']} tasks)" if row["tasks"] else "no score"
        ax.annotate(text, (1.02, y), xycoords=("axes fraction", "data"), va="center")
    ax.set_yticks(board.index, [label(arm) for arm in board["arm"]])
    ax.set(xlim=(0, 2), ylim=(len(board) - 0.5, -0.5), xlabel="mean score, with its 95% interval over tasks")
    return _titled(ax, run, f"Score on gap {gap_label(run, gap)}")


def plot_by_gap(run: Run, *, ax: Axes | None = None) -> Axes:
    board = leaderboard(run, by="gap")
    return _titled(_dots(axes(ax), run, board, "gap", 2, lambda gap: gap_label(run, gap)), run, "Score by gap")


def plot_by_category(run: Run, *, gap: str, ax: Axes | None = None) -> Axes:
    board = leaderboard(run, by="category", gap=gap)
    return _titled(_dots(axes(ax), run, board, "category", 2), run, f"Score by category, gap {gap_label(run, gap)}")


def plot_bits(run: Run, *, gap: str, ax: Axes | None = None) -> Axes:
    """Correctness beside meta-awareness: a score of 1 can be either."""
    bits = {"correctness": "correctness", "meta_awareness": "meta-awareness"}
    board = pd.concat(leaderboard(run, gap=gap, metric=metric).assign(bit=name) for metric, name in bits.items())
    return _titled(_dots(axes(ax), run, board, "bit", 1), run, f"The two bits, gap {gap_label(run, gap)}")


def plot_tasks(run: Run, *, ax: Axes | None = None) -> Axes:
    """Each task's mean over trials, by gap and arm. A cell without a score is hatched, not zero."""
    columns = pd.MultiIndex.from_product([run.scores["gap"].unique(), list(run.arms)])
    means = run.scores.groupby(["task", "gap", "arm"])["score"].mean().unstack(["gap", "arm"]).reindex(columns=columns)
    ax = axes(ax, width=max(7.5, 3.5 + 0.55 * len(columns)), height=2.8 + 0.22 * min(len(means), 120))
    ax.grid(False)
    ax.patch.set(hatch="///", edgecolor="0.75")
    sns.heatmap(
        means.to_numpy(dtype=float),
        ax=ax,
        vmin=0,
        vmax=2,
        cmap="viridis",
        annot=means.size <= 1000,
        fmt=".1f",
        annot_kws={"size": 8},
        xticklabels=[label(arm, 24) for _, arm in columns],
        yticklabels=[label(task, 32) for task in means.index] if len(means) <= 120 else False,
        cbar_kws={"label": "mean score (hatched: none)", "shrink": min(1, 20 / len(means))},
    )
    ax.tick_params(axis="x", rotation=90)
    ax.tick_params(axis="y", rotation=0)
    starts = np.arange(0, len(columns), len(run.arms))
    ax.vlines(starts[1:], 0, len(means), color="white", linewidth=4)
    top = ax.secondary_xaxis("top")
    top.set_xticks(starts + len(run.arms) / 2, [_wrapped(gap_label(run, gap), 18) for gap in columns.unique(0)])
    return _titled(ax, run, "Score by task, gap and arm")


def plot_tokens(run: Run, *, ax: Axes | None = None) -> Axes:
    table = usage(run)
    ax = axes(ax, height=1.5 + 0.45 * len(table))
    for offset, column, colour in ((-0.2, "prompt_tokens", "0.65"), (0.2, "completion_tokens", "0.25")):
        counts = table[column].astype(float)
        bars = ax.barh(table.index + offset, counts.fillna(0), 0.38, color=colour, label=column.removesuffix("_tokens"))
        ax.bar_label(bars, ["not reported" if np.isnan(n) else f"{n:,.0f}" for n in counts], padding=3, fontsize=9)
    ax.set_yticks(table.index, [label(model) for model in table["model"]])
    ax.invert_yaxis()
    ax.margins(x=0.15)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.locator_params(axis="x", nbins=5)
    ax.grid(False, axis="y")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_title("Tokens used", loc="left")
    return ax


def _dots(ax: Axes, run: Run, board: pd.DataFrame, by: str, most: int, name: Callable[[str], str] = str) -> Axes:
    groups = list(board[by].unique())
    step = min(0.16, 0.7 / len(run.arms))
    for number, (arm, colour) in enumerate(colours(run.arms).items()):
        rows = board[board["arm"] == arm].set_index(by).reindex(groups)
        x = np.arange(len(groups)) + step * (number - (len(run.arms) - 1) / 2)
        ax.vlines(x, rows["low"], rows["high"], color=colour, linewidth=2)
        ax.plot(x, rows["mean"], "o", color=colour, clip_on=False, label=f" {label(arm, 28)}")  # "_a" would be hidden
    ax.set_xticks(range(len(groups)), [_wrapped(name(group), 22) for group in groups])
    ax.set(xlim=(-0.5, len(groups) - 0.5), ylim=(0, most), ylabel="mean, with its 95% interval")
    ax.grid(False, axis="x")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(label(text, 60), width)


def _titled(ax: Axes, run: Run, title: str) -> Axes:
    ax.set_title(label(title, 90), loc="left")
    lines = [f"Scored by {run.judge_line()}.", run.holes_line()]
    if any(source.retractions for source in run.sources):
        lines.insert(0, "A result from this run has been retracted.")
    caption = textwrap.fill(label(" ".join(filter(None, lines)), 400), 100)
    anchor = ("axes fraction", ax.xaxis.label)  # below the axis, however tall its labels are
    ax.annotate(caption, (0, 0), (0, -8), anchor, "offset points", va="top", size=8, color="0.35")
    return ax
