"""One call that writes to a run: its record, and the machines that it works on."""

import platform
import warnings
from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import shown
from lhc_core.runner.preflight import identify_on
from lhc_core.runner.spending import Meter
from lhc_core.runner.units import LocalExecutor
from lhc_core.store.folder import read_identities
from lhc_core.store.jsonl import Record, Writer, new_id, now
from lhc_core.store.run import Identity
from lhc_core.study import BaseStudy, Endpoint


def session_record(study: BaseStudy, **details: Any) -> Record:
    versions = {"python": platform.python_version(), **{name: version(name) for name in ("lhc-workbench", "openai")}}
    return {"id": new_id(), "time": now(), "study": study.record(), "versions": versions, **details}


@asynccontextmanager
async def machines(study: BaseStudy) -> AsyncIterator[LocalExecutor]:
    """This machine, or the workers of the study's `scheduler`."""
    if study.scheduler is None:
        yield LocalExecutor()
        return
    from lhc_core.runner.cluster import cluster

    async with cluster(study.scheduler) as workers:
        yield workers


class Session:
    """What a sweep and an agent study both do around their jobs. `served` is what each arm's server has said it was."""

    failed = "requests failed"

    def __init__(self, study: BaseStudy, writer: Writer, meter: Meter, served: Mapping[str, Collection[str]]) -> None:
        self.writer, self.meter = writer, meter
        self.stops: list[LhcError] = []
        self.failures: Counter[str] = Counter()  # by cause
        self._study, self._served = study, served
        self._notes: list[str] = []

    async def identify(self, where: LocalExecutor, arm: str, spec: Endpoint, *, finished: bool) -> Identity:
        try:
            return await identify_on(where, spec, arm)
        except LhcError as error:
            # A finished run still opens where its models are not installed, if the study says the same of them.
            said = [session["study"]["arms"].get(arm) for session in self.writer.read("sessions") if "study" in session]
            if not finished or said[-1:] != [self._study.record()["arms"][arm]]:
                raise
            self._notes.append(f"What is stored of {arm} is used, though its files were not checked: {error.problem}")
            return read_identities(self.writer, "arms")[arm]

    def check_served(self, arm: str, reply: Record) -> None:
        """Refuse another model behind the same address."""
        before, served = self._served.get(arm), reply["served_model"]
        if before and served and served not in before:
            raise LhcError(
                f"the server now says that it is {served!r}; what is stored came from {min(before)!r}",
                field=f"arms.{arm}.model",
                remedy="Serve the earlier model again, give this arm a new name, or name a new `out` folder.",
            )

    def halted(self) -> bool:
        return self.meter.exceeded() is not None

    def report(self, *more: str | None) -> None:
        """Raise why any model had to stop, or else warn of whatever is left undone."""
        if self.stops:
            causes = "\n".join(str(self._study.error(stop)) for stop in self.stops)
            raise LhcError(f"{causes}\nAll that was done is kept in {shown(self.writer.folder)}.")
        lines = list(self._notes)
        for cause, _ in self.failures.most_common(1):
            lines.append(f"{self.failures.total()} {self.failed}; repeat the call to retry them. Most often: {cause}")
        if spent := self.meter.exceeded():
            lines.append(f"Stopped: {spent}. Raise the budget, and repeat the call to resume.")
        for line in filter(None, [*lines, *more]):
            warnings.warn(line, LhcWarning, stacklevel=3)
