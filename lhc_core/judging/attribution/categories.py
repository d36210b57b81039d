"""The kinds of failure. The seven names are HORIZON's (Wang et al., arXiv:2604.11978); the definitions are ours."""

import re
from collections.abc import Mapping, Sequence

from lhc_core._util.errors import LhcError

CATEGORIES = {
    "environment disturbance": "something outside the agent changed or broke, and it did not notice or read it wrongly",
    "instruction": "the request was unclear or contradictory, or the agent misunderstood some of it",
    "planning error": "the agent chose the wrong steps or the wrong order, went round in circles, or quit too soon",
    "false assumption": "the agent treated a guess as a fact, without checking it",
    "history error accumulation": "a small early mistake went uncorrected, and later steps relied on it",
    "catastrophic forgetting": "the agent broke a rule or requirement that it could still see",
    "memory limitation": "the agent needed something that was no longer in its context",
}
UNATTRIBUTED = "unattributed"

Categories = Mapping[str, str] | Sequence[str] | None


def fold(name: object) -> str:
    """Equal for one name, whatever its case and punctuation."""
    return re.sub(r"[\W_]+", " ", str(name).casefold()).strip()


def checked(given: Categories) -> dict[str, str]:
    """The user's own categories, as names with definitions or as names alone; or else the seven."""
    if given is None:
        return CATEGORIES
    remedy = "Give two or more distinct names, like {'wrong tool': 'what it means', 'gave up': 'what it means'}."
    if not isinstance(given, Mapping | list | tuple):
        raise LhcError(f"is {given!r}", field="categories", remedy=remedy)
    pairs = list(given.items()) if isinstance(given, Mapping) else [(name, "") for name in given]
    folded = {fold(name) for name, _ in pairs} - {"", UNATTRIBUTED}
    if len(folded) < max(2, len(pairs)) or not all(isinstance(text, str) for pair in pairs for text in pair):
        problem = f"has too few names, or one that is blank, repeated, not text or {UNATTRIBUTED!r}"
        raise LhcError(problem, field="categories", remedy=remedy)
    return dict(pairs)
