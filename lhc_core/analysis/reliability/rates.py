"""pass@k and pass^k, and the per-task table that every metric starts from. See docs/methods/agents.md."""

import warnings
from collections.abc import Callable, Sequence
from math import comb
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core.stats.clusters import cluster_values, clustered_mean, combined
from lhc_core.stats.intervals import Bounds, Interval
from lhc_core.stats.verdict import FEWEST, too_few, verdict
from lhc_core.store.attempts import UNRECORDED
from lhc_core.store.episodes import Episodes, outcomes_of_run
from lhc_core.store.run import Run

MIN_TASKS = FEWEST
UNKNOWN = "(unknown)"
ESTIMATE = ["estimate", "low", "high", "tasks"]
_SUMMARY = [*ESTIMATE, "left_out", "note", "clusters"]

By = str | Sequence[str] | None
Data: TypeAlias = Episodes | Run | pd.DataFrame


class MissingInput(LhcError):
    """These episodes lack what one metric needs. The other metrics may still be had."""


def pass_hat_k(episodes: Data, k: int = 1, *, by: By = None) -> pd.DataFrame:
    """The chance that all of `k` tries at a task succeed: a row per arm, with a 95% interval over clusters.

    Per task it is C(c, k) / C(n, k) for c successes in n scored trials, which is unbiased whatever n is. A task with
    fewer than `k` scored trials has no such estimate; it is counted in `left_out`. In a Run, success is correctness.
    Responses after different gaps are not repeats, so each gap has a row of its own.

    >>> lhc.pass_hat_k(lhc.load("results/example-trials"), k=2)
    """
    return _pass(episodes, k, by, every=True)


def pass_at_k(episodes: Data, k: int = 1, *, by: By = None) -> pd.DataFrame:
    """The chance that at least one of `k` tries succeeds, per task 1 - C(n - c, k) / C(n, k). See `pass_hat_k`."""
    return _pass(episodes, k, by, every=False)


def _pass(episodes: Data, k: int, by: By, *, every: bool) -> pd.DataFrame:
    outcomes = outcomes_of(episodes)
    result = pass_table(outcomes, k, keys_of(outcomes, by), every=every)
    if short := int(result["left_out"].sum()):
        lack = f"fewer than {k} scored trials" if k > 1 else "no scored trial"
        warnings.warn(
            f"{short:,} of {short + result['tasks'].sum():,} tasks (summed over the rows) have {lack}, "
            "and are left out.",
            LhcWarning,
            stacklevel=3,
        )
    return result


def pass_table(outcomes: pd.DataFrame, k: int, keys: list[str], *, every: bool = True) -> pd.DataFrame:
    tasks = task_table(outcomes, keys)
    _check_k(outcomes, tasks, k)
    return summarise(tasks, _chances(tasks, k, every=every), keys)


def pass_curve(episodes: Data, *, k: int | None = None) -> pd.DataFrame:
    """pass^j and pass@j for j = 1 to `k`. All are on the tasks that have `k` trials, so that only j changes."""
    outcomes = outcomes_of(episodes)
    tasks = task_table(outcomes, keys := keys_of(outcomes))
    _check_k(outcomes, tasks, k := usual_trials(outcomes) if k is None else k)
    parts = [
        summarise(tasks, _chances(tasks, j, every=every).where(tasks["n"] >= k), keys).assign(metric=name, k=j)
        for name, every in (("pass^k", True), ("pass@k", False))
        for j in range(1, k + 1)
    ]
    return pd.concat(parts, ignore_index=True)[[*keys, "metric", "k", *_SUMMARY]]


def usual_trials(outcomes: pd.DataFrame) -> int:
    """The largest k, up to 8, that at least half of every arm's scored tasks have."""
    tasks = task_table(outcomes, keys_of(outcomes)).query("n > 0")
    return int(min(8, tasks.groupby("arm")["n"].quantile(0.5, interpolation="higher").min())) if len(tasks) else 1


def _check_k(outcomes: pd.DataFrame, tasks: pd.DataFrame, k: int) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise LhcError(f"is {k!r}", field="k", remedy="Give a whole number, 1 or more.")
    require_scored(outcomes)
    if k > 1 and outcomes["task"].isna().all():
        raise MissingInput(
            "pass^k and pass@k need to know which episodes are tries at one task, and these have no task ids",
            remedy="Name the field that holds them, like columns={'task': 'ticket_id'}.",
        )
    if k > (most := tasks["n"].max()):
        raise MissingInput(
            f"is {k}, and no task has more than {most} scored trials", field="k", remedy="Lower it, or run more trials."
        )


def _chances(tasks: pd.DataFrame, k: int, *, every: bool) -> pd.Series:
    def chance(n: int, c: int) -> float:
        return (comb(c, k) if every else comb(n, k) - comb(n - c, k)) / comb(n, k) if n >= k else np.nan

    return pd.Series(list(map(chance, tasks["n"].tolist(), tasks["c"].tolist())), index=tasks.index, dtype=float)


def outcomes_of(episodes: Data, *, rates: bool = False) -> pd.DataFrame:
    """A row per attempt. With `rates`, its success may be a share, as in a published table."""
    outcomes = outcomes_of_run(episodes) if isinstance(episodes, Run) else getattr(episodes, "outcomes", episodes)
    remedy = "Pass what lhc.load or lhc.load_episodes returns, or rows of its `outcomes`."
    if not isinstance(outcomes, pd.DataFrame) or not {"arm", "task", "success"} <= set(outcomes.columns):
        raise LhcError("needs a Run or Episodes, or a frame with the columns arm, task and success", remedy=remedy)
    if not rates and not outcomes["success"].dropna().astype(object).isin([0, 1]).all():
        raise LhcError("holds values that are not true or false", field="success", remedy=remedy)
    return outcomes if outcomes.index.is_unique else outcomes.reset_index(drop=True)


def require_scored(outcomes: pd.DataFrame) -> None:
    if outcomes["success"].isna().all():
        raise MissingInput(
            "no episode has an outcome, only errors or none at all",
            remedy="Name its field, like columns={'success': 'solved_ok'}, or give a table with outcomes=.",
        )


def keys_of(outcomes: pd.DataFrame, by: By = None) -> list[str]:
    """What tells the rows of a table apart: the arm, the gap where there are several, and the columns `by`."""
    names = [by] if isinstance(by, str) else list(by or ())
    for name in names:
        if name not in outcomes or name in ("task", "success"):
            choices = outcomes.columns.difference(["task", "success"])
            raise LhcError(f"{name!r} is not a column to group by", field="by", remedy=suggest(name, choices))
        if outcomes[name].isna().all():
            raise MissingInput(f"no episode has a {name}", remedy=f"Add the field {name!r}, or name it with columns=.")
    gaps = ["gap"] if "gap" in outcomes and outcomes["gap"].nunique(dropna=False) > 1 else []
    return list(dict.fromkeys(["arm", *gaps, *names]))


def each_gap(outcomes: pd.DataFrame, table: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """`table` of these outcomes; or of each gap's, with a `gap` key, where there are several."""
    if "gap" not in keys_of(outcomes):
        return table(outcomes)
    parts = pd.concat([table(rows).assign(**key) for key, rows in groups(outcomes, ["gap"])], ignore_index=True)
    return parts[list(dict.fromkeys([*parts.columns.intersection(["arm", "other"]), "gap", *parts]))]


def units(outcomes: pd.DataFrame) -> pd.Series:
    """Each episode's task, or the episode itself where it has no task id."""
    tasks = outcomes["task"].astype(object)
    return tasks.where(tasks.notna(), [f"\x01{n}" for n in range(len(tasks))])


def clusters_of(outcomes: pd.DataFrame) -> pd.Series:
    """What is taken to be independent: the cluster, else the base task, else the task."""
    own = tasks = units(outcomes).map(str).astype(object)
    for name in outcomes.columns.intersection(["base_task", "cluster"]).sort_values():
        own = outcomes[name].astype(object).map(str).astype(object).where(outcomes[name].notna(), own)
    grouped = own.where(own != tasks)  # where only one source groups a task, its group holds
    known = dict(zip(tasks[grouped.notna()], grouped.dropna(), strict=True))
    return grouped.where(grouped.notna(), tasks.map(lambda task: known.get(task, task)))


def task_table(outcomes: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row per group and task: n scored trials, c successes, `rate` (c / n), the mean `gds`, and its `_cluster`."""
    rows = outcomes[keys].assign(task=units(outcomes), success=outcomes["success"].astype("Float64").astype(float))
    rows["gds"] = outcomes["gds"].where(outcomes["success"].notna()) if "gds" in outcomes else np.nan
    rows["_cluster"] = clusters_of(outcomes)
    grouped = rows.groupby([*keys, "task"], sort=False, dropna=False, observed=True)
    tasks = grouped.agg(n=("success", "count"), c=("success", "sum"), rate=("success", "mean"), gds=("gds", "mean"))
    # Some logs list subtasks only when they fail. The mean of those trials alone would not be the task's.
    tasks["gds"] = tasks["gds"].where(grouped["gds"].count().to_numpy() == tasks["n"].to_numpy())
    return tasks.assign(_cluster=grouped["_cluster"].first().to_numpy()).astype({"c": int}).reset_index()


def groups(frame: pd.DataFrame, keys: list[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Arms and gaps in the order that they came; then the other keys in their own order, with unknown ones last."""

    def order(column: pd.Series) -> pd.Series:
        if column.name in ("arm", "gap"):
            return pd.Series(pd.factorize(column, use_na_sentinel=False)[0], index=column.index)
        return column.map(str, na_action="ignore") if column.dtype == object else column

    grouped = frame.sort_values(keys, key=order).groupby(keys, sort=False, dropna=False, observed=True)
    blank = {name: UNRECORDED if name == "gap" else UNKNOWN for name in keys}
    return [({k: blank[k] if pd.isna(v) else v for k, v in zip(keys, key, strict=True)}, rows) for key, rows in grouped]


def summarise(tasks: pd.DataFrame, values: pd.Series, keys: list[str]) -> pd.DataFrame:
    """The mean of one value from 0 to 1 per task, in each group."""
    rows = []
    for key, group in groups(tasks, keys):
        own = values[group.index].dropna()
        found = share_interval(own, group["_cluster"][own.index])
        rows.append((*key.values(), *found[:3], len(own), len(group) - len(own), too_few(found.n), found.n))
    return pd.DataFrame(rows, columns=[*keys, *_SUMMARY])


def cells(interval: Interval) -> dict[str, Any]:
    return dict(zip(ESTIMATE, interval, strict=True))


def share_interval(hits: ArrayLike, tasks: ArrayLike) -> Interval:
    """The mean of values from 0 to 1. `tasks` gives each one's cluster, and the interval is over those."""
    return clustered_mean(hits, tasks, bounds=(0, 1))


class Part(NamedTuple):
    """One term of a sum. Its clusters' values show how it moves with the other terms, which may share them."""

    found: Interval
    units: pd.Series

    @classmethod
    def mean(cls, values: ArrayLike, clusters: ArrayLike, bounds: Bounds = (0, 1), level: float = 0.95) -> "Part":
        return cls(clustered_mean(values, clusters, bounds=bounds, level=level), cluster_values(values, clusters))


def weighted_sum(parts: Sequence[Part], weights: Sequence[float]) -> Interval:
    return combined([part.found for part in parts], weights, [part.units for part in parts])


def direction(found: Interval, counts: Sequence[int], above: str, below: str, neither: str) -> str:
    """The verdict on a difference, in a table's own words. `counts` are the clusters behind each of its terms."""
    return too_few(*counts) or {"better": above, "worse": below}.get(verdict(found), neither)
