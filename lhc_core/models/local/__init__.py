"""Model servers that the workbench starts and stops itself. Only the `child` package imports torch or mlx."""

from lhc_core.models.local.identity import cautions, count_tokens, describe, window
from lhc_core.models.local.process import Server, check_adapter, serve

__all__ = ["Server", "cautions", "check_adapter", "count_tokens", "describe", "serve", "window"]
