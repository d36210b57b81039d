"""pass@k and pass^k, and the per-task table that every reliability metric starts from. See docs/reliability.md."""

import warnings
from collections.abc import Sequence
from math import comb
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lhc_core._util.errors import LhcError, LhcWarning, suggest
from lhc_core.stats.intervals import Interval, mean_interval

MIN_TASKS = 5  # below this, a figure is marked "too few tasks"
UNKNOWN = "(unknown)"
ESTIMATE = ["estimate", "low", "high", "tasks"]

By = str | Sequence[str] | None


class HasOutcomes(Protocol):
    @property
    def outcomes(self) -> pd.DataFrame: ...


Data: TypeAlias = HasOutcomes | pd.DataFrame


class MissingInput(LhcError):
    """These episodes lack what one metric needs. The other metrics may still be had."""


def pass_hat_k(episodes: Data, k: int = 1, *, by: By = None) -> pd.DataFrame:
    """The chance that all of `k` tries at a task succeed: a row per arm, with a 95% interval over tasks.

    Per task it is C(c, k) / C(n, k) for c successes in n scored trials, which is unbiased whatever n is. A task with
    fewer than `k` scored trials has no such estimate; it is counted in `left_out`.
    """
    return _pass(episodes, k, by, every=True)


def pass_at_k(episodes: Data, k: int = 1, *, by: By = None) -> pd.DataFrame:
    """The chance that at least one of `k` tries succeeds, per task 1 - C(n - c, k) / C(n, k). See `pass_hat_k`."""
    return _pass(episodes, k, by, every=False)


def _pass(episodes: Data, k: int, by: By, *, every: bool) -> pd.DataFrame:
    outcomes = outcomes_of(episodes)
    keys = keys_of(outcomes, by)
    result = pass_table(outcomes, k, keys, every=every)
    if short := int(result["left_out"].sum()):
        lack = f"fewer than {k} scored trials" if k > 1 else "no scored trial"
        warnings.warn(
            f"{short:,} of {short + result['tasks'].sum():,} tasks (counted once for each arm) have {lack}, "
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
    tasks = task_table(outcomes, ["arm"])
    _check_k(outcomes, tasks, k := usual_trials(outcomes) if k is None else k)
    parts = [
        summarise(tasks, _chances(tasks, j, every=every).where(tasks["n"] >= k), ["arm"]).assign(metric=name, k=j)
        for name, every in (("pass^k", True), ("pass@k", False))
        for j in range(1, k + 1)
    ]
    return pd.concat(parts, ignore_index=True)[["arm", "metric", "k", *ESTIMATE, "left_out", "note"]]


def usual_trials(outcomes: pd.DataFrame) -> int:
    """The largest k, up to 8, that at least half of every arm's scored tasks reach."""
    tasks = task_table(outcomes, ["arm"]).query("n > 0")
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


def outcomes_of(episodes: Data) -> pd.DataFrame:
    outcomes = episodes if isinstance(episodes, pd.DataFrame) else getattr(episodes, "outcomes", None)
    remedy = "Pass what lhc.load_episodes returns, or rows of its `outcomes`."
    if outcomes is None or not {"arm", "task", "success"} <= set(outcomes.columns):
        raise LhcError("needs episodes, with the columns arm, task and success", remedy=remedy)
    if not outcomes["success"].dropna().astype(object).isin([0, 1]).all():
        raise LhcError("holds values that are not true or false", field="success", remedy=remedy)
    return outcomes if outcomes.index.is_unique else outcomes.reset_index(drop=True)


def require_scored(outcomes: pd.DataFrame) -> None:
    if outcomes["success"].isna().all():
        raise MissingInput(
            "no episode has an outcome, only errors or none at all",
            remedy="Name its field, like columns={'success': 'solved_ok'}, or give a table with outcomes=.",
        )


def keys_of(outcomes: pd.DataFrame, by: By) -> list[str]:
    names = [by] if isinstance(by, str) else list(by or ())
    for name in names:
        if name not in outcomes or name in ("task", "success"):
            choices = outcomes.columns.difference(["task", "success"])
            raise LhcError(f"{name!r} is not a column to group by", field="by", remedy=suggest(name, choices))
        if outcomes[name].isna().all():
            raise MissingInput(f"no episode has a {name}", remedy=f"Add the field {name!r}, or name it with columns=.")
    return list(dict.fromkeys(["arm", *names]))


def units(outcomes: pd.DataFrame) -> pd.Series:
    """What is taken to be independent: the task, or the episode itself where it has no task id."""
    tasks = outcomes["task"].astype(object)
    return tasks.where(tasks.notna(), [f"\x01{n}" for n in range(len(tasks))])


def task_table(outcomes: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row per group and task: n scored trials, c successes, `rate` (c / n), the mean `gds`, and its `_base` task."""
    rows = outcomes[keys].assign(task=units(outcomes), success=outcomes["success"].astype("Float64").astype(float))
    rows["gds"] = outcomes["gds"].where(outcomes["success"].notna()) if "gds" in outcomes else np.nan
    rows["_base"] = rows["task"]
    if "base_task" in outcomes:
        rows["_base"] = outcomes["base_task"].astype(object).where(outcomes["base_task"].notna(), rows["task"])
    grouped = rows.groupby([*keys, "task"], sort=False, dropna=False, observed=True)
    tasks = grouped.agg(n=("success", "count"), c=("success", "sum"), rate=("success", "mean"), gds=("gds", "mean"))
    # Some logs list subtasks only when they fail. The mean of those trials alone would not be the task's.
    tasks["gds"] = tasks["gds"].where(grouped["gds"].count().to_numpy() == tasks["n"].to_numpy())
    return tasks.assign(_base=grouped["_base"].first().to_numpy()).astype({"c": int}).reset_index()


def groups(frame: pd.DataFrame, keys: list[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Arms in the order that they came; within an arm, the other keys in their own order, with unknown ones last."""

    def order(column: pd.Series) -> pd.Series:
        if column.name == "arm":
            return pd.Series(pd.factorize(column)[0], index=column.index)
        return column.map(str, na_action="ignore") if column.dtype == object else column

    grouped = frame.sort_values(keys, key=order).groupby(keys, sort=False, dropna=False, observed=True)
    return [({k: UNKNOWN if pd.isna(v) else v for k, v in zip(keys, key, strict=True)}, rows) for key, rows in grouped]


def summarise(tasks: pd.DataFrame, values: pd.Series, keys: list[str]) -> pd.DataFrame:
    """The mean of one value from 0 to 1 per task, in each group."""
    rows = []
    for key, group in groups(tasks, keys):
        own = values[group.index].dropna()
        found = clustered_mean(own, group["_base"][own.index], bounds=(0, 1))
        counts = {"tasks": len(own), "left_out": len(group) - len(own)}
        rows.append({**key, **cells(found), **counts, "note": too_few(found.n)})
    return pd.DataFrame(rows, columns=[*keys, *ESTIMATE, "left_out", "note"])


def cells(interval: Interval) -> dict[str, Any]:
    return dict(zip(ESTIMATE, interval, strict=True))


def too_few(*counts: int) -> str:
    return f"too few tasks ({' and '.join(map(str, counts))})" if min(counts) < MIN_TASKS else ""


def share_interval(hits: ArrayLike, tasks: ArrayLike) -> Interval:
    """The share of episodes that are hits. Episodes of one task are not independent, so the interval is over tasks."""
    return clustered_mean(hits, tasks, bounds=(0, 1))


def clustered_mean(values: ArrayLike, clusters: ArrayLike, *, bounds: tuple[float, float]) -> Interval:
    """The mean of `values`, with an interval over their clusters, which `n` counts.

    Each cluster contributes its linearised value of the ratio (the delta method), and these average to the mean.
    """
    values = np.asarray(values, dtype=float)
    codes, names = pd.factorize(np.asarray(clusters, dtype=object))
    if len(names) == len(values):
        return mean_interval(values, bounds=bounds)
    mean = values.mean()
    linearised = mean + np.bincount(codes, values - mean) / np.bincount(codes).mean()
    return mean_interval(linearised, bounds=bounds)._replace(estimate=float(mean))


def combined(parts: Sequence[Interval], weights: Sequence[float]) -> Interval:
    """A weighted sum of independent means, with an interval recovered from theirs (Zou and Donner's MOVER)."""
    estimate = sum(w * part.estimate for part, w in zip(parts, weights, strict=True))
    reaches = [(w * (p.estimate - p.low), w * (p.high - p.estimate)) for p, w in zip(parts, weights, strict=True) if w]
    down, up = np.linalg.norm([pair if pair[0] + pair[1] >= 0 else pair[::-1] for pair in reaches], axis=0)
    return Interval(estimate, float(estimate - down), float(estimate + up), sum(part.n for part in parts))
