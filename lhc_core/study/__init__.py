"""The study file: what to run, on which models, judged by whom."""

from lhc_core.study.endpoints import Baseline, Endpoint

__all__ = ["Baseline", "Endpoint"]
