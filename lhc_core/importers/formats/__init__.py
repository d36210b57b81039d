"""One module per format. To add one, write its `Format` and list it here."""

from lhc_core.importers.files import File, Format
from lhc_core.importers.formats import inspect_logs, json_records, run_folders, scorecards, tables, tau_bench

# The first that recognises a file reads it, so the general ones come last.
FORMATS: list[Format] = [
    run_folders.RESPONSES,
    run_folders.EPISODES,
    scorecards.FORMAT,
    inspect_logs.FORMAT,
    tau_bench.FORMAT,
    json_records.FORMAT,
    tables.FORMAT,
]


def format_of(file: File) -> Format | None:
    return next((known for known in FORMATS if known.recognises(file)), None)


def suffixes() -> list[str]:
    return list(dict.fromkeys(suffix for known in FORMATS for suffix in known.suffixes))
