"""Time and memory to load 100,000 responses and compare two arms, from a run folder, a table and scorecards.

python benchmarks/large_comparison.py
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import lhc_core as lhc

ARMS, TASKS, GAPS, TRIALS = ("a", "b", "c", "d"), 1250, ("none", "placeholder", "neutral", "current"), 5


def write_sources(folder: Path) -> None:
    """Made-up responses of about 500 characters, with made-up scores."""
    from lhc_core.importers.exporting import export_scorecards
    from lhc_core.store.jsonl import writing

    rng = random.Random(0)
    words = [f"word{n}" for n in range(2000)]
    with writing(folder / "run", kind="sweep") as writer:
        writer.append("sessions", {"id": "made-up", "judge": "rules"})
        writer.append("judges", {"name": "rules", "identity": {"model": "rules"}})
        for arm in ARMS:
            writer.append("arms", {"name": arm, "identity": {"model": arm}})
        for key, (arm, task, gap, trial) in enumerate(product(ARMS, range(TASKS), GAPS, range(1, TRIALS + 1))):
            cell = {"arm": arm, "task": f"task{task}", "category": "made-up", "gap": gap, "trial": trial}
            text = " ".join(rng.choices(words, k=60))
            writer.append("responses", {"id": str(key), **cell, "status": "answered", "response": text})
            right, aware = rng.getrandbits(1), rng.getrandbits(1)
            scores = {"correctness": right, "meta_awareness": aware, "score": right + aware}
            writer.append(
                "judgements", {"response_id": str(key), "judge": "rules", "repeat": 0, "status": "ok", **scores}
            )
    run = lhc.load(folder / "run")
    run.scores.to_csv(folder / "scores.csv", index=False)
    export_scorecards(run, folder / "scorecards")


def measure(path: Path) -> None:
    start = time.perf_counter()
    run = lhc.load(path)
    lhc.compare(run, "a", "b")
    lhc.leaderboard(run, by="gap")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds = f"{time.perf_counter() - start:.1f} s ({time.process_time():.1f} s of CPU)"
    print(f"{path.name}: {len(run.scores):,} responses, {seconds}, {peak:.0f} MiB")


if __name__ == "__main__":
    if sys.argv[1:]:
        {"write": write_sources, "measure": measure}[sys.argv[1]](Path(sys.argv[2]))
    else:  # each step in a process of its own, so that the peak memory is that step's
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([sys.executable, __file__, "write", scratch], check=True)
            for name in ("run", "scores.csv", "scorecards"):
                subprocess.run([sys.executable, __file__, "measure", str(Path(scratch, name))], check=True)
