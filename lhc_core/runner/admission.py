"""All that can refuse a study before its first request. A run and a dry run both go through it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Generic

from lhc_core._util.errors import LhcError
from lhc_core.runner.preflight import as_begun, check_model, check_unchanged, identify_on
from lhc_core.runner.progress import say
from lhc_core.runner.units import J, LocalExecutor, Unit
from lhc_core.runner.workload import Workload
from lhc_core.store.folder import read_identities
from lhc_core.store.jsonl import Store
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


class Admission(Generic[J]):
    """What a folder lacks of a workload. It writes nothing; if `dry`, it also neither fetches nor loads any weights."""

    def __init__(self, work: Workload[J], folder: Store | None, *, progress: bool, dry: bool = False) -> None:
        self.work, self.progress, self._folder, self._dry = work, progress, folder, dry
        self._known = known = read_identities(folder, "arms") if folder else {}
        work.models = {arm: as_begun(spec, [known.get(arm, {}), *known.values()]) for arm, spec in work.models.items()}
        self.stored, self.meter = work.stored(folder), work.meter()
        self.jobs = {arm: list(work.jobs(arm, self.stored)) for arm in work.study.arms}
        self._notes: list[str] = []
        if any(self.jobs.values()):
            work.try_environments()

    async def admit(self, where: LocalExecutor) -> tuple[dict[str, Identity], list[Unit[J]]]:
        """Every arm's identity, and a unit for each model that has work left and can do it."""
        work, study, dry = self.work, self.work.study, self._dry
        models = {arm: await self._identify(where, arm) for arm in work.models}
        arms = {arm: work.identity(arm, models.get(arm, {})) for arm in study.arms}
        if self._folder:
            check_unchanged(self._folder, arms, answered=self.stored.served)
        units = [
            Unit(arm, spec, self.jobs[arm], study.concurrency, models[arm])
            for arm, spec in work.models.items()
            if self.jobs[arm]
        ]
        tried = set()  # to try an adapter takes two server starts, which arms with the same weights share
        for unit in units:
            weights = repr([models[unit.name].get(key) for key in ("backend", "model", "revision", "adapter")])
            if self.progress and (server := models[unit.name].get("server")):
                say(f"{unit.name} runs on {server['device']} in {server['dtype'] or 'its stored number type'}.")
            await where.call(check_model, unit.spec, unit.name, work.first_prompts(unit.jobs), dry or weights in tried)
            tried.add(weights)
        for name, spec in work.paid_for().items():
            if name not in work.models and any(self.jobs.values()):  # the judge, which runs on this machine
                await identify_on(LocalExecutor(), spec, name, dry)
                await check_model(spec, name, {}, dry)
        return arms, units

    async def _identify(self, where: LocalExecutor, arm: str) -> Identity:
        try:
            return await identify_on(where, self.work.models[arm], arm, self._dry)
        except LhcError as error:
            # A finished run still opens where its models are not installed, if the study says the same of them.
            sessions = self._folder.read("sessions") if self._folder else ()
            said = [session["study"]["arms"].get(arm) for session in sessions if "study" in session]
            if self.jobs[arm] or said[-1:] != [self.work.study.record()["arms"][arm]]:
                raise
            self._notes.append(f"What is stored of {arm} is used, though its files were not checked: {error.problem}")
            return self._known[arm]
