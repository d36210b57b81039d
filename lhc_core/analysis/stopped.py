"""What a study's planned looks mean for the intervals that are later taken from its run."""

from typing import NamedTuple

import pandas as pd

from lhc_core.stats.sequential import look_levels, look_reached
from lhc_core.store.attempts import Attempts


class Reached(NamedTuple):
    sizes: tuple[int, ...]
    look: int  # from 0

    def level(self, level: float) -> float:
        return look_levels(self.sizes, level)[self.look]

    def __str__(self) -> str:
        early = self.look + 1 < len(self.sizes)
        return (
            f"The study reached look {self.look + 1} of the {len(self.sizes)} that it planned "
            f"({self.sizes[self.look]:,} of {self.sizes[-1]:,} tasks), and the interval is widened to allow for them."
            + " A difference that stops a study early tends to be overestimated: go by the interval."
            * early
        )


def reached(run: Attempts, rows: pd.DataFrame) -> Reached | None:
    """The look that these attempts' study got to; of several studies, the strictest. None if none planned looks."""
    found = []
    for source in (source for source in run.sources if source.looks and (rows["source"] == source.label).any()):
        every, sizes = run.attempts, tuple(source.looks["sizes"])
        own = every[(every["source"] == source.label) & every["arm"].isin(rows["arm"].unique())]
        found.append(Reached(sizes, look_reached(sizes, own.groupby("arm")["task"].nunique().min())))
    return max(found, key=lambda look: look.level(0.95), default=None)
