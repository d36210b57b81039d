"""The journal's index. It is generated and git-ignored, so that two people's journals merge without a conflict."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from lhc_core._util import workspace
from lhc_core.display.templating import render, stylesheet
from lhc_core.journal import rewrites, summary
from lhc_core.journal.report import POLICY
from lhc_core.store import entries, retractions

MAX_LINE = 2000  # characters: an answer must come whole, since its caveats are at its end
_HIDDEN = {".gitignore": "/index.*\n", **rewrites.OPT_OUT}


class Row(NamedTuple):
    folder: Path
    when: str
    status: str
    lines: list[str]  # retractions first
    subject: str = ""

    @property
    def name(self) -> str:
        return self.folder.name.partition("-")[2]

    @property
    def link(self) -> str:
        """To its report, or else its summary."""
        page = entries.REPORT if (self.folder / entries.REPORT).is_file() else entries.README
        return quote(f"{self.folder.parent.name}/{self.folder.name}/{page}")


def rows() -> list[Row]:
    """A row for each entry, newest first."""
    journal = entries.entries()
    amendments = [(folder, record) for folder, record in journal if record["kind"] in ("note", "retraction")]
    found = []
    for folder, record in journal:
        withdrawn = retractions.retraction_lines(folder, record, amendments)
        later = [other for _, other in retractions.pointing_at(record, amendments) if other["kind"] == "note"]
        lines = [
            *withdrawn,
            summary.headline(record),
            record["note"],
            *(f"{link['relation']}: {link['entry']}" for link in record["refers_to"][:3]),
            *(f"Later note: {other['note']}" for other in later),
        ]
        status = summary.status(record) if (folder / entries.SEAL).is_file() else "incomplete"
        status = "RETRACTED" if withdrawn else status
        said = [summary.clip(line, MAX_LINE) for line in lines if line]
        found.append(Row(folder, summary.when(record), status, said, summary.subject(record)))
    unreadable = set(entries.folders()) - {folder for folder, _ in journal}
    return found + [Row(folder, folder.parent.name, "unreadable", []) for folder in sorted(unreadable, reverse=True)]


def refresh() -> Path:
    """Write the index anew: a page for a browser, and one for JupyterLab. Failing to write them stops nothing."""
    folder, found = workspace.root() / "journal", rows()
    lines = ["# Journal", "", "Every run, newest first. Times are UTC. `index.html` is this page for a browser.", ""]
    lines += ["| when | entry | study or runs | status | answer |", "|:--|:--|:--|:--|:--|"]
    for row in found:
        said = "<br>".join(summary.code(line, MAX_LINE) for line in row.lines)
        cells = [summary.code(row.when[:16]), f"[{summary.code(row.name)}]({row.link})", summary.code(row.subject)]
        lines.append(f"| {' | '.join([*cells, row.status, said])} |")
    page = render("index", policy=Markup(POLICY), stylesheet=stylesheet(), rows=found)
    texts = {"index.md": "\n".join(lines) + "\n", "index.html": f"{page}\n"}
    texts |= {name: text for name, text in _HIDDEN.items() if not (folder / name).exists()}
    draft = folder / f"index.{os.getpid()}.new"
    with suppress(OSError):
        try:
            for name, text in texts.items():
                draft.write_bytes(text.encode())
                draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)
    return folder / "index.html"
