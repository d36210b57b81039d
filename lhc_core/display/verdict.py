"""What the verdict notebook shows."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lhc_core._util.text import counted, listed
from lhc_core.analysis.comparison import Comparison
from lhc_core.analysis.gates.verdicts import Verdict
from lhc_core.display import show, style

_MARKS = {"pass": ("o", "#029e73"), "fail": ("X", "#c0392b")}


def standing(verdict: Verdict) -> None:
    """Whether the verdict was fixed in advance, and whether it can be cited."""
    if verdict.exploratory or verdict.lock is None:
        remedy = "To confirm it, run `lhc lock` on the plan, then a new sweep with another seed."
        show.box(f"{'; '.join(verdict.exploratory_reasons)}. {remedy}", "warning", title="Exploratory:")
    else:
        show.box(f"the plan was locked before the data, in {verdict.lock['entry']}.", title="Pre-registered:")
    if not verdict.citable:
        show.box("a grave finding below touches the plan's arms.", "grave", title="Not citable:")


def decision_table(verdict: Verdict) -> pd.DataFrame:
    """The plan's rows in order."""
    records = []
    for row in verdict.plan.decision:
        conditions = [
            *([f"any of {', '.join(row.any_fail)} fails"] if row.any_fail else []),
            *([f"all of {', '.join(row.all_pass)} pass"] if row.all_pass else []),
        ]
        records.append((" and ".join(conditions) or "otherwise", row.action, row.because))
    return pd.DataFrame(records, columns=["when", "action", "because"])


def power_line(comparison: Comparison, effect: float) -> str:
    """What these tasks can detect, and how many the effect would need."""
    if comparison.n < 2:
        return f"With {counted(comparison.n, 'task')} scored for both arms, power cannot be estimated."
    needed = comparison.tasks_needed(effect)
    return (
        f"On {comparison.n} tasks ({listed(comparison.gaps)}), the smallest gain found four times in five is "
        f"{comparison.detectable:.3f}. A true gain of {effect:g} would be found {comparison.power(effect):.0%} of the "
        f"time{f', and four times in five with {needed:,} tasks' if needed else ''}."
    )


def floor_line(floor: pd.DataFrame) -> str:
    if floor.empty:
        return (
            "There is no parser floor to show: the run has no task on which the parser is known to score. Add the "
            "arm {baseline: parser} to the study; it makes no request."
        )
    below = floor[floor["standing"] == "below"]
    if len(below):
        return (
            f"Below the parser, and so not worth its cost there: {listed(below['arm'] + ' on ' + below['category'])}."
        )
    return "No model is measurably below the parser."


def plot_gates(verdict: Verdict, *, ax: Axes | None = None) -> Axes:
    """The gates that compare two roles, each against its threshold."""
    gates = verdict.gates[[verdict.plan.gates[name].of is not None for name in verdict.gates["gate"]]]
    ax = style.axes(ax, height=1.4 + 0.3 * len(gates))
    for place, row in enumerate(gates.itertuples()):
        limit = verdict.plan.gates[row.gate].threshold[1]
        ax.plot(limit, place, "|", color="black", markersize=14, label="threshold")
        if row.status in _MARKS:
            marker, colour = _MARKS[row.status]
            ax.plot([limit, row.value], [place, place], color=colour, linewidth=1)
            ax.plot(row.value, place, marker, color=colour, markersize=8, label=row.status)
    ax.set_yticks(range(len(gates)), [style.label(f"{row.gate} {row.passes_if}") for row in gates.itertuples()])
    ax.set(ylim=(max(len(gates), 1) - 0.5, -0.5), xlabel="value of the gate, in score")
    handles = dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))
    ax.legend(handles.values(), handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    return ax


def plot_chances(chances: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The chance of each of the plan's actions, by the candidate's true gain."""
    ax = style.axes(ax, height=3.2)
    actions = chances[chances["kind"] == "action"].drop(columns="kind").set_index("name")
    for name, colour in style.colours(actions.index).items():
        ax.plot(actions.columns.astype(float), actions.loc[name], "o-", color=colour, label=style.label(name))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="true gain of the candidate", ylabel="chance of the action", ylim=(-0.03, 1.03))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return ax
