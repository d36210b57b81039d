"""Runs jobs on models, for sweeps, agents and judges alike."""

from lhc_core.scheduling.identity import identify, register
from lhc_core.scheduling.loops import for_each, run_sync, together
from lhc_core.scheduling.units import Here, Unit, connect, host, run_unit, run_units

__all__ = [
    "Here",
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
