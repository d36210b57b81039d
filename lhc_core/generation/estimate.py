"""What a study of either kind would spend, worked out without sending anything."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.generation.workload import SweepWorkload
from lhc_core.runner.workload import Workload
from lhc_core.store.jsonl import Store, is_run_folder
from lhc_core.study import Study
from lhc_core.study.studies import AgentStudy


def dry_run(study: StrPath | Mapping[str, Any], out: StrPath | None = None) -> pd.DataFrame:
    """The calls, tokens and cost still ahead of a sweep or an agent study: a row for each model, then the total.

    The cost of a hosted model without a `price` is missing, and so is the total. An agent study is counted for an
    agent that makes no mistake; `calls_at_limit` and `cost_at_limit` are for one that always runs to its limits.
    """
    return estimate(workload_of(study), out)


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
    study = work.study
    with study.errors():
        folder = study.folder(out) if out or study.name or study.file else None
        rows = work.estimate(Store(folder) if folder and is_run_folder(folder) else None)
    columns = (
        [key for key in rows[0] if key != "name"] if rows else ["calls", "prompt_tokens", "completion_tokens", "cost"]
    )
    total = {column: sum(row[column] for row in rows) for column in columns}
    return pd.DataFrame([*rows, {"name": "total", **total}])
