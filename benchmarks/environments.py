"""Checks every family over a grid of levels and seeds, and measures how often the break's range and the fit hold.

Usage: python -m benchmarks.environments [oracles|flaws|ranges|fits] [SEEDS]
"""

import sys
import time

import numpy as np
import pandas as pd

from lhc_core.agents.environments import FAMILIES
from lhc_core.analysis.horizon import break_level, break_levels, fitted_horizons
from tests.support.environments import PREDICTED, clerk_succeeds, faults

CURVES = ((0.9, 0.6, 0.4, 0.2, 0.1), (0.8, 0.42, 0.38, 0.3, 0.2), (0.8, 0.41, 0.41, 0.41, 0.41))
SHAPES = {  # success against length, in horizons
    "constant error rate": lambda x: 0.5**x,
    "rising error rate": lambda x: 0.5 ** (x**2),
    "logistic": lambda x: 1 / (1 + x**1.5),
    "85% at best": lambda x: 0.85 * (0.5 / 0.85) ** x,
    "10% at worst": lambda x: 0.1 + 0.9 * (4 / 9) ** x,
}
STUDIES = 200


def oracles(seeds: int) -> None:
    """The oracle passes in its recorded steps; doing nothing, leaving a step out, and one call for all do not."""
    for name, family in FAMILIES.items():
        began, levels = time.perf_counter(), (0, *family.levels) if family.levels else (0, 1, 2, 3, 4, 8)
        for level in levels:
            for seed in range(seeds):
                if found := faults(family, level, seed):
                    sys.exit(f"{name}, level {level}, seed {seed}: {'; '.join(found)}.")
        print(f"{name}: {len(levels) * seeds} tasks pass, in {time.perf_counter() - began:.1f} s", flush=True)


def flaws(seeds: int) -> None:
    """The share of tasks that each flawed oracle solves, just below its predicted break and at it."""
    for name, flaw, level in PREDICTED:
        wins = [
            sum(clerk_succeeds(FAMILIES[name](s, seed), **flaw) for seed in range(seeds)) for s in (level - 1, level)
        ]
        print(f"{name} {flaw}: of {seeds}, {wins[0]} at level {level - 1} and {wins[1]} at level {level}")


def _study(rng: np.random.Generator, rates: dict[int, float], tasks: int, trials: int = 1) -> pd.DataFrame:
    grid = pd.MultiIndex.from_product([range(tasks), rates], names=["task", "level"]).to_frame(index=False)
    success = rng.binomial(trials, grid["level"].map(rates)) / trials
    return grid.assign(arm="a", domain="d", success=success, oracle_steps=5 * (grid["level"] + 1))


def ranges(_: int) -> None:
    """The share of simulated studies, of one trial a task, whose range holds the true break."""
    for curve in CURVES:
        for tasks in (6, 12, 48):
            rng, truth, held = np.random.default_rng(0), break_level(dict(enumerate(curve))), 0
            for _ in range(STUDIES):
                found = break_levels(_study(rng, dict(enumerate(curve)), tasks)).iloc[0]
                open_ended = pd.isna(found["latest"])
                if truth is None:
                    held += open_ended
                elif pd.notna(found["earliest"]):
                    held += found["earliest"] <= truth and (open_ended or truth <= found["latest"])
            print(f"{curve}, {tasks} tasks: {held / STUDIES:.1%}")


def fits(_: int) -> None:
    """The share of fitted horizons whose interval holds the truth, for curves of several shapes, 3 trials a task."""
    for levels, truth in (((0, 1, 2, 3, 4), 13.5), ((1, 2, 4, 8, 16, 32), 46)):
        for name, shape in SHAPES.items():
            for tasks in (12, 48):
                rng, rates = np.random.default_rng(0), {level: shape(5 * (level + 1) / truth) for level in levels}
                rows = pd.concat([_study(rng, rates, tasks, 3).assign(arm=str(n)) for n in range(2 * STUDIES)])
                found = fitted_horizons(rows).dropna(subset="estimate")
                held, width = (found["low"] <= truth) & (truth <= found["high"]), np.sqrt(found["high"] / found["low"])
                print(
                    f"levels to {levels[-1]}, {name}, {tasks} tasks: {len(found)} of {2 * STUDIES} fitted, "
                    f"{held.mean():.1%} hold {truth}; median {found['estimate'].median():.1f} ±{width.median() - 1:.0%}"
                )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (oracles, flaws, ranges, fits)}
    for name in sys.argv[1:2] or parts:
        parts[name](int(sys.argv[2]) if len(sys.argv) > 2 else 10)
