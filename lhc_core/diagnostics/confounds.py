"""The findings that make a comparison untrustworthy, and are cheap enough to look for in every one."""

from collections.abc import Iterator, Sequence

import pandas as pd

from lhc_core.diagnostics import inference, repeats, truncation
from lhc_core.diagnostics.findings import Finding, arms_of, gravest_first
from lhc_core.diagnostics.settings import model_arms
from lhc_core.runs import Run

Choice = str | Sequence[str] | None


def confounds(run: Run, a: str, b: str, *, gap: Choice = None, category: Choice = None) -> list[Finding]:
    """The grave findings and warnings about arms `a` and `b` on these gaps and categories, gravest first."""
    rows = run.responses[run.responses["arm"].isin([a, b])]
    for column, choice in {"gap": gap, "category": category}.items():
        if choice is not None:
            rows = rows[rows[column].isin([choice] if isinstance(choice, str) else choice)]
    return gravest_first(finding for finding in design_findings(run, rows) if finding.severity != "note")


def design_findings(run: Run, rows: pd.DataFrame) -> Iterator[Finding]:
    """Faults in how these rows of `run.responses` came about, whatever their scores are."""
    for source in run.sources:
        if source.retractions and (arms := arms_of(rows[rows["source"] == source.label])):
            reasons = "; ".join(str(record["reason"]).rstrip(".") for record in source.retractions)
            yield Finding("retracted", "grave", arms, f"{source.label} was retracted: {reasons}.", "Do not cite it.")
    yield from inference.mixed_judges(run, rows)
    models = rows[rows["arm"].isin(model_arms(run))]
    if models.empty:
        return
    yield from inference.mismatches(run, models)
    yield from inference.changes_within_arms(models)
    yield from inference.adjusted_requests(models)
    yield from inference.unknowns(run, models)
    yield from inference.ambiguous_identities(run, models)
    yield from inference.prompt_drift(models)
    yield from repeats.pseudo_replication(run, models)
    yield from truncation.context_truncated(models)
    yield from truncation.truncated_responses(models)
