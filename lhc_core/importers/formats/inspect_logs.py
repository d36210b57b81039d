"""Inspect AI's logs. A `.json` log is plain JSON; an `.eval` log is read by Inspect itself, which owns that format."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any
from zipfile import BadZipFile

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.text import listed
from lhc_core.importers.fields import ALIASES, GRADES, BadRecord, is_blank, truth
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import text_of
from lhc_core.importers.usage import tokens
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d:+-]+_(.+_[A-Za-z0-9]{22})")  # when it began; its task, and the task's id
_PROGRAMS = ("match", "includes", "pattern", "answer", "choice", "exact", "f1", "math")  # Inspect's own scorers
_OF_EVENTS = ("event", "type", "name", "model")  # enough to tell whether a scorer called a model
_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
_FROM_METADATA = ("domain", "family", "level", "h_star", "minutes", "bucket", "scaffold", *ALIASES["cluster"].in_tables)


def _is_eval(file: File) -> bool:
    return file.head.startswith("PK\x03\x04") and file.suffix not in (".xlsx", ".xlsm")


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    """A retry keeps its task's id, and holds the finished samples of the logs before it."""
    tries = defaultdict(list)
    for file in own:
        if file.folder and (name := _NAME.fullmatch(file.name)):
            tries[file.path.parent, name[1]].append(file)
    for files in (files for files in tries.values() if len({file.name for file in files}) > 1):
        yield replace(max(files, key=lambda file: file.name), parts=tuple(files))


def _records(file: File, options: Options) -> Records:
    if earlier := [part.label for part in file.parts if part.name != file.name]:
        options.notes.append(Alert(f"{file.label} is a retry of {listed(earlier)}, and is read in its place."))
    for where, value in [("", _read_eval(file))] if _is_eval(file) else file.values():
        if isinstance(value, dict) and isinstance(value.get("eval"), dict):
            yield from _samples(value, file.label, options)
        else:
            yield where, value


def _read_eval(file: File) -> Record:
    """An `.eval` log, as its `.json` twin would be."""
    try:
        content = file.archive()
        from inspect_ai.log import read_eval_log
    except BadZipFile as error:
        raise LhcError(f"is damaged or cut short ({error})", file=file.label, remedy="Copy it again.") from None
    except ImportError:
        raise LhcError(
            "is a zip file, as Inspect's .eval logs are, and those are read by Inspect, which is not installed",
            file=file.label,
            remedy="Install the 'inspect' extra (pip install inspect-ai), or run `inspect log convert --to json`.",
        ) from None
    # The reader runs an event loop of its own, and a kernel's thread already has one.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        (copy := Path(folder) / "log.eval").write_bytes(content.getbuffer())
        try:
            log = pool.submit(read_eval_log, str(copy)).result()
        except MemoryError:
            raise
        except Exception as error:
            problem = f"cannot be read by Inspect ({type(error).__name__}: {str(error).replace(folder, '')[:200]})"
            raise LhcError(problem, file=file.label, remedy="Check it with `inspect log dump`.") from None
    dumped = log.model_dump(mode="json", exclude_none=True, exclude={"samples": {"__all__": {"events", "store"}}})
    for sample, read in zip(dumped.get("samples", ()), log.samples or (), strict=True):
        sample["events"] = [{key: getattr(e, key, None) for key in _OF_EVENTS} for e in read.events]
    return dumped


def _samples(log: Record, label: str, options: Options) -> Records:
    """A record for each sample and epoch."""
    if not isinstance(logged := log.get("samples"), list) or not logged:
        raise OtherKind("is an Inspect log without samples", file=label, remedy="Run it without --no-log-samples.")
    if log.get("status") != "success":
        text = f"{label}: Inspect's run ended as {log.get('status')!r}, so samples may be missing from it."
        options.notes.append(Alert(text))
    scorer = common.choose({name: () for sample in logged for name in _scores(sample)}, label, options)
    scores = [_scores(sample).get(scorer) for sample in logged]
    counts = {
        "partly correct samples count as failures": scores.count("P") if options.threshold is None else 0,
        "samples were invalidated, and have no outcome": sum(bool(dig(s, "invalidation")) for s in logged),
        "samples were scored after an error, and count as Inspect counts them": sum(
            bool(dig(sample, "error")) and not is_blank(score) for sample, score in zip(logged, scores, strict=True)
        ),
    }
    options.notes.extend(Alert(f"{label}: {n:,} {text}.") for text, n in counts.items() if n)
    _check_totals(log, scorer, scores, label, options)
    shared = {"settings_of_arm": _identity(log), **(_judge(log, scorer) if scorer else {})}
    for number, (sample, score) in enumerate(zip(logged, scores, strict=True), 1):
        try:
            yield f"sample {number}", shared | _convert(sample, log["eval"], scorer, score, options)
        except (AttributeError, KeyError, TypeError) as error:
            yield f"sample {number}", BadRecord(f"is not an Inspect sample ({type(error).__name__}: {error})")


def _check_totals(log: Record, scorer: str, scores: list[Any], label: str, options: Options) -> None:
    common.check_total(options, label, "the number of samples", dig(log, "results.total_samples"), len(scores))
    values = (GRADES.get(s, truth(s)) if isinstance(s, str) else s for s in scores if not is_blank(s))
    numbers = [value for value in values if isinstance(value, int | float)]
    even = len(numbers) == len(scores) or (dig(log, "eval.config.epochs") or 1) == 1  # Inspect averages epochs first
    for result in dig(log, "results.scores") or ():
        if result.get("name") == scorer and result.get("reducer") in (None, "mean") and numbers and even:
            stated = dig(result, "metrics.accuracy.value")
            common.check_total(options, label, f"the accuracy of {scorer}", stated, fmean(numbers))


def _identity(log: Record) -> Identity:
    spec, steps = log["eval"], dig(log, "plan.steps") or []
    configs = [config for config in (spec.get("model_generate_config"), dig(log, "plan.config")) if config is not None]
    sent = {key: value for config in configs for key, value in config.items()}
    prefix = {"system_prefix": sent.pop("system_message", None)} if configs else {}
    solver = " + ".join(step["solver"] for step in steps)
    given = [step.get("params_passed", step.get("params")) or {} for step in steps]
    harness = {
        **{name: dig(spec, f"config.{name}") for name in _LIMITS},
        **{name: spec.get(name) for name in ("task_args", "model_args")},
        "task_version": spec.get("task_version") or None,
    }
    return prefix | common.served(
        spec["model"],
        sent | {"base_url": spec.get("model_base_url")} if configs else None,
        provider=spec["model"].partition("/")[0] if configs else None,
        scaffold=f"{solver} #{digest(given)[:6]}" if any(given) else solver or None,
        harness={key: value for key, value in common.plain_settings(harness).items() if value != {}},
    )


def _judge(log: Record, scorer: str) -> Record:
    """A scorer is a model grader if a model was called while it ran. A log without events may not say."""
    specs = {str(spec.get("name")).rpartition("/")[2]: spec for spec in log["eval"].get("scorers") or ()}
    name, seen = scorer.partition(".")[0], False
    for sample in log["samples"]:
        running = None
        for event in dig(sample, "events") or ():
            if event.get("type") == "scorer":
                running = str(event.get("name")).rpartition("/")[2]
                seen = seen or running == name
            elif event.get("event") == "model" and running == name:
                return common.by_model(scorer, event.get("model"))
    if name.startswith("model_graded"):
        named = dig(specs.get(name), "options.model") or dig(log, "eval.model_roles.grader.model")
        return common.by_model(scorer, named or log["eval"]["model"])
    return common.by_program(scorer) if seen or name in _PROGRAMS else {"judge": scorer, "judge_settings": {}}


def _scores(sample: Any) -> Record:
    """By scorer, or by `scorer.key` where one scorer gives several values."""
    scores = sample.get("scores") if isinstance(sample, dict) else None
    found: Record = {}
    for name, score in scores.items() if isinstance(scores, dict) else ():
        value = score.get("value") if isinstance(score, dict) else score
        found |= {f"{name}.{key}": v for key, v in value.items()} if isinstance(value, dict) else {name: value}
    return found


def _convert(sample: Record, spec: Record, scorer: str, score: Any, options: Options) -> Record:
    metadata, usage = sample.get("metadata") or {}, (sample.get("model_usage") or {}).get(spec["model"], {})
    target, kept = sample.get("target"), sample.get("attachments") or {}
    verdict = (sample.get("scores") or {}).get(scorer.partition(".")[0])
    void = sample.get("invalidation")
    if isinstance(score, str) and score in GRADES:
        score = score == "C" if options.threshold is None else GRADES[score]
    ending = (dig(sample, "output.choices") or [{}])[0].get("stop_reason")
    return {
        "metadata": metadata,
        **{f"metadata.{key}": value for key, value in metadata.items()},
        "domain": spec["task"],
        "scaffold": spec.get("solver"),
        **{key: metadata[key] for key in _FROM_METADATA if isinstance(metadata.get(key), str | int | float)},
        "model": spec["model"],
        "task": f"{spec['task']}/{sample['id']}",
        "task_hash": None if "task" in options.columns else _content(sample, kept),
        "trial": sample.get("epoch"),
        "episode": sample.get("uuid"),
        "success": None if void else score,
        "error": None if void else sample.get("error"),
        "stop_reason": f"{limit.get('type')}_limit" if (limit := sample.get("limit")) else void and "invalidated",
        "finish_reason": "length" if ending in ("max_tokens", "model_length") else ending,
        "messages": _resolve(sample.get("messages"), kept),
        "expected": None if not target or is_blank(target) else f"The target: {target}",
        "target": text_of(target) or None,
        "answer": text_of(_resolve(dig(verdict, "answer"), kept)) or None,
        "reason": text_of(_resolve(dig(verdict, "explanation"), kept))[:2000] or None,
        "cost": usage.get("total_cost"),
        "latency": sample.get("working_time", sample.get("total_time")),
        **tokens([usage]),
    }


def _content(sample: Record, attachments: Record) -> str | None:
    """A hash of the question. A system message is the arm's, and choices may be shuffled with their target."""
    if not (asked := _resolve(sample.get("input"), attachments)):
        return None
    if isinstance(asked, list):
        asked = [message.get("content") for message in asked if message.get("role") == "user"][-1:]
    return digest([text_of(asked), sorted(sample.get("choices") or ()) or text_of(sample.get("target"))])[:12]


def _resolve(value: Any, attachments: Record) -> Any:
    """Inspect stores long text once, and points to it."""
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    if isinstance(value, list):
        return [_resolve(item, attachments) for item in value]
    return {key: _resolve(item, attachments) for key, item in value.items()} if isinstance(value, dict) else value


FORMAT = Format(
    (".json", ".eval"),
    lambda file: _is_eval(file) or file.has("eval.task", "eval.model"),
    _records,
    gather=_gather,
    name="Inspect",
)
