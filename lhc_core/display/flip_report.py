"""The flips without a kernel: tables by kind, the largest ones in full, and the CSV export."""

from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.workspace import StrPath
from lhc_core.analysis.flip_sides import Pair
from lhc_core.analysis.flips import KINDS, Flips
from lhc_core.display import show
from lhc_core.display.spreadsheet import write_csv
from lhc_core.display.task_page import TaskPages
from lhc_core.display.templating import part


def place(found: Flips, n: int) -> str:
    """A row's task, with its arm and gap where the table has several."""
    pair = found.pairs[n]
    return " · ".join([pair.task, *(getattr(pair, key) for key in found.spread_over)])


def _trials(scores: list[float | None]) -> str:
    return " ".join("–" if score is None else f"{score:g}" for score in scores) or "–"


def heading(found: Flips, n: int) -> str:
    """What became of a row's task, as plain text."""
    row = found.table.iloc[n]
    change = "" if pd.isna(row["delta"]) else f"{row['left']:.2f} against {row['right']:.2f}, "
    kind = "holds in every trial" if row["kind"] == "holds" else KINDS[row["kind"]].lower()
    return f"{row['category']} · {change}{kind}" + (f" ({row['note']})" if row["note"] else "")


def tables(found: Flips, *, most: int = 25) -> None:
    """A table for each kind of flip."""
    for kind, title in KINDS.items():
        rows = found.table[found.table["kind"] == kind]
        if len(rows) and kind != "unchanged":
            columns = ["task", "category", *found.spread_over, "delta", "left_trials", "right_trials", "note"]
            shown = rows[columns].head(most).dropna(axis="columns", how="all")
            for side, name in zip(("left", "right"), found.names, strict=True):
                shown[f"{side}: {name}"] = shown.pop(f"{side}_trials").map(_trials)
            more = f" These are the first {most}; export them for the rest." if len(rows) > most else ""
            caption = f"{title}: {len(rows):,}, with each trial's {found.metric.replace('_', '-')}.{more}"
            show.table(shown[sorted(shown, key=lambda name: name == "note")], caption=caption, digits=2)


def largest(found: Flips, *, most: int = 5) -> None:
    """The largest flips in full, those that hold before the rest. All but the first are folded."""
    pages, kinds = TaskPages(found.run), found.table["kind"]
    chosen = [n for kind in ("holds", "unreplicated", "noise") for n in kinds.index[kinds == kind]][:most]
    for n in chosen:
        page = part("quiet", heading(found, n)) + pages.side_by_side(found.pairs[n], found.names)
        title = f"{place(found, n)}: {found.table['delta'][n]:+.2f}"
        show.markup(part("fold", title, page, open=n == chosen[0]), title)


def export(found: Flips, path: StrPath) -> Path:
    """`lhc.flips` as a CSV file, with the response of each side that shows the difference best."""
    changed = found.table[found.table["kind"] != "unchanged"]
    telling = [_telling(found.pairs[n], found.metric, delta) for n, delta in changed["delta"].items()]
    columns = [f"{side}_{part}" for side in ("left", "right") for part in ("response", "reason")]
    sides = {"left_side": found.names[0], "right_side": found.names[1], "metric": found.metric}
    frame = changed.assign(**sides).join(pd.DataFrame(telling, changed.index, columns, dtype=object))
    return write_csv(frame.assign(retracted=found.withdrawn) if found.withdrawn else frame, path)


def _telling(pair: Pair, metric: str, delta: float) -> list[Any]:
    cells: list[Any] = []
    for rows, leads in ((pair.left, delta > 0), (pair.right, delta < 0)):
        scored = [row for row in rows if pd.notna(getattr(row, metric))]
        row = (max if leads else min)(scored, key=lambda row: getattr(row, metric), default=None)
        cells += [row.response, row.reason] if row else [None, None]
    return cells
