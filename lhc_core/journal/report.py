"""An entry as one HTML file that opens offline. It has no script, and its policy lets nothing run or be fetched."""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import mistune
import nh3
from markupsafe import Markup
from nbformat import NotebookNode

from lhc_core._util.text import counted
from lhc_core.display import show
from lhc_core.display.templating import part, render, stylesheet, vocabulary
from lhc_core.journal import notebooks, summary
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
    """The question, the note, the answer, the rest of the notebook, its terms, and the record. `banners` come first."""
    alerts = list(banners)
    if record["status"] != "complete":
        alerts.append(f"This run is not complete ({summary.status(record)}). {record['error'] or ''}")
    every = notebook.cells if notebook is not None else []
    cells = list(_with_something_to_show(every))
    question = list(_blocks(cells.pop(0))) if cells and cells[0].cell_type == "markdown" else []
    body, log = _answer_first(cells)
    shown_above = ("Note", *(("Error", "Answer", "Headline figures") if body else ()))
    sections = {title: text for title, text in summary.sections(record).items() if title not in shown_above}
    remarks = [f"It follows {link['entry']}." for link in record["refers_to"] if link["relation"] == "follows"]
    if (skipped := sum(map(_was_not_run, every))) and record["status"] == "complete":
        remarks.append(f"{counted(skipped, 'cell')} of the notebook did not run with these parameters.")
    filled = render(
        "report",
        policy=Markup(POLICY),
        stylesheet=stylesheet(),
        title=f"{record['name']}, {summary.when(record)} UTC",
        id=record["id"],
        subject=summary.subject(record),
        banners=alerts,
        question=question,
        note=record["note"],
        remarks=remarks,
        body=body,
        terms=_terms(" ".join(block.content for block in body if block.kind in ("prose", "html", "wrap"))),
        sections=sections | ({"Log": log} if log else {}),
    )
    return f"{summary.trimmed(str(filled))}\n"


def _was_not_run(cell: NotebookNode) -> bool:
    is_code = cell.cell_type == "code" and cell.source.strip() and not notebooks.holds_parameters(cell)
    return bool(is_code and "injected-parameters" not in notebooks.tags(cell) and cell.execution_count is None)


def _with_something_to_show(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Leaves out the cells that did not run, prose that only leads to those or to a widget, and cells tagged `live`."""
    for number, cell in enumerate(cells):
        led_to = list(takewhile(lambda each: each.cell_type == "code", cells[number + 1 :]))
        outputs = [output for each in led_to for output in each.outputs]
        is_absent = any(map(_is_widget, outputs)) or any(map(_was_not_run, led_to))
        leads_nowhere = number and cell.cell_type == "markdown" and is_absent and not any(map(_output, outputs))
        if not (leads_nowhere or _was_not_run(cell) or "live" in notebooks.tags(cell)):
            yield cell


def _answer_first(cells: list[NotebookNode]) -> tuple[list[_Block], str]:
    """The blocks, and what was printed on the way to the answer."""
    first = next((n for n, cell in enumerate(cells) if "terminal" in notebooks.tags(cell) and cell.outputs), 0)
    before = [block for cell in cells[:first] for block in _blocks(cell)]
    log = "".join(block.content for block in before if block.kind == "wrap")
    kept = [block for block in before if block.kind != "wrap"]
    return [*kept, *(block for cell in cells[first:] for block in _blocks(cell))], log


def _terms(html: str) -> dict[str, str]:
    text = re.sub(r"<[^>]*>", " ", html)
    known = vocabulary("terms")
    return {term: meaning for term, (pattern, meaning) in known.items() if re.search(pattern, text, re.I | re.S)}


def _is_widget(output: NotebookNode) -> bool:
    """One that has no HTML to stand in for it."""
    kinds = output.get("data", ())
    return "text/html" not in kinds and any(kind.startswith("application/vnd.jupyter.widget") for kind in kinds)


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
    if _is_widget(output) or output.metadata.get(show.ASIDE) == "link":
        return None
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
