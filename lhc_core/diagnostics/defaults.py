"""What to look at when the user has not said: which gap, and which two arms."""

from collections.abc import Collection
from itertools import combinations

import pandas as pd

from lhc_core.diagnostics.selection import check_arm
from lhc_core.diagnostics.settings import model_arms
from lhc_core.runs import Run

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
