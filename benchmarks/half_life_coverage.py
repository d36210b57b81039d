"""How often the interval of a half-life holds the true one.

    python benchmarks/half_life_coverage.py [--draws 1000]

A task is right with the chance `start / (1 + (length / memory) ** steepness)`. Templates differ in `start` and in
`memory`, and each study draws its templates and a true half-life anew. The truth is that of the continuous curve.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import optimize, special

from lhc_core.stats.half_life import half_life

DOUBLINGS, FEW = np.array([0, *(125 * 2 ** np.arange(9))]), np.array([0, 1000, 4000, 16000])
CASES = {  # lengths, templates, tasks of each, start, steepness, SD of log memory between templates
    "48 tasks, nine doublings": (DOUBLINGS, 48, 1, 0.8, 1.5, 1.0),
    "the same, 40% right with no gap": (DOUBLINGS, 48, 1, 0.4, 1.5, 1.0),
    "192 tasks from 24 templates": (DOUBLINGS, 24, 8, 0.8, 1.5, 1.0),
    "128 tasks, three lengths": (FEW, 128, 1, 0.8, 1.5, 1.0),
    "128 tasks, three lengths, a steep fall": (FEW, 128, 1, 0.9, 3, 0.4),
    "48 tasks, nine doublings, a cliff": (DOUBLINGS, 48, 1, 0.9, 30, 0.0),
}


def study(
    rng: np.random.Generator,
    lengths: np.ndarray,
    templates: int,
    variants: int,
    start: float,
    steepness: float,
    spread: float,
) -> tuple[bool, bool, float]:
    """Whether the interval holds the truth, clustered and by task, and the ratio of its ends."""
    memory, (nodes, weights) = np.exp(rng.uniform(np.log(1500), np.log(6000))), special.roots_hermitenorm(31)

    def kept(length: np.ndarray, z: np.ndarray) -> np.ndarray:
        return special.expit(-steepness * (np.log(np.maximum(length, 1e-9) / memory) - spread * z))

    truth = optimize.brentq(lambda length: np.average(kept(length, nodes), weights=weights) - 0.5, 1, 1e7)
    own = np.repeat(rng.beta(3 * start, 3 * (1 - start), templates), variants)[:, None]
    chance = own * kept(lengths, np.repeat(rng.normal(size=templates), variants)[:, None])
    scores = rng.random(chance.shape) < chance
    found = half_life(lengths, scores, np.repeat(np.arange(templates), variants))
    by_task = half_life(lengths, scores, np.arange(len(scores))) if variants > 1 else found
    return found.low <= truth <= found.high, by_task.low <= truth <= by_task.high, found.high / max(found.low, 1e-9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    draws, rng, rows = parser.parse_args().draws, np.random.default_rng(0), {}
    for name, case in CASES.items():
        covers, by_task, ratio = np.array([study(rng, *case) for _ in range(draws)]).T
        rows[name] = {"covers": covers.mean(), "unclustered": by_task.mean(), "high / low": np.median(ratio)}
    print(pd.DataFrame(rows).T.round(3).to_string())
