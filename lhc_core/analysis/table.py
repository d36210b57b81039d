"""A DataFrame that shows itself with headings in words."""

from importlib import import_module
from typing import Any

import pandas as pd


class Table(pd.DataFrame):
    """An ordinary DataFrame in all but its looks; whatever is derived from it is a plain one."""

    _metadata = ["look"]
    look: dict[str, Any] = {}

    @classmethod
    def of(cls, frame: pd.DataFrame, **look: Any) -> "Table":
        """`look` is the options of `lhc_core.display.tables.table`, such as `caption` and `empty`."""
        table = cls(frame)
        table.look = look
        return table

    def _repr_html_(self) -> str:
        return import_module("lhc_core.display").html(self)

    def __repr__(self) -> str:
        return import_module("lhc_core.display.tables").text(self, **self.look)
