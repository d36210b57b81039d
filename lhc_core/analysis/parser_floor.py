"""The parser floor: what each model scores beside a program that only reads the task's recorded state."""

import pandas as pd

from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import scales, select, task_means
from lhc_core.analysis.settings import model_arms
from lhc_core.generation import parser_baseline
from lhc_core.judging import rules
from lhc_core.store.run import Run

COLUMNS = ["category", "arm", "mean", "parser", "delta", "low", "high", "tasks", "standing"]
_PARSER = "(the parser)"
_STANDINGS = {"better": "above", "worse": "below"}


def parser_floor(run: Run, *, gap: str | None = None) -> pd.DataFrame:
    """A row per model and category on which the parser scores at all. Empty when the parser's scores cannot be had.

    The parser never reads the gap, so its score on a task stands for every gap. Where the run has no parser arm but
    was scored by the rules judge, the parser is run and judged here.
    """
    rows = select(run, gap=gap)
    rows = rows[rows["arm"].isin(model_arms(run)) & (rows["status"] == "ok")]
    rows = rows.assign(floor=rows["task"].map(_parser_scores(run)).astype(float)).dropna(subset="floor")
    records, scale = [], scales(run, "score")
    for (category, arm), own in rows.groupby(["category", "arm"], sort=False):
        if own["floor"].max() > scale[arm][0]:
            both = pd.concat([own, own.assign(arm=_PARSER, score=own["floor"])])
            pair = Contrast(Scores(run, both, "score", dict.fromkeys((arm, _PARSER), scale[arm])), arm, _PARSER)
            standing = _STANDINGS.get(pair.reading, pair.reading.replace("_", " "))
            records.append((category, arm, *pair.tasks[["a", "b"]].mean(), *pair.found[:3], len(pair.tasks), standing))
    return pd.DataFrame(records, columns=COLUMNS)


def _parser_scores(run: Run) -> pd.Series:
    scored = run.attempts.query("status == 'ok'")
    is_model = scored["arm"].isin(model_arms(run))
    judges = set(scored.loc[is_model, "judge"])
    if len(own := scored[~is_model & scored["judge"].isin(judges)]):
        return task_means(own, "score").set_index("task")["mean"]
    grades = {
        task.id: rules.grade(task, parser_baseline.answer([turn.model_dump() for turn in task.setup]))
        for task in (run.tasks.values() if judges == {"rules"} else ())
    }
    return pd.Series({id_: g.correctness + g.meta_awareness for id_, g in grades.items() if g}, dtype=float)
