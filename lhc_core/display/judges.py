"""The checks on a judge: what labels and other judges show."""

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from lhc_core.analysis.flip_report import JudgeReport, kappa_table
from lhc_core.analysis.judge_labels import LabelAgreement
from lhc_core.analysis.judge_panel import JudgeVerdicts
from lhc_core.display import looks, style, tables
from lhc_core.display.templating import joined, part

STABILITY = {"responses": "Judged again", "of": "Of", "first": "First mean", "again": "Second mean"}


@looks.view.register
def _(found: LabelAgreement) -> Markup:
    matrices = (
        tables.table(counts.add_prefix("judge gave "), caption=f"{tables.words(name).capitalize()}.", index=True)
        for name, counts in found.confusion.items()
    )
    return joined(
        part("box", found.sentence, "answer") if found.misses.n else part("quiet", found.sentence),
        looks.view(kappa_table(found.table)),
        part("fold", "Confusion matrices", joined(*matrices)) if found.confusion else "",
        part("fold", "Where the judge missed", tables.table(found.missed, digits=0)) if len(found.missed) else "",
    )


@looks.view.register
def _(found: JudgeReport) -> Markup:
    verdicts, checked = found.verdicts.table, len(found.table) > 0
    return joined(
        part("box", found.sentence, "warning" if found.verdicts.depends else "answer") if checked else "",
        part("quiet", found.sentence) if not checked else "",
        tables.table(found.stability, headings=STABILITY),
        looks.view(found.table),
        tables.table(verdicts, caption="The difference under each judge.") if len(verdicts) > 1 else "",
    )


@looks.figure.register(LabelAgreement)
@looks.figure.register(JudgeReport)
def _(found: LabelAgreement | JudgeReport, ax: Axes | None = None) -> Axes | None:
    if not (table := pd.DataFrame(found.table))["kappa"].notna().any():
        return looks.nothing_to_draw("no two sets of labels have a kappa.")
    table = table.assign(
        pair=table["first"] + " and " + table["second"], dimension=table["dimension"].map(tables.words)
    )
    label = "Cohen's kappa, with 95% interval over tasks"
    return style.interval_plot(table, by="pair", value="kappa", hue="dimension", label=label, ax=ax)


@looks.figure.register
def _(found: JudgeVerdicts, ax: Axes | None = None) -> Axes | None:
    if found.table.empty:
        return looks.nothing_to_draw("no judge has read every answer.")
    label = "difference, with 95% interval over tasks"
    return style.interval_plot(found.table, by="judge", value="delta", zero=True, label=label, ax=ax)
