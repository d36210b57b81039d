"""The result of an analysis that lacks an input."""

from typing import Any

from lhc_core.analysis.findings import as_frame
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.table import Table


class Missing(Result):
    """Shows as one quiet line that names the input. It is false, and whatever is asked of it shows nothing.

    >>> spread = Missing("No task is scored in two trials.")
    >>> bool(spread), spread.plot(), spread.show("examples"), bool(spread.anything.further())
    (False, None, None, False)
    """

    def __init__(self, sentence: str = "") -> None:
        self.sentence = sentence
        self.findings = Table(as_frame([]))
        self.table = Table()
        self.card = Card(sentence, "no", sentence, "")

    def to_dict(self) -> dict[str, Any]:
        return {"missing": self.sentence}

    def plot(self, ax: Any = None, **options: Any) -> None:
        return None

    def show(self, *sections: str, **options: Any) -> None:
        return None

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Missing()

    def __call__(self, *args: Any, **kwargs: Any) -> "Missing":
        return self
