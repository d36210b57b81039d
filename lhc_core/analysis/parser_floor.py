"""The parser floor: what each model scores beside a program that only reads the task's recorded state."""

import pandas as pd

from lhc_core.analysis.contrast import FEWEST_TASKS, task_means
from lhc_core.analysis.selection import score_bounds, select
from lhc_core.analysis.settings import model_arms
from lhc_core.generation import parser_baseline
from lhc_core.judging import rules
from lhc_core.stats.intervals import mean_interval
from lhc_core.store.run import Run

COLUMNS = ["category", "arm", "mean", "parser", "delta", "low", "high", "tasks", "standing"]


def parser_floor(run: Run, *, gap: str | None = None) -> pd.DataFrame:
    """A row per model and category on which the parser scores at all. Empty when the parser's scores cannot be had.

    The parser never reads the gap, so its score on a task stands for every gap. Where the run has no parser arm but
    was scored by the rules judge, the parser is run and judged here.
    """
    floor = _parser_scores(run)
    least, most = score_bounds(run.scores, "score")
    rows = select(run, gap=gap)
    rows = rows[rows["arm"].isin(model_arms(run)) & rows["task"].isin(floor.index) & (rows["status"] == "ok")]
    records = []
    for (category, arm), own in rows.groupby(["category", "arm"], sort=False):
        means = task_means(own, "score")
        if floor[means.index].max() > least:
            found = mean_interval(means - floor[means.index], bounds=(least - most, most - least))
            standing = "above" if found.low > 0 else "below" if found.high < 0 else "not measurably different"
            if found.n < FEWEST_TASKS and standing != "not measurably different":
                standing = "inconclusive"  # so few tasks may all agree by chance
            records.append((category, arm, means.mean(), floor[means.index].mean(), *found, standing))
    return pd.DataFrame(records, columns=COLUMNS)


def _parser_scores(run: Run) -> pd.Series:
    scored = run.scores[run.scores["status"] == "ok"]
    is_model = scored["arm"].isin(model_arms(run))
    judges = set(scored.loc[is_model, "judge"])
    if len(own := scored[~is_model & scored["judge"].isin(judges)]):
        return task_means(own, "score")
    grades = {
        task.id: rules.grade(task, parser_baseline.answer([turn.model_dump() for turn in task.setup]))
        for task in (run.tasks.values() if judges == {"rules"} else ())
    }
    return pd.Series({id_: g.correctness + g.meta_awareness for id_, g in grades.items() if g}, dtype=float)
