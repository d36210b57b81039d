"""Measure long-horizon LLM agents, and say whether the score can be believed.

The public names are listed in `__init__.pyi`. Each is imported on first use, so `import lhc_core` stays instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
