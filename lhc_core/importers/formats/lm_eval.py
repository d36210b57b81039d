"""lm-evaluation-harness: the samples_*.jsonl of `--log_samples`, and the results_*.json of the same time stamp."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.text import listed
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import text_of
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

_STAMP = re.compile(r"_\d{4}-\d\d-\d\dT[\d:.-]+$")
_NOT_METRICS = ("doc_id", "target")
_NO_MATCH = "[invalid]"  # what its filters give when they extract nothing
_WEIGHTS = ("pretrained", "model", "path", "engine")


def _is_samples(file: File) -> bool:
    return file.has("doc_id", "filtered_resps")


def _is_results(file: File) -> bool:
    return file.has("results", "configs", "n-shot") or file.has("results", "configs", "config.model")


def _stamp(file: File) -> str:
    return found[0] if (found := _STAMP.search(file.name)) else ""


def _task(file: File) -> str | None:
    return _STAMP.sub("", file.name).removeprefix("samples_") if file.name.startswith("samples_") else None


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    """Either kind of file brings the other. A file of samples that was renamed is a run of its own."""
    groups = defaultdict(list)
    for file in own:
        if _task(file) or not _is_samples(file):
            groups[file.path.parent, _stamp(file)].append(file)
    for (folder, stamp), files in groups.items():
        samples = [*filter(_is_samples, files)] or files[0].beside(f"samples_*{stamp}.jsonl*")
        results = [*filter(_is_results, files)] or files[0].beside(f"*{stamp or 'results'}.json*")
        samples = [file for file in samples if _stamp(file) == stamp and _is_samples(file)]
        results = [file for file in results if _stamp(file) == stamp and _is_results(file)]
        results = results if len(results) == 1 else []
        named = results[0].path if results else samples[0].path if len(samples) == 1 else folder
        yield replace(files[0], parts=(*results, *samples), run=named)


def _records(file: File, options: Options) -> Records:
    parts = file.parts or [file]
    summary = next((part.value() for part in parts if _is_results(part)), {})
    logs = [(_task(part), part, partial(common.values_of, [part])) for part in parts if _is_samples(part)]
    kept = summary.get("samples") or {}  # what `simple_evaluate` returns holds them itself
    if not (logs := logs or [(task, file, partial(_listed, task, rows)) for task, rows in kept.items()]):
        remedy = "Run lm-eval with --log_samples, and keep its samples_*.jsonl files beside this one."
        raise OtherKind("is lm-eval's summary, without its samples", file=file.label, remedy=remedy)
    if not summary:
        options.notes.append(Alert(f"{file.label} has no results file beside it, so its settings are unknown."))
    counts, unusable = {}, []
    for task, log, read in logs:
        config = (summary.get("configs") or {}).get(task) or {}
        scores = _scores(_with_filters(read(), config))
        if (score := _choose(scores, task or log.name, options)) is None:
            unusable.append(f"{task or log.name} ({listed(scores)})")
            continue
        counts[task] = len(scores[score])
        if (dig(summary, "higher_is_better") or {}).get(task, {}).get(score.partition(",")[0]) is False:
            options.notes.append(Alert(f"lm-eval: lower is better for {score} on {task}, so a success here is bad."))
        if counts[task] == dig(summary.get("n-samples", {}).get(task), "effective"):
            stated = summary["results"].get(task, {}).get(score)
            common.check_total(options, file.label, f"{score} on {task}", stated, fmean(scores[score]))
        yield from _samples(_with_filters(read(), config), log, task, score, summary)
    if unusable:
        problem = f"has no score of 0 or 1 for {listed(unusable)}"
        remedy = "Give threshold=, the least score that is a success, and scorer=."
        if not counts:
            raise LhcError(problem, file=file.label, remedy=remedy)
        options.notes.append(Alert(f"{file.label} {problem}, which is left out. {remedy}"))
    elif planned := summary.get("n-samples"):
        whole = file.folder or not _is_samples(file)  # and not just the tasks that were named
        stated = sum(n["effective"] for task, n in planned.items() if whole or task in counts)
        common.check_total(options, file.label, "the number of samples", stated, sum(counts.values()))


def _listed(task: str, rows: list[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"samples.{task}[{n}]", row) for n, row in enumerate(rows))


def _with_filters(rows: Records, config: Record) -> Records:
    """Older versions do not name a row's filter. They write the documents once for each, in the task's order."""
    names = dict(enumerate(item["name"] for item in config.get("filter_list") or ()))
    seen: Counter[Any] = Counter()
    for where, row in rows:
        if isinstance(row, dict) and "filter" not in row:
            number = seen[row.get("doc_id")]
            seen[row.get("doc_id")] += 1
            row = {**row, "filter": names.get(number, f"filter {number + 1}" if number else "none")}
        yield where, row


def _scores(rows: Records) -> dict[str, list[float]]:
    """By `metric,filter`, as lm-eval names them. It writes every document once for each filter."""
    scores = defaultdict(list)
    for _, row in rows:
        if isinstance(row, dict):
            for metric in row.get("metrics") or [name for name in row if name not in _NOT_METRICS]:
                if (value := _number(row.get(metric))) is not None:
                    scores[f"{metric},{row['filter']}"].append(value)
    return scores


def _number(value: Any) -> float | None:
    """A metric over the corpus, such as BLEU, keeps texts for each document."""
    return float(value) if isinstance(value, int | float) and value == value else None


def _choose(scores: dict[str, list[float]], task: str, options: Options) -> str | None:
    usable = {
        name: name.split(",", 1)
        for name, values in scores.items()
        if options.threshold is not None or set(values) <= {0, 1} or options.scorer in (name, name.partition(",")[0])
    }
    return common.choose(usable, "lm-eval", options) or None


def _samples(rows: Records, log: File, task: str | None, score: str, summary: Record) -> Records:
    metric, _, chosen = score.partition(",")
    config = (summary.get("configs") or {}).get(task) or {}
    name = metric if chosen == "none" else f"{metric} ({chosen})"
    shared = {"domain": task, **common.by_program(name), "settings_of_arm": _identity(summary, config)}
    if re.search("judge|llm|gpt", metric):
        shared |= common.by_model(name, None)
    if summary:
        shared["model"] = common.short(summary.get("model_name") or shared["settings_of_arm"]["model"])
    elif task:  # lm-eval names the folder after the model
        shared["model"] = log.path.resolve().parent.name

    def convert(row: Record) -> Record:
        return {
            **shared,
            "task": row["doc_id"] if task is None else f"{task}/{row['doc_id']}",
            "task_hash": (row.get("doc_hash") or digest(row.get("doc")))[:12],
            # A chat template is the model's own, so only without one must the arms' prompts be equal.
            "bare_prompt": row.get("prompt_hash") if summary and not summary.get("chat_template") else None,
            "success": _number(row.get(metric)),
            **_exchange(row),
        }

    own = ((where, row) for where, row in rows if not isinstance(row, dict) or row["filter"] == chosen)
    return common.each(own, convert)


def _exchange(row: Record) -> Record:
    """The prompt and the answer. Where choices were ranked, the answer is the likeliest of them."""
    requests = row.get("arguments") or []
    requests = [list(request.values()) for request in requests.values()] if isinstance(requests, dict) else requests
    given, target = row["filtered_resps"], text_of(row.get("target"))
    if requests and len(requests[0]) > 1 and isinstance(requests[0][1], str):
        choices = [request[1].strip() for request in requests]
        response = choices[max(range(len(given)), key=lambda n: float(given[n][0]))] if len(choices) > 1 else ""
        target = choices[int(target)] if target not in choices and target in map(str, range(len(choices))) else target
        answer = response
    else:
        first = (row.get("resps") or [given])[0]
        response, answer = text_of(first[:1] if isinstance(first, list) else first), text_of(given)
    prompt = common.prompt_of(requests[0][0] if requests else row.get("doc"))
    return {
        "messages": [*prompt, {"role": "assistant", "content": response}],
        "first_own_step": 1 + sum(message.get("role") == "assistant" for message in prompt),
        "response": response,
        "answer": answer,
        "target": target,
        "expected": f"The target: {target}",
        "checks": [{"name": "the filter finds an answer", "passed": False}] if answer == _NO_MATCH else None,
    }


def _arguments(given: Any) -> Record:
    """As `a=1,b=x`, or already parsed."""
    if not isinstance(given, str):
        return dict(given or {})
    return {key.strip(): _literal(value) for key, _, value in (p.partition("=") for p in given.split(",")) if value}


def _literal(text: str) -> Any:
    return ast.literal_eval(text) if re.fullmatch(r"True|False|None|(0|[1-9]\d{0,17})(\.\d+)?", text) else text


def _identity(summary: Record, config: Record) -> Identity:
    if not summary:
        return {}
    run = summary.get("config") or {}
    arguments = _arguments(run.get("model_args"))
    model = next(filter(None, [arguments.pop(key, None) for key in _WEIGHTS]), None)
    own = {"adapter": arguments.pop("peft", None) or arguments.pop("lora_local_path", None)}
    revision, url = arguments.pop("revision", None), arguments.get("base_url")
    arguments.pop("tokenizer", None)
    harness = {
        **arguments,
        **{key: config.get(key) for key in ("num_fewshot", "repeats")},
        "task_version": dig(config, "metadata.version"),
        "apply_chat_template": bool(summary.get("chat_template")),
        "fewshot_as_multiturn": summary.get("fewshot_as_multiturn") or None,
    }
    if "system_instruction" in summary:
        own["system_prefix"] = summary["system_instruction"]
    return own | common.served(
        str(model or summary.get("model_name") or run.get("model")),
        {**(config.get("generation_kwargs") or {}), **_arguments(run.get("gen_kwargs")), "base_url": url},
        revision=revision,
        backend=run.get("model") or summary.get("model_source"),
        backend_version=summary.get("lm_eval_version") and f"lm-eval {summary['lm_eval_version']}",
        server={"batch_size": run.get("batch_size")},
        harness=common.plain_settings(harness),
    )


FORMAT = Format(
    common.JSON,
    lambda file: _is_samples(file) or _is_results(file),
    _records,
    gather=_gather,
    as_written=lambda options: options.mapped or "success" in options.columns,
    name="lm-eval",
)
