"""One call that writes to a run: its record, and the machines that it works on."""

import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from lhc_core.runs.store import Record, new_id, now
from lhc_core.scheduling.units import Here
from lhc_core.study import BaseStudy


def session_record(study: BaseStudy, **details: Any) -> Record:
    versions = {"python": platform.python_version(), **{name: version(name) for name in ("lhc-workbench", "openai")}}
    return {"id": new_id(), "time": now(), "study": study.record(), "versions": versions, **details}


@asynccontextmanager
async def machines(study: BaseStudy) -> AsyncIterator[Here]:
    """This machine, or the workers of the study's `scheduler`."""
    if study.scheduler is None:
        yield Here()
        return
    from lhc_core.scheduling.cluster import cluster

    async with cluster(study.scheduler) as workers:
        yield workers
