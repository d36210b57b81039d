"""The study file: what to run, on which models, judged by whom."""

from lhc_core.study.base import BaseStudy, Budget
from lhc_core.study.coherence import Study
from lhc_core.study.endpoints import Baseline, Endpoint

__all__ = ["BaseStudy", "Baseline", "Budget", "Endpoint", "Study"]
