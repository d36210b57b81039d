"""The flips without a kernel: a figure, tables by kind, the largest ones in full, and the CSV export."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from lhc_core._util.workspace import StrPath, shown, user_path
from lhc_core.analysis.flip_report import FlipReport
from lhc_core.analysis.flips import KINDS, Flips
from lhc_core.display import looks, show, style
from lhc_core.display.spreadsheet import free_name, write_csv
from lhc_core.display.task_page import TaskPages
from lhc_core.display.templating import part
from lhc_core.store.run import Run

_SHADES = {"holds": "0.15", "unreplicated": "0.5", "noise": "0.78"}


@looks.figure.register
def _(found: Flips, ax: Axes | None = None, *, most: int = 30) -> Axes | None:
    """The largest changes, shaded by whether the trials bear them out."""
    rows = found.table[found.table["kind"].isin(list(_SHADES))]
    if rows.empty:
        return looks.nothing_to_draw("no task changed.")
    title = f"The {most} largest of {len(rows):,} changes" if len(rows) > most else "The tasks that changed"
    rows = rows.head(most).sort_values("delta", ascending=False, kind="stable")
    ax = style.axes(ax, height=1.5 + 0.22 * len(rows))
    ax.barh(range(len(rows)), rows["delta"], color=rows["kind"].map(_SHADES))
    ax.set_yticks(range(len(rows)), [style.label(place(found, n)) for n in rows.index], fontsize="small")
    ax.locator_params(axis="x", nbins=6)
    ax.axvline(0, color="0.4", linewidth=1)
    ax.grid(False, axis="y")
    change = f"{found.names[0]} − {found.names[1]}, in {found.metric.replace('_', '-')}"
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=style.wrapped(change, 60))
    keys = [Patch(color=shade, label=KINDS[kind]) for kind, shade in _SHADES.items() if kind in set(rows["kind"])]
    ax.legend(handles=keys, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return style.titled(ax, title)


@looks.figure.register
def _(result: FlipReport, ax: Axes | None = None, **options: Any) -> Axes | None:
    return result.flips.plot(ax, **options)


@looks.sections.register
def _(result: FlipReport) -> dict[str, Callable[[], object]]:
    def section(shown: Callable[[Flips], None]) -> Callable[[], object]:
        return lambda: shown(result.flips) if isinstance(result.flips, Flips) else None

    return {"tables": section(tables), "largest": section(largest), "findings": lambda: show.findings(result.findings)}


def export_flips(result: FlipReport | Flips, path: StrPath | None) -> Path | None:
    """Write the flips to the CSV file `path`, if one is given and there are two sides. An earlier export is kept."""
    found = result.flips if isinstance(result, FlipReport) else result
    if not (path and isinstance(found, Flips)):
        return None
    earlier = user_path(path).read_bytes() if user_path(path).is_file() else None
    written, note = export(found, path), ""
    if earlier not in (None, written.read_bytes()):
        (kept := free_name(written.with_stem(f"{written.stem}-earlier"))).write_bytes(earlier or b"")
        note = f"What it held before is now {kept.name}."
    show.markup(saved(written, note), f"Saved {shown(written)}. {note}".strip())
    return written


def saved(path: Path, note: str = "") -> Markup:
    """JupyterLab reads the link from the notebook's folder, which is the kernel's."""
    return part("saved", shown(path), quote(Path(os.path.relpath(path)).as_posix()), note)


def place(found: Flips, n: int) -> str:
    """A row's task, with its arm and gap where the table has several."""
    pair = found.pairs[n]
    return " · ".join([pair.task, *(getattr(pair, key) for key in found.spread_over)])


def trials(scores: list[float | None]) -> str:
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
            listed = rows[columns].head(most).dropna(axis="columns", how="all")
            sides = dict(zip(("left_trials", "right_trials"), found.names, strict=True))
            listed = listed.assign(**{side: listed[side].map(trials) for side in sides})
            more = f" These are the first {most}; export them for the rest." if len(rows) > most else ""
            caption = f"{title}: {len(rows):,}, with each trial's {found.metric.replace('_', '-')}.{more}"
            show.table(listed, caption=caption, digits=2, headings=sides)


def largest(found: Flips, *, most: int = 5) -> None:
    """The largest flips in full, those that hold before the rest. All but the first are folded."""
    if not isinstance(found.run, Run):
        return show.quiet("These are episodes: the regression notebook shows them side by side.")
    pages, kinds = TaskPages(found.run), found.table["kind"]
    chosen = [n for kind in ("holds", "unreplicated", "noise") for n in kinds.index[kinds == kind]][:most]
    for n in chosen:
        page = part("quiet", heading(found, n)) + pages.side_by_side(found.pairs[n], found.names, metric=found.metric)
        title = f"{place(found, n)}: {found.table['delta'][n]:+.2f}"
        show.markup(part("fold", title, page, open=n == chosen[0]), title)


def export(found: Flips, path: StrPath, rows: list[int] | None = None) -> Path:
    """`lhc.flips` as a CSV file, with the response of each side that shows the difference best."""
    table = found.table if rows is None else found.table.loc[rows]
    changed = table[table["kind"] != "unchanged"]
    pairs = (found.pairs[n].telling(found.metric, delta) for n, delta in changed["delta"].items())
    telling = [[getattr(row, name, None) for row in pair for name in ("response", "reason")] for pair in pairs]
    columns = [f"{side}_{part}" for side in ("left", "right") for part in ("response", "reason")]
    sides = {"left_side": found.names[0], "right_side": found.names[1], "metric": found.metric}
    frame = changed.assign(**sides).join(pd.DataFrame(telling, changed.index, columns, dtype=object))
    return write_csv(frame.assign(retracted=found.withdrawn) if found.withdrawn else frame, path)
