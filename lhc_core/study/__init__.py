"""The study file: what to run, on which models, judged by whom."""

from lhc_core.study.endpoints import Baseline, Endpoint
from lhc_core.study.studies import AgentStudy, BaseStudy, Budget, Study

__all__ = ["AgentStudy", "BaseStudy", "Baseline", "Budget", "Endpoint", "Study"]
