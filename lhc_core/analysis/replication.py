"""How an arm's trials differ: in text, by server process, and in score, by task and trial."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from lhc_core.analysis.audit.inference import differing_settings, severity_of
from lhc_core.analysis.audit.repeats import decoding, repeats_of, telling_texts
from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.decomposition import reruns_of
from lhc_core.analysis.scores import Scores
from lhc_core.analysis.selection import select
from lhc_core.analysis.settings import model_arms
from lhc_core.store.attempts import Attempts

_SPREAD = ["arm", "gap", "tasks", "trials", "mean", "trial_sd", "flips", "var_task", "var_trial", "var_residual"]
_REPEATS = ["arm", "decoding", "protocol", "prompts", "identical", "responses", "effective_n", "repeating"]


def repeat_summary(run: Attempts) -> pd.DataFrame:
    """A row per model whose trials have text to compare.

    same_process and across_processes are the shares of pairs of trials with identical text, short answers aside.
    They are missing where the run has no such pair, or does not say which process answered.
    """
    records = []
    for arm in model_arms(run):
        rows = select(run, arms=arm)
        if (seen := repeats_of(rows)).cells:
            process = _processes(run, arm, rows)
            texts = telling_texts(rows).assign(process=process).dropna(subset="process")
            keys = (["gap", "task", *more] for more in ([], ["text"], ["process"], ["process", "text"]))
            pairs, agreeing, pairs_within, agreeing_within = (_pairs(texts, key) for key in keys)
            head = (arm, decoding(run.identities[arm]), _protocol(rows, process), seen.cells, seen.identical)
            shares = _share(agreeing_within, pairs_within), _share(agreeing - agreeing_within, pairs - pairs_within)
            records.append((*head, seen.responses, seen.distinct, seen.found, seen.agreement, *shares))
    return pd.DataFrame(records, columns=[*_REPEATS, "same_text", "same_process", "across_processes"])


def _processes(run: Attempts, arm: str, rows: pd.DataFrame) -> pd.Series:
    restarted = (run.identities[arm].get("server") or {}).get(
        "fresh_server_restart_per_trial"
    )  # as LHC's scorecards say it
    return rows["process"].fillna(rows["trial"].astype(str)) if restarted else rows["process"]


def _protocol(rows: pd.DataFrame, process: pd.Series) -> str:
    cells = rows.assign(process=process)[~rows["status"].isin(["no_answer", "error"])].groupby(["gap", "task"])[
        "process"
    ]
    if cells.count().sum() < cells.size().sum():
        return "not recorded"
    distinct = cells.nunique()
    return "restarted" if distinct.equals(cells.size()) else "one process" if distinct.max() == 1 else "mixed"


def _pairs(rows: pd.DataFrame, keys: list[str]) -> int:
    sizes = rows.groupby(keys).size()
    return int((sizes * (sizes - 1) // 2).sum())


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan


def _grids(run: Attempts) -> dict[tuple[str, str], pd.DataFrame]:
    """The scores of each model and gap, tasks by trials, wherever there are two trials or more."""
    scores = select(run, arms=model_arms(run)).query("status == 'ok'")
    groups = scores.groupby(["arm", "gap"], sort=False)
    return {
        key: rows.pivot(index="task", columns="trial", values="score")
        for key, rows in groups
        if rows["trial"].nunique() > 1
    }


def trial_means(run: Attempts) -> pd.DataFrame:
    """arm, gap, trial and mean, over the tasks that are scored in every trial."""
    records = [(*key, *item) for key, grid in _grids(run).items() for item in grid.dropna().mean().dropna().items()]
    return pd.DataFrame(records, columns=["arm", "gap", "trial", "mean"])


def trial_spread(run: Attempts) -> pd.DataFrame:
    """A row per model and gap, over the tasks that are scored in every trial.

    trial_sd is the SD of the trials' means, and flips counts the tasks whose score differs between trials. The three
    variances are those of a two-way random-effects analysis (method of moments, cut at 0): between tasks, between
    whole trials, and what is left, which is sampling noise.
    """
    records = []
    for key, grid in _grids(run).items():
        values = grid.dropna().to_numpy()
        if len(values):
            flips = int((np.ptp(values, axis=1) > 0).sum())
            spread = values.mean(), values.mean(axis=0).std(ddof=1)
            records.append((*key, *values.shape, *spread, flips, *_components(values)))
    return pd.DataFrame(records, columns=_SPREAD)


def _components(values: np.ndarray) -> tuple[float, float, float]:
    tasks, trials = values.shape
    if tasks < 2:
        return math.nan, math.nan, math.nan
    by_task, by_trial = values.mean(axis=1), values.mean(axis=0)
    residual = ((values - by_task[:, None] - by_trial + values.mean()) ** 2).sum() / ((tasks - 1) * (trials - 1))
    return max(by_task.var(ddof=1) - residual / trials, 0), max(by_trial.var(ddof=1) - residual / tasks, 0), residual


def flipping_tasks(run: Attempts) -> pd.DataFrame:
    """arm, gap, task and its scores by trial, for each task whose score differs between trials; widest first."""
    records = [
        (*key, task, float(np.nanmax(row) - np.nanmin(row)), " ".join("-" if np.isnan(x) else f"{x:g}" for x in row))
        for key, grid in _grids(run).items()
        for task, row in zip(grid.index, grid.to_numpy(), strict=True)
    ]
    table = pd.DataFrame(records, columns=["arm", "gap", "task", "range", "scores"])
    return table[table["range"] > 0].sort_values("range", ascending=False, kind="stable", ignore_index=True)


def rerun_differences(run: Attempts) -> pd.DataFrame:
    """A row per pair of arms that are two runs of one model, with no critical difference recorded between them.

    same_text is the share of the first's answers that the second also gave, to the same prompt.
    """
    records, reruns = [], {arm: reruns_of(run, arm) for arm in model_arms(run)}
    for a, b in combinations(reruns, 2):
        if b not in reruns[a]:
            continue
        rows = select(run, arms=[a, b])
        if any(severity_of(name) == "grave" for name in differing_settings(run, rows)):
            continue
        first, second = (rows[rows["arm"] == arm] for arm in (a, b))
        pair = Contrast(Scores.of(run, rows, "score"), a, b)
        ours, theirs = (side[["task", "gap", "response"]].dropna().to_numpy().tolist() for side in (first, second))
        asked, said = {(task, gap) for task, gap, _ in theirs}, set(map(tuple, theirs))
        same = [(task, gap, text) in said for task, gap, text in ours if (task, gap) in asked]
        records.append((a, b, *pair.found[:3], len(pair.tasks), _share(sum(same), len(same))))
    return pd.DataFrame(records, columns=["a", "b", "delta", "low", "high", "tasks", "same_text"])
