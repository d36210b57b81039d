"""Entries are never edited: a note, a correction or a retraction is a new entry that points back."""

from contextlib import ExitStack
from pathlib import Path

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core.journal.entry import Entry, write_entry
from lhc_core.store import entries, retractions
from lhc_core.store.entries import Evidence
from lhc_core.store.jsonl import Store, is_run_folder, writing


def add_note(text: str, about: Path | None = None) -> Path:
    if not text.strip():
        raise LhcError("is empty", field="note", remedy="Say what you want to remember.")
    return write_entry("note", note=text, refers_to=[("about", about)] if about else [])


def retract(folder: Path, reason: str, *, successor: Path | None = None, scope: str | None = None) -> Path:
    """Withdraw an entry, and mark the data concerned.

    `scope` is "run" (the data is at fault), "analysis" (the conclusion is) or "entry" (mark no data). By default an
    entry that wrote a run takes that run with it, and one that only read runs is an analysis of them.
    """
    record = entries.read_entry(folder)
    _check(folder, record, reason, successor)
    data = [item for item in record["evidence"] if item["kind"] != "files" or item["role"] == "output"]
    written = [item for item in data if item["role"] == "output" and item["run_id"] and not _was_read(item, data)]
    if scope is None:
        scope, data = ("run", written) if written else ("analysis", data)
    concerned = {item["run_id"] or item["path"]: item for item in data if scope != "entry" and item["kind"] != "files"}
    reachable = [item["path"] for item in concerned.values() if _is_here(item)]
    imported = [item for item in concerned.values() if not item["run_id"]]

    with ExitStack() as stack:
        # Every run is opened first: one that is busy or read-only must leave no half-made retraction.
        writers = [stack.enter_context(writing(workspace.root() / path, kind=None)) for path in reachable]
        entry = Entry.create("retraction", "retraction", {"note": reason})
        stack.enter_context(entry.or_nothing())
        entry.refer("retracts", folder)
        if successor is not None:
            entry.refer("successor", successor)
        entry.record["details"] = {
            "scope": scope,
            "marked": reachable + [item["path"] for item in imported],
            "not_found": [item["path"] for item in concerned.values() if item["run_id"] and not _is_here(item)],
            "run_ids": [item["run_id"] for item in concerned.values() if item["run_id"]],
            "hashes": sorted({file["sha256"] for item in imported for file in item["files"]}),
        }
        for writer in writers:
            writer.append("retractions", retractions.record_of(entry.record))
            entry.wrote(writer.path("retractions"))
        entry.finish("complete")
    return entry.folder


def _check(folder: Path, record: entries.EntryRecord, reason: str, successor: Path | None) -> None:
    label, withdrawn = entries.label(folder), retractions.by_entry()
    if not reason.strip():
        raise LhcError("is empty", field="--reason", remedy="Say why the result is withdrawn.")
    if record["kind"] == "retraction":
        raise LhcError("is a retraction, which stands", file=label, remedy="Add to it with `lhc note --about`.")
    if successor is not None and (successor == folder or entries.read_entry(successor)["id"] in withdrawn):
        raise LhcError(
            "is itself retracted", file=entries.label(successor), field="--successor", remedy="Name another."
        )
    earlier = withdrawn.get(record["id"])
    if earlier and (successor is None or earlier["successor"] == entries.label(successor)):
        remedy = "Name a new successor with --successor, or add to it with `lhc note --about`."
        raise LhcError("is already retracted", file=label, remedy=remedy)


def _was_read(item: Evidence, data: list[Evidence]) -> bool:
    """A run that was loaded and then added to, by a second judge say, is not this entry's own."""
    return any(other["role"] == "input" and other["run_id"] == item["run_id"] for other in data)


def _is_here(item: Evidence) -> bool:
    path = workspace.root() / item["path"]
    return bool(item["run_id"]) and is_run_folder(path) and Store(path).header["id"] == item["run_id"]
