"""Success against extension level, and the leaderboard of agents."""

import math
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lhc_core._util.text import listed, printable
from lhc_core.analysis.horizon import PRECISION
from lhc_core.analysis.horizon_report import HorizonReport, horizon_report
from lhc_core.display import looks, show, style, tables
from lhc_core.display.reliability import by_series, curves, estimates, shifts
from lhc_core.display.templating import joined, part
from lhc_core.store.episodes import Episodes

_METRICS = {"success": "Success", "gds": "Share of subtasks done"}
_ANSWER = {
    "success": "Success, lowest → highest level",
    "break_level": "Break level (95% range)",
    "horizon": "50% horizon, actions (95%)",
    "tasks": "Tasks a level",
    "tasks_needed": f"For ±{PRECISION:.0%}",
}


def _answer(report: HorizonReport) -> dict[str, Any]:
    """How the answer's table looks. Models' names are long, so they are in its caption."""
    table = report.answer
    arms = table.fillna({"model": "not recorded"}).groupby("model", sort=False)["arm"].unique()
    caption = " ".join(f"Model of {listed(list(names), most=len(names))}: {model}." for model, names in arms.items())
    blank = [name for name in ("tasks_needed", "note") if not table[name].dropna().astype(bool).any()]
    return {"caption": caption, "headings": _ANSWER, "hide": ["model", *blank]}


@looks.view.register
def _view(report: HorizonReport) -> Any:
    card = looks.card(report, ("Leaderboard", tables.table(report.table)))
    return joined(card, tables.table(report.answer, **_answer(report)), *(part("quiet", line) for line in report.notes))


@looks.text.register
def _text(report: HorizonReport) -> str:
    head = [
        *report.episodes.retraction_lines(),
        f"{report.card.headline}.",
        tables.text(report.answer, **_answer(report)),
    ]
    tail = [show.findings_text(report.findings), f"Next: {report.card.next_step}"]
    return printable("\n".join(filter(None, [*head, *report.notes, *tail])))


def _curve(report: HorizonReport, domain: str, metric: str, ax: Axes | None) -> Axes:
    """Success is drawn with its interval, half of the lowest level's success, and a ring at the break."""
    label = looks.chosen(_METRICS, metric, "metric")
    points = looks.chosen(dict(list(by_series(report.levels).groupby("domain"))), domain, "domain")
    levels = points["level"].to_numpy()
    crowded = np.ptp(levels) > 12 * np.diff(np.unique(levels)).min(initial=1e9)  # as doubling levels are
    points = points.assign(place=points["level"].rank(method="dense") if crowded else levels)
    step = 0.04 * max(1, np.ptp(points["place"]))
    drawn = points if metric == "success" else points.assign(low=math.nan, high=math.nan)
    ax = curves(drawn, points["place"], ax, step=step, value=metric, label=label, title=domain)
    points = points.assign(x=points["place"] + shifts(points["arm"], step))
    breaks = by_series(report.breaks[(report.breaks["domain"] == domain) & (report.breaks["status"] != "undefined")])
    for row in breaks.to_dict("records") if metric == "success" else ():
        own, colour = points[points["arm"] == row["arm"]], style.arm_colours([row["arm"]])[row["arm"]]
        ax.axhline(own["success"].iloc[0] / 2, color=colour, linewidth=0.8, linestyle=":")
        at = own[own["level"].isin([row["break_level"]])]
        ax.scatter(at["x"], at["success"], s=170, facecolors="none", edgecolors=[colour], linewidths=1.5)
    measure, words = ("h_star", "H*") if points["h_star"].notna().all() else ("oracle_steps", "the oracle's steps")
    lengths = points.groupby(["place", "level"])[measure].mean()
    ticks = lengths.iloc[:: math.ceil(len(lengths) / 10)]
    names = [
        f"{s}" if math.isnan(n) else f"{s}\n({round(n, 1):g})" for (_, s), n in zip(ticks.index, ticks, strict=True)
    ]
    ax.set_xticks(ticks.index.get_level_values("place"), names)
    ax.set_xlabel(f"Level s ({words})" if lengths.notna().any() else "Level s")
    return ax


def _panels(report: HorizonReport, metric: str) -> Figure:
    domains = sorted(report.levels["domain"].unique())
    columns = min(3, len(domains))
    rows = math.ceil(len(domains) / columns)
    with sns.axes_style("whitegrid"):
        figure = plt.figure(figsize=(max(6, 3.2 * columns + 1), 2.9 * rows), layout="constrained")
        for number, domain in enumerate(domains, 1):
            ax = _curve(report, domain, metric, figure.add_subplot(rows, columns, number))
            ax.get_legend().remove()  # type: ignore[union-attr]
    sns.despine(figure)
    style.legend(figure.axes[columns - 1], style.arm_colours(by_series(report.levels)["arm"]))
    return figure


@looks.figure.register
def _figure(
    report: HorizonReport, ax: Axes | None = None, *, kind: str = "success", domain: str | None = None
) -> Axes | None:
    """A panel for each domain, of which the first is returned. Given `ax` or `domain`, one domain is drawn."""
    looks.chosen({**_METRICS, "leaderboard": ""}, kind, "kind")
    if kind == "leaderboard":
        label = "Success, averaged over levels and then domains, with its 95% interval"
        look = {"value": "average", "label": label, "limits": (-0.02, 1.02), "percent": True}
        return style.interval_plot(by_series(report.table), by="arm", ax=ax, **look)  # type: ignore[arg-type]
    if report.levels[kind].isna().all():
        return looks.nothing_to_draw("no episode has subtasks." if kind == "gds" else "no episode has an outcome.")
    if ax is None and domain is None:
        return _panels(report, kind).axes[0]
    return _curve(report, domain or min(report.levels["domain"]), kind, ax)


@looks.sections.register
def _sections(report: HorizonReport) -> dict[str, Callable[[], object]]:
    breaks = report.breaks.drop(columns=["status", "break_level", "earliest", "latest"])  # `finding` says them
    levels = {name: name for name in report.families if name.startswith("s = ")}
    endings = "How the episodes ended. A failure that finished is one that the agent took for a success"
    return {
        "findings": lambda: show.findings(report.findings),
        "break levels": lambda: estimates(breaks, "Mean success over levels, and the break level", folded=False),
        "levels": lambda: estimates(report.levels, "Success by level"),
        "lead": lambda: show.notes([report.lead]),
        "families": lambda: estimates(report.families, "Successes out of scored episodes, by family", headings=levels),
        "endings": lambda: estimates(report.endings, endings, headings={"stop_reason": ("Ending", "words")}),
    }


def plot_curve(episodes: Episodes, domain: str, *, metric: str = "success", ax: Axes | None = None) -> Axes:
    return _curve(horizon_report(episodes), domain, metric, ax)


def plot_curves(episodes: Episodes, *, metric: str = "success") -> Figure:
    return _panels(horizon_report(episodes), metric)


def plot_leaderboard(episodes: Episodes, *, ax: Axes | None = None) -> Axes | None:
    return horizon_report(episodes).plot(ax, kind="leaderboard")
