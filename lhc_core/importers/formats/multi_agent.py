"""Group chats that name their speakers, as AutoGen writes them and as Who&When keeps them.

Their roles are those that one agent saw, so every other agent is a "user". Here each agent's message is a step.
"""

import re
from typing import Any

from lhc_core.importers.fields import RAW
from lhc_core.importers.files import File, Format, Options, Records
from lhc_core.importers.formats import common
from lhc_core.importers.messages import ROLES
from lhc_core.store.jsonl import Record

_PEOPLE = re.compile(r"human|user|admin|customer", re.IGNORECASE)
_TOOLS = re.compile(r"terminal|executor", re.IGNORECASE)
_OURS = {"question_ID": "task", "is_correct": "success", "is_corrected": "success"}


def _is_chat(messages: Any) -> bool:
    return (
        isinstance(messages, list) and bool(messages) and all(isinstance(m, dict) and "content" in m for m in messages)
    )


def _convert(raw: Record) -> Record:
    key = next((key for key in ("messages", "history", "chat_history") if key in raw), None)
    messages: Any = raw.get(key or "")
    if key == "messages":  # only where it cannot be one assistant talking to people
        last = messages[-1] if isinstance(messages, list) and messages else None
        if not isinstance(last, dict) or "name" not in last or not _is_chat(messages):
            return raw
        spoken = [m for m in messages if m.get("role") in ("user", "assistant")]
        others = {str(m.get("name")) for m in spoken if m["role"] == "user" and not _PEOPLE.search(str(m.get("name")))}
        if len(others) < 2 or not all(m.get("name") for m in spoken if m["role"] == "assistant"):
            return raw
    elif not _is_chat(messages) or raw.keys() & {"traj", "trajectory", "conversation"}:
        return raw
    record = {_OURS.get(name, name): value for name, value in raw.items() if name != key}
    expected = {"expected": f"The answer: {raw['ground_truth']}"} if "ground_truth" in raw else {}
    return {**expected, **record, "messages": [_with_role(message) for message in messages or ()], RAW: raw}


def _with_role(message: Record) -> Record:
    role = str(message.get("role"))
    speaker = message.get("name") if role.lower() in ROLES else message.get("name") or message.get("role")
    if not isinstance(speaker, str) or ROLES.get(role.lower()) in ("system", "tool"):
        return message
    ran = _TOOLS.search(speaker) or str(message["content"]).startswith("exitcode: ")
    role = "tool" if ran else "user" if _PEOPLE.search(speaker) else "assistant"
    return {**message, "role": role, "name": speaker}


def _records(file: File, options: Options) -> Records:
    return common.values_of(file.parts or [file])


FORMAT = Format(
    (".json",),
    lambda file: file.has("history", "question_ID"),
    _records,
    convert=_convert,
    gather=common.by_folder,
    as_written=common.when_mapped,
    name="a multi-agent log",
)
