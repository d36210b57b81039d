"""A study's `stopping`: the order of its tasks, its planned looks, and whether one of them settles it."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from lhc_core._util.hashing import digest
from lhc_core.stats.sequential import Look, look, look_levels, look_sizes
from lhc_core.store.attempts import on_gap
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Run
from lhc_core.study.studies import Stopping
from lhc_core.tasks.gaps import hardness
from lhc_core.tasks.schema import Task

_OUTCOMES = {
    "better": "{a} is better than {b}",
    "worse": "{a} is worse than {b}",
    "futile": "a gain of {gain:g} by {a} over {b} is ruled out",
    None: "not settled",
}


class Looks:
    def __init__(self, rule: Stopping, tasks: Iterable[Task], seed: int) -> None:
        self.rule, self.order = rule, _dealt(tasks, seed)
        self.sizes = look_sizes(len(self.order), rule.looks)

    def record(self) -> Record:
        """All that is fixed before the first request. The intervals hold for any pair of arms, and for any `gain`."""
        return {"sizes": self.sizes, "order": digest(self.order)[:16]}

    def ahead(self, store: Store | None) -> Sequence[int]:
        """The sizes of the last look that was begun, and of those after it."""
        asked = {record["task"] for record in store.read("responses")} if store else set()
        begun = max((n for n, task in enumerate(self.order) if task in asked), default=0)
        return [size for size in self.sizes if size > begun]

    def at(self, size: int, run: Run) -> Look:
        """The look at `size` tasks, on the hardest gap. Missing scores must not be what settles it."""
        rows = run.attempts[run.attempts["arm"].isin([self.rule.candidate, self.rule.base])]
        rows = rows[on_gap(rows, min(rows["gap_mode"], key=hardness, default=None))]
        graded = self.rule.metric == "score" or (rows["correctness"].isna() & rows["score"].notna()).any()
        values = rows["score" if graded else "correctness"]
        ends = [0, 2 if graded and rows["meta_awareness"].count() else 1, *values.dropna()]
        level = look_levels(tuple(self.sizes))[self.sizes.index(size)]

        def take(scores: pd.Series) -> Look:
            cells = scores.groupby([rows[key] for key in ("cluster", "task", "gap", "arm")]).mean().unstack("arm")
            cells = cells.reindex(columns=[self.rule.candidate, self.rule.base])
            deltas = (cells.iloc[:, 0] - cells.iloc[:, 1]).groupby(["cluster", "task"]).mean()
            clusters = deltas.index.get_level_values("cluster")
            return look(deltas, clusters, level=level, gain=self.rule.gain, span=max(ends) - min(ends))

        found = take(values)
        harsher = (values.mask(lost, min(ends)) for lost in (rows["status"] == "no_answer", values.isna()))
        stands = all(take(other).outcome == found.outcome for other in harsher)
        return found if stands else found._replace(outcome=None)

    def line(self, size: int, found: Look) -> str:
        said = _OUTCOMES[found.outcome].format(a=self.rule.candidate, b=self.rule.base, gain=self.rule.gain)
        step = "Going on." if not found.outcome and size < self.sizes[-1] else "Stopping."
        return f"Look {self.sizes.index(size) + 1} of {len(self.sizes)}, after {size:,} tasks: {said}. {step}"


def _dealt(tasks: Iterable[Task], seed: int) -> list[str]:
    """Shuffled, since a suite may be sorted by anything; and with every template once before any twice."""
    used: Counter[str] = Counter()
    turns = {}
    for task in sorted(tasks, key=lambda task: digest([seed, task.id])):
        used[cluster := task.template or task.id] += 1
        turns[task.id] = used[cluster], digest([seed, cluster])
    return sorted(turns, key=turns.__getitem__)
