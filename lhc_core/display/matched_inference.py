"""A difference in its parts, and the control arm that it needs."""

from collections.abc import Callable, Mapping
from typing import Any

import yaml
from matplotlib.axes import Axes

from lhc_core._util.workspace import StrPath
from lhc_core.analysis.decomposition import Parts, served_alike
from lhc_core.analysis.followups import control_arm
from lhc_core.analysis.matched import MatchedInference
from lhc_core.display import looks, show, style
from lhc_core.store.run import Run


@looks.figure.register
def _(result: Parts, ax: Axes | None = None) -> Axes:
    rows = list(result.table.itertuples())
    table = result.table.assign(
        name=[f"{row.part}:\n{row.a} − {row.b}" for row in rows], note=[f"{row.delta:+.3f}" for row in rows]
    )
    label = "difference in mean score, with 95% interval over tasks"
    return style.interval_plot(table, by="name", value="delta", notes="note", zero=True, label=label, ax=ax)


@looks.figure.register
def _(result: MatchedInference, ax: Axes | None = None) -> Axes | None:
    return result.parts.plot(ax)


@looks.sections.register
def _(result: MatchedInference, *, study: StrPath | None = None) -> dict[str, Callable[[], object]]:
    def control() -> None:
        run, parts, candidate, base = result.run, result.parts, result.arms[0], result.arms[-1]
        if isinstance(parts, Parts) and isinstance(run, Run):
            control_advice(run, candidate, base, parts, control_arm(run, candidate, base, study=study))
        else:
            show.quiet("No control arm can be proposed: that takes the responses of two models.")

    return looks.sections.dispatch(object)(result) | {"control": control}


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
