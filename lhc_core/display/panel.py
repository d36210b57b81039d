"""What ipywidgets lacks for a tool on one screen: keys, scrolling, single clicks, and a copy for each browser."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from lhc_core.display.templating import part, styled

_SCRIPT = (Path(__file__).with_name("templates") / "panel.js").read_text(encoding="utf-8")


class Keys(anywidget.AnyWidget):
    """Put it in a box of the class `lhc-panel`. Each of `shortcuts` then clicks the control that its selector finds.

    After a click on a control of the class `lhc-once`, the panel takes no other until `turn_to` or `stay` is called.
    `pulse` is called every few seconds while the panel is on a page.
    """

    _esm = _SCRIPT
    shortcuts = traitlets.Dict().tag(sync=True)  # as browsers name the keys; in a text field, "Enter in text"
    at = traitlets.Unicode(allow_none=True).tag(sync=True)
    turn = traitlets.Int().tag(sync=True)
    pulses = traitlets.Bool().tag(sync=True)

    def __init__(self, shortcuts: Mapping[str, str], pulse: Callable[[], object] | None = None) -> None:
        super().__init__(shortcuts=dict(shortcuts), pulses=pulse is not None)
        self.on_msg(lambda _, said, __: pulse() if pulse and said == "pulse" else self.send(said))

    def turn_to(self, selector: str | None = "") -> None:
        """Show the panel's `sheet` from this element, or from its top."""
        with self.hold_sync():
            self.at, self.turn = selector, self.turn + 1

    def stay(self) -> None:
        self.turn_to(None)


class PerBrowser(anywidget.AnyWidget):
    """Shows each browser tab a widget of its own, which `make` is asked for with the number of earlier tabs."""

    _esm = _SCRIPT

    def __init__(self, make: Callable[[int], widgets.Widget]) -> None:
        super().__init__()
        self._make = make
        self._made: dict[str, widgets.Widget] = {}
        self.on_msg(self._greet)

    def _greet(self, _: object, message: dict[str, Any], __: object) -> None:
        if (tab := message["tab"]) not in self._made:
            self._made[tab] = self._make(len(self._made))
        self.send({"tab": tab, "widget": self._made[tab].model_id})


def sheet() -> widgets.HTML:
    """The part of a panel that scrolls."""
    return widgets.HTML().add_class("lhc-sheet")


def button(text: str, name: str, action: Callable[[], object], **look: str) -> widgets.Button:
    made = widgets.Button(description=text, layout={"width": "auto", "flex": "none"}, **look).add_class(f"lhc-{name}")
    made.on_click(lambda _: action())
    return made


def line(text: str, kind: str = "plain") -> str:
    return styled(part("line", text, kind)) if text else ""
