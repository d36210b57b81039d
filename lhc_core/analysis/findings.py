"""A finding of the audit, the order in which findings are read, and the wording that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from lhc_core._util.text import listed

Severity = Literal["grave", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("grave", "warning", "note")
CODES = (  # within one severity, findings are read in this order
    "retracted",
    "inference_mismatch",
    "prompt_drift",
    "context_truncated",
    "pseudo_replication",
    "ambiguous_identity",
    "inference_unknown",
    "indistinguishable_arms",
    "unscored",
    "truncated_responses",
    "underpowered",
    "degenerate_response",
    "copies_gap",
    "uninformative_task",
)
COLUMNS = ["code", "severity", "arms", "message", "evidence", "remedy"]


@dataclass(frozen=True)
class Finding:
    """grave: the result cannot be cited. warning: it changes how the result is read. note: worth knowing."""

    code: str
    severity: Severity
    arms: tuple[str, ...]
    evidence: str
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.remedy}"


def gravest_first(found: Iterable[Finding]) -> list[Finding]:
    """A retraction comes before everything else."""
    return sorted(found, key=lambda f: (f.code != "retracted", SEVERITIES.index(f.severity), CODES.index(f.code)))


def as_frame(found: Iterable[Finding]) -> pd.DataFrame:
    rows = [(f.code, f.severity, list(f.arms), f.message, f.evidence, f.remedy) for f in gravest_first(found)]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object)


def arms_of(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(rows["arm"].unique())


def tally(hits: pd.DataFrame, among: pd.DataFrame) -> str:
    """Such as 'base 3 of 72, tuned 1 of 72'."""
    totals = among["arm"].value_counts()
    return listed(f"{arm} {n:,} of {totals[arm]:,}" for arm, n in hits["arm"].value_counts().items())


def place(row: pd.Series) -> str:
    """Where to find one response."""
    return f"{row['arm']}, task {row['task']}, gap {row['gap']}, trial {row['trial']}"
