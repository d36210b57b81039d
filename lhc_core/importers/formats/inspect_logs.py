"""Inspect AI's logs. A `.json` log is plain JSON; an `.eval` log is read by Inspect itself, which owns that format."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import open_bytes
from lhc_core.importers.fields import ALIASES, BadRecord, is_blank
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.store.jsonl import Record

_LETTERS = {"C": True, "I": False, "P": False, "N": False}  # correct, incorrect, partial, no answer
_FROM_METADATA = ("domain", "family", "level", "h_star", "minutes", "bucket", "scaffold", *ALIASES["cluster"].in_tables)


def _is_eval(file: File) -> bool:
    return file.head.startswith("PK\x03\x04")


def _recognises(file: File) -> bool:
    opens = file.head.startswith(("{", "["))
    return _is_eval(file) or (opens and {"task", "model"} <= (file.outline or {}).get("eval", set()))


def _records(file: File, options: Options) -> Records:
    for where, value in [("", _read_eval(file))] if _is_eval(file) else file.values():
        if isinstance(value, dict) and isinstance(value.get("eval"), dict):
            yield from _samples(value, options.scorer, file.label, options.notes)
        else:
            yield where, value


def _read_eval(file: File) -> Record:
    """An `.eval` log, as its `.json` twin would be."""
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise LhcError(
            "is a zip file, as Inspect's .eval logs are, and those are read by Inspect, which is not installed",
            file=file.label,
            remedy="Install the 'inspect' extra (pip install inspect-ai), or run `inspect log convert --to json`.",
        ) from None
    # The reader runs an event loop of its own, and a kernel's thread already has one.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        with (
            open_bytes(file.path, file.label, file.size) as data,
            (copy := Path(folder) / "log.eval").open("wb") as out,
        ):
            shutil.copyfileobj(data, out)
        try:
            log = pool.submit(read_eval_log, str(copy)).result()
        except Exception as error:
            problem = f"cannot be read by Inspect ({type(error).__name__}: {str(error).replace(folder, '')[:200]})"
            raise LhcError(problem, file=file.label, remedy="Check it with `inspect log dump`.") from None
    return log.model_dump(mode="json", exclude_none=True, exclude={"samples": {"__all__": {"events", "store"}}})


def _samples(log: Record, scorer: str | None, label: str, notes: list[str]) -> Records:
    """A record for each sample and epoch."""
    if not isinstance(logged := log.get("samples"), list) or not logged:
        raise OtherKind("is an Inspect log without samples", file=label, remedy="Run it without --no-log-samples.")
    if log.get("status") != "success":
        notes.append(
            Alert(f"{label}: Inspect's run ended as {log.get('status')!r}, so samples may be missing from it.")
        )
    scorers = list(dict.fromkeys(name for sample in logged for name in _scores(sample)))
    if scorer is not None and scorers and scorer not in scorers:
        raise LhcError(f"has no score {scorer!r}", file=label, field="scorer", remedy=suggest(scorer, scorers))
    if scorer is None and len(scorers) > 1:
        notes.append(Alert(f"{label}: success is the score {scorers[0]!r}. Choose with scorer=: {', '.join(scorers)}."))
    scorer = scorer or next(iter(scorers), "")
    if partial := sum(_scores(sample).get(scorer) == "P" for sample in logged):
        notes.append(Alert(f"{label}: {partial:,} partly correct samples count as failures."))
    for number, sample in enumerate(logged, 1):
        try:
            yield f"sample {number}", _convert(sample, log["eval"], _scores(sample).get(scorer))
        except (AttributeError, KeyError, TypeError) as error:
            yield f"sample {number}", BadRecord(f"is not an Inspect sample ({type(error).__name__}: {error})")


def _scores(sample: Any) -> Record:
    """By scorer, or by `scorer.key` where one scorer gives several values."""
    scores = sample.get("scores") if isinstance(sample, dict) else None
    found: Record = {}
    for name, score in scores.items() if isinstance(scores, dict) else ():
        value = score.get("value") if isinstance(score, dict) else score
        found |= {f"{name}.{key}": v for key, v in value.items()} if isinstance(value, dict) else {name: value}
    return found


def _convert(sample: Record, spec: Record, score: Any) -> Record:
    metadata, usage = sample.get("metadata") or {}, (sample.get("model_usage") or {}).get(spec["model"], {})
    target = sample.get("target")
    return {
        "metadata": metadata,
        **{f"metadata.{key}": value for key, value in metadata.items()},
        "domain": spec["task"],
        "scaffold": spec.get("solver"),
        **{key: metadata[key] for key in _FROM_METADATA if isinstance(metadata.get(key), str | int | float)},
        "model": spec["model"],
        "task": f"{spec['task']}/{sample['id']}",
        "trial": sample.get("epoch"),
        "episode": sample.get("uuid"),
        "success": _LETTERS.get(score, score) if isinstance(score, str) else score,
        "status": "error" if sample.get("error") else None,
        "error": sample.get("error"),
        "stop_reason": f"{limit.get('type')}_limit" if (limit := sample.get("limit")) else None,
        "messages": _resolve(sample.get("messages"), sample.get("attachments") or {}),
        "expected": None if not target or is_blank(target) else f"The target: {target}",
        "prompt_tokens": usage.get("input_tokens"),
        "completion_tokens": usage.get("output_tokens"),
    }


def _resolve(value: Any, attachments: Record) -> Any:
    """Inspect stores long text once, and points to it."""
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    if isinstance(value, list):
        return [_resolve(item, attachments) for item in value]
    return {key: _resolve(item, attachments) for key, item in value.items()} if isinstance(value, dict) else value


FORMAT = Format((".json", ".eval"), _recognises, _records)
