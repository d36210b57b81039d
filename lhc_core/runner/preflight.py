"""Checks that stop a run before time or money goes into it: who each model is, and whether it can do the work."""

import math
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import portable, shown
from lhc_core.models.client import api_key, sampling
from lhc_core.runner.units import Done, J, LocalExecutor, Unit, Work
from lhc_core.store.folder import read_identities, write_identity
from lhc_core.store.jsonl import Record, Store, Writer
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint
from lhc_core.study.endpoints import place_of
from lhc_core.tasks.gaps import CHARS_PER_TOKEN
from lhc_core.tasks.schema import Message

_STUDY_KEY = {"provider": "base_url", "seeded": "send_seed"}

SHORT_RUN = 12  # requests; timing a local model costs a server start, which a shorter run is spared


def identify(spec: Endpoint, dry: bool = False) -> Identity:
    """All that can be known of the model behind `spec`. Of someone else's server that is only what the study says."""
    if spec.serve:
        from lhc_core.models import local

        known = local.describe(spec, fetch=not dry)
    else:
        stated = spec.model_dump(include={"revision", "quantisation"}, exclude_none=True)
        known = {"model": portable(spec.model), **stated, "provider": spec.base_url}
    extra = {"extra_body": portable(spec.extra_body)} if spec.extra_body else {}
    settings = {**sampling(spec), **extra, "seeded": spec.send_seed}
    return {**known, "system_prefix": spec.system_prefix or None, "sampling": settings}


def as_begun(spec: Endpoint, known: Iterable[Identity]) -> Endpoint:
    """`spec`, held to the number type of the first of a run's models on a CPU, whatever this CPU would default to."""
    servers = (identity.get("server") or {} for identity in known if identity.get("backend") == "transformers")
    held = spec.model_copy()
    held._cpu_dtype = next((server.get("dtype") for server in servers if server.get("device") == "cpu"), None)
    return held


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each field that differs, by its name in a study, with both values."""
    for key in dict.fromkeys([*old, *new]):
        if key in ("sampling", "server") and isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from differences(old[key], new[key])
        elif (key in old, old.get(key)) != (key in new, new.get(key)):
            before, after = (repr(side[key]) if key in side else "not set" for side in (old, new))
            yield _STUDY_KEY.get(key, key), before, after


def check_unchanged(store: Store, identities: Mapping[str, Identity], *, answered: Collection[str]) -> None:
    """An arm that has answers stored (`answered`) must be exactly what it was."""
    stored = read_identities(store, "arms")
    for name, identity in identities.items():
        if name in answered and (changed := list(differences(stored[name], identity))):
            raise LhcError(
                f"this is not the arm whose answers are in {shown(store.folder)}: "
                + "; ".join(f"{key} was {before} and is now {after}" for key, before, after in changed),
                field=f"arms.{name}.{changed[0][0]}",
                remedy="Put it back, give the changed arm a new name, or name a new `out` folder.",
            )


def register(writer: Writer, identities: Mapping[str, Identity], *, answered: Collection[str]) -> None:
    """Record the arms."""
    check_unchanged(writer, identities, answered=answered)
    for name, identity in identities.items():
        write_identity(writer, "arms", name, identity)


def characters(messages: Sequence[Message]) -> int:
    return sum(len(message.get("content") or "") for message in messages)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Errors about a model's settings name its place in the study."""
    place = place_of(name)
    try:
        yield
    except LhcError as error:
        field = error.field if (error.field or "").startswith(place) else ".".join(filter(None, [place, error.field]))
        raise LhcError(error.problem, file=error.file, field=field, remedy=error.remedy) from None


async def identify_on(where: LocalExecutor, spec: Endpoint, name: str, dry: bool = False) -> Identity:
    """The arm's identity, which must be the same on every machine that may run it."""
    with about(name):
        first, *others = await where.call(identify, spec, dry)
        for key, one, another in (change for other in others for change in differences(first, other)):
            raise LhcError(
                f"the workers would not run the same arm: {key} is {one} on one and {another} on another",
                remedy="Give the workers the same versions and model files, and force one backend with `serve`.",
            )
    return first


async def check_model(spec: Endpoint, name: str, prompts: Mapping[str, Sequence[Message]], dry: bool = False) -> None:
    """The key is there, each prompt (by its description) fits the window, and the adapter changes something."""
    with about(name):
        api_key(spec, place_of(name))
        if spec.base_url:
            _check_fit(spec, spec.context_window, {k: characters(m) // CHARS_PER_TOKEN for k, m in prompts.items()})
            return
        from lhc_core.models import local

        for caution in local.cautions(spec):
            warnings.warn(f"{place_of(name)}: {caution}", LhcWarning, stacklevel=1)
        if prompts:
            counts = local.count_tokens(spec, [list(messages) for messages in prompts.values()])
            _check_fit(spec, local.window(spec), dict(zip(prompts, counts, strict=True)))
        if not dry:
            await local.check_adapter(spec, name=name)


def _check_fit(spec: Endpoint, window: int | None, tokens: Mapping[str, int]) -> None:
    room = spec.max_tokens or 1
    if window and (over := [key for key, count in tokens.items() if count + room > window]):
        longest = max(over, key=tokens.__getitem__)
        raise LhcError(
            f"{len(over)} of {len(tokens)} prompts cannot fit the model's window of {window:,} tokens: {longest} takes "
            f"{'about ' if spec.base_url else ''}{tokens[longest]:,}, and the answer needs {room:,} more",
            remedy="Lower gap_tokens (for agents, levels) or max_tokens, or use a model with a longer window.",
        )


async def smoke_test(
    where: LocalExecutor, unit: Unit[J], work: Work[J], done: Done[J], size: Callable[[J], int], *, proven: bool = False
) -> tuple[list[J], float | None]:
    """Run the unit's longest job first. Returns the jobs left, and about how many seconds they will take.

    An endpoint's answer is kept, so the check costs nothing. A local model's is not: it comes from a server
    process of its own, outside the restart protocol. An arm that is `proven` by stored answers goes on even if
    these jobs fail, since they may be all that is left of it.
    """
    left = list(unit.jobs)
    if len(left) <= (SHORT_RUN if unit.spec.serve else 0):
        return left, None
    candidates = [max(left, key=size), min(reversed(left), key=size)][: len(left)]
    for job in candidates:
        started = time.perf_counter()
        record = await _run_one(where, replace(unit, jobs=[job]), work)
        if record["status"] != "error":
            if unit.spec.base_url:
                done(job, record)
                left = [other for other in left if other is not job]
            return left, _seconds(replace(unit, jobs=left), record["latency"], time.perf_counter() - started)
        if record.get("too_long"):
            raise LhcError(
                f"the longest prompt does not fit the model's window ({record['error']})",
                field=f"arms.{unit.name}",
                remedy="Lower gap_tokens (for agents, levels) or max_tokens, or give the server a longer window.",
            )
    if proven:
        return left, None
    raise LhcError(
        f"the first requests failed: {record['error']}",
        field=f"arms.{unit.name}",
        remedy="Fix the server or the arm's settings, then repeat the call.",
    )


async def _run_one(where: LocalExecutor, unit: Unit[J], work: Work[J]) -> Record:
    records: list[Any] = []
    for stop in await where.run([unit], work, lambda _, record: records.append(record)):
        raise stop
    return records[0]


def _seconds(unit: Unit[J], latency: float, with_start: float) -> float:
    if unit.spec.base_url:
        return latency * math.ceil(len(unit.jobs) / unit.in_flight)
    starts = len(unit.per_trial()) if unit.spec.restart == "trial" else 1
    return latency * len(unit.jobs) + starts * (with_start - latency)
