"""How often the agent metrics' 95% intervals hold the true value, in simulated studies of clustered tasks.

python benchmarks/reliability_coverage.py [--studies 400] [--ignore-clusters]
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

import lhc_core as lhc
from lhc_core.analysis.reliability import decay
from lhc_core.analysis.reliability.alarms import alarm_rates, detector_power
from lhc_core.analysis.reliability.lengths import bucketed

TRIALS = 3
ODDS = {2: (3.0, 1.0), 10: (1.5, 1.0), 60: (0.7, 1.0)}  # by minutes: the beta distribution of a cluster's success rate
CAUGHT, FALSE_ALARMS = 0.4, 0.1
DESIGNS = [(6, 1), (12, 1), (12, 8)]  # clusters, and the most tasks that one has at each length


def moments(a: float, b: float) -> tuple[float, float, float]:
    """Of pass@1 as it is observed in `TRIALS` trials: the mean and the variance across tasks. Then pass^2."""
    mean = a / (a + b)
    return mean, mean * (1 - mean) * (a + b + TRIALS) / (TRIALS * (a + b + 1)), mean * (a + 1) / (a + b + 1)


def study(rng: np.random.Generator, clusters: int, most: int) -> pd.DataFrame:
    """A cluster has one difficulty at every length, and one readiness to set off the alarm."""
    owners = np.repeat(np.arange(clusters), rng.integers(1, most + 1, clusters))
    cluster, level = np.tile(owners, len(ODDS)).repeat(TRIALS), np.arange(len(ODDS)).repeat(len(owners) * TRIALS)
    rates = stats.beta.ppf(rng.random(clusters)[cluster], *np.array(list(ODDS.values()))[level].T)
    success = rng.random(len(rates)) < rates
    fired = rng.random(len(rates)) < rng.uniform(0, 2, clusters)[cluster] * np.where(success, FALSE_ALARMS, CAUGHT)
    alarm = np.where(fired, 1, np.nan)
    columns = {"arm": "a", "task": np.arange(len(rates)) // TRIALS, "cluster": cluster, "success": success}
    lengths = {"level": level, "minutes": np.array(list(ODDS))[level], "tool_calls": 1}
    return pd.DataFrame({**columns, **lengths, "mop_step": alarm, "loop_step": alarm, "peak": np.nan})


def intervals(rows: pd.DataFrame) -> dict[str, pd.Series]:
    buckets, ends = bucketed(rows), ["low", "high"]
    return {
        "pass^2": lhc.pass_hat_k(rows, k=2).loc[0, ends],
        "RDS": decay.rds(buckets, of="pass@1").loc[0, ends],
        "VAF": decay.vaf(buckets).loc[0, ends],
        "baseline": decay.geometric_baseline(buckets).loc[0, ["baseline_low", "baseline_high"]],
        "share": alarm_rates(rows.assign(success=pd.array(rows["success"]))).loc[0, ends],
        "power": detector_power(rows).loc[0, ["power_low", "power_high"]],
        "leaderboard": lhc.horizon_leaderboard(rows).loc[0, ends],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--ignore-clusters", action="store_true", help="take the tasks as independent, for contrast")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    means, variances, twice = np.array([moments(*odds) for odds in ODDS.values()]).T
    truth = {
        "pass^2": twice.mean(),
        "RDS": (means[2] - means[0]) / 2,
        "VAF": variances[2] / variances[0],
        "baseline": means[0] ** 5,
        "share": means.mean() * FALSE_ALARMS + (1 - means.mean()) * CAUGHT,
        "power": CAUGHT - FALSE_ALARMS,
        "leaderboard": means.mean(),
    }
    for clusters, most in DESIGNS:
        held: dict[str, list[bool]] = {name: [] for name in truth}
        for _ in range(options.studies):
            rows = study(rng, clusters, most).drop(columns=["cluster"] if options.ignore_clusters else [])
            for name, (low, high) in intervals(rows).items():
                held[name] += [] if np.isnan(low) else [low <= truth[name] <= high]
        figures = ", ".join(f"{name} {np.mean(hits):.1%}" for name, hits in held.items())
        print(f"{clusters} clusters of up to {most} tasks a length: {figures}", flush=True)


if __name__ == "__main__":
    main()
