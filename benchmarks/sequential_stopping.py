"""What `stopping` costs and how often it errs, with tasks that come in templates.

    python benchmarks/sequential_stopping.py PUBLISHED [--draws 20000] [--tasks 128] [--templates 96]

A template is one task of one pair of arms in the published LHC v0.2 sweep, on the gap `current`, and each of its
variants is a random trial of either arm. So all that sets tasks apart is shared within a template, which is the worst
case. A template's two arms change places with the chance that gives the true gain.
"""

import argparse
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

import lhc_core as lhc
from lhc_core.stats.sequential import Look, look, look_levels, look_sizes

METRICS = {"score": (2, 0.2, (0, 0.1, 0.2)), "correctness": (1, 0.1, (0, 0.1, 0.15))}  # span, gain, true gains


def population(run: lhc.Run, metric: str) -> np.ndarray:
    """[template, pair of trials]: the differences, each template turned so that its mean is not negative."""
    rows = run.scores[run.scores["gap"] == "current"]
    arms = [own.pivot(index="task", columns="trial", values=metric).to_numpy() for _, own in rows.groupby("arm")]
    pairs = np.concatenate([(a[:, :, None] - b[:, None, :]).reshape(len(a), -1) for a, b in combinations(arms, 2)])
    return pairs * np.where(pairs.mean(axis=1) < 0, -1, 1)[:, None]


@cache
def look_at(deltas: tuple[float, ...], level: float, gain: float, span: float) -> Look:
    """For tasks from different templates, whose order does not matter: most draws have been seen before."""
    return look(deltas, range(len(deltas)), level=level, gain=gain, span=span)


def study(rng: np.random.Generator, pairs: np.ndarray, metric: str, true: float, tasks: int, templates: int) -> tuple:
    """Calls an arm, whether it ends in "better", and whether the final interval holds the true gain."""
    (span, gain, _), sizes = METRICS[metric], tuple(look_sizes(tasks, 4))
    clusters, drawn = np.arange(tasks) % templates, rng.integers(len(pairs), size=templates)
    signs = np.where(rng.random(templates) < (1 + true / pairs.mean()) / 2, 1, -1)
    deltas = signs[clusters] * pairs[drawn[clusters], rng.integers(pairs.shape[1], size=tasks)]
    for size, level in zip(sizes, look_levels(sizes), strict=True):
        if size <= templates:
            found, outcome = look_at(tuple(np.sort(deltas[:size]).tolist()), level, gain, span)
        else:
            found, outcome = look(deltas[:size], clusters[:size], level=level, gain=gain, span=span)
        if outcome:
            break
    return size, outcome == "better", found.low <= true <= found.high


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published")
    for name, default in {"draws": 20000, "tasks": 128, "templates": 96}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, rng, rows = parser.parse_args(), np.random.default_rng(0), []
    run = lhc.load(f"{options.published}/sweep")
    for metric, (*_, gains) in METRICS.items():
        pairs = population(run, metric)
        assert max(gains) <= pairs.mean()
        for true in gains:
            found = [study(rng, pairs, metric, true, options.tasks, options.templates) for _ in range(options.draws)]
            rows.append((metric, true, *np.mean(found, axis=0)))
    columns = ["metric", "true gain", "calls an arm", "better", "covers"]
    print(pd.DataFrame(rows, columns=columns).round(4).to_string(index=False))
