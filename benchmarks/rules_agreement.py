"""How far the rules judge agrees with the published labels of LHC v0.2, which are a model's (Claude Opus 4.7).

python benchmarks/rules_agreement.py [--split tuning|held-out] [--data ../shared/data]
"""

import argparse
import json
import os
import tarfile
import time
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from lhc_core._util.workspace import bundled
from lhc_core.judging import rules
from lhc_core.tasks.suite import load_suite

SPLITS = {"tuning": ("sweep",), "held-out": ("diagnostic-ember-rerun", "diagnostic-local-qwen")}
BITS = ("correctness", "meta_awareness")


def labels(data: Path, split: str) -> pd.DataFrame:
    """A row for each response of the split: its published bits, and ours."""
    suite = load_suite(data / "lhc-v0.2" / "tasks", checks=bundled("tasks/upstream-checks.yaml"))
    tasks = {task.id: task for task in suite.tasks}
    rows = []
    with tarfile.open(data / "lhc-v0.2" / "published.tar.xz") as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            if member.isfile() and path.parent.name in SPLITS[split]:
                arm, gap, _ = path.stem.split("__")
                for entry in json.load(archive.extractfile(member))["task_scores"]:
                    grade = rules.grade(tasks[entry["task_id"]], entry["response_full"])
                    bits = {bit: entry[bit] for bit in BITS} | {f"rules_{bit}": getattr(grade, bit) for bit in BITS}
                    rows.append({"arm": arm, "gap": gap, "task": entry["task_id"], **bits})
    return pd.DataFrame(rows)


def kappa(counts: np.ndarray) -> float:
    """Cohen's kappa from the four cells of a confusion matrix."""
    table = counts.reshape(2, 2) / counts.sum()
    chance = table.sum(axis=0) @ table.sum(axis=1)
    return float((table.trace() - chance) / (1 - chance))


def agreement(frame: pd.DataFrame, bit: str) -> dict[str, float]:
    """Kappa with a 95% interval that resamples tasks, since the responses to one task share its checks."""
    cells = pd.crosstab(frame["task"], 2 * frame[bit] + frame[f"rules_{bit}"]).reindex(columns=range(4), fill_value=0)
    counts = cells.to_numpy()
    low, high = bootstrap(
        (np.arange(len(counts)),),
        lambda picked: kappa(counts[picked].sum(axis=0)),
        method="percentile",
        vectorized=False,
        rng=0,
    ).confidence_interval
    total = counts.sum(axis=0)
    same = (total[0] + total[3]) / total.sum()
    return {"kappa": kappa(total), "low": low, "high": high, "same": same, "too_kind": total[1], "too_harsh": total[2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=SPLITS, default="tuning")
    parser.add_argument("--data", type=Path, default=os.environ.get("LHC_REFERENCE_DATA", "../shared/data"))
    options = parser.parse_args()
    start = time.process_time()
    frame = labels(options.data, options.split)
    print(f"{options.split}: {len(frame)} responses read and graded in {time.process_time() - start:.1f} s of CPU")
    print(pd.DataFrame({bit: agreement(frame, bit) for bit in BITS}).T.round(3))
    scores = frame.assign(published=frame[list(BITS)].sum(axis=1), rules=frame.filter(like="rules_").sum(axis=1))
    print(scores[scores["gap"] == "current"].groupby(["gap", "arm"])[["published", "rules"]].mean().round(3))


if __name__ == "__main__":
    main()
