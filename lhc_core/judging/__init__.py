"""Turns responses into judgements."""

from lhc_core.judging.again import rejudge

__all__ = ["rejudge"]
