"""An entry in a few lines, for people. In Markdown, whatever we did not write stands in code, where nothing is live."""

import json
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from lhc_core._util.text import printable
from lhc_core.store.entries import EntryRecord, Figure

MAX_ROWS, MAX_CELL = 24, 70


def status(record: EntryRecord) -> str:
    return "incomplete" if record["status"] == "open" else record["status"]


def when(record: EntryRecord) -> str:
    return record["opened"][:19].replace("T", " ")


def subject(record: EntryRecord) -> str:
    """The study that an entry ran, or else the data that it read."""
    given: object = next(filter(None, (record["parameters"].get(name) for name in ("study", "runs"))), [])
    named = [str(path) for path in (given if isinstance(given, list) else [given])]
    read = [item["path"] for item in record["evidence"]]
    is_read = not read or any(PurePath(path).is_relative_to(name) for name in named for path in read)
    return clip(", ".join(named if is_read else read[:1]), 120)  # a cell may name other data than the parameters do


def headline(record: EntryRecord) -> str:
    """The entry's result in one line."""
    sentences = [_sentence(figure["result"]) for figure in record["figures"]]
    text = next(filter(None, [record["error"], record["answer"], *sentences]), "")
    return " ".join(text.split())


def interrupted(results: Iterable[str]) -> str:
    """What an interrupt kept, given the folders that were being written to."""
    if kept := ", ".join(dict.fromkeys(results)):
        return f"Interrupted. All that was done is kept in {kept}. To resume, run it again with the same parameters."
    return "Interrupted. No results were being written, so nothing is lost."


def _sentence(result: Any) -> str | None:
    return str(result["sentence"]) if isinstance(result, dict) and result.get("sentence") else None


def sections(record: EntryRecord) -> dict[str, str]:
    """Plain text under each heading."""
    texts = {
        "Error": record["error"],
        "Answer": record["answer"],
        "Reason" if record["kind"] == "retraction" else "Note": record["note"],
        "Refers to": "\n".join(f"{link['relation']}: {link['entry']}" for link in record["refers_to"]),
        "Details": _text({key: value for key, value in record["details"].items() if key != "hashes"}),
        "Headline figures": "\n\n".join(map(figure_text, record["figures"])),
        "Parameters": "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in record["parameters"].items()),
        "Inputs and outputs": "\n".join(
            f"{item['role']:6}  {item['path']}  ({size(sum(file['bytes'] for file in item['files']))})"
            for item in record["evidence"]
        ),
        "Code": code_text(record),
    }
    return {title: printable(text) for title, text in texts.items() if text}


def code_text(record: EntryRecord) -> str:
    """Which code wrote the entry. Like `figure_text`, it must stay the same for a stored entry."""
    git = record["git"]
    state = {True: ", with uncommitted changes", False: "", None: ", changes unknown"}
    commit = f"{git['commit']}{state[git['dirty']]}" if git else "unknown (not a git repository)"
    return f"commit {commit}\n" + ", ".join(f"{name} {version}" for name, version in record["versions"].items())


def size(n: int) -> str:
    return f"{n / 1e6:,.1f} MB" if n >= 1e6 else f"{n / 1e3:.1f} kB"


def counted(n: int, plural: str) -> str:
    """`n` before a phrase whose first plural is regular, such as "files unchanged"."""
    return f"{n:,} " + (re.sub(r"s\b", "", plural, count=1) if n == 1 else plural)


def figure_text(figure: Figure) -> str:
    """`lhc verify` looks for this in the README of an older entry, so it must stay the same for a stored figure."""
    method = f" (method version {figure['method']})" if "method" in figure else ""
    caveat = f" (recorded, not recomputable: {figure['not_recomputable']})" if figure["not_recomputable"] else ""
    return f"{figure['name']}{method}{caveat}:\n{_sentence(figure['result']) or _text(figure['result']) or '(empty)'}"


def _text(value: Any) -> str:
    if _is_rows(value):
        return table(value[:MAX_ROWS]) + (f"\n... {len(value) - MAX_ROWS} more rows" if value[MAX_ROWS:] else "")
    if isinstance(value, dict):
        return "\n".join(f"{k}:\n{_text(v)}" if _is_rows(v) else f"{k}: {_cell(v, 300)}" for k, v in value.items())
    return "" if value == [] else _cell(value, 2000)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def table(rows: list[dict[str, Any]], width: int = MAX_CELL) -> str:
    """Rows as aligned text."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(name, width) for name in names], *([_cell(row.get(n), width) for n in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in cells)


def _cell(value: Any, width: int) -> str:
    if isinstance(value, list):
        value = ", ".join(_cell(item, width) for item in value)
    return clip("–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value), width)


def clip(text: str, width: int) -> str:
    """One printable line of at most `width` characters."""
    text = " ".join(printable(text).split())
    return text if len(text) <= width else text[: width - 1] + "…"


def code(text: str, width: int = 200) -> str:
    """Text as an inline code span that is also safe inside a Markdown table."""
    text = clip(text, width).replace("`", "'").replace("|", "¦").replace("<", "‹").rstrip("\\")
    return f"`{text}`" if text else ""


def indented(text: str) -> str:
    """Text as a Markdown code block. An indented one cannot be closed from inside, as a fence can."""
    return re.sub(r"(?m)^(?=.)", "    ", printable(text).strip())


def trimmed(text: str) -> str:
    """Without the spaces at the ends of lines, which a pre-commit hook would remove from a sealed file."""
    return "\n".join(line.rstrip() for line in text.split("\n"))


def markdown(record: EntryRecord) -> str:
    """The entry's README."""
    parts = [f"# {code(record['name'])}, {when(record)} UTC: {status(record)}"]
    if record["status"] == "open":
        parts.append("This entry was never sealed: its notebook is still running, or did not reach its end.")
    for title, text in sections(record).items():
        parts += [f"## {title}", indented(text)]
    parts.append(f"`lhc verify {record['id']}` checks this entry, and says whether it was retracted later.")
    return trimmed("\n\n".join(parts)) + "\n"
