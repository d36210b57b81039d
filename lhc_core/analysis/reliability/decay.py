"""How success falls with length: RDC, GDS, RDS, VAF and the geometric baseline (Khanal, Tao and Zhou, 2026)."""

import math

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.reliability.lengths import NAMES, Buckets
from lhc_core.analysis.reliability.rates import (
    ESTIMATE,
    By,
    MissingInput,
    cells,
    combined,
    groups,
    keys_of,
    pass_table,
    require_scored,
    summarise,
    task_table,
    too_few,
)
from lhc_core.stats.intervals import Interval, mean_interval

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
        values = tasks["gds" if of == "gds" else "rate"].dropna()
        means = {i: mean_interval(v, bounds=(0, 1)) for i, v in values.groupby(tasks["bucket"].cat.codes)}
        if len(means) < 2:
            rows.append({**key, **cells(_NOTHING), "tasks": len(values), "note": "needs tasks in two buckets"})
            continue
        centred = np.array(list(means), dtype=float) - np.mean(list(means))
        slope = combined(list(means.values()), (centred / (centred**2).sum()).tolist())
        fewest = min(mean.n for mean in means.values())
        rows.append({**key, **cells(slope), "note": too_few(fewest) and f"too few tasks ({fewest} in one bucket)"})
    return pd.DataFrame(rows, columns=[*keys, *ESTIMATE, "note"])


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
        top, bottom = (tasks.loc[tasks["bucket"].isin(side), "rate"].dropna() for side in (long, short))
        ratio, note = _NOTHING._replace(n=len(top) + len(bottom)), too_few(len(top), len(bottom))
        if top.empty or bottom.empty:
            note = f"no scored task is {' or '.join(long if top.empty else short)}; edges= sets other buckets"
        elif len(bottom) > 1 and bottom.nunique() == 1:
            note = "undefined: every short task has the same pass@1"
        elif min(len(top), len(bottom)) > 1:
            ratio = _ratio(_variance(top), _variance(bottom))
        rows.append({**key, "ratio": f"{', '.join(long)} / {', '.join(short)}", **cells(ratio), "note": note})
    return pd.DataFrame(rows, columns=[*keys, "ratio", *ESTIMATE, "note"])


def _variance(rates: pd.Series) -> Interval:
    """The sample variance is a mean of squared deviations, and has that mean's interval."""
    scale = len(rates) / (len(rates) - 1)
    squares = (rates - rates.mean()) ** 2 * scale if rates.nunique() > 1 else rates * 0
    return mean_interval(squares, bounds=(0, max(rates.mean(), 1 - rates.mean()) ** 2 * scale))


def _ratio(top: Interval, bottom: Interval) -> Interval:
    """MOVER on the logarithm. An end is 0 or infinite when either variance could be 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if top.estimate == 0:
            return Interval(0.0, 0.0, float(np.divide(top.high, bottom.low)), top.n + bottom.n)
        logs = [Interval._make([*np.log(np.maximum(side[:3], 0)), side.n]) for side in (top, bottom)]
        difference = combined(logs, [1, -1])
    return Interval(top.estimate / bottom.estimate, math.exp(difference.low), math.exp(difference.high), difference.n)


def geometric_baseline(buckets: Buckets) -> pd.DataFrame:
    """pass@1 in each longer bucket, beside what independent errors would give: short pass@1 ** the length ratio."""
    tasks = _tasks(buckets, ["arm"], "length").dropna(subset="rate")
    if tasks["length"].isna().all():
        raise MissingInput(f"{buckets.column} gives no ratio of lengths", remedy="Give a length that is a number.")
    rows = []
    for key, own in groups(tasks, ["arm"]):
        (_, short), *longer = own.groupby("bucket", observed=True)
        if (unit := short["length"].mean()) <= 0:
            raise MissingInput("the shortest tasks have the length 0", remedy="Widen the first bucket with edges=.")
        start = mean_interval(short["rate"], bounds=(0, 1))
        for bucket, group in longer:
            ratio, seen = group["length"].mean() / unit, mean_interval(group["rate"], bounds=(0, 1))
            middle, low, high = (np.clip(start[:3], 0, 1) ** ratio).tolist()
            expected = Interval(middle, low, high, start.n)
            gap = combined([seen, expected], [1, -1])
            verdict = "falls faster" if gap.high < 0 else "falls slower" if gap.low > 0 else "cannot be told apart"
            rows.append(
                {**key, "bucket": bucket, "length_ratio": ratio, **cells(seen)}
                | {"baseline": expected.estimate, "baseline_low": expected.low, "baseline_high": expected.high}
                | {"note": too_few(seen.n, start.n) or verdict}
            )
    if not rows:
        raise MissingInput("no arm has scored tasks in two buckets", remedy="Add tasks of another length.")
    return pd.DataFrame(rows)


def _tasks(buckets: Buckets, keys: list[str], *more: str) -> pd.DataFrame:
    require_scored(outcomes := buckets.outcomes)
    if outcomes["bucket"].nunique() < 2:
        raise MissingInput(
            f"every task falls in one bucket of {buckets.column}", remedy="Set edges=, or add tasks of another length."
        )
    return task_table(outcomes, [*keys, "bucket", *more])


def _choice(field: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise LhcError(f"{given!r} is not known", field=field, remedy=suggest(given, choices))
