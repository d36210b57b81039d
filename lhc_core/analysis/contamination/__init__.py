"""Whether a suite's tasks, or tasks made from them, are in a model's training data."""

from lhc_core.analysis.contamination.scan import overlap

__all__ = ["overlap"]
