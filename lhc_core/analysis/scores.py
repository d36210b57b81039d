"""One metric of some attempts, by task and arm: what a paired comparison starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lhc_core.analysis import grading
from lhc_core.analysis.grading import NO_LABELS, Labelled, LabelSource
from lhc_core.analysis.selection import TASK_GAP, scales
from lhc_core.analysis.stopped import Reached, reached
from lhc_core.stats.intervals import Bounds
from lhc_core.store.attempts import Attempts

_FAILED = ["no_answer", "error", "unscored"]  # asked for, and no score came of it


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric of some attempts, averaged over trials. It is built once, so that each pair of arms costs little."""

    run: Attempts
    rows: pd.DataFrame  # of the attempt table
    metric: str
    scales: Mapping[str, Bounds]  # by arm
    labels: Labelled = NO_LABELS

    @classmethod
    def of(cls, run: Attempts, rows: pd.DataFrame, metric: str, labels: LabelSource = None) -> "Scores":
        """With the run's own labels, unless others are given."""
        return cls(run, rows, metric, scales(run, metric), grading.labels_for(run, labels))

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
    def look(self) -> Reached | None:
        """The planned look that their study reached, if it could stop early."""
        return reached(self.run, self.rows)

    @cached_property
    def versions(self) -> pd.DataFrame:
        """The hash of each task's content, by arm, where it is recorded."""
        if self.rows["task_hash"].isna().all():
            return pd.DataFrame()
        known = self.rows[["task", "arm", "task_hash"]].dropna().drop_duplicates(["task", "arm"])
        return known.pivot(index="task", columns="arm", values="task_hash")

    @cached_property
    def harsher(self) -> list[tuple[list[str], "Scores"]]:
        """The same with the lowest score for each non-answer, and then for every missing score; with those statuses."""
        lowest = self.rows["arm"].map({arm: scale[0] for arm, scale in self.scales.items()})
        present = [kind for kind in _FAILED if (self.rows["status"] == kind).any()]
        tried = [kinds for kinds in dict.fromkeys([("no_answer",), tuple(present)]) if {*kinds} & {*present}]
        return [(list(kinds), self._filled(self.rows["status"].isin(kinds), lowest)) for kinds in tried]

    def _filled(self, missing: pd.Series, lowest: pd.Series) -> "Scores":
        values = {self.metric: self.rows[self.metric].mask(missing, lowest), "filled": missing}
        return replace(self, rows=self.rows.assign(**values))

    @cached_property
    def unlabelled(self) -> "Scores":
        return replace(self, labels=NO_LABELS) if len(self.labels.table) else self

    @cached_property
    def label(self) -> pd.Series:
        """Each row's label, where it has one and the judge scored it too."""
        known = self.labels.table.get(self.metric, pd.Series(dtype=float))
        if self.metric == "score" and self.rows["score"].equals(self.rows["correctness"]):
            known = self.labels.table["correctness"].fillna(known)
        elif self.metric == "correctness" and self.rows["score"].equals(self.rows["correctness"]):
            known = known.fillna(self.labels.table["score"])
        return self.rows["id"].map(known.dropna()).astype(float).where(self.rows["status"] == "ok")

    @cached_property
    def exact(self) -> pd.Series:
        return grading.is_exact(self.run, self.rows) | self.labels.exact

    @cached_property
    def by_rules(self) -> pd.Series:
        return grading.by_rules(self.run, self.rows) & ~self.exact

    @cached_property
    def correctness(self) -> "Scores | None":
        """For a score that is more than correctness, that part of it."""
        scored = self.rows[self.rows["status"] == "ok"]
        if self.metric != "score" or scored["meta_awareness"].isna().all() or scored["correctness"].isna().any():
            return None
        return self.on("correctness", self.rows)

    def on(self, metric: str, rows: pd.DataFrame) -> "Scores":
        return Scores.of(self.run, rows, metric, self.labels)

    def without_guesses(self, leader: str, other: str) -> "Scores":
        """Only the tasks that are checked exactly, with each answer that argues both ways read against `leader`."""
        rows = self.rows[self.rows["arm"].isin([leader, other])]
        stance, both = grading.guessed(self.run, rows)
        worst = rows["correctness"].mask(both, (rows["arm"] == other).astype(float))
        return Scores.of(self.run, rows.assign(correctness=worst)[~stance], "correctness", False)

    def unlike(self, a: str, b: str) -> pd.Index:
        """Ids that both arms have, for tasks whose content differs."""
        if a not in self.versions or b not in self.versions:
            return pd.Index([])
        first, second = self.versions[a], self.versions[b]
        return self.versions.index[first.notna() & second.notna() & (first != second)]
