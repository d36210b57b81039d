"""Other programs' results: `discovery` finds files, `formats` reads them, and `merging` joins the sources."""

from lhc_core.importers.loading import load

__all__ = ["load"]
