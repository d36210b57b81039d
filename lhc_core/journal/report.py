"""An entry as one HTML file that opens offline. It has no script, and its policy lets nothing run or be fetched."""

import base64
import re
from collections.abc import Iterable

import mistune
import nh3
from nbformat import NotebookNode

from lhc_core.display.show import escape
from lhc_core.display.templating import stylesheet
from lhc_core.journal import summary
from lhc_core.store.entries import EntryRecord

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#1c1c1c;background:#fff;max-width:62rem;margin:2rem auto;padding:0 1rem}
h1,h2,h3{line-height:1.25} h2{margin-top:2rem} img{max-width:100%;height:auto} a{color:#0173b2}
pre,code{font:13px/1.4 ui-monospace,monospace} pre{background:#f6f7f8;padding:.6rem;overflow-x:auto;margin:.4rem 0}
pre.wrap{white-space:pre-wrap;overflow-wrap:anywhere} pre.error{background:#fdeeec}
table{border-collapse:collapse;font-size:14px;margin:.5rem 0} th,td{padding:.25rem .7rem;vertical-align:top}
thead{border-bottom:1px solid #555} tbody tr:nth-child(even){background:#f6f7f8} summary{cursor:pointer}
.output{overflow-x:auto;margin:.4rem 0;contain:paint} .meta{color:#666;font-size:14px}
.banner{border:2px solid #c0392b;background:#fdeeec;padding:.6rem 1rem;white-space:pre-wrap;overflow-wrap:anywhere}
#code:not(:checked)~.source{display:none}
"""
_TAGS = nh3.ALLOWED_TAGS | {"tfoot"}
_ATTRIBUTES = {**nh3.ALLOWED_ATTRIBUTES, "*": {"style", "title", "class"}, "details": {"open"}}
_markdown = mistune.create_markdown(escape=False, plugins=["table", "strikethrough"])


def page(record: EntryRecord, notebook: NotebookNode | None, *, banners: Iterable[str] = ()) -> str:
    """The notebook's prose and outputs, then the entry's record. `banners` come before all else."""
    title = f"{record['name']}, {summary.when(record)} UTC"
    alerts = list(banners)
    if record["status"] != "complete":
        alerts.append(f"This run is not complete ({summary.status(record)}). {record['error'] or ''}")
    parts = [f'<p class="banner">{escape(text)}</p>' for text in alerts]
    parts.append(f'<p class="meta">{escape(title)}, entry {escape(record["id"])}</p>')
    sections = summary.sections(record)
    if notebook is not None:
        parts.append('<input type="checkbox" id="code"> <label for="code" class="meta">Show the code</label>')
        parts += map(_cell, notebook.cells)
        parts.append("<hr><h2>Record</h2>")
        sections = {k: text for k, text in sections.items() if k not in ("Error", "Answer", "Headline figures")}
    for heading, text in sections.items():
        parts.append(
            f'<h3>{heading}</h3><pre class="{"" if heading == "Headline figures" else "wrap"}">{escape(text)}</pre>'
        )
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{_STYLE}{stylesheet()}</style>"
    )
    return "\n".join(["<!doctype html>", f'<html lang="en"><head>{head}</head><body>', *parts, "</body></html>\n"])


def _cell(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        return _sanitised(str(_markdown(cell.source)), links=True)
    if cell.cell_type != "code":
        return ""
    return f'<pre class="source">{escape(cell.source)}</pre>' + "".join(map(_output, cell.outputs))


def _output(output: NotebookNode) -> str:
    if output.output_type == "error":
        return '<pre class="wrap error">' + escape("\n".join(output.traceback)) + "</pre>"
    if output.output_type == "stream":
        return f'<pre class="wrap">{escape(output.text)}</pre>'
    data = output.data
    if any(kind.startswith("application/vnd.jupyter.widget") for kind in data):
        return ""  # blank without a kernel; each has a static view beside it
    if "text/html" in data:
        return f'<div class="output">{_sanitised(data["text/html"])}</div>'
    for kind in ("image/png", "image/jpeg", "image/svg+xml"):  # an SVG is inert as an image
        if kind in data:
            encoded = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else "".join(data[kind].split())
            width = output.metadata.get(kind, {}).get("width")
            sized = f' width="{escape(width)}"' if width else ""
            return f'<div class="output"><img alt="figure"{sized} src="data:{kind};base64,{escape(encoded)}"></div>'
    if "text/markdown" in data:
        return f'<div class="output">{_sanitised(str(_markdown(data["text/markdown"])))}</div>'
    return f'<pre class="wrap">{escape(data["text/plain"])}</pre>' if "text/plain" in data else ""


def _sanitised(markup: str, *, links: bool = False) -> str:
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
    return nh3.clean(markup, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=keep, url_schemes=schemes)
