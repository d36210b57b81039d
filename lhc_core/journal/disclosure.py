"""What an archive would tell its reader, and what it must not."""

import bz2
import gzip
import json
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lhc_core import workspace
from lhc_core.errors import LhcError
from lhc_core.journal import privacy, standing, summary
from lhc_core.records import entries
from lhc_core.runs.store import Store, is_run_folder

_TABLES = {
    "prompts": "prompts, in full",
    "responses": "responses, in full, with any reasoning",
    "judgements": "judgements, with the judge's reasons",
    "episodes": "agent transcripts, in full, with tool results",
    "tasks": "tasks, with rubrics and answers",
    "labels": "labels, with the labellers' names",
    "arms": "arms: model, address, system prefix, settings",
    "judges": "judges: model, address, settings",
    "sessions": "sessions: the study as it was run, times, versions",
}
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_ADDRESS = re.compile(r"https?://([\w.-]+)")
_HOME = re.compile(r"(?:/home/|/Users/|\\+Users\\+)[\w.-]+")


def contents(stage: Path, company: standing.Journal) -> list[str]:
    """The text in a staged archive, by kind, with an example of each."""
    lines = []
    for folder, record in company:
        names = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())
        lines.append(f"{entries.label(folder)}: {', '.join(names)}")
        lines += [f"    note: {summary.clip(record['note'], 300)}"] if record["note"] else []
    for path in dict.fromkeys(item["path"] for item in company[0][1]["evidence"]):
        place = stage / path
        files = [place] if place.is_file() else [file for file in place.rglob("*") if file.is_file()]
        size = summary.size(sum(file.stat().st_size for file in files))
        if is_run_folder(place):
            lines += [f"{path}: a run ({size})", *_tables(Store(place))]
        elif files:
            lines.append(f"{path}: {'the whole file' if place.is_file() else f'{len(files)} whole files'} ({size})")
            lines.append(f"    such as: {summary.clip(next(_texts(files[0]), '')[:2000], 90)}")
    return lines


def _tables(store: Store) -> Iterator[str]:
    for table in (Path(name).stem for name in store.lengths()):
        records = store.read(table)
        if (first := next(records, None)) is not None:
            yield f"    {summary.counted(1 + sum(1 for _ in records), _TABLES.get(table, table))}"
            example = first.get("response") or first.get("reason") or max(_strings(first), key=len, default="")
            if " " in str(example):
                yield f"        such as: {summary.clip(str(example), 90)}"


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _texts(path: Path) -> Iterator[str]:
    """A file's text, decompressed, in blocks that overlap by more than any key or path is long."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    yield from _blocks(archive.open(member))
        else:
            yield from _blocks(_OPENERS.get(path.suffix, open)(path, "rb"))
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile):
        yield from _blocks(path.open("rb"))


def _blocks(stream: Any) -> Iterator[str]:
    tail = b""
    with stream:
        while block := stream.read(1 << 22):
            yield (tail + block).replace(b"\0", b"").decode(errors="replace")  # so that UTF-16 is read too
            tail = block[-4096:]


def screen(stage: Path, *, allow_paths: bool) -> list[str]:
    """Refuse a key of this environment or a path of this user. Returns lines on what else a sharer should know.

    Nothing can be blanked out here: the hashes would no longer hold.
    """
    files = sorted(path for path in stage.rglob("*") if path.is_file())
    describing = [p for p in files if p.suffix in (".yaml", ".yml") or p.stem in ("entry", "sessions", "judges")]
    keys = privacy.secrets(text for path in describing for text in _texts(path))
    own = [folder for folder in privacy.private_folders() if Path(folder) in (Path.home(), workspace.root())]
    own_path = privacy.folder_pattern(own)
    addresses: Counter[str] = Counter()
    cautions: dict[str, str] = {}
    for path in files:
        name = path.relative_to(stage).as_posix()
        for text in _texts(path):
            for variable, key in keys.items():
                if key in text or json.dumps(key)[1:-1] in text:
                    remedy = "Replace that key, and pack a run that does not hold it."
                    raise LhcError(f"holds the value of {variable}, so nothing was packed", file=name, remedy=remedy)
            if not allow_paths and any(folder in text for folder in own) and own_path.search(text):
                remedy = "Run again from files with relative paths, or pass --allow-paths to share it as it is."
                raise LhcError(
                    "holds a path in your home or workspace, so nothing was packed", file=name, remedy=remedy
                )
            if home := _HOME.search(text):
                cautions.setdefault(f"the home folder {home[0]}", name)
            if privacy.KEY_SHAPED.search(text):
                cautions.setdefault("text shaped like an API key", name)
            addresses.update(_ADDRESS.findall(text))
    hosts = [host for host, _ in addresses.most_common()]
    more = f" and {len(hosts) - 12} more" if hosts[12:] else ""
    lines = [f"Addresses named in it: {', '.join(hosts[:12])}{more}"] if hosts else []
    return lines + [f"Look before you share: {name} holds {what}." for what, name in list(cautions.items())[:10]]
