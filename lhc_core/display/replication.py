"""The figures of a replication report."""

import pandas as pd
from matplotlib.axes import Axes

from lhc_core.analysis.replication import trial_means
from lhc_core.analysis.replication_report import Replication
from lhc_core.display import looks, style

_SOURCES = {"var_task": "between tasks", "var_trial": "between whole trials", "var_residual": "sampling noise"}


@looks.figure.register
def _(result: Replication, ax: Axes | None = None, *, kind: str = "trials") -> Axes | None:
    kinds = {
        "trials": lambda: plot_trials(trial_means(result.run), ax=ax),
        "variance": lambda: plot_variance(result.spread, ax=ax),
    }
    draw = looks.chosen(kinds, kind, "kind")
    return draw() if len(result.spread) else looks.nothing_to_draw("no task is scored in two trials.")


def _named(table: pd.DataFrame) -> pd.Series:
    return pd.Series([f"{style.label(arm, 200)}, {style.label(gap)}" for arm, gap in table[["arm", "gap"]].to_numpy()])


def plot_trials(means: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each trial's mean. Trials that repeat each other fall on one spot, and are stacked so that all can be seen."""
    names = _named(means)
    ax = style.axes(ax, height=1.2 + 0.3 * names.nunique())
    places = pd.factorize(names)[0]
    ties = means.groupby([places, means["mean"].round(9)])["mean"]
    offsets = 0.6 * (ties.cumcount() - (ties.transform("size") - 1) / 2) / ties.transform("size")
    colours = style.arm_colours(means["arm"])
    ax.scatter(means["mean"], places + offsets, c=[colours[arm] for arm in means["arm"]], s=22, alpha=0.85)
    ax.set_yticks(range(names.nunique()), names.unique(), fontsize="small")
    ax.set(ylim=(names.nunique() - 0.5, -0.5), xlabel="mean score of one trial")
    return ax


def plot_variance(spread: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Where the variance of a single response's score comes from."""
    ax = style.axes(ax, height=1.5 + 0.3 * len(spread))
    parts = spread[list(_SOURCES)].rename(columns=_SOURCES).set_axis(_named(spread))
    parts.plot.barh(stacked=True, ax=ax, width=0.7, color=["0.25", "0.55", "0.8"], fontsize="small")
    ax.invert_yaxis()
    ax.grid(axis="y", visible=False)
    ax.set(xlabel="variance of a score", xlim=(0, None))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small")
    return ax
