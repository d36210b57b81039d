"""One module per format. To add one, write its `Format`, and list it here or give it to `add_format`."""

from functools import cache
from importlib.metadata import entry_points

from lhc_core._util.errors import LhcError
from lhc_core.importers.files import File, Format, reading
from lhc_core.importers.formats import (
    conversations,
    harbor,
    inspect_logs,
    json_records,
    lm_eval,
    multi_agent,
    openhands,
    promptfoo,
    run_folders,
    scorecards,
    spans,
    swe_agent,
    swe_bench,
    tables,
    tau2,
    tau_bench,
)

GENERAL = (json_records.FORMAT, tables.FORMAT)  # they take any file of their kind, results or not
# The first that recognises a file reads it.
FORMATS: list[Format] = [
    run_folders.RESPONSES,
    run_folders.EPISODES,
    scorecards.FORMAT,
    inspect_logs.FORMAT,
    lm_eval.FORMAT,
    promptfoo.FORMAT,
    swe_bench.FORMAT,
    swe_agent.FORMAT,
    tau2.FORMAT,
    harbor.FORMAT,
    spans.FORMAT,
    openhands.FORMAT,
    multi_agent.FORMAT,
    conversations.FORMAT,
    tau_bench.FORMAT,
    *GENERAL,
]


def add_format(known: Format) -> None:
    """Have `lhc.load` read one more format. It is asked before those that are built in."""
    if not isinstance(known, Format) or not (known.records or known.runs or known.convert):
        raise LhcError("is not a Format that can read", field="format", remedy="See help(lhc.Format).")
    if known not in FORMATS:
        FORMATS.insert(2, known)  # after the run folders, so that it is only ever shown files


@cache
def _installed() -> None:
    for entry in entry_points(group="lhc.formats"):
        add_format(entry.load())


def format_of(file: File) -> Format | None:
    _installed()
    for known in FORMATS[: 2 if file.path.is_dir() else None]:
        with reading(file, known):
            if known.recognises(file):
                return known
    return None


def suffixes() -> list[str]:
    _installed()
    return list(dict.fromkeys(suffix for known in FORMATS for suffix in known.suffixes))
