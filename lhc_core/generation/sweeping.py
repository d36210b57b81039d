"""A sweep: every arm on every task, gap and trial, judged as the answers arrive."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.generation import parser_baseline
from lhc_core.generation.workload import Job, SweepWorkload
from lhc_core.judging.stage import Answer
from lhc_core.models.client import Client
from lhc_core.models.faults import Stopped
from lhc_core.runner import LocalExecutor, Unit, host, preflight, together
from lhc_core.runner.progress import duration, say
from lhc_core.runner.sessions import Session
from lhc_core.store.folder import (
    read_run,
    read_tasks,
    write_identity,
    write_tasks,
)
from lhc_core.store.jsonl import Record, Writer, new_id, writing
from lhc_core.store.locks import locks_in_force
from lhc_core.store.run import Run
from lhc_core.study import Study
from lhc_core.study.endpoints import JUDGE

LONG_RUN = 500  # requests


def sweep(study: StrPath | Mapping[str, Any] | Study, out: StrPath | None = None, *, progress: bool = True) -> Run:
    """Run a study (a YAML file or a dict) into the folder `out`, by default `results/` and the study's name.

    Called again it resumes, and asks only for what the folder lacks. If an arm or the judge has to stop, the rest
    finish, all of it is stored, and an `LhcError` gives the cause.
    """
    with (plan := Study.read(study)).errors():
        work = SweepWorkload(plan)
        with writing(plan.folder(out), kind=work.kind, name=plan.name) as writer:
            session = _run_looks(work, writer, progress=progress)
    run = read_run(writer.folder)
    session.report(session.judging.unscored_line(), run.holes_line(), session.work.surplus_line(session.stored))
    return run


def _run_looks(work: SweepWorkload, writer: Writer, *, progress: bool) -> "_Sweep":
    """A session for each planned look, up to the one that settles the study. Without `stopping` there is one."""
    sizes = work.looks.ahead(writer) if work.looks else [len(work.tasks)]
    for size in sizes:
        session = _Sweep(work.first(size), writer, progress=progress, tested=size != sizes[0])
        session.run()
        if not work.looks or session.stops or not (run := read_run(writer.folder)).missing.empty:
            break
        found = work.looks.at(size, run)
        if progress:
            say(work.looks.line(size, found))
        if found.outcome:
            break
    return session


async def ask(client: Client, job: Job) -> Record:
    """One request, as the part of its record that only the asking machine knows."""
    reply = vars(await client.complete(job.prompt.messages, seed=job.seed)).copy()
    del reply["logprobs"], reply["http_status"], reply["send_back"]
    if reply["status"] == "answered" and reply["text"] is None:  # a tool call, where no tool was offered
        reply["status"] = "no_answer"
    seed = job.seed if client.spec.send_seed else None
    return {"response": reply.pop("text"), **reply, "seed": seed, "process": client.process, "host": host()}


class _Sweep(Session[Job]):
    table, failed = "responses", "requests failed"
    work: SweepWorkload

    def __init__(self, work: SweepWorkload, writer: Writer, *, progress: bool, tested: bool) -> None:
        super().__init__(work, writer, progress=progress)
        self.judged, self.tested, self.judge_untried = 0, tested, False
        self.unconfirmed = {arm for arm, spec in work.models.items() if spec.base_url}  # as the model that it was
        self.prompts = {record["hash"] for record in writer.read("prompts")}

    async def preflight(self, where: LocalExecutor, units: list[Unit[Job]]) -> list[Unit[Job]]:
        self._open_judging()
        suite, model = self.work.suite.hash, self.work.judge.model
        self.begin(judge=self.judging.name, suite_hash=suite, locks=locks_in_force(suite))
        if model and self.judging.backlog and not any(self.jobs.values()):  # with jobs, `admit` has checked it
            await preflight.check_model(model, JUDGE, {})
        for job in (job for arm, jobs in self.jobs.items() if arm not in self.work.models for job in jobs):
            setup = job.prompt.messages[: job.prompt.gap_start]
            self._store(job, {"status": "answered", "response": parser_baseline.answer(setup)})
        try:
            return units if self.halted() or self.tested else await self._smoke_test(where, units)
        except LhcError:
            if not model:  # it costs nothing to score what has been answered
                await self.execute(where, [])
            raise

    def _open_judging(self) -> None:
        """Record the judge and the tasks, and queue the stored answers that it has yet to settle."""
        writer = self.writer
        tasks = {**read_tasks(writer), **self.work.tasks}
        self.judging = judging = self.work.judging(writer, tasks, self._store_judgement)
        write_identity(writer, "judges", judging.name, self.work.judge.identity)
        write_tasks(writer, self.work.tasks.values())
        task_of = {response["id"]: response["task"] for response in writer.read("responses")}
        for withdrawal in judging.withdrawals(writer.read("judgements"), task_of):
            writer.append("judgements", withdrawal)
        for judgement in writer.read("judgements") if self.work.study.budget else ():
            if judgement["judge"] == judging.name:
                self.meter.add(JUDGE, judgement)
        judging.backlog.extend(judging.unsettled(writer))

    async def _smoke_test(self, where: LocalExecutor, units: list[Unit[Job]]) -> list[Unit[Job]]:
        """One real request to each model. Returns the units with what is left of their jobs."""
        left: dict[str, Unit[Job]] = {}
        seconds: dict[str, float | None] = {}

        async def one(unit: Unit[Job]) -> None:
            # A request that has failed before says nothing of an arm that has answered others.
            proven = unit.name in self.stored.served
            again = [job for job in unit.jobs if proven and job.cell in self.stored.failed]
            fresh = replace(unit, jobs=[job for job in unit.jobs if not (proven and job.cell in self.stored.failed)])
            jobs, seconds[unit.name] = await preflight.smoke_test(
                where, fresh, ask, self._store, lambda job: job.prompt.characters, proven=proven
            )
            left[unit.name] = replace(unit, jobs=[*jobs, *again])

        await together(*(one(unit) for unit in units if unit.spec.base_url))
        # A long run of endpoints starts while its judge is tried. If that fails, it halts, and its answers are kept.
        long_run = sum(len(unit.jobs) for unit in units) >= LONG_RUN and not self.work.study.budget
        self.judge_untried = long_run and all(unit.spec.base_url for unit in units)
        if units and not self.judge_untried:
            await self.judging.smoke_test()
        for unit in units:
            if unit.spec.serve:
                await one(unit)
        if self.progress and any(seconds.values()):
            local = sum(seconds[unit.name] or 0 for unit in units if unit.spec.serve)
            total = duration(max(local, *(value or 0 for value in seconds.values())))
            requests = sum(len(unit.jobs) for unit in left.values())
            bound = "at most about" if local else "about"  # a local model is timed alone, and then runs in batches
            say(f"Preflight passed. {requests:,} requests to go: {bound} {total} at the longest prompt's pace.")
        return [left[unit.name] for unit in units]

    async def execute(self, where: LocalExecutor, units: list[Unit[Job]]) -> None:
        async def arms() -> None:
            self.stops.extend(await where.run(units, ask, self._store, self.halted) if units else ())
            self.judging.backlog.close()

        async def judge() -> None:
            if self.judge_untried:
                try:
                    await self.judging.smoke_test()
                except Stopped as stop:
                    self.judging.watch.stop = stop
            self.stops.extend(await self.judging.run(self.work.study.concurrency, self.halted))

        if (model := self.work.judge.model) and model.serve:  # one local model at a time
            await arms()
            await judge()
        else:
            await together(arms(), judge())

    def halted(self) -> bool:
        return super().halted() or self.judging.watch.stop is not None

    def _store(self, job: Job, reply: Record) -> None:
        if job.arm in self.unconfirmed and reply["served_model"]:
            self.check_served(job.arm, reply)
            self.unconfirmed.remove(job.arm)
        prompt = job.prompt
        if prompt.hash not in self.prompts:
            self.writer.append("prompts", {"hash": prompt.hash, "messages": prompt.messages})
            self.prompts.add(prompt.hash)
        record = {
            "id": new_id(),
            "arm": job.arm,
            "task": job.task,
            "category": self.work.tasks[job.task].category,
            **({"cluster": template} if (template := self.work.tasks[job.task].template) else {}),
            "gap": job.gap,
            "gap_mode": prompt.gap.mode,
            "gap_tokens": prompt.gap.tokens,
            "trial": job.trial,
            **{key: value for key, value in reply.items() if value not in (None, ()) and value is not False},
            "excerpt": False,
            "prompt": prompt.hash,
            "bare_prompt": self.work.prompts[job.task, job.gap].hash,
            "gap_start": prompt.gap_start,
            "gap_end": prompt.gap_end,
            "prompt_chars": prompt.characters,
        }
        self.store(record)
        if record["status"] == "answered":
            self.judging.backlog.put(Answer(record["id"], job.task, record["response"]))

    def _store_judgement(self, record: Record) -> None:
        self.writer.append("judgements", record)
        self.meter.add(JUDGE, record)
        self.judged += 1
        if self.work.judge.model:
            self.bar.set_postfix_str(f"{self.judged} judged", refresh=False)
            self.bar.update(0)
