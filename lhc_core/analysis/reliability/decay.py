"""How success falls with length: RDC, GDS, RDS, VAF and the geometric baseline (Khanal, Tao and Zhou, 2026)."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.reliability.lengths import NAMES, Buckets
from lhc_core.analysis.reliability.rates import (
    ESTIMATE,
    By,
    MissingInput,
    Part,
    cells,
    direction,
    groups,
    keys_of,
    pass_table,
    require_scored,
    summarise,
    task_table,
    weighted_sum,
)
from lhc_core.stats.intervals import Interval
from lhc_core.stats.verdict import too_few

TRENDS = ("a measurable rise", "a measurable decay", "no measurable trend")
_NOTHING = Interval(math.nan, math.nan, math.nan, 0)


def rdc(buckets: Buckets, k: int = 1, *, by: By = None) -> pd.DataFrame:
    """The reliability decay curve: pass^k in each bucket."""
    return pass_table(buckets.outcomes, k, [*keys_of(buckets.outcomes, by), "bucket"])


def gds(outcomes: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """The graceful degradation score: the weighted share of subtasks done, averaged over trials and then tasks."""
    _require_gds(outcomes)
    tasks = task_table(outcomes, keys := keys_of(outcomes, by))
    return summarise(tasks, tasks["gds"], keys)


def _require_gds(outcomes: pd.DataFrame) -> None:
    require_scored(outcomes)
    scored = outcomes[outcomes["success"].notna()]
    if "gds" not in scored or scored["gds"].isna().all():
        raise MissingInput("no episode has subtasks", remedy="Add `subtasks`, or a `gds` from 0 to 1.")


def rds(buckets: Buckets, *, of: str = "gds", by: By = None) -> pd.DataFrame:
    """The reliability decay slope: the least-squares slope, over the bucket's index, of `gds` or of `pass@1`."""
    _choice("of", of, ("gds", "pass@1"))
    if of == "gds":
        _require_gds(buckets.outcomes)
    keys, rows = keys_of(buckets.outcomes, by), []
    for key, tasks in groups(_tasks(buckets, keys), keys):
        scored = tasks.dropna(subset=(column := "gds" if of == "gds" else "rate"))
        slope, note, trend = _NOTHING, "needs tasks in two buckets", ""
        terms: list[Any] = []
        for stratum in (strata := _strata(scored)):
            parts = list(stratum.groupby(stratum["bucket"].cat.codes))
            centred = np.array([index for index, _ in parts], dtype=float)
            centred -= centred.mean()
            weights = centred / (centred**2).sum() / len(strata)
            terms += zip((Part.mean(own[column], own["_cluster"]) for _, own in parts), weights, strict=True)
        if terms:
            slope = weighted_sum(*zip(*terms, strict=True))
            fewest = int(pd.concat(strata).groupby("bucket", observed=True)["_cluster"].nunique().min())
            note = too_few(fewest) and f"too few tasks ({fewest} in one bucket)"
            trend = "" if note else direction(slope, [fewest], *TRENDS)
        rows.append({**key, **cells(slope), "tasks": len(scored), "note": note, "trend": trend})
    return pd.DataFrame(rows, columns=[*keys, *ESTIMATE, "note", "trend"])


def vaf(buckets: Buckets, *, variant: str = "ends", by: By = None) -> pd.DataFrame:
    """The variance amplification factor: the variance across tasks of pass@1, on long tasks over that on short ones.

    ends: the bucket named long (else the last) over the first. halves: the upper half of the buckets over the lower.
    """
    _choice("variant", variant, ("ends", "halves"))
    names, half = buckets.names, len(buckets.names) // 2
    long = ["long" if tuple(names) == NAMES else names[-1]] if variant == "ends" else names[len(names) - half :]
    short = names[:1] if variant == "ends" else names[:half]
    keys, rows = keys_of(buckets.outcomes, by), []
    for key, tasks in groups(_tasks(buckets, keys), keys):
        top, bottom = (tasks[tasks["bucket"].isin(side)].dropna(subset="rate") for side in (long, short))
        ratio, note = _NOTHING, too_few(top["_cluster"].nunique(), bottom["_cluster"].nunique())
        if top.empty or bottom.empty:
            note = f"no scored task is {' or '.join(long if top.empty else short)}; edges= sets other buckets"
        elif len(bottom) > 1 and bottom["rate"].nunique() == 1:
            note = "undefined: every short task has the same pass@1"
        elif min(len(top), len(bottom)) > 1:
            ratio = _ratio(_variance(top), _variance(bottom))
        figures = cells(ratio._replace(n=len(top) + len(bottom)))
        rows.append({**key, "ratio": f"{', '.join(long)} / {', '.join(short)}", **figures, "note": note})
    return pd.DataFrame(rows, columns=[*keys, "ratio", *ESTIMATE, "note"])


def _variance(tasks: pd.DataFrame) -> Part:
    """The sample variance is a mean of squared deviations, and has that mean's interval."""
    rates, scale = tasks["rate"], len(tasks) / (len(tasks) - 1)
    squares = (rates - rates.mean()) ** 2 * scale if rates.nunique() > 1 else rates * 0
    return Part.mean(squares, tasks["_cluster"], (0, max(rates.mean(), 1 - rates.mean()) ** 2 * scale))


def _ratio(top: Part, bottom: Part) -> Interval:
    """MOVER on the logarithm. An end is 0 or infinite when either variance could be 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if top.found.estimate == 0:
            high = float(np.divide(top.found.high, bottom.found.low))
            return Interval(0.0, math.nan if math.isnan(high) else 0.0, high, 0)
        logs = [_mapped(side, lambda x: np.log(np.maximum(x, 0))) for side in (top, bottom)]
        return Interval._make([*np.exp(weighted_sum(logs, [1, -1])[:3]).tolist(), 0])


def _mapped(part: Part, rising: Callable[[np.ndarray], np.ndarray]) -> Part:
    return part._replace(found=Interval._make([*rising(np.array(part.found[:3])).tolist(), part.found.n]))


def geometric_baseline(buckets: Buckets) -> pd.DataFrame:
    """pass@1 in each longer bucket, beside what independent errors would give: short pass@1 ** the length ratio."""
    tasks = _tasks(buckets, keys := keys_of(buckets.outcomes), "length").dropna(subset="rate")
    if tasks["length"].isna().all():
        raise MissingInput(f"{buckets.column} gives no ratio of lengths", remedy="Give a length that is a number.")
    rows = []
    for key, own in groups(tasks, keys):
        terms: dict[str, list[tuple[Part, pd.DataFrame, float]]] = {name: [] for name in buckets.names}
        for stratum in _strata(own):
            (_, short), *longer = stratum.groupby("bucket", observed=True)
            if (unit := short["length"].mean()) <= 0:
                raise MissingInput("the shortest tasks have the length 0", remedy="Widen the first bucket with edges=.")
            for bucket, group in longer:
                terms[str(bucket)].append(
                    (Part.mean(short["rate"], short["_cluster"]), group, group["length"].mean() / unit)
                )
        rows += [
            {**key, "bucket": bucket, **_against_baseline(*zip(*held, strict=True))}
            for bucket, held in terms.items()
            if held
        ]
    if not rows:
        raise MissingInput("no arm has scored tasks in two buckets", remedy="Add tasks of another length.")
    return pd.DataFrame(rows)


def _against_baseline(starts: Sequence[Part], tasks: Sequence[pd.DataFrame], ratios: Sequence[float]) -> dict[str, Any]:
    """One bucket's figures, from each stratum's short pass@1, its tasks in this bucket, and their length ratio."""
    group = pd.concat(tasks)
    shares, seen = np.array(list(map(len, tasks))) / len(group), Part.mean(group["rate"], group["_cluster"])
    expected = [
        _mapped(start, lambda x, power=ratio: np.clip(x, 0, 1) ** power)  # type: ignore[misc]
        for start, ratio in zip(starts, ratios, strict=True)
    ]
    excess = weighted_sum([seen, *expected], [1, *-shares])
    counts = (seen.found.n, pd.concat([start.units for start in starts]).index.nunique())
    return (
        {"length_ratio": float(shares @ ratios), **cells(seen.found), "tasks": len(group)}
        | dict(
            zip(["baseline", "baseline_low", "baseline_high"], weighted_sum(expected, list(shares))[:3], strict=True)
        )
        | {"note": direction(excess, counts, "falls slower", "falls faster", "cannot be told apart")}
    )


def _strata(tasks: pd.DataFrame) -> list[pd.DataFrame]:
    """The groups of tasks whose lengths compare, and that have two buckets: each domain's, or all together."""
    return [own for _, own in tasks.groupby("_stratum", dropna=False) if own["bucket"].nunique() > 1]


def _tasks(buckets: Buckets, keys: list[str], *more: str) -> pd.DataFrame:
    require_scored(outcomes := buckets.outcomes)
    if outcomes["bucket"].nunique() < 2:
        raise MissingInput(
            f"every task falls in one bucket of {buckets.column}", remedy="Set edges=, or add tasks of another length."
        )
    strata = outcomes.get("domain", "") if buckets.within else ""
    return task_table(outcomes.assign(_stratum=strata), [*keys, "_stratum", "bucket", *more])


def _choice(field: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise LhcError(f"{given!r} is not known", field=field, remedy=suggest(given, choices))
