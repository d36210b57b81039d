"""Is an entry, and all that it rests on, as it was when it was sealed?"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import file_digest
from lhc_core.journal import evidence, provenance
from lhc_core.journal.entry import own_files
from lhc_core.journal.figures import differences
from lhc_core.journal.recomputing import Recomputer, rests_on
from lhc_core.store import entries, retractions
from lhc_core.store.entries import RECORD, SEAL, EntryRecord, Evidence, FileRecord
from lhc_core.store.jsonl import Record, Store

# Readers take the last record of each key, so a line added at the end can change a result as an edit would.
# Resuming only fills holes, or judges by new criteria.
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
    for name in sorted({*sealed, *present}):
        if sealed.get(name) != present.get(name):
            what = (
                "is missing" if name not in present else "was changed" if name in sealed else "was added after sealing"
            )
            found.problems.append(f"{label}/{name}: {what}")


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
    same_code = record["versions"].get("lhc_core_sha256") == provenance.code_digest()
    versions = "" if same_code else " (another version of the workbench wrote this entry)"
    with closing(Recomputer(record)) as recomputer:
        for figure in record["figures"]:
            name = figure["name"]
            if figure["not_recomputable"]:
                found.notes.append(f"the figure {name!r} was not recomputed: {figure['not_recomputable']}")
                continue
            try:
                if altered & set(rests_on([figure["args"], figure["kwargs"]])):
                    found.notes.append(f"the figure {name!r} was not recomputed: a file that it needs has changed")
                    continue
                changes = list(differences(figure["result"], recomputer.figure(figure), name))
            except Exception as error:  # a stranger's entry may hold any arguments, and must not stop the others' check
                found.problems.append(f"{where}: the figure {name!r} cannot be recomputed: {error}{versions}")
                continue
            found.figures += 1
            real = [change for change in changes if same_code or not change.is_wording]
            found.problems += [f"{where}: on recomputing, {change}{versions}" for change in real[:5]]
            if changes and not real:
                found.notes.append(f"this version words {changes[0].where} differently: {changes[0].now}")
