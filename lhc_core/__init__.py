"""Measure long-horizon LLM agents, and say whether the score can be believed.

The public names are listed in `__init__.pyi`. Each is imported on first use, so `import lhc_core` stays instant.
"""

import lazy_loader

from lhc_core import _moved

_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    return _moved.moved_module(f"{__name__}.{name}") or _public(name)
