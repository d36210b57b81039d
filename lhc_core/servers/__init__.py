"""Model servers that the workbench starts and stops itself. Only the `child` package imports torch or mlx."""

from lhc_core.servers.adapter_check import check_adapter
from lhc_core.servers.identity import describe, window
from lhc_core.servers.process import Server, serve
from lhc_core.servers.tokens import count_tokens

__all__ = ["Server", "check_adapter", "count_tokens", "describe", "serve", "window"]
