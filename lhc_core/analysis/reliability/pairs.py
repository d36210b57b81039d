"""One arm against another on the tasks that both ran: the effect of a scaffold, and rank inversions."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.analysis.reliability.lengths import Buckets
from lhc_core.analysis.reliability.rates import (
    ESTIMATE,
    MissingInput,
    cells,
    clustered_mean,
    require_scored,
    task_table,
    too_few,
)
from lhc_core.stats.intervals import Interval

_INVERSION = ["arm", "other", "ahead_on", "lead", "lead_low", "lead_high", "behind_on", "lag", "lag_low", "lag_high"]


def scaffold_pairs(outcomes: pd.DataFrame) -> list[tuple[str, str]]:
    """Arms of one model with different scaffolds, the later against the earlier."""
    arms = outcomes.dropna(subset=["model", "scaffold"]).drop_duplicates("arm")[["arm", "model", "scaffold"]]
    pairs = combinations(arms.itertuples(), 2)
    return [(b.arm, a.arm) for a, b in pairs if a.model == b.model and a.scaffold != b.scaffold]


def paired_effects(
    outcomes: pd.DataFrame, pairs: Sequence[Sequence[str]] | None = None, *, buckets: Buckets | None = None
) -> pd.DataFrame:
    """For each (arm, other): arm - other in pass@1 and in GDS, task by task; over all tasks, then in each bucket."""
    arms = list(outcomes["arm"].unique())
    for pair in pairs or ():
        if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
            raise LhcError(f"is {pair!r}", field="compare", remedy="Name two different arms, like ['notes', 'react'].")
        for name in pair:
            if name not in arms:
                raise LhcError(f"{name!r} is not an arm", field="compare", remedy=suggest(name, arms))
    if not (pairs := pairs or scaffold_pairs(outcomes) or ([(arms[1], arms[0])] if len(arms) == 2 else [])):
        raise MissingInput(
            "no two arms have one `model` and different values of `scaffold`",
            remedy="Name two arms to compare." if len(arms) > 1 else "Load the log of a second arm.",
        )
    parts = [("all", outcomes), *(buckets.outcomes.groupby("bucket", observed=True) if buckets else ())]
    rows = []
    for bucket, part in parts if len(parts) > 2 else parts[:1]:
        for metric, column in (("pass@1", "rate"), ("gds", "gds")):
            wide = _by_task(part, column, arms)
            for a, b in pairs if metric == "pass@1" or wide.notna().any(axis=None) else ():
                delta = _difference(wide, a, b, different_tasks(outcomes, a, b))
                verdict = "better" if delta.low > 0 else "worse" if delta.high < 0 else "no clear difference"
                note = (too_few(delta.n) or verdict) if delta.n else "no task in common"
                rows.append({"arm": a, "other": b, "metric": metric, "bucket": bucket, **cells(delta), "note": note})
    table = pd.DataFrame(rows, columns=["arm", "other", "metric", "bucket", *ESTIMATE, "note"])
    return table.sort_values(
        ["arm", "other", "metric"], ascending=[True, True, False], kind="stable", ignore_index=True
    )


def rank_inversions(buckets: Buckets) -> pd.DataFrame:
    """Each pair of arms whose order in pass@1 differs between two buckets. It is `clear` when both gaps exclude 0."""
    arms = list(buckets.outcomes["arm"].unique())
    if len(arms) < 2 or buckets.outcomes["bucket"].nunique() < 2:
        raise MissingInput("ranks need two arms and two buckets", remedy="Load a second arm, or set edges=.")
    require_scored(buckets.outcomes)
    wide = {name: _by_task(part, "rate", arms) for name, part in buckets.outcomes.groupby("bucket", observed=True)}
    rows, compared = [], False
    for a, b in combinations(arms, 2):
        unlike = different_tasks(buckets.outcomes, a, b)
        gaps = {name: _difference(table, a, b, unlike) for name, table in wide.items()}
        for (shorter, one), (longer, two) in combinations(gaps.items(), 2):
            compared |= bool(one.n and two.n)
            if one.estimate * two.estimate < -1e-18:
                names, lead, lag = ((a, b), one, two) if one.estimate > 0 else ((b, a), _negated(one), _negated(two))
                note = too_few(one.n, two.n) or ("clear" if lead.low > 0 > lag.high else "could be chance")
                rows.append((*names, shorter, *lead[:3], longer, *lag[:3], note))
    if not compared:
        raise MissingInput("no two arms ran the same tasks in two buckets", remedy="Run the arms on the same tasks.")
    return pd.DataFrame(rows, columns=[*_INVERSION, "note"])


def different_tasks(outcomes: pd.DataFrame, a: str, b: str) -> list[str]:
    """Task ids that both arms have, for tasks whose content differs."""
    if "task_hash" not in outcomes:
        return []
    versions = outcomes[outcomes["arm"].isin([a, b])].groupby("task")["task_hash"].nunique()
    return list(versions.index[versions > 1])


def _by_task(outcomes: pd.DataFrame, column: str, arms: list[str]) -> pd.DataFrame:
    if outcomes["task"].isna().all():
        raise MissingInput(
            "arms are compared task by task, and these episodes have no task ids",
            remedy="Name the field that holds them, like columns={'task': 'ticket_id'}.",
        )
    tasks = task_table(outcomes, ["arm"])
    tasks["_cluster"] = tasks.groupby("task")["_cluster"].transform("first")
    return tasks.pivot(index=["task", "_cluster"], columns="arm", values=column).reindex(columns=arms)


def _difference(wide: pd.DataFrame, a: str, b: str, unlike: list[str]) -> Interval:
    """Its `n` counts base tasks: one task at several levels is no more evidence than one task."""
    gaps = (wide[a] - wide[b])[~wide.index.isin(unlike, level="task")].dropna()
    return clustered_mean(gaps, gaps.index.get_level_values("_cluster"), bounds=(-1, 1))


def _negated(gap: Interval) -> Interval:
    return Interval(-gap.estimate, -gap.high, -gap.low, gap.n)
