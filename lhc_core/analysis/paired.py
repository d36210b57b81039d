"""Two arms' difference over tasks and its interval, as the judge gives it and as labels correct it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.analysis import words
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import TASK_GAP
from lhc_core.stats import power
from lhc_core.stats.clusters import cluster_values, clustered_mean
from lhc_core.stats.correction import FEWEST_PER_STRATUM, Correction, Sample, correct, labels_needed
from lhc_core.stats.intervals import TOLERANCE, Bounds, Floats, Interval, check_level, largest_tie, task_trial_interval
from lhc_core.stats.verdict import DIRECTED, Outcome, verdict


@dataclass(frozen=True, eq=False)
class Paired:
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
    def correction(self) -> Correction | None:
        """From the labels, if there are enough of both arms on every gap."""
        if not self.label_count:
            return None
        rows = self.scored
        first, second = (self._sample(rows[rows["arm"] == arm]) for arm in (self.a, self.b))
        return correct(self.tasks, first, second, responses=len(rows)) if first and second else None

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The paired rows that have a score, as `judged`, with their `label`."""
        rows = self.rows.assign(judged=self.rows[self.scores.metric], label=self.scores.label).dropna(subset="judged")
        return rows[pd.MultiIndex.from_frame(rows[TASK_GAP]).isin(self.cells)]

    @property
    def label_count(self) -> int:
        return int(self.scored["label"].count()) if len(self.scores.labels.table) else 0

    def _sample(self, rows: pd.DataFrame) -> Sample | None:
        """Each gap's labels stand for that gap, so a sample that favours one gap does not tilt the mean."""
        cells, rows = self.cells.to_frame(index=False), rows.dropna(subset="label")
        tasks = cells["gap"].value_counts()
        labels = rows["gap"].value_counts().reindex(tasks.index, fill_value=0)
        if labels.min() < FEWEST_PER_STRATUM:
            return None
        weight = rows["gap"].map(tasks / labels) / rows["task"].map(cells["task"].value_counts())
        values = (column.to_numpy(float) for column in (rows["label"], rows["judged"], weight))
        return Sample(self.tasks.index.get_indexer(rows["task"]), *values)

    @cached_property
    def corrected(self) -> Interval | None:
        """The difference with the judge's errors taken out, and their uncertainty in the interval."""
        if not len(self.scores.labels.table):
            return None
        if (rows := self.scores.rows).get("filled", pd.Series()).any():  # missing scores have no label to correct them
            real = replace(self, scores=self.scores.where(~rows["filled"]))
            shift = self.uncorrected.found.estimate - real.uncorrected.found.estimate
            return real.corrected and Interval(*np.add(real.corrected[:3], shift).tolist(), real.corrected.n)  # type: ignore[call-arg]
        return self.correction.interval(self.tasks["cluster"], **self._options) if self.correction else None

    @cached_property
    def uncorrected(self) -> Self:
        return replace(self, scores=self.scores.unlabelled) if len(self.scores.labels.table) else self

    @property
    def contradicted(self) -> bool:
        """Whether the labels rule out the judge's own difference."""
        found, slack = self.corrected, TOLERANCE * self.span
        return bool(found and not found.low - slack <= self.uncorrected.found.estimate <= found.high + slack)

    @cached_property
    def uses_labels(self) -> bool:
        """A few labels that bear the judge out do not undo a result that needs none."""
        if self.corrected is None:
            return False
        unsettled = self._read(self.corrected) != self.uncorrected.reading and not self.contradicted
        return not (unsettled and self.uncorrected.needs_no_labels)

    @cached_property
    def needs_no_labels(self) -> bool:
        """Whether the scores are exact, or the direction that they show holds without the rules judge's guesses."""
        scored = self.rows.index[self.rows[self.scores.metric].notna()]
        exact, ruled = self.scores.exact[scored], self.scores.by_rules[scored]
        if exact.all() or not (exact | ruled).all() or self.reading not in DIRECTED:
            return bool(exact.all())
        if self.correctness is not None:
            return self.correctness.reading == self.reading and self.correctness.needs_no_labels
        return self.scores.metric != "meta_awareness" and self.exactly_checked.reading == self.reading

    @cached_property
    def exactly_checked(self) -> Self:
        arms = (self.a, self.b) if self.reading == "better" else (self.b, self.a)
        return replace(self, scores=self.scores.without_guesses(*arms), margin=None)

    @cached_property
    def correctness(self) -> Self | None:
        """For a score that also holds meta-awareness, the same contrast on correctness alone."""
        own = self.scores if len(self.rows) == len(self.scores.rows) else replace(self.scores, rows=self.rows)
        return replace(self, scores=own.correctness, margin=None) if own.correctness else None

    @cached_property
    def labels_needed(self) -> int | None:
        """How many more would show the direction that the judge shows. None if labels cannot."""
        judged, labels = self.uncorrected.found, self.label_count
        if self.uncorrected.reading not in DIRECTED or (self.corrected or judged).estimate * judged.estimate <= 0:
            return None
        return labels_needed(judged, self.corrected, labels=labels, of=len(self.scored), span=self.span)

    @property
    def means(self) -> tuple[float, float]:
        own = self.correction.means if self.correction and self.uses_labels else self.tasks[["a", "b"]].mean()
        return tuple(np.clip(list(own), *self.scale).tolist())

    @cached_property
    def units(self) -> Floats:
        """The independent values that the interval is over."""
        values = self.correction.values if self.correction and self.uses_labels else self.tasks["delta"]
        return cluster_values(values, self.tasks["cluster"]).to_numpy()

    @property
    def unit(self) -> str:
        return "cluster" if len(self.units) < len(self.tasks) else "task"

    @cached_property
    def sd(self) -> float:
        return power.planning_sd(self.units, bounds=(-self.span, self.span))

    @cached_property
    def detectable(self) -> float:
        """The minimum detectable effect, at 80% power."""
        return power.detectable_effect(sd=self.sd, n=len(self.units), alpha=min(1 - self.nominal, 0.5))

    @property
    def all_tied(self) -> bool:
        return largest_tie(self.units, (-self.span, self.span)) == len(self.units)

    @cached_property
    def found(self) -> Interval:
        """Its `n` counts clusters."""
        if self.corrected and self.uses_labels:
            return self.corrected
        found = clustered_mean(self.tasks["delta"], self.tasks["cluster"], **self._options)
        if self.method != "task_trial" or found.n < 2 or self.all_tied:
            return found
        if found.n < len(self.tasks):
            problem = "task_trial resamples single tasks, and these tasks come in clusters"
            raise LhcError(problem, field="interval", remedy="Use default, t or percentile.")
        low, high = task_trial_interval(self._trials(self.a), self._trials(self.b), level=self.nominal, seed=self.seed)
        return found._replace(low=low, high=high)

    @property
    def _options(self) -> dict[str, Any]:
        method = "default" if self.method == "task_trial" else self.method
        return {"bounds": (-self.span, self.span), "level": self.nominal, "method": method, "seed": self.seed}

    @property
    def nominal(self) -> float:
        """The level to compute with, so that the interval holds at `level` although its study could stop early."""
        check_level(self.level)
        return self.scores.look.level(self.level) if self.scores.look else self.level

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
        return self.worded(self.found)

    def worded(self, found: Interval) -> str:
        method = "default" if self.all_tied else self._options["method"] if self.uses_labels else self.method
        return words.figures(found, self.level, method, percent=self.scores.metric in words.SHARES)

    @cached_property
    def reading(self) -> Outcome:
        """What the interval alone says."""
        return self._read(self.found)

    def _read(self, found: Interval) -> Outcome:
        return verdict(found, span=self.span, margin=self.margin)
