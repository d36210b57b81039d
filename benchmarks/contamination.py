"""Time and memory of `lhc overlap` on a generated corpus: python benchmarks/contamination.py [--records N].

The records' sentences come from the standard library's docstrings, with words of the suite mixed in so that few can be
dismissed at a glance. Some have a 6,000-token gap. Three tasks are planted, and no other should be flagged.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from lhc_core._util.workspace import bundled
from lhc_core.tasks.gaps import make_gap
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import load_suite


def write_corpus(path: Path, tasks: list[Task], records: int, long_share: float) -> list[str]:
    rng = random.Random(0)
    source = " ".join(
        " ".join(file.read_text(errors="replace").split())
        for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    )
    suite_words = " ".join(turn.content for task in tasks for turn in task.setup).split()
    sentences = [
        f"{sentence} {' '.join(rng.choices(suite_words, k=3))}."
        for sentence in re.findall(r"[A-Z][a-z]* [a-z ,']{40,200}(?=\.)", source)
    ]

    def exchanges(count: int) -> list[dict[str, str]]:
        return [
            {"role": role, "content": " ".join(rng.choices(sentences, k=rng.randint(2, 6)))}
            for role in ("user", "assistant") * count
        ]

    planted = dict(zip(rng.sample(range(records), 3), rng.sample(tasks, 3), strict=True))
    with path.open("w") as file:
        for number in range(records):
            gap = []
            if rng.random() < long_share:
                gap = make_gap("current", str(number), 6000) if number % 2 else exchanges(32)
            messages = planted[number].messages(gap) if number in planted else exchanges(1) + gap + exchanges(1)
            record = [
                {"messages": messages},
                {"prompt": "\n".join(m["content"] for m in messages[:-1]), "completion": messages[-1]["content"]},
                {"text": "\n".join(f"{m['role']}: {m['content']}" for m in messages)},
            ][max(0, number % 5 - 2)]
            file.write(json.dumps({"id": f"record-{number}", **record}) + "\n")
    return sorted(task.id for task in planted.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--long-share", type=float, default=0.2, help="share of records with a 6,000-token gap")
    parser.add_argument("--suite", default=str(bundled("tasks/coherence")))
    options = parser.parse_args()
    tasks = load_suite(options.suite).tasks
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "train.jsonl")
        planted = write_corpus(corpus, tasks, options.records, options.long_share)
        command = [sys.executable, "-m", "lhc_core", "overlap", options.suite, str(corpus)]
        start = time.perf_counter()
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{options.records:,} records, {corpus.stat().st_size / 1e6:,.0f} MB, {len(tasks)} tasks")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{wall:.1f} s wall, {usage.ru_utime + usage.ru_stime:.1f} s CPU, {peak:.0f} MB peak")
    print(f"planted {planted}\nflagged {sorted(re.findall(r'^(.+): contaminated', report, re.MULTILINE))}")


if __name__ == "__main__":
    main()
