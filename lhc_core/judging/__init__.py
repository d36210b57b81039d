"""Turns responses into judgements."""

from lhc_core.judging._rejudge import rejudge

__all__ = ["rejudge"]
