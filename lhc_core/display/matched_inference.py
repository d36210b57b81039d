"""What the matched_inference notebook shows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import yaml
from matplotlib.axes import Axes

from lhc_core._util.text import listed
from lhc_core.analysis.audit import inference
from lhc_core.analysis.comparison import Comparison
from lhc_core.analysis.decomposition import Parts, served_alike
from lhc_core.analysis.settings import UNKNOWN, known_values, names_weights
from lhc_core.display import show, style
from lhc_core.store.run import Run


def _rows(run: Run, arms: list[str]) -> pd.DataFrame:
    return run.attempts[run.attempts["arm"].isin(arms)]


def answer(run: Run, whole: Comparison, parts: Parts, matched: Comparison | None) -> str:
    a, b = whole.a, whole.b
    if matched is not None:
        total, *pieces = parts.table.itertuples()
        shares = "; ".join(f"{p.part} {p.delta:+.3f} [{p.low:+.3f}, {p.high:+.3f}]" for p in pieces)
        return (
            f"The {total.delta:+.3f} between {a} and {b}, taken apart: {shares}. With the control, {matched.sentence}"
        )
    table = settings(run, [a, b])
    if served_alike(run, a, b):
        unknown = [name for name in table.loc[table["reading"] == "unknown", "setting"] if not names_weights(name)]
        but = f" (not recorded: {listed(unknown)})" if unknown else ""
        return f"{a} and {b} were served alike in every recorded setting that matters{but}. {whole.sentence}"
    differing = table.loc[table["reading"] == "confounded", "setting"]
    cause = f"they also differ in {listed(differing)}" if len(differing) else "too little is recorded of their serving"
    return (
        f"The {whole.delta:+.3f} [{whole.low:+.3f}, {whole.high:+.3f}] between {a} and {b} cannot be put down to the "
        f"weights: {cause}. A control arm would settle it."
    )


def nothing_to_compare(pair: tuple[str, str] | None) -> str:
    if pair is None:
        return "This run does not have two models to compare. Add one to the study, or load another run beside it."
    return f"{pair[0]} and {pair[1]} cannot be compared: no task is scored for both on one gap."


def settings(run: Run, arms: list[str]) -> pd.DataFrame:
    """The arms' settings side by side, with a reading of each for the first arm against the last."""
    rows = _rows(run, arms)
    table = inference.observed_settings(run, rows).reindex(columns=arms, fill_value=UNKNOWN)
    table.loc["judge"] = inference.judges_of(rows).reindex(arms, fill_value=UNKNOWN)
    confounds = inference.differing_settings(run, _rows(run, [arms[0], arms[-1]]))

    def reading(name: str) -> str:
        ends = table.loc[name].iloc[[0, -1]]
        if (ends == UNKNOWN).any():
            return "unknown"
        if len(known_values(ends)) == 1:
            return "same"
        if names_weights(name) and name not in confounds:
            return "meant to differ"
        return "confounded" if inference.severity_of(name) == "grave" else "differs slightly"

    head = pd.DataFrame({"setting": table.index, "reading": map(reading, table.index)}, index=table.index)
    shortened = table.map(lambda value: value if len(value) <= 70 else f"{value[:69]}…")
    return pd.concat([head, shortened.add_prefix("arm ")], axis=1).reset_index(drop=True)


def control_advice(run: Run, candidate: str, base: str, parts: Parts, arm: Mapping[str, Any] | None) -> None:
    """The control arm that the run has, needs, or does not need."""
    if parts.control is not None:
        rerun = f" {parts.rerun} is a second run of the candidate, and is what it is matched to." if parts.rerun else ""
        show.box(f"The control is {parts.control}: the weights of {base}, served like the candidate.{rerun}")
    elif served_alike(run, candidate, base):
        show.box(f"None is needed: {base} was already served like {candidate}.")
    elif arm is None:
        show.box(
            f"The control is the weights of {base}, served exactly as {candidate} was. How that was is not recorded: "
            "state it with the parameter `facts`, or run both arms again in one sweep.",
            "warning",
        )
    else:
        written = yaml.safe_dump({"control": dict(arm)}, sort_keys=False, allow_unicode=True)
        show.box(
            f"Set run_control to true to run this arm; control_settings changes any of it.\n\n{written}", "warning"
        )


def plot_parts(parts: Parts, *, ax: Axes | None = None) -> Axes:
    """The whole difference and its parts, with their intervals."""
    table = parts.table
    ax = style.axes(ax, height=1.2 + 0.65 * len(table))
    for place, row in enumerate(table.itertuples()):
        colour = "black" if row.part == "whole" else style.colours(table["part"][1:])[row.part]
        ax.plot([row.low, row.high], [place, place], color=colour, linewidth=2)
        ax.plot(row.delta, place, "o", color=colour)
        ax.annotate(f"{row.delta:+.3f}", (row.delta, place), (0, 6), textcoords="offset points", ha="center")
    names = [f"{row.part}\n{style.label(row.a, 44)}\n− {style.label(row.b, 44)}" for row in table.itertuples()]
    ax.set_yticks(range(len(table)), names, fontsize="small")
    ax.axvline(0, color="grey", linewidth=1)
    ax.set(ylim=(len(table) - 0.5, -0.6), xlabel="difference in mean score, with its 95% interval over tasks")
    return ax
