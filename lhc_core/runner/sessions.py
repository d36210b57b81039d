"""The one loop of a study: plan, resume, identify, preflight, run within the budget, and report."""

import platform
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, ClassVar, Generic

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import shown
from lhc_core.runner.preflight import as_begun, check_model, identify_on, register
from lhc_core.runner.progress import bar, say
from lhc_core.runner.units import J, LocalExecutor, Unit, run_sync
from lhc_core.runner.workload import Workload
from lhc_core.store.folder import read_identities
from lhc_core.store.jsonl import Record, Writer, new_id, now
from lhc_core.store.run import Identity


@asynccontextmanager
async def machines(scheduler: str | None) -> AsyncIterator[LocalExecutor]:
    """This machine, or the workers of a dask scheduler."""
    if scheduler is None:
        yield LocalExecutor()
        return
    from lhc_core.runner.cluster import cluster

    async with cluster(scheduler) as workers:
        yield workers


class Session(ABC, Generic[J]):
    """One call that runs what a folder lacks of a workload. A subclass says how a job is done and recorded."""

    table: ClassVar[str]  # where attempts are stored
    failed: ClassVar[str]  # follows the number of attempts that ended in an error

    def __init__(self, work: Workload[J], writer: Writer, *, progress: bool) -> None:
        self.work, self.writer, self.progress = work, writer, progress
        known = read_identities(writer, "arms")
        work.models = {arm: as_begun(spec, [known.get(arm, {}), *known.values()]) for arm, spec in work.models.items()}
        self.stored, self.meter = work.stored(writer), work.meter()
        self.jobs = {arm: list(work.jobs(arm, self.stored)) for arm in work.study.arms}
        self.id = new_id()
        self.stops: list[LhcError] = []
        self.bar = bar(work.noun, 0, shown=False)
        self._failures: Counter[str] = Counter()  # by cause
        self._notes: list[str] = []

    @abstractmethod
    async def preflight(self, where: LocalExecutor, units: list[Unit[J]]) -> list[Unit[J]]:
        """Send the first real requests, and `begin`. Returns the units with what is left of their jobs."""

    @abstractmethod
    async def execute(self, where: LocalExecutor, units: list[Unit[J]]) -> None:
        """Run the units until `halted`, `store` each attempt, and add to `stops` why any model had to stop."""

    def spent(self, record: Record) -> Mapping[str, Any]:
        """The part of a stored attempt that says what it cost."""
        return record

    def run(self) -> None:
        if self.work.study.budget:
            for record in self.writer.read(self.table):
                self.meter.add(record["arm"], self.spent(record))
        run_sync(self._run())

    async def _run(self) -> None:
        work, study = self.work, self.work.study
        async with machines(study.scheduler) as where:
            models = {arm: await self._identify(where, arm) for arm in work.models}
            arms = {arm: work.identity(arm, models.get(arm, {})) for arm in study.arms}
            register(self.writer, arms, answered=self.stored.served)
            units = [
                Unit(arm, spec, self.jobs[arm], study.concurrency, models[arm])
                for arm, spec in work.models.items()
                if self.jobs[arm]
            ]
            for unit in units:
                if self.progress and (server := models[unit.name].get("server")):
                    say(f"{unit.name} runs on {server['device']} in {server['dtype'] or 'its stored number type'}.")
                await where.call(check_model, unit.spec, unit.name, work.first_prompts(unit.jobs))
            units = await self.preflight(where, units)
            total = len(study.arms) * work.per_trial * study.trials
            done = total - sum(len(unit.jobs) for unit in units)
            with bar(f"{work.noun}s", total, done=done, unit=work.noun, shown=self.progress) as self.bar:
                await self.execute(where, units)

    async def _identify(self, where: LocalExecutor, arm: str) -> Identity:
        try:
            return await identify_on(where, self.work.models[arm], arm)
        except LhcError as error:
            # A finished run still opens where its models are not installed, if the study says the same of them.
            said = [session["study"]["arms"].get(arm) for session in self.writer.read("sessions") if "study" in session]
            if self.jobs[arm] or said[-1:] != [self.work.study.record()["arms"][arm]]:
                raise
            self._notes.append(f"What is stored of {arm} is used, though its files were not checked: {error.problem}")
            return read_identities(self.writer, "arms")[arm]

    def begin(self, **details: Any) -> None:
        """Record this call, with its study and its plan."""
        packages = {name: version(name) for name in ("lhc-workbench", "openai")}
        record = {"id": self.id, "time": now(), "study": self.work.study.record()}
        record["versions"] = {"python": platform.python_version(), **packages}
        self.writer.append("sessions", {**record, "planned": self.work.planned(), **details})

    def store(self, attempt: Record) -> None:
        self.writer.append(self.table, {**attempt, "session": self.id, "time": now()})
        self.meter.add(attempt["arm"], self.spent(attempt))
        if attempt["status"] == "error":
            self._failures[attempt["error"]] += 1
        self.bar.update()

    def check_served(self, arm: str, reply: Record) -> None:
        """Refuse another model behind the same address."""
        before, served = self.stored.served.get(arm), reply["served_model"]
        if before and served and served not in before:
            raise LhcError(
                f"the server now says that it is {served!r}; what is stored came from {min(before)!r}",
                field=f"arms.{arm}.model",
                remedy="Serve the earlier model again, give this arm a new name, or name a new `out` folder.",
            )

    def halted(self) -> bool:
        """Whether to start no further request."""
        return self.meter.exceeded() is not None

    def report(self, *more: str | None) -> None:
        """Raise why any model had to stop, or else warn of whatever is left undone."""
        if self.stops:
            causes = "\n".join(str(self.work.study.error(stop)) for stop in self.stops)
            raise LhcError(f"{causes}\nAll that was done is kept in {shown(self.writer.folder)}.")
        lines = list(self._notes)
        for cause, _ in self._failures.most_common(1):
            lines.append(f"{self._failures.total()} {self.failed}; repeat the call to retry them. Most often: {cause}")
        if spent := self.meter.exceeded():
            lines.append(f"Stopped: {spent}. Raise the budget, and repeat the call to resume.")
        for line in filter(None, [*lines, *more]):
            warnings.warn(line, LhcWarning, stacklevel=3)
