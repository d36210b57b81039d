"""A gain on what was trained on, beside that on what was not."""

from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core.analysis.carry_over import CarryOver
from lhc_core.display import looks, style, tables
from lhc_core.display.templating import joined


@looks.view.register
def _(result: CarryOver) -> Markup:
    return joined(looks.card(result), tables.table(result.table, **result.table.look))


@looks.figure.register
def _(result: CarryOver, ax: Axes | None = None) -> Axes:
    table = result.table.assign(training=f"{result.unit}s " + result.table["training"])
    label = f"{result.table.look['headings']['delta'][0]}, with 95% interval"
    title = "How much carries over"
    return style.interval_plot(
        table, by="training", value="delta", zero=True, percent=result.shares, ax=ax, label=label, title=title
    )
