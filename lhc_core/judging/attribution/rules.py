"""The rules that read one episode alone, and the verdict from an episode's signs. `signs.py` has the other rules.

The log proves that each of these things happened in a failed episode. It cannot prove that the failure came of it.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from lhc_core.judging.attribution.prompt import UNATTRIBUTED
from lhc_core.judging.attribution.transcript import Passage, Redact, is_error, passages, redacted
from lhc_core.stats.detectors import LoopDetector, call_key
from lhc_core.store.episodes import Trajectory, step_numbers
from lhc_core.store.jsonl import Record

VERSION = "2"  # goes up whenever a rule changes
PROVEN = "logged mistake"  # the one rule whose sign is known to have failed the episode
QUOTED, LONGEST_REASON, LONGEST_CAUSE = 200, 600, 160  # characters
_ACKNOWLEDGES = re.compile(
    r"\b(error|fail|unable|cannot|(can|could|did|was|is)( ?not|n?['’]t)|not (found|available|possible|enough)|denied"
    r"|sorry|apolog|unfortunate|problem|issue|invalid|insufficient)",
    re.IGNORECASE,
)


class Exchange(NamedTuple):
    """A tool call, and its result if the log has one."""

    step: int
    tool: str
    key: Hashable
    asked: int  # the two messages, by their place from 1
    answered: int | None
    result: str | None
    failed: bool


class Sign(NamedTuple):
    step: int
    message: int
    rule: str
    category: str | None  # one of HORIZON's, only where the sign implies it
    reason: str
    cause: str = ""  # the same for all failures of a kind. It follows "20 failures", and is the rule's name if empty

    @property
    def named(self) -> str:
        return self.cause or f"showed {self.rule}"


def exchanges(trajectory: Trajectory) -> list[Exchange]:
    found: list[Exchange] = []
    waiting: list[tuple[str, int]] = []  # the id and the index of each call of this turn that has no result yet
    messages = trajectory.messages
    for place, (step, message) in enumerate(zip(step_numbers(messages), messages, strict=True), 1):
        if message["role"] == "assistant":
            waiting = []
            for call in message.get("tool_calls", ()):
                tool, arguments = call["function"]["name"], call["function"]["arguments"]
                waiting.append((call["id"], len(found)))
                found.append(Exchange(step, tool, call_key(tool, arguments), place, None, None, False))
        elif message["role"] == "tool" and waiting:
            _, index = waiting.pop(next((n for n, w in enumerate(waiting) if w[0] == message["tool_call_id"]), 0))
            found[index] = found[index]._replace(answered=place, result=message["content"], failed=is_error(message))
    return found


def logged_signs(trajectory: Trajectory, calls: list[Exchange], texts: list[Passage]) -> list[Sign]:
    """What happened at a step, in any order. A logged mistake already says whether lost context was to blame."""
    blamed = list(_mistakes(trajectory, texts)) or _drops(trajectory, texts)
    return [*_disturbances(trajectory, calls, texts), *blamed, *_loops(calls)]


def attribute_by_rules(trajectory: Trajectory, signs: Sequence[Sign], redact: Redact) -> Record:
    """The first of `signs` is primary."""
    if not signs:
        reason = (
            "No rule found anything, in the log's events, its checks, the expected actions or a success at the task."
        )
        return {"status": UNATTRIBUTED, "reason": reason}
    first = signs[0]
    return {
        "status": "attributed",
        **first._asdict(),
        "others": list(dict.fromkeys(sign.category for sign in signs if sign.category not in (None, first.category))),
        "cause": clipped(redact(first.named), LONGEST_CAUSE),
        "reason": clipped(redact(first.reason), LONGEST_REASON),
        "quotation": passages(redacted(trajectory, redact))[first.message - 1].text.strip()[:QUOTED],
    }


def clipped(text: str, most: int) -> str:
    """Only after redaction, which could miss half a name."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _agent_turn(texts: list[Passage], step: int) -> Passage:
    """An event may be logged for a step that was never taken; it then falls on the last one."""
    return [passage for passage in texts if passage.by_agent and passage.step <= step][-1]


def _disturbances(trajectory: Trajectory, calls: list[Exchange], texts: list[Passage]) -> Iterator[Sign]:
    for event in trajectory.disturbances:
        turn = _agent_turn(texts, event["step"])
        touched = [call for call in calls if call.step == event["step"] and event.get("tool") in (None, "", call.tool)]
        broken = [call for call in touched if call.failed]
        redone = {call.key for call in calls if call.step > turn.step and call.answered and not call.failed}
        if broken and all(call.key in redone for call in broken):
            continue  # the agent tried again, and it worked
        place = next((call.answered for call in broken or touched if call.answered), turn.message)
        what = ": ".join(filter(None, [event.get("kind"), event.get("detail")])) or "no detail was logged"
        reason, cause = f"A disturbance was injected ({what}).", "met an injected disturbance"
        yield Sign(turn.step, place, "disturbance", "environment disturbance", reason, cause)


def _mistakes(trajectory: Trajectory, texts: list[Passage]) -> Iterator[Sign]:
    for event in trajectory.logged_mistakes:
        turn, category = _agent_turn(texts, event["step"]), str(event.get("category") or "") or None
        cause = "made a mistake that could not be undone" + f" ({category})" * bool(category)
        yield Sign(
            turn.step, turn.message, PROVEN, category, str(event.get("detail") or "No detail was logged."), cause
        )


def _drops(trajectory: Trajectory, texts: list[Passage]) -> Iterator[Sign]:
    for event in trajectory.dropped_context:
        if event.get("cause") != "scaffold":
            turn, what = _agent_turn(texts, event["step"]), event.get("detail") or "no detail was logged"
            reason = f"From this step on, the agent could not see all that had happened ({what})."
            yield Sign(
                turn.step, turn.message, "dropped context", "memory limitation", reason, "lost part of the context"
            )


def _loops(calls: list[Exchange]) -> Iterator[Sign]:
    """The loop rule, with the result as part of the key: to poll, or to test again after an edit, is no loop."""
    detector = LoopDetector()
    for end, call in enumerate(calls, 1):
        if detector.update_key((call.key, call.result)):
            recent = calls[max(0, end - detector.window) : end]
            repeat = [other for other in recent if (other.key, other.result) == (call.key, call.result)][1]
            times = sum((other.key, other.result) == (call.key, call.result) for other in calls)
            reason = f"The agent called {call.tool} {times} times with the same arguments and the same result."
            yield Sign(
                repeat.step, repeat.asked, "loop", "planning error", reason, f"went round in a loop on {call.tool}"
            )
            return


def ignored_errors(trajectory: Trajectory, calls: list[Exchange]) -> Iterator[Sign]:
    last = {call.tool: call for call in calls}
    for call in sorted(last.values(), key=lambda call: call.step):
        if call.failed and call.answered:
            later = [message for message in trajectory.messages[call.answered :] if message["role"] == "assistant"]
            if later and not any(_ACKNOWLEDGES.search(f"{m['content']} {m.get('reasoning', '')}") for m in later):
                reason = f"{call.tool} failed. The agent went on, never called it again, and never spoke of a problem."
                cause = f"ignored an error from {call.tool}"
                yield Sign(call.step, call.answered, "ignored tool error", "false assumption", reason, cause)
