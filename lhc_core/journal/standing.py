"""What later entries say of an earlier one. Whatever shows an entry shows these lines first."""

from pathlib import Path

from lhc_core import workspace
from lhc_core.errors import LhcError
from lhc_core.records import entries, retractions
from lhc_core.records.entries import EntryRecord, Evidence
from lhc_core.runs.store import Store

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
    own = [retractions.record_of(other) for _, other in pointing_at(record, journal) if other["kind"] == "retraction"]
    lines = [retractions.line(entries.label(folder), retraction) for retraction in own[-1:]]
    for item in record["evidence"]:
        for retraction in _of_run(item, journal):
            if retraction.get("entry") == entries.label(folder):
                lines += [] if own else [retractions.line(entries.label(folder), retraction)]
            elif retraction.get("scope", "run") == "run":
                lines.append(retractions.line(f"{item['path']}, which this entry rests on", retraction))
    return list(dict.fromkeys(lines))


def _of_run(item: Evidence, journal: Journal) -> list[retractions.Retraction]:
    hashes = {file["sha256"] for file in item["files"]}
    found = [
        retractions.record_of(other)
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
    withdrawn = retractions.by_entry()
    return [
        retractions.line(f"an earlier run of this notebook with these parameters ({entries.label(folder)})", found)
        for folder, other in (entries.entries("notebook") if withdrawn else [])
        if (found := {**withdrawn.get(other["id"], {}), "scope": "run"}).get("entry")
        and (other["name"], other["parameters"]) == (record["name"], record["parameters"])
    ]
