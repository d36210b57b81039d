"""Episode records as JSON Lines, as a JSON array, or inside an object such as {"episodes": [...]}."""

import re

from lhc_core.importers.files import File, Format, Options, Records

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_WRAPPERS = ("episodes", "results", "records", "data")


def _recognises(file: File) -> bool:
    """A table's title may start with a bracket too."""
    return file.path.is_file() and (file.suffix in _SUFFIXES or bool(re.match(r"\{|\[\s*[]{]", file.head)))


def _records(file: File, options: Options) -> Records:
    for number, (where, value) in enumerate(file.values()):
        wraps = number == 0 and isinstance(value, dict) and not {"messages", "success"} & value.keys()
        if wraps and (key := next((key for key in _WRAPPERS if isinstance(value.get(key), list)), None)):
            yield from ((f"{key}[{n}]", record) for n, record in enumerate(value[key]))
        else:
            yield where, value


FORMAT = Format(_SUFFIXES, _recognises, _records)
