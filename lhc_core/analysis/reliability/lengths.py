"""Sorts tasks into buckets by their length, and checks that those lengths can bear a decay curve."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted
from lhc_core.analysis.audit.checks import findings_of
from lhc_core.analysis.findings import Finding, arms_of, as_frame
from lhc_core.analysis.reliability.rates import Data, MissingInput, outcomes_of, units
from lhc_core.analysis.selection import checked_run
from lhc_core.store.episodes import STEPS_WARNING, Episodes, is_steps_taken
from lhc_core.store.run import Run

NAMES = ("short", "medium", "long", "very long")
LENGTHS = ("minutes", "bucket", "h_star", "oracle_steps", "gold_actions", "level")  # tried in this order
OWN_LENGTHS = ("oracle_steps", "h_star")  # of a generated task, whose minutes are only a guess made from these
MOST_LEVELS = 8  # that each get a bucket
EDGES = {"minutes": (5, 30, 120), "gold_actions": (2, 4)}  # where each bucket after the first begins

Edges = Sequence[float] | Sequence[str] | None


@dataclass(frozen=True)
class Buckets:
    column: str
    names: list[str]  # from short to long, even those that hold no task
    outcomes: pd.DataFrame  # the episodes that have a length, with `bucket` (ordered) and a numeric `length`
    without: int  # episodes that have none
    data: Data  # what was sorted
    within: bool = False  # the buckets rank each domain's own levels, and only tasks of one domain are compared


def own_length(outcomes: pd.DataFrame) -> str | None:
    """The column of the actions that each task takes, if all are tasks that were extended by level."""
    complete = [name for name in outcomes if len(outcomes) and outcomes[name].notna().all()]
    return next((name for name in OWN_LENGTHS if name in complete), None) if "level" in complete else None


def bucketed(episodes: Data, length: str | None = None, edges: Edges = None) -> Buckets:
    """`edges` is where each bucket after the first begins; for a column of words, it is their order."""
    outcomes = outcomes_of(episodes)
    held = [name for name in outcomes if outcomes[name].notna().any()]
    if (length := length or getattr(episodes, "length", None)) is not None:
        if length not in held:
            raise LhcError(f"no episode has {length!r}", field="length", remedy=suggest(length, held))
        return _by(episodes, outcomes, length, edges)
    if edges is None and (own := own_length(outcomes)) and (found := _within_domains(episodes, outcomes, own)):
        return found
    if not (known := [name for name in LENGTHS if name in held]):
        raise MissingInput(
            f"no episode has a length ({', '.join(LENGTHS)})",
            remedy="Add one of these fields, or name any other column with length=.",
        )
    first = _by(episodes, outcomes, known[0], edges)
    if edges is None and first.outcomes["bucket"].nunique() < 2:  # say, every task is under five minutes
        others = (_by(episodes, outcomes, name, None) for name in known[1:] if name != "bucket")
        return next((other for other in others if other.outcomes["bucket"].nunique() > 1), first)
    return first


def _within_domains(data: Data, outcomes: pd.DataFrame, column: str) -> Buckets | None:
    """A domain's lowest level is in the first bucket and its highest in the last; with only one, it is in none."""
    levels = outcomes["level"].astype(float)
    domains = levels.groupby(outcomes["domain"] if "domain" in outcomes else [""] * len(levels), dropna=False)
    counts = domains.transform("nunique")
    if (count := min(int(counts.max()), MOST_LEVELS)) < 2:
        return None
    codes = ((domains.rank(method="dense") - 1) / (counts - 1) * (count - 1)).round()
    held = [sorted(set(levels[codes == code])) for code in range(count)]
    names = [f"level {own[0]:.0f}" for own in held]
    if any(len(own) > 1 for own in held):
        names = ["lowest level", *(f"{n} of {count}" for n in range(2, count)), "highest level"]
    bucket = pd.Categorical.from_codes(codes.fillna(-1).astype(int), names, ordered=True)
    lengths = pd.to_numeric(outcomes[column].astype(object), errors="coerce").groupby(units(outcomes))
    rows = outcomes.assign(bucket=bucket, length=lengths.transform("median").astype(float))
    return Buckets(column, names, rows[codes.notna()], int(codes.isna().sum()), data, within=True)


def _by(data: Data, outcomes: pd.DataFrame, column: str, edges: Edges) -> Buckets:
    """A task has one length, and so one bucket, in every arm and trial: the median of its episodes'."""
    given, tasks = outcomes[column].astype(object), units(outcomes)
    numbers = pd.to_numeric(given, errors="coerce").astype(float)
    if (numbers.isna() & given.notna()).any():
        words = given.map(lambda v: " ".join(str(v).lower().replace("_", " ").split()), na_action="ignore")
        names = _order(column, list(words.dropna().unique()), edges)
        places = words.map({name: n for n, name in enumerate(names)}).astype(float)
        codes, lengths = np.floor(places.groupby(tasks).transform("median")), np.nan
    else:
        lengths = numbers.groupby(tasks).transform("median")
        per_task = lengths[~tasks.duplicated()].dropna()
        cuts = _checked(edges) if edges is not None else list(EDGES.get(column) or _even_cuts(per_task))
        whole = bool((numbers.dropna() % 1 == 0).all() and (per_task % 1 == 0).all() and all(c % 1 == 0 for c in cuts))
        standard = column == "minutes" and tuple(cuts) == EDGES["minutes"]
        names = list(NAMES) if standard else _ranges(cuts, per_task, whole=whole)
        codes = pd.Series(np.searchsorted(cuts, lengths, side="right"), index=outcomes.index).where(lengths.notna())
    bucket = pd.Categorical.from_codes(codes.fillna(-1).astype(int), names, ordered=True)
    rows = outcomes.assign(bucket=bucket, length=lengths)
    return Buckets(column, names, rows[codes.notna()], int(codes.isna().sum()), data)


def _order(column: str, words: list[str], edges: Edges) -> list[str]:
    names = list(dict.fromkeys(" ".join(str(name).lower().replace("_", " ").split()) for name in edges or NAMES))
    if unknown := [word for word in words if word not in names]:
        raise MissingInput(
            f"{column} holds words whose order is not known ({', '.join(unknown[:6])})",
            field="edges",
            remedy=f"List them all from short to long, like edges={sorted(words)[:6]}.",
        )
    return names


def _checked(edges: Any) -> list[float]:
    cuts = list(edges) if isinstance(edges, list | tuple) else [edges]
    if not cuts or not all(isinstance(c, int | float) and c == c for c in cuts) or cuts != sorted(set(cuts)):
        raise LhcError(f"is {edges!r}", field="edges", remedy="Give rising numbers: where each later bucket begins.")
    return cuts


def _even_cuts(lengths: pd.Series) -> list[float]:
    """A bucket for each value when there are four or fewer; else about a quarter of the tasks in each."""
    values = np.unique(lengths)
    cuts = values if len(values) <= len(NAMES) else np.quantile(lengths, [0.25, 0.5, 0.75], method="higher")
    return [float(cut) for cut in np.unique(cuts) if cut > values[0]] or [float(v) for v in values[1:2]]


def _ranges(cuts: list[float], lengths: pd.Series, *, whole: bool) -> list[str]:
    least, most = lengths.min(), lengths.max()
    if not cuts:
        return [f"{least:.10g}"]
    if not whole:
        return [f"under {cuts[0]:.10g}", *(f"{a:.10g} to {b:.10g}" for a, b in pairwise(cuts)), f"{cuts[-1]:.10g}+"]
    starts = [min(least, cuts[0] - 1), *cuts]
    closed = [f"{a:.0f}" if b - a == 1 else f"{a:.0f}-{b - 1:.0f}" for a, b in pairwise(starts)]
    return [*closed, f"{cuts[-1]:.0f}" + ("" if most == cuts[-1] else "+")]


def audit_episodes(episodes: Episodes | Run, *, length: str | None = None, edges: Edges = None) -> pd.DataFrame:
    """`lhc.audit`, with the checks on the column that measures a task's length."""
    return as_frame([*findings_of(checked_run(episodes)), *_findings(episodes, length, edges)])


def _findings(episodes: Data, length: str | None, edges: Edges) -> Iterator[Finding]:
    try:
        buckets = bucketed(episodes, length, edges)
    except MissingInput:  # each metric that needs a length says so in its own place
        return
    arms = arms_of(outcomes := outcomes_of(episodes))
    if is_steps_taken(outcomes, buckets.column):
        remedy = f"Replace {buckets.column!r} by a length that is fixed beforehand: human minutes, H* or a bucket."
        yield Finding("length_is_steps", "warning", arms, STEPS_WARNING, remedy)
    if buckets.without:
        lack = "are in a domain that was run at only one level" if buckets.within else f"have no {buckets.column}"
        evidence = f"{counted(buckets.without, 'episode')} of {len(outcomes):,} {lack}."
        yield Finding("missing_length", "warning", arms, evidence, "The figures by length leave them out.")
