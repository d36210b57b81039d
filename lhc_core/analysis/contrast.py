"""The difference between two arms, and what its interval alone says."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lhc_core.analysis import words as words
from lhc_core.stats.intervals import (
    TOLERANCE,
    Bounds,
    Floats,
    Interval,
    largest_tie,
    mean_interval,
    task_trial_interval,
)

FEWEST_TASKS = 6  # with fewer, all of them favour one of two equal arms more than 5% of the time


@dataclass(frozen=True)
class Contrast:
    """One way of taking a - b. A check on the result is the same contrast with one field replaced."""

    rows: pd.DataFrame
    a: str
    b: str
    metric: str
    scale: Bounds
    method: str = "default"
    level: float = 0.95
    seed: int = 0
    margin: float | None = None

    @property
    def span(self) -> float:
        return self.scale[1] - self.scale[0]

    @cached_property
    def sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.rows[self.rows["arm"] == self.a], self.rows[self.rows["arm"] == self.b]

    @cached_property
    def cells(self) -> pd.Index:
        return paired_cells(*self.sides, self.metric).index

    @cached_property
    def tasks(self) -> pd.DataFrame:
        return paired_means(*self.sides, self.metric)

    @property
    def all_tied(self) -> bool:
        return largest_tie(self.tasks["delta"].to_numpy(), (-self.span, self.span)) == len(self.tasks)

    @cached_property
    def found(self) -> Interval:
        method = "default" if self.method == "task_trial" else self.method
        bounds = (-self.span, self.span)
        found = mean_interval(self.tasks["delta"], bounds=bounds, level=self.level, method=method, seed=self.seed)
        if self.method != "task_trial" or found.n < 2 or self.all_tied:
            return found
        trials = (trial_array(side, self.metric, self.cells) for side in self.sides)
        low, high = task_trial_interval(*trials, level=self.level, seed=self.seed)
        return found._replace(low=low, high=high)

    @property
    def outcome(self) -> str:
        """What the interval alone says. An end that touches zero does not exclude it."""
        _, low, high, n = self.found
        slack = TOLERANCE * self.span
        apart = low > slack or high < -slack
        if n < 2 or (n < FEWEST_TASKS and (apart or self.within_margin)):
            return "inconclusive"
        if apart:
            return "better" if low > 0 else "worse"
        return "equivalent" if self.within_margin else "not_measurably_different"

    @property
    def within_margin(self) -> bool:
        return self.margin is not None and -self.margin <= self.found.low and self.found.high <= self.margin

    @property
    def figures(self) -> str:
        return words.figures(self.found, self.level, "default" if self.all_tied else self.method)

    def overturned(self) -> str | None:
        """How the outcome changes when responses without a score count as wrong, if it does."""
        for kinds in (["no_answer"], list(words.HOLES)):
            if (holes := self.rows["status"].isin(kinds)).any():
                filled = self.rows.assign(**{self.metric: self.rows[self.metric].mask(holes, self.scale[0])})
                if (other := replace(self, rows=filled)).outcome != self.outcome:
                    what = words.holes(self.rows, kinds)
                    return f"the result changes on counting {what} as wrong ({other.figures})"
        return None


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
