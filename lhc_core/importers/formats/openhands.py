"""OpenHands' events, from its SDK or in its earlier form: a list, a file for each, or a benchmark's output.jsonl."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lhc_core.importers.dialects import JOINS
from lhc_core.importers.fields import RAW, BadRecord
from lhc_core.importers.files import File, Format, Options, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import text_of
from lhc_core.importers.usage import tokens
from lhc_core.store.jsonl import Record

_STATE = "base_state.json"
_SENT = ("temperature", "top_p", "top_k", "max_output_tokens", "reasoning_effort", "base_url")
_NOT_CALLS = ("change_agent_state", "recall", "null", "condensation", "condensation_request")
_THE_AGENTS = ("maximum iteration", "MaxIterations", "stuck in a loop", "maximum budget", "ContextWindow")


def _is_event(event: Any) -> bool:
    if not isinstance(event, dict):
        return False
    return str(event.get("kind")).endswith("Event") or ("source" in event and bool(event.keys() & {"args", "extras"}))


def _recognises(file: File) -> bool:
    return "id" in file.keys and bool(file.keys & {"kind", "source"}) and _is_event(next(file.values())[1])


def _conversation(file: File) -> Path:
    """A conversation is one file, or a folder that holds events/, with a file for each."""
    apart = file.path.resolve().parent.name == "events" and file.suffix == ".json" and file.head.startswith("{")
    return file.path.resolve().parents[1] if apart else file.path


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    for run in common.runs_by(own, lambda file: _conversation(file).parent):
        firsts = {_conversation(part): part for part in run.parts if _conversation(part) != part.path}
        states = [state for part in firsts.values() for state in part.beside(_STATE, up=1)]
        yield replace(run, parts=(*run.parts, *states))


def _records(file: File, options: Options) -> Records:
    conversations = defaultdict(list)
    states = {part.path.resolve().parent: part for part in file.parts if part.path.name == _STATE}
    for part in sorted(file.parts or [file], key=lambda part: (len(part.name.partition(".")[0]), part.name)):
        if part.path.name != _STATE:
            conversations[_conversation(part)].append(part)
    for place, parts in sorted(conversations.items()):
        state, events = states[place].value() if place in states else {}, [e for _, e in common.values_of(parts)]
        record = {
            "episode": File(place).name,
            "history": events,
            "metadata": {"llm": dig(state, "agent.llm"), "max_iterations": state.get("max_iterations")},
            "metrics": next(iter((dig(state, "stats.usage_to_metrics") or {}).values()), None),
        }
        yield parts[0].label, next((event for event in events if isinstance(event, BadRecord)), record)


def convert(raw: Record) -> Record:
    events = raw.get("history") or raw.get("events")
    failed_early = "history" in raw and not events and {"instance_id", "metadata", "error"} <= raw.keys()
    if not failed_early and not (isinstance(events, list) and events and _is_event(events[0])):
        return raw
    messages: list[Record] = []
    events, dropped = events or [], []
    for event in _grouped(events):
        if event.get("kind") == "Condensation" or event.get("action") == "condensation":
            step = 1 + sum(m["role"] == "assistant" and not m.get(JOINS) for m in messages)
            dropped.append({"step": step, "detail": "earlier events were condensed", "cause": "scaffold"})
        messages += _sdk(event) if "kind" in event else _earlier(event)
    fatal = [f"{e.get('code')}: {e.get('detail')}" for e in events[-3:] if e.get("kind") == "ConversationErrorEvent"]
    error = text_of(raw.get("error")) or next(iter(fatal), "")
    own = any(text in error for text in _THE_AGENTS)
    metadata, metrics = raw.get("metadata") or {}, raw.get("metrics") or {}
    llm, usage = metadata.get("llm") or metadata.get("llm_config") or {}, metrics.get("accumulated_token_usage")
    limits = common.plain_settings({"max_iterations": metadata.get("max_iterations")})
    identity = common.served(llm.get("model"), {key: llm.get(key) for key in _SENT}, backend="litellm", harness=limits)
    resolved = dig(raw, "report.resolved")
    return {
        "model": llm.get("model"),
        "scaffold": "OpenHands",
        "cost": metrics.get("accumulated_cost"),
        "latency": common.seconds(events[0].get("timestamp"), events[-1].get("timestamp")) if events else None,
        **tokens([usage]),
        **({} if resolved is None else {"success": resolved, **common.by_program("SWE-bench's tests")}),
        "settings_of_arm": identity | {"scaffold": "OpenHands", "system_prefix": None} if llm else {},
        **{key: value for key, value in raw.items() if key not in ("history", "events", "attempt")},
        "messages": messages,
        "dropped_context": dropped,
        "stop_reason": f"agent limit: {error[:100]}" if own else None,
        "error": None if own else error or None,
        RAW: raw,
    }


def _grouped(events: list[Record]) -> Iterator[Record]:
    """Each event with the id of its call. The actions of one reply of the model are one turn."""
    calls: dict[Any, Any] = {}
    last = None
    for event in events:
        reply = event.get("llm_response_id") or dig(event, "tool_call_metadata.model_response.id")
        acts = event.get("kind") == "ActionEvent" or "action" in event
        own = event.get("tool_call_id") or dig(event, "tool_call_metadata.tool_call_id")
        call = calls[event.get("id")] = (
            own or calls.get(event.get("action_id", event.get("cause", ""))) or event.get("id")
        )
        yield {**event, "call": str(call), "joins": acts and bool(reply) and reply == last}
        last = reply if acts else last


def _turn(event: Record, thought: Any, name: Any, arguments: Any) -> Record:
    call = {"id": event["call"], "name": name, "arguments": arguments}
    turn = {"role": "assistant", "content": thought, "reasoning": event.get("reasoning_content"), "tool_calls": [call]}
    return turn | {JOINS: event["joins"]}


def _sdk(event: Record) -> list[Record]:
    kind, result = event["kind"], {"role": "tool", "tool_call_id": event["call"], "name": event.get("tool_name")}
    if kind == "MessageEvent":
        return [event["llm_message"]]
    if kind == "SystemPromptEvent":
        return [{"role": "system", "content": event.get("system_prompt")}]
    if kind == "ActionEvent":
        action = {key: value for key, value in (event.get("action") or {}).items() if key != "kind"}
        arguments = dig(event, "tool_call.arguments") or dig(event, "tool_call.function.arguments") or action
        return [_turn(event, event.get("thought"), event["tool_name"], arguments)]
    if kind == "ObservationEvent":
        seen = event["observation"]
        failed = bool(seen.get("is_error") or seen.get("exit_code"))
        return [result | {"content": seen.get("content", seen.get("output", seen)), "is_error": failed}]
    if kind in ("UserRejectObservation", "AgentErrorEvent"):
        return [result | {"content": event.get("rejection_reason") or event.get("error"), "is_error": True}]
    return []


def _earlier(event: Record) -> list[Record]:
    action, given = event.get("action"), dict(event.get("args") or {})
    if action in ("message", "system"):
        role = "system" if action == "system" else "assistant" if event["source"] == "agent" else "user"
        return [{"role": role, "content": given.get("content", event.get("message"))}]
    if action and action not in _NOT_CALLS and event["source"] == "agent":
        return [
            _turn(event, given.pop("thought", None), dig(event, "tool_call_metadata.function_name") or action, given)
        ]
    if event.get("observation") not in (None, "null", "agent_state_changed", "recall"):
        failed = event["observation"] == "error" or bool(
            dig(event, "extras.metadata.exit_code") or dig(event, "extras.exit_code")
        )
        return [{"role": "tool", "tool_call_id": event["call"], "content": event.get("content"), "is_error": failed}]
    return []


FORMAT = Format(
    common.JSON, _recognises, _records, convert=convert, gather=_gather, as_written=common.when_mapped, name="OpenHands"
)
