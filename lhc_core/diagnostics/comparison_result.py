"""What `lhc.compare` returns."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lhc_core.diagnostics.findings import Finding
from lhc_core.stats import power

_NUMBERS = ("delta", "low", "high", "mean_a", "mean_b", "sd", "detectable", "margin")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Arm `a` minus arm `b`, paired over `n` tasks. With fewer than two tasks, `low` and `high` are NaN."""

    a: str
    b: str
    metric: str
    gaps: tuple[str, ...]  # those that were paired
    judge: str
    interval: str
    level: float
    delta: float
    low: float
    high: float
    n: int
    mean_a: float  # both means are over the paired tasks and gaps, so they differ by `delta`
    mean_b: float
    sd: float  # of the per-task differences, as used for power
    detectable: float  # the smallest true difference that n tasks find with 80% power
    margin: float | None
    verdict: str  # better | worse | equivalent | not_measurably_different | inconclusive | confounded
    sentence: str  # the verdict with its caveats
    caveats: tuple[str, ...]
    confounds: tuple[Finding, ...]
    tasks: pd.DataFrame  # task, category, a, b, delta
    unpaired: pd.DataFrame  # task, gap, lacking (the arms without a score there)

    def power(self, effect: float) -> float:
        """The chance that a study of this size finds a true difference of `effect`."""
        return power.power(effect, sd=self.sd, n=self.n, alpha=1 - self.level)

    def tasks_needed(self, effect: float) -> int | None:
        """How many tasks like these find a true difference of `effect` with 80% power."""
        return power.tasks_needed(effect, sd=self.sd, alpha=1 - self.level)

    def to_dict(self) -> dict[str, Any]:
        """All but the two tables, as JSON values. A number that is not known is None."""
        plain = ("a", "b", "metric", "judge", "interval", "level", "n", "verdict", "sentence")
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        return {
            **{name: getattr(self, name) for name in plain},
            **{name: None if value is None or math.isnan(value) else value for name, value in numbers.items()},
            "gaps": list(self.gaps),
            "caveats": list(self.caveats),
            "confounds": [{"code": finding.code, "severity": finding.severity} for finding in self.confounds],
        }

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return textwrap.fill(self.sentence, 100, break_on_hyphens=False, break_long_words=False)
