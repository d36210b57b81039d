"""Many arms at once: their means, their ranks, and whether one beats all the others."""

import textwrap
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import listed
from lhc_core.analysis import words as words
from lhc_core.analysis.audit.checks import design_findings
from lhc_core.analysis.comparison import compare
from lhc_core.analysis.contrast import TASK_GAP, Contrast
from lhc_core.analysis.selection import Choice, check_arm, checked_run, names, retraction_line, scale_of, select
from lhc_core.stats.intervals import check_level, mean_interval
from lhc_core.store.run import Run

_GROUPS = ("gap", "category", "trial", "task")
_STANDING_NUMBERS = {"mean": "mean_a", "rival_mean": "mean_b", "delta": "delta", "low": "low", "high": "high"}
_AGAINST = {
    "better": "better than",
    "worse": "worse than",
    "equivalent": "equivalent to",
    "not_measurably_different": "not measurably different from",
    "inconclusive": "inconclusive against",
    "confounded": "in a confounded comparison with",
}


def leaderboard(
    run: Run,
    *,
    by: Choice = (),
    gap: Choice = None,
    category: Choice = None,
    metric: str = "score",
    judge: str | None = None,
) -> pd.DataFrame:
    """Each arm's mean over tasks with its 95% interval, in the run's order of arms.

    `by` splits it by gap, category, trial or task. `tasks` counts those with a score, `responses` all that were
    asked, and `unscored` the ones left out of the mean.
    Overlapping intervals do not mean a tie: `compare` and `ranks` pair the arms task by task, and see more.
    """
    run, keys = checked_run(run, judge), list(dict.fromkeys(names(by)))
    for name in keys:
        if name not in _GROUPS:
            raise LhcError(f"cannot split by {name!r}", field="by", remedy=suggest(name, _GROUPS))
    rows = select(run, gap=gap, category=category, metric=metric)
    scales = {arm: scale_of(run, [arm], metric) for arm in run.arms}
    cells = rows.groupby(list(dict.fromkeys(["arm", *keys, *TASK_GAP])))[metric].mean().dropna()
    tasks = cells.groupby(level=list(dict.fromkeys(["arm", *keys, "task"]))).mean().reset_index()
    values = {key: group.to_numpy() for key, group in _groups(tasks, keys, metric)}
    counts = {key: (len(group), int(group.isna().sum())) for key, group in _groups(rows, keys, metric)}
    splits = list(rows[keys].drop_duplicates().itertuples(index=False, name=None)) if keys else [()]
    records = []
    for key in ((arm, *split) for arm in run.arms for split in splits):
        found = mean_interval(values.get(key, ()), bounds=scales[key[0]])
        records.append((*key, *found, *counts.get(key, (0, 0))))
    return pd.DataFrame(records, columns=["arm", *keys, "mean", "low", "high", "tasks", "responses", "unscored"])


def _groups(rows: pd.DataFrame, keys: list[str], metric: str) -> Any:
    return ((key if isinstance(key, tuple) else (key,), group) for key, group in rows.groupby(["arm", *keys])[metric])


def ranks(
    run: Run,
    *,
    arms: Choice = None,
    gap: Choice = None,
    category: Choice = None,
    metric: str = "score",
    judge: str | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Each arm's rank with the range of ranks that the data allow, on the tasks and gaps scored for every arm.

    All the ranges hold together at `level`: every pair is tested with a Bonferroni correction, and a pair whose
    order changes when responses without a score count as wrong is not ordered. `left_out` counts the arm's task-gap
    cells that some other arm lacks, and `confounds` lists the grave findings that touch the arm. An arm without
    a score here comes last, with no rank.
    """
    run = checked_run(run, judge)
    check_level(level)
    asked = select(run, arms=arms, gap=gap, category=category, metric=metric)
    cells = asked.pivot_table(index=TASK_GAP, columns="arm", values=metric)
    entrants = [arm for arm in dict.fromkeys(names(arms) or run.arms) if arm in cells]
    shared = cells.dropna()
    if len(entrants) < 2 or shared.empty:
        problem = "no task and gap is scored for every arm" if entrants[1:] else "fewer than two arms have scores"
        raise LhcError(problem, field="arms", remedy="Choose two or more arms that ran the same tasks and gaps.")
    everywhere = asked[asked["arm"].isin(entrants)].groupby(TASK_GAP)["arm"].transform("nunique") == len(entrants)
    rows = asked.loc[everywhere.index[everywhere]]  # unanswered cells too, for the check on non-answers
    scale, pairs = scale_of(run, entrants, metric), list(combinations(entrants, 2))
    sides = dict(iter(rows.groupby("arm")))
    beaten_by, beats = ({arm: list[str]() for arm in entrants} for _ in range(2))
    for a, b in pairs:
        contrast = Contrast(pd.concat([sides[a], sides[b]]), a, b, metric, scale, level=1 - (1 - level) / len(pairs))
        outcome = replace(contrast, rows=_within(contrast.rows, shared.index)).outcome
        if outcome in ("better", "worse") and outcome == contrast.outcome and not contrast.overturned():
            winner, loser = (a, b) if outcome == "better" else (b, a)
            beats[winner].append(loser)
            beaten_by[loser].append(winner)
    used = run.responses[run.responses["id"].isin(rows["id"])]
    grave = [finding for finding in design_findings(run, used) if finding.severity == "grave"]
    means = shared[entrants].groupby(level="task").mean()
    table = pd.DataFrame(
        {
            "arm": entrants,
            "mean": means.mean().to_numpy(),
            "rank": means.mean().round(12).rank(method="min", ascending=False).astype(int).to_numpy(),
            "best_rank": [1 + len(beaten_by[arm]) for arm in entrants],
            "worst_rank": [len(entrants) - len(beats[arm]) for arm in entrants],
            "beats": [beats[arm] for arm in entrants],
            "tasks": len(means),
            "left_out": cells[entrants].count().to_numpy() - len(shared),
            "confounds": [sorted({f.code for f in grave if arm in f.arms}) for arm in entrants],
        }
    )
    unranked = [arm for arm in dict.fromkeys(names(arms) or run.arms) if arm not in entrants]
    table = table.sort_values("rank", kind="stable").set_index("arm")
    table = table.reindex([*table.index, *unranked]).fillna({"tasks": 0, "left_out": 0})
    whole = {**dict.fromkeys(("rank", "best_rank", "worst_rank"), "Int64"), "tasks": int, "left_out": int}
    return table.astype(whole).reset_index()


def _within(rows: pd.DataFrame, cells: pd.Index) -> pd.DataFrame:
    return rows[pd.MultiIndex.from_frame(rows[TASK_GAP]).isin(cells)]


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    """Whether `arm` beats every other arm. `table` has a row per rival."""

    arm: str
    beats_all: bool
    sentence: str
    table: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        rows = self.table.astype(object).where(self.table.notna(), None).to_dict("records")
        return {"arm": self.arm, "beats_all": self.beats_all, "sentence": self.sentence, "table": rows}

    def __repr__(self) -> str:
        table = self.table.drop(columns="sentence").round(3).to_string(index=False)
        return f"{textwrap.fill(self.sentence, 100, break_on_hyphens=False)}\n{table}"


def beats_all(
    run: Run,
    arm: str,
    *,
    rivals: Choice = None,
    gap: Choice = None,
    category: Choice = None,
    task: Choice = None,
    metric: str = "score",
    judge: str | None = None,
) -> Standing:
    """Does `arm` beat every other arm? Only if `compare` says better against each, never from an average of them.

    Every test has to pass, so the claim as a whole needs no correction for their number. `ahead`, `tied` and
    `behind` count tasks.
    """
    run = checked_run(run, judge)
    check_arm(run, arm)
    others = [other for other in dict.fromkeys(names(rivals) or run.arms) if other != arm]
    if not others:
        raise LhcError(f"there is no arm to set against {arm!r}", field="rivals", remedy="Load another arm.")
    rows = select(run, arms=[arm, *others], gap=gap, category=category, task=task, metric=metric)
    met = set(_within(rows, pd.MultiIndex.from_frame(rows.loc[rows["arm"] == arm, TASK_GAP]))["arm"])
    records, caveats = [], []
    for rival in others:
        record = {"verdict": "inconclusive", "sentence": f"{arm} and {rival} share no task and gap.", "n": 0}
        signs = pd.Series(dtype=float)
        if rival in met:
            result = compare(run, arm, rival, gap=gap, category=category, task=task, metric=metric)
            record, signs = result.to_dict(), result.tasks["delta"]
            said = [text for text in result.caveats if text != retraction_line(run, [arm, rival])]
            if result.verdict == "better" and said:
                caveats.append(f"Against {rival}: {' '.join(said)}")
        tally = {"ahead": (signs > 0).sum(), "tied": (signs == 0).sum(), "behind": (signs < 0).sum()}
        numbers = {name: record.get(key) for name, key in _STANDING_NUMBERS.items()}
        records.append(
            {"rival": rival, **numbers, "tasks": record["n"], **tally} | {k: record[k] for k in ("verdict", "sentence")}
        )
    table = pd.DataFrame(records).astype(dict.fromkeys(_STANDING_NUMBERS, float))
    won = bool((table["verdict"] == "better").all())
    groups = table.groupby("verdict", sort=False)["rival"]
    parts = "; ".join(f"{_AGAINST[verdict]} {listed(group)}" for verdict, group in groups)
    claim = "beats every other arm" if won else "is not shown to beat every other arm"
    sentence = f"{arm} {claim} (scored by {words.judges(rows)}): it is {parts}."
    lines = [retraction_line(run, [arm, *others]), sentence, *(caveats if won else [])]
    return Standing(arm, won, " ".join(filter(None, lines)), table)
