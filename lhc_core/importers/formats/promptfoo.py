"""promptfoo's `--output` as JSON or JSON Lines. An arm is a provider with a prompt, and a repeat is a trial."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from lhc_core._util.hashing import digest
from lhc_core.importers.files import Alert, File, Format, Options, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import text_of
from lhc_core.store.jsonl import Record

_ASSERTION, _ERROR = 1, 2  # values of failureReason
_BY_A_MODEL = re.compile(
    r"rubric|model-graded|factuality|relevance|context-|g-eval|select-best|classifier|moderation|similar|goal-success|^pi$"
)


def _recognises(file: File) -> bool:
    return file.has("results.results", "results.stats") or file.has("promptIdx", "testIdx", "provider")


def _records(file: File, options: Options) -> Records:
    document = file.value() if file.has("results.results") else {}
    summary, config = document.get("results") or {}, document.get("config") or {}
    rows = [(f"results[{n}]", row) for n, row in enumerate(summary["results"])] if document else list(file.values())
    good = sorted((row for _, row in rows if isinstance(row, dict)), key=lambda row: row.get("promptIdx", 0))
    arms, tasks = _arms(good, config, options), _tasks(good)
    stats, ended = summary.get("stats") or {}, Counter(map(_outcome, good))
    common.check_total(options, file.label, "passes", stats.get("successes"), ended[True])
    if "failures" in stats:  # before it had `errors`, they counted as failures
        stated = stats["failures"] + stats.get("errors", 0)
        common.check_total(options, file.label, "failures and errors", stated, len(good) - ended[True])
    if unchecked := sum(_outcome(row) is True and not any(_assertions(row.get("gradingResult"))) for row in good):
        options.notes.append(Alert(f"{file.label}: {unchecked:,} results have no assertion, so any output passed."))
    # Errors have no grading of their own, so the judge is the test's.
    judges = {_test(row): _judge(row, config) for row in sorted(good, key=lambda row: bool(row.get("gradingResult")))}
    rows.sort(key=lambda pair: [dig(pair[1], key) or 0 for key in ("promptIdx", "testIdx")])
    return common.each(rows, lambda row: arms[_column(row)] | tasks[_test(row)] | judges[_test(row)] | _result(row))


def _cut(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[:most]}… #{digest(text)[:6]}"


def _column(row: Record) -> tuple[Any, ...]:
    prompt = dig(row, "prompt.label") or dig(row, "prompt.display") or ""
    return dig(row, "provider.id"), dig(row, "provider.label") or None, prompt, row.get("promptIdx")


def _providers(config: Record) -> Iterator[Record]:
    listed = config.get("providers") or config.get("targets") or []
    for provider in listed if isinstance(listed, list) else [listed]:
        if isinstance(provider, str):
            yield {"id": provider}
        elif "id" in provider:
            yield provider
        else:
            yield from ({**inner, "id": name} for name, inner in provider.items() if isinstance(inner, dict))


def _arms(rows: list[Record], config: Record, options: Options) -> dict[tuple[Any, ...], Record]:
    columns, arms, seen = dict.fromkeys(map(_column, rows)), {}, Counter[tuple[Any, ...]]()
    several = len({prompt for _, _, prompt, _ in columns}) > 1
    for column in columns:
        model, label, prompt, _ = column
        own = [p for p in _providers(config) if p["id"] == model and (p.get("label") or None) == label]
        number = seen[column[:3]]  # one provider may be listed again with other settings
        seen[column[:3]] += 1
        sent = (own[number].get("config") or {}) if number < len(own) else None
        vendor, scaffold = str(model).partition(":")[0], _cut(prompt, 60)
        name = f"{label or model}{f' #{number + 1}' if number else ''}"
        identity = common.served(model, sent, provider=vendor, scaffold=scaffold)
        arms[column] = {
            "arm": f"{name} ({scaffold})" if several else name if len(columns) > 1 else options.arm or name,
            "model": model,
            "scaffold": scaffold,
            "settings_of_arm": identity | {"system_prefix": None},  # any system message is part of the prompt
        }
    return arms


def _test(row: Record) -> tuple[str, str]:
    """Its name, and a hash of its content. Its place in the file changes when a test is added or repeated."""
    case = row.get("testCase") or {}
    given = {key: value for key, value in (case.get("vars") or row.get("vars") or {}).items() if key[:1] != "_"}
    asserted = [[item.get("type"), item.get("value", item.get("assert"))] for item in case.get("assert") or ()]
    name = case.get("description") or ", ".join(f"{key}={text_of(given[key])}" for key in sorted(given))
    return _cut(name, 80) or "test", digest([given, asserted])[:12]


def _tasks(rows: list[Record]) -> dict[tuple[str, str], Record]:
    contents = defaultdict(set)
    for name, content in map(_test, rows):
        contents[name].add(content)
    return {
        (name, content): {"task": name if len(own) == 1 else f"{name} #{content[:6]}", "task_hash": content}
        for name, own in contents.items()
        for content in own
    }


def _assertions(result: Any) -> Iterator[Record]:
    """The members of an assertion set are listed beside it as well."""
    for part in dig(result, "componentResults") or [result]:
        if dig(part, "assertion.type") and not part.get("componentResults"):
            yield part


def _judge(row: Record, config: Record) -> Record:
    parts = [part["assertion"] for part in _assertions(row.get("gradingResult"))] or dig(row, "testCase.assert") or []
    if not (graded := [item for item in parts if _BY_A_MODEL.search(item["type"])]):
        return common.by_program("promptfoo's assertions")
    usual = dig(row, "testCase.options.provider") or dig(config, "defaultTest.options.provider")
    grader = graded[0].get("provider") or usual
    return common.by_model("promptfoo's grader", grader.get("id") if isinstance(grader, dict) else grader)


def _outcome(row: Record) -> bool | None:
    """`error` also holds the reason of a failed assertion, so it is not the sign of an error."""
    parts = dig(row, "gradingResult.componentResults") or ()
    ungraded = row.get("error") and not row.get("gradingResult") and row.get("failureReason") != _ASSERTION
    failed = [part for part in parts if not dig(part, "pass")]
    broken = failed and all(dig(part, "metadata.graderError") for part in failed) and not row.get("success")
    return None if row.get("failureReason") == _ERROR or ungraded or broken else row.get("success")


def _result(row: Record) -> Record:
    outcome, response = _outcome(row), row.get("response") or {}
    usage, cached = response.get("tokenUsage") or {}, bool(response.get("cached"))
    output, prompt = response.get("output"), common.prompt_of(dig(row, "prompt.raw"))
    calls = isinstance(output, list) and output and all(dig(item, "function.name") for item in output)
    answer = {"role": "assistant", "tool_calls" if calls else "content": output}
    checks = [
        {"name": f"{part['assertion']['type']} {text_of(part['assertion'].get('value'))}".strip()[:200]}
        | {"passed": part["pass"], "detail": None if part["pass"] else part.get("reason")}
        for part in _assertions(row.get("gradingResult"))
    ]
    return {
        "episode": row.get("id"),
        "success": outcome,
        "error": (row.get("error") or "promptfoo gave no verdict") if outcome is None else None,
        "assertion_score": row.get("score"),
        "messages": prompt if output is None else [*prompt, answer],
        "first_own_step": 1 + sum(message.get("role") == "assistant" for message in prompt),
        "response": None if output is None else text_of(output),
        "finish_reason": response.get("finishReason"),
        "prompt_tokens": None if cached and not usage.get("prompt") else usage.get("prompt"),
        "completion_tokens": None if cached and not usage.get("completion") else usage.get("completion"),
        "cost": row.get("cost"),
        # The time that promptfoo took to read its own cache says nothing of the model.
        "latency": None if cached or row.get("latencyMs") is None else row["latencyMs"] / 1000,
        **common.checked(checks),
    }


FORMAT = Format(common.JSON, _recognises, _records, as_written=common.when_mapped, name="promptfoo")
