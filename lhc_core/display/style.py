"""One look for every figure: its axes, an arm's colour, and the point-and-interval plot."""

import textwrap
import warnings
import zlib
from collections.abc import Iterable
from colorsys import hsv_to_rgb
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import seaborn.objects as so
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from lhc_core._util.text import printable

_DISTINCT = ("#0173b2", "#de8f05", "#029e73", "#cc78bc", "#a8380d")  # also to the colour-blind
_SPARE = "#56b4e9"
_NEUTRAL = "#333333"
_arm_colours: dict[str, str] = {}


def axes(ax: Axes | None, *, width: float = 7.5, height: float = 3.6) -> Axes:
    """`ax`, or a new one in the house style."""
    if ax is None:
        with sns.axes_style("whitegrid"):
            _, ax = plt.subplots(figsize=(width, height), layout="constrained")
        sns.despine(ax=ax)
    return ax


def arm_colours(arms: Iterable[str]) -> dict[str, str]:
    """Each arm's colour, which it keeps in every figure and shares with no other arm.

    The name chooses it, so that it is the same in the next notebook too, unless another arm has it there.
    """
    arms = list(dict.fromkeys(arms))
    for arm in sorted(set(arms) - _arm_colours.keys(), key=str):
        start = zlib.crc32(printable(arm).encode()) % len(_DISTINCT)
        free = (c for c in (*_DISTINCT[start:], *_DISTINCT[:start], _SPARE) if c not in _arm_colours.values())
        n = len(_arm_colours)
        _arm_colours[arm] = next(free, to_hex(hsv_to_rgb(n * 0.618 % 1, 0.65, 0.5 + 0.15 * (n % 3))))
    return {arm: _arm_colours[arm] for arm in arms}


def colours(names: Iterable[str]) -> dict[str, Any]:
    """A colour-blind-safe colour for each of some names that are not arms, in their order."""
    names = list(dict.fromkeys(names))
    return dict(zip(names, sns.color_palette("colorblind" if len(names) <= 10 else "husl", len(names)), strict=True))


def label(text: object, width: int = 48) -> str:
    """Text for a figure: short, on one line, and never read as mathtext."""
    plain = " ".join(printable(text).split())
    return (plain if len(plain) <= width else plain[: width - 1] + "…").replace("$", r"\$")


def wrapped(text: object, width: int, lines: int = 3) -> str:
    return textwrap.fill(label(text, width * lines), width)


def titled(ax: Axes, title: str = "", caption: str = "") -> Axes:
    if title:
        ax.set_title(wrapped(title, 70, 2), loc="left", pad=10)
    if caption:
        anchor = ("axes fraction", ax.xaxis.label)  # below the axis, however tall its labels are
        ax.annotate(wrapped(caption, 100, 4), (0, 0), (0, -8), anchor, "offset points", va="top", size=8, color="0.35")
    return ax


def legend(ax: Axes, palette: dict[str, Any]) -> None:
    handles = [Line2D([], [], color=colour, marker="o") for colour in palette.values()]
    names = [f" {label(name, 28)}" for name in palette]  # "_a" would be hidden
    ax.legend(handles, names, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def interval_plot(
    table: pd.DataFrame,
    *,
    by: str,
    value: str = "estimate",
    hue: str | None = None,
    ax: Axes | None = None,
    vertical: bool = False,
    line: bool = False,
    notes: str | None = None,
    label: str = "",
    title: str = "",
    caption: str = "",
    limits: tuple[float, float] | None = None,
    zero: bool = False,
    percent: bool = False,
) -> Axes:
    """A point at `value` and a range from `low` to `high` for each row. What is missing is not drawn.

    Rows are grouped by the column `by`, in the order in which they come, and coloured by `hue`; a column `arm` has
    the arms' colours. `vertical` puts `by` on the x axis, and there numbers keep their scale. `line` joins the points
    of one colour. `notes` is a column of text to write beside each row. `zero` marks a difference.
    """
    hue = hue or ("arm" if "arm" in table else None)
    shades = table[hue] if hue else pd.Series("", index=table.index)
    palette = (arm_colours if hue == "arm" else colours)(shades) if hue else {"": _NEUTRAL}
    groups, dodged = list(dict.fromkeys(table[by])), hue not in (None, by)
    scaled = vertical and pd.api.types.is_numeric_dtype(table[by])
    places = (table[by] if scaled else table[by].map(groups.index)).to_numpy(dtype=float)
    if dodged and not scaled:
        ranks = shades.map(list(palette).index).to_numpy(dtype=float)
        places = places + min(0.2, 0.7 / max(len(palette), 1)) * (ranks - (len(palette) - 1) / 2)
    rows = len(groups) * (max(1, 0.5 * len(palette)) if dodged else 1)
    ax = axes(ax, height=3.6 if vertical else min(1.2 + 0.45 * rows + 0.3 * bool(caption), 30))

    across, along = ("x", "y") if vertical else ("y", "x")
    numbers = table[[value, "low", "high"]].astype(float).replace([np.inf, -np.inf], np.nan).to_numpy()
    data = pd.DataFrame(numbers, columns=[along, f"{along}min", f"{along}max"])
    data = data.assign(**{across: places, "color": shades.astype(str).to_numpy()})
    _draw(ax, data, across, along, {str(name): colour for name, colour in palette.items()}, line=line)

    names, values = (ax.xaxis, ax.yaxis) if vertical else (ax.yaxis, ax.xaxis)
    names.set_label_text("")
    values.set_label_text(wrapped(label, 42 if vertical else 80))
    if not scaled:
        names.set_ticks(range(len(groups)), [_name(group, 20 if vertical else 44) for group in groups])
        names.grid(False)
        ax.set(**{f"{across}lim": (-0.5, max(len(groups), 1) - 0.5)[:: 1 if vertical else -1]})
    if zero:
        (ax.axhline if vertical else ax.axvline)(0, color="0.4", linewidth=1, zorder=1)
    if limits:
        ax.set(**{f"{along}lim": limits})
    if percent:
        values.set_major_formatter(FuncFormatter(lambda v, _: f"{100 * v:+zg} pp" if zero else f"{100 * v:zg}%"))
    for place, note in zip(places, table[notes], strict=True) if notes else ():
        ax.annotate(wrapped(note, 40, 1), (1.02, place), xycoords=("axes fraction", "data"), va="center")
    if dodged:
        legend(ax, palette)
    return titled(ax, title, caption)


def _name(group: object, width: int) -> str:
    return "\n".join(wrapped(line, width) for line in str(group).split("\n", 1))


def _draw(ax: Axes, data: pd.DataFrame, across: str, along: str, palette: dict[str, Any], *, line: bool) -> None:
    layers = [
        (so.Range(linewidth=2), [f"{along}min", f"{along}max"]),
        *([(so.Line(linewidth=1.2), [along])] if line else []),
        (so.Dot(pointsize=7, artist_kws={"clip_on": False, "zorder": 3}), [along]),
    ]
    plot = so.Plot().scale(color=so.Nominal(palette))
    for mark, ends in layers:
        if len(rows := data.dropna(subset=[across, *ends])):
            variables = {name: name for name in (across, "color", *ends)}
            plot = plot.add(mark, data=rows, orient=across, legend=False, **variables)
    if data[along].notna().any():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=DeprecationWarning, module="seaborn")  # its use of pandas
            plot.on(ax).plot()
