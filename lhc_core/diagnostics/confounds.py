"""The findings that make a comparison untrustworthy, and are cheap enough to look for in every one."""

from collections.abc import Iterator

import pandas as pd

from lhc_core.diagnostics import inference, repeats, truncation
from lhc_core.diagnostics.findings import Finding, arms_of, gravest_first
from lhc_core.diagnostics.selection import Choice, names
from lhc_core.diagnostics.settings import model_arms
from lhc_core.records import retractions
from lhc_core.runs import Run


def confounds(run: Run, a: str, b: str, *, gap: Choice = None, category: Choice = None) -> list[Finding]:
    """The grave findings and warnings about arms `a` and `b` on these gaps and categories, gravest first."""
    rows = run.responses[run.responses["arm"].isin([a, b])]
    for column, choice in {"gap": gap, "category": category}.items():
        if choice is not None:
            rows = rows[rows[column].isin(names(choice))]
    return gravest_first(finding for finding in design_findings(run, rows) if finding.severity != "note")


def design_findings(run: Run, rows: pd.DataFrame) -> Iterator[Finding]:
    """Faults in how these rows of `run.responses` came about, whatever their scores are."""
    for source in run.sources:
        for record in source.retractions:
            if arms := arms_of(rows[rows["source"] == source.label]):
                yield _retracted(source.label, record, arms)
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


def _retracted(label: str, record: retractions.Retraction, arms: tuple[str, ...]) -> Finding:
    evidence = retractions.line(label, record)
    if record.get("scope") == "analysis":
        return Finding("retracted", "warning", arms, evidence, "Check that the reason does not apply here too.")
    return Finding("retracted", "grave", arms, evidence, "Do not cite these data.")
