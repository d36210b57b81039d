"""Many arms at once: their means, their ranks, and whether one beats all the others."""

from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.text import counted, listed
from lhc_core.analysis import words
from lhc_core.analysis.audit.checks import design_findings
from lhc_core.analysis.comparison import compare
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.findings import Finding, as_frame
from lhc_core.analysis.result import Card, Result, records
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import (
    TASK_GAP,
    Choice,
    check_arms,
    checked_run,
    metric_of,
    names,
    retraction_line,
    scales,
    select,
    task_means,
)
from lhc_core.stats.clusters import clustered_mean
from lhc_core.stats.intervals import check_level
from lhc_core.stats.verdict import DIRECTED
from lhc_core.store.attempts import Attempts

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
    run: Attempts,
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
    metric = metric_of(metric)
    rows, by_arm = select(run, gap=gap, category=category, metric=metric), ["arm", *keys]
    tasks = dict(list(task_means(rows, metric, by_arm).groupby(by_arm)))
    counts = {key: (len(own), int(own.isna().sum())) for key, own in rows.groupby(by_arm)[metric]}
    splits = list(rows[keys].drop_duplicates().itertuples(index=False, name=None)) if keys else [()]
    table = []
    for (arm, scale), split in product(scales(run, metric).items(), splits):
        own = tasks.get((arm, *split), {"mean": [], "cluster": []})
        found = clustered_mean(own["mean"], own["cluster"], bounds=scale)
        table.append((arm, *split, *found[:3], len(own["mean"]), *counts.get((arm, *split), (0, 0))))
    return pd.DataFrame(table, columns=[*by_arm, "mean", "low", "high", "tasks", "responses", "unscored"])


def ranks(
    run: Attempts,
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
    cells that some other arm lacks, and `confounds` lists the critical findings that touch the arm. An arm without
    a score here comes last, with no rank.
    """
    run, metric = checked_run(run, judge), metric_of(metric)
    check_level(level)
    asked = select(run, arms=arms, gap=gap, category=category, metric=metric)
    cells = asked.pivot_table(index=TASK_GAP, columns="arm", values=metric)
    entrants = [arm for arm in dict.fromkeys(names(arms) or run.identities) if arm in cells]
    shared = cells.dropna()
    if len(entrants) < 2 or shared.empty:
        problem = "no task and gap is scored for every arm" if entrants[1:] else "fewer than two arms have scores"
        raise LhcError(problem, field="arms", remedy="Choose two or more arms that ran the same tasks and gaps.")
    everywhere = asked[asked["arm"].isin(entrants)].groupby(TASK_GAP)["arm"].transform("nunique") == len(entrants)
    rows = asked.loc[everywhere.index[everywhere]]  # unanswered cells too, for the check on non-answers
    scores, pairs = Scores.of(run, rows, metric), list(combinations(entrants, 2))
    common, each = scores.shared_by(entrants), 1 - (1 - level) / len(pairs)
    beaten_by, beats = ({arm: list[str]() for arm in entrants} for _ in range(2))
    for a, b in pairs:
        outcome = Contrast(common, a, b, level=each).outcome
        if outcome in DIRECTED and outcome == Contrast(scores, a, b, level=each).outcome:
            winner, loser = (a, b) if outcome == "better" else (b, a)
            beats[winner].append(loser)
            beaten_by[loser].append(winner)
    critical = [finding for finding in design_findings(run, rows) if finding.critical]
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
            "confounds": [sorted({f.code for f in critical if arm in f.arms}) for arm in entrants],
        }
    )
    unranked = [arm for arm in dict.fromkeys(names(arms) or run.identities) if arm not in entrants]
    table = table.sort_values("rank", kind="stable").set_index("arm")
    table = table.reindex([*table.index, *unranked]).fillna({"tasks": 0, "left_out": 0})
    whole = {**dict.fromkeys(("rank", "best_rank", "worst_rank"), "Int64"), "tasks": int, "left_out": int}
    return table.astype(whole).reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class Standing(Result):
    """Whether `arm` beats every other arm. `table` has a row per rival."""

    arm: str
    beats_all: bool
    sentence: str = field()
    table: pd.DataFrame = field()
    findings: pd.DataFrame = field(default_factory=lambda: as_frame([]))

    @property
    def card(self) -> Card:
        won = (self.table["verdict"] == "better").sum()
        headline = f"{self.arm} is measurably better than {won} of {counted(len(self.table), 'other arm')}"
        return Card.of(headline, self.findings, "Compare it with its closest rival: lhc.compare.")

    def to_dict(self) -> dict[str, Any]:
        return {"arm": self.arm, "beats_all": self.beats_all, "sentence": self.sentence, "table": records(self.table)}

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.table.drop(columns='sentence').round(3).to_string(index=False)}"


def beats_all(
    run: Attempts,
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
    check_arms(run, arm)
    others = [other for other in dict.fromkeys(names(rivals) or run.identities) if other != arm]
    if not others:
        raise LhcError(f"there is no arm to set against {arm!r}", field="rivals", remedy="Load another arm.")
    rows = select(run, arms=[arm, *others], gap=gap, category=category, task=task, metric=metric)
    met = set(rows[["arm", *TASK_GAP]].merge(rows.loc[rows["arm"] == arm, TASK_GAP].drop_duplicates())["arm"])
    results, caveats, found = [], [], dict[Finding, None]()
    for rival in others:
        record = {"verdict": "inconclusive", "sentence": f"{arm} and {rival} share no task and gap.", "n": 0}
        signs = pd.Series(dtype=float)
        if rival in met:
            result = compare(run, arm, rival, gap=gap, category=category, task=task, metric=metric)
            record, signs = result.to_dict(), result.tasks["delta"]
            found |= dict.fromkeys(result.confounds)
            said = [text for text in result.caveats if text != retraction_line(run, [arm, rival])]
            if result.verdict == "better" and said:
                caveats.append(f"Against {rival}: {' '.join(said)}")
        tally = {"ahead": (signs > 0).sum(), "tied": (signs == 0).sum(), "behind": (signs < 0).sum()}
        numbers = {name: record.get(key) for name, key in _STANDING_NUMBERS.items()}
        results.append(
            {"rival": rival, **numbers, "tasks": record["n"], **tally} | {k: record[k] for k in ("verdict", "sentence")}
        )
    table = pd.DataFrame(results).astype(dict.fromkeys(_STANDING_NUMBERS, float))
    won = bool((table["verdict"] == "better").all())
    groups = table.groupby("verdict", sort=False)["rival"]
    parts = "; ".join(f"{_AGAINST[verdict]} {listed(group)}" for verdict, group in groups)
    claim = "beats every other arm" if won else "is not shown to beat every other arm"
    sentence = f"{arm} {claim} (scored by {words.judges(run, rows)}): it is {parts}."
    lines = [retraction_line(run, [arm, *others]), sentence, *(caveats if won else [])]
    return Standing(arm, won, " ".join(filter(None, lines)), table, as_frame(found))
