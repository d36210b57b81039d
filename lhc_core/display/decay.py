"""Accuracy against gap length."""

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core.analysis import words
from lhc_core.analysis.decay import Decay
from lhc_core.display import looks, style, tables
from lhc_core.display.templating import joined


@looks.view.register
def _(result: Decay) -> Markup:
    table, lives = (tables.table(frame, **frame.look) for frame in (result.table, result.half_life))
    return joined(looks.card(result, ("Table", table)), lives)


@looks.figure.register
def _(result: Decay, ax: Axes | None = None, *, kind: str = "curve") -> Axes | None:
    return looks.chosen({"curve": _curve, "difference": _difference}, kind, "kind")(result, ax)


def _curve(result: Decay, ax: Axes | None) -> Axes:
    name = "accuracy" if result.metric == "correctness" else words.METRICS[result.metric]
    ax = _by_length(
        result,
        result.table,
        ax,
        label=f"{name}, with 95% interval",
        limits=(0, 1) if result.shares else None,
        title=f"{name[0].upper()}{name[1:]} against gap length",
        caption=f"Dashed: the half-life, where it lies among these lengths. Scored by {result.run.judge_line()}.",
    )
    lengths, colours = [n for n in result.gaps if n], style.arm_colours(result.table["arm"])
    start = result.table.groupby("arm")["estimate"].first()
    for arm, life in zip(result.half_life["arm"], result.half_life["estimate"], strict=True):
        if lengths[0] <= life <= lengths[-1]:
            ax.vlines(life, 0, start[arm] / 2, color=colours[arm], linestyle="--", linewidth=1.2)
    return ax


def _difference(result: Decay, ax: Axes | None) -> Axes | None:
    if not isinstance(table := result.differences, pd.DataFrame):
        return looks.nothing_to_draw(table.sentence)
    title = f"{' − '.join(result.pair or ())}, by gap length"
    return _by_length(result, table, ax, value="delta", zero=True, label="difference, with 95% interval", title=title)


def _by_length(result: Decay, table: pd.DataFrame, ax: Axes | None, **look: object) -> Axes:
    """A logarithmic axis, with no gap a little to the left of the shortest."""
    lengths = [n for n in result.gaps if n]
    step = max((lengths[-1] / lengths[0]) ** (1 / 6), 2)
    places = {n: n or lengths[0] / step for n in result.gaps}
    rank = pd.factorize(table["arm"])[0] if "arm" in table else pd.Series([0]).to_numpy()
    spread = (lengths[-1] * step / lengths[0]) ** (0.012 * (rank - rank.max() / 2))  # or the intervals hide each other
    table = pd.DataFrame(table).assign(place=table["gap_tokens"].map(places) * spread)
    ax = style.interval_plot(table, by="place", ax=ax, vertical=True, line=True, percent=result.shares, **look)  # type: ignore[arg-type]
    ax.set_xscale("log")
    ax.set_xticks(list(places.values()), [f"{n:,}" if n else "no gap" for n in places])
    ax.minorticks_off()
    ax.autoscale(axis="x")
    ax.set_xlabel(style.label(f"length of the gap ({result.gap}), in tokens"))
    return ax
