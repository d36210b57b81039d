"""An entry with all that it rests on, as one zip file that unpacks into a workspace of its own."""

import json
import lzma
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.files import open_bytes
from lhc_core._util.hashing import file_digest
from lhc_core._util.trust import MANIFEST, archive_of
from lhc_core.journal import evidence, privacy, report, summary, verification
from lhc_core.journal.entry import own_files
from lhc_core.store import entries, retractions
from lhc_core.store.entries import SEAL, EntryRecord, FileRecord
from lhc_core.store.jsonl import Store, is_run_folder

FORMAT_VERSION = 1
MAX_FILES, MAX_BYTES = 50_000, 4 * 2**30
# An unpacked archive is a working directory, so it holds data and nothing that Python, git or Jupyter would run.
DATA = (
    *(".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".txt", ".md", ".html", ".png", ".svg", ".pdf"),
    *(".gz", ".xz", ".bz2", ".zip", ".eval", ".parquet", ".safetensors"),
)
_README = """# A result from the LHC workbench

Open `report.html` in a browser; it needs no network. With the workbench installed, in this folder:

    lhc verify          # checks every hash, and computes the headline figures again
    lhc repeat {id}     # runs the notebook again, with none of your keys

## What it holds

"""


def pack(folder: Path, target: Path | None, *, allow_paths: bool = False) -> list[str]:
    """Write the archive, or with no `target` only look. Returns what a reader of it would see, line by line."""
    journal, record = entries.entries(), entries.read_entry(folder)
    found = verification.check(folder, journal)
    if found.problems:
        remedy = "Restore its files, or run the notebook again."
        raise LhcError(f"does not verify: {found.problems[0]}", file=entries.label(folder), remedy=remedy)
    if found.status == "incomplete":
        raise LhcError("is incomplete", file=entries.label(folder), remedy="Let its notebook finish, or run it again.")
    if target is not None and target.exists():
        raise LhcError("exists already", file=target, remedy="Name another file with --out, or remove it.")
    with tempfile.TemporaryDirectory(prefix="lhc-pack-") as scratch:
        stage = Path(scratch)
        company = _company(folder, record, journal)
        left_out = _stage(company, stage)
        if taken := [name for name in ("report.html", "README.md", MANIFEST) if (stage / name).exists()]:
            raise LhcError("has the name of one of the archive's own files", file=taken[0], remedy="Rename it.")
        notes = [f"Later note: {o['note']}" for _, o in retractions.pointing_at(record, journal) if o["kind"] == "note"]
        page = report.page(record, _executed(folder), banners=[*found.retractions, *notes])
        (stage / "report.html").write_bytes(page.encode())
        lines = [*found.retractions, *contents(stage, company), *left_out]
        lines += screen(stage, allow_paths=allow_paths)
        readme = _README.format(id=summary.clip(record["id"], 16)) + summary.indented("\n".join(lines))
        (stage / "README.md").write_bytes(f"{readme}\n".encode())
        pinned = ["report.html", "README.md", *(f"{entries.label(place)}/{SEAL}" for place, _ in company)]
        hashes = {name: file_digest(stage / name) for name in pinned}
        manifest = {"format_version": FORMAT_VERSION, "entry": entries.label(folder), "files": hashes}
        (stage / MANIFEST).write_bytes(json.dumps(manifest, indent=1).encode())
        names = sorted(path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
        _check_members({name: (stage / name).stat().st_size for name in names}, entries.label(folder))
        if target is not None:
            _write(stage, names, target)
    return lines


def _company(folder: Path, record: EntryRecord, journal: retractions.Journal) -> retractions.Journal:
    """The entry, what was said of it later, the locks on its plans, and the retractions of its data."""
    hashes = {file["sha256"] for item in record["evidence"] for file in item["files"]}
    runs = {item["run_id"] for item in record["evidence"]}
    chosen = {folder: record, **dict(retractions.pointing_at(record, journal))}
    for place, other in journal:
        files = [file["sha256"] for item in other["evidence"] for file in item["files"]]
        locks = other["kind"] == "lock" and files and hashes.issuperset(files)
        withdraws = other["kind"] == "retraction" and (
            runs & set(other["details"].get("run_ids", ())) or hashes & set(other["details"].get("hashes", ()))
        )
        if locks or withdraws:
            chosen[place] = other
    others = [(p, r) for p, r in chosen.items() if p != folder and (p / SEAL).is_file()]
    return [(folder, record), *others]


def _stage(company: retractions.Journal, stage: Path) -> list[str]:
    files: list[FileRecord] = []
    left_out = []
    for folder, record in company:
        for name in [*own_files(folder), SEAL]:
            (copy := stage / entries.label(folder) / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, copy)
        for item in record["evidence"]:
            if item["may_change"] and item["copy"]:  # the entry's copy: as it was then, and without private paths
                (stage / item["path"]).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / item["copy"], stage / item["path"])
                continue
            usable = [
                f for f in item["files"] if not evidence.change(f) and (_is_data(f["path"]) or not item["may_change"])
            ]
            files += usable
            if len(usable) < len(item["files"]):
                left_out.append(f"Left out: {len(item['files']) - len(usable)} of the files of {item['path']}.")
    evidence.snapshot(sorted(files, key=lambda file: file["bytes"]), stage)
    for item in company[0][1]["evidence"]:
        if item["run_id"] and (length := Store(workspace.root() / item["path"]).lengths().get("retractions.jsonl")):
            path = f"{item['path']}/retractions.jsonl"  # whole, however late: they must travel with the run
            evidence.snapshot([FileRecord(path=path, bytes=length, sha256="", append_only=True)], stage)
    return left_out


def _executed(folder: Path) -> nbformat.NotebookNode | None:
    path = folder / entries.EXECUTED
    return nbformat.read(path, as_version=4) if path.is_file() else None


def _write(stage: Path, names: list[str], target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".lhc-", dir=target.parent) as scratch:
            with zipfile.ZipFile(draft := Path(scratch, "draft"), "w", zipfile.ZIP_DEFLATED) as archive:
                for name in ("notebooks", "tasks"):  # these two mark a workspace's root
                    archive.mkdir(name, mode=0o755)
                for name in names:
                    archive.write(stage / name, name)
            draft.replace(target)
    except OSError as error:
        raise LhcError(
            f"cannot be written ({error.strerror})", file=target, remedy="Name another with --out."
        ) from None


def _is_data(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = any(part.startswith(".") for part in path.parts[path.parts[0] == evidence.OUTSIDE :])
    return not hidden and (path.suffix.lower() in DATA or (path.suffix == ".ipynb" and path.parts[0] == "journal"))


def _check_members(sizes: dict[str, int], file: workspace.StrPath) -> None:
    if len(sizes) > MAX_FILES or sum(sizes.values()) > MAX_BYTES:
        problem = f"holds more than {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, the most that an archive may"
        raise LhcError(problem, file=file, remedy="Share the run folders as they are.")
    for name in sizes:
        try:
            allowed = _is_data(entries.check_relative(name))
        except ValueError:
            allowed = False
        if not allowed:
            remedy = f"An archive holds only visible files below its own folder that end in {', '.join(DATA)}."
            raise LhcError(f"holds {ascii(name)[:200]}, which is not allowed", file=file, remedy=remedy)


def unpack(source: Path, target: Path) -> Path:
    """Unpack into a new or empty folder, whole or not at all. Returns the folder of the entry that was packed."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise LhcError("is not a new or empty folder", file=target, remedy="Name another; nothing is overwritten.")
    try:
        with zipfile.ZipFile(source) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            sizes = {member.filename: member.file_size for member in members}
            _check_members(sizes, source)
            if MANIFEST not in sizes or len(sizes) < len(members) or not all(map(_is_plain, members)):
                raise zipfile.BadZipFile(
                    "it has no manifest, or holds a link, a repeated name or a foreign compression"
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".lhc-", dir=target.parent) as scratch:
                for name in ("notebooks", "tasks"):
                    Path(scratch, name).mkdir()
                archive.extractall(scratch, members)  # reads no more of a member than its declared size
                packed = entries.check_relative(str(entries.read_json(Path(scratch, MANIFEST)).get("entry")))
                target.mkdir(exist_ok=True)
                for path in Path(scratch).iterdir():
                    path.rename(target / path.name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        problem = f"is not an archive made by `lhc pack`, or is damaged ({summary.clip(str(error), 200)})"
        raise LhcError(problem, file=source, remedy="Ask for it again.") from None
    except OSError as error:
        remedy = "Check the paths and the free space."
        raise LhcError(f"cannot be unpacked ({error.strerror})", file=source, remedy=remedy) from None
    return target.resolve() / packed


def _is_plain(member: zipfile.ZipInfo) -> bool:
    regular = stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
    return regular and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def manifest_problems() -> Iterator[str]:
    """In an unpacked archive: whether its report was changed, or an entry such as a retraction taken out."""
    if not (top := archive_of(workspace.root())):
        return
    files = entries.read_json(top / MANIFEST).get("files")
    try:
        pinned = {entries.check_relative(name): sha for name, sha in files.items()}  # type: ignore[union-attr]
    except (AttributeError, ValueError):
        pinned = {}
        yield f"{MANIFEST}: is damaged"
    for name, sha in pinned.items():
        if not (path := top / name).is_file():
            yield f"{name}: is missing"
        elif file_digest(path) != sha:
            yield f"{name}: was changed"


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
_ADDRESS = re.compile(r"https?://([\w.-]+)")
_HOME = re.compile(r"(?:/home/|/Users/|\\+Users\\+)[\w.-]+")


def contents(stage: Path, company: retractions.Journal) -> list[str]:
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
            with open_bytes(path, path) as data:
                yield from _blocks(data)
    except (LhcError, OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile):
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
