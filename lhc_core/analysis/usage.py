"""What two arms spent on the same tasks: tokens, cost, steps and time."""

import numpy as np
import pandas as pd

from lhc_core.analysis.contrast import Contrast
from lhc_core.analysis.scores import Scores
from lhc_core.runner.spending import cost
from lhc_core.store.attempts import Attempts
from lhc_core.study.endpoints import Price

MEASURES = {
    "prompt_tokens": "prompt tokens",
    "completion_tokens": "completion tokens",
    "cost": "cost",
    "steps": "steps",
    "tool_calls": "tool calls",
    "latency": "latency (s)",
}
_READINGS = {"better": "higher", "worse": "lower"}
_COLUMNS = ["measure", "mean_a", "mean_b", "delta", "low", "high", "change", "tasks", "verdict"]


def paired_usage(run: Attempts, rows: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
    """A row for each measure that both arms record: `a` minus `b` per attempt, over the tasks on which both record it.

    `rows` is the attempts to count. A request that failed is not one of them. `change` is `delta` as a share of `b`.
    """
    rows, table = rows[rows["status"] != "error"], []
    spent = rows.reindex(columns=[*MEASURES, "seconds"]).astype(object).apply(pd.to_numeric, errors="coerce")
    spent = spent.astype(float).where(lambda values: np.isfinite(values) & (values >= 0))
    spent = spent.fillna({"latency": spent["seconds"], "cost": _priced(run, rows, spent)})
    if spent["steps"].max() <= 1 and not spent["tool_calls"].any():  # single responses
        spent[["steps", "tool_calls"]] = np.nan
    for name, heading in MEASURES.items():
        if spent[name].max() > 0:
            scales = dict.fromkeys((a, b), (0.0, float(spent[name].max())))
            contrast = Contrast(Scores(run, rows.assign(spent=spent[name]), "spent", scales), a, b)
            if len(tasks := contrast.tasks):
                means, verdict = tasks[["a", "b"]].mean(), _READINGS.get(contrast.reading, contrast.reading)
                change = contrast.found.estimate / means["b"] if means["b"] else np.nan
                found = contrast.found[:3]
                if not tasks["delta"].any():  # a count has no upper bound, from which to size an interval of ties
                    found, verdict = (0.0, np.nan, np.nan), "equal on every task"
                table.append((heading, *means, *found, change, len(tasks), verdict))
    return pd.DataFrame(table, columns=_COLUMNS)


def _priced(run: Attempts, rows: pd.DataFrame, spent: pd.DataFrame) -> pd.Series:
    """Our own runs store tokens, and their study each arm's price."""
    costs = pd.Series(np.nan, rows.index)
    for source in run.sources:
        arms = source.sessions[-1].get("study", {}).get("arms", {}) if source.sessions else {}
        for arm, own in spent[rows["source"] == source.label].groupby(rows["arm"]):
            if price := arms.get(run.original_name(str(arm)), {}).get("price"):
                costs[own.index] = cost(Price(**price), own["prompt_tokens"], own["completion_tokens"])
    return costs
