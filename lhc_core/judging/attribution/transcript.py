"""An episode as the text that a judge reads, and the redaction that it passes through first."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core.store.episodes import Trajectory, step_numbers
from lhc_core.tasks.schema import Message

Redact = Callable[[str], str]

_SURROGATE = re.compile("[\ud800-\udfff]")
_FAILED = re.compile(
    r'\s*(\{\s*"error"\s*:\s*["{](?!")|Traceback \(most recent|(\w*Error|error|ERROR|\w*Exception)\s*:)'
)


class Passage(NamedTuple):
    """One message, or a stretch of one."""

    step: int
    message: int  # its place among the episode's messages, from 1
    speaker: str  # as a judge reads it
    text: str
    by_agent: bool = False
    is_error: bool = False  # a tool's result that says it failed


def passages(trajectory: Trajectory) -> list[Passage]:
    numbered = zip(step_numbers(trajectory.messages), trajectory.messages, strict=True)
    return [
        Passage(step, n, _speaker(message), _text(message), message["role"] == "assistant", is_error(message))
        for n, (step, message) in enumerate(numbered, 1)
    ]


def _speaker(message: Message) -> str:
    if message["role"] == "tool":
        return f"{'error from' if is_error(message) else 'result of'} {message['name'][:80] or 'a tool'}"
    role = "agent" if message["role"] == "assistant" else message["role"]
    return f"{role} ({' '.join(message['name'][:80].split())})" if message.get("name") else role


def _text(message: Message) -> str:
    thought = [f"(thinking) {message['reasoning']}"] if message.get("reasoning") else []
    calls = [f"{c['function']['name']}({c['function']['arguments']})" for c in message.get("tool_calls", ())]
    return _SURROGATE.sub("\ufffd", "\n".join(filter(str.strip, [*thought, message["content"], *calls]))) or "(nothing)"


def is_error(message: Message) -> bool:
    """A tool result that the log marks as failed; or, where it marks none, one that opens by saying so."""
    return message["role"] == "tool" and message.get("is_error", bool(_FAILED.match(message["content"])))


def redactor(redact: Redact | None) -> Redact:
    """`redact`, made to stop the work when it fails, so that no text ever goes out unredacted."""
    if redact is not None and not callable(redact):
        raise LhcError(f"is {redact!r}", field="redact", remedy="Give a function from text to text.")

    def guarded(text: str) -> str:
        if redact is None or not text:
            return text
        try:
            result = redact(_unescaped(text))
        except Exception as error:  # its message may hold the very text that was to be hidden
            raise LhcError(f"raised {type(error).__name__}", field="redact", remedy="Fix the function.") from None
        if not isinstance(result, str):
            raise LhcError(f"returned {type(result).__name__}, not text", field="redact", remedy="Return the text.")
        return str(result)

    return guarded


def _unescaped(text: str) -> str:
    """JSON writes é as \\u00e9, and sets the n of \\n against the next word. Either can hide a name from a pattern."""
    short = "/nrt" if text.lstrip().startswith(("{", "[", '"')) else "/"

    def letters(match: re.Match[str]) -> str:
        return match[0] if match[0] == "\\\\" else json.loads(f'"{match[0]}"')

    return re.sub(rf"\\\\|\\[{short}]|(?:\\u[0-9a-fA-F]{{4}})+", letters, text)


def redacted(trajectory: Trajectory, redact: Redact) -> Trajectory:
    """Every text of the trajectory through `redact`, each one whole, before any is split into parts."""

    def clean(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: clean(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [clean(inner) for inner in value]
        # These keys hold our own words, or ids that no judge is shown.
        return redact(value) if isinstance(value, str) and key not in ("role", "type", "id", "tool_call_id") else value

    return replace(trajectory, **clean(vars(trajectory)))
