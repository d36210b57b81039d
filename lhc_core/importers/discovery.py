"""From the paths that a user names to the runs that they hold."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.workspace import shown
from lhc_core.importers.delimited import SUFFIXES, NoHeaderError
from lhc_core.importers.scorecards import read_scorecards
from lhc_core.importers.tables import read_scores
from lhc_core.store.folder import KIND, read_run
from lhc_core.store.jsonl import HEADER, Store, is_run_folder
from lhc_core.store.run import Run

_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__", "__MACOSX")
_ACCEPTED = "Give a run folder, LHC scorecards (.json) or a table of scores (.csv, .tsv)."
_ELSEWHERE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers", ".parquet"), "Save it as CSV."),
    **dict.fromkeys((".zip", ".xz", ".tar", ".tgz"), "Unpack it, and give the folder."),
    **dict.fromkeys((".eval", ".gz", ".jsonl"), f"{_ACCEPTED} Open agent episodes with lhc.load_episodes."),
}


def read_paths(paths: Sequence[Path]) -> list[Run]:
    """Everything under `paths`, once each. The scorecards of a folder are one source, however they were named."""
    under = {path: {item.resolve(): item for item in _search(path)} for path in paths}
    found = {real: item for items in under.values() for real, item in items.items()}
    named = {path.resolve() for path in paths}
    groups: dict[tuple[Path, bool], list[Path]] = defaultdict(list)
    for real, item in found.items():
        card = item.suffix.lower() == ".json" and item.is_file()
        groups[item.parent.resolve() if card else real, card].append(item)
    runs, passed = [], []
    for (real, card), items in groups.items():
        asked = [item for item in items if item.resolve() in named]
        if card:
            runs += read_scorecards(items[0] if len(items) == len(asked) == 1 else items[0].parent, items, named=asked)
        elif real.is_dir() and (asked or Store(real).header["kind"] == KIND):
            runs.append(read_run(items[0]))
        elif real.is_dir():
            passed.append(f"{shown(items[0])} (agent episodes)")
        else:
            try:
                runs += read_scores(items[0])
            except NoHeaderError:
                if asked:
                    raise
                passed.append(f"{shown(items[0])} (no arm, task and score columns)")
    skipped = f"Passed over: {', '.join(passed[:5])}{f' and {len(passed) - 5} more' if len(passed) > 5 else ''}."
    read = {path for run in runs for source in run.sources for path in (source.path, *source.files)}
    for path in paths:
        if read.isdisjoint(under[path]):
            raise LhcError("holds no results", file=path, remedy=f"{_ACCEPTED} {skipped if passed else ''}".strip())
    if passed:
        runs[0] = replace(runs[0], notes=(*runs[0].notes, skipped))
    return runs


def _search(path: Path) -> Iterator[Path]:
    """The run folders, JSON files and tables at `path` or below it."""
    if not path.exists():
        beside = sorted(other.name for other in path.parent.glob("[!.]*"))
        raise LhcError("does not exist", file=path, remedy=suggest(path.name, beside) if beside else "Check the path.")
    if path.is_file():
        if path.suffix.lower() not in (".json", ".txt", *SUFFIXES):
            raise LhcError(
                "is not a kind of file that holds scores",
                file=path,
                remedy=_ELSEWHERE.get(path.suffix.lower(), _ACCEPTED),
            )
        yield path.parent if path.name == HEADER else path
        return
    visited = set()
    for name, folders, files in os.walk(path, followlinks=True, onerror=_unreadable):
        folder = Path(name)
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _NOT_SEARCHED)
        if folder.resolve() in visited:  # a link that leads back
            folders.clear()
        elif is_run_folder(folder):
            yield folder
        else:
            wanted = (f for f in sorted(files) if not f.startswith(".") and f.lower().endswith((".json", *SUFFIXES)))
            yield from (folder / file for file in wanted)
        visited.add(folder.resolve())


def _unreadable(error: OSError) -> None:
    raise LhcError(f"cannot be read ({error.strerror})", file=error.filename, remedy="Check its permissions.")
