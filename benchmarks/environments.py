"""Runs every family's oracle over a grid of levels and seeds, and measures how often the break level's range holds.

Usage: python benchmarks/environments.py [SEEDS]
"""

import sys
import time

import numpy as np
import pandas as pd

from lhc_core.agents.environment import run_oracle
from lhc_core.agents.environments import BUILT_IN
from lhc_core.analysis.horizon import break_level, break_levels

LEVELS = (0, 1, 2, 3, 4, 8, 12)
CURVES = ((0.9, 0.6, 0.4, 0.2, 0.1), (0.8, 0.42, 0.38, 0.3, 0.2), (0.8, 0.41, 0.41, 0.41, 0.41))
STUDIES = 200


def oracles(seeds: int) -> None:
    for family in (family for group in BUILT_IN.values() for family in group):
        began, steps = time.perf_counter(), 0
        for level in LEVELS:
            for seed in range(seeds):
                with family(level, seed) as world:
                    taken = len(run_oracle(world))
                    if taken != world.oracle_steps or not world.check().success:
                        sys.exit(f"The oracle of {family.domain}/{family.family} fails at level {level}, seed {seed}.")
                steps += taken
        each = 1000 * (time.perf_counter() - began) / steps
        print(f"{family.domain}/{family.family}: {len(LEVELS) * seeds} tasks pass, {each:.1f} ms a step")


def coverage(rates: tuple[float, ...], tasks: int) -> float:
    """The share of simulated studies, of one trial a task, whose range holds the true break."""
    rng, truth, held = np.random.default_rng(0), break_level(dict(enumerate(rates))), 0
    grid = pd.MultiIndex.from_product([range(tasks), range(len(rates))], names=["task", "level"]).to_frame(index=False)
    for _ in range(STUDIES):
        success = rng.random(len(grid)) < np.array(rates)[grid["level"]]
        found = break_levels(grid.assign(arm="a", domain="d", success=success)).iloc[0]
        open_ended = pd.isna(found["latest"])
        if truth is None:
            held += open_ended
        elif pd.notna(found["earliest"]):
            held += found["earliest"] <= truth and (open_ended or truth <= found["latest"])
    return held / STUDIES


if __name__ == "__main__":
    oracles(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
    for curve in CURVES:
        print(curve, *(f"{tasks} tasks: {coverage(curve, tasks):.1%}" for tasks in (6, 12, 48)), sep="  ")
