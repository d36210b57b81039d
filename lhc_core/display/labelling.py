"""The blind labelling widget, for any items and questions.

The browser is sent an item's page and the labeller's own label of it: no id, no order but the sample's, and nobody
else's label until both have given theirs and someone opens the disagreements.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from lhc_core._util.errors import LhcError
from lhc_core._util.text import printable
from lhc_core._util.workspace import shown
from lhc_core.display.templating import joined, part, styled
from lhc_core.store.labels import Label, LabelBook, Labels

Choices = Sequence[tuple[str, Any]]  # what the labeller reads, and what is stored
_MOST_BUTTONS = 10


@dataclass(frozen=True)
class Question:
    """One field of a label. `choices` may be a function of the item's id, as the steps of an episode are."""

    text: str
    choices: Choices | Callable[[str], Choices]

    def of(self, item: str) -> Choices:
        return self.choices(item) if callable(self.choices) else self.choices


class Labelling(widgets.VBox):
    """Label the items of `book`, in its order, with a question for each field of its scheme.

    `page` gives an item's HTML, with all untrusted text escaped. It must show neither the arm nor the judge's label.
    """

    def __init__(
        self, book: LabelBook, page: Callable[[str], str], questions: Sequence[Question], *, labeller: str = ""
    ) -> None:
        self._book, self._page, self._questions = book, page, questions
        self._queue: list[str] = []
        self._at, self._name, self._settling = 0, "", False
        self.name = widgets.Text(labeller, placeholder="Your name", layout={"width": "14em"})
        self.start = self._button("Label", lambda: self._open(settling=False), "primary")
        self.settle = self._button("Settle disagreements", lambda: self._open(settling=True))
        self.save = self._button("Save and next", self._save, "success")
        self.skip = self._button("Cannot tell", self._skip)
        self.back = self._button("Back", lambda: self._go(self._at - 1))
        self.status, self.problem, self.sheet = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.answers = [_chooser(question) for question in questions]
        rows = [
            widgets.HBox([widgets.HTML(_text(question.text), layout={"flex": "0 1 32em"}), answer])
            for question, answer in zip(questions, self.answers, strict=True)
        ]
        self._form = widgets.VBox([*rows, widgets.HBox([self.save, self.skip])], layout={"display": "none"})
        self.back.disabled = True
        self.status.value = _text(f"{len(book.homes):,} items to label. Type your name and press Label.")
        bar = widgets.HBox([self.name, self.start, self.settle, self.back])
        super().__init__([bar, self.status, self.sheet, self._form, self.problem])
        self.add_class("lhc-labelling")

    def __repr__(self) -> str:
        return "(The labelling widget needs a running kernel.)"

    def _button(self, text: str, action: Callable[[], None], style: str = "") -> widgets.Button:
        def act(_: object) -> None:
            try:
                action()
                self.problem.value = ""
            except LhcError as error:  # an exception in a callback would reach only the log console
                where = shown(error.file) if error.file else None
                said = LhcError(error.problem, file=where, field=error.field, remedy=error.remedy)
                self.problem.value = _text(f"Nothing was saved. {said}", "problem")

        button = widgets.Button(description=text, button_style=style, layout={"width": "auto", "min_width": "7em"})
        button.on_click(act)
        return button

    def _open(self, *, settling: bool) -> None:
        self._name, self._settling = self._book.name(self.name.value), settling
        labels = self._book.read()
        self._queue = [item for item in self._book.homes if not settling or self._may_settle(labels, item)]
        self._advance(0)

    def _may_settle(self, labels: Labels, item: str) -> bool:
        """Only someone who has labelled an item sees what others made of it."""
        votes = labels.votes.get(item, {})
        return self._name in votes and len(set(votes.values())) > 1

    def _is_done(self, labels: Labels, item: str) -> bool:
        if self._settling:
            return labels.final(item) is not None
        return self._name in labels.votes.get(item, {}) or (item, self._name) in labels.skipped

    def _advance(self, start: int) -> None:
        labels, size = self._book.read(), len(self._queue)
        self._go(next((n for n in range(start, size) if not self._is_done(labels, self._queue[n])), size))

    def _go(self, place: int) -> None:
        labels, size = self._book.read(), len(self._queue)
        self._at = place = max(0, place)
        done = sum(self._is_done(labels, item) for item in self._queue)
        tally = f"{done} of {size} disagreements are settled" if self._settling else f"{done} of {size} are labelled"
        self.back.disabled = place == 0
        self._form.layout.display = "none" if place == size else None
        if place == size:
            tally = tally if size else "nobody has disagreed with a label of yours"
            self.status.value = _text(f"{self._name}: {tally}. Run the notebook again for the figures.")
            self.sheet.value = ""
            return
        item = self._queue[place]
        votes = labels.votes.get(item, {})
        self.status.value = _text(f"{self._name}: item {place + 1}; {tally}.")
        said = [f"{name}: {self._in_words(item, label)}" for name, label in votes.items() if self._settling]
        self.sheet.value = styled(joined(Markup(self._page(item)), *(part("line", line, "strong") for line in said)))
        earlier = labels.final(item) if self._settling else votes.get(self._name)
        for n, (question, answer) in enumerate(zip(self._questions, self.answers, strict=True)):
            answer.options = [(printable(text), value) for text, value in question.of(item)]
            answer.value = earlier[n] if earlier and earlier[n] in dict(answer.options).values() else None

    def _in_words(self, item: str, label: Label) -> str:
        texts = ({value: text for text, value in question.of(item)} for question in self._questions)
        parts = zip(self._book.scheme.fields, texts, label, strict=True)
        return ", ".join(f"{field}: {text.get(value, value)}" for field, text, value in parts)

    def _current(self) -> str | None:
        """None when a second click arrives after the last item."""
        if self._book.name(self.name.value).casefold() != self._name.casefold():
            raise LhcError("The name has changed", remedy="Press Label to go on under the new one.")
        return self._queue[self._at] if self._at < len(self._queue) else None

    def _save(self) -> None:
        if item := self._current():
            if None in (label := [answer.value for answer in self.answers]):
                raise LhcError("Answer every question, or press Cannot tell.")
            (self._book.settle if self._settling else self._book.give)(item, self._name, label)
            self._advance(self._at + 1)

    def _skip(self) -> None:
        if item := self._current():
            if not self._settling:
                self._book.give(item, self._name, None)
            self._advance(self._at + 1)


def _chooser(question: Question) -> widgets.Widget:
    if callable(question.choices) or len(question.choices) > _MOST_BUTTONS:
        return widgets.Dropdown()
    return widgets.ToggleButtons(style={"button_width": "auto"}, layout={"flex": "1 0 10em"})


def _text(text: str, kind: str = "plain") -> str:
    return styled(part("line", text, kind))
