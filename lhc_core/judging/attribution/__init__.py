"""Why an episode failed, and at which step: by a model judge, or by rules that name only what the log proves."""

from lhc_core.judging.attribution.attributing import attribute
from lhc_core.judging.attribution.prompt import CATEGORIES
from lhc_core.judging.attribution.results import Attributions, read_attributions

__all__ = ["CATEGORIES", "Attributions", "attribute", "read_attributions"]
