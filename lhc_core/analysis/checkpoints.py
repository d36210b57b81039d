"""`lhc.checkpoints`: several candidates against one base, corrected for picking the best of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.analysis import words
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.selection import (
    UNIT_SCALE,
    Choice,
    checked_run,
    choose_pair,
    headline_metric,
    main_mode,
    names,
    select,
)
from lhc_core.analysis.settings import model_arms
from lhc_core.analysis.table import Table
from lhc_core.stats.intervals import check_level
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.attempts import Attempts

_SPLITS, _FOLDS = 200, 5


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoints(Result):
    """The intervals hold together at `level` (Bonferroni), so that of the best holds although it was picked."""

    comparisons: tuple[Comparison, ...]  # each against the base, in the order given
    clusters: pd.Series  # by task
    level: float

    @cached_property
    def best(self) -> Comparison:
        return max(self.comparisons, key=lambda found: found.delta if found.n else -np.inf)

    @property
    def shares(self) -> bool:
        return self.best.scale == UNIT_SCALE

    @cached_property
    def held_out(self) -> float:
        """The gain of the arm that is best on four fifths of the clusters, measured on the other fifth."""
        scored = [found for found in self.comparisons if found.n] or [self.best]
        deltas = pd.concat([found.tasks.set_index("task")["delta"] for found in scored], axis=1).dropna()
        sums = deltas.groupby(self.clusters[deltas.index].to_numpy()).sum().to_numpy(float)
        if len(sums) < FEWEST:
            return np.nan
        folds = np.random.default_rng(0).permuted(np.tile(np.arange(len(sums)) % _FOLDS, (_SPLITS, 1)), axis=1)
        held = np.concatenate([(folds == fold) @ sums for fold in range(_FOLDS)])
        others = (sums.sum(axis=0) - held).round(9)
        picked = others == others.max(axis=1, keepdims=True)
        return float(((held * picked).sum(axis=1) / picked.sum(axis=1)).sum() / _SPLITS / len(deltas))

    @cached_property
    def table(self) -> Table:
        rows = [(c.a, c.mean_a, c.delta, c.low, c.high, c.n, c.verdict) for c in self.comparisons]
        forms = ("percent", "pp") if self.shares else ("", "signed")
        return Table.of(
            pd.DataFrame(rows, columns=["arm", "mean", "delta", "low", "high", "tasks", "verdict"]),
            headings={"mean": ("Mean", forms[0]), "delta": (f"Against {self.best.b}", forms[1])},
            caption=f"The intervals are corrected for comparing {len(rows)} arms with the base.",
        )

    @property
    def findings(self) -> pd.DataFrame:
        return self.best.findings

    @property
    def _label(self) -> str:
        difference = words.difference(self.best.a, self.best.b, self.best.found, percent=self.shares, level=self.level)
        return f"{difference}, corrected for picking the best of {len(self.comparisons)}"

    @cached_property
    def sentence(self) -> str:
        gain = f"{100 * self.held_out:+z.1f} pp" if self.shares else words.number(self.held_out)
        expected = f"On tasks that had no part in the choice, the best arm gains {gain}."
        return " ".join([f"{self._label}.", *[expected] * bool(np.isfinite(self.held_out)), self.best.sentence])

    @cached_property
    def card(self) -> Card:
        return replace(self.best.card, label=self._label)

    def to_dict(self) -> dict[str, Any]:
        held_out = self.held_out if np.isfinite(self.held_out) else None
        return {**super().to_dict(), "best": self.best.a, "verdict": self.best.verdict, "held_out": held_out}


def checkpoints(
    run: Attempts,
    base: str | None = None,
    arms: Choice = None,
    *,
    gap: Choice = None,
    category: Choice = None,
    metric: str | None = None,
    level: float = 0.95,
    judge: str | None = None,
) -> Checkpoints | Missing:
    """Each of `arms` minus `base`, as a curve in their order: by default every other model, as the study lists them.

    `.best` is the `Comparison` of the highest, whose verdict allows for its having been picked. `.held_out` is its
    gain by cross-validation, which is what to expect on new tasks.
    """
    run = checked_run(run, judge)
    check_level(level)
    rows = select(run, gap=gap, category=category, metric=metric or "score")
    scored = set(rows.loc[rows["status"] == "ok", "arm"])
    pair = choose_pair(run, None, base, without=set(run.identities) - scored)
    others = [arm for arm in model_arms(run) if arm in scored] if arms is None else names(arms)
    others = [arm for arm in dict.fromkeys(others) if pair and arm != pair[1]]
    if not pair or len(others) < 2:
        if arms is not None:
            raise LhcError("names fewer than two arms beside the base", field="arms", remedy="Use lhc.compare.")
        return Missing("Fewer than two arms are set against a base, so there is no best to pick.")
    options: dict[str, Any] = {"category": category, "metric": metric or headline_metric(rows)}
    options |= {"gap": main_mode(rows) if gap is None else gap, "level": 1 - (1 - level) / len(others)}
    found = tuple(compare(run, arm, pair[1], **options) for arm in others)
    return Checkpoints(found, rows.groupby("task")["cluster"].first(), level)
