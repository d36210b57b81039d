"""A coherence study as jobs: a prompt for each task and gap, built or replayed, for every arm and trial."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.hashing import derive_seed, digest
from lhc_core._util.workspace import shown
from lhc_core.generation import parser_baseline
from lhc_core.generation.stopping import Looks
from lhc_core.importers.suites import is_data, suite_of
from lhc_core.judging.rubric import ASSUMED_VERDICT, ModelJudge
from lhc_core.judging.stage import Judging, judge_for, name_judge, resumed
from lhc_core.models.client import with_prefix
from lhc_core.runner.preflight import characters
from lhc_core.runner.spending import usage
from lhc_core.runner.workload import Stored, Workload
from lhc_core.store.folder import KIND, judges_with_scores, planned_cells, read_run, read_tasks
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint, Study
from lhc_core.study.endpoints import JUDGE
from lhc_core.tasks.filler import read_filler
from lhc_core.tasks.gaps import CHARS_PER_TOKEN, FILLER, UNSIZED, Gap, filler_gap, gaps_of, make_gap, nested_gaps
from lhc_core.tasks.generating import Generated
from lhc_core.tasks.schema import Message, Task
from lhc_core.tasks.suite import check_suite

Cell = tuple[str, str, str, int]  # arm, task, gap, trial
ASSUMED_ANSWER = 1000  # tokens, where no max_tokens bounds them
_PARSER_ANSWER = 50


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    gap_start: int  # the gap is messages[gap_start:gap_end]
    gap_end: int
    gap: Gap

    @cached_property
    def hash(self) -> str:
        return digest(self.messages)

    @cached_property
    def characters(self) -> int:
        return characters(self.messages)

    def prefixed(self, prefix: str | None) -> "Prompt":
        if not prefix:
            return self
        messages = with_prefix(self.messages, prefix)
        shift = len(messages) - len(self.messages)
        return replace(self, messages=messages, gap_start=self.gap_start + shift, gap_end=self.gap_end + shift)


def prompts_for(study: Study, tasks: Sequence[Task]) -> dict[tuple[str, str], Prompt]:
    """By (task, gap), without any arm's prefix. A replay has only the pairs that its sources have."""
    if study.replay:
        return _replayed(study, {task.id: task for task in tasks})
    gaps, lengths = gaps_of(study.gaps, study.gap_tokens), study.gap_tokens
    filler = _filler(study.path(study.filler), max(gap.tokens or 0 for gap in gaps)) if study.filler else []
    prompts = {}
    for task in tasks:
        nested: dict[str, dict[int, list[Message]]] = {}  # by mode
        for gap in gaps:
            if gap.mode == FILLER:
                turns = filler_gap(filler, task.id, gap.tokens or 0)
            elif gap.tokens and isinstance(lengths, list):
                nested[gap.mode] = nested.get(gap.mode) or nested_gaps(gap.mode, task.id, lengths, task)
                turns = nested[gap.mode][gap.tokens]
            else:
                turns = make_gap(gap.mode, task.id, gap.tokens or 0, task)
            prompts[task.id, gap.name] = _around(task, task.messages(turns), gap)
    return prompts


def _filler(file: Path, longest: int) -> list[list[str]]:
    filler = read_filler(file)
    if (size := sum(len(text) for texts in filler for text in texts) // CHARS_PER_TOKEN) < longest:
        line = f"{shown(file)} holds about {size:,} tokens, so it repeats within a gap of {longest:,}. Add more text."
        warnings.warn(line, LhcWarning, stacklevel=2)
    return filler


def _around(task: Task, messages: list[Message], gap: Gap) -> Prompt:
    return Prompt(messages, len(task.setup), len(messages) - len(task.probe), gap)


def _replayed(study: Study, tasks: dict[str, Task]) -> dict[tuple[str, str], Prompt]:
    from lhc_core.importers.responses import load_responses

    run = load_responses([study.path(source) for source in study.replay or ()])
    rows = run.responses.assign(mode=run.attempts["gap_mode"].to_numpy())
    rows = rows[rows["task"].isin(tasks) & rows["mode"].isin(study.gaps)]
    rows = rows.dropna(subset="prompt").drop_duplicates(["task", "gap", "bare_prompt"])
    if rows.empty:
        raise LhcError(
            "holds no full prompt for the suite's tasks and the study's gaps",
            field="replay",
            remedy="Name scorecards or runs that keep their prompts, and the suite that they ran.",
        )
    absent = [gap for gap in study.gaps if gap not in set(rows["mode"])]
    if absent and "gaps" in study.model_fields_set:
        raise LhcError(f"holds no prompt for the gap {absent[0]!r}", field="replay", remedy="Remove it from `gaps`.")
    prompts = {}
    for row in rows.itertuples():
        task, messages = tasks[row.task], run.prompts[row.prompt]
        if (row.task, row.gap) in prompts:
            raise LhcError(
                f"holds different prompts for {row.task}, gap {row.gap}", field="replay", remedy="Name only one source."
            )
        if not pd.isna(row.bare_prompt) and row.prompt != row.bare_prompt:  # the source's arm had a prefix
            added = messages[0]["role"] == "system" and task.messages()[0]["role"] != "system"
            messages = [task.messages()[0], *messages[1 + added :]]
        tokens = None if pd.isna(row.gap_tokens) else int(row.gap_tokens)
        prompt = _around(task, messages, Gap(row.gap, row.mode, tokens))
        if messages[: prompt.gap_start] + messages[prompt.gap_end :] != [
            t.model_dump() for t in task.setup + task.probe
        ]:
            raise LhcError(
                f"its prompt for {row.task} does not have the setup and probe of the suite's task",
                field="replay",
                remedy="Name the suite as it was when the source ran, so that the rubric fits the prompt.",
            )
        prompts[row.task, row.gap] = prompt
    gaps = [gap for mode in study.gaps for gap in rows.loc[rows["mode"] == mode, "gap"].unique()]
    return {key: prompts[key] for task in tasks for gap in gaps if (key := (task, gap)) in prompts}


class Job(NamedTuple):
    arm: str
    task: str
    gap: str
    trial: int
    seed: int
    prompt: Prompt  # as sent

    @property
    def cell(self) -> Cell:
        return self.arm, self.task, self.gap, self.trial


class SweepWorkload(Workload[Job]):
    kind, noun = KIND, "answer"
    may_change = "You can add arms, tasks, gaps, lengths to a list of them, and trials, or edit rubrics."
    method = (
        f"Prompt tokens are estimated at {CHARS_PER_TOKEN} characters each; a real tokenizer may count up to half as "
        f"many again. Completions are counted at max_tokens, or where that is not set at {ASSUMED_ANSWER} for an arm "
        f"and {ASSUMED_VERDICT} for the judge. Retries are not counted. A cost needs `price`. "
        "With `stopping` this is the most, if no look settles it."
    )
    study: Study

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.suite = suite_of(study)
        chosen = self.suite.select(limit=study.limit, ids=study.tasks)
        self.prompts = prompts_for(study, chosen)
        self.per_trial = len(self.prompts)
        asked = {task for task, _ in self.prompts}
        self.tasks = {task.id: task for task in chosen if task.id in asked}
        self.gaps = list(dict.fromkeys(gap for _, gap in self.prompts))
        self.judge = judge_for(study.judge, study.path(""))
        self.looks = study.stopping and Looks(study.stopping, self.tasks.values(), study.seed)

    def first(self, size: int) -> "SweepWorkload":
        """The part of the work that the look at `size` tasks needs."""
        part, chosen = copy(self), set(self.looks.order[:size] if self.looks else self.tasks)
        part.tasks = {id_: task for id_, task in self.tasks.items() if id_ in chosen}
        part.prompts = {key: prompt for key, prompt in self.prompts.items() if key[0] in chosen}
        part.per_trial = len(part.prompts)
        return part

    def paid_for(self) -> dict[str, Endpoint]:
        return {**self.models, **({JUDGE: self.judge.model} if self.judge.model else {})}

    def identity(self, arm: str, model: Identity) -> Identity:
        return model or parser_baseline.IDENTITY

    def first_prompts(self, jobs: Sequence[Job]) -> dict[str, list[Message]]:
        return {f"{job.task} with gap {job.gap}": job.prompt.messages for job in jobs}

    def judging(self, store: Store, tasks: Mapping[str, Task], done: Callable[[Record], None]) -> Judging:
        """The study's judge, under the name that it has in `store`."""
        self.judge = resumed(self.judge, judges_with_scores(store))
        return Judging(self.judge, name_judge(self.judge.identity, judges_with_scores(store)), tasks, done)

    def planned(self) -> Record:
        without = [[task, gap] for task in self.tasks for gap in self.gaps if (task, gap) not in self.prompts]
        arms, trials = list(self.study.arms), self.study.trials
        plan = {"arms": arms, "tasks": list(self.tasks), "gaps": self.gaps, "trials": trials, "without": without}
        return plan | ({"looks": self.looks.record()} if self.looks else {})

    def jobs(self, arm: str, stored: Stored) -> Iterator[Job]:
        """What the arm has yet to answer. A prompt's trials are neighbours, so that a server can reuse its cache."""
        prefix = self.models[arm].system_prefix if arm in self.models else None
        for (task, gap), bare in self._in_order(arm):
            prompt = bare.prefixed(prefix)
            for trial in range(1, self.study.trials + 1):
                if (arm, task, gap, trial) not in stored.cells:
                    yield Job(arm, task, gap, trial, derive_seed(self.study.seed, arm, task, gap, trial), prompt)

    def _in_order(self, arm: str) -> Iterable[tuple[tuple[str, str], Prompt]]:
        """Of a task's lengths the longest goes first, and the others are then found in the server's cache.

        An endpoint caches a prompt only once it has read it, so there the longest go a round of requests ahead.
        """
        if isinstance(lengths := self.study.gap_tokens, int):
            return self.prompts.items()
        spec, places = self.models.get(arm), {task: n for n, task in enumerate(self.tasks)}
        lead = (spec.concurrency or self.study.concurrency) - 1 if spec and spec.base_url else 0

        def turn(item: tuple[tuple[str, str], Prompt]) -> tuple[int, str, int]:
            (task, _), (_, mode, tokens) = item[0], item[1].gap
            return places[task] - lead * (tokens == lengths[-1]), mode, -(tokens or 0)

        return sorted(self.prompts.items(), key=turn)

    def reusable(self, store: Store) -> Stored:
        stored, used = Stored(), set()
        sessions = list(store.read("sessions"))
        if any("copy_of" in session for session in sessions):
            raise LhcError(
                f"{shown(store.folder)} is a copy saved by lhc.rejudge, and holds no study to resume",
                field="out",
                remedy="Sweep into the original or a new folder; lhc.load reads several together.",
            )
        studies, now = {session["id"]: session.get("study", {}) for session in sessions}, self.study.record()
        tasks = read_tasks(store)
        edited = {id_ for id_, task in self.tasks.items() if _asked(task) != _asked(tasks.get(id_, task))}
        for record in store.read("responses"):
            arm, task, gap, _ = cell = record["arm"], record["task"], record["gap"], record["trial"]
            if record["status"] == "error":
                stored.failed.add(cell)
                continue
            if task in edited:
                raise self.changed(store, "suite", f"the setup, probe or category of task {task} was edited")
            prompt, then = self.prompts.get((task, gap)), studies.get(record.get("session"), now)
            differs = prompt is not None and prompt.hash != record["bare_prompt"]
            # A gap that the study no longer asks for stays in the run, so it must be of the same kind as the rest.
            in_doubt = differs or (prompt is None and gap not in UNSIZED and not set(self.gaps) <= set(UNSIZED))
            for key in ("seed", "replay", "gap_tokens") if in_doubt else ("seed",):
                listed = key == "gap_tokens" and all(isinstance(study.get(key), list) for study in (then, now))
                if then.get(key) != now.get(key) and not listed:
                    before, after = (study.get(key, "not set") for study in (then, now))
                    raise self.changed(store, key, f"it was {before} and is now {after}")
            if differs:
                key = "filler" if record.get("gap_mode") == FILLER else "gaps"
                raise self.changed(store, key, f"the {gap} gap of task {task} has other text")
            stored.cells.add(cell)
            stored.served.setdefault(arm, set()).update(filter(None, [record.get("served_model")]))
            used.add(record.get("session"))
        plan = self.planned()
        for earlier in (s.get("planned", {}) for s in sessions if self.looks and s["id"] in used):
            if any(earlier.get(key) != plan[key] for key in ("looks", "gaps", "trials")):
                how = "the looks, and their tasks, gaps and trials, must be fixed before the first answer"
                raise LhcError(
                    how, field="stopping", remedy="Put the study back as it was, or name a new `out` folder."
                )
        return stored

    def estimate(self, store: Store | None) -> list[Record]:
        stored = self.stored(store)
        if self.looks and store and (size := self.looks.ahead(store)[0]) < len(self.tasks):
            run = read_run(store.folder)
            if run.missing.empty and self.looks.at(size, run).outcome:
                return self.first(size).estimate(store)
        rows = []
        tasks = {**(read_tasks(store) if store else {}), **self.tasks}
        waiting = self.judging(store, tasks, lambda _: None).unsettled(store) if store else []
        answers = [(answer.task, len(answer.text) // CHARS_PER_TOKEN) for answer in waiting]  # (task, tokens)
        for arm in self.study.arms:
            jobs, spec = list(self.jobs(arm, stored)), self.models.get(arm)
            length = (spec.max_tokens or ASSUMED_ANSWER) if spec else _PARSER_ANSWER
            answers += [(job.task, length) for job in jobs]
            if spec:
                sent = sum(job.prompt.characters for job in jobs) // CHARS_PER_TOKEN
                rows.append({"name": arm, **usage(spec, len(jobs), sent, len(jobs) * length)})
        if isinstance(self.judge, ModelJudge):
            rows.append(self.judge.estimate(tasks, answers))
        return rows

    def check(self) -> tuple[str, list[str]]:
        study, of_models = self.study, self.check_models()
        of_files = not isinstance(study.suite, Generated) and not is_data(self.suite.path)
        checks = study.path(study.checks) if study.checks else None
        warnings = check_suite(self.suite.path, checks=checks) if of_files else []
        warnings += [f"training: there is no {name}" for name in study.training or () if not study.path(name).exists()]
        size = f"{len(study.arms)} arms x {len(self.tasks)} tasks x {len(self.gaps)} gaps x {study.trials} trials"
        return f"a study of {size}", warnings + of_models

    def surplus_line(self, stored: Stored) -> str | None:
        """Says so if the study's arms have answers on tasks, gaps or trials that it has since dropped."""
        dropped = stored.cells.difference(planned_cells(self.planned()))
        if surplus := sum(arm in self.study.arms for arm, *_ in dropped):
            return (
                f"The run also holds {surplus:,} responses that the study no longer asks for, and they count in its "
                "means. To leave them out, name a new `out` folder."
            )
        return None


def _asked(task: Task) -> tuple[str, str]:
    return task.prompt_hash, task.category
