"""How often the 95% intervals that are built from several means hold the true value, in simulated studies.

python benchmarks/reliability_coverage.py [--studies 400]
"""

import argparse

import numpy as np
import pandas as pd

from lhc_core.analysis.reliability import decay as decay
from lhc_core.analysis.reliability.alarms import detector_power
from lhc_core.analysis.reliability.lengths import bucketed
from lhc_core.analysis.reliability.rates import share_interval

TRIALS = 3
ODDS = {2: (3.0, 1.0), 10: (1.5, 1.0), 60: (0.7, 1.0)}  # by minutes: the beta distribution of a task's success rate
CAUGHT, FALSE_ALARMS = 0.4, 0.1


def moments(a: float, b: float) -> tuple[float, float]:
    """The mean, and the variance across tasks, of pass@1 as it is observed in `TRIALS` trials."""
    mean = a / (a + b)
    return mean, mean * (1 - mean) * (a + b + TRIALS) / (TRIALS * (a + b + 1))


def study(rng: np.random.Generator, tasks: int) -> pd.DataFrame:
    """Outcomes, and an alarm whose readiness to fire varies from task to task."""
    rates = np.concatenate([rng.beta(a, b, tasks) for a, b in ODDS.values()]).repeat(TRIALS)
    success = rng.random(len(rates)) < rates
    readiness = rng.uniform(0, 2, len(ODDS) * tasks).repeat(TRIALS)
    fired = rng.random(len(rates)) < readiness * np.where(success, FALSE_ALARMS, CAUGHT)
    columns = {"arm": "a", "task": np.arange(len(rates)) // TRIALS, "success": success, "tool_calls": 1, "peak": np.nan}
    alarm = np.where(fired, 1, np.nan)
    return pd.DataFrame(
        {**columns, "minutes": np.repeat(list(ODDS), tasks * TRIALS), "mop_step": alarm, "loop_step": alarm}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    studies, rng = parser.parse_args().studies, np.random.default_rng(0)
    (short, short_variance), _, (long, long_variance) = (moments(*odds) for odds in ODDS.values())
    truth = {
        "RDS": (long - short) / 2,
        "VAF": long_variance / short_variance,
        "share": CAUGHT,
        "power": CAUGHT - FALSE_ALARMS,
    }
    for tasks in (5, 12, 40):
        held: dict[str, list[bool]] = {name: [] for name in truth}
        for _ in range(studies):
            rows = study(rng, tasks)
            buckets, failed = bucketed(rows), rows[~rows["success"]]
            ends = {
                "RDS": decay.rds(buckets, of="pass@1").loc[0, ["low", "high"]],
                "VAF": decay.vaf(buckets).loc[0, ["low", "high"]],
                "share": share_interval(failed["mop_step"].notna(), failed["task"])[1:3],
                "power": detector_power(rows).loc[0, ["power_low", "power_high"]],
            }
            for name, (low, high) in ends.items():
                held[name] += [] if np.isnan(low) else [low <= truth[name] <= high]
        print(f"{tasks} tasks a bucket:", ", ".join(f"{name} {np.mean(hits):.1%}" for name, hits in held.items()))


if __name__ == "__main__":
    main()
