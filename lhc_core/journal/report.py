"""An entry as one HTML file that opens offline. It has no script, and its policy lets nothing run or be fetched."""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import mistune
import nh3
from markupsafe import Markup
from nbformat import NotebookNode

from lhc_core.display import show
from lhc_core.display.templating import part, render, stylesheet
from lhc_core.journal import summary
from lhc_core.store import entries
from lhc_core.store.entries import REPORT, EntryRecord

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_TAGS = nh3.ALLOWED_TAGS | {"tfoot"}
_ATTRIBUTES = {**nh3.ALLOWED_ATTRIBUTES, "*": {"style", "title", "class"}, "details": {"open"}}
_markdown = mistune.create_markdown(escape=False, plugins=["table", "strikethrough"])


class _Block(NamedTuple):
    kind: str  # prose, html or image; or the class of preformatted text: source, wrap or error
    content: str
    width: object = None


def page(record: EntryRecord, notebook: NotebookNode | None, *, banners: Iterable[str] = ()) -> str:
    """The notebook's prose and outputs, then the entry's record. `banners` come before all else."""
    alerts = list(banners)
    if record["status"] != "complete":
        alerts.append(f"This run is not complete ({summary.status(record)}). {record['error'] or ''}")
    shown_above = ("Error", "Answer", "Headline figures") if notebook is not None else ()
    filled = render(
        "report",
        policy=Markup(POLICY),
        stylesheet=stylesheet(),
        title=f"{record['name']}, {summary.when(record)} UTC",
        id=record["id"],
        banners=alerts,
        blocks=[block for cell in (notebook.cells if notebook is not None else ()) for block in _blocks(cell)],
        sections={title: text for title, text in summary.sections(record).items() if title not in shown_above},
    )
    return f"{filled}\n"


def show_link(folder: Path, record: EntryRecord, *, start: Path | None = None) -> None:
    """How an entry ended, with a link to its report from a notebook in `start`, by default the working directory."""
    label, address = entries.label(folder), quote(os.path.relpath(folder / REPORT, start))
    ending = f" ({record['status']}). {record['error']}" if record["error"] else ""
    html = part("journal.link", label, record["status"], record["error"], address)
    show.aside(html, f"Journal entry: {label}{ending}\nReport: {label}/{REPORT}", "link")


def _blocks(cell: NotebookNode) -> Iterator[_Block]:
    if cell.cell_type == "markdown":
        yield _Block("prose", _sanitised(str(_markdown(cell.source)), links=True))
    elif cell.cell_type == "code":
        yield _Block("source", cell.source)
        yield from (block for block in map(_output, cell.outputs) if block and block.content)


def _output(output: NotebookNode) -> _Block | None:
    if output.output_type == "error":
        return _Block("error", "\n".join(output.traceback))
    if output.output_type == "stream":
        return _Block("wrap", output.text)
    data = output.data
    if output.metadata.get(show.ASIDE) == "link":
        return None
    if any(kind.startswith("application/vnd.jupyter.widget") for kind in data):
        return None  # blank without a kernel; each has a static view beside it
    if "text/html" in data:
        return _Block("html", _sanitised(data["text/html"]))
    for kind in ("image/png", "image/jpeg", "image/svg+xml"):  # an SVG is inert as an image
        if kind in data:
            encoded = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else "".join(data[kind].split())
            return _Block("image", f"data:{kind};base64,{encoded}", output.metadata.get(kind, {}).get("width"))
    if "text/markdown" in data:
        return _Block("html", _sanitised(str(_markdown(data["text/markdown"]))))
    text = data.get("text/plain", "")
    return None if text.startswith("<Axes") else _Block("wrap", text)  # what `plot()` returned, below its figure


def _sanitised(markup: str, *, links: bool = False) -> Markup:
    """Our own views escape what they show, but a user's cell may not. Only prose may hold links."""

    def keep(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return value if value.startswith("data:image/") else None
        if attribute == "class":
            return " ".join(name for name in value.split() if name.startswith("lhc")) or None
        if attribute == "href":
            return value if links and value.startswith(("https://", "http://", "#")) else None
        return None if attribute == "style" and re.search(r"url|image|\\", value, re.IGNORECASE) else value

    schemes = {"data", "http", "https"}
    return Markup(nh3.clean(markup, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=keep, url_schemes=schemes))
