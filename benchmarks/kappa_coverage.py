"""How often kappa's 95% interval holds the true value, on simulated raters.

python benchmarks/kappa_coverage.py [--repeats 300]
"""

import argparse

import numpy as np
import pandas as pd

from lhc_core.stats.agreement import cohen_kappa

# Tasks, responses to each, the share labelled 1, the share on which the second rater errs, and how alike tasks are:
# each task draws both shares from a beta distribution with this sum of parameters.
CASES = [
    (12, 1, 0.5, 0.1, 2),
    (80, 1, 0.5, 0.1, 2),
    (80, 1, 0.1, 0.05, 2),
    (6, 8, 0.5, 0.1, 4),
    (24, 3, 0.6, 0.05, 4),
    (24, 20, 0.6, 0.1, 4),
    (24, 60, 0.6, 0.05, 2),
]


def coverage(tasks: int, size: int, ones: float, errs: float, alike: float, repeats: int) -> dict[str, float]:
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(tasks), size)
    second = ones * (1 - errs) + (1 - ones) * errs
    truth = 1 - errs / (ones * (1 - second) + (1 - ones) * second)
    found = []
    for _ in range(repeats):
        a, wrong = (rng.random(len(groups)) < rng.beta(p * alike, (1 - p) * alike, tasks)[groups] for p in (ones, errs))
        found.append(cohen_kappa(a, a ^ wrong, groups=groups))
    ends = pd.DataFrame(found).dropna()
    held = ((ends["low"] <= truth) & (truth <= ends["high"])).mean()
    return {"tasks": tasks, "each": size, "kappa": truth, "coverage": held, "width": (ends.high - ends.low).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=300)
    repeats = parser.parse_args().repeats
    print(pd.DataFrame(coverage(*case, repeats) for case in CASES).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
