"""`audit`: every check, on a Run or Episodes. A check that lacks its data finds nothing."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import pandas as pd

from lhc_core._util.workspace import StrPath
from lhc_core.analysis.audit import coverage, episodes, inference, repeats, similarity, style, texts
from lhc_core.analysis.findings import Finding, arms_of, as_frame, in_order
from lhc_core.analysis.selection import Choice, check_arms, names
from lhc_core.analysis.settings import model_arms
from lhc_core.importers import load
from lhc_core.store import retractions
from lhc_core.store.attempts import Attempts, on_gap
from lhc_core.store.episodes import Episodes

Loadable: TypeAlias = Attempts | StrPath | Sequence[StrPath]


def audit(*runs: Loadable, arms: Sequence[str] | None = None, judge: str | None = None) -> pd.DataFrame:
    """What stands between these results and a claim: a row per finding, the most severe first.

    `runs` is a Run, Episodes, or anything that `lhc.load` reads. `arms` leaves the other arms out of every check. The
    columns are code, severity, arms and message; the message is the evidence, then the remedy. A severity is "grave"
    (critical: the result cannot be cited), "warning" or "note".
    """
    return as_frame(findings_of(loaded(*runs, judge=judge), arms))


def findings_of(run: Attempts, arms: Sequence[str] | None = None) -> Iterator[Finding]:
    chosen = list(run.identities) if arms is None else names(arms)
    check_arms(run, *chosen)
    every = run.attempts
    rows = every[every["arm"].isin(chosen)]
    models = rows[rows["arm"].isin(model_arms(run, chosen))]
    yield from design_findings(run, rows)
    yield from similarity.indistinguishable_arms(run, models)
    yield from style.style_difference(run, models)
    yield from texts.degenerate_responses(models, among=every)
    yield from texts.copies_gap(run, models)
    yield from coverage.unscored(run, rows, chosen)
    yield from coverage.underpowered(run, models)
    yield from coverage.uninformative_tasks(run, models)
    if isinstance(run, Episodes):
        yield from episodes.log_findings(run, run.outcomes[run.outcomes["arm"].isin(chosen)])


def loaded(*runs: Loadable, judge: str | None) -> Attempts:
    if len(runs) == 1 and isinstance(runs[0], Attempts):
        return runs[0].judged_by(judge)
    return load(*runs, judge=judge)


def confounds(run: Attempts, a: str, b: str, *, gap: Choice = None, category: Choice = None) -> list[Finding]:
    """The critical findings and warnings about arms `a` and `b` on these gaps and categories."""
    rows = run.attempts
    for column, choice in {"arm": [a, b], "gap": gap, "category": category}.items():
        if choice is not None:
            rows = rows[on_gap(rows, *names(choice)) if column == "gap" else rows[column].isin(names(choice))]
    found = [*design_findings(run, rows), *style.style_difference(run, rows[rows["arm"].isin(model_arms(run))])]
    return in_order(finding for finding in found if finding.severity != "note")


def design_findings(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Faults in how these attempts came about, whatever their scores are."""
    labels = [source.label for source in run.sources]
    for source in run.sources:
        for record in source.retractions:
            if arms := arms_of(rows[(rows["source"] == source.label) | ~rows["source"].isin(labels)]):
                yield _retracted(source.label, record, arms)
    if isinstance(run, Episodes):
        yield from episodes.malformed_records(run, arms_of(rows))
        yield from episodes.protocol_failures(rows)
    yield from inference.mixed_judges(rows)
    yield from coverage.judge_failed(run, rows)
    models = rows[rows["arm"].isin(model_arms(run))]
    if models.empty:
        return
    yield from inference.mismatches(run, models)
    yield from inference.changes_within_arms(models)
    yield from inference.adjusted_requests(models)
    if models["arm"].nunique() > 1 or not isinstance(run, Episodes):  # hardly any agent log records its serving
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
