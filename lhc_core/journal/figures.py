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
        return prose and not re.search(r"(action|verdict|status)s?(\[\d+])?$", self.where)

    def __str__(self) -> str:
        was, now = (f"{v:.7g}" if isinstance(v, float) else repr(v)[:1000] for v in (self.was, self.now))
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


# An entry can come from a stranger, so it names one of these or none. Each only reads its arguments.
ANALYSES = {
    "audit": "lhc_core.analysis.audit.checks",
    "audit_episodes": "lhc_core.analysis.audit.episodes",
    "beats_all": "lhc_core.analysis.ranking",
    "break_levels": "lhc_core.analysis.horizon",
    "compare": "lhc_core.analysis.comparison",
    "decide": "lhc_core.analysis.gates.verdicts",
    "failure_shares": "lhc_core.analysis.causes",
    "flips": "lhc_core.analysis.flips",
    "horizon_leaderboard": "lhc_core.analysis.horizon",
    "judge_agreement": "lhc_core.analysis.judge_panel",
    "judge_stability": "lhc_core.analysis.judge_panel",
    "label_agreement": "lhc_core.analysis.judge_labels",
    "leaderboard": "lhc_core.analysis.ranking",
    "overlap": "lhc_core.analysis.contamination",
    "parser_floor": "lhc_core.analysis.parser_floor",
    "pass_at_k": "lhc_core.analysis.reliability.rates",
    "pass_hat_k": "lhc_core.analysis.reliability.rates",
    "ranks": "lhc_core.analysis.ranking",
    "reliability_report": "lhc_core.analysis.reliability.report",
    "repeat_summary": "lhc_core.analysis.replication",
    "rerun_differences": "lhc_core.analysis.replication",
    "success_by_level": "lhc_core.analysis.horizon",
    "decompose": "lhc_core.analysis.decomposition",
    "trial_spread": "lhc_core.analysis.replication",
    "verdict_by_judge": "lhc_core.analysis.judge_panel",
}
LOADERS = {"load": "lhc_core.importers", "load_episodes": "lhc_core.importers.episodes"}


def analysis(name: str) -> Callable[..., Any] | None:
    name = RENAMED.get(name, name)
    return getattr(import_module(ANALYSES[name]), name) if name in ANALYSES else None


def loader(name: str) -> Callable[..., Any]:
    return getattr(import_module(LOADERS[name]), name)
