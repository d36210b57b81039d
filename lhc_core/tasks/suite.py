"""A suite: a folder tree of task files, or one task file."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import read_yaml, validate
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import StrPath, shown, user_path
from lhc_core.tasks import lint, manifest
from lhc_core.tasks.schema import Checks, Task

MAX_ERRORS = 20


@dataclass(frozen=True)
class Suite:
    path: Path
    tasks: list[Task]  # a folder's are sorted by id; others are as dealt, or as in their file
    files: dict[str, Path]

    @property
    def hash(self) -> str:
        """Of the tasks' content, wherever their files lie and whatever they are called."""
        return digest([task.hash for task in self.tasks])

    def select(self, limit: int | None = None, ids: Iterable[str] | None = None) -> list[Task]:
        """The tasks named in `ids` (default: all), cut to `limit` by taking one from each category in turn."""
        tasks = self.tasks
        if ids is not None:
            wanted = {ids} if isinstance(ids, str) else set(ids)
            if unknown := sorted(wanted - self.files.keys()):
                raise LhcError(
                    f"has no task {unknown[0]!r}", file=shown(self.path), remedy=suggest(unknown[0], self.files)
                )
            tasks = [task for task in tasks if task.id in wanted]
        if limit is not None and limit < 1:
            raise LhcError(f"must be at least 1, not {limit}", field="limit", remedy="Leave it out to run every task.")
        seen: Counter[str] = Counter()
        turn = {}
        for task in tasks:
            turn[task.id] = (seen[task.category], task.category)
            seen[task.category] += 1
        chosen = set(sorted(turn, key=turn.__getitem__)[:limit])
        return [task for task in tasks if task.id in chosen]


def load_task(path: StrPath) -> Task:
    task = validate(Task, _read(path), shown(path))
    if not task.setup:
        raise LhcError(
            "is empty", file=shown(path), field="setup", remedy="Write the messages that come before the gap."
        )
    return task


def read_checks(path: StrPath) -> dict[str, Checks]:
    """A side file: checks keyed by task id, for tasks whose own files are not to be edited."""
    data = _read(path)
    if not isinstance(data, dict) or not data:
        raise LhcError("holds no checks", file=shown(path), remedy="Write each task's id, with its checks under it.")
    return {str(id_): validate(Checks, entry, f"{shown(path)}: {id_}") for id_, entry in data.items()}


def with_checks(task: Task, checks: Checks | None) -> Task:
    """`task` with `checks` in place of its own; as it is when there are none."""
    return task if checks is None else task.model_copy(update={"checks": checks})


def load_suite(path: StrPath, *, checks: StrPath | None = None) -> Suite:
    """Every task under `path`. `checks` names a side file, whose entries replace the tasks' own checks."""
    suite, errors = _load(user_path(path), checks)
    _raise_together(errors)
    return suite


def check_suite(path: StrPath, *, checks: StrPath | None = None) -> list[str]:
    """Warnings about a suite. Its errors, including examples that the checks get wrong, are raised together."""
    suite, errors = _load(user_path(path), checks)
    errors += [error for task in suite.tasks for error in lint.errors(task, shown(suite.files[task.id]))]
    _raise_together(errors)
    # Warnings and the manifest are about the files as written, whatever a side file adds to them.
    written = suite.tasks if checks is None else [load_task(file) for file in suite.files.values()]
    warnings = [warning for task in written for warning in lint.warnings(task, shown(suite.files[task.id]))]
    if bare := [task.id for task in suite.tasks if task.checks is None and task.answer is None]:
        warnings.append(
            f"{shown(path)}: {len(bare)} of {len(suite.tasks)} tasks have no checks ({lint.some(bare)}), so the rules "
            f"judge leaves them unscored. {lint.ADD_CHECKS}"
        )
    if checks is not None and suite.path.is_dir() and (unused := sorted(read_checks(checks).keys() - suite.files)):
        warnings.append(f"{shown(checks)}: the suite has no task {lint.some(unused)}. Correct or remove the entry.")
    return warnings + manifest.warnings(suite.path, written)


def _load(path: Path, checks: StrPath | None) -> tuple[Suite, list[LhcError]]:
    side = {} if checks is None else read_checks(checks)
    tasks: dict[str, Task] = {}
    files: dict[str, Path] = {}
    errors = []
    for file in _task_files(path, checks):
        try:
            task = load_task(file)
        except LhcError as error:
            errors.append(error)
            continue
        if task.id in files:
            problem = f"{task.id!r} is also the id of {shown(files[task.id])}"
            errors.append(LhcError(problem, file=shown(file), field="id", remedy="Give each task its own id."))
        else:
            tasks[task.id], files[task.id] = with_checks(task, side.get(task.id)), file
    if checks is not None and not errors and not side.keys() & tasks.keys():
        errors.append(LhcError("names no task of the suite", file=shown(checks), remedy=suggest(min(side), tasks)))
    return Suite(path, [tasks[id_] for id_ in sorted(tasks)], dict(sorted(files.items()))), errors


def _task_files(path: Path, side_file: StrPath | None) -> list[Path]:
    if not path.exists():
        raise LhcError("does not exist", file=shown(path), remedy="Name a folder of task files, or one task file.")
    if not path.is_dir():
        return [path]

    def unreadable(error: OSError) -> None:
        raise LhcError(
            f"cannot be read ({error.strerror})", file=shown(error.filename), remedy="Check its permissions."
        )

    skipped = None if side_file is None else user_path(side_file).resolve()
    visited: set[Path] = set()
    found = []
    for folder, folders, names in os.walk(path, onerror=unreadable, followlinks=True):
        visited.add(Path(folder).resolve())
        folders[:] = sorted(n for n in folders if not n.startswith(".") and Path(folder, n).resolve() not in visited)
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if file.suffix.lower() in (".yaml", ".yml") and file.stem != "manifest" and file.resolve() != skipped:
                found.append(file)
    if not found:
        raise LhcError("holds no .yaml or .yml file", file=shown(path), remedy="Start a task with `lhc new-task`.")
    return found


def _read(path: StrPath) -> object:
    try:
        return read_yaml(path)
    except LhcError as error:
        raise LhcError(error.problem, file=shown(path), field=error.field, remedy=error.remedy) from None


def _raise_together(errors: list[LhcError]) -> None:
    if len(errors) == 1:
        raise errors[0]
    if errors:
        more = [f"... and {len(errors) - MAX_ERRORS} more."] if len(errors) > MAX_ERRORS else []
        raise LhcError("\n".join([*map(str, errors[:MAX_ERRORS]), *more]))
