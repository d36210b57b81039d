"""What the replication notebook shows."""

import math

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from lhc_core._util.text import listed
from lhc_core.display import style

_SOURCES = {"var_task": "between tasks", "var_trial": "between whole trials", "var_residual": "sampling noise"}


def answer(repeats: pd.DataFrame, spread: pd.DataFrame, reruns: pd.DataFrame) -> str:
    """From the tables of `repeat_summary`, `trial_spread` and `rerun_differences`."""
    if repeats.empty and spread.empty and reruns.empty:
        return "No model was asked anything twice, so nothing can be said of its trials. Run 2 trials or more."
    return " ".join([*_independence(repeats), _survival(repeats, spread, reruns)])


def _independence(repeats: pd.DataFrame) -> list[str]:
    if repeats.empty:
        return ["There is no repeated text to show whether trials are independent."]
    lines = []
    for row in repeats[repeats["repeating"]].itertuples():
        cause = ", as greedy decoding must" if row.decoding == "greedy" else ""
        if row.same_process > 0.5 > row.across_processes:
            cause = ", though only within one server process"
        lines.append(
            f"The trials of {row.arm} are not independent: they repeat each other{cause} ({row.identical:,} of "
            f"{row.prompts:,} prompts identical throughout; effective n {row.effective_n:,} of {row.responses:,})."
        )
    rest = repeats[~repeats["repeating"]]
    clear = rest[rest["same_text"] <= 0.5]
    if len(clear):
        most = clear["same_text"].max()
        how = f"at most {math.ceil(most * 100)}% of their pairs have" if most else "no two have"
        lines.append(
            f"The trials of {listed(clear['arm'])} look independent: short answers aside, {how} the same text."
        )
    if len(unclear := rest.drop(clear.index)):
        lines.append(f"The answers of {listed(unclear['arm'])} are too few or too short to tell.")
    return lines


def _survival(repeats: pd.DataFrame, spread: pd.DataFrame, reruns: pd.DataFrame) -> str:
    if len(reruns):
        return " ".join(_rerun(row) for _, row in reruns.head(3).iterrows())
    restarted = spread[spread["arm"].isin(repeats.loc[repeats["protocol"] == "restarted", "arm"])]
    if len(restarted):
        return (
            f"Every trial of {listed(restarted['arm'].unique())} had a fresh server, and a gap's mean moves between "
            f"them with an SD of up to {restarted['trial_sd'].max():.3f}."
        )
    return "Whether the result survives a restart was not tested: no restart is recorded."


def _rerun(row: pd.Series) -> str:
    pair = f"Between {row['a']} and {row['b']}, two runs of one model,"
    if row["tasks"] < 2:
        return f"{pair} too few tasks are scored to compare."
    if row["same_text"] > 0.9:
        return f"{pair} {row['same_text']:.0%} of the answers are the same text, so the second adds no evidence."
    moved = "moves" if row["low"] > 0 or row["high"] < 0 else "does not measurably move"
    return (
        f"{pair} the score {moved} ({row['delta']:+.3f} [{row['low']:+.3f}, {row['high']:+.3f}], {row['tasks']} tasks)."
    )


def _named(table: pd.DataFrame) -> pd.Series:
    return pd.Series([f"{style.label(arm, 200)}, {style.label(gap)}" for arm, gap in table[["arm", "gap"]].to_numpy()])


def plot_trials(means: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each trial's mean. Trials that repeat each other fall on one spot, and are stacked so that all can be seen."""
    names = _named(means)
    ax = style.axes(ax, height=1.2 + 0.3 * names.nunique())
    places = pd.factorize(names)[0]
    ties = means.groupby([places, means["mean"].round(9)])["mean"]
    offsets = 0.6 * (ties.cumcount() - (ties.transform("size") - 1) / 2) / ties.transform("size")
    colours = style.colours(means["arm"])
    ax.scatter(means["mean"], places + offsets, c=[colours[arm] for arm in means["arm"]], s=22, alpha=0.85)
    ax.set_yticks(range(names.nunique()), names.unique(), fontsize="small")
    ax.set(ylim=(names.nunique() - 0.5, -0.5), xlabel="mean score of one trial")
    return ax


def plot_variance(spread: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Where the variance of a single response's score comes from."""
    ax = style.axes(ax, height=1.5 + 0.3 * len(spread))
    parts = spread[list(_SOURCES)].rename(columns=_SOURCES).set_axis(_named(spread))
    parts.plot.barh(stacked=True, ax=ax, width=0.7, color=sns.color_palette("colorblind", 3), fontsize="small")
    ax.invert_yaxis()
    ax.grid(axis="y", visible=False)
    ax.set(xlabel="variance of a score", xlim=(0, None))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small")
    return ax
