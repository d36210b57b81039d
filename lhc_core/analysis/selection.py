"""Which rows a question is about: those asked for, their scale, and the gap and arms to take when none is named."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations, permutations
from typing import Any, TypeVar

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.settings import model_arms
from lhc_core.stats.intervals import Bounds
from lhc_core.store.attempts import METRICS, Attempts, on_gap
from lhc_core.store.locks import main_lock, main_roles
from lhc_core.tasks.gaps import hardness

Choice = str | Sequence[str] | None
TASK_GAP = ["task", "gap"]
LHC_SCALE, UNIT_SCALE = (0.0, 2.0), (0.0, 1.0)
_ROLES = ("candidate", "base")
A = TypeVar("A", bound=Attempts)


def names(choice: Choice) -> list[str]:
    return [] if choice is None else list(choice) if pd.api.types.is_list_like(choice) else [choice]  # type: ignore[list-item]


def checked_run(run: A, judge: str | None = None) -> A:
    if not isinstance(run, Attempts):
        problem = f"is a {type(run).__name__}, not a Run or Episodes"
        raise LhcError(problem, field="run", remedy="Pass what lhc.load returns.")
    return run.judged_by(judge)


def check_arms(run: Attempts, *arms: str | None) -> None:
    known = run.identities
    for name in arms:
        if name is None or (isinstance(name, str) and name in known):
            continue
        if namesakes := [arm for arm in known if run.original_name(arm) == name]:
            problem = f"{name!r} names {len(namesakes)} arms that are not known to be the same"
            raise LhcError(problem, field="arm", remedy=f"Choose from: {', '.join(namesakes)}.")
        raise LhcError(f"{name!r} is not in this run", field="arm", remedy=suggest(name, known))


def metric_of(name: str) -> str:
    """The attempt table's column for a metric. An episode's success is its correctness."""
    if name not in (known := [*METRICS, "gds", "success"]):
        raise LhcError(f"{name!r} is not a metric", field="metric", remedy=suggest(name, known))
    return "correctness" if name == "success" else name


def headline_metric(rows: pd.DataFrame) -> str:
    """Correctness, wherever every score comes with it."""
    return "correctness" if (rows["correctness"].notna() | rows["score"].isna()).all() else "score"


def select(
    run: Attempts,
    *,
    arms: Choice = None,
    gap: Choice = None,
    category: Choice = None,
    task: Choice = None,
    metric: str = "score",
) -> pd.DataFrame:
    """The rows of the attempt table for these arms, gaps, categories and tasks. None is all of them."""
    rows = every = run.attempts
    metric = metric_of(metric)
    check_arms(run, *names(arms))
    for column, choice in {"gap": gap, "category": category, "task": task}.items():
        if choice is not None:
            modes = every["gap_mode"].unique() if column == "gap" else ()
            known = list(dict.fromkeys([*every[column].unique(), *modes, *run.missing.get(column, ())]))
            for name in names(choice) or [""]:
                if name not in known:
                    raise LhcError(f"{name!r} is not in this run", field=column, remedy=suggest(name, known))
            rows = rows[on_gap(rows, *names(choice)) if column == "gap" else rows[column].isin(names(choice))]
    rows = rows if arms is None else rows[rows["arm"].isin(names(arms))]
    if rows[metric].isna().all() and rows["score"].notna().any():
        raise LhcError(f"{metric} is not recorded for these arms", field="metric", remedy='Use metric="score".')
    return rows


def scales(run: Attempts, metric: str) -> dict[str, Bounds]:
    """The least and most that each arm could score. A table does not say, so the values in its sources have to."""
    if metric != "score":
        return dict.fromkeys(run.identities, UNIT_SCALE)
    rows = run.attempts
    stated = {name: tuple(known["scale"]) for name, known in run.judges.items() if "scale" in known}
    if stated and len(own := {stated.get(name) for name in rows["judge"].dropna().unique()}) == 1 and None not in own:
        return dict.fromkeys(run.identities, own.pop())  # type: ignore[return-value]
    sources = rows.groupby("source", dropna=False).agg(
        low=("score", "min"), high=("score", "max"), judged=("meta_awareness", "count")
    )
    used = rows[["arm", "source"]].drop_duplicates().join(sources, on="source")
    seen = used.groupby("arm").agg({"low": "min", "high": "max", "judged": "sum"}).reindex(list(run.identities))

    def scale(low: float, high: float, judged: float) -> Bounds:
        if low < 0 or high > 2:
            return min(0.0, low), max(0.0, high)
        return UNIT_SCALE if high <= 1 and not judged else LHC_SCALE

    return {arm: scale(*values) for arm, *values in seen.itertuples()}


def retraction_line(run: Attempts, arms: Iterable[str]) -> str | None:
    return " ".join(run.retraction_lines(arms)) or None


def task_means(rows: pd.DataFrame, metric: str, by: Sequence[str] = ()) -> pd.DataFrame:
    """The mean of each task (within `by`) and its cluster. A gap with more trials does not weigh more."""
    keys = list(dict.fromkeys([*by, "task"]))
    cells = rows.groupby(list(dict.fromkeys([*keys, "gap"]))).agg(mean=(metric, "mean"), cluster=("cluster", "first"))
    return cells.dropna(subset="mean").groupby(keys).agg({"mean": "mean", "cluster": "first"}).reset_index()


def main_gap(rows: pd.DataFrame) -> str | None:
    """Among the gaps that the most arms have, the one that matters most; of several lengths, the longest."""
    if rows["gap"].nunique() < 2:
        return next(iter(rows["gap"]), None)
    rows = rows[["arm", "gap", "gap_mode", "gap_tokens"]]
    arms = rows.groupby("gap", sort=False)["arm"].nunique()
    widest = rows[rows["gap"].isin(arms.index[arms == arms.max()])].drop_duplicates("gap")
    longest = widest.sort_values("gap_tokens", kind="stable").groupby("gap_mode")["gap"].last()
    return longest[min(widest["gap_mode"], key=hardness)] if len(widest) else None


def main_mode(rows: pd.DataFrame) -> str | None:
    """The mode of `main_gap`, which takes in all its lengths."""
    return next(iter(rows.loc[rows["gap"] == main_gap(rows), "gap_mode"]), None)


def shared_scores(run: Attempts, arms: Collection[str]) -> pd.DataFrame:
    """The scored responses of these arms, to the prompts that are scored for every one of them."""
    rows = run.attempts.query("status == 'ok'")
    rows = rows[rows["arm"].isin(arms)]
    return rows[rows.groupby(["task", "gap"])["arm"].transform("nunique") == max(len(arms), 2)]


def choose_pair(
    run: Attempts, candidate: str | None = None, base: str | None = None, *, without: Collection[str] = ()
) -> tuple[str, str] | None:
    """A candidate and its base, never from the scores: the lock's, or else by the study's order. None without two arms.

    Results that come from no one study have no order. There two arms of one model come first, and the later is the
    candidate.
    """
    check_arms(run, candidate, base)
    arms = {arm: known for arm, known in run.identities.items() if arm in (candidate, base, *model_arms(run))}
    studies = [session["study"] for source in run.sources for session in source.sessions if "study" in session]
    if lock := main_lock(run):
        named = dict(zip(_ROLES, map(lock["roles"].get, main_roles(lock["roles"])), strict=False))
    else:
        named = next((study["stopping"] for study in studies if "stopping" in study), {})
    if any(len(study["arms"].keys() & arms.keys()) > 1 for study in studies):
        return first_pair(arms, candidate, base, without=without, named=named)

    def alike(pair: tuple[str, str]) -> tuple[bool, ...]:
        tuned, plain = (arms[arm] for arm in pair)
        models = [str(identity.get("model") or "").casefold() for identity in (tuned, plain)]
        return (
            bool(models[0]) and models[0] == models[1],
            not plain.get("adapter"),
            bool(tuned.get("adapter")),
            tuned.get("provider") == plain.get("provider"),
            "base" in pair[1].casefold(),
            pair[1].casefold() in models[1],  # an arm named after its model is the plain one
        )

    later_first = [pair for first, second in combinations(arms, 2) for pair in ((second, first), (first, second))]
    return _best(later_first, candidate, base, without, lambda pair: (*_as_named(pair, named), *alike(pair)))


def first_pair(
    arms: Mapping[str, Mapping[str, Any]],
    candidate: str | None = None,
    base: str | None = None,
    *,
    without: Collection[str] = (),
    named: Mapping[str, Any],
) -> tuple[str, str] | None:
    """A study's first arm and its second, unless roles are `named`, or an arm's name or adapter says which it is."""

    def evident(pair: tuple[str, str]) -> tuple[bool, ...]:
        tuned, plain = (arms[arm].get("adapter") for arm in pair)
        by_name = pair[1].casefold() == "base", pair[0].casefold() in ("tuned", "candidate")
        return *_as_named(pair, named), *by_name, bool(tuned and not plain)

    return _best(permutations(arms, 2), candidate, base, without, evident)


def _as_named(pair: tuple[str, str], named: Mapping[str, Any]) -> list[bool]:
    return [arm == named.get(role) for role, arm in zip(_ROLES, pair, strict=True)]


def _best(
    pairs: Iterable[tuple[str, str]],
    candidate: str | None,
    base: str | None,
    without: Collection[str],
    fit: Callable[[tuple[str, str]], tuple[bool, ...]],
) -> tuple[str, str] | None:
    if candidate is not None and base is not None:
        return candidate, base
    free = (pair for pair in pairs if candidate in (None, pair[0]) and base in (None, pair[1]))
    return max((pair for pair in free if not {*pair} & {*without}), key=fit, default=None)
