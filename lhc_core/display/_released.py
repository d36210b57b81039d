"""What the released notebooks import from `lhc_core.views`, on today's results. Nothing else should use these."""

import pandas as pd
from matplotlib.axes import Axes

from lhc_core import display
from lhc_core.analysis import flip_report, replication_report
from lhc_core.analysis.decomposition import Parts
from lhc_core.analysis.gates.verdicts import Verdict
from lhc_core.analysis.judge_labels import LabelAgreement
from lhc_core.analysis.sweep_summary import sweep_summary
from lhc_core.display import judges, looks, show
from lhc_core.display.verdict import standing_lines
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import verdict as outcome
from lhc_core.store.run import Run


def _sweep(run: Run, kind: str, gap: str | None, ax: Axes | None) -> Axes | None:
    return sweep_summary(run, gap=gap, metric="score").plot(ax, kind=kind)


def plot_leaderboard(run: Run, *, gap: str, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "arm", gap, ax)


def plot_by_gap(run: Run, *, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "gap", None, ax)


def plot_by_category(run: Run, *, gap: str, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "category", gap, ax)


def plot_bits(run: Run, *, gap: str, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "metric", gap, ax)


def plot_tasks(run: Run, *, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "task", None, ax)


def plot_tokens(run: Run, *, ax: Axes | None = None) -> Axes | None:
    return _sweep(run, "tokens", None, ax)


def plot_parts(parts: Parts, *, ax: Axes | None = None) -> Axes | None:
    return parts.plot(ax)


def plot_gates(verdict: Verdict, *, ax: Axes | None = None) -> Axes | None:
    return verdict.plot(ax)


def standing(verdict: Verdict) -> None:
    for text, level, title in standing_lines(verdict):
        show.box(text, level, title=title)


def replication_answer(repeats: pd.DataFrame, spread: pd.DataFrame, reruns: pd.DataFrame) -> str:
    outcomes = [outcome(Interval(row.delta, row.low, row.high, row.tasks)) for row in reruns.itertuples()]
    return replication_report.explain(repeats, spread, reruns.assign(outcome=outcomes))


def kappas(table: pd.DataFrame) -> None:
    shown = flip_report.kappa_table(table)
    show.markup(looks.view(shown), repr(shown))


def against_labels(found: LabelAgreement) -> None:
    show.markup(looks.view(found), display.text(found))


def stability(table: pd.DataFrame, run: Run) -> None:
    show.box(flip_report.stability_line(table, run))
    show.table(table, headings=judges.STABILITY)
