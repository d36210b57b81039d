"""A model reads episodes: say what they will cost, ask, and store each reply as it comes."""

import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import validate
from lhc_core._util.hashing import derive_seed, digest
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.judging.attribution.prompt import Form
from lhc_core.judging.attribution.reading import Reader
from lhc_core.judging.attribution.results import (
    about_these,
    content_hash,
    default_folder,
    folders_about,
    hashes,
    usable,
)
from lhc_core.judging.attribution.transcript import Redact, redacted, redactor
from lhc_core.judging.replies import ATTEMPTS
from lhc_core.judging.stage import name_judge
from lhc_core.judging.watch import Watch
from lhc_core.models.client import Client, api_key
from lhc_core.runner import Unit, identify, run_sync, run_unit
from lhc_core.runner.preflight import about
from lhc_core.runner.progress import bar, say
from lhc_core.runner.spending import Meter, cost, money
from lhc_core.store.episodes import Episodes, TrajectoryStore
from lhc_core.store.folder import read_identities, write_identity
from lhc_core.store.jsonl import Record, Store, Writer, is_run_folder, now, writing
from lhc_core.store.run import Identity
from lhc_core.study import Budget, Endpoint
from lhc_core.study.endpoints import JUDGE
from lhc_core.tasks.gaps import CHARS_PER_TOKEN

_USUAL_REPLY = 200  # tokens, for the estimate


class Job(NamedTuple):
    head: Record  # how its record begins: id, judge, episode_hash, criteria
    place: tuple[int, int]  # of the redacted trajectory
    stop_reason: str | None
    prompts: list[int]  # the characters in each
    retry: bool  # the judge was asked before, and gave no verdict


class Reading(NamedTuple):
    judge: str
    records: dict[str, Record]  # by id
    folder: Path | None  # None while this judge has stored nothing
    estimate: str  # what the call was about to spend


def read_with_model(
    episodes: Episodes,
    names: list[str],
    spec: Endpoint,
    form: Form,
    *,
    out: StrPath | None,
    redact: Redact | None,
    budget: float | Mapping[str, float] | None,
    dry_run: bool,
    concurrency: int,
    progress: bool,
) -> Reading:
    """Called again, it resumes. The options are `attribute`'s."""
    if isinstance(concurrency, bool) or not isinstance(concurrency, int) or concurrency < 1:
        raise LhcError(f"is {concurrency!r}", field="concurrency", remedy="Give a whole number, 1 or more.")
    limits = budget if isinstance(budget, Mapping) else {"cost": budget}
    meter = Meter(validate(Budget, dict(limits), "budget"), {JUDGE: spec})
    clean = redactor(redact)
    with about(JUDGE):
        identity = {**identify(spec), **form.identity}
        stage = _Stage(Reader.for_judge(spec, _window(spec), form), meter, TrajectoryStore(), {})
    path = user_path(out) if out is not None else default_folder(episodes, form.kind)
    with ExitStack() as stack:
        if dry_run or not names:
            store = Store(path) if is_run_folder(path) else None
        else:
            store = stack.enter_context(writing(path, kind=form.kind))
        name = name_judge(identity, _judges_with_verdicts(store) if store else {})
        others = [] if out is not None else [f for f in folders_about(episodes, names, form.kind) if f != path]
        twins = [
            (Store(f), n)
            for f in others
            for n, known in read_identities(Store(f), "judges").items()
            if known == identity
        ]
        jobs, copies = stage.prepare(episodes, names, name, store, clean, twins)
        estimate = _estimate(jobs, len(stage.records), spec, form, redacting=redact is not None)
        if progress:
            say(estimate)
        if isinstance(store, Writer) and copies:
            write_identity(store, "judges", name, identity)
            for record in copies:
                store.append(form.kind, record)
        if isinstance(store, Writer) and jobs:
            api_key(spec, JUDGE)
            write_identity(store, "judges", name, identity)
            stage.run(Unit(JUDGE, spec, jobs, concurrency, identity), store, progress=progress)
    kept = path if store and name in read_identities(store, "judges") and not (dry_run and copies) else None
    return Reading(name, stage.records, kept, estimate)


@dataclass
class _Stage:
    reader: Reader
    meter: Meter
    trajectories: TrajectoryStore
    records: dict[str, Record]

    def prepare(
        self,
        episodes: Episodes,
        names: list[str],
        judge: str,
        store: Store | None,
        clean: Redact,
        twins: list[tuple[Store, str]],
    ) -> tuple[list[Job], list[Record]]:
        """The episodes still to be read, and the verdicts to copy from `twins`: this judge in other folders.

        All are redacted here, before the first is sent.
        """
        contents = hashes(episodes, names)
        stored = about_these(store, judge, contents) if store else {}
        elsewhere = [about_these(*twin, contents) for twin in twins]
        for record in store.read(self.reader.form.kind) if store else ():
            if record["judge"] == judge:
                self._spent(record)
        stops = dict(zip(episodes.outcomes["id"], episodes.outcomes["stop_reason"], strict=True))
        jobs, copies = [], []
        for name in names:
            shown, stop = redacted(episodes.trajectory(name), clean), stops[name] and clean(stops[name])
            criteria, old = digest([content_hash(shown), stop])[:16], stored.get(name)
            head = {"id": name, "judge": judge, "episode_hash": contents[name], "criteria": criteria}
            known = filter(None, (records.get(name) for records in (stored, *elsewhere)))
            if (paid := next((one for one in known if usable(one) and one.get("criteria") == criteria), None)) is None:
                retry = bool(old and not usable(old))
                jobs.append(Job(head, self.trajectories.put(shown), stop, self.reader.planned(shown, stop), retry))
            else:
                self.records[name] = paid | head
                copies += [] if paid is old else [paid | head | {"calls": 0}]  # it is not spent again
        return jobs, copies

    def _spent(self, record: Record) -> None:
        if record.get("calls"):  # an episode that ended in an error may have had parts read before it
            self.meter.add(JUDGE, {**record, "status": "ok"})

    def run(self, unit: Unit[Job], writer: Writer, *, progress: bool) -> None:
        form = self.reader.form
        watch = Watch(form.noun, usable)
        watch.proven = bool(self.records)

        async def work(client: Client, job: Job) -> Record:
            seed = derive_seed(job.head["criteria"], job.head["judge"])
            asking = partial(self.reader.read, client, self.trajectories.get(job.place), job.stop_reason, seed=seed)
            return await watch.ask(asking, retry=job.retry)

        def done(job: Job, verdict: Record) -> None:
            writer.append(form.kind, record := {**job.head, **verdict, "time": now()})
            self.records[record["id"]] = record
            self._spent(record)
            shown.update()

        with bar("reading", len(unit.jobs), unit="episode", shown=progress) as shown:
            run_sync(run_unit(unit, work, done, lambda: self.meter.exceeded() is not None))
        if watch.stop:
            raise watch.stop
        if left := sum(job.head["id"] not in self.records for job in unit.jobs):
            text = f"{self.meter.exceeded()}, with {left:,} {form.noun}s unread."
            warnings.warn(f"{text} Raise it and repeat the call to resume.", LhcWarning, stacklevel=4)
        if failed := [record for record in self.records.values() if record["status"] == "error"]:
            text = f"{len(failed):,} requests to the judge failed; repeat the call. The first: {failed[0]['reason']}"
            warnings.warn(text, LhcWarning, stacklevel=4)


def _judges_with_verdicts(store: Store) -> dict[str, Identity]:
    """One that never gave a verdict, for a wrong setting say, has no claim to its name."""
    proven = {record["judge"] for record in store.read(store.header["kind"]) if usable(record)}
    return {name: identity for name, identity in read_identities(store, "judges").items() if name in proven}


def _window(spec: Endpoint) -> int | None:
    if not spec.serve:
        return spec.context_window
    from lhc_core.models import local as servers

    return servers.window(spec)


def _estimate(jobs: list[Job], stored: int, spec: Endpoint, form: Form, *, redacting: bool) -> str:
    if not jobs:
        return f"Nothing to send: {stored:,} {form.kind} are already stored."
    calls = sum(len(job.prompts) for job in jobs)
    sent = sum(sum(job.prompts) for job in jobs) // CHARS_PER_TOKEN
    back = calls * min(_USUAL_REPLY, spec.max_tokens or _USUAL_REPLY)
    in_parts = sum(len(job.prompts) > 1 for job in jobs)
    sentences = [
        f"To send to {spec.base_url or 'a local model'}, {'redacted' if redacting else 'with no redaction'}: "
        f"{len(jobs):,} {form.noun}s in {calls:,} requests, about {sent:,} tokens in and {back:,} out"
        + (f", costing about {money(cost(spec.price, sent, back), spec.price)}." if spec.price else "."),
        f"Asking again after an invalid verdict can make that up to {ATTEMPTS} times as much.",
        in_parts and f"{in_parts:,} are longer than the judge's window, and are read in parts.",
        stored and f"{stored:,} more are already stored.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
