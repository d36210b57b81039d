"""The blind labelling widget, for any items and questions.

A labeller's widget holds an item's page and their own label of it: no id, no order but the sample's, and nobody else's
label until both have given theirs and someone opens the disagreements. The figures are never beside an item.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.text import printable
from lhc_core._util.workspace import shown
from lhc_core.analysis.result import Result
from lhc_core.display import panel
from lhc_core.display.templating import joined, part, styled
from lhc_core.store.labels import Label, LabelBook, Labels

Choices = Sequence[tuple[str, Any]]  # what the labeller reads, and what is stored
_MOST_BUTTONS = 9
_KEYS = {
    **{str(n + 1): f".lhc-keyed button @{n}" for n in range(_MOST_BUTTONS)},
    **{"Enter": ".lhc-save", "Enter in text": ".lhc-start", "x": ".lhc-skip", "b": ".lhc-back", "f": ".lhc-figures"},
    **{"ArrowLeft": ".lhc-earlier", "ArrowRight": ".lhc-later"},
}


@dataclass(frozen=True)
class Question:
    """One field of a label. `choices` may be a function of the item's id, as the steps of an episode are."""

    text: str
    choices: Choices | Callable[[str], Choices]
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the choices

    def of(self, item: str) -> Choices:
        return self.choices(item) if callable(self.choices) else self.choices


class Labelling(widgets.VBox):
    """Label the items of `book`, in its order, with a question for each field of its scheme.

    `page` gives an item's HTML, with all untrusted text escaped. It must show neither the arm nor the judge's label.
    `figures(full=)` gives the HTML that stands in its place before, between and after labelling.
    When it is displayed, the first browser tab gets this widget, and every other tab one of its own.
    """

    stands_for: Result | None = None  # where no widget can be shown

    def __init__(
        self,
        book: LabelBook,
        page: Callable[[str], str],
        questions: Sequence[Question],
        *,
        labeller: str = "",
        figures: Callable[..., str] = lambda full: "",
    ) -> None:
        self._book, self._page, self._questions, self._figures = book, page, questions, figures
        self._queue: list[str] = []
        self._at, self._name, self._settling = 0, "", False
        self._resting, self._full = True, False  # whether figures are on show, and whether all of them
        self._counted: object = None  # the labels that those figures are of
        self._tabs: panel.PerBrowser | None = None
        self._keys = panel.Keys(_KEYS, self._refresh)
        self.name = widgets.Text(labeller, placeholder="Your name", layout={"width": "14em"})
        self.start = self._button("Label", "start", partial(self._open, settling=False), "primary")
        self.settle = self._button("Settle disagreements", "settle", partial(self._open, settling=True))
        self.figures = self._button("Figures (f)", "figures", self._pause)
        self.save = self._button("Save and next (Enter)", "save", self._save, "success")
        self.skip = self._button("Cannot tell (x)", "skip", self._skip)
        self.back = self._button("Back (b)", "back", lambda: self._go(self._at - 1))
        self.status, self.problem, self.sheet = widgets.HTML(), widgets.HTML(), panel.sheet()
        self.answers = list(map(_chooser, questions))
        rows = map(self._row, questions, self.answers)
        self._form = widgets.VBox([*rows, widgets.HBox([self.save, self.skip])])
        bar = widgets.HBox([self.name, self.start, self.settle, self.figures, self.back])
        super().__init__([bar, self.status, self.sheet, self._form, self.problem, self._keys])
        self.add_class("lhc-labelling").add_class("lhc-panel")
        self.back.disabled = True
        self._rest(f"{len(book.homes):,} items to label. Type your name and press Label.", full=False)

    def __repr__(self) -> str:
        return "(The labelling widget needs a running kernel.)"

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        another = partial(Labelling, self._book, self._page, self._questions, figures=self._figures)
        self._tabs = self._tabs or panel.PerBrowser(lambda earlier: another() if earlier else self)
        bundle = {**self._tabs._repr_mimebundle_(**options)[0], "text/plain": repr(self)}  # type: ignore[index]
        if self.stands_for is None:
            return bundle, {}
        data, metadata = self.stands_for._repr_mimebundle_()
        return {**bundle, **data, "text/html": self.stands_for._repr_html_()}, metadata

    def _button(self, text: str, name: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        def act() -> None:
            turn, self.problem.value = self._keys.turn, ""
            try:
                action()
            except LhcError as error:  # an exception in a callback would reach only the log console
                where = shown(error.file) if error.file else None
                said = LhcError(error.problem, file=where, field=error.field, remedy=error.remedy)
                self.problem.value = panel.line(f"Nothing was saved. {said}", "problem")
            finally:
                if turn == self._keys.turn:
                    self._keys.stay()

        return panel.button(text, name, act, button_style=style).add_class("lhc-once")

    def _row(self, question: Question, answer: widgets.Widget) -> widgets.HBox:
        def move(by: int) -> None:
            answer.index = 0 if answer.index is None else min(max(answer.index + by, 0), len(answer.options) - 1)

        meanings = [part("title", name, meaning) for name, meaning in question.meanings.items() if meaning]
        text = part("fold", question.text, joined(*meanings)) if meanings else part("line", question.text)
        row = [widgets.HTML(styled(text)).add_class("lhc-question"), answer]
        if callable(question.choices):  # places in the item, to which the sheet scrolls
            row += [panel.button("←", "earlier", partial(move, -1)), panel.button("→", "later", partial(move, 1))]
            answer.observe(lambda to: self._keys.turn_to(f".lhc-at-{to.new}") if to.new else None, "value")
        return widgets.HBox(row)

    def _open(self, *, settling: bool) -> None:
        self._name, self._settling = self._book.name(self.name.value), settling
        labels, sample = self._book.read(), self._book.homes
        beyond = sorted(
            labels.seen() - sample.keys(), key=digest
        )  # labelled under another size, seed or choice of arms
        if settling:
            self._queue = [item for item in (*sample, *beyond) if self._may_settle(labels, item)]
        else:
            self._queue = [*sample, *(beyond if sample.keys() <= labels.seen(self._name) else ())]
        self._advance(0)

    def _may_settle(self, labels: Labels, item: str) -> bool:
        """Only someone who has labelled an item sees what others made of it."""
        votes = labels.votes.get(item, {})
        return self._name in votes and len(set(votes.values())) > 1

    def _done(self, labels: Labels) -> set[str]:
        if self._settling:
            return {item for item in self._queue if item not in labels.votes or labels.final(item)}
        return labels.seen(self._name)

    def _advance(self, start: int, saved: str = "") -> None:
        done, size = self._done(self._book.read()), len(self._queue)
        self._go(next((n for n in range(start, size) if self._queue[n] not in done), size), saved)

    def _go(self, place: int, saved: str = "") -> None:
        labels, size = self._book.read(), len(self._queue)
        self._at = place = max(0, place)
        self.back.disabled = place == 0
        tally = self._book.progress(labels, labeller=self._name)
        if self._settling:
            tally = f"{len(self._done(labels))} of {size} disagreements are settled."
            tally = tally if size else "nobody has disagreed with a label of yours."
        if place == size:
            self._rest(f"{self._name}: {tally}", saved, full=bool(size))
            return
        item = self._queue[place]
        votes = labels.votes.get(item, {})
        self._resting, self._keys.pulses, self._form.layout.display = False, False, None
        self.status.value = styled(part("status", f"{self._name}: item {place + 1}; {tally}", saved))
        said = [f"{name}: {self._in_words(item, label)}" for name, label in votes.items() if self._settling]
        self.sheet.value = styled(joined(*(part("line", line, "strong") for line in said), Markup(self._page(item))))
        earlier = labels.final(item) if self._settling and votes else votes.get(self._name)
        for n, (question, answer) in enumerate(zip(self._questions, self.answers, strict=True)):
            answer.options = [(printable(text), value) for text, value in question.of(item)]
            answer.value = earlier[n] if earlier and earlier[n] in dict(answer.options).values() else None
        self._keys.turn_to()

    def _pause(self) -> None:
        if self._resting and self._at < len(self._queue):
            self._go(self._at)
        else:
            self._rest("These figures follow the labels as they arrive. Press Label to go on.", full=True)

    def _rest(self, status: str, saved: str = "", *, full: bool) -> None:
        self._resting, self._full, self._counted = True, full, None
        self._keys.pulses, self._form.layout.display = True, "none"
        self.status.value = styled(part("status", status, saved))
        self._refresh()
        self._keys.turn_to()

    def _refresh(self) -> None:
        try:
            labels = self._book.read()
            if self._resting and (now := (labels.votes, labels.skipped, labels.settlements)) != self._counted:
                self._counted, self.sheet.value = now, styled(self._figures(full=self._full))
        except LhcError as error:
            self.sheet.value = panel.line(str(error), "problem")

    def _in_words(self, item: str, label: Label) -> str:
        texts = ({value: text for text, value in question.of(item)} for question in self._questions)
        parts = zip(self._book.scheme.fields, texts, label, strict=True)
        return ", ".join(f"{name.replace('_', '-')}: {text.get(value, value)}" for name, text, value in parts)

    def _current(self) -> str | None:
        """None when a second click arrives after the last item."""
        if self._book.name(self.name.value).casefold() != self._name.casefold():
            raise LhcError("The name has changed", remedy="Press Label to go on under the new one.")
        return None if self._resting else self._queue[self._at]

    def _save(self) -> None:
        if item := self._current():
            if None in (label := tuple(answer.value for answer in self.answers)):
                raise LhcError("Answer every question, or press Cannot tell.")
            (self._book.settle if self._settling else self._book.give)(item, self._name, label)
            self._advance(self._at + 1, f"Saved item {self._at + 1} ({self._in_words(item, label)}).")

    def _skip(self) -> None:
        if item := self._current():
            if not self._settling:
                self._book.give(item, self._name, None)
            self._advance(self._at + 1, "" if self._settling else f"Saved item {self._at + 1} (cannot tell).")


def _chooser(question: Question) -> widgets.Widget:
    if callable(question.choices) or len(question.choices) > _MOST_BUTTONS:
        return widgets.Dropdown(layout={"width": "auto" if not callable(question.choices) else "6em"})
    tips = [printable(question.meanings.get(value) or "") for _, value in question.choices]
    return widgets.ToggleButtons(tooltips=tips, style={"button_width": "auto"}).add_class("lhc-keyed")
