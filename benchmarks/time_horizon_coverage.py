"""How often the time horizon's 95% interval holds the true length, in simulated studies of task families.

python benchmarks/time_horizon_coverage.py [--studies 2000]
"""

import argparse

import numpy as np
from scipy import special

from lhc_core.stats.logistic import Curve, fit_curve, local_horizon

TRIALS, HORIZON, SLOPE = 4, 30.0, -0.7  # minutes; and logits for each doubling
FAMILY, TASK = 1.0, 0.7  # the SDs of difficulty, in logits
DESIGNS = [(60, 1, 1), (170, 1, 1), (8, 6, 6), (12, 6, 6), (30, 6, 6), (12, 1, 12), (30, 1, 12)]  # families, and sizes


def study(rng: np.random.Generator, families: int, least: int, most: int) -> tuple[np.ndarray, ...]:
    """Lengths run from about 1 to 1,000 minutes. A family's tasks are alike in length and in difficulty."""
    family = np.repeat(np.arange(families), rng.integers(least, most + 1, families))
    doublings = rng.uniform(1.5, 8.5, families)[family] + rng.uniform(-1.5, 1.5, len(family))
    luck = rng.normal(0, FAMILY, families)[family] + rng.normal(0, TASK, len(family))
    chance = special.expit(SLOPE * (doublings - np.log2(HORIZON)) + luck)
    return 2**doublings, rng.binomial(TRIALS, chance) / TRIALS, family


def coverage(curves: list[Curve], truth: Curve, rate: float) -> str:
    given = [found for curve in curves if not np.isnan((found := curve.horizon(rate).found).estimate)]
    held = np.mean([found.low <= truth.horizon(rate).found.estimate <= found.high for found in given])
    return f"{held:.1%} (a number in {len(given) / len(curves):.0%})"


def doubted(drawn: tuple[np.ndarray, ...], curve: Curve) -> bool:
    whole = curve.horizon().found.estimate
    local = local_horizon(*drawn, whole)
    return bool(local and not local.low <= whole <= local.high)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    truth = fit_curve(*study(rng, 400_000, 1, 1))
    for design in DESIGNS:
        studies = [study(rng, *design) for _ in range(options.studies)]
        curves = [fit_curve(*drawn) for drawn in studies]
        by_task = [fit_curve(lengths, rates, range(len(rates))) for lengths, rates, _ in studies]
        figures = [coverage(curves, truth, 0.5), coverage(curves, truth, 0.8), coverage(by_task, truth, 0.5)]
        alarms = np.mean([doubted(drawn, curve) for drawn, curve in zip(studies, curves, strict=True)])
        line = "{} families of {} to {} tasks: 50% {}; 80% {}; 50% by task {}; poor_fit in {:.1%}"
        print(line.format(*design, *figures, alarms), flush=True)


if __name__ == "__main__":
    main()
