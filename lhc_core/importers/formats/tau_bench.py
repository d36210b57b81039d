"""tau-bench's results (github.com/sierra-research/tau-bench)."""

import json
from typing import Any

from lhc_core._util.hashing import digest
from lhc_core.importers import fields
from lhc_core.importers.files import Format
from lhc_core.importers.formats import common
from lhc_core.store.jsonl import Record


def _convert(raw: Record) -> Record:
    if not ({"task_id", "reward", "traj"} <= raw.keys() and isinstance(info := raw.get("info"), dict)):
        return raw
    reward = fields.number(raw["reward"], "reward", most=1)
    # tau-bench's own test of success
    record: dict[str, Any] = {**raw, "success": None if reward is None else reward >= 1 - 1e-6}
    record = common.by_program("tau-bench's reward") | record
    if "error" in info:  # its runner writes a reward of 0 for an episode that raised an exception
        record |= {"status": "error", "error": info["error"]}
    if isinstance(task := info.get("task"), dict) and isinstance(actions := task.get("actions"), list):
        record |= {
            "gold_actions": len(actions),
            "task_hash": digest(str(task.get("instruction")))[:12],  # every domain numbers its tasks from 0
            "expected": "The reference solution: "
            + json.dumps({"calls": actions, "tells the user": task.get("outputs") or []}, default=str),
            "expected_actions": actions,
            "checks": _checks(info.get("reward_info")),
        }
    return record


def _checks(reward: Any) -> list[Record]:
    """Where a task has outputs, tau-bench records only those, though the database counts as well."""
    if not isinstance(reward, dict) or not isinstance(found := reward.get("info"), dict):
        return []
    outputs = found["outputs"] if isinstance(found.get("outputs"), dict) else {}
    state = [{"name": "database", "passed": found["r_actions"], "kind": "state"}] if "r_actions" in found else []
    return [*state, *({"name": name, "passed": told, "kind": "output"} for name, told in outputs.items())]


FORMAT = Format(convert=_convert, name="tau-bench")
