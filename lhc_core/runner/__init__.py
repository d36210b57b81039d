"""Runs jobs on models, for sweeps, agents and judges alike."""

from lhc_core.runner.preflight import identify, register
from lhc_core.runner.units import LocalExecutor, Unit, connect, for_each, host, run_sync, run_unit, run_units, together

__all__ = [
    "LocalExecutor",
    "Unit",
    "connect",
    "for_each",
    "host",
    "identify",
    "register",
    "run_sync",
    "run_unit",
    "run_units",
    "together",
]
