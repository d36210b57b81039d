"""Success against extension level, the level at which it breaks, and the leaderboard. docs/horizon.md has the method.

The unit is the base task: its trials are averaged, and its levels, which extend one another, stay together.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.stats.intervals import TOLERANCE, Interval, mean_interval

ALPHA = 0.05


def break_level(rates: Mapping[int, float]) -> int | None:
    """The first level whose success is below half of the lowest level's."""
    lowest, *higher = sorted(rates)
    return next((level for level in higher if rates[level] < rates[lowest] / 2 - TOLERANCE), None)


def success_by_level(episodes: Any) -> pd.DataFrame:
    """A row for each arm, domain and level: the success rate with its 95% interval, and the mean length.

    `h_star` is missing unless it is known for every task; `oracle_steps` is then only an upper bound on it.
    """
    rows, records = _rows(episodes), []
    for (arm, domain, level), group in _in_order(rows).groupby(["arm", "domain", "level"], sort=False):
        rate = mean_interval(group.groupby("base_task")["success"].mean(), bounds=(0, 1))
        tasks = group.drop_duplicates("base_task")
        lengths = {name: tasks[name].mean(skipna=False) for name in ("h_star", "oracle_steps")}
        scored = group["success"].notna()
        records.append(
            {"arm": arm, "domain": domain, "level": level, "success": rate.estimate, "low": rate.low, "high": rate.high}
            | {"gds": group[scored].groupby("base_task")["gds"].mean().mean(), **lengths}
            | {"tasks": rate.n, "episodes": int(scored.sum()), "unscored": int((~scored).sum())}
        )
    return pd.DataFrame(records)


def break_levels(episodes: Any) -> pd.DataFrame:
    """A row for each arm and domain: the unweighted mean over levels, and the break level with its 95% range.

    `status` is break, no_break, or undefined; `finding` says it in words. `earliest` and `latest` bound the levels at
    which the true curve could break. `latest` is missing when it might not break at any level that was run.
    """
    rows, records = _rows(episodes), []
    table = _task_means(rows)
    for arm, domain in _in_order(rows)[["arm", "domain"]].drop_duplicates().itertuples(index=False):
        curve = table[arm][domain]
        average = _contrast(curve, dict.fromkeys(curve.columns, 1 / curve.shape[1]))
        records.append(
            {"arm": arm, "domain": domain, "average": average.estimate, "low": average.low, "high": average.high}
            | _break(curve)
        )
    frame = pd.DataFrame(records)
    return frame.astype(dict.fromkeys(["break_level", "earliest", "latest"], "Int64"))


def horizon_leaderboard(episodes: Any) -> pd.DataFrame:
    """A row for each arm, best first: the mean of its domains' averages, and how far it is behind the first.

    An arm that lacks a level or a domain that another has gets no average. The interval of `behind` is paired by task,
    and widened for the number of pairs, since the leader was picked from these results.
    """
    table = _task_means(_rows(episodes))
    arms, cells = table.columns.unique("arm"), table.columns.droplevel("arm").unique()
    levels = {domain: [s for d, s in cells if d == domain] for domain in cells.unique("domain")}

    def overall(signs: Mapping[str, int], alpha: float = ALPHA) -> Interval:
        by_domain = [
            {(arm, domain, s): sign / len(ran) for arm, sign in signs.items() for s in ran}
            for domain, ran in levels.items()
        ]
        return _mean_of([_contrast(table, weights, alpha) for weights in by_domain])

    averages = {arm: overall({arm: 1}) for arm in arms}
    ranked = sorted(arms, key=lambda arm: math.inf if math.isnan(averages[arm].estimate) else -averages[arm].estimate)
    records = []
    for arm in ranked:
        record = {"arm": arm, **dict(zip(["average", "low", "high", "tasks"], averages[arm], strict=True))}
        behind = Interval(math.nan, math.nan, math.nan, 0)
        if arm != ranked[0]:
            behind = overall({ranked[0]: 1, arm: -1}, ALPHA / math.comb(len(arms), 2))
        records.append(record | {"behind": behind.estimate, "behind_low": behind.low, "behind_high": behind.high})
    return pd.DataFrame(records)


def _rows(episodes: Any) -> pd.DataFrame:
    """From `Episodes`, or a frame like its `outcomes`."""
    outcomes = episodes if isinstance(episodes, pd.DataFrame) else getattr(episodes, "outcomes", None)
    if outcomes is None:
        raise LhcError(f"was given a {type(episodes).__name__}, not episodes", remedy="Use lhc.load_episodes(path).")
    numbers = ["success", "level", "gds", "h_star", "oracle_steps"]
    rows = outcomes.reindex(columns=["arm", "domain", "task", "base_task", *numbers])
    rows = rows.astype(dict.fromkeys(numbers, "Float64")).astype(dict.fromkeys(numbers, float))
    if rows.empty or rows[["level", "task"]].isna().any(axis=None):
        raise LhcError(
            "a curve needs episodes that each have a task and an extension level",
            field="level",
            remedy="Run a study with lhc.horizon, or keep only the episodes that have them with `episodes.where`.",
        )
    domain = rows["domain"].astype(object).fillna("all")
    base = rows["base_task"].astype(object).fillna(rows["task"])
    return rows.assign(domain=domain, level=rows["level"].astype(int), base_task=domain + "/" + base.astype(str))


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Episodes are stored as they end, so their own order would differ from run to run."""
    return rows.sort_values(["arm", "domain", "level"], kind="stable")


def _task_means(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each base task, and a column for each (arm, domain, level) that was attempted."""
    cell = ["arm", "domain", "level"]
    means = rows.groupby([*cell, "base_task"])["success"].mean()
    return pd.concat({key: group.droplevel(cell) for key, group in means.groupby(cell)}, axis=1, names=cell)


def _contrast(table: pd.DataFrame, weights: Mapping[Any, float], alpha: float = ALPHA) -> Interval:
    """A weighted sum of column means, with an interval over the tasks.

    Each task's value is the estimate plus its influence on it. With no cell missing, that is the task's own weighted
    sum; with some missing, the mean of the values is still the estimate.
    """
    if not set(weights) <= set(table.columns):
        return Interval(math.nan, math.nan, math.nan, 0)
    cells, w = table[list(weights)].dropna(how="all"), list(weights.values())
    estimate = float((cells.mean() * w).sum(skipna=False))
    if cells.count().min() < 2:
        return Interval(estimate, math.nan, math.nan, len(cells))
    values = estimate + len(cells) * ((cells - cells.mean()) / cells.count() * w).sum(axis=1)
    bounds = sum(x for x in w if x < 0), sum(x for x in w if x > 0)
    interval = mean_interval(values, bounds=bounds, level=1 - alpha)
    return Interval(estimate, max(interval.low, bounds[0]), min(interval.high, bounds[1]), interval.n)


def _mean_of(parts: Sequence[Interval]) -> Interval:
    """Of independent estimates. Their reaches add in squares (MOVER), so a domain with few tasks keeps its doubt."""
    estimate = sum(part.estimate for part in parts) / len(parts)
    down = math.hypot(*(part.estimate - part.low for part in parts)) / len(parts)
    up = math.hypot(*(part.high - part.estimate for part in parts)) / len(parts)
    return Interval(estimate, estimate - down, estimate + up, sum(part.n for part in parts))


def _break(curve: pd.DataFrame) -> dict[str, Any]:
    rates = curve.mean().to_dict()
    lowest, *higher = sorted(rates)
    found = break_level(rates)
    reasons = {
        "only one level was run": not higher,
        "the lowest level's success is already 0": rates[lowest] == 0,
        "a level has no scored episode": any(math.isnan(r) for s, r in rates.items() if found is None or s < found),
    }
    for reason in filter(reasons.get, reasons):
        blank = dict.fromkeys(["break_level", "earliest", "latest"])
        return {"status": "undefined", **blank, "finding": f"undefined, as {reason}"}

    def margin(level: int, tests: int) -> Interval:
        return _contrast(curve, {level: 1, lowest: -0.5}, ALPHA / tests)

    def possible(level: int | None) -> bool:
        """It could be below half, and no level before it surely is. A missing interval rules nothing out."""
        earlier = [s for s in higher if level is None or s < level]
        holds = level is not None and margin(level, 1).low >= 0
        return level == found or not (holds or any(margin(s, len(earlier)).high < 0 for s in earlier))

    levels, open_ended = [level for level in higher if possible(level)], possible(None)
    earliest, latest = min(levels, default=None), None if open_ended else max(levels)
    if found is None:
        doubt = f"one from s = {earliest} on is not ruled out" if levels else "ruled out at 95%"
        finding = f"no break observed up to s = {higher[-1]} ({doubt})"
    else:
        span = f"s = {earliest} to {latest}" if earliest != latest else "no other level"
        span = f"s = {earliest} to beyond {higher[-1]}" if open_ended else span
        finding = f"breaks at s = {found} (95% range: {span})"
    status = "no_break" if found is None else "break"
    return {"status": status, "break_level": found, "earliest": earliest, "latest": latest, "finding": finding}
