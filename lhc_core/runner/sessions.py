"""The one loop of a study: plan, resume, identify, preflight, run within the budget, and report."""

import platform
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, ClassVar

from lhc_core._util import trust
from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import root, shown
from lhc_core.runner.admission import Admission, machines
from lhc_core.runner.preflight import register
from lhc_core.runner.progress import Waits, bar
from lhc_core.runner.spending import announce
from lhc_core.runner.units import J, LocalExecutor, Unit, run_sync
from lhc_core.runner.workload import Workload
from lhc_core.store.jsonl import Record, Writer, new_id, now


class Session(Admission[J], ABC):
    """One call that runs what a folder lacks of a workload. A subclass says how a job is done and recorded."""

    table: ClassVar[str]  # where attempts are stored
    failed: ClassVar[str]  # follows the number of attempts that ended in an error

    def __init__(self, work: Workload[J], writer: Writer, *, progress: bool) -> None:
        super().__init__(work, writer, progress=progress)
        self.writer = writer
        self.id = new_id()
        self.stops: list[LhcError] = []
        self.bar = bar(work.noun, 0, shown=False)
        self._failures: Counter[str] = Counter()  # by cause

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
        if not self.work.study.is_shared:
            trust.remember(use.key for use in self.work.study.uses())
        if self.work.study.budget:
            for record in self.writer.read(self.table):
                self.meter.add(record["arm"], self.spent(record))
        models = self.work.paid_for()
        if self.progress and any(spec.base_url for spec in models.values()):
            announce(self.work.estimate(self.writer), models)
        run_sync(self._run())

    async def _run(self) -> None:
        work, study = self.work, self.work.study
        async with machines(study.scheduler) as where:
            with Waits() as waits, waits.on("the preflight, which fetches and checks each model's files"):
                arms, units = await self.admit(where)
            register(self.writer, arms, answered=())
            units = await self.preflight(where, units)
            total = len(study.arms) * work.per_trial * study.trials
            done = total - sum(len(unit.jobs) for unit in units)
            with bar(f"{work.noun}s", total, done=done, unit=work.noun, shown=self.progress) as self.bar:
                await self.execute(where, units)

    def begin(self, **details: Any) -> None:
        """Record this call, with its study and its plan."""
        packages = {name: version(name) for name in ("lhc-workbench", "openai")}
        record = {"id": self.id, "time": now(), "study": self.work.study.record()}
        record["versions"] = {"python": platform.python_version(), **packages}
        if (file := self.work.study.file) and file.is_relative_to(root()):
            record["study_file"] = shown(file)  # where its relative paths start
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
