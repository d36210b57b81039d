"""Which rows a question is about: those asked for, their scale, and the gap and arms to take when none is named."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.settings import model_arms
from lhc_core.stats.intervals import Bounds
from lhc_core.store import retractions
from lhc_core.store.run import METRICS, Run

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


_HARDEST_FIRST = ("current", "neutral", "placeholder", "none")


def main_gap(rows: pd.DataFrame) -> str | None:
    """Among the gaps that the most arms have, the one that matters most."""
    arms = rows.groupby("gap", sort=False)["arm"].nunique()
    widest = list(arms.index[arms == arms.max()])
    return next((gap for gap in (*_HARDEST_FIRST, *widest) if gap in widest), None)


def shared_scores(run: Run, arms: Collection[str]) -> pd.DataFrame:
    """The scored responses of these arms, to the prompts that are scored for every one of them."""
    rows = run.scores[run.scores["arm"].isin(arms) & (run.scores["status"] == "ok")]
    return rows[rows.groupby(["task", "gap"])["arm"].transform("nunique") == max(len(arms), 2)]


def choose_pair(
    run: Run, candidate: str | None = None, base: str | None = None, *, without: Collection[str] = ()
) -> tuple[str, str] | None:
    """A candidate and its base, from what is recorded and never from the scores. None if there are not two arms.

    Two arms of one model come first; the candidate is the one with an adapter, or else the later one.
    """
    for given in (candidate, base):
        if given is not None:
            check_arm(run, given)
    if candidate is not None and base is not None:
        return candidate, base
    arms = [arm for arm in run.arms if arm in (candidate, base, *model_arms(run)) and arm not in without]
    pairs = [pair for first, second in combinations(arms, 2) for pair in ((second, first), (first, second))]

    def fit(pair: tuple[str, str]) -> tuple[bool, ...]:
        tuned, plain = (run.arms[arm] for arm in pair)
        models = [str(identity.get("model") or "").casefold() for identity in (tuned, plain)]
        return (
            bool(models[0]) and models[0] == models[1],
            not plain.get("adapter"),
            bool(tuned.get("adapter")),
            tuned.get("provider") == plain.get("provider"),
            "base" in pair[1].casefold(),
            pair[1].casefold() in models[1],  # an arm named after its model is the plain one
        )

    return max((p for p in pairs if candidate in (None, p[0]) and base in (None, p[1])), key=fit, default=None)
