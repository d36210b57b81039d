"""A finding of the audit, the order in which findings are read, and the wording that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from lhc_core._util.text import listed

Severity = Literal["grave", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("grave", "warning", "note")
CODES = (  # within one severity, findings are read in this order, and then the others
    "retracted",
    "judge_failed",
    "protocol_failures",
    "inference_mismatch",
    "prompt_drift",
    "context_truncated",
    "pseudo_replication",
    "ambiguous_identity",
    "inference_unknown",
    "indistinguishable_arms",
    "malformed_records",
    "infrastructure_errors",
    "unscored",
    "truncated_responses",
    "style_difference",
    "underpowered",
    "degenerate_response",
    "copies_gap",
    "uninformative_task",
)
SEVERITY_NAMES = {"grave": "critical", "warning": "warning", "note": "note"}  # as people read them
COLUMNS = ["code", "severity", "arms", "message", "evidence", "remedy"]


@dataclass(frozen=True)
class Finding:
    """Critical (stored as "grave"): the result cannot be cited. A warning changes how it is read. A note is context."""

    code: str
    severity: Severity
    arms: tuple[str, ...]
    evidence: str
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.remedy}".strip()

    @property
    def critical(self) -> bool:
        return self.severity == "grave"

    @property
    def shows_confound(self) -> bool:
        """The other critical findings only leave one possible."""
        return self.critical and self.code not in ("inference_unknown", "ambiguous_identity")


def in_order(found: Iterable[Finding]) -> list[Finding]:
    """The most severe first, and a retraction before everything else."""
    places = {code: n for n, code in enumerate(CODES)}
    return sorted(found, key=lambda f: (f.code != "retracted", SEVERITIES.index(f.severity), places.get(f.code, 99)))


def as_frame(found: Iterable[Finding]) -> pd.DataFrame:
    rows = [(f.code, f.severity, list(f.arms), f.message, f.evidence, f.remedy) for f in in_order(found)]
    return pd.DataFrame(rows, columns=COLUMNS, dtype=object)


def from_frame(frame: pd.DataFrame) -> list[Finding]:
    return [Finding(r.code, r.severity, tuple(r.arms), r.evidence, r.remedy) for r in frame.itertuples()]


def arms_of(rows: pd.DataFrame) -> tuple[str, ...]:
    return tuple(rows["arm"].unique())


def tally(hits: pd.DataFrame, among: pd.DataFrame) -> str:
    """Such as 'base 3 of 72, tuned 1 of 72'."""
    totals = among["arm"].value_counts()
    return listed(f"{arm} {n:,} of {totals[arm]:,}" for arm, n in hits["arm"].value_counts().items())


def place(row: pd.Series) -> str:
    """Where to find one response."""
    return f"{row['arm']}, task {row['task']}, gap {row['gap']}, trial {row['trial']}"
