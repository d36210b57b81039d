"""Time and memory to load 23,392 episodes of 30 steps and compute every reliability metric.

python benchmarks/episodes_scale.py [--result-chars 400] [--form jsonl|jsonl.gz|json]
"""

import argparse
import gzip
import json
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

EPISODES, STEPS, TASKS = 23_392, 30, 396
TOOLS = ("search", "open", "read", "edit", "run", "test", "note", "list")


def synthetic(result_chars: int) -> Iterator[dict[str, Any]]:
    """Ten models under two scaffolds, on tasks in three domains and four buckets, three times each."""
    rng = random.Random(0)
    filler = " ".join(f"word{rng.randrange(5000)}" for _ in range(20_000))
    for trial, model, scaffold, task in islice(
        product((1, 2, 3), range(10), ("react", "notes"), range(TASKS)), EPISODES
    ):
        messages: list[dict[str, Any]] = [{"role": "user", "content": f"Do task {task}."}]
        for step in range(STEPS):
            function = {"name": rng.choice(TOOLS), "arguments": f'{{"item": {rng.randrange(6)}, "path": "src/{task}"}}'}
            start = rng.randrange(len(filler) - result_chars)
            messages += [
                {"role": "assistant", "content": "Next.", "tool_calls": [{"id": f"c{step}", "function": function}]},
                {"role": "tool", "tool_call_id": f"c{step}", "content": filler[start : start + result_chars]},
            ]
        done = [rng.random() < 0.97 - 0.05 * (task % 4) - 0.01 * model for _ in range(4)]
        yield {
            **{"arm": f"m{model}-{scaffold}", "model": f"m{model}", "scaffold": scaffold, "task": task, "trial": trial},
            **{"domain": f"d{task % 3}", "minutes": (3, 15, 60, 200)[task % 4], "success": all(done)},
            "subtasks": [{"weight": weight, "done": state} for weight, state in enumerate(done, 1)],
            "messages": messages,
        }


def write(path: Path, result_chars: int) -> None:
    array = path.suffix == ".json"
    with gzip.open(path, "wt", compresslevel=1) if path.suffix == ".gz" else path.open("w") as file:
        for number, record in enumerate(synthetic(result_chars)):
            file.write(("," if number else "[") * array + json.dumps(record) + "\n")
        file.write("]" * array)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--result-chars", type=int, default=400, help="the length of each tool result")
    parser.add_argument("--form", choices=["jsonl", "jsonl.gz", "json"], default="jsonl")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / f"log.{options.form}", options.result_chars)
        began, cpu = time.perf_counter(), time.process_time()
        import lhc_core as lhc
        from lhc_core.analysis.reliability.lengths import audit_episodes
        from lhc_core.analysis.reliability.report import reliability_report

        episodes = lhc.load_episodes(path)
        loaded, cpu_loaded = time.perf_counter(), time.process_time()
        report = reliability_report(episodes)
        audit_episodes(episodes)
        print(f"{len(episodes):,} episodes, {path.stat().st_size / 1e6:,.0f} MB as {options.form}")
    if report.missing:
        sys.exit(f"not computed: {report.missing}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"load: {loaded - began:.1f} s ({cpu_loaded - cpu:.1f} s of CPU), imports included")
    print(f"metrics and audit: {time.perf_counter() - loaded:.1f} s ({time.process_time() - cpu_loaded:.1f} s of CPU)")
    print(f"peak memory: {peak / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
