"""An agent study, run: every arm on every task and trial, each episode stored as it ends."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

from lhc_core.agents.playing import first_request, play, probe
from lhc_core.agents.workload import Job, Workload
from lhc_core.errors import LhcError, LhcWarning
from lhc_core.importers.episodes import load_episodes
from lhc_core.runs.episodes import FORMAT_VERSION, KIND, Episodes
from lhc_core.runs.folder import read_identities
from lhc_core.runs.model import Identity
from lhc_core.runs.store import Record, Writer, now, writing
from lhc_core.scheduling import Here, Unit, preflight, register, run_sync, together
from lhc_core.scheduling.progress import bar
from lhc_core.scheduling.sessions import machines, session_record
from lhc_core.scheduling.spending import Meter
from lhc_core.study.agent_study import AgentStudy
from lhc_core.workspace import StrPath, shown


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
            session = _Session(work, writer, progress)
            session.run()
    except LhcError as error:
        raise _explained(plan, error) from error.__cause__
    if session.stops:
        causes = "\n".join(str(_explained(plan, stop)) for stop in session.stops)
        raise LhcError(f"{causes}\nAll that was done is kept in {shown(folder)}.")
    for line in session.warnings():
        warnings.warn_explicit(line, LhcWarning, "lhc.horizon", 0)  # a plain warning would print a local path
    return load_episodes(folder)


def _explained(plan: AgentStudy, error: LhcError) -> LhcError:
    if "refuses temperature" in (error.remedy or ""):
        remedy = "The server refuses the temperature, which for agents is 0.7 unless set. Set 'temperature: null'."
        error = LhcError(error.problem, field=error.field, remedy=remedy)
    return plan.error(error)


class _Session:
    """One call's work on a run folder."""

    def __init__(self, work: Workload, writer: Writer, progress: bool) -> None:
        self.work, self.study, self.writer, self.progress = work, work.study, writer, progress
        self.stored = work.stored(writer)
        self.jobs = {arm: list(work.jobs(arm, self.stored)) for arm in work.models}
        self.stops: list[LhcError] = []
        self.failures: Counter[str] = Counter()
        self.notes: list[str] = []
        self.meter = Meter(self.study.budget, work.models)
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
            identities = {arm: await self._identify(where, arm) for arm in self.jobs}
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
            if not self._halted():
                await together(*(self._try_out(where, unit) for unit in units if unit.spec.base_url))
            self.writer.append("sessions", self.record)
            total = len(self.jobs) * len(self.work.tasks) * self.study.trials
            done = total - sum(map(len, self.jobs.values()))
            with bar("episodes", total, done=done, unit="episode", shown=self.progress) as self.bar:
                self.stops += await where.run(units, play, self._store, self._halted)

    async def _identify(self, where: Here, arm: str) -> Identity:
        try:
            return await preflight.identify_on(where, self.work.models[arm], arm)
        except LhcError as error:
            # A finished run still opens where its models are not installed, if the study says the same of them.
            said = [session["study"]["arms"].get(arm) for session in self.writer.read("sessions") if "study" in session]
            if self.jobs[arm] or said[-1:] != [self.record["study"]["arms"][arm]]:
                raise
            self.notes.append(f"{arm}'s stored episodes are used, though its files were not checked: {error.problem}")
            return read_identities(self.writer, "arms")[arm]

    async def _try_out(self, where: Here, unit: Unit[Job]) -> None:
        def same_model(job: Job, reply: Record) -> None:
            before, served = self.stored.served.get(job.arm), reply["served_model"]
            if before and served and served not in before:
                raise LhcError(
                    f"the server now says that it is {served!r}; the stored episodes came from {min(before)!r}",
                    field=f"arms.{job.arm}.model",
                    remedy="Serve the earlier model again, give this arm a new name, or name a new `out` folder.",
                )

        await preflight.try_out(
            where, unit, probe, same_model, lambda job: len(self.work.tasks[job.task].sample.instruction)
        )

    def _halted(self) -> bool:
        return self.meter.exceeded() is not None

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

    def warnings(self) -> list[str]:
        lines = list(self.notes)
        if self.failures:
            lines.append(
                f"{self.failures.total()} episodes died of an infrastructure error, and count as neither successes nor "
                f"failures; repeat the call to run them again. Most often: {self.failures.most_common(1)[0][0]}"
            )
        if spent := self.meter.exceeded():
            lines.append(f"Stopped: {spent}. Raise the budget, and repeat the call to resume.")
        return lines
