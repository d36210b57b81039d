"""From a row per response to a value per task. The trials and gaps of one task are not independent."""

import numpy as np
import pandas as pd

from lhc_core.stats.intervals import Floats

TASK_GAP = ["task", "gap"]


def cell_means(rows: pd.DataFrame, metric: str) -> pd.Series:
    """The mean over scored trials of each task and gap."""
    return rows.groupby(TASK_GAP)[metric].mean().dropna()


def task_means(rows: pd.DataFrame, metric: str) -> pd.Series:
    """Each task's mean over its gaps, so that a gap with more trials does not weigh more."""
    return cell_means(rows, metric).groupby(level="task").mean()


def paired_cells(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The columns a and b, for each task and gap that is scored on both sides."""
    return cell_means(a, metric).to_frame("a").join(cell_means(b, metric).rename("b"), how="inner")


def paired_means(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The columns a, b and delta by task, over the gaps on which both sides are scored."""
    means = paired_cells(a, b, metric).groupby(level="task").mean()
    delta = means["a"] - means["b"]
    return means.assign(delta=delta.mask(np.isclose(means["a"], means["b"], rtol=1e-12, atol=0), 0.0))


def trial_array(rows: pd.DataFrame, metric: str, cells: pd.Index) -> Floats:
    """The scores in `cells` as [task, gap, trial], padded with NaN."""
    rows = rows[rows[metric].notna() & pd.MultiIndex.from_frame(rows[TASK_GAP]).isin(cells)].sort_values("trial")
    places = (*(pd.factorize(rows[key], sort=True)[0] for key in TASK_GAP), rows.groupby(TASK_GAP).cumcount().array)
    scores = np.full([place.max() + 1 for place in places], np.nan)
    scores[places] = rows[metric]
    return scores
