"""Decision plans: what follows from a result, by rules that were written down before it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
