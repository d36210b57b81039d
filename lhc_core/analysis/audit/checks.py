"""`audit`: every check, on one run."""

from collections.abc import Iterator, Sequence

import pandas as pd

from lhc_core._util.workspace import StrPath
from lhc_core.analysis.audit import coverage, inference, repeats, similarity, texts
from lhc_core.analysis.findings import Finding, arms_of, as_frame, gravest_first
from lhc_core.analysis.selection import Choice, check_arm, names
from lhc_core.analysis.settings import model_arms
from lhc_core.importers import load
from lhc_core.store import retractions
from lhc_core.store.run import Run


def audit(
    *runs: Run | StrPath | Sequence[StrPath], arms: Sequence[str] | None = None, judge: str | None = None
) -> pd.DataFrame:
    """What stands between these results and a claim: a row per finding, gravest first.

    `runs` is a Run, or anything that `lhc.load` reads. `arms` leaves the other arms out of every check. The columns
    are code, severity (grave, warning or note), arms and message; the message is the evidence, then the remedy.
    """
    run = loaded(*runs, judge=judge)
    chosen = list(run.arms) if arms is None else names(arms)
    for arm in chosen:
        check_arm(run, arm)
    models = model_arms(run, chosen)
    rows = run.responses[run.responses["arm"].isin(chosen)]
    scores = run.scores[run.scores["arm"].isin(chosen)]
    model_rows, model_scores = rows[rows["arm"].isin(models)], scores[scores["arm"].isin(models)]
    return as_frame(
        [
            *design_findings(run, rows),
            *similarity.indistinguishable_arms(run, model_rows),
            *texts.degenerate_responses(run, model_rows),
            *texts.copies_gap(run, model_rows),
            *coverage.unscored(run, scores, chosen),
            *coverage.underpowered(model_scores),
            *coverage.uninformative_tasks(model_scores),
        ]
    )


def loaded(*runs: Run | StrPath | Sequence[StrPath], judge: str | None) -> Run:
    if len(runs) == 1 and isinstance(runs[0], Run):
        return runs[0].judged_by(judge)
    return load(*runs, judge=judge)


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
    yield from texts.context_truncated(models)
    yield from texts.truncated_responses(models)


def _retracted(label: str, record: retractions.Retraction, arms: tuple[str, ...]) -> Finding:
    evidence = retractions.line(label, record)
    if record.get("scope") == "analysis":
        return Finding("retracted", "warning", arms, evidence, "Check that the reason does not apply here too.")
    return Finding("retracted", "grave", arms, evidence, "Do not cite these data.")
