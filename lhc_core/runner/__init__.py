"""Runs jobs on models, for sweeps, agents and judges alike."""

from lhc_core.runner.identity import identify, register
from lhc_core.runner.loops import for_each, run_sync, together
from lhc_core.runner.units import LocalExecutor, Unit, connect, host, run_unit, run_units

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
