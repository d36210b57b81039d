"""Which results are withdrawn, and the sentence that says so.

A retraction is a journal entry. Its record (`entry`, `reason`, `successor`, `time`, `scope`) is also appended to the
run folders concerned, so that it travels with them. Imported data has no such folder, and is known by its hashes.
`scope` is "run" when the data itself is withdrawn, and "analysis" when a conclusion drawn from it is.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lhc_core.hashing import file_digest
from lhc_core.records.entries import EntryRecord, entries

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
        for _, record in reversed(entries("retraction"))
        for reference in record["refers_to"]
        if reference["relation"] == "retracts"
    }


def concerning(files: Mapping[Path, int]) -> tuple[Retraction, ...]:
    """The journal's retractions of imported data among `files` (path to length), however it was moved or renamed."""
    hashes = cache(lambda: {file_digest(path, length) for path, length in files.items()})
    return tuple(
        record_of(record)
        for _, record in reversed(entries("retraction"))
        if any(sha in hashes() for sha in record["details"].get("hashes", ()))
    )
