"""`audit_episodes`: the audit, and whether the tasks' lengths can bear a decay curve."""

from collections.abc import Iterator

import pandas as pd

from lhc_core._util.text import counted
from lhc_core.analysis.audit.checks import findings_of
from lhc_core.analysis.findings import Finding, arms_of, as_frame
from lhc_core.analysis.reliability.lengths import Edges, bucketed
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.analysis.selection import checked_run
from lhc_core.store.episodes import STEPS_WARNING, Episodes, is_steps_taken
from lhc_core.store.run import Run


def audit_episodes(episodes: Episodes | Run, *, length: str | None = None, edges: Edges = None) -> pd.DataFrame:
    """`lhc.audit`, with the checks on the column that measures a task's length."""
    of_lengths = _lengths(episodes, length, edges) if isinstance(episodes, Episodes) else ()
    return as_frame([*findings_of(checked_run(episodes)), *of_lengths])


def _lengths(episodes: Episodes, length: str | None, edges: Edges) -> Iterator[Finding]:
    try:
        buckets = bucketed(episodes, length, edges)
    except MissingInput:  # each metric that needs a length says so in its own place
        return
    arms = arms_of(episodes.outcomes)
    if is_steps_taken(episodes.outcomes, buckets.column):
        remedy = f"Replace {buckets.column!r} by a length that is fixed beforehand: human minutes, H* or a bucket."
        yield Finding("length_is_steps", "warning", arms, STEPS_WARNING, remedy)
    if buckets.without:
        evidence = f"{counted(buckets.without, 'episode')} of {len(episodes):,} have no {buckets.column}."
        yield Finding("missing_length", "warning", arms, evidence, "The figures by length leave them out.")
