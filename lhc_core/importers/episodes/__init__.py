"""Agent logs from other harnesses, and our own runs, read as `Episodes`."""

from lhc_core.importers.episodes.loading import load_episodes

__all__ = ["load_episodes"]
