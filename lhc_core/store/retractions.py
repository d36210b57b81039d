"""Which results are withdrawn, and the sentence that says so.

A retraction is a journal entry. Its record (`entry`, `reason`, `successor`, `time`, `scope`) is also appended to the
run folders concerned, so that it travels with them. Imported data has no such folder, and is known by its hashes.
`scope` is "run" when the data itself is withdrawn, and "analysis" when a conclusion drawn from it is.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import file_digest
from lhc_core.store import entries
from lhc_core.store.entries import EntryRecord, Evidence
from lhc_core.store.jsonl import Store

Retraction = dict[str, Any]


def line(label: str, retraction: Mapping[str, Any]) -> str:
    """What to say before anything else about `label`, a run or an entry that the retraction concerns."""
    entry, reason = retraction.get("entry"), str(retraction.get("reason")).rstrip(". ")
    successor = (
        f"Its successor is {retraction['successor']}." if retraction.get("successor") else "It has no successor."
    )
    if retraction.get("scope") == "analysis" and label != entry:
        return f"RETRACTED: an analysis of {label} ({entry}): {reason}. {successor}"
    return f"RETRACTED: {label}: {reason}. {successor}"


def record_of(retraction_entry: EntryRecord) -> Retraction:
    """The record that a retraction entry stands for."""
    links = {reference["relation"]: reference["entry"] for reference in retraction_entry["refers_to"]}
    return {
        "entry": links.get("retracts"),
        "reason": retraction_entry["note"],
        "successor": links.get("successor"),
        "time": retraction_entry["opened"],
        "scope": retraction_entry["details"].get("scope", "run"),
    }


def by_entry() -> dict[str, Retraction]:
    """The latest retraction of each withdrawn entry, by that entry's id."""
    return {
        reference["id"]: record_of(record)
        for _, record in reversed(entries.entries("retraction"))
        for reference in record["refers_to"]
        if reference["relation"] == "retracts"
    }


def concerning(files: Mapping[Path, int]) -> tuple[Retraction, ...]:
    """The journal's retractions of imported data among `files` (path to length), however it was moved or renamed."""
    hashes = cache(lambda: {file_digest(path, length) for path, length in files.items()})
    return tuple(
        record_of(record)
        for _, record in reversed(entries.entries("retraction"))
        if any(sha in hashes() for sha in record["details"].get("hashes", ()))
    )


Journal = list[tuple[Path, EntryRecord]]


def pointing_at(record: EntryRecord, journal: Journal) -> Journal:
    """The notes on an entry and the retractions of it, oldest first."""
    return [
        (folder, other)
        for folder, other in reversed(journal)
        if any(link["id"] == record["id"] and link["relation"] in ("retracts", "about") for link in other["refers_to"])
    ]


def retraction_lines(folder: Path, record: EntryRecord, journal: Journal) -> list[str]:
    """Whether the entry is withdrawn, or rests on a run that is."""
    own = [record_of(other) for _, other in pointing_at(record, journal) if other["kind"] == "retraction"]
    lines = [line(entries.label(folder), retraction) for retraction in own[-1:]]
    for item in record["evidence"]:
        for retraction in _of_run(item, journal):
            if retraction.get("entry") == entries.label(folder):
                lines += [] if own else [line(entries.label(folder), retraction)]
            elif retraction.get("scope", "run") == "run":
                lines.append(line(f"{item['path']}, which this entry rests on", retraction))
    return list(dict.fromkeys(lines))


def _of_run(item: Evidence, journal: Journal) -> list[Retraction]:
    hashes = {file["sha256"] for file in item["files"]}
    found = [
        record_of(other)
        for _, other in reversed(journal)
        if other["kind"] == "retraction"
        and (
            item["run_id"] in other["details"].get("run_ids", ())
            or any(sha in hashes for sha in other["details"].get("hashes", ()))
        )
    ]
    if item["kind"] == "run":  # the run may have come from someone whose journal did not
        try:
            store = Store(workspace.root() / item["path"])
            found += store.read("retractions") if store.header["id"] == item["run_id"] else []
        except LhcError:
            pass  # a missing or damaged run is for `lhc verify` to report
    return found


def retracted_twins(record: EntryRecord) -> list[str]:
    """Whether this notebook was run before with these parameters, and that result withdrawn."""
    withdrawn = by_entry()
    return [
        line(f"an earlier run of this notebook with these parameters ({entries.label(folder)})", found)
        for folder, other in (entries.entries("notebook") if withdrawn else [])
        if (found := {**withdrawn.get(other["id"], {}), "scope": "run"}).get("entry")
        and (other["name"], other["parameters"]) == (record["name"], record["parameters"])
    ]
