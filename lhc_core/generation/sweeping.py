"""A sweep: every arm on every task, gap and trial, judged as the answers arrive."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.generation import parser_baseline
from lhc_core.generation.workload import Job, Workload
from lhc_core.judging.stage import Answer, Judge, name_judge
from lhc_core.models.client import Client
from lhc_core.runner import LocalExecutor, Unit, host, preflight, register, run_sync, together
from lhc_core.runner.progress import bar, duration, say
from lhc_core.runner.sessions import Session, machines, session_record
from lhc_core.store.folder import (
    KIND,
    judges_with_scores,
    read_identities,
    read_run,
    read_tasks,
    write_identity,
    write_tasks,
)
from lhc_core.store.jsonl import Record, Writer, new_id, now, writing
from lhc_core.store.locks import locks_in_force
from lhc_core.store.run import Identity, Run
from lhc_core.study import Endpoint, Study

PARSER: Identity = {
    "model": "parser",
    "adapter": None,
    "backend": "parser",
    "backend_version": parser_baseline.VERSION,
    "provider": "local",
    "system_prefix": None,
    "sampling": {},
}


def sweep(study: StrPath | Mapping[str, Any], out: StrPath | None = None, *, progress: bool = True) -> Run:
    """Run a study (a YAML file or a dict) into the folder `out`, by default `results/` and the study's name.

    Called again it resumes, and asks only for what the folder lacks. If an arm or the judge has to stop, the rest
    finish, all of it is stored, and an `LhcError` gives the cause.
    """
    plan = Study.read(study)
    try:
        work = Workload(plan)
        folder = plan.folder(out)
        with writing(folder, kind=KIND, name=plan.name) as writer:
            session = _Sweep(work, writer, progress)
            run_sync(session.run())
    except LhcError as error:
        raise plan.error(error) from None
    run = read_run(folder)
    session.report(session.judge.unscored_line(), run.holes_line(), work.surplus_line(session.stored))
    return run


async def ask(client: Client, job: Job) -> Record:
    """One request, as the part of its record that only the asking machine knows."""
    reply = vars(await client.complete(job.prompt.messages, seed=job.seed)).copy()
    del reply["logprobs"]
    if reply["status"] == "answered" and reply["text"] is None:  # a tool call, where no tool was offered
        reply["status"] = "no_answer"
    seed = job.seed if client.spec.send_seed else None
    return {"response": reply.pop("text"), **reply, "seed": seed, "process": client.process, "host": host()}


class _Sweep(Session):
    def __init__(self, work: Workload, writer: Writer, progress: bool) -> None:
        self.work, self.study, self.progress = work, work.study, progress
        self.stored = work.stored(writer)
        super().__init__(work.study, writer, work.meter(), self.stored.served)
        self.judged = 0
        self.unconfirmed = {arm for arm, spec in work.models.items() if spec.base_url}  # as the model that it was
        self.prompts = {record["hash"] for record in writer.read("prompts")}
        self.bar = bar("answers", 0, shown=False)

    async def run(self) -> None:
        jobs = {arm: list(self.work.jobs(arm, self.stored)) for arm in self.study.arms}
        async with machines(self.study) as where:
            identities = dict.fromkeys(jobs, PARSER)
            for arm, spec in self.work.models.items():
                identities[arm] = await self.identify(where, arm, spec, finished=not jobs[arm])
            register(self.writer, identities, answered=self.stored.served)
            units = [
                Unit(arm, spec, jobs[arm], self.study.concurrency, identities[arm])
                for arm, spec in self.work.models.items()
                if jobs[arm]
            ]
            for unit in units:
                prompts = {f"{job.task} with gap {job.gap}": job.prompt.messages for job in unit.jobs}
                await where.call(preflight.check_model, unit.spec, unit.name, prompts)
            waiting = self._open()
            if isinstance(self.work.judge, Endpoint) and (waiting or any(jobs.values())):
                await preflight.check_model(self.work.judge, "judge", {})
            for answer in waiting:
                self.judge.submit(answer)
            for job in (job for arm in jobs.keys() - self.work.models.keys() for job in jobs[arm]):
                setup = job.prompt.messages[: job.prompt.gap_start]
                self._store(job, {"status": "answered", "response": parser_baseline.answer(setup)})
            if not self.halted():
                await self._generate(where, await self._smoke_test(where, units))

    def _open(self) -> list[Answer]:
        """Record this call and its judge. Returns the stored answers that the judge has yet to settle."""
        name, identity = name_judge(self.work.judge, judges_with_scores(self.writer))
        if read_identities(self.writer, "judges").get(name) != identity:
            write_identity(self.writer, "judges", name, identity)
        write_tasks(self.writer, self.work.tasks.values())
        suite = self.work.suite.hash
        record = session_record(
            self.study, judge=name, planned=self.work.planned(), suite_hash=suite, locks=locks_in_force(suite)
        )
        self.id = record["id"]
        self.writer.append("sessions", record)

        self.judge = Judge(self.work.judge, name, read_tasks(self.writer), self._store_judgement)
        task_of = {response["id"]: response["task"] for response in self.writer.read("responses")}
        for withdrawal in self.judge.withdrawals(self.writer.read("judgements"), task_of):
            self.writer.append("judgements", withdrawal)
        if self.study.budget:
            for response in self.writer.read("responses"):
                self.meter.add(response["arm"], response)
            for judgement in self.writer.read("judgements"):
                if judgement["judge"] == name:
                    self.meter.add("judge", judgement)
        return self.judge.unsettled(self.writer)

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
        if units:
            await self.judge.smoke_test()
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

    async def _generate(self, where: LocalExecutor, units: list[Unit[Job]]) -> None:
        async def arms() -> None:
            self.stops += await where.run(units, ask, self._store, self.halted)
            self.judge.close()

        total = len(self.study.arms) * len(self.work.prompts) * self.study.trials
        left = sum(len(unit.jobs) for unit in units)
        with bar("answers", total, done=total - left, shown=self.progress) as self.bar:
            if isinstance(self.work.judge, Endpoint) and self.work.judge.serve:  # one local model at a time
                await arms()
                await self.judge.run(self.study.concurrency, self.halted)
            else:
                await together(arms(), self.judge.run(self.study.concurrency, self.halted))
        self.stops += filter(None, [self.judge.stopped])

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
            "gap": job.gap,
            "trial": job.trial,
            **{key: value for key, value in reply.items() if value not in (None, ()) and value is not False},
            "excerpt": False,
            "prompt": prompt.hash,
            "bare_prompt": self.work.prompts[job.task, job.gap].hash,
            "gap_start": prompt.gap_start,
            "gap_end": prompt.gap_end,
            "prompt_chars": prompt.characters,
            "session": self.id,
            "time": now(),
        }
        self.writer.append("responses", record)
        self.meter.add(job.arm, record)
        if record["status"] == "answered":
            self.judge.submit(Answer(record["id"], job.task, record["response"]))
        elif record["status"] == "error":
            self.failures[record["error"]] += 1
        self.bar.update()

    def _store_judgement(self, record: Record) -> None:
        self.writer.append("judgements", record)
        self.meter.add("judge", record)
        self.judged += 1
        if isinstance(self.work.judge, Endpoint):
            self.bar.set_postfix_str(f"{self.judged} judged", refresh=False)
            self.bar.update(0)
