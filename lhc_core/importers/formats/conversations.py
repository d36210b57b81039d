"""A file that is one conversation; and records of `input` and `output`, as the Responses API and LangChain give.

The messages themselves are read by `dialects`.
"""

from itertools import islice
from typing import Any

from lhc_core.importers import fields
from lhc_core.importers.dialects import is_message
from lhc_core.importers.files import File, Format, Options, Records
from lhc_core.importers.formats import common
from lhc_core.importers.messages import normalise, text_of
from lhc_core.store.jsonl import Record

_SENT = ("temperature", "top_p", "max_output_tokens", "reasoning")


def _recognises(file: File) -> bool:
    """A log of many conversations, a message to a line, has an id on each."""
    keys = file.keys
    own = [name for field in ("success", "task", "messages") for name in fields.named(field, keys)]
    ids = any(key.endswith("_id") and key not in ("call_id", "tool_call_id") for key in keys)
    return bool(keys) and not own and not ids and all(is_message(value) for _, value in islice(file.values(), 1))


def _records(file: File, options: Options) -> Records:
    for part in file.parts or [file]:
        messages = [message for _, message in common.values_of([part])]
        bad = next((message for message in messages if isinstance(message, fields.BadRecord)), None)
        yield part.label, bad or {"episode": part.name, "messages": messages}


def _messages(value: Any) -> list[Any] | None:
    items = value.get("messages") if isinstance(value, dict) else value
    return items if isinstance(items, list) and items and all(map(is_message, items)) else None


def _convert(raw: Record) -> Record:
    given = _messages(raw.get("output") or raw.get("outputs"))
    if not (given or _messages(raw.get("items"))):
        return raw
    if any(isinstance(raw[key], list | str) for key in fields.named("messages", raw)):  # a response's is only an id
        return raw
    asked = raw.get("input") or raw.get("inputs") or raw.get("items")
    sent = _messages(asked) or ([{"role": "user", "content": text_of(asked)}] if asked else [])
    # A graph returns the messages that it was given, followed by its own.
    start, known = normalise((given or [])[: len(sent)]), normalise(sent)
    repeats = [(m["role"], m["content"]) for m in start] == [(m["role"], m["content"]) for m in known]
    identity = common.served(raw.get("model"), {key: raw.get(key) for key in _SENT})
    return {
        "system": raw.get("instructions"),
        **({"settings_of_arm": identity} if raw.get("object") == "response" else {}),
        **raw,
        "messages": [*([] if repeats else sent), *(given or ())],
    }


FORMAT = Format(
    common.JSON,
    _recognises,
    _records,
    convert=_convert,
    gather=lambda own, every: common.runs_by(own, lambda file: file.path.parent),
    as_written=common.when_mapped,
    name="a conversation",
)
