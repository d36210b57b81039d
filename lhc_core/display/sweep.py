"""The figures of a sweep's summary. Every interval is over tasks, and every figure says who judged."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from lhc_core.analysis import words
from lhc_core.analysis.ranking import leaderboard
from lhc_core.analysis.selection import scales
from lhc_core.analysis.sweep_summary import SweepSummary, gap_label
from lhc_core.display import looks
from lhc_core.display.style import axes, interval_plot, label, titled, wrapped
from lhc_core.store.run import Run


@looks.figure.register
def _(result: SweepSummary, ax: Axes | None = None, *, kind: str = "arm") -> Axes | None:
    kinds = {"arm": _arms, "gap": _gaps, "category": _categories, "metric": _metrics, "task": _tasks, "tokens": _tokens}
    return looks.chosen(kinds, kind, "kind")(result, ax)


def _limits(run: Run, metric: str) -> tuple[float, float]:
    lows, highs = zip(*scales(run, metric).values(), strict=True)
    return min(lows), max(highs)


def _caption(run: Run) -> str:
    retracted = "A result from this run has been retracted." if run.retraction_lines() else None
    return " ".join(filter(None, [retracted, f"Scored by {run.judge_line()}.", run.holes_line()]))


def _means(result: SweepSummary, board: pd.DataFrame, by: str, ax: Axes | None, metric: str, **look: Any) -> Axes:
    name, where = words.METRICS[metric], "" if by == "gap" else f", on gap {gap_label(result.run, result.gap)}"
    look = {"title": f"{name.capitalize()} by {by}{where}", "label": f"mean {name}, with 95% interval", **look}
    scale: dict[str, Any] = {"limits": _limits(result.run, metric), "percent": metric != "score"}
    return interval_plot(board, by=by, value="mean", ax=ax, caption=_caption(result.run), **scale, **look)


def _arms(result: SweepSummary, ax: Axes | None) -> Axes:
    board, number = result.board.sort_values("mean", ascending=False), "{:.2f}".format
    say = number if result.metric == "score" else words.percent
    notes = [f"{say(row.mean)} ({row.tasks} tasks)" if row.tasks else "no score" for row in board.itertuples()]
    return _means(result, board.assign(note=notes), "arm", ax, result.metric, notes="note")


def _gaps(result: SweepSummary, ax: Axes | None) -> Axes:
    board = leaderboard(result.run, by="gap", metric=result.metric)
    board["gap"] = [gap_label(result.run, gap) for gap in board["gap"]]
    return _means(result, board, "gap", ax, result.metric, vertical=True)


def _categories(result: SweepSummary, ax: Axes | None) -> Axes:
    board = leaderboard(result.run, by="category", gap=result.gap, metric=result.metric)
    return _means(result, board, "category", ax, result.metric, vertical=True)


def _metrics(result: SweepSummary, ax: Axes | None) -> Axes | None:
    """Correctness beside meta-awareness: a score of 1 can be either."""
    if not (metrics := [name for name in result.metrics if name != "score"]):
        return looks.nothing_to_draw("the run records neither correctness nor meta-awareness.")
    boards = (
        leaderboard(result.run, gap=result.gap, metric=name).assign(metric=words.METRICS[name]) for name in metrics
    )
    title = f"Correctness and meta-awareness, on gap {gap_label(result.run, result.gap)}"
    look = {"title": title, "label": "share of responses, with 95% interval", "vertical": True}
    return _means(result, pd.concat(boards), "metric", ax, "correctness", **look)


def _tasks(result: SweepSummary, ax: Axes | None) -> Axes:
    """Each task's mean over trials, by gap and arm. A cell without a score is hatched, not zero."""
    run = result.run
    columns = pd.MultiIndex.from_product([run.scores["gap"].unique(), list(run.arms)])
    means = run.scores.groupby(["task", "gap", "arm"])["score"].mean().unstack(["gap", "arm"]).reindex(columns=columns)
    ax = axes(ax, width=max(7.5, 3.5 + 0.55 * len(columns)), height=2.8 + 0.22 * min(len(means), 120))
    ax.grid(False)
    ax.patch.set(hatch="///", edgecolor="0.75")
    least, most = _limits(run, "score")
    sns.heatmap(
        means.to_numpy(dtype=float),
        ax=ax,
        vmin=least,
        vmax=most,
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
    top.set_xticks(starts + len(run.arms) / 2, [wrapped(gap_label(run, gap), 18) for gap in columns.unique(0)])
    return titled(ax, "Score by task, gap and arm", _caption(run))


def _tokens(result: SweepSummary, ax: Axes | None) -> Axes:
    table = result.usage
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
    return titled(ax, "Tokens used")
