"""The trajectory viewer: choose, search for or step through the failures."""

from functools import cached_property, partial
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lhc_core._util.text import printable
from lhc_core.analysis.causes import kind_of
from lhc_core.display import panel
from lhc_core.display.templating import styled
from lhc_core.display.trajectory import Cited, citations, failure_html, summary_html, viewable
from lhc_core.judging.attribution import Attributions
from lhc_core.judging.attribution.transcript import passages

_KEYS = {"ArrowLeft": ".lhc-previous", "ArrowRight": ".lhc-next", "n": ".lhc-onward"}
_EXAMPLES = ("examples",)  # no cause is a tuple


class Viewer(widgets.VBox):
    """A failure opens at what was searched for, else at the step that a table cited, else at its failing step."""

    def __init__(self, found: Attributions, episode: str | None = None) -> None:
        self._found, (self._rows, self._successes) = found, viewable(found)
        self._named, self._marked, self._listing = episode, list[int](), False
        kinds = [(printable(kind), kind) for kind in dict.fromkeys(map(kind_of, self._rows))]
        options = [("all failures", None), ("the tables' examples", _EXAMPLES), *kinds]
        self.kind = widgets.Dropdown(options=options, layout={"flex": "1 1 0"}).add_class("lhc-kind")
        self.which = widgets.Dropdown(layout={"flex": "1 1 0"}).add_class("lhc-which")
        self.search = widgets.Text(placeholder="Search ids and messages", continuous_update=False)
        self.previous = panel.button("← Previous", "previous", partial(self._move, -1))
        self.next = panel.button("Next →", "next", partial(self._move, 1))
        self.onward = panel.button("Next marked step (n)", "onward", self._onward)
        self.counter, self.summary = widgets.HTML(), widgets.HTML(layout={"max_height": "11em", "overflow": "auto"})
        self.page, self._keys = panel.sheet(), panel.Keys(_KEYS)
        self.page.layout.order = "1"
        tools = widgets.HBox([self.search, self.previous, self.next, self.onward, self.counter])
        super().__init__([widgets.HBox([self.kind, self.which]), self.page, tools, self.summary, self._keys])
        self.add_class("lhc-viewer").add_class("lhc-panel")
        self._list()
        self.which.observe(self._draw, "value")
        self.kind.observe(self._list, "value")
        self.search.observe(self._list, "value")

    def __repr__(self) -> str:
        return "(The viewer needs a running kernel.)"

    @cached_property
    def _citations(self) -> dict[str, list[Cited]]:
        return citations(self._found)

    def _hits(self, row: dict[str, Any]) -> list[Cited]:
        """The steps that hold what is searched for. The system prompt would be a hit in every episode."""
        wanted = " ".join(self.search.value.casefold().split())
        texts = [p for p in passages(self._found.trajectory(row["id"])) if p.speaker != "system"] if wanted else []
        return [Cited(p.step, "", wanted) for p in texts if wanted in " ".join(p.text.casefold().split())]

    def _fits(self, row: dict[str, Any]) -> bool:
        wanted = self.search.value.strip().casefold()
        return self.kind.value in (None, _EXAMPLES, kind_of(row)) and (
            wanted in f"{row['id']}\n{row['reason'] or ''}\n{kind_of(row)}".casefold() or bool(self._hits(row))
        )

    def _options(self, n: int) -> list[tuple[str, tuple[int, int | None]]]:
        """The failure, or among the examples each place where it is cited: a label, and the row with its step."""
        name = self._rows[n]["id"]
        if self.kind.value != _EXAMPLES:
            return [(printable(name), (n, None))]
        steps = {one.step: one.note for one in self._citations.get(name, ())[::-1] if one.in_table}
        return [(printable(f"{name}, step {step}. {note}"), (n, step)) for step, note in steps.items()]

    def _list(self, _: object = None) -> None:
        options = [option for n, row in enumerate(self._rows) if self._fits(row) for option in self._options(n)]
        named = self.search.value.strip() or self._named
        places = (place for place, (_, (n, _)) in enumerate(options) if self._rows[n]["id"] == named)
        self._listing = True
        self.which.options, self.which.index = options, next(places, 0 if options else None)
        self._listing = False
        self._draw()

    def _move(self, by: int) -> None:
        if self.which.index is not None and 0 <= self.which.index + by < len(self.which.options):
            self.which.index += by

    def _draw(self, _: object = None) -> None:
        if self._listing:
            return
        if self.which.index is None:
            self.counter.value, self.summary.value, self.page.value = "", "", panel.line("No failure fits.")
            return
        n, asked = self.which.options[self.which.index][1]
        row, hits = self._rows[n], self._hits(self._rows[n])
        cited = [*hits, *self._citations.get(row["id"], ())]
        by_cause = self.kind.value not in (None, _EXAMPLES)  # then the step of that cause is what is wanted
        leading = [one.step for one in cited if one in hits or (one.in_table and not by_cause)]
        steps = [asked, *leading, row["step"], *(one.step for one in cited)]
        self._marked = list(dict.fromkeys(int(step) for step in steps if pd.notna(step)))
        self.counter.value = panel.line(f"{self.which.index + 1:,} of {len(self.which.options):,}")
        self.onward.disabled = len(self._marked) < 2
        self.summary.value = styled(summary_html(self._found, row))
        self.page.value = styled(failure_html(self._found, row, self._successes.get(row["id"]), cited, summary=False))
        self._keys.turn_to(f".lhc-at-{self._marked[0]}" if self._marked else "details[open]")

    def _onward(self) -> None:
        if self._marked:
            self._marked.append(self._marked.pop(0))
            self._keys.turn_to(f".lhc-at-{self._marked[0]}")


def viewer(found: Attributions, episode: str | None = None) -> Viewer | None:
    """The viewer, at `episode` if that is one of the failures. None when there is no failure to show."""
    return Viewer(found, episode) if found.table["id"].isin(list(found.episodes.places)).any() else None
