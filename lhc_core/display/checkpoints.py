"""Checkpoints against their base."""

from matplotlib.axes import Axes

from lhc_core.analysis.checkpoints import Checkpoints
from lhc_core.display import looks, style


@looks.figure.register
def _(result: Checkpoints, ax: Axes | None = None) -> Axes:
    table = result.table.rename(columns={"arm": "checkpoint"})  # one line in one colour
    label = f"difference, with {result.level:.0%} interval"
    look = {"title": f"Each arm − {result.best.b}", "caption": result.table.look["caption"], "label": label}
    return style.interval_plot(
        table, by="checkpoint", value="delta", vertical=True, line=True, zero=True, percent=result.shares, ax=ax, **look
    )
