"""How often each interval holds the true mean, when the published LHC v0.2 results are taken as the truth.

    python benchmarks/interval_coverage.py PUBLISHED [--draws 4000]

For every pair of arms on every gap, the 24 per-task differences are the population. Studies of 8, 24 and 48 tasks
are drawn from it with replacement. The same is done for single arms, and for made-up 0/1 outcomes.
"""

import argparse
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

import lhc_core as lhc
from lhc_core.stats.intervals import Bounds, Floats, mean_interval

SIZES = (8, 24, 48)
Population = tuple[str, Floats, Bounds]


def task_scores(run: lhc.Run, metric: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """By gap, a task-by-arm table of the arms that ran all of its tasks."""
    for gap, rows in run.scores.groupby("gap"):
        yield gap, rows.pivot_table(index="task", columns="arm", values=metric).dropna(axis="columns")


def published_pairs(run: lhc.Run, metric: str = "score") -> Iterator[Population]:
    top = 2 if metric == "score" else 1
    for gap, scores in task_scores(run, metric):
        for a, b in combinations(scores, 2):
            yield f"{a} - {b}, {gap}", (scores[a] - scores[b]).to_numpy(), (-top, top)


def published_arms(run: lhc.Run) -> Iterator[Population]:
    for gap, scores in task_scores(run, "score"):
        for arm in scores:
            yield f"{arm}, {gap}", scores[arm].to_numpy(), (0, 2)


def success_rates() -> Iterator[Population]:
    for wins in range(1, 51, 2):
        yield f"{wins}% succeed", np.repeat([1.0, 0.0], [wins, 100 - wins]), (0, 1)


def paired_outcomes() -> Iterator[Population]:
    for wins in (2, 5, 8, 12, 16, 20, 30, 50):
        for losses in (n for n in (0, 2, 5, 15, 30) if n <= wins):
            values = np.repeat([1.0, -1.0, 0.0], [wins, losses, 100 - wins - losses])
            yield f"{wins}% won, {losses}% lost", values, (-1, 1)


def measure(population: Population, n: int, draws: int, method: str = "default") -> dict[str, object]:
    """The share of intervals that hold the mean, and their mean width over that of Student's interval."""
    name, values, bounds = population
    distinct, counts = np.unique(values.round(12), return_counts=True)
    drawn = np.random.default_rng(n).multinomial(n, counts / counts.sum(), draws)
    samples, weights = np.unique(drawn, axis=0, return_counts=True)  # equal samples are worked out once
    studies = np.array([np.repeat(distinct, sample) for sample in samples])
    _, low, high, _ = np.array([mean_interval(study, bounds=bounds, method=method) for study in studies]).T
    held = (low - 1e-9 <= values.mean()) & (values.mean() <= high + 1e-9)
    student = 2 * stats.t.ppf(0.975, n - 1) * stats.sem(studies, axis=1)
    return {"case": name, "coverage": weights @ held / draws, "width": (weights @ (high - low)) / (weights @ student)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("published", help="the folder that holds upstream's sweep and two diagnostic folders")
    parser.add_argument("--draws", type=int, default=4000)
    options = parser.parse_args()
    run = lhc.load(options.published)
    families = {
        "pairs, score": list(published_pairs(run)),
        "pairs, correctness": list(published_pairs(run, "correctness")),
        "pairs, meta_awareness": list(published_pairs(run, "meta_awareness")),
        "single arms, score": list(published_arms(run)),
        "0/1, one arm": list(success_rates()),
        "0/1, paired": list(paired_outcomes()),
    }
    for family, populations in families.items():
        for n in SIZES:
            found = pd.DataFrame(measure(population, n, options.draws) for population in populations)
            worst = found.loc[found["coverage"].idxmin()]
            print(
                f"{family} ({len(found)}), {n} tasks: covers {found['coverage'].mean():.1%}, "
                f"worst {worst['coverage']:.1%} ({worst['case']}); "
                f"width over t {found['width'].mean():.2f}, most {found['width'].max():.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
