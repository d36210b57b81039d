"""Which rows of a run a question is about, and what scale their scores are on."""

from collections.abc import Iterable, Sequence

import pandas as pd

from lhc_core.errors import LhcError, suggest
from lhc_core.records import retractions
from lhc_core.runs.model import METRICS, Run
from lhc_core.stats.intervals import Bounds

Choice = str | Sequence[str] | None
LHC_SCALE, UNIT_SCALE = (0.0, 2.0), (0.0, 1.0)


def names(choice: Choice) -> list[str]:
    return [] if choice is None else list(choice) if pd.api.types.is_list_like(choice) else [choice]  # type: ignore[list-item]


def checked_run(run: Run, judge: str | None = None) -> Run:
    if not isinstance(run, Run):
        raise LhcError(f"is a {type(run).__name__}, not a Run", field="run", remedy="Pass what lhc.load returns.")
    return run.judged_by(judge)


def check_arm(run: Run, name: str) -> None:
    if isinstance(name, str) and name in run.arms:
        return
    if namesakes := [arm for arm in run.arms if arm.startswith(f"{name}@")]:
        problem = f"{name!r} names {len(namesakes)} arms that are not known to be the same"
        raise LhcError(problem, field="arm", remedy=f"Choose from: {', '.join(namesakes)}.")
    raise LhcError(f"{name!r} is not in this run", field="arm", remedy=suggest(name, run.arms))


def select(
    run: Run,
    *,
    arms: Choice = None,
    gap: Choice = None,
    category: Choice = None,
    task: Choice = None,
    metric: str = "score",
) -> pd.DataFrame:
    """The rows of `run.scores` for these arms, gaps, categories and tasks. None is all of them."""
    if metric not in METRICS:
        raise LhcError(f"{metric!r} is not a metric", field="metric", remedy=suggest(metric, METRICS))
    rows = run.scores
    for arm in names(arms):
        check_arm(run, arm)
    for column, choice in {"gap": gap, "category": category, "task": task}.items():
        if choice is not None:
            known = list(dict.fromkeys([*run.scores[column].unique(), *run.missing.get(column, ())]))
            for name in names(choice) or [""]:
                if name not in known:
                    raise LhcError(f"{name!r} is not in this run", field=column, remedy=suggest(name, known))
            rows = rows[rows[column].isin(names(choice))]
    rows = rows if arms is None else rows[rows["arm"].isin(names(arms))]
    if rows[metric].isna().all() and rows["score"].notna().any():
        raise LhcError(f"{metric} is not recorded for these arms", field="metric", remedy='Use metric="score".')
    return rows


def score_bounds(rows: pd.DataFrame, metric: str) -> Bounds:
    """The least and most that a score could be. A table does not say, so its own values have to."""
    scores = rows["score"].dropna()
    if metric != "score" or scores.empty:
        return LHC_SCALE if metric == "score" else UNIT_SCALE
    low, high = min(0.0, float(scores.min())), max(0.0, float(scores.max()))
    if low < 0 or high > 2:
        return low, high
    return LHC_SCALE if high > 1 or rows["meta_awareness"].notna().any() else UNIT_SCALE


def scale_of(run: Run, arms: Iterable[str], metric: str) -> Bounds:
    """The bounds of these arms' scores, as shown by all the scores in their sources."""
    rows = run.scores[["arm", "source", *METRICS]]
    return score_bounds(rows[rows["source"].isin(rows.loc[rows["arm"].isin(list(arms)), "source"].unique())], metric)


def retraction_line(run: Run, arms: Iterable[str]) -> str | None:
    """What has to be said first about these arms, if a source of theirs was retracted."""
    if not any(source.retractions for source in run.sources):
        return None
    used = set(run.responses.loc[run.responses["arm"].isin(list(arms)), "source"])
    return " ".join(retractions.line(s.label, r) for s in run.sources if s.label in used for r in s.retractions) or None
