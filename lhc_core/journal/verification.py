"""Is an entry, and all that it rests on, as it was when it was sealed?"""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text
from lhc_core._util.hashing import file_digest
from lhc_core.journal import evidence, notebooks, provenance, rewrites, summary
from lhc_core.journal.entry import own_files
from lhc_core.journal.figures import Difference, differences, listing
from lhc_core.journal.recomputing import Recomputer, rests_on
from lhc_core.store import entries, retractions
from lhc_core.store.entries import EXECUTED, README, RECORD, SEAL, SOURCE, EntryRecord, Evidence, Figure, FileRecord
from lhc_core.store.jsonl import Record, Store

# Readers take the last record of each key, so a line added at the end can change a result as an edit would.
# Resuming only fills in missing scores, or judges by new criteria.
# By table: the key, and the status of a record that is final.
_FINAL = {
    "responses": (("arm", "task", "gap", "trial"), "answered"),
    "judgements": (("response_id", "judge", "repeat"), "ok"),
    "episodes": (("arm", "task", "trial"), "ok"),
    "prompts": (("hash",), None),
}


@dataclass
class Verification:
    folder: Path
    status: str = "unreadable"  # else the entry's own, or incomplete
    retractions: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each starts with the file at fault
    notes: list[str] = field(default_factory=list)
    files: int = 0
    figures: int = 0


def check(folder: Path, journal: retractions.Journal) -> Verification:
    """Check an entry of the current workspace. `journal` is the other entries, which may point at it."""
    found = Verification(folder)
    _check_seal(found)
    try:
        record = entries.read_entry(folder)
    except LhcError as error:
        found.problems.append(str(error))
        return found
    found.retractions = retractions.retraction_lines(folder, record, journal)
    found.status = record["status"]
    if not (folder / SEAL).exists():
        found.status = "incomplete"
        if record["status"] != "open":
            found.problems.append(f"{entries.label(folder)}/{SEAL}: is missing")
    found.problems += _broken_pins(folder, record, journal)
    altered = {place for place, item in enumerate(record["evidence"]) if not _check_evidence(item, found)}
    found.files += len({file["path"] for item in record["evidence"] for file in item["files"]})
    _check_figures(record, altered, found)
    found.problems, found.notes = list(dict.fromkeys(found.problems)), list(dict.fromkeys(found.notes))
    return found


def _check_seal(found: Verification) -> None:
    if not (found.folder / SEAL).exists():
        return
    label = entries.label(found.folder)
    try:
        seal = entries.read_json(found.folder / SEAL)
    except LhcError as error:
        found.problems.append(str(error))
        return
    sealed, present = seal.get("files"), own_files(found.folder)
    if not isinstance(sealed, dict) or RECORD not in sealed or not found.folder.name.endswith(f"-{seal.get('id')}"):
        found.problems.append(f"{label}/{SEAL}: is damaged, or is not this folder's")
        return
    found.files += len(sealed)
    contents = seal["notebooks"] if isinstance(seal.get("notebooks"), dict) else {}
    for name in sorted({*sealed, *present}):
        if sealed.get(name) == present.get(name):
            continue
        path = found.folder / name
        if name not in present or name not in sealed:
            found.problems.append(f"{label}/{name}: {'is missing' if name in sealed else 'was added after sealing'}")
        elif name in (SOURCE, EXECUTED) and notebooks.was_only_saved(path, sealed[name], contents.get(name)):
            found.notes.append(f"{name} was saved again, with the same cells and outputs")
        elif name == EXECUTED and notebooks.has_no_outputs(path):
            found.problems.append(f"{label}/{name}: {rewrites.STRIPPED}")
        else:
            found.problems.append(f"{label}/{name}: {rewrites.line_endings(path, sealed[name]) or 'was changed'}")


def _broken_pins(folder: Path, record: EntryRecord, journal: retractions.Journal) -> Iterator[str]:
    """Someone who edits an entry can seal it again, but an entry that points at it holds the old seal's hash."""
    current = file_digest(folder / SEAL) if (folder / SEAL).is_file() else None
    for place, other in journal:
        for link in other["refers_to"]:
            if link["id"] == record["id"] and link["seal"] not in (None, current):
                yield f"{entries.label(folder)}/{SEAL}: is not the seal that {entries.label(place)} saw"


def _check_evidence(item: Evidence, found: Verification) -> bool:
    changes = [(file["path"], change) for file in item["files"] if (change := evidence.change(file))]
    if changes and item["may_change"]:
        kept = f"; the entry keeps it as {item['copy']}" if item["copy"] else ""
        found.notes.append(f"{item['path']} has been edited or moved since, which is allowed{kept}")
    elif len(changes) > 1 and not (workspace.root() / item["path"]).exists():
        found.problems.append(f"{item['path']}: {changes[0][1]}")
    elif changes:
        found.problems += [f"{path}: {change}" for path, change in changes]
    else:
        for file in item["files"]:
            if file["append_only"] and (workspace.root() / file["path"]).stat().st_size > file["bytes"]:
                found.notes.append(f"{item['path']} has grown since; the entry rests on the part that was there")
                _check_appended(file, found)
    return not changes


def _check_appended(file: FileRecord, found: Verification) -> None:
    path = workspace.root() / file["path"]
    if path.stem not in _FINAL:
        return
    fields, final = _FINAL[path.stem]
    settled: dict[str, Record] = {}  # by key, the record in force where the entry rests on a final one
    rejudged = set()
    try:
        count = sum(1 for _ in Store(path.parent, {path.name: file["bytes"]}).read(path.stem))
        for number, record in enumerate(Store(path.parent).read(path.stem), 1):
            key = _key(record, fields)
            kept = {"status": record.get("status"), "criteria": record.get("criteria")}
            if number <= count:
                settled.pop(key, None)
                if kept["status"] == final:
                    settled[key] = kept
            elif key in settled:
                if settled[key] == {**kept, "status": final} or path.stem != "judgements":
                    problem = f"line {number} was added to replace a record that this entry rests on"
                    found.problems.append(f"{file['path']}: {problem}")
                    return
                settled[key] = kept
                rejudged.add(key)
    except LhcError as error:
        found.problems.append(f"{file['path']}: {error.field}: {error.problem}")
    if rejudged:
        found.notes.append(
            f"{file['path']}: later lines, made under other rubrics or checks, replace {len(rejudged):,} of the scores "
            "that this entry rests on, so loading the run today may give other figures"
        )


def _key(record: Record, fields: tuple[str, ...]) -> str:
    """Readers take trial 1.0 for trial 1."""
    values = (record.get(name) for name in fields)
    return repr([float(value) if isinstance(value, int) and abs(value) < 2**53 else value for value in values])


def _check_figures(record: EntryRecord, altered: set[int], found: Verification) -> None:
    where = f"{entries.label(found.folder)}/{RECORD}"
    versions = "" if _same_code(record) else " (another version of the workbench wrote this entry)"
    with closing(Recomputer(record["evidence"])) as recomputer:
        for figure in record["figures"]:
            try:
                problems = _check_figure(figure, record, altered, recomputer, found)
            except Exception as error:  # a stranger's entry may hold any arguments, and must not stop the others' check
                problems = [f"the figure {figure['name']!r} cannot be recomputed: {error}"]
            found.problems += [f"{where}: {problem}{versions}" for problem in problems[:5]]


def _check_figure(
    figure: Figure, record: EntryRecord, altered: set[int], recomputer: Recomputer, found: Verification
) -> list[str]:
    """The figure's problems. Its notes go into `found`."""
    name, skipped = figure["name"], f"the figure {figure['name']!r} was not recomputed"
    if figure["not_recomputable"]:
        found.notes.append(f"{skipped}: {figure['not_recomputable']}")
        return []
    places = set(rests_on([figure["args"], figure["kwargs"]]))
    if altered & places:
        found.notes.append(f"{skipped}: a file that it needs has changed")
        return []
    listed, method = listing(figure["function"]), figure.get("method", 1)
    if method != listed.method and _same_code(record):
        return [f"the figure {name!r} claims method version {method}, but the code that wrote it has {listed.method}"]
    if method != listed.method and not _in_readme(figure, record, found.folder):
        return [f"the figure {name!r} or its method version is not the one in the entry's {README}"]
    if method > listed.method:
        found.notes.append(
            f"{skipped}: its method is version {method}, and this one has {listed.method}. Upgrade the workbench."
        )
        return []

    corrected = method < listed.method
    kinds = [record["evidence"][place]["kind"] for place in places]
    from_one_run = kinds == ["run"]  # so no importer and no merging, which have corrections too, stands before it
    if from_one_run:
        recomputer.arguments(figure)  # no correction stops a run folder from loading
    try:
        changes = list(differences(figure["result"], recomputer.figure(figure), name))
    except LhcError as error:
        if not corrected:
            raise
        found.notes.append(f"the figure {name!r} stands as recorded, but the corrected method refuses it: {error}")
        return []
    found.figures += 1
    real = [change for change in changes if _same_code(record) or not change.is_wording]
    if changes and not real:
        found.notes.append(f"this version words {changes[0].where} differently: {changes[0].now}")
    if corrected and real:
        kept = [c for c in real if from_one_run and _is_kept(c, re.escape(name) + listed.kept)]
        found.notes += [] if kept else [_correction(real)]
        real = kept
    return [f"on recomputing, {change}" for change in real]


def _same_code(record: EntryRecord) -> bool:
    return record["versions"].get("lhc_core_sha256") == provenance.code_digest()


def _in_readme(figure: Figure, record: EntryRecord, folder: Path) -> bool:
    """Another version's method cannot be run here, so the entry's second account of the figure has to agree."""
    readme = summary.trimmed(read_text(folder / README))
    told = (summary.figure_text(figure), summary.code_text(record))
    return all(summary.trimmed(summary.indented(text)) in readme for text in told)


def _is_kept(change: Difference, pattern: str) -> bool:
    """A corrected method may withhold such a number, but not give another."""
    return isinstance(change.now, int | float) and bool(re.fullmatch(pattern, change.where))


def _correction(changes: list[Difference]) -> str:
    """One line for a figure, however many of its values moved. Decisions come first."""
    first = sorted(changes, key=lambda change: not change.is_decision)[:3]
    moved = "; ".join("{} was {}, is {}".format(change.where, *change.values(60)) for change in first)
    more = f" (and {len(changes) - len(first):,} more)" if changes[len(first) :] else ""
    return f"{moved} under the corrected method{more}"
