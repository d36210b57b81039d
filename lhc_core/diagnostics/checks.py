"""`audit`: every check, on one run."""

from collections.abc import Sequence

import pandas as pd

from lhc_core.diagnostics import coverage, likeness, texts
from lhc_core.diagnostics.confounds import design_findings
from lhc_core.diagnostics.findings import as_frame
from lhc_core.diagnostics.selection import check_arm, names
from lhc_core.diagnostics.settings import model_arms
from lhc_core.importers import load
from lhc_core.runs import Run
from lhc_core.workspace import StrPath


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
            *likeness.indistinguishable_arms(run, model_rows),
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
