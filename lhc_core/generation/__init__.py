"""Asks the arms of a coherence study, and stores what they say."""

from lhc_core.generation.estimate import dry_run
from lhc_core.generation.sweeping import sweep

__all__ = ["dry_run", "sweep"]
