"""An entry with all that it rests on, as one zip file that unpacks into a workspace of its own."""

import json
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import nbformat

from lhc_core import workspace
from lhc_core.errors import LhcError
from lhc_core.hashing import file_digest
from lhc_core.journal import disclosure, evidence, places, report, standing, summary, verification
from lhc_core.journal.entry import own_files
from lhc_core.records import entries
from lhc_core.records.entries import SEAL, EntryRecord, FileRecord
from lhc_core.runs.store import Store

FORMAT_VERSION = 1
MANIFEST = "lhc-archive.json"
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
        notes = [f"Later note: {o['note']}" for _, o in standing.pointing_at(record, journal) if o["kind"] == "note"]
        page = report.page(record, _executed(folder), banners=[*found.retractions, *notes])
        (stage / "report.html").write_bytes(page.encode())
        lines = [*found.retractions, *disclosure.contents(stage, company), *left_out]
        lines += disclosure.screen(stage, allow_paths=allow_paths)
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


def _company(folder: Path, record: EntryRecord, journal: standing.Journal) -> standing.Journal:
    """The entry, what was said of it later, the locks on its plans, and the retractions of its data."""
    hashes = {file["sha256"] for item in record["evidence"] for file in item["files"]}
    runs = {item["run_id"] for item in record["evidence"]}
    chosen = {folder: record, **dict(standing.pointing_at(record, journal))}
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


def _stage(company: standing.Journal, stage: Path) -> list[str]:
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
    path = folder / "notebook.ipynb"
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
    hidden = any(part.startswith(".") for part in path.parts[path.parts[0] == places.OUTSIDE :])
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


def is_unpacked() -> bool:
    return (workspace.root() / MANIFEST).is_file()


def manifest_problems() -> Iterator[str]:
    """In an unpacked archive: whether its report was changed, or an entry such as a retraction taken out."""
    files = entries.read_json(workspace.root() / MANIFEST).get("files") if is_unpacked() else {}
    try:
        pinned = {entries.check_relative(name): sha for name, sha in files.items()}  # type: ignore[union-attr]
    except (AttributeError, ValueError):
        pinned = {}
        yield f"{MANIFEST}: is damaged"
    for name, sha in pinned.items():
        if not (path := workspace.root() / name).is_file():
            yield f"{name}: is missing"
        elif file_digest(path) != sha:
            yield f"{name}: was changed"
