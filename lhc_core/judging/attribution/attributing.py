"""`attribute`: choose the failures, say what they will cost, ask the judge, and store each answer as it comes."""

import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import validate
from lhc_core._util.hashing import derive_seed, digest
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.judging.attribution import prompt, rules
from lhc_core.judging.attribution.prompt import CATEGORIES, Categories, checked
from lhc_core.judging.attribution.reading import Reader
from lhc_core.judging.attribution.results import (
    KIND,
    RULES,
    Attributions,
    content_hash,
    default_folder,
    failures,
    latest,
    readable,
    tabulate,
    usable,
)
from lhc_core.judging.attribution.signs import find_signs
from lhc_core.judging.attribution.transcript import Redact, redacted, redactor
from lhc_core.judging.replies import ATTEMPTS
from lhc_core.judging.stage import name_judge, read_judge
from lhc_core.judging.watch import Watch
from lhc_core.models.client import Client, api_key
from lhc_core.runner import Unit, identify, run_sync, run_unit
from lhc_core.runner.preflight import about
from lhc_core.runner.progress import bar, say
from lhc_core.runner.spending import Meter, cost, money
from lhc_core.store.episodes import Episodes, TrajectoryStore, by_gap
from lhc_core.store.folder import read_identities, write_identity
from lhc_core.store.jsonl import Record, Store, Writer, is_run_folder, now, writing
from lhc_core.store.run import Identity, Run
from lhc_core.study import Budget, Endpoint
from lhc_core.study.endpoints import JUDGE
from lhc_core.study.judges import Scaled
from lhc_core.tasks.gaps import CHARS_PER_TOKEN

_USUAL_REPLY = 200  # tokens, for the estimate


class Job(NamedTuple):
    head: Record  # how its record begins: id, judge, episode_hash, criteria
    place: tuple[int, int]  # of the redacted trajectory
    stop_reason: str | None
    prompts: list[int]  # the characters in each
    retry: bool  # the judge was asked before, and gave no verdict


def attribute(
    data: Episodes | Run,
    judge: str | Mapping[str, Any] = RULES,
    *,
    out: StrPath | None = None,
    sample: int | None = None,
    seed: int = 0,
    categories: Categories = None,
    redact: Redact | None = None,
    budget: float | Mapping[str, float] | None = None,
    dry_run: bool = False,
    concurrency: int = 8,
    progress: bool = True,
) -> Attributions:
    """The category and first failing step of each failed episode, or coherence response. Called again, it resumes.

    judge: "rules", or a model as a study file names one.
    out: the run folder for the attributions. A model judge's default is under results/; the rules need none.
    sample: this many failures, drawn at random by `seed`.
    categories: your own, as {name: definition}.
    redact: a function from text to text. The judge sees, and can quote, only what it returns.
    budget: as in a study: {"tokens": ..., "calls": ..., "cost": ...}, over all calls with this judge and folder.
    dry_run: send and store nothing; the result's `estimate` says what would be sent.
    """
    episodes, clean = by_gap(data), redactor(redact)
    chosen = failures(episodes, sample, seed)
    names = readable(episodes, chosen)
    given: dict[str, Any] = {"data": data, "sample": sample, "seed": seed, "dry_run": dry_run}
    if isinstance(spec := read_judge(judge), Scaled):
        raise LhcError(
            "scores answers, and cannot attribute failures", field="judge", remedy="Give 'rules' or a model."
        )
    if not isinstance(spec, Endpoint):
        _refuse_for_rules(categories=categories, budget=budget)
        signs = find_signs(episodes)
        records = {
            name: rules.attribute_by_rules(episodes.trajectory(name), signs.get(name, ()), clean) for name in names
        }
        folder = None if out is None or dry_run else _store_rules(episodes, records, user_path(out))
        rows = tabulate(episodes, chosen, records)
        return Attributions(rows, episodes, RULES, CATEGORIES, clean, folder, known_signs=signs, **given)

    if isinstance(concurrency, bool) or not isinstance(concurrency, int) or concurrency < 1:
        raise LhcError(f"is {concurrency!r}", field="concurrency", remedy="Give a whole number, 1 or more.")
    limits = budget if isinstance(budget, Mapping) else {"cost": budget}
    meter = Meter(validate(Budget, dict(limits), "budget"), {JUDGE: spec})
    kinds = {name: clean(meaning) for name, meaning in checked(categories).items()}
    with about(JUDGE):
        identity = {**identify(spec), "version": prompt.VERSION, "categories": kinds}
        stage = _Stage(Reader.for_judge(spec, _window(spec), kinds), meter, TrajectoryStore(), {})
    path = user_path(out) if out is not None else default_folder(episodes, KIND)
    with ExitStack() as stack:
        if dry_run or not names:
            store = Store(path) if is_run_folder(path) else None
        else:
            store = stack.enter_context(writing(path, kind=KIND))
        name = name_judge(identity, _judges_with_verdicts(store) if store else {})
        jobs = stage.prepare(episodes, names, name, store, clean)
        estimate = _estimate(jobs, len(stage.records), spec, redacting=redact is not None)
        if progress:
            say(estimate)
        if isinstance(store, Writer) and jobs:
            api_key(spec, JUDGE)
            write_identity(store, "judges", name, identity)
            stage.run(Unit(JUDGE, spec, jobs, concurrency, identity), store, progress=progress)
    kept = path if store and name in read_identities(store, "judges") else None
    return Attributions(
        tabulate(episodes, chosen, stage.records), episodes, name, kinds, clean, kept, estimate, **given
    )


@dataclass
class _Stage:
    reader: Reader
    meter: Meter
    trajectories: TrajectoryStore
    records: dict[str, Record]

    def prepare(
        self, episodes: Episodes, names: list[str], judge: str, store: Store | None, clean: Redact
    ) -> list[Job]:
        """The episodes still to be read. All are redacted here, before the first is sent."""
        stored = latest(store, judge) if store else {}
        for record in store.read(KIND) if store else ():
            if record["judge"] == judge:
                self._spent(record)
        stops = dict(zip(episodes.outcomes["id"], episodes.outcomes["stop_reason"], strict=True))
        jobs = []
        for name in names:
            shown, stop = redacted(raw := episodes.trajectory(name), clean), stops[name] and clean(stops[name])
            hashes = {"episode_hash": content_hash(raw), "criteria": digest([content_hash(shown), stop])[:16]}
            if (old := stored.get(name)) and usable(old) and hashes.items() <= old.items():
                self.records[name] = old
            else:
                head, retry = {"id": name, "judge": judge, **hashes}, bool(old and not usable(old))
                jobs.append(Job(head, self.trajectories.put(shown), stop, self.reader.planned(shown, stop), retry))
        return jobs

    def _spent(self, record: Record) -> None:
        if record.get("calls"):  # an episode that ended in an error may have had parts read before it
            self.meter.add(JUDGE, {**record, "status": "ok"})

    def run(self, unit: Unit[Job], writer: Writer, *, progress: bool) -> None:
        watch = Watch("failure", usable)
        watch.proven = bool(self.records)

        async def work(client: Client, job: Job) -> Record:
            seed = derive_seed(job.head["criteria"], job.head["judge"])
            asking = partial(self.reader.read, client, self.trajectories.get(job.place), job.stop_reason, seed=seed)
            return await watch.ask(asking, retry=job.retry)

        def done(job: Job, verdict: Record) -> None:
            writer.append(KIND, record := {**job.head, **verdict, "time": now()})
            self.records[record["id"]] = record
            self._spent(record)
            shown.update()

        with bar("attributing", len(unit.jobs), unit="episode", shown=progress) as shown:
            run_sync(run_unit(unit, work, done, lambda: self.meter.exceeded() is not None))
        if watch.stop:
            raise watch.stop
        if left := sum(job.head["id"] not in self.records for job in unit.jobs):
            text = f"{self.meter.exceeded()}, with {left:,} failures unread. Raise it and repeat the call to resume."
            warnings.warn(text, LhcWarning, stacklevel=3)
        if failed := [record for record in self.records.values() if record["status"] == "error"]:
            text = f"{len(failed):,} requests to the judge failed; repeat the call. The first: {failed[0]['reason']}"
            warnings.warn(text, LhcWarning, stacklevel=3)


def _judges_with_verdicts(store: Store) -> dict[str, Identity]:
    """One that never gave a verdict, for a wrong setting say, has no claim to its name."""
    proven = {record["judge"] for record in store.read(KIND) if usable(record)}
    return {name: identity for name, identity in read_identities(store, "judges").items() if name in proven}


def _refuse_for_rules(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise LhcError("has no effect on the rules attributor", field=name, remedy="Name a model as the judge.")


def _store_rules(episodes: Episodes, records: Mapping[str, Record], folder: Path) -> Path:
    with writing(folder, kind=KIND) as writer:
        write_identity(writer, "judges", RULES, {"backend": RULES, "version": rules.VERSION})
        stored = latest(writer, RULES)
        for name, verdict in records.items():
            record = {"id": name, "judge": RULES, "episode_hash": content_hash(episodes.trajectory(name)), **verdict}
            if not record.items() <= stored.get(name, {}).items():
                writer.append(KIND, {**record, "time": now()})
    return folder


def _window(spec: Endpoint) -> int | None:
    if not spec.serve:
        return spec.context_window
    from lhc_core.models import local as servers

    return servers.window(spec)


def _estimate(jobs: list[Job], stored: int, spec: Endpoint, *, redacting: bool) -> str:
    if not jobs:
        return f"Nothing to send: {stored:,} attributions are already stored."
    calls = sum(len(job.prompts) for job in jobs)
    sent = sum(sum(job.prompts) for job in jobs) // CHARS_PER_TOKEN
    back = calls * min(_USUAL_REPLY, spec.max_tokens or _USUAL_REPLY)
    in_parts = sum(len(job.prompts) > 1 for job in jobs)
    sentences = [
        f"To send to {spec.base_url or 'a local model'}, {'redacted' if redacting else 'with no redaction'}: "
        f"{len(jobs):,} failures in {calls:,} requests, about {sent:,} tokens in and {back:,} out"
        + (f", costing about {money(cost(spec.price, sent, back), spec.price)}." if spec.price else "."),
        f"Asking again after an invalid verdict can make that up to {ATTEMPTS} times as much.",
        in_parts and f"{in_parts:,} are longer than the judge's window, and are read in parts.",
        stored and f"{stored:,} more are already stored.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
