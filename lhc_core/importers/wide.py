"""A table with a row for each task and a column for each model, turned into one with a row for each result."""

import re
from dataclasses import replace

from lhc_core._util.errors import LhcError
from lhc_core._util.text import listed
from lhc_core.importers import fields
from lhc_core.importers.delimited import Table, as_number, column_name, headers, read_table
from lhc_core.importers.fields import ALIASES, folded, named
from lhc_core.importers.files import Alert
from lhc_core.importers.totals import named_like_total

_IDS = ("id", "index", "idx", "question", "prompt", "test", "testcase", "case", "problem", "example", "input")
_SCORE = re.compile(rf"[\W_]+(?:{'|'.join(ALIASES['success'].anywhere + ALIASES['success'].in_tables)})\W*$", re.I)
_NOT_AN_ARM = re.compile(
    r"(^|_)(tokens?|cost|price|latency|seconds|ms|time|duration|length|difficulty|weight|count|delta|diff|difference"
    r"|f1|em|bleu|rouge\w*|exact_match|precision|recall|temperature|top_p|label|answer|target|gold|year|unnamed)($|_)"
)
_FIELDS = {folded(name) for aliases in ALIASES.values() for names in aliases for name in names}


def _task(cells: list[str], chosen: str | None) -> str | None:
    names = [folded(chosen)] if chosen else [*map(folded, named("task", cells)), *_IDS]
    return next((cell for name in names for cell in cells if folded(cell) == name), None)


def melted(text: str, label: str, task: str | None, notes: list[str]) -> Table | None:
    """None unless two or more columns hold scores, and none is named like a score or an arm."""
    header = next((h for h in headers(text) if len(h.cells) > 2 and _task(h.cells, task)), None)
    if header is None or any(named(field, header.cells) for field in ("success", "messages", "arm")):
        return None
    # Headers such as "gpt-4.1" and "GPT 4-1" are different arms, so columns go by their place.
    table = read_table(text, header, label, names=[f"column {n}" for n in range(1, len(header.cells) + 1)])
    titles = {column: cell for column, cell in zip(table.columns, header.cells, strict=True) if folded(cell)}
    key = next(column for column, cell in titles.items() if cell == _task(header.cells, task))
    kept = [column for column, cell in titles.items() if folded(cell) in _FIELDS and column != key]
    scores = []
    for column, cell in titles.items():
        values = [as_number(row[column]) for row in table.rows if not fields.is_blank(row[column])]
        numbers = sum(isinstance(value, float) for value in values)
        other = folded(cell) in _IDS or named_like_total(cell) or _NOT_AN_ARM.search(column_name(cell))
        if column not in (key, *kept) and not other and 2 * numbers > len(values):
            scores.append(column)
    marked = [column for column in scores if _SCORE.search(titles[column])]
    arms = {column: _SCORE.sub("", titles[column]) for column in (marked if len(marked) > 1 else scores)}
    if len(arms) < 2:
        return None
    if len(set(arms.values())) < len(arms):
        problem = f"has two columns for one arm ({listed(arms.values())})"
        raise LhcError(problem, file=label, field=f"line {header.line}", remedy="Give each column a name of its own.")
    others = [cell for column, cell in titles.items() if column not in (key, *kept, *arms)]
    rest = f" These were not: {listed(others)}." if others else ""
    notes.append(Alert(f"{label} was read as a column of scores for each of {listed(arms.values(), most=20)}.{rest}"))
    names = {column: column_name(titles[column]) for column in kept}
    names = {column: name for column, name in names.items() if not named("task", [name])}
    rows = [
        {**{name: row[c] for c, name in names.items()}, "arm": arm, "task": row[key], "score": row[column]}
        for column, arm in arms.items()
        for row in table.rows
    ]
    columns = list(rows[0])
    return replace(
        table, header=header._replace(cells=columns), columns=columns, rows=rows, lines=table.lines * len(arms)
    )
