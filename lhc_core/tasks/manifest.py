"""A suite's manifest: each task's hash, and who or what wrote it."""

import json
from pathlib import Path
from typing import Literal

from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.workspace import shown
from lhc_core.tasks.lint import some
from lhc_core.tasks.schema import Task

NAME = "manifest.json"


class Entry(UserModel):
    hash: str
    provenance: str


class Manifest(UserModel):
    format_version: Literal[1]
    tasks: dict[str, Entry]


def _read(folder: Path) -> Manifest | None:
    """None when there is no manifest, or it is another tool's."""
    file = folder / NAME
    data = read_yaml(file) if file.is_file() else None
    return validate(Manifest, data, shown(file)) if isinstance(data, dict) and "format_version" in data else None


def _differences(entries: dict[str, Entry], tasks: list[Task]) -> dict[str, list[str]]:
    hashes = {task.id: task.hash for task in tasks}
    found = {
        "added": [id_ for id_ in hashes if id_ not in entries],
        "changed": [id_ for id_ in hashes if id_ in entries and entries[id_].hash != hashes[id_]],
        "removed": [id_ for id_ in entries if id_ not in hashes],
    }
    return {what: ids for what, ids in found.items() if ids}


def _describe(differences: dict[str, list[str]]) -> str:
    return "; ".join(f"{what}: {some(ids)}" for what, ids in differences.items())


def warnings(folder: Path, tasks: list[Task]) -> list[str]:
    manifest = _read(folder)
    if manifest is None or not (differences := _differences(manifest.tasks, tasks)):
        return []
    return [f"{shown(folder / NAME)}: is out of date ({_describe(differences)}). Run `lhc manifest {shown(folder)}`."]


def refresh(folder: Path, tasks: list[Task], *, provenance: str | None = None) -> str:
    """Write the manifest and say what changed. `provenance` is given to the tasks that are new or changed."""
    file, manifest = folder / NAME, _read(folder)
    if manifest is None and file.exists():
        raise LhcError("was not written by this command", file=shown(file), remedy="Move it away, then try again.")
    entries = manifest.tasks if manifest else {}
    differences = _differences(entries, tasks)
    if provenance is None and "added" in differences:
        problem = f"has no provenance for {some(differences['added'])}"
        raise LhcError(problem, file=shown(file), remedy="Say who or what wrote them, with --provenance TEXT.")
    fresh = {}
    for task in tasks:
        old = entries.get(task.id)
        kept = old.provenance if old and (provenance is None or old.hash == task.hash) else provenance
        fresh[task.id] = {"hash": task.hash, "provenance": kept}
    try:
        file.write_text(json.dumps({"format_version": 1, "tasks": fresh}, indent=2, ensure_ascii=False) + "\n", "utf-8")
    except OSError as error:
        raise LhcError(f"cannot be written ({error.strerror})", file=shown(file), remedy="Check its folder.") from None
    return _describe(differences) or "no change"
