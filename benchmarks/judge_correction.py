"""What labels do for a comparison under a judge that errs, with LHC v0.2's published scores taken as the truth.

    python benchmarks/judge_correction.py PUBLISHED [--draws 2400]

A study is 48 tasks drawn with replacement from one published pair of arms on one gap, with 3 trials. The judge gets
each of correctness and meta-awareness wrong 8% of the time. A biased one also forgives the first arm 40% of its zeros.
Equal arms are one published arm twice, with each task's trials drawn afresh.
"""

import argparse
from itertools import combinations, cycle, islice

import numpy as np
import pandas as pd

import lhc_core as lhc
from lhc_core.analysis.gates.plans import read_plan
from lhc_core.stats.correction import Sample, correct
from lhc_core.stats.intervals import Interval, mean_interval

TASKS, TRIALS, ERROR, FORGIVEN = 48, 3, 0.08, 0.4
GAIN = read_plan("accuracy").gates["gain"].threshold[1]
rng = np.random.default_rng(0)


def published_arms(path: str) -> list[list[np.ndarray]]:
    """By gap, each arm's [task, trial, (correctness, meta-awareness)]."""
    scores = lhc.load(f"{path}/sweep").scores.sort_values(["task", "trial"])
    return [
        [
            rows[["correctness", "meta_awareness"]].to_numpy(float).reshape(-1, TRIALS, 2)
            for _, rows in gap.groupby("arm")
        ]
        for _, gap in scores.groupby("gap")
    ]


def study(a: np.ndarray, b: np.ndarray, *, gain: float = 0) -> list[np.ndarray]:
    """`gain` is the share of the first arm's wrong answers that are put right."""
    tasks = rng.integers(len(a), size=(TASKS, 1))
    trials = (rng.integers(TRIALS, size=(TASKS, TRIALS)) if a is b else np.arange(TRIALS) for _ in range(2))
    first, second = (arm[tasks, own] for arm, own in zip((a, b), trials, strict=True))
    first[..., 0] = np.maximum(first[..., 0], rng.random((TASKS, TRIALS)) < gain)
    return [first, second]


def intervals(truth: list[np.ndarray], pairs: int, *, metric: str, biased: bool) -> tuple[Interval, Interval | None]:
    """The judge's own, and the one corrected by this many labelled pairs."""
    judged = [np.abs(arm - (rng.random(arm.shape) < ERROR)) for arm in truth]
    judged[0] = np.maximum(judged[0], rng.random(judged[0].shape) < FORGIVEN * biased)
    weights = [1, metric == "score"]
    (ya, yb), (ja, jb), span = (x @ weights for x in truth), (x @ weights for x in judged), sum(weights)
    table = pd.DataFrame({"a": ja.mean(axis=1), "b": jb.mean(axis=1), "cluster": range(TASKS)})
    own = mean_interval((table["a"] - table["b"]).to_numpy(), bounds=(-span, span))
    turn, place = np.divmod(np.arange(pairs), TASKS)
    task = rng.permutation(TASKS)[place]
    trial = (rng.integers(TRIALS, size=TASKS)[task] + turn) % TRIALS
    weight = np.full(pairs, TASKS / max(pairs, 1))
    samples = (Sample(task, y[task, trial], j[task, trial], weight) for y, j in ((ya, ja), (yb, jb)))
    found = correct(table, *samples, responses=2 * TASKS * TRIALS) if pairs else None
    return own, found and found.interval(table["cluster"], bounds=(-span, span), level=0.95)


def differ(found: Interval) -> bool:
    return found.low > 0 or found.high < 0


def ships(found: Interval | None) -> bool:
    """The accuracy plan's gates on the main gap. The harm check could only refuse more."""
    return found is not None and found.low > 0 and found.estimate >= GAIN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published")
    parser.add_argument("--draws", type=int, default=2400, help="studies for each row")
    given = parser.parse_args()
    gaps = published_arms(given.published)
    pairs = list(islice(cycle(pair for arms in gaps for pair in combinations(arms, 2)), given.draws))
    singles = list(islice(cycle(arm for arms in gaps for arm in arms), given.draws))

    rows = []
    for metric, share in [
        ("score", 0.2),
        ("score", 1 / 3),
        ("score", 0.5),
        ("correctness", 0.2),
        ("correctness", 1 / 3),
    ]:
        labelled, weights = round(share * TASKS * TRIALS), [1, metric == "score"]
        held = []
        for a, b in pairs:
            _, found = intervals(study(a, b), labelled, metric=metric, biased=False)
            held.append((found.low <= ((a - b) @ weights).mean() <= found.high, found.high - found.low))
        equal = [intervals(study(arm, arm), labelled, metric=metric, biased=True) for arm in singles]
        fooled = [(own.estimate, differ(own), differ(found), ships(found)) for own, found in equal]
        rows.append((metric, share, *np.mean(held, axis=0), *np.mean(fooled, axis=0)))
    columns = ["metric", "labelled", "coverage", "width", "bias", "judge differs", "corrected differs", "ships"]
    table = pd.DataFrame(rows, columns=columns)
    table["ships"] = table["ships"].where(table["metric"] == "correctness")  # which is what the plan reads
    print(table.round(3).to_string(index=False, na_rep=""), flush=True)

    exact = (np.subtract(*study(arm, arm))[..., 0].mean(axis=1) for arm in singles * 4)
    shipped = [ships(mean_interval(deltas, bounds=(-1, 1))) for deltas in exact]
    print(f"\nAn equal candidate ships, with exact scores: {np.mean(shipped):.1%}")
    print("\nA candidate that puts right 70% of its base's wrong answers ships, by the number of labels:")
    for labels in (2, 24, 48, 96, 192, 288):
        studies = (study(arm, arm, gain=0.7) for arm in singles[: given.draws // 6])
        shipped = [ships(intervals(one, labels // 2, metric="correctness", biased=False)[1]) for one in studies]
        print(f"{labels:5} {np.mean(shipped):.0%}")


if __name__ == "__main__":
    main()
