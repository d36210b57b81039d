"""The one parser of judges' replies. Only a final verdict counts, and never one that the judge is quoting."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lhc_core._util.hashing import derive_seed, digest
from lhc_core.models.client import Client, Reply, with_prefix
from lhc_core.tasks.schema import Message

ATTEMPTS = 3
NO_VERDICT = "no valid verdict"  # how a stored reason begins, in every release

T = TypeVar("T")
_OPENING = re.compile(r'\{\s*"')
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Verdict(Generic[T]):
    value: T | None  # None when no valid verdict came
    problem: str | None
    replies: list[Reply]

    def usage(self) -> dict[str, Any]:
        """What asking cost, and the judge's last words, for the stored record."""
        answered = [reply for reply in self.replies if reply.status != "error"]
        return {
            "calls": len(answered),
            "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in answered) or None,
            "completion_tokens": sum(reply.completion_tokens or 0 for reply in answered) or None,
            "reply": answered[-1].text if answered else None,
            "served_model": answered[-1].served_model if answered else None,
            "adjustments": answered[-1].adjustments if answered else None,
        }


def quote(text: str, name: str) -> str:
    """Untrusted text between two markers that it cannot contain, since they hold its own hash."""
    mark = f"{name} {digest(text)[:12]}"
    return f"<<<BEGIN {mark}>>>\n{_SURROGATE.sub(chr(0xFFFD), text)}\n<<<END {mark}>>>"


async def ask_for_verdict(
    client: Client,
    messages: Sequence[Message],
    validate: Callable[[dict[str, Any]], T],
    *,
    seed: int,
    quoted: str = "",
) -> Verdict[T]:
    """Ask until `validate` accepts the reply's final JSON object. Its ValueError is told to the judge.

    `quoted` is the untrusted material in `messages`.
    """
    asked = messages = with_prefix(messages, client.spec.system_prefix)
    replies: list[Reply] = []
    for attempt in range(ATTEMPTS):
        reply = await client.complete(asked, seed=derive_seed(seed, attempt))
        replies.append(reply)
        if reply.status == "error":
            return Verdict(None, f"the request to the judge failed: {reply.error}", replies)
        try:
            if reply.finish_reason == "length":
                raise ValueError("the reply was cut off at the judge's max_tokens")
            return Verdict(validate(final_object(reply.text or "", quoted)), None, replies)
        except ValueError as error:
            problem = str(error)
        said = _SURROGATE.sub(chr(0xFFFD), (reply.text or "(no reply)")[-2000:])
        again = f"That cannot be used: {problem}. Reply with only the JSON object that was asked for."
        asked = [*messages, {"role": "assistant", "content": said}, {"role": "user", "content": again}]
    return Verdict(None, f"{NO_VERDICT} in {ATTEMPTS} replies: {problem}", replies)


def final_object(text: str, quoted: str = "") -> dict[str, Any]:
    """The JSON object that a reply concludes with, or a ValueError that says why there is none."""
    found = list(_objects(text))
    if not found:
        raise ValueError("it holds no JSON object")
    value, start, end = found[-1]
    before, after = text[:start], text[end:]
    has_before = bool(re.sub(r"```\w*\s*\Z", "", before).strip())
    has_after = bool(after.strip("`*. \t\r\n"))
    if (has_before or has_after) and any(value == other for other, _, _ in _objects(quoted)):
        raise ValueError("its last JSON object is a quotation from the material")
    if has_after:
        # A closing remark is harmless only after a sole, set-off verdict that it does not go back on.
        set_off = not has_before or after.lstrip().startswith("```")
        revises = re.search("|".join(map(re.escape, ["{", "verdict", *value])), after, re.IGNORECASE)
        if len(found) > 1 or not set_off or revises:
            raise ValueError("it does not end with its verdict")
    return value


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """The outermost JSON objects, with their spans. One that gives a key twice is not a verdict."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_no_repeats)
    position = 0
    while match := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, match.start())
            yield value, match.start(), position
        except json.JSONDecodeError as error:
            position = max(match.end(), error.pos)
        except (ValueError, RecursionError):
            position = match.end()


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return value
