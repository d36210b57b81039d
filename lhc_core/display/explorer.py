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
from lhc_core.display import panel
from lhc_core.display.flips import export, heading, place, saved
from lhc_core.display.spreadsheet import free_name
from lhc_core.display.task_page import TaskPages
from lhc_core.display.templating import joined, part, styled
from lhc_core.store.run import METRICS, Run

_SAME = ("same",)  # no arm, gap, trial, judge or run is a tuple
_ALL = ("all",)
_MOST_LISTED = 500
_ROWS = 17  # shared among the lists
_KEYS = {
    f"Arrow{key}{where}": f".lhc-{name}"
    for key, name in {"Down": "next", "Up": "previous"}.items()
    for where in ("", " in text")
} | {"ArrowRight": ".lhc-next", "ArrowLeft": ".lhc-previous"}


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
        self._listed: list[Any] = []  # the table's rows, as the lists have them
        self._task: str | None = None  # being read
        self._drawing = False
        self.left, self.right = _pickers(run, *(default_sides(run, left, right) or ({}, {})))
        categories = [(printable(name), name) for name in sorted(run.responses["category"].unique())]
        self.category = _dropdown("category", [("all categories", _ALL), *categories], category or _ALL)
        metrics = [name for name in METRICS[::-1] if name == metric or run.judgements[name].notna().any()]
        self.metric = _dropdown("dimension", [(name.replace("_", "-"), name) for name in metrics], metric)
        self.direction = _dropdown("direction", [("gains and losses", 0), ("left gains", 1), ("left loses", -1)], 0)
        self.search = widgets.Text(placeholder="Search tasks and answers", layout={"width": "auto"})
        self.highlight = widgets.Checkbox(
            True, description="Mark", indent=False, layout={"width": "auto", "flex": "none"}
        )
        self.file = widgets.Text("flips.csv", layout={"width": "7em", "flex": "none", "margin": "2px 2px 2px auto"})
        self.export = panel.button("Export CSV", "export", self._export)
        self.previous = panel.button("↑ Previous", "previous", partial(self._move, -1))
        self.next = panel.button("↓ Next", "next", partial(self._move, 1))
        self.summary, self.page = widgets.HTML(), panel.sheet().add_class("lhc-task")
        # JupyterLab follows a link to a file only in an output, so that shows what `exported` holds.
        self.exported, self._link, self._keys = widgets.HTML(), widgets.Output(), panel.Keys(_KEYS)
        self.lists = {kind: widgets.Select(layout={"width": "auto"}) for kind in KINDS}
        self._columns = {
            kind: widgets.VBox([widgets.HTML(), tasks], layout={"flex": "none"}) for kind, tasks in self.lists.items()
        }
        for picker in (*self.left.values(), *self.right.values(), self.category, self.metric):
            picker.observe(self._tabulate, "value")
        for kind, tasks in self.lists.items():
            tasks.add_class(f"lhc-{kind}").observe(self._select, "value")
        self.direction.observe(self._list, "value")
        self.search.observe(self._list, "value")
        self.highlight.observe(self._draw, "value")
        self.exported.observe(self._show_link, "value")
        finder = widgets.VBox(
            [self.search, widgets.HBox([self.previous, self.next], layout={"flex": "none"}), *self._columns.values()],
            layout={"flex": "0 0 15.5em"},
        ).add_class("lhc-finder")
        tools = [_caption("Show"), self.direction, self.category, self.metric, self.highlight, self.file, self.export]
        super().__init__(
            [
                _side_row("Left", self.left),
                _side_row("Right", self.right),
                widgets.HBox(tools),
                self._link,
                self.summary,
                widgets.HBox([finder, self.page]).add_class("lhc-body"),
                self._keys,
            ]
        )
        self.add_class("lhc-explorer").add_class("lhc-panel")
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
        category = None if self.category.value == _ALL else self.category.value
        self.exported.value = ""
        try:
            self._found = found = Flips(self._run, *self._sides(), category=category, metric=self.metric.value)
            self.summary.value = styled(joined(part("line", found.sentence), self._doubts(found)))
        except LhcError as error:  # in a callback it would reach only the log console
            self._found = None
            self.summary.value = styled(part("line", str(error)[:1].upper() + str(error)[1:]))
        self._list()

    def _list(self, _: object = None) -> None:
        rows = self._wanted()
        by_kind = {kind: [row for row in rows if row.kind == kind] for kind in KINDS}
        shown = sum(map(bool, by_kind.values())) or 1
        self._drawing = True
        for kind, own in by_kind.items():
            self._fill(kind, own, height=max(2, min(len(own), _ROWS // shown - 1)))
        self._drawing, self._chosen = False, None
        self._listed = listed = [row for own in by_kind.values() for row in own[:_MOST_LISTED]]
        if listed:  # the task that was being read stays, if it is still a flip
            first = next((row for row in listed if row.task == self._task and row.kind != "unchanged"), listed[0])
            self.lists[first.kind].value = first.Index
        else:
            self._draw()

    def _wanted(self) -> list[Any]:
        table = self._found.table[["kind", "delta", "task"]].itertuples() if self._found else ()
        return [row for row in table if self._is_wanted(row)]

    def _is_wanted(self, row: Any) -> bool:
        if self.direction.value and not row.delta * self.direction.value > 0:
            return False
        if not (wanted := self.search.value.casefold().split()) or not self._found:
            return True
        pair = self._found.pairs[row.Index]
        texts = [
            text for one in (*pair.left, *pair.right) for text in (one.response, one.reason) if isinstance(text, str)
        ]
        if task := self._run.tasks.get(pair.task):
            texts += [task.expected_behavior, *(turn.content for turn in (*task.setup, *task.probe))]
        text = "\n".join([pair.task, pair.category, *texts]).casefold()
        return all(word in text for word in wanted)

    def _move(self, by: int) -> None:
        places = [row.Index for row in self._listed]
        if self._chosen in places and 0 <= (place := places.index(self._chosen) + by) < len(places):
            self.lists[self._listed[place].kind].value = places[place]

    def _fill(self, kind: str, rows: list[Any], *, height: int) -> None:
        def label(row: Any) -> str:
            change = f"{row.delta:+.2f}\u2002".replace("-", "−") if abs(row.delta) > 0 else ""
            return printable(change + place(self._found, row.Index)) if self._found else ""

        tasks, count = self.lists[kind], f"{_MOST_LISTED} of {len(rows):,}" if rows[_MOST_LISTED:] else len(rows)
        tasks.value = None
        tasks.options, tasks.rows = [(label(row), row.Index) for row in rows[:_MOST_LISTED]], height
        tasks.value = None
        self._columns[kind].children[0].value = styled(part("title", KINDS[kind], count))
        self._columns[kind].layout.display = None if rows else "none"

    def _doubts(self, found: Flips) -> str:
        """What the audit has against these very arms, which need not be those that the notebook opened with."""
        findings = self._confounds(found.arms[0], found.arms[-1]) if len(found.arms) <= 2 else []
        if not (critical := [finding for finding in findings if finding.critical]):
            return ""
        title = f"critical: {', '.join(dict.fromkeys(finding.code for finding in critical))}"
        return part("box", part("fold", title, joined(*(part("line", f.message) for f in critical))), "grave")

    def _select(self, change: Any) -> None:
        if not self._drawing and change.new is not None:
            self._chosen = change.new
            for tasks in self.lists.values():
                if tasks is not change.owner:
                    tasks.value = None
            self._draw()

    def _draw(self, _: object = None) -> None:
        if (found := self._found) is None or (n := self._chosen) is None:
            self.page.value = panel.line("No task fits the search and the filter." if found else "")
            return
        self._task = found.pairs[n].task
        title = part("title", place(found, n), heading(found, n))
        body = self._pages.side_by_side(
            found.pairs[n], found.names, highlight=self.highlight.value, metric=found.metric
        )
        self.page.value = styled(title + body)
        self._keys.turn_to()

    def _export(self) -> None:
        if not self._found:
            return
        try:
            if not self.file.value.strip():
                raise LhcError("Name a file to export to.")
            path = free_name(asked := workspace.root() / self.file.value.strip())
            written = export(self._found, path, [row.Index for row in self._wanted()])
            said = saved(written, f"{asked.name} was there already, and is kept." * (path != asked))
        except (LhcError, OSError) as error:
            said = part("line", str(error) if isinstance(error, LhcError) else error.strerror, "problem")
        self.exported.value = styled(said)

    def _show_link(self, change: Any) -> None:
        output = {"output_type": "display_data", "data": {"text/html": change.new}, "metadata": {}}
        self._link.outputs = (output,) if change.new else ()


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
