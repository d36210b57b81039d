"""What a real model scores on the generated tasks of each difficulty, with no gap.

    python benchmarks/task_difficulty.py OUT [--tasks 9] [--model HuggingFaceTB/SmolLM3-3B]

The three difficulties go into one data file, so that the model is loaded once. Run it again to resume.
"""

import argparse
import json
from pathlib import Path

import lhc_core as lhc
from lhc_core.tasks.templates import DIFFICULTIES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("--tasks", type=int, default=9, help="of each difficulty")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
options = parser.parse_args()

rounds = zip(*(lhc.generate_tasks(options.tasks, difficulty=name) for name in DIFFICULTIES), strict=True)
rows = [
    {"messages": task.messages(), "category": task.difficulty}
    | task.model_dump(include={"id", "answer", "wrong_answers", "template"})
    for tasks in rounds
    for task in tasks
]
options.out.mkdir(parents=True, exist_ok=True)
(suite := options.out / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
arm = {"model": options.model, "serve": "local", "system_prefix": "/no_think", "temperature": 0, "max_tokens": 40}
study = {"suite": suite, "gaps": ["none"], "trials": 1, "concurrency": 16, "arms": {"model": arm}}
print(lhc.leaderboard(lhc.sweep(study, out=options.out / "run"), by="category", metric="correctness"))
