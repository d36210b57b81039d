"""A plan's verdict with its gates and decision table, its power, and the parser floor."""

from collections.abc import Callable

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lhc_core.analysis.gates.verdicts import Verdict
from lhc_core.analysis.sensitivity import Floor, Power
from lhc_core.display import looks, show, style, tables
from lhc_core.display.templating import joined, part

_MARKS = {"pass": ("o", "#029e73"), "fail": ("X", "#c0392b")}
_BRIEF = ["gate", "value", "passes_if", "status"]


def standing_lines(verdict: Verdict) -> list[tuple[str, str, str]]:
    """Whether the verdict was fixed in advance, and whether it can be cited: text, level and title."""
    if verdict.exploratory or verdict.lock is None:
        remedy = "To confirm it, run `lhc lock` on the plan, then a new sweep with another seed."
        lines = [(f"{'; '.join(verdict.exploratory_reasons)}. {remedy}", "warning", "Exploratory:")]
    else:
        lines = [(f"the plan was locked before the data, in {verdict.lock['entry']}.", "note", "Pre-registered:")]
    why = [doubt.text for doubt in verdict.objections]
    why += ["a critical finding touches the plan's arms"] * (len(verdict.uncitable_reasons) > len(why))
    return lines + [(f"{'; '.join(why)}.", "grave", "Not citable:")] * (not verdict.citable)


def _gates(verdict: Verdict) -> pd.DataFrame:
    """Each value has the decimals that it takes to show which side of its threshold it is on."""

    def shown(gate: str, value: float) -> str:
        limit = verdict.plan.gates[gate].threshold[1]
        digits = next((n for n in range(3, 9) if round(value, n) != limit), 3) if pd.notna(value) else 3
        return tables.cell(value, digits=digits)

    return verdict.gates.assign(value=list(map(shown, verdict.gates["gate"], verdict.gates["value"])))


@looks.view.register
def _(verdict: Verdict) -> Markup:
    lines = standing_lines(verdict)
    standing = " and ".join(title[:-1] for _, _, title in lines).capitalize(), joined(*(part("box", *x) for x in lines))
    return looks.card(verdict, standing, ("Gates", tables.table(_gates(verdict)[_BRIEF])))


@looks.sections.register
def _(verdict: Verdict) -> dict[str, Callable[[], object]]:
    def gates() -> None:
        described = _gates(verdict)[["gate", "description", *_BRIEF[1:], "detail"]]
        show.markup(tables.table(described), tables.text(described[_BRIEF]))

    findings = verdict.findings
    return {
        "gates": gates,
        "decision": lambda: show.table(decision_table(verdict)),
        "findings": lambda: show.findings(findings),
    }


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


@looks.figure.register
def _(verdict: Verdict, ax: Axes | None = None) -> Axes | None:
    """The gates that compare two roles, each against its threshold."""
    gates = verdict.gates[
        [gate.of is not None and gate.measure != "judge_checked" for gate in verdict.plan.gates.values()]
    ]
    if gates.empty:
        return looks.nothing_to_draw("no gate compares two arms.")
    ax = style.axes(ax, height=1.4 + 0.3 * len(gates))
    for place, row in enumerate(gates.itertuples()):
        limit = verdict.plan.gates[row.gate].threshold[1]
        ax.plot(limit, place, "|", color="black", markersize=14, label="threshold")
        if row.status in _MARKS:
            marker, colour = _MARKS[row.status]
            ax.plot([limit, row.value], [place, place], color=colour, linewidth=1)
            ax.plot(row.value, place, marker, color=colour, markersize=8, label=row.status)
    ax.set_yticks(range(len(gates)), [style.label(f"{row.gate} {row.passes_if}") for row in gates.itertuples()])
    ax.set(ylim=(len(gates) - 0.5, -0.5), xlabel="value of the gate, as a difference between arms")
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


@looks.view.register(Power)
@looks.view.register(Floor)
def _(result: Power | Floor) -> Markup:
    return joined(part("box", result.sentence, "answer"), looks.view(result.table))


@looks.figure.register
def _(result: Power, ax: Axes | None = None) -> Axes:
    return plot_chances(result.table, ax=ax)


@looks.figure.register
def _(result: Floor, ax: Axes | None = None) -> Axes:
    label = "model − parser in mean score, with 95% interval over tasks"
    return style.interval_plot(result.table, by="category", value="delta", zero=True, label=label, ax=ax)
