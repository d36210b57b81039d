"""One look for every figure."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes

from lhc_core._util.text import printable


def axes(ax: Axes | None, *, width: float = 7.5, height: float = 3.6) -> Axes:
    """`ax`, or a new one in the house style."""
    if ax is None:
        with sns.axes_style("whitegrid"):
            _, ax = plt.subplots(figsize=(width, height), layout="constrained")
        sns.despine(ax=ax)
    return ax


def colours(names: Iterable[str]) -> dict[str, Any]:
    """A colour-blind-safe colour for each name, the same in every figure that is given the same names."""
    names = list(dict.fromkeys(names))
    return dict(zip(names, sns.color_palette("colorblind" if len(names) <= 10 else "husl", len(names)), strict=True))


def label(text: object, width: int = 48) -> str:
    """Text for a figure: short, on one line, and never read as mathtext."""
    plain = " ".join(printable(text).split())
    return (plain if len(plain) <= width else plain[: width - 1] + "…").replace("$", r"\$")
