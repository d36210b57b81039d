"""The `interference` gap: facts, rules and progress notes like a task's own, about other places."""

import re
from functools import cache
from typing import Any

from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import bundled
from lhc_core.tasks.schema import Task
from lhc_core.tasks.slots import Template, parse
from lhc_core.tasks.templates import shipped_lists


@cache
def _written() -> dict[str, Any]:
    return read_yaml(bundled("tasks/gaps/interference.yaml"))


def pool_for(task: Task | None) -> list[Template]:
    """The exchanges draw on the templates' own lists, less every name and value that the task has."""
    said = [*(m["content"] for m in task.messages()), task.answer or "", *task.wrong_answers] if task else []
    taken = set(re.findall(r"\d+:\d+|\w+", " ".join(said).casefold()))
    lists = {
        name: [member for member in members if str(member).casefold() not in taken] or members
        for name, members in {**shipped_lists(), **_written()["lists"]}.items()
    }
    return [parse(exchange, lists) for exchange in _written()["exchanges"]]
