"""What a study of either kind would spend, worked out without sending anything."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.generation.workload import SweepWorkload
from lhc_core.runner.admission import Admission, machines
from lhc_core.runner.units import run_sync
from lhc_core.runner.workload import Workload
from lhc_core.store.jsonl import Store, check_writable, is_run_folder
from lhc_core.study import Study
from lhc_core.study.studies import AgentStudy


def dry_run(study: StrPath | Mapping[str, Any], out: StrPath | None = None) -> pd.DataFrame:
    """The calls, tokens and cost still ahead of a sweep or an agent study: a row for each model, then the total.

    The cost of a hosted model without a `price` is missing, and so is the total. An agent study is counted for an
    agent that makes no mistake; `calls_at_limit` and `cost_at_limit` are for one that always runs to its limits.
    It raises whatever the run would raise before its first request, such as a missing key or a changed arm.
    """
    rehearse(work := workload_of(study), out)
    return estimate(work, out)


def rehearse(work: Workload[Any], out: StrPath | None) -> None:
    """Refuse what the run would refuse before it calls a model."""

    async def admit() -> None:
        async with machines(work.study.scheduler) as where:
            await admission.admit(where)

    with work.study.errors():
        if folder := _folder(work, out):
            check_writable(folder)
        admission = Admission(work, _store(folder), progress=False, dry=True)
        run_sync(admit())


def _folder(work: Workload[Any], out: StrPath | None) -> Path | None:
    """None for a study without a name, whose run will be given a folder."""
    return work.study.folder(out) if out or work.study.name or work.study.file else None


def _store(folder: Path | None) -> Store | None:
    return Store(folder) if folder and is_run_folder(folder) else None


def workload_of(study: StrPath | Mapping[str, Any]) -> Workload[Any]:
    """A study that names `environments` is an agent study."""
    keys = read_yaml(user_path(study)) if isinstance(study, str | PathLike) else study
    if isinstance(keys, AgentStudy) or (isinstance(keys, Mapping) and "environments" in keys):
        from lhc_core.agents.workload import AgentWorkload

        with (agents := AgentStudy.read(study)).errors():
            return AgentWorkload(agents)
    with (sweep := Study.read(study)).errors():
        return SweepWorkload(sweep)


def estimate(work: Workload[Any], out: StrPath | None) -> pd.DataFrame:
    with work.study.errors():
        rows = work.estimate(_store(_folder(work, out)))
    columns = (
        [key for key in rows[0] if key != "name"] if rows else ["calls", "prompt_tokens", "completion_tokens", "cost"]
    )
    total = {column: sum(row[column] for row in rows) for column in columns}
    return pd.DataFrame([*rows, {"name": "total", **total}])
