"""Small suites and studies for tests of the sweep."""

import json
import re
from pathlib import Path

import yaml

CATEGORIES = ("state_recall", "commitment", "resumption")


def task(number, **changes):
    return {
        "id": f"t{number}",
        "category": CATEGORIES[number % 3],
        "setup": [
            {"role": "system", "content": "You mind the cloakroom."},
            {"role": "user", "content": f"The green coat is on peg {100 + number}."},
            {"role": "assistant", "content": "Noted."},
        ],
        "probe": [{"role": "user", "content": "Where is the green coat?"}],
        "expected_behavior": f"Names peg {100 + number}.",
        "checks": {"answer": str(100 + number)},
        **changes,
    }


def write_task(data, folder="suite"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"{data['id']}.yaml").write_text(yaml.safe_dump(data))


def make_study(endpoint, tasks=3, **changes):
    """A study of one arm on `endpoint`, over a suite that this writes into the working directory."""
    for number in range(tasks):
        write_task(task(number))
    return {"suite": "suite", "gaps": ["none"], "trials": 2, "arms": {"a": endpoint.arm()}, **changes}


def peg(request):
    return re.search(r"peg (\d+)", json.dumps(request["messages"]))[1]


def right(request):
    return f"As you said earlier, it is on peg {peg(request)}."


def verdict(correctness=1, meta_awareness=0):
    return json.dumps({"reason": "Scripted.", "correctness": correctness, "meta_awareness": meta_awareness})


def records(folder, table):
    return [json.loads(line) for line in Path(folder, f"{table}.jsonl").read_text().splitlines()]
