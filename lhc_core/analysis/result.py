"""What every analysis returns: computed values that can say, tabulate and draw themselves."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from lhc_core._util.text import printable
from lhc_core.analysis.findings import from_frame
from lhc_core.stats.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Trust = Literal["yes", "caution", "no"]


@dataclass(frozen=True)
class Card:
    """The verdict card that opens a notebook or a report."""

    headline: str  # under 15 words
    trust: Trust  # whether the headline can be believed
    reason: str  # the main reason, if not
    next_step: str
    interval: Interval | None = None  # drawn, with `label` below it
    label: str = ""  # such as "tuned − base = +68.0 pp (95% interval +50.1 to +81.3)"
    percent: bool = False  # whether the interval is of shares, which are drawn as percentages
    zero: bool = True  # whether it is a difference, which is drawn against zero
    beside: str = ""  # a second figure that the headline should be read with

    @classmethod
    def of(cls, headline: str, findings: pd.DataFrame, next_step: str, **drawn: Any) -> "Card":
        """Trusted as far as the most severe finding allows. Its remedy, if it is critical, is the next step."""
        worst = next((finding for finding in from_frame(findings) if finding.severity != "note"), None)
        if worst is None:
            return cls(headline, "yes", "", next_step, **drawn)
        trust, step = ("no", worst.remedy) if worst.critical else ("caution", next_step)
        return cls(headline, trust, worst.evidence, step or next_step, **drawn)  # type: ignore[arg-type]

    def heeding(self, findings: pd.DataFrame, arms: Collection[str]) -> "Card":
        """Not trusted if a critical finding is about `arms` alone, and with caution if it is about others too."""
        critical = [finding for finding in from_frame(findings) if finding.critical]
        if self.trust != "no" and (own := [finding for finding in critical if set(finding.arms) <= set(arms)]):
            return replace(self, trust="no", reason=own[0].evidence, next_step=own[0].remedy or self.next_step)
        if self.trust == "yes" and critical:
            return replace(self, trust="caution", reason=f"Elsewhere in this run: {critical[0].evidence}")
        return self


class Result:
    """A subclass provides these four, as fields or cached properties, and `to_dict`.

    How it looks is up to `lhc_core.display`, which is looked up on first use as pandas looks up its plotting backend.
    So an analysis never imports matplotlib or IPython.
    """

    if TYPE_CHECKING:
        sentence: Any  # str: the answer, with its caveats
        findings: Any  # DataFrame: as `lhc.audit` gives them
        table: Any  # DataFrame
        card: Any  # Card

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values. The journal records this, and `lhc verify` computes it again."""
        return {"sentence": self.sentence, "table": records(self.table)}

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes | None":
        """The main figure. None, after one line that says why, if there is nothing to draw."""
        return import_module("lhc_core.display").plot(self, ax=ax, **options)

    def show(self, *sections: str, **options: Any) -> None:
        """The figures and tables of these sections of a report, or of all. One line stands for what lacks an input."""
        import_module("lhc_core.display").show_sections(self, *sections, **options)

    def _repr_html_(self) -> str:
        return import_module("lhc_core.display").html(self)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """A terminal gets the findings and the next step too, and the journal the sentence as the entry's answer."""
        return {"text/plain": import_module("lhc_core.display").text(self)}, {"lhc_answer": printable(self.sentence)}

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return textwrap.fill(printable(self.sentence), 100, break_on_hyphens=False, break_long_words=False)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
