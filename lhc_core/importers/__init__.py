"""Readers of other programs' results, and the merging of runs."""

from lhc_core.importers.loading import load

__all__ = ["load"]
