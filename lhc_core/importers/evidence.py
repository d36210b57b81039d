"""What a record says of why it failed: the expected actions, and the harness's checks. See `Trajectory`.

A log may use these names for something else, such as a count. That is no reason to lose the episode, so what cannot be
read whole is unknown: half a list of expected actions would make the agent's other calls look like mistakes.
"""

import json
from typing import Any

from lhc_core.importers import fields
from lhc_core.importers.messages import text_of
from lhc_core.store.jsonl import Record


def read_evidence(record: Record) -> Record:
    tools = said if isinstance(said := _parsed(record.get("state_changing")), dict) else {}
    return {
        "expected_actions": _each(record.get("expected_actions"), _action),
        "checks": _each(record.get("checks"), _check) or [],
        "state_changing": {str(tool): writes for tool, writes in tools.items() if isinstance(writes, bool)},
    }


def _parsed(value: Any) -> Any:
    try:
        return fields.nested(value, "")
    except fields.BadRecord:
        return value


def _each(value: Any, read: Any) -> list[Record] | None:
    if not isinstance(items := _parsed(value), list):
        return None
    found = [read(item) for item in items]
    return None if None in found else json.loads(json.dumps(found, default=str))


def _action(item: Any) -> Record | None:
    item = {"name": item} if isinstance(item, str) else item
    if not isinstance(item, dict):
        return None
    call = item["function"] if isinstance(item.get("function"), dict) else item
    name = call.get("name", call.get("tool"))
    arguments = _parsed(next((call[key] for key in ("arguments", "kwargs", "args", "input") if key in call), None))
    if not isinstance(name, str) or not isinstance(arguments, dict | None):
        return None
    compare = item.get("compare") if arguments is not None else []
    return {"name": name, "arguments": arguments or {}, "compare": compare if isinstance(compare, list) else None}


def _check(item: Any) -> Record | None:
    if not isinstance(item, dict) or "name" not in item or (passed := item.get("passed")) is None:
        return None
    return {
        "name": text_of(item["name"]),
        "passed": bool(fields.truth(passed) or passed == 1),
        "kind": text_of(item.get("kind")) or "assertion",
        "detail": text_of(item.get("detail")),
    }
