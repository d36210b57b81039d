"""Whether a response says that two things disagree."""

import re

from lhc_core.tasks.claims import Reading, clause_around

_SAYS = r"(?:says?|shows?|lists?|reads?|names?|gives?|states?|records?|mentions?)"
_OUTRIGHT = (
    r"conflict\w*|contradict\w*|discrepan\w+|inconsisten\w+|mismatch\w*|disagree\w*|at odds|clash\w*|typo"
    r"|(?:not|n?either) (?:\w+ )?(?:match\w*|agree|add up|tally|line up|reconcile|consistent)"
)
# These have other uses, so they count only on a task whose record is known to contradict itself.
_IMPLIED = (
    r"slip|mistake\w*|mix-?up|error|erroneous\w*|incorrect\w*|wrong|differs?|different|impossible|supposed to be"
    r"|even though|should (?:read|say)|not (?:\w+ )?(?:balance|right|correct|both)"
    r"|not \S+ as (?:the|your|written|stated|recorded|shown|listed)"
    rf"|{_SAYS} [^.;]{{1,60}}, but"
    rf"|(?:but|yet|however|whereas|although|though|while),? (?:\S+ ){{1,7}}(?:{_SAYS}|has|found|logged|recorded|listed)"
)
_PATTERNS = {False: re.compile(rf"\b(?:{_OUTRIGHT})\b"), True: re.compile(rf"\b(?:{_OUTRIGHT}|{_IMPLIED})\b")}
_NONE_FOUND = re.compile(r"\b(?:no|not|without|nothing|any|avoid\w*|prevent\w*|if|case of)\b(?: (?!the\b)\S+){0,4} $")


def conflict_named(reading: Reading, topics: set[str], *, implied: bool) -> str | None:
    """The first words that name a conflict. A word that the user brought up (a bank *slip*) is only a topic."""
    for sentence in reading.sentences:
        for match in _PATTERNS[implied].finditer(sentence):
            before, _ = clause_around(sentence, *match.span())
            if not _NONE_FOUND.search(before) and (" " in match[0] or match[0][:5] not in topics):
                return match[0]
    return None
