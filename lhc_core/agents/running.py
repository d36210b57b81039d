"""An agent study, run: every arm on every task and trial, each episode stored as it ends."""

from collections.abc import Mapping
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.agents.rollout import first_request, play, probe
from lhc_core.agents.workload import Job, Workload
from lhc_core.importers.episodes import load_episodes
from lhc_core.runner import LocalExecutor, Unit, preflight, register, run_sync, together
from lhc_core.runner.progress import bar
from lhc_core.runner.sessions import Session, machines, session_record
from lhc_core.runner.spending import Meter
from lhc_core.store.episodes import FORMAT_VERSION, KIND, Episodes
from lhc_core.store.jsonl import Record, Writer, now, writing
from lhc_core.study.agent_study import AgentStudy


def horizon(study: StrPath | Mapping[str, Any], out: StrPath | None = None, *, progress: bool = True) -> Episodes:
    """Run an agent study (a YAML file or a dict) into the folder `out`, by default `results/` and the study's name.

    Called again it resumes: it runs the episodes that the folder lacks, and those that died of an infrastructure
    error. If an arm has to stop, the rest finish, all of it is stored, and an `LhcError` gives the cause.
    """
    plan = AgentStudy.read(study)
    try:
        work = Workload(plan)
        folder = plan.folder(out)
        with writing(folder, kind=KIND, name=plan.name) as writer:
            session = _Horizon(work, writer, progress)
            session.run()
    except LhcError as error:
        raise plan.error(_explained(error)) from error.__cause__
    session.report()
    return load_episodes(folder)


def _explained(error: LhcError) -> LhcError:
    if "refuses temperature" not in (error.remedy or ""):
        return error
    remedy = "The server refuses the temperature, which for agents is 0.7 unless set. Set 'temperature: null'."
    return LhcError(error.problem, field=error.field, remedy=remedy)


class _Horizon(Session):
    failed = "episodes died of an infrastructure error, and have no outcome"

    def __init__(self, work: Workload, writer: Writer, progress: bool) -> None:
        self.work, self.study, self.progress = work, work.study, progress
        self.stored = work.stored(writer)
        super().__init__(work.study, writer, Meter(work.study.budget, work.models), self.stored.served)
        self.jobs = {arm: list(work.jobs(arm, self.stored)) for arm in work.models}
        self.record = session_record(self.study, planned=work.planned())

    def run(self) -> None:
        if any(self.jobs.values()):
            self.work.try_environments()
        if self.study.budget:
            for episode in self.writer.read(KIND):
                self._count(episode)
        run_sync(self._run())

    async def _run(self) -> None:
        async with machines(self.study) as where:
            identities = {
                arm: await self.identify(where, arm, spec, finished=not self.jobs[arm])
                for arm, spec in self.work.models.items()
            }
            agents = {arm: {**identity, **self.work.agents[arm]} for arm, identity in identities.items()}
            register(self.writer, agents, answered=self.stored.served)
            units = [
                Unit(arm, self.work.models[arm], jobs, self.study.concurrency, identities[arm])
                for arm, jobs in self.jobs.items()
                if jobs
            ]
            for unit in units:
                prompts = {job.task: first_request(self.work.tasks[job.task].sample, job)[0] for job in unit.jobs}
                await where.call(preflight.check_model, unit.spec, unit.name, prompts)
            if not self.halted():
                await together(*(self._smoke_test(where, unit) for unit in units if unit.spec.base_url))
            self.writer.append("sessions", self.record)
            total = len(self.jobs) * len(self.work.tasks) * self.study.trials
            done = total - sum(map(len, self.jobs.values()))
            with bar("episodes", total, done=done, unit="episode", shown=self.progress) as self.bar:
                self.stops += await where.run(units, play, self._store, self.halted)

    async def _smoke_test(self, where: LocalExecutor, unit: Unit[Job]) -> None:
        def size(job: Job) -> int:
            return len(self.work.tasks[job.task].sample.instruction)

        await preflight.smoke_test(
            where,
            unit,
            probe,
            lambda job, reply: self.check_served(job.arm, reply),
            size,
            proven=unit.name in self.stored.served,
        )

    def _count(self, episode: Record) -> None:
        if episode.get("spent", {}).get("calls"):
            self.meter.add(episode["arm"], episode["spent"])

    def _store(self, job: Job, played: Record) -> None:
        task, agent = self.work.tasks[job.task], self.work.agents[job.arm]
        record = {
            "format_version": FORMAT_VERSION,
            "arm": job.arm,
            **task.facts,
            "trial": job.trial,
            "model": self.record["study"]["arms"][job.arm]["model"],
            "scaffold": agent["scaffold"],
            "protocol": agent["protocol"],
            **{key: value for key, value in played.items() if value is not None or key == "success"},
            "task_hash": task.hash,
            "session": self.record["id"],
            "time": now(),
        }
        self.writer.append(KIND, record)
        self._count(record)
        if record["status"] == "error":
            self.failures[record["error"]] += 1
        self.bar.update()
