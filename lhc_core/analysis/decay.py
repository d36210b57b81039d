"""`lhc.decay`: accuracy against the length of the gap, each arm's half-life, and where a fine-tune's gain lies."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import audit
from lhc_core.analysis.comparison import Comparison, compare
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.ranking import leaderboard
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.selection import (
    UNIT_SCALE,
    Choice,
    checked_run,
    choose_pair,
    headline_metric,
    main_mode,
    metric_of,
    scales,
    select,
    task_means,
)
from lhc_core.analysis.stopped import reached
from lhc_core.analysis.table import Table
from lhc_core.stats.clusters import clustered_mean
from lhc_core.stats.half_life import half_life
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import DIRECTED, FEWEST, verdict
from lhc_core.store.attempts import Attempts

_HEADLINES = {
    "holding_on": "The {change} of {a} lies in holding on across the gap",
    "both": "{a} is {better} with no gap, and more so after one",
    "no_gap": "The {change} of {a} is already there with no gap",
    "no_gap_only": "{a} is {better} with no gap, and not after one",
    "unclear": "{a} is {better} after a gap, perhaps also with none",
    "no_difference": "No measurable difference between {a} and {b}, with or without a gap",
    "inconclusive": "Inconclusive: {a} against {b} across gap lengths",
    "confounded": "Confounded: {a} against {b} across gap lengths",
}


@dataclass(frozen=True)
class Gain:
    """The candidate minus its base with no gap, and on average after a gap of each length."""

    before: Comparison
    after: Comparison
    holding: Interval  # after - before, task by task

    @property
    def lies_in(self) -> str:
        """A key of `_HEADLINES`. A loss is read as a gain is."""
        before, after = self.before.verdict, self.after.verdict
        if doubt := next((word for word in ("confounded", "inconclusive") if word in (before, after)), None):
            return doubt
        if after not in DIRECTED:
            return "no_gap_only" if before in DIRECTED else "no_difference"
        if verdict(self.holding) == after:
            return "both" if before == after else "holding_on"
        return "no_gap" if before == after else "unclear"

    @property
    def headline(self) -> str:
        better = self.after.verdict if self.after.verdict in DIRECTED else self.before.verdict
        change = "gain" if better == "better" else "loss"
        return _HEADLINES[self.lies_in].format(a=self.after.a, b=self.after.b, better=better, change=change)

    @property
    def parts(self) -> dict[str, Interval]:
        return {"with no gap": self.before.found, "after a gap": self.after.found, "from holding on": self.holding}


@dataclass(frozen=True, eq=False, repr=False)
class Decay(Result):
    """`table` is the curve, and `half_life` has a row for each arm. `plot(kind=)` is curve or difference."""

    run: Attempts
    rows: pd.DataFrame  # of the attempt table: no gap, and each length of one mode
    gap: str
    metric: str
    category: Choice
    pair: tuple[str, str] | None

    @cached_property
    def gaps(self) -> dict[int, str]:
        """The name of the gap of each length, shortest first."""
        return {int(n): name for n, name in self.rows.groupby("gap_tokens")["gap"].first().items()}

    @cached_property
    def shares(self) -> bool:
        return set(scales(self.run, self.metric).values()) == {UNIT_SCALE}

    @cached_property
    def table(self) -> Table:
        gaps = list(self.gaps.values())
        board = leaderboard(self.run, by="gap", gap=gaps, category=self.category, metric=self.metric)
        lengths = board["gap"].map({name: n for n, name in self.gaps.items()})
        board = board.assign(gap_tokens=lengths, estimate=board["mean"], place=pd.factorize(board["arm"])[0])
        board = board[board["responses"] > 0].sort_values(["place", "gap_tokens"], ignore_index=True)
        name = "Correct" if self.metric == "correctness" else f"Mean {words.METRICS[self.metric]}"
        return Table.of(
            board[["arm", "gap_tokens", "estimate", "low", "high", "tasks", "unscored"]],
            headings={"estimate": (name, "percent" if self.shares else "")},
            caption=f"Gap {self.gap}, scored by {self.run.judge_line()}.",
        )

    @cached_property
    def half_life(self) -> Table:
        """In tokens. Infinite is beyond the longest gap; where there is none to give, `reading` says why."""
        rows = [self._half_life(arm, self.rows[self.rows["arm"] == arm]) for arm in self.table["arm"].unique()]
        table = pd.DataFrame(rows, columns=["arm", "estimate", "low", "high", "reading"])
        caption = "The gap length at which an arm scores half of what it does with no gap."
        return Table.of(table, hide=["estimate", "low", "high"], headings={"reading": "Half-life"}, caption=caption)

    def _half_life(self, arm: str, rows: pd.DataFrame) -> tuple[str, float, float, float, str]:
        means = task_means(rows, self.metric, ["gap_tokens"])
        scores = means.pivot(index="task", columns="gap_tokens", values="mean")
        scores = scores.dropna(subset=[0]).dropna(axis="columns", how="all") if 0 in scores else scores.iloc[:, :0]
        lengths, clusters = list(scores.columns), means.groupby("task")["cluster"].first()[scores.index]
        if len(lengths) < 2:
            return arm, math.nan, math.nan, math.nan, "unknown: it needs scores both with no gap and with one"
        found = half_life(lengths, scores, clusters)
        if math.isnan(found.estimate):
            return arm, *found[:3], "undefined: it scores nothing even with no gap"
        if found.n < FEWEST:
            found = found._replace(low=math.nan, high=math.nan)
        return arm, *found[:3], _reading(found, lengths[1], lengths[-1])

    def _compare(self, *lengths: int) -> Comparison | None:
        """The pair on those of these lengths that both have."""
        shared = self.rows[self.rows["arm"].isin(self.pair or ()) & self.rows["gap_tokens"].isin(lengths)]
        shared = shared[shared.groupby(["task", "gap"])["arm"].transform("nunique") == 2]
        if not self.pair or shared.empty:
            return None
        return compare(self.run, *self.pair, gap=shared["gap"].unique(), category=self.category, metric=self.metric)

    @cached_property
    def gain(self) -> Gain | None:
        before, after = self._compare(0), self._compare(*list(self.gaps)[1:])
        if not (before and after):
            return None
        change = (after.tasks.set_index("task")["delta"] - before.tasks.set_index("task")["delta"]).dropna()
        clusters, span = self.rows.groupby("task")["cluster"].first()[change.index], after.scale[1] - after.scale[0]
        level = look.level(0.95) if (look := reached(self.run, self.rows)) else 0.95
        return Gain(before, after, clustered_mean(change, clusters, bounds=(-2 * span, 2 * span), level=level))

    @cached_property
    def differences(self) -> Table | Missing:
        """The candidate minus its base at each length. The intervals are not corrected for their number."""
        found = [(n, *pair.found[:3], pair.n) for n in self.gaps if (pair := self._compare(n))]
        if not (self.pair and found):
            return Missing("No two models are scored on the same tasks, so there is no comparison.")
        heading = (" − ".join(self.pair), "pp" if self.shares else "signed")
        table = pd.DataFrame(found, columns=["gap_tokens", "delta", "low", "high", "tasks"])
        return Table.of(table, headings={"delta": heading}, caption="Paired by task, at each length.")

    @cached_property
    def findings(self) -> pd.DataFrame:
        return audit(self.run)

    @cached_property
    def sentence(self) -> str:
        said = list(self.run.retraction_lines())
        if gain := self.gain:
            a, b = gain.after.a, gain.after.b
            parts = (f"{name}, {words.difference(a, b, x, percent=self.shares)}" for name, x in gain.parts.items())
            said.append(f"{gain.headline}: {'; '.join(parts)}.")
        lives = "; ".join(f"{row.arm}, {row.reading}" for row in self.half_life.itertuples())
        said.append(f"Half-life of {words.METRICS[self.metric]} on gap {self.gap}: {lives}.")
        caveats = [line for line in (gain.after.caveats if gain else ()) if line not in said]
        return " ".join([*said, f"Scored by {self.run.judge_line()}.", *caveats])

    @cached_property
    def card(self) -> Card:
        if gain := self.gain:
            both = gain.before.card if gain.before.card.trust == "no" else gain.after.card
            step = self._step if both.trust == "yes" else both.next_step
            label = f"{gain.after.card.label} after a gap, on average over {self._lengths}"
            card = replace(both, headline=gain.headline, next_step=step, interval=gain.after.card.interval, label=label)
            return card.heeding(self.findings, self.pair or ())
        first = self.half_life.iloc[0]
        reading = first["reading"].partition(" (")[0].partition(":")[0]
        card = Card.of(f"The half-life of {first['arm']} is {reading}", self.findings, self._step)
        if card.trust != "no" and math.isnan(first["low"]):
            return replace(card, trust="no", reason=f"The half-life is {first['reading']}.")
        return card

    @property
    def _lengths(self) -> str:
        return f"{listed(f'{n:,}' for n in self.gaps if n)} tokens"

    @property
    def _step(self) -> str:
        lives, (shortest, *_, longest) = self.half_life["estimate"], [n for n in self.gaps if n] * 2
        if 0 not in self.gaps:
            return "Add 0 to gap_tokens, and run the study again: only the new length is asked."
        if np.isinf(lives).any() or (lives < shortest).any():
            more = longest * 4 if np.isinf(lives).any() else max(shortest // 4, 1)
            return f"To place every half-life, add {more} to gap_tokens and run the study again."
        sides = (*self.pair, self.gaps[longest]) if self.pair else ("none", self.gaps[longest], None)
        where = f", gap={sides[2]!r}" if self.pair else ""
        return f"Read the tasks that changed: lhc.flips(run, {sides[0]!r}, {sides[1]!r}{where})."

    def to_dict(self) -> dict[str, Any]:
        """A half-life beyond the longest gap is None here, and `beyond` says so."""
        lives = self.half_life.assign(beyond=np.isinf(self.half_life["estimate"])).replace(math.inf, math.nan)
        figures = {"gap": self.gap, "metric": self.metric, "half_life": records(lives), "gain": None}
        if gain := self.gain:
            parts = pd.DataFrame(gain.parts.values()).assign(part=list(gain.parts))
            figures["gain"] = {"a": gain.after.a, "b": gain.after.b, "verdict": gain.lies_in, "parts": records(parts)}  # type: ignore[assignment]
        return {**super().to_dict(), **figures}


def decay(
    run: Attempts,
    candidate: str | None = None,
    base: str | None = None,
    *,
    gap: str | None = None,
    category: Choice = None,
    metric: str | None = None,
    judge: str | None = None,
) -> Decay | Missing:
    """Each arm's accuracy against the length of the gap, from a study whose `gap_tokens` is a list.

    `.table` has arm, gap_tokens, estimate, low and high; `.half_life` has arm, estimate, low and high, in tokens.
    `.gain` splits `candidate` minus `base` into what is there with no gap and what comes from holding on. The two
    are chosen from their settings when not given. `gap` is a mode, by default the hardest.
    """
    run = checked_run(run, judge)
    rows = select(run, category=category, metric=metric or "score")
    sized = rows[rows["gap_tokens"].fillna(0) > 0]
    if sized.empty:
        return Missing("No gap length is recorded. Run a study with a list, such as gap_tokens: [0, 1000, 4000].")
    if gap is not None and gap not in (modes := list(sized["gap_mode"].unique())):
        raise LhcError(f"{gap!r} has no lengths in this run", field="gap", remedy=f"Choose from: {listed(modes)}.")
    gap = gap or str(main_mode(sized))
    rows = rows[(rows["gap_mode"] == "none") | rows.index.isin(sized.index[sized["gap_mode"] == gap])]
    rows = rows.assign(gap_tokens=rows["gap_tokens"].fillna(0))
    if rows[["gap", "gap_tokens"]].drop_duplicates().apply(pd.Series.duplicated).any(axis=None):
        remedy = "Run one study with all the lengths as a list, such as gap_tokens: [0, 1000, 4000]."
        raise LhcError("its sources built their gaps in different ways", field="run", remedy=remedy)
    pair = choose_pair(run, candidate, base, without=set(run.identities) - set(rows["arm"]))
    return Decay(run, rows, gap, metric_of(metric) if metric else headline_metric(rows), category, pair)


def _reading(found: Interval, shortest: int, longest: int) -> str:
    def tokens(value: float) -> str:
        rounded = f"{float(f'{value:.3g}'):,.0f}" if value not in (shortest, longest) else f"{value:,.0f}"
        return f"over {longest:,}" if value > longest else f"under {shortest:,}" if value < shortest else rounded

    estimate, low, high = map(tokens, found[:3])
    if math.isnan(found.low):
        return f"{estimate} tokens (too few tasks for an interval)"
    if found.low >= longest or found.high <= shortest:
        return f"{estimate} tokens (with 95% confidence)"
    return f"{estimate} tokens (95% interval {low} to {high})"
