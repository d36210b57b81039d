"""Training files that are not JSON Lines, as the records that JSON Lines would hold."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import decode, open_bytes, unfenced
from lhc_core.importers import sheets
from lhc_core.importers.delimited import find_header, read_table
from lhc_core.importers.files import File

MAX_BYTES = 256 * 2**20  # of a file that has to be read whole
_PASSAGE = 2**20  # characters of plain text in one record


def items(file: Path, name: str, keys: set[str]) -> Iterator[tuple[int, Any]]:
    """Each record with its line, or in JSON and Parquet its place. A table is known by a column among `keys`."""
    suffixes = {suffix.lower() for suffix in file.suffixes}
    if ".parquet" in suffixes:
        yield from enumerate(sheets.parquet_rows(File(file), without_tokens=True), 1)
        return
    if suffixes & set(sheets.WORKBOOKS):
        for _, text in sheets.texts(File(file)):
            yield from _in_text(text, name, keys)
        return
    with open_bytes(file, name) as stream:
        if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise LhcError(f"is larger than {MAX_BYTES >> 20} MiB, and is not JSON Lines or Parquet", file=name)
    if "\0" in (text := decode(data, name) if data else ""):
        raise LhcError("is not text", file=name)
    if suffixes & {".json", ".ipynb"}:
        yield from enumerate(_json_records(unfenced(text), name), 1)
    else:
        yield from _in_text(text, name, keys if suffixes & {".csv", ".tsv"} else set())


def _in_text(text: str, name: str, keys: set[str]) -> Iterator[tuple[int, Any]]:
    if keys and (header := find_header(text, lambda cells: keys & set(map(str.lower, cells)))):
        table = read_table(text, header, name)
        yield from zip(table.lines, table.rows, strict=True)
    else:
        for start in range(0, len(text), _PASSAGE // 2):  # they overlap, so that no copy is cut in two
            yield text.count("\n", 0, start) + 1, text[start : start + _PASSAGE]


def _json_records(text: str, name: str) -> Iterator[Any]:
    """A list's items, also of lists under keys such as "train". The file may hold several values, one after another."""
    decoder, rest = json.JSONDecoder(strict=False), json.decoder.WHITESPACE.match  # type: ignore[attr-defined]
    at = rest(text, 0).end()
    while at < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise LhcError(f"is not JSON ({error})", file=name) from None
        at = rest(text, end).end()
        if isinstance(value, dict):
            splits = {key: inner for key, inner in value.items() if _is_records(inner)}
            yield from (record for split in splits.values() for record in split)
            yield {key: inner for key, inner in value.items() if key not in splits}
        else:
            yield from value if _is_records(value) else [value]


def _is_records(value: Any) -> bool:
    """Whether this is a list of records, and not the turns of one."""
    if not isinstance(value, list) or not value:
        return False
    return not (isinstance(value[0], dict) and value[0].keys() & {"role", "from"})
