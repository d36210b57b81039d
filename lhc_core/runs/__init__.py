"""The store, and a run as read from it."""

from lhc_core.runs.folder import read_run
from lhc_core.runs.model import Identity, Run, Source

__all__ = ["Identity", "Run", "Source", "read_run"]
