"""The tasks that a training record says it was made from."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

LINEAGE_KEYS = frozenset(
    ["basedon", "derivedfrom", "sourcetask", "sourcetaskid", "seedtask", "seedtaskid", "parenttask", "lineage"]
)
# These have other uses, such as numbering the records, so they count only when the task's id is not a mere number.
_LOOSE_KEYS = frozenset(["id", "task", "taskid", "source", "sourceid", "origin", "parent", "parentid"])
_NESTS = frozenset(["metadata", "meta", "provenance", "info", "extra", "extrainfo"])


class Lineage:
    def __init__(self, task_ids: Iterable[str]) -> None:
        self._ids = {task.casefold(): task for task in task_ids}
        self.elsewhere: dict[str, None] = {}  # the first few declared sources that are not in the suite

    def declared(self, fields: dict[str, Any], depth: int = 0) -> dict[str, str]:
        """Task id -> the key that names it."""
        found = {}
        for written, value in fields.items():
            key = re.sub(r"[-_ ]", "", written).lower()
            if key in _NESTS and isinstance(value, dict) and depth < 3:
                found.update(self.declared(value, depth + 1))
            elif key in LINEAGE_KEYS or key in _LOOSE_KEYS:
                for source in _values(value):
                    tasks = [task for task in self._named(source) if key in LINEAGE_KEYS or not task.isdigit()]
                    found.update(dict.fromkeys(tasks, written))
                    if not tasks and key in LINEAGE_KEYS and len(self.elsewhere) < 3:
                        self.elsewhere[source[:60]] = None
        return found

    def _named(self, source: str) -> list[str]:
        """An id alone, in a list such as `a, b`, or in a path such as `tasks/a.yaml`."""
        source = source.casefold()
        if source in self._ids:
            return [self._ids[source]]
        names = (re.sub(r"\.ya?ml$", "", part.strip()) for part in re.split(r"[,;:|/\\#]", source[:1000]))
        return [self._ids[name] for name in names if name in self._ids]


def _values(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        for inner in item.values() if isinstance(item, dict) else [item]:
            if isinstance(inner, str | int) and not isinstance(inner, bool) and (text := str(inner).strip()):
                yield text
