"""Success against extension level, the level at which it breaks, and the leaderboard. See docs/methods/agents.md.

The unit is the cluster, or else the base task: its trials are averaged, and its levels stay together.
"""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.reliability.rates import Data, Part, each_gap, outcomes_of, share_interval, weighted_sum
from lhc_core.stats.intervals import TOLERANCE, Interval
from lhc_core.stats.logistic import checked_horizon
from lhc_core.stats.verdict import CLAIMS, Outcome, verdict
from lhc_core.store.attempts import Attempts

ALPHA = 0.05
PRECISION = 0.2  # of a fitted horizon: the relative half-width that `tasks_needed` is for
_CELL = ["arm", "domain", "level"]
_NOTHING = Interval(math.nan, math.nan, math.nan, 0)


def break_level(rates: Mapping[int, float]) -> int | None:
    """The first level whose success is below half of the lowest level's."""
    lowest, *higher = sorted(rates)
    return next((level for level in higher if rates[level] < rates[lowest] / 2 - TOLERANCE), None)


def success_by_level(episodes: Data) -> pd.DataFrame:
    """A row for each arm, domain and level: the success rate with its 95% interval, and the mean length.

    `h_star` is missing unless it is known for every task; `oracle_steps` is then only an upper bound on it.
    """
    return each_gap(_rows(episodes), _levels)


def break_levels(episodes: Data) -> pd.DataFrame:
    """A row for each arm and domain: the unweighted mean over levels, and the break level with its 95% range.

    `status` is break, no_break, or undefined; `finding` says it in words. `earliest` and `latest` bound the levels at
    which the true curve could break. `latest` is missing when it might not break at any level that was run.
    """
    return each_gap(_rows(episodes), _breaks)


def fitted_horizons(episodes: Data) -> pd.DataFrame:
    """A row for each arm and domain: the actions at which success is 50%, fitted to all levels as `time_horizon` does.

    The interval also takes in that of a fit to the levels nearest the horizon, which replaces the whole fit if it rules
    its estimate out. `tasks_needed` is about how many tasks a level would bring the interval within 20% either way; it
    is missing if the `tasks` that were run already do. Where no fit is sound, the figures are NaN and `reason` says
    why.
    """
    return each_gap(_rows(episodes), _fits)


def horizon_leaderboard(episodes: Data) -> pd.DataFrame:
    """A row for each arm, best first: the mean of its domains' averages, and how far it is behind the first.

    An arm that lacks a level or a domain that another has gets no average. The interval of `behind` is paired by task,
    and widened for the number of pairs, since the leader was picked from these results. `verdict` is that of the arm
    against the first, with `lhc.compare`'s checks for missing scores and, given a Run or Episodes, for confounds.
    """
    board = each_gap(_rows(episodes), _leaderboard)
    leaders = board["arm"].where(board["verdict"] == "").ffill()
    for n, row in board[board["verdict"].isin(CLAIMS)].iterrows() if isinstance(episodes, Attempts) else ():
        if any(f.critical for f in confounds(episodes, row["arm"], leaders[n], gap=row.get("gap"))):
            board.loc[n, "verdict"] = "confounded"
    return board


def _rows(episodes: Data) -> pd.DataFrame:
    outcomes, numbers = outcomes_of(episodes, rates=True), ["success", "level", "gds", "h_star", "oracle_steps"]
    rows = outcomes.reindex(columns=["arm", "gap", "domain", "task", "base_task", "cluster", *numbers])
    rows = rows.astype(dict.fromkeys(numbers, "Float64")).astype(dict.fromkeys(numbers, float))
    if rows.empty or rows[["level", "task"]].isna().any(axis=None):
        raise LhcError(
            "a curve needs episodes that each have a task and an extension level",
            field="level",
            remedy="Run a study with lhc.horizon, or keep only the episodes that have them with `episodes.where`.",
        )
    domain = rows["domain"].astype(object).fillna("all")
    base = domain + "/" + rows["base_task"].astype(object).where(pd.notna, rows["task"]).map(str).astype(object)
    cluster = rows["cluster"].astype(object).groupby(base).transform("first").fillna(base).map(str).astype(object)
    return rows.assign(domain=domain, level=rows["level"].astype(int), base_task=base, cluster=cluster)


def _levels(rows: pd.DataFrame) -> pd.DataFrame:
    records = []
    for cell, group in rows.groupby(_CELL):  # sorted: episodes are stored as they end, which differs from run to run
        means = group.groupby(["cluster", "base_task"])["success"].mean().dropna()
        rate = share_interval(means, means.index.get_level_values("cluster"))
        tasks, scored = group.drop_duplicates("base_task"), group["success"].notna()
        records.append(
            dict(zip([*_CELL, "success", "low", "high"], [*cell, *rate[:3]], strict=True))
            | {"gds": group[scored].groupby("base_task")["gds"].mean().mean()}
            | {name: tasks[name].mean(skipna=False) for name in ("h_star", "oracle_steps")}
            | {"tasks": len(means), "episodes": int(scored.sum()), "unscored": int((~scored).sum())}
        )
    return pd.DataFrame(records)


def _breaks(rows: pd.DataFrame) -> pd.DataFrame:
    table, records = _task_means(rows), []
    for arm, domain in table.columns.droplevel("level").unique():
        curve = table[arm][domain]
        average = _sum(curve, dict.fromkeys(curve.columns, 1 / curve.shape[1])).found
        records.append(
            {"arm": arm, "domain": domain, "average": average.estimate, "low": average.low, "high": average.high}
            | _break(curve)
        )
    return pd.DataFrame(records).astype(dict.fromkeys(["break_level", "earliest", "latest"], "Int64"))


def _fits(rows: pd.DataFrame) -> pd.DataFrame:
    rows, records = rows.assign(length=rows["oracle_steps"].fillna(rows["h_star"])), []
    for key, group in rows.groupby(["arm", "domain"]):
        tasks = group.groupby(["cluster", "base_task", "level"], as_index=False)[["length", "success"]].mean()
        found, _, reason = checked_horizon(tasks["length"], tasks["success"], tasks["cluster"])
        if tasks["length"].isna().any():
            found, reason = _NOTHING, "not every task has h_star or oracle_steps"
        count = tasks.dropna(subset="success")["base_task"].nunique()
        # The width, in log length, falls with the root of the number of tasks.
        factor = (math.log(found.high / found.low) / 2 / math.log1p(PRECISION)) ** 2 if found.low > 0 else math.nan
        needed = math.ceil(count * factor) if 1 < factor < math.inf else None
        records.append((*key, *found[:3], count, needed, reason))
    columns = ["arm", "domain", "estimate", "low", "high", "tasks", "tasks_needed", "reason"]
    return pd.DataFrame(records, columns=columns).astype({"tasks_needed": "Int64"})


def _leaderboard(rows: pd.DataFrame) -> pd.DataFrame:
    table, harsher = _task_means(rows), _task_means(rows.fillna({"success": 0}))
    arms, cells = table.columns.unique("arm"), table.columns.droplevel("arm").unique()
    levels = {domain: [s for d, s in cells if d == domain] for domain in cells.unique("domain")}

    def overall(means: pd.DataFrame, signs: Mapping[str, int], alpha: float = ALPHA) -> Interval:
        """Each domain has an interval of its own first, so that one with few tasks keeps its doubt."""
        by_domain = [
            _sum(means, {(arm, domain, s): sign / len(ran) for arm, sign in signs.items() for s in ran}, alpha)
            for domain, ran in levels.items()
        ]
        return weighted_sum(by_domain, [1 / len(levels)] * len(levels))

    averages = {arm: overall(table, {arm: 1}) for arm in arms}
    ranked = sorted(arms, key=lambda arm: math.inf if math.isnan(averages[arm].estimate) else -averages[arm].estimate)
    records: list[tuple[Any, ...]] = [(ranked[0], *averages[ranked[0]], *_NOTHING[:3], "")]
    for arm in ranked[1:]:
        found, other = (overall(t, {arm: 1, ranked[0]: -1}, ALPHA / math.comb(len(arms), 2)) for t in (table, harsher))
        outcome = verdict(found) if verdict(found) == verdict(other) else "inconclusive"
        records.append((arm, *averages[arm], 0 - found.estimate, 0 - found.high, 0 - found.low, outcome))
    columns = ["arm", "average", "low", "high", "tasks", "behind", "behind_low", "behind_high", "verdict"]
    return pd.DataFrame(records, columns=columns)


def _task_means(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each (cluster, base task), and a column for each (arm, domain, level) that was attempted."""
    means = rows.groupby([*_CELL, "cluster", "base_task"])["success"].mean()
    return pd.concat({key: group.droplevel(_CELL) for key, group in means.groupby(_CELL)}, axis=1, names=_CELL)


def _sum(table: pd.DataFrame, weights: Mapping[Any, float], alpha: float = ALPHA) -> Part:
    """A weighted sum of column means, with an interval over the clusters.

    Each task's value is the estimate plus its influence on it. With no cell missing, that is the task's own weighted
    sum; with some missing, the mean of the values is still the estimate.
    """
    if not set(weights) <= set(table.columns):
        return Part(_NOTHING, pd.Series(dtype=float))
    cells, w = table[list(weights)].dropna(how="all"), list(weights.values())
    estimate = float((cells.mean() * w).sum(skipna=False))
    values = estimate + len(cells) * ((cells - cells.mean()) / cells.count() * w).sum(axis=1)
    bounds = sum(x for x in w if x < 0), sum(x for x in w if x > 0)
    found, units = Part.mean(values, cells.index.get_level_values("cluster"), bounds, 1 - alpha)
    ends = (max(found.low, bounds[0]), min(found.high, bounds[1])) if _fewest(cells) > 1 else (math.nan, math.nan)
    return Part(Interval(estimate, *ends, found.n), units)


def _fewest(cells: pd.DataFrame) -> int:
    """The clusters in the column that has the fewest."""
    return int(cells.notna().groupby(level="cluster").any().sum().min())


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

    def against_half(level: int, tests: int) -> Outcome:
        margin = _sum(curve, {level: 1, lowest: -0.5}, ALPHA / tests).found
        return verdict(margin._replace(n=_fewest(curve[[level, lowest]])))

    def possible(level: int | None) -> bool:
        """It could be below half, and no level before it surely is. Too few clusters rule nothing out."""
        earlier = [s for s in higher if level is None or s < level]
        holds = level is not None and against_half(level, 1) == "better"
        return level == found or not (holds or any(against_half(s, len(earlier)) == "worse" for s in earlier))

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
