"""The difference between two arms, and what its interval alone says."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from lhc_core.diagnostics import comparison_words as words
from lhc_core.stats.intervals import (
    TOLERANCE,
    Bounds,
    Interval,
    largest_tie,
    mean_interval,
    task_trial_interval,
)
from lhc_core.stats.paired import paired_cells, paired_means, trial_array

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
