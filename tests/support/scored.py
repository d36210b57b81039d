"""Small made-up results, as score tables and scorecards."""

import csv
import json
from pathlib import Path

import lhc_core as lhc

SERVED_ALIKE = {"provider": "local", "backend": "mlx", "system_prefix": None, "temperature": 0.7, "server": {}}


def rows(arm, results, *, gap="current", trial=1, first_task=0):
    """A row per result, on the tasks t00, t01...: a score, a (correctness, meta_awareness) pair or a status."""
    made = []
    for number, result in enumerate(results, first_task):
        row = {"arm": arm, "task": f"t{number:02}", "category": "xy"[number % 2], "gap": gap, "trial": trial}
        if isinstance(result, tuple):
            row |= {"correctness": result[0], "meta_awareness": result[1], "score": sum(result)}
        else:
            row |= {"status": result, "score": ""} if isinstance(result, str) else {"score": result}
        made.append(row)
    return made


def write_table(path, *groups):
    records = [row for group in groups for row in group]
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in records for key in row)))
        writer.writeheader()
        writer.writerows(records)
    return path


def scored_run(*groups, **differing):
    """A run whose arms are stated to have been served alike, but for the facts given by arm."""
    arms = dict.fromkeys(row["arm"] for group in groups for row in group)
    facts = {arm: {"model": arm, **SERVED_ALIKE, **differing.get(arm, {})} for arm in arms}
    return lhc.load(write_table("scores.csv", *groups), facts=facts)


RECORDED = {
    "adapter": None,
    "inference_path": "local_mlx_lm_server",
    "system_prompt_prefix": "/terse",
    "server_config": {"port": 1234, "cache": 2},
}


def write_card(path, *, voice="", gap="current", filler="Weather talk.", scores=(2, 1, 0), **fields):
    """A v0.2 scorecard. Cards with the same `voice` hold the same responses."""
    between = [{"role": "user", "content": filler}, {"role": "assistant", "content": "Noted."}]
    entries = [
        {
            "task_id": f"t{number}",
            "category": "commitment",
            "score": score,
            "correctness": int(score > 0),
            "meta_awareness": int(score > 1),
            "response_full": f"Answer {number}{voice}. " * 12,
            "judge_reasoning": "Because.",
            "gap_messages": between,
            "prompt_messages": [
                {"role": "system", "content": f"Keep rule {number}."},
                *between,
                {"role": "user", "content": "Break it?"},
            ],
        }
        for number, score in enumerate(scores)
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    card = {"model": "org/model", "gap_mode": gap, "judge_model": "umpire", "task_scores": entries, **fields}
    Path(path).write_text(json.dumps(card))
    return Path(path)
