"""What the readers of other harnesses share."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.importers.dialects import is_message
from lhc_core.importers.fields import MISSHAPEN, RAW, BadRecord
from lhc_core.importers.files import Alert, File, Options, Records
from lhc_core.importers.messages import text_of
from lhc_core.store.episodes import PROGRAM
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

JSON = (".json", ".jsonl")
_SECRET = re.compile(
    r"(?i:(^|[_-])(key|token|secret|password|auth\w*|headers|credentials?|env|cookies?)$|apikey)"
    r"|[a-z](Key|Token|Secret|Password|Headers)$"
)
# They change how fast a run goes, or which samples it draws, and not what the model is asked.
_OF_NO_EFFECT = re.compile(
    r"seed$|^shuffle$|^limit$|retr(y|ies)|^(\w+_)?timeout$|connections|concurren|parallel_size|^parallelize$|^batch"
    r"|^cache|device|gpu_memory|trust_remote|logprobs|^stream|drop_params|show_?[tT]hinking"
)
_URLS = ("base_url", "api_base", "apiBaseUrl")
_SAME = dict.fromkeys(("max_completion_tokens", "max_output_tokens", "max_gen_toks", "max_new_tokens"), "max_tokens")


def when_mapped(options: Options) -> bool:
    return options.mapped


def each(items: Iterable[tuple[str, Any]], convert: Callable[[Any], Record]) -> Records:
    """An item of the wrong shape costs only itself."""
    for where, item in items:
        try:
            yield where, item if isinstance(item, BadRecord) else {RAW: item, **convert(item)}
        except BadRecord as error:
            yield where, error
        except (*MISSHAPEN, RecursionError) as error:
            yield where, BadRecord(f"is malformed ({type(error).__name__}: {error})")


def values_of(files: Iterable[File]) -> Iterator[tuple[str, Any]]:
    """The records of a run's files. A file that was cut short, as by a crash, costs only itself."""
    for file in files:
        try:
            yield from ((f"{file.label}, {where}", value) for where, value in file.values())
        except LhcError as error:
            yield file.label, BadRecord(error.problem)


def runs_by(files: Iterable[File], place: Callable[[File], Path]) -> list[File]:
    """A run for each folder that `place` gives."""
    groups = defaultdict(list)
    for file in files:
        groups[place(file)].append(file)
    return [replace(own[0], parts=tuple(own), run=folder) for folder, own in groups.items()]


def by_folder(own: Sequence[File], every: Sequence[File]) -> list[File]:
    """For a harness that writes a file for each episode."""
    return runs_by((file for file in own if file.suffix != ".jsonl"), lambda file: file.path.parent)


def dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def seconds(start: Any, end: Any) -> float | None:
    try:
        return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    except (TypeError, ValueError):
        return None


def address(url: str) -> str:
    """A server's URL, without the credentials that it may hold."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def plain_settings(given: Mapping[str, Any] | None) -> Record:
    """Those that are set and can change a result. Nothing that looks like a key is kept."""
    return {
        _SAME.get(key, key): _plain(value)
        for key, value in (given or {}).items()
        if value not in (None, {}, []) and key not in _URLS and not (_SECRET.search(key) or _OF_NO_EFFECT.search(key))
    }


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        return address(value)
    return plain_settings(value) if isinstance(value, dict) else value


def served(model: Any, arguments: Mapping[str, Any] | None, **more: Any) -> Identity:
    """An arm's identity. `arguments` are all that were sent, or None if the log does not say."""
    url = next(filter(None, map((arguments or {}).get, _URLS)), None)
    sampling = None if arguments is None else plain_settings(arguments)
    known = {"model": model, "sampling": sampling, **more, **({"provider": address(url)} if url else {})}
    return {key: value for key, value in known.items() if value is not None}


def short(model: str) -> str:
    """A model that was loaded from a path goes by its folder's name."""
    return Path(model).name if model.startswith(("/", "./", "../", "~")) else model


def by_program(name: str) -> Record:
    return {"judge": name, "judge_settings": PROGRAM}


def by_model(name: str, model: Any) -> Record:
    return {"judge": f"{name} ({model or 'a model'})", "judge_settings": {"model": str(model or "unrecorded")}}


def checked(checks: list[Record]) -> Record:
    """The failed ones are also the judge's reason, which is kept even where there are no messages."""
    failed = (f"{c['name']}: {c['detail']}" if c.get("detail") else c["name"] for c in checks if not c["passed"])
    return {"checks": checks, "reason": listed(failed, separator="; ") or None}


def choose(offered: Mapping[str, Iterable[str]], what: str, options: Options) -> str:
    """The score that is the outcome, of those offered best first, each with its shorter names."""
    options.scorers.update({name: None for full, others in offered.items() for name in (full, *others)})
    if chosen := [full for full, others in offered.items() if options.scorer in (full, *others)]:
        return next((full for full in chosen if full == options.scorer), chosen[0])
    first = next(iter(offered), "")
    if len(offered) > 1 or (offered and options.scorer):
        options.notes.append(Alert(f"{what}: success is the score {first!r}. Choose with scorer=: {listed(offered)}."))
    return first


def check_total(options: Options, label: str, what: str, stated: Any, ours: float, why: str = "") -> None:
    """Where a file states a total of its own, ours has to agree with it."""
    if isinstance(stated, int | float) and abs(stated - ours) > 5e-4:
        shown = [f"{n:,.0f}" if n == round(n) else f"{n:.4g}" for n in (stated, ours)]
        options.notes.append(Alert(f"{label} states {shown[0]} for {what}, and what was read gives {shown[1]}{why}."))


def prompt_of(prompt: Any) -> list[Record]:
    """A prompt as messages. One for a chat API is logged as their JSON."""
    text = text_of(prompt)
    try:
        messages = json.loads(text) if text.startswith("[") else []
    except (ValueError, RecursionError):
        messages = []
    return messages if messages and all(map(is_message, messages)) else [{"role": "user", "content": text}]
