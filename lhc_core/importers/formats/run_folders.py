"""The workbench's own runs. The tables are described in docs/reference/results.md."""

from lhc_core.importers.files import File, Format, Options, Records
from lhc_core.store import episodes, folder


def _records(file: File, options: Options) -> Records:
    return ((f"line {number}", record) for number, record in enumerate(file.store.read(episodes.KIND), 1))


RESPONSES = Format(
    recognises=lambda file: file.path.is_dir() and file.store.header["kind"] == folder.KIND,
    runs=lambda files: [folder.read_run(file.path) for file in files],
)
EPISODES = Format(
    recognises=lambda file: file.path.is_dir() and file.store.header["kind"] == episodes.KIND,
    records=_records,
    arms=lambda file: folder.read_identities(file.store, "arms"),
)
