"""The flip explorer: choose two sides, then a task, and read what was said."""

from functools import cache, partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core._util.text import printable
from lhc_core.analysis.audit.checks import confounds
from lhc_core.analysis.flip_report import FlipReport
from lhc_core.analysis.flip_sides import ASPECTS, GivenSide, Side, choices, default_sides
from lhc_core.analysis.flips import KINDS, Flips
from lhc_core.analysis.selection import checked_run, select
from lhc_core.display import tables
from lhc_core.display.flips import export, heading, place
from lhc_core.display.task_page import TaskPages
from lhc_core.display.templating import joined, part, styled
from lhc_core.store.run import METRICS, Run

_SAME = ("same",)  # no arm, gap, trial, judge or run is a tuple
_ALL = ("all",)
_MOST_LISTED = 500
_ROWS = 6


class Explorer(widgets.VBox):
    """Sides that are left out are chosen as the flips notebook chooses them. `flips` is the table on show."""

    def __init__(
        self,
        run: Run,
        left: GivenSide | None = None,
        right: GivenSide | None = None,
        *,
        category: str | None = None,
        metric: str = "score",
    ) -> None:
        self._run, self._pages = checked_run(run), TaskPages(run)
        select(run, category=category, metric=metric)  # says so if there is no such thing
        self._confounds = cache(partial(confounds, run))
        self._found: Flips | None = None
        self._chosen: int | None = None
        self._drawing = False
        self.left, self.right = _pickers(run, *(default_sides(run, left, right) or ({}, {})))
        categories = [(printable(name), name) for name in sorted(run.responses["category"].unique())]
        self.category = _dropdown("category", [("all categories", _ALL), *categories], category or _ALL)
        metrics = [name for name in METRICS[::-1] if name == metric or run.judgements[name].notna().any()]
        self.metric = _dropdown("dimension", [(name.replace("_", "-"), name) for name in metrics], metric)
        self.highlight = widgets.Checkbox(True, description="Mark differences", indent=False, layout={"width": "auto"})
        self.file = widgets.Text("flips.csv", layout={"width": "9em", "margin": "2px 2px 2px auto"})
        self.export = widgets.Button(description="Export CSV", layout={"width": "auto"})
        self.summary, self.page, self.exported = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.lists = {kind: widgets.Select(layout={"width": "auto"}) for kind in KINDS}
        self._columns = {
            kind: widgets.VBox([widgets.HTML(), tasks], layout={"flex": "1 1 13em"})
            for kind, tasks in self.lists.items()
        }
        for picker in (*self.left.values(), *self.right.values(), self.category, self.metric):
            picker.observe(self._tabulate, "value")
        for kind, tasks in self.lists.items():
            tasks.add_class(f"lhc-{kind}").observe(self._select, "value")
        self.highlight.observe(self._draw, "value")
        self.export.on_click(self._export)
        tools = [_caption("Show"), self.category, self.metric, self.highlight, self.file, self.export]
        super().__init__(
            [
                _side_row("Left", self.left),
                _side_row("Right", self.right),
                widgets.HBox(tools, layout={"flex_flow": "row wrap"}),
                self.exported,
                self.summary,
                widgets.HBox(list(self._columns.values()), layout={"flex_flow": "row wrap"}),
                self.page.add_class("lhc-task"),
            ]
        )
        self.add_class("lhc-explorer")
        self._tabulate()

    def __repr__(self) -> str:
        return "(The explorer needs a running kernel.)"

    @property
    def flips(self) -> pd.DataFrame | None:
        return self._found.table if self._found else None

    def _sides(self) -> tuple[Side, Side]:
        left = {aspect: picker.value for aspect, picker in self.left.items()}
        right = {aspect: left[aspect] if p.value == _SAME else p.value for aspect, p in self.right.items()}
        return {k: v for k, v in left.items() if v != _ALL}, {k: v for k, v in right.items() if v != _ALL}

    def _tabulate(self, _: object = None) -> None:
        was = self._found.pairs[self._chosen].task if self._found and self._chosen is not None else None
        category = None if self.category.value == _ALL else self.category.value
        self.exported.value = ""
        try:
            self._found = found = Flips(self._run, *self._sides(), category=category, metric=self.metric.value)
            self.summary.value = styled(joined(part("line", found.sentence), *self._doubts(found)))
            rows = list(found.table[["kind", "delta", "task"]].itertuples())
        except LhcError as error:  # in a callback it would reach only the log console
            self._found, rows = None, []
            self.summary.value = styled(part("line", str(error)[:1].upper() + str(error)[1:]))
        by_kind = {kind: [row for row in rows if row.kind == kind] for kind in KINDS}
        self._drawing = True
        for kind, own in by_kind.items():
            self._fill(kind, own, height=max(2, min(_ROWS, max(map(len, by_kind.values())))))
        self._drawing = False
        listed = [row for own in by_kind.values() for row in own[:_MOST_LISTED]]
        self._chosen = None
        if listed:  # the task that was being read stays, if it is still a flip
            first = next((row for row in listed if row.task == was and row.kind != "unchanged"), listed[0])
            self.lists[first.kind].value = first.Index
        else:
            self._draw()

    def _fill(self, kind: str, rows: list[Any], *, height: int) -> None:
        def label(row: Any) -> str:
            change = f"{row.delta:+.2f}\u2002".replace("-", "−") if abs(row.delta) > 0 else ""
            return printable(change + place(self._found, row.Index)) if self._found else ""

        tasks, count = self.lists[kind], f"{_MOST_LISTED} of {len(rows):,}" if rows[_MOST_LISTED:] else len(rows)
        tasks.value = None
        tasks.options, tasks.rows = [(label(row), row.Index) for row in rows[:_MOST_LISTED]], height
        tasks.value = None
        self._columns[kind].children[0].value = styled(part("title", KINDS[kind], count))
        self._columns[kind].layout.display = None if rows or (kind == "holds" and self._found) else "none"

    def _doubts(self, found: Flips) -> list[str]:
        """What the audit has against these very arms, which need not be those that the notebook opened with."""
        findings = self._confounds(found.arms[0], found.arms[-1]) if len(found.arms) <= 2 else []
        return [
            part("box", part("fold", f"{tables.words(f.severity)}: {f.code}", f.message), f.severity)
            for f in findings
            if f.severity == "grave"
        ]

    def _select(self, change: Any) -> None:
        if not self._drawing and change.new is not None:
            self._chosen = change.new
            for tasks in self.lists.values():
                if tasks is not change.owner:
                    tasks.value = None
            self._draw()

    def _draw(self, _: object = None) -> None:
        if (found := self._found) is None or (n := self._chosen) is None:
            self.page.value = ""
            return
        title = part("title", place(found, n), heading(found, n))
        body = self._pages.side_by_side(found.pairs[n], found.names, highlight=self.highlight.value)
        self.page.value = styled(title + body)

    def _export(self, _: object) -> None:
        if self._found:
            try:
                said = f"Saved {workspace.shown(export(self._found, workspace.root() / self.file.value))}."
            except LhcError as error:
                said = str(error)
            self.exported.value = styled(part("quiet", said))


def explore(result: FlipReport) -> Explorer | None:
    """The explorer, open at the sides of a `lhc.flip_report`. None without two sides of responses."""
    if not (isinstance(found := result.flips, Flips) and isinstance(result.run, Run)):
        return None
    return Explorer(result.run, found.left, found.right, category=result.category, metric=result.metric)


def _pickers(run: Run, left: Side, right: Side) -> tuple[dict[str, widgets.Dropdown], dict[str, widgets.Dropdown]]:
    """A pair for each aspect that has more than one value. The right one follows the left until it is changed."""
    lefts, rights = {}, {}
    for aspect, values in choices(run).items():
        if len(values) > 1:
            whole = "the run's judge" if aspect == "judge" else f"all {aspect}s"
            named = [(printable(value if aspect == "arm" else f"{aspect} {value}"), value) for value in values]
            first, second = left.get(aspect, _ALL), right.get(aspect, _ALL)
            lefts[aspect] = _dropdown(f"left-{aspect}", [(whole, _ALL), *named], first)
            options = [(f"same {aspect}", _SAME), (whole, _ALL), *named]
            rights[aspect] = _dropdown(f"right-{aspect}", options, _SAME if first == second else second)
    return lefts, rights


def _dropdown(name: str, options: list[tuple[str, Any]], value: Any) -> widgets.Dropdown:
    layout = {"flex": "0 1 15em", "width": "auto", "min_width": "6em"}
    return widgets.Dropdown(options=options, value=value, layout=layout).add_class(f"lhc-{name}")


def _caption(text: str) -> widgets.HTML:
    return widgets.HTML(styled(part("title", text)), layout={"flex": "0 0 4.5em"})


def _side_row(name: str, pickers: dict[str, widgets.Dropdown]) -> widgets.HBox:
    return widgets.HBox([_caption(name), *(pickers[aspect] for aspect in ASPECTS if aspect in pickers)])
