"""Headline figures: the analyses that `lhc verify` may call, their results as JSON, and how two results differ."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from lhc_core._moved import RENAMED
from lhc_core._util.workspace import shown
from lhc_core.journal.summary import clip

# Far below any digit that is shown, and far above what another processor or BLAS changes.
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9


def plain(value: Any) -> Any:
    """`value` as strict JSON: a frame becomes a list of rows, and a missing number null. Raises TypeError otherwise."""
    if isinstance(value, pd.Series):
        value = value.to_frame()
    if isinstance(value, pd.DataFrame):
        labelled = any(value.index.names) or not pd.api.types.is_integer_dtype(value.index)
        frame = value.reset_index(allow_duplicates=True) if labelled else value
        return [plain(dict(zip(frame.columns, row, strict=True))) for row in frame.itertuples(index=False, name=None)]
    for method in ("to_dict", "_asdict"):
        if hasattr(value, method):
            return plain(getattr(value, method)())
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {" ".join(map(str, k)) if isinstance(k, tuple) else str(k): plain(v) for k, v in value.items()}
    if isinstance(value, list | tuple | range | set | frozenset):
        return [plain(item) for item in (sorted(value, key=str) if isinstance(value, set | frozenset) else value)]
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Path):
        return shown(value)
    if isinstance(value, str | date):
        return str(value)
    if isinstance(value, int):
        return value
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


class Difference(NamedTuple):
    where: str
    was: Any
    now: Any

    @property
    def is_wording(self) -> bool:
        """Both are prose. A decision is not, in however many words."""
        prose = all(isinstance(text, str) and len(text.split()) > 3 for text in (self.was, self.now))
        return prose and not self.is_decision

    @property
    def is_decision(self) -> bool:
        return bool(re.search(r"(action|verdict|status)s?(\[\d+])?$", self.where))

    def values(self, width: int) -> list[str]:
        return [f"{v:.7g}" if isinstance(v, float) else clip(repr(v), width) for v in (self.was, self.now)]

    def __str__(self) -> str:
        was, now = self.values(1000)
        return f"{self.where} was {was}, and is now {now}"


def differences(was: Any, now: Any, where: str) -> Iterator[Difference]:
    """Where `now` departs from `was`. A key that only `now` has is no difference: later versions may report more."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key, value in was.items():
            yield from differences(value, now.get(key, "(absent)"), f"{where}.{key}")
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            yield Difference(f"the length of {where}", len(was), len(now))
        for index, (old, new) in enumerate(zip(was, now, strict=False)):
            yield from differences(old, new, f"{where}[{index}]")
    elif {type(was), type(now)} <= {int, float}:
        if not math.isclose(was, now, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE):
            yield Difference(where, was, now)
    elif was != now or type(was) is not type(now):
        yield Difference(where, was, now)


class Analysis(NamedTuple):
    module: str  # in lhc_core.analysis
    method: int  # its version: raise it whenever the same input may give another figure
    kept: str = ""  # a pattern of the places in its figure that every version computes alike from one run folder


# An entry can come from a stranger, so it names one of these or none. Each only reads its arguments.
ANALYSES = {
    "attribution_accuracy": Analysis("failure_report", 2),
    "attribution_agreement": Analysis("failure_report", 3),
    "audit": Analysis("audit.checks", 2),
    "audit_episodes": Analysis("reliability.lengths", 2),
    "beats_all": Analysis("ranking", 2),
    "break_levels": Analysis("horizon", 2),
    "carry_over": Analysis("carry_over", 1),
    "checkpoints": Analysis("checkpoints", 1),
    "compare": Analysis("comparison", 2, r"\.(delta|mean_a|mean_b)"),
    "decay": Analysis("decay", 1),
    "decide": Analysis("gates.verdicts", 2),
    "failure_report": Analysis("failure_report", 2),
    "failure_shares": Analysis("causes", 2),
    "fitted_horizons": Analysis("horizon", 1),
    "flip_report": Analysis("flip_report", 2),
    "flips": Analysis("flips", 3),
    "floor_report": Analysis("sensitivity", 1),
    "horizon_leaderboard": Analysis("horizon", 2),
    "horizon_report": Analysis("horizon_report", 2),
    "judge_agreement": Analysis("judge_panel", 2),
    "judge_checks": Analysis("flip_report", 1),
    "judge_stability": Analysis("judge_panel", 2),
    "label_agreement": Analysis("judge_labels", 3),
    "label_report": Analysis("label_report", 1),
    "leaderboard": Analysis("ranking", 2, r"\[\d+]\.mean"),
    "matched_inference": Analysis("matched", 1),
    "overlap": Analysis("contamination", 2),
    "parser_floor": Analysis("parser_floor", 2),
    "pass_at_k": Analysis("reliability.rates", 2),
    "pass_hat_k": Analysis("reliability.rates", 2),
    "power_report": Analysis("sensitivity", 1),
    "ranks": Analysis("ranking", 2),
    "read_answers": Analysis("questions", 1),
    "regression_report": Analysis("regression", 1),
    "reliability_report": Analysis("reliability.report", 2, r"\.tables\.pass@1\[\d+]\.estimate"),
    "repeat_summary": Analysis("replication", 2),
    "replication_report": Analysis("replication_report", 1),
    "rerun_differences": Analysis("replication", 2),
    "success_by_level": Analysis("horizon", 2, r"\[\d+]\.success"),
    "sweep_summary": Analysis("sweep_summary", 1),
    "decompose": Analysis("decomposition", 2),
    "time_horizon": Analysis("time_horizons", 1),
    "trial_spread": Analysis("replication", 2),
    "verdict_by_judge": Analysis("judge_panel", 2),
}
LOADERS = {"load": "lhc_core.importers", "load_episodes": "lhc_core.importers.episodes"}


def analysis(name: str) -> Callable[..., Any] | None:
    name = RENAMED.get(name, name)
    return getattr(import_module(f"lhc_core.analysis.{ANALYSES[name].module}"), name) if name in ANALYSES else None


def listing(name: str) -> Analysis:
    if (found := ANALYSES.get(RENAMED.get(name, name))) is None:
        raise ValueError(f"{name!r} is not an analysis that this version may call")
    return found


def loader(name: str) -> Callable[..., Any]:
    return getattr(import_module(LOADERS[name]), name)
