"""An agent study, run: every arm on every task and trial, each episode stored as it ends."""

import warnings
from collections.abc import Mapping
from typing import Any

from lhc_core._util.errors import LhcWarning
from lhc_core._util.workspace import StrPath, portable
from lhc_core.agents.rollout import play, probe
from lhc_core.agents.workload import AgentWorkload, Job
from lhc_core.importers.episodes import load_episodes
from lhc_core.runner import LocalExecutor, Unit, together
from lhc_core.runner.preflight import smoke_test
from lhc_core.runner.sessions import Session
from lhc_core.store.attempts import SEVERAL
from lhc_core.store.episodes import FORMAT_VERSION, KIND, Episodes
from lhc_core.store.jsonl import Record, writing
from lhc_core.study.studies import AgentStudy


def horizon(
    study: StrPath | Mapping[str, Any] | AgentStudy, out: StrPath | None = None, *, progress: bool = True
) -> Episodes:
    """Run an agent study (a YAML file or a dict) into the folder `out`, by default `results/` and the study's name.

    Called again it resumes: it runs the episodes that the folder lacks, and those that died of an infrastructure
    error. If an arm has to stop, the rest finish, all of it is stored, and an `LhcError` gives the cause.
    """
    with (plan := AgentStudy.read(study)).errors():
        work = AgentWorkload(plan)
        with writing(plan.folder(out), kind=work.kind, name=plan.name) as writer:
            session = _Horizon(work, writer, progress=progress)
            session.run()
    session.report()
    return load_episodes(writer.folder)


class _Horizon(Session[Job]):
    table, failed = KIND, "episodes died of an infrastructure error, and have no outcome"
    work: AgentWorkload

    async def preflight(self, where: LocalExecutor, units: list[Unit[Job]]) -> list[Unit[Job]]:
        def size(job: Job) -> int:
            return len(self.work.tasks[job.task].sample.instruction)

        def confirm(job: Job, played: Record) -> None:
            self.check_served(job.arm, {"served_model": played.get("served_model", "").split(SEVERAL)[0]})
            called = any("tool_calls" in message for message in played.get("messages", ()))
            if played.get("stop_reason") == "step_limit" and not (called or job.spec.agent):
                text = f"arms.{job.arm} made no usable tool call in the preflight's two steps. Check its `protocol`."
                warnings.warn(text, LhcWarning, stacklevel=1)

        hosted = [] if self.halted() else [unit for unit in units if unit.spec.base_url]
        proven = self.stored.served
        await together(*(smoke_test(where, unit, probe, confirm, size, proven=unit.name in proven) for unit in hosted))
        self.begin()
        return units

    async def execute(self, where: LocalExecutor, units: list[Unit[Job]]) -> None:
        self.stops += await where.run(units, play, self._store, self.halted)

    def spent(self, record: Record) -> Mapping[str, Any]:
        return record.get("spent", {"calls": 0})

    def _store(self, job: Job, played: Record) -> None:
        task, agent = self.work.tasks[job.task], self.work.agents[job.arm]
        record = {
            "format_version": FORMAT_VERSION,
            "arm": job.arm,
            **task.facts,
            "trial": job.trial,
            "model": portable(self.work.study.arms[job.arm].model),
            "scaffold": agent["scaffold"],
            "protocol": agent["protocol"],
            **{key: value for key, value in played.items() if value is not None or key == "success"},
            "task_hash": task.hash,
        }
        self.store(record)
