"""The two detectors run over finished episodes: where they fire, and whether that foretells failure."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed
from lhc_core.analysis.reliability.rates import (
    By,
    MissingInput,
    Part,
    clusters_of,
    direction,
    groups,
    keys_of,
    require_scored,
    share_interval,
    summarise,
    task_table,
    weighted_sum,
)
from lhc_core.stats.detectors import DELTA, THETA, WINDOW, LoopDetector, MeltdownDetector
from lhc_core.stats.intervals import Bounds, Interval
from lhc_core.stats.verdict import too_few
from lhc_core.store.episodes import Episodes

DETECTORS = {"MOP": "mop_step", "loop rule": "loop_step"}


def alarms(episodes: Episodes, *, window: int = WINDOW, theta: float = THETA, delta: float = DELTA) -> pd.DataFrame:
    """The outcomes of episodes with messages, and the step at which each detector first fired (missing: it did not).

    `peak` is the highest theta that MOP would still exceed; it is missing when the episode is too short for MOP.
    """
    meltdown, loop = MeltdownDetector(window=window, theta=theta, delta=delta), LoopDetector()
    if not any(episodes.calls.values()):
        lack = "tool call" if episodes.calls else "messages"
        raise MissingInput(f"the detectors read tool calls, and no episode has any {lack}", remedy="Load full logs.")
    rows = episodes.outcomes[episodes.outcomes["id"].isin(list(episodes.calls))]
    found = []
    for name in rows["id"]:
        meltdown.reset()
        loop.reset()
        for _, tool, key in (calls := episodes.calls[name]):
            meltdown.update(tool)
            loop.update_key(key)
        steps = [calls[d.onset - 1][0] if d.onset else None for d in (meltdown, loop)]
        found.append((*steps, meltdown.peak if len(calls) >= 2 * window else math.nan))
    table = pd.DataFrame(found, columns=[*DETECTORS.values(), "peak"], index=rows.index, dtype=float)
    return rows.assign(**table.astype(dict.fromkeys(DETECTORS.values(), "Int64")))


def alarm_rates(found: pd.DataFrame, *, by: By = None) -> pd.DataFrame:
    """How often each detector fires in scored episodes, averaged over tasks, and its median step when it does."""
    require_scored(found)
    found = found[found["success"].notna()]
    keys, parts = keys_of(found, by), []
    for name, column in DETECTORS.items():
        tasks = task_table(found.assign(success=found[column].notna()), keys)
        fired = [rows.dropna(subset=column) for _, rows in groups(found, keys)]
        rates = summarise(tasks, tasks["rate"], keys).drop(columns="left_out")
        counts = {
            "detector": name,
            "fired": [len(rows) for rows in fired],
            "failed": [int((~rows["success"]).sum()) for rows in fired],
            "median_step": [float(rows[column].median()) if len(rows) else math.nan for rows in fired],
        }
        parts.append(pd.concat([rates[keys].assign(**counts), rates.drop(columns=keys)], axis=1))
    return pd.concat(parts, ignore_index=True)


def calibrate_theta(found: pd.DataFrame, *, false_alarms: float = 0.05) -> float:
    """The lowest theta at which MOP fires in at most this share of the successes that are long enough to fire."""
    if isinstance(false_alarms, bool) or not isinstance(false_alarms, int | float) or not 0 <= false_alarms < 1:
        raise LhcError(f"is {false_alarms!r}", field="false_alarms", remedy="Write 5% as 0.05.")
    good = found[found["success"].fillna(False) & found["peak"].notna()]
    if few := too_few(clusters_of(good).nunique()):
        raise MissingInput(
            f"{few} have a successful episode long enough to fill both of MOP's windows",
            remedy="Load more successes, or use a smaller window.",
        )
    return float(np.sort(good["peak"])[::-1][int(false_alarms * len(good) + 1e-9)])


def detector_power(found: pd.DataFrame, *, false_alarms: float = 0.05) -> pd.DataFrame:
    """Each detector as a predictor of failure, beside raising the same number of alarms on the longest episodes.

    `power` is Youden's J: the share of failures caught minus the share of successes that raise an alarm.
    """
    found = found[found["success"].notna()]
    flags = {name: found[column].notna() for name, column in DETECTORS.items()}
    with suppress(MissingInput):  # too few successes to calibrate on
        flags["MOP, calibrated"] = _held_out(found, false_alarms)
    rows = [
        {**key, "detector": name, **_power(own, fired[own.index].to_numpy(float))}
        for key, own in groups(found, keys_of(found))
        if own["success"].nunique() == 2
        for name, fired in flags.items()
    ]
    if not rows:
        raise MissingInput(
            "predicting failure needs successes and failures, and no arm has both", remedy="Load more episodes."
        )
    return pd.DataFrame(rows)


def _held_out(found: pd.DataFrame, false_alarms: float) -> pd.Series:
    """MOP's alarms when each cluster's theta is calibrated on other clusters only, in five folds."""
    clusters = clusters_of(found)
    folds = clusters.map({name: n % 5 for n, name in enumerate(sorted(clusters.unique(), key=derive_seed))})
    thetas = {fold: calibrate_theta(found[folds != fold], false_alarms=false_alarms) for fold in folds.unique()}
    return found["peak"] > folds.map(thetas)


def _power(rows: pd.DataFrame, fired: np.ndarray) -> dict[str, Any]:
    failed, clusters = ~rows["success"].to_numpy(bool), clusters_of(rows).to_numpy()
    # Episodes that tie in length at the cut share the remaining alarms equally.
    above, through = (rows["tool_calls"].rank(method=m, ascending=False).to_numpy(float) for m in ("min", "max"))
    longest = np.clip((fired.sum() - above + 1) / (through - above + 1), 0, 1)
    own, gain = _youden(fired, failed, clusters, (0, 1)), _youden(fired - longest, failed, clusters, (-1, 1))
    precision = share_interval(failed[fired > 0], clusters[fired > 0])
    counts = [len(set(clusters[side])) for side in (failed, ~failed)]
    note = too_few(*counts) or direction(gain, [precision.n], "beats length", "worse than length", "no gain shown")
    return {
        "fired": int(fired.sum()),
        "precision": precision.estimate,
        "precision_low": precision.low,
        "precision_high": precision.high,
        "caught": fired[failed].mean(),
        "false_alarms": fired[~failed].mean(),
        **dict(zip(["power", "power_low", "power_high"], own[:3], strict=True)),
        "length_only": own.estimate - gain.estimate,
        **dict(zip(["gain", "gain_low", "gain_high"], gain[:3], strict=True)),
        "note": note if fired.any() else "never fired",
    }


def _youden(flags: np.ndarray, failed: np.ndarray, clusters: np.ndarray, bounds: Bounds) -> Interval:
    """The mean of `flags` in failures minus that in successes."""
    return weighted_sum([Part.mean(flags[side], clusters[side], bounds) for side in (failed, ~failed)], [1, -1])
