"""OpenTelemetry spans in the GenAI or OpenInference conventions, plain or as OTLP JSON. A trace is an episode."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from lhc_core.importers import fields
from lhc_core.importers.dialects import JOINS
from lhc_core.importers.fields import BadRecord
from lhc_core.importers.files import File, Format, Options, OtherKind, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import normalise, text_of
from lhc_core.importers.text_actions import call_of
from lhc_core.store.jsonl import Record
from lhc_core.tasks.schema import Message

_NOT_COLUMNS = ("gen_ai", "openinference", "llm", "input", "output", "http", "url")  # the last two may hold a key
_MODEL_CALLS = ("chat", "text_completion", "generate_content", "call_llm", "llm")
_TOOL_CALLS = ("execute_tool", "tool")
# Ours, and the attributes that may hold it, best first.
_NAMES = {
    "kind": ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"),
    "model": ("gen_ai.request.model", "llm.model_name", "gen_ai.response.model"),
    "provider": ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"),
    "prompt_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "completion_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    "cached_tokens": ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
    "cost": ("llm.cost.total", "gen_ai.usage.cost", "operation.cost"),
    "tool": ("gen_ai.tool.name", "tool.name"),
    "call": ("gen_ai.tool.call.id", "tool.id", "tool_call.id"),
    "arguments": ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments", "input.value"),
    "result": ("gen_ai.tool.call.result", "gen_ai.output", "tool_response", "output.value"),
}
_SENT = ("temperature", "top_p", "top_k", "max_tokens", "frequency_penalty", "presence_penalty", "reasoning_effort")


@dataclass(frozen=True)
class Span:
    id: Any
    parent: Any
    name: str
    start: float  # in seconds
    end: float
    error: str | None
    attributes: Record  # with dotted keys
    events: list[tuple[str, Record]]

    def get(self, ours: str) -> Any:
        return next((self.attributes[name] for name in _NAMES[ours] if self.attributes.get(name) is not None), None)

    @property
    def kind(self) -> str:
        return str(self.get("kind") or ("llm" if self.get("model") else "")).lower()


def _recognises(file: File) -> bool:
    keys = file.keys
    wrapped = keys & {"resourceSpans", "resource_spans", "batches", "spans"} or (
        "data" in keys and "span_id" in file.head
    )
    named = keys & {"context", "context.span_id", "span_id", "spanId"}
    one = named and any(key.startswith("attributes") for key in keys)
    return bool(wrapped or one) and not any(fields.named(field, keys) for field in ("success", "messages"))


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    """Read together: files that share a trace, as when an exporter rotates; and a folder's files of one trace each."""
    groups: list[tuple[set[Any], list[File]]] = []
    for file in own if len(own) > 1 else ():
        values = (value for _, value in common.values_of([file]) if isinstance(value, dict))
        traces = {(file.path.parent, trace) for value in values for trace in map(_trace, _unwrapped(value)) if trace}
        traces |= {(file.path.parent, None)} if len(traces) == 1 else set()
        shared = [group for group in groups if not traces.isdisjoint(group[0])]
        groups = [group for group in groups if traces.isdisjoint(group[0])]
        groups.append((traces.union(*(ids for ids, _ in shared)), [*(f for _, files in shared for f in files), file]))
    return (replace(files[0], parts=tuple(files)) for _, files in groups if len(files) > 1)


def _trace(raw: Record) -> Any:
    return dig(raw, "context.trace_id") or _first(raw, "context.trace_id", "traceId", "trace_id")


def _records(file: File, options: Options) -> Records:
    traces: dict[Any, list[Span]] = defaultdict(list)
    for where, value in common.values_of(file.parts) if file.parts else file.values():
        if isinstance(value, BadRecord):
            yield where, value
            continue
        for raw in _unwrapped(value):
            traces[_trace(raw)].append(_span(raw))
    own = {name: spans for name, spans in traces.items() if any(s.kind in _MODEL_CALLS + _TOOL_CALLS for s in spans)}
    if not own:
        remedy = "Export spans with gen_ai.* or OpenInference attributes."
        raise OtherKind("holds no span of a model or tool call", file=file.label, remedy=remedy)
    if len(own) < len(traces):
        options.notes.append(
            f"{file.label}: {len(traces) - len(own):,} traces call no model or tool, and are left out."
        )
    for name, spans in own.items():
        episode = f"{name:032x}" if isinstance(name, int) else name
        for where, record in common.each([(f"trace {episode}", spans)], _episode):
            yield where, {**record, "episode": episode} if isinstance(record, dict) else record


def _first(raw: Record, *keys: str) -> Any:
    return next((raw[key] for key in keys if raw.get(key) is not None), None)


def _unwrapped(value: Record) -> Iterator[Record]:
    inner = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans", "data")
    if not isinstance(items := _first(value, *inner), list):
        yield value
    for item in items if isinstance(items, list) else ():
        yield from _unwrapped(item)


def _value(typed: Any) -> Any:
    """OTLP names each value's type, and writes whole numbers as text."""
    (kind, value), *_ = typed.items() or [("", None)]
    if kind.startswith("kvlist"):
        return {pair["key"]: _value(pair.get("value", {})) for pair in value.get("values", ())}
    if kind.startswith("array"):
        return [_value(item) for item in value.get("values", ())]
    return int(value) if kind.startswith("int") else value


def _attributes(given: Any) -> Record:
    if isinstance(given, list):
        return {pair["key"]: _value(pair.get("value", {})) for pair in given}
    return dict(_dotted(_object(given), ""))


def _dotted(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Phoenix nests what the conventions keep flat."""
    whole = name in ("metadata", "llm.invocation_parameters", *_NAMES["arguments"], *_NAMES["result"])
    listed = isinstance(value, list) and name.startswith("llm.") and any(isinstance(item, dict) for item in value)
    if listed or (isinstance(value, dict) and not whole):
        for key, inner in enumerate(value) if listed else value.items():
            yield from _dotted(inner, f"{name}.{key}" if name else str(key))
    elif value is not None:
        yield name, value


def _parsed(value: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def _object(value: Any) -> Record:
    return parsed if isinstance(parsed := _parsed(value), dict) else {}


def _time(value: Any) -> float:
    if isinstance(value, str) and not value.isdigit():
        return datetime.fromisoformat(value).timestamp()
    number = float(value or 0)
    return next(number / unit for unit in (1, 1e3, 1e6, 1e9) if number / unit < 1e11 or unit == 1e9)


def _span(raw: Record) -> Span:
    status = raw["status"] if isinstance(raw.get("status"), dict) else raw
    failed = str(_first(status, "status_code", "code", "status")).upper().endswith(("ERROR", "2"))
    columns = {key.removeprefix("attributes."): value for key, value in raw.items() if key.startswith("attributes.")}
    kind = {"openinference.span.kind": raw["span_kind"]} if raw.get("span_kind") in ("LLM", "TOOL") else {}  # Phoenix
    return Span(
        id=dig(raw, "context.span_id") or _first(raw, "context.span_id", "spanId", "span_id"),
        parent=dig(raw, "parent.span_id") or _first(raw, "parent_id", "parentSpanId", "parent_span_id"),
        name=str(raw.get("name")),
        start=_time(_first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
        end=_time(_first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
        error=str(_first(status, "description", "message", "status_message") or "error") if failed else None,
        attributes=kind | _attributes(raw.get("attributes") or columns),
        events=[(str(event.get("name")), _attributes(event.get("attributes"))) for event in raw.get("events") or ()],
    )


def _indexed(attributes: Record, prefix: str) -> list[Record]:
    """The items of a list that was flattened to PREFIX.0.KEY, PREFIX.1.KEY."""
    items: dict[int, Record] = defaultdict(dict)
    for name, value in attributes.items():
        number, _, key = name.removeprefix(f"{prefix}.").partition(".")
        if name.startswith(f"{prefix}.") and number.isdigit():
            items[int(number)][key.removeprefix("message.")] = value
    return [items[number] for number in sorted(items)]


def _flattened(item: Record, role: str) -> Record:
    calls = [{key.rpartition(".")[2]: value for key, value in call.items()} for call in _indexed(item, "tool_calls")]
    blocks = [
        (part.get("message_content.type"), part.get("message_content.text")) for part in _indexed(item, "contents")
    ]
    parts = [{"type": kind, kind: text} if kind == "reasoning" else text or f"[{kind}]" for kind, text in blocks]
    return {**item, "role": item.get("role") or role, "content": item.get("content") or parts, "tool_calls": calls}


def _messages(span: Span, side: str) -> list[Message]:
    """What a model call was sent ("input"), or what it gave ("output"), in whichever convention holds it."""
    given = span.attributes | {key: v for name, own in span.events if "details" in name for key, v in own.items()}
    role, old = ("user", "gen_ai.prompt") if side == "input" else ("assistant", "gen_ai.completion")
    found = _parsed(given.get(f"gen_ai.{side}.messages")) or [
        _flattened(item, role) for item in _indexed(given, f"llm.{side}_messages") or _indexed(given, old)
    ]
    for name, event in span.events if not found else ():
        kind = name.removeprefix("gen_ai.").removesuffix(".message")
        if kind in (("system", "user", "assistant", "tool") if side == "input" else ("choice",)):
            body = _parsed(event.get("message")) or {key.removeprefix("message."): v for key, v in event.items()}
            body = body if isinstance(body, dict) else {"content": body}
            found.append(
                {"role": role if kind == "choice" else kind, **body, "tool_calls": _parsed(body.get("tool_calls"))}
            )
    if side == "input" and (system := _parsed(given.get("gen_ai.system_instructions"))):
        found = [{"role": "system", "parts": system if isinstance(system, list) else [system]}, *found]
    if side == "output" and not found and (said := given.get("gen_ai.output", given.get("output.value"))) is not None:
        items = parsed if isinstance(parsed := _parsed(said), list) else []
        asked = (item for item in items if isinstance(item, dict) and "tool.name" in item)
        made = [{"name": item["tool.name"], "arguments": item.get("tool.args")} for item in asked]
        found = [{"role": role, "tool_calls": made, "content": None if made else said}]
    if side == "input":
        return normalise(found)
    # Several are the items of one reply, as the Responses API gives; unless several choices were asked for.
    choices = given.get("gen_ai.request.choice.count") or _object(given.get("llm.invocation_parameters")).get("n")
    return normalise([{**item, JOINS: True} for item in found[: 1 if int(choices or 1) > 1 else None]])


def _conversation(spans: list[Span]) -> tuple[list[Message], int]:
    """The messages, and how many turns the first call was sent. Each call is sent the earlier ones again."""
    messages: list[Message] = []
    waiting: list[Record] = []  # calls that have no result yet
    scripted = 0

    def answer(name: Any, call_id: Any) -> Record | None:
        same = [c for c in waiting if call_id and c["id"] == call_id] or [
            c for c in waiting if c["function"]["name"] == name
        ]
        return waiting.pop(waiting.index(same[0])) if same else None

    for number, span in enumerate(spans):
        if span.kind in _TOOL_CALLS:
            name = str(span.get("tool") or span.name)
            if not (call := answer(name, span.get("call"))):
                call = call_of(name, span.get("arguments") or {}, number)
                turn = next((m for m in reversed(messages) if m["role"] != "tool"), None)
                if turn is None or turn["role"] != "assistant":
                    messages.append(turn := {"role": "assistant", "content": ""})
                turn.setdefault("tool_calls", []).append(call)
            result = {"content": text_of(span.get("result") or span.error), "is_error": bool(span.error)}
            messages.append({"role": "tool", "tool_call_id": call["id"], "name": name, **result})
            continue
        sent = _messages(span, "input")
        turns = [n for n, message in enumerate(sent) if message["role"] == "assistant"]
        if not messages:
            messages, scripted = sent, len(turns)
        else:
            new = sent[turns[-1] + 1 :] if turns else [m for m in sent if m not in messages]
            messages += [m for m in new if m["role"] != "tool" or answer(m["name"], m["tool_call_id"])]
        if not span.error:
            given = _messages(span, "output") or [{"role": "assistant", "content": ""}]
            messages += given
            waiting += [call for message in given for call in message.get("tool_calls", ())]
    return messages, scripted


def _episode(spans: list[Span]) -> Record:
    spans = sorted({span.id or n: span for n, span in enumerate(spans)}.values(), key=lambda span: span.start)
    ids = {span.id for span in spans} - {None}
    root = next((span for span in spans if span.parent not in ids), spans[0])
    given = {**_object(root.attributes.get("metadata")), **root.attributes}
    # Two instrumentations may each record one call, the one inside the other.
    kinds = {span.id: span.kind in _MODEL_CALLS for span in spans if span.kind in _MODEL_CALLS + _TOOL_CALLS}
    outer = {span.parent for span in spans if span.kind in _MODEL_CALLS and kinds.get(span.parent) and span.parent}
    acts = [span for span in spans if span.kind in _MODEL_CALLS + _TOOL_CALLS and span.id not in outer]
    calls = [span for span in acts if span.kind in _MODEL_CALLS]
    messages, scripted = _conversation(acts)
    model = next(iter(Counter(filter(None, (span.get("model") for span in calls))).most_common(1)), [None])[0]
    sums = {}
    for name in ("prompt_tokens", "completion_tokens", "cached_tokens", "cost"):
        if found := [float(value) for span in calls if (value := span.get(name)) is not None]:
            sums[name] = sum(found)
    if apart := [
        v for s in calls for side in ("input", "output") if (v := s.attributes.get(f"gen_ai.usage.{side}_cost"))
    ]:
        sums.setdefault("cost", sum(apart))
    results = [e for span in spans for name, e in span.events if name == "gen_ai.evaluation.result"]
    verdict = results[0] if results else {}
    outcome = _first(verdict, "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label")
    return {
        **{key: value for key, value in given.items() if key.partition(".")[0] not in _NOT_COLUMNS},
        **(
            {"success": outcome, "judge": verdict.get("gen_ai.evaluation.name"), "judge_settings": {}}
            if verdict
            else {}
        ),
        "model": model,
        "messages": messages,
        "first_own_step": 1 + scripted,
        "error": root.error,
        "latency": round(max(span.end for span in spans) - spans[0].start, 6) if spans[0].start else None,
        "settings_of_arm": next((_identity(span) for span in calls if span.get("model") == model), {}),
        **sums,
        fields.RAW: given,
    }


def _identity(span: Span) -> Record:
    asked = {name: span.attributes.get(f"gen_ai.request.{name}") for name in _SENT}
    asked |= {
        k: v
        for k, v in _object(span.attributes.get("llm.invocation_parameters")).items()
        if k in (*_SENT, "max_completion_tokens")
    }
    return common.served(span.get("model"), common.plain_settings(asked) or None, provider=span.get("provider"))


FORMAT = Format(common.JSON, _recognises, _records, gather=_gather, as_written=common.when_mapped, name="OpenTelemetry")
