"""The one paired comparison: two arms' difference over tasks, and what may be claimed from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.analysis import words
from lhc_core.analysis.findings import Finding
from lhc_core.analysis.selection import TASK_GAP, scales
from lhc_core.stats import power
from lhc_core.stats.clusters import cluster_values, clustered_mean
from lhc_core.stats.intervals import Bounds, Floats, Interval, largest_tie, task_trial_interval
from lhc_core.stats.verdict import CLAIMS, FEWEST, Outcome, verdict
from lhc_core.store.attempts import Attempts

WORTHWHILE = 0.1  # of the scale: the difference that a next step is planned for
_FAILED = ["no_answer", "error", "unscored"]  # asked for, and no score came of it


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric of some attempts, averaged over trials. It is built once, so that each pair of arms costs little."""

    run: Attempts
    rows: pd.DataFrame  # of the attempt table
    metric: str
    scales: Mapping[str, Bounds]  # by arm

    @classmethod
    def of(cls, run: Attempts, rows: pd.DataFrame, metric: str) -> "Scores":
        return cls(run, rows, metric, scales(run, metric))

    def where(self, keep: "pd.Series | np.ndarray") -> "Scores":
        return replace(self, rows=self.rows[keep])

    def shared_by(self, arms: Sequence[str]) -> "Scores":
        """Those of these arms, on the tasks and gaps that are scored for every one of them."""
        cells = self.cells[list(arms)].dropna().index
        return self.where(self.rows["arm"].isin(arms) & pd.MultiIndex.from_frame(self.rows[TASK_GAP]).isin(cells))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each task and gap, and a column for each arm."""
        means = self.rows.groupby([*TASK_GAP, "arm"])[self.metric].mean().unstack("arm")
        return means.reindex(columns=list(self.scales))

    @cached_property
    def clusters(self) -> pd.Series:
        """By task. Where only one source groups a task, its group holds."""
        pairs = self.rows[["task", "cluster"]].drop_duplicates()
        pairs = pairs.iloc[np.argsort((pairs["task"] == pairs["cluster"]).to_numpy(), kind="stable")]
        return pairs.drop_duplicates("task").set_index("task")["cluster"].reindex(self.cells.index.levels[0])

    @cached_property
    def versions(self) -> pd.DataFrame:
        """The hash of each task's content, by arm, where it is recorded."""
        known = self.rows.dropna(subset="task_hash").drop_duplicates(["task", "arm"])
        return known.pivot(index="task", columns="arm", values="task_hash")

    @cached_property
    def harsher(self) -> list[tuple[list[str], "Scores"]]:
        """The same with the lowest score for each non-answer, and then for every missing score; with those statuses."""
        lowest = self.rows["arm"].map({arm: scale[0] for arm, scale in self.scales.items()})
        present = [kind for kind in _FAILED if (self.rows["status"] == kind).any()]
        tried = [kinds for kinds in dict.fromkeys([("no_answer",), tuple(present)]) if {*kinds} & {*present}]
        filled = (self.rows[self.metric].mask(self.rows["status"].isin(kinds), lowest) for kinds in tried)
        return [
            (list(kinds), replace(self, rows=self.rows.assign(**{self.metric: values})))
            for kinds, values in zip(tried, filled, strict=True)
        ]

    def unlike(self, a: str, b: str) -> pd.Index:
        """Ids that both arms have, for tasks whose content differs."""
        if a not in self.versions or b not in self.versions:
            return pd.Index([])
        first, second = self.versions[a], self.versions[b]
        return self.versions.index[first.notna() & second.notna() & (first != second)]


@dataclass(frozen=True, eq=False)
class Contrast:
    """One way of taking a - b. A check on the result is the same contrast with one field replaced.

    The trials and gaps of a task are not independent: each task gives one value, over the gaps that both arms have.
    """

    scores: Scores
    a: str
    b: str
    method: str = "default"
    level: float = 0.95
    seed: int = 0
    margin: float | None = None

    @cached_property
    def scale(self) -> Bounds:
        (low, high), (other_low, other_high) = self.scores.scales[self.a], self.scores.scales[self.b]
        return min(low, other_low), max(high, other_high)

    @property
    def span(self) -> float:
        return self.scale[1] - self.scale[0]

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.scores.rows[self.scores.rows["arm"].isin([self.a, self.b])]

    @cached_property
    def cells(self) -> pd.MultiIndex:
        """The tasks and gaps that are paired."""
        return self.scores.cells.index[self._paired]

    @cached_property
    def _paired(self) -> np.ndarray:
        cells = self.scores.cells
        both = ~np.isnan(cells[self.a].to_numpy(float) + cells[self.b].to_numpy(float))
        unlike = self.scores.unlike(self.a, self.b)
        return both & ~cells.index.isin(unlike, level="task") if len(unlike) else both

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """The columns a, b, delta and cluster, by task."""
        cells = self.scores.cells
        codes, places = np.unique(cells.index.codes[0][self._paired], return_inverse=True)
        sums = (np.bincount(places, cells[arm].to_numpy(float)[self._paired]) for arm in (self.a, self.b))
        a, b = (total / np.bincount(places) for total in sums)
        delta = np.where(np.isclose(a, b, rtol=1e-12, atol=0), 0.0, a - b)
        clusters = self.scores.clusters.iloc[codes]
        return pd.DataFrame({"a": a, "b": b, "delta": delta, "cluster": clusters}, clusters.index)

    @cached_property
    def units(self) -> Floats:
        """The independent values that the interval is over."""
        return cluster_values(self.tasks["delta"], self.tasks["cluster"]).to_numpy()

    @property
    def unit(self) -> str:
        return "cluster" if len(self.units) < len(self.tasks) else "task"

    @cached_property
    def sd(self) -> float:
        return power.planning_sd(self.units, bounds=(-self.span, self.span))

    @cached_property
    def detectable(self) -> float:
        """The minimum detectable effect, at 80% power."""
        return power.detectable_effect(sd=self.sd, n=len(self.units), alpha=min(1 - self.level, 0.5))

    @property
    def all_tied(self) -> bool:
        return largest_tie(self.units, (-self.span, self.span)) == len(self.units)

    @cached_property
    def found(self) -> Interval:
        """Its `n` counts clusters."""
        method = "default" if self.method == "task_trial" else self.method
        options: dict[str, Any] = {"level": self.level, "method": method, "seed": self.seed}
        found = clustered_mean(self.tasks["delta"], self.tasks["cluster"], bounds=(-self.span, self.span), **options)
        if self.method != "task_trial" or found.n < 2 or self.all_tied:
            return found
        if found.n < len(self.tasks):
            problem = "task_trial resamples single tasks, and these tasks come in clusters"
            raise LhcError(problem, field="interval", remedy="Use default, t or percentile.")
        low, high = task_trial_interval(self._trials(self.a), self._trials(self.b), level=self.level, seed=self.seed)
        return found._replace(low=low, high=high)

    def _trials(self, arm: str) -> Floats:
        """The arm's paired scores as [task, gap, trial], padded with NaN."""
        rows = self.rows[self.rows["arm"] == arm].dropna(subset=self.scores.metric)
        rows = rows[pd.MultiIndex.from_frame(rows[TASK_GAP]).isin(self.cells)].sort_values("trial")
        places = (*(pd.factorize(rows[k], sort=True)[0] for k in TASK_GAP), rows.groupby(TASK_GAP).cumcount().array)
        scores = np.full([place.max() + 1 for place in places], np.nan)
        scores[places] = rows[self.scores.metric]
        return scores

    @property
    def figures(self) -> str:
        return words.figures(self.found, self.level, "default" if self.all_tied else self.method)

    @cached_property
    def reading(self) -> Outcome:
        """What the interval alone says."""
        return verdict(self.found, span=self.span, margin=self.margin)

    @cached_property
    def doubt(self) -> "Doubt | None":
        """Why that cannot stand, if it cannot."""
        unit, more = self.unit, f"Add {self.unit}s; more trials do not help."
        if self.found.n < 2:
            text = f"one {unit} says nothing about other {unit}s" if self.found.n else "no task is scored for both arms"
            return Doubt("few_tasks", text, more if self.found.n else "Fix the missing scores, and run again.")
        if self.reading == "inconclusive":
            return Doubt(
                "few_tasks", f"a verdict needs {FEWEST} {unit}s or more, since fewer may all agree by chance", more
            )
        for kinds, scores in self.scores.harsher:
            if (other := replace(self, scores=scores)).reading != self.reading:
                what = words.missing_scores(self.rows, kinds, self.scores.run.noun)
                text = f"the result changes on counting {what} as wrong ({other.figures})"
                return Doubt("missing_scores", text, "Fix the cause of the missing scores, and run those again.")
        return None

    @property
    def outcome(self) -> Outcome:
        return "inconclusive" if self.doubt else self.reading

    def verdict(self, findings: Iterable[Finding]) -> str:
        """The outcome, or "confounded" for a claim that a critical finding about these arms undermines."""
        return "confounded" if self.outcome in CLAIMS and any(f.critical for f in findings) else self.outcome


@dataclass(frozen=True)
class Doubt:
    kind: str
    text: str  # a clause, which follows "the comparison is inconclusive:"
    remedy: str
