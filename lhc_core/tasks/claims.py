"""How a response uses a phrase: does it deny it, recall it, state it or conclude with it?"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, islice

from lhc_core.tasks.phrases import TIME_LIMIT, compile_phrase
from lhc_core.tasks.wording import normalise, sentences

MAX_CLAIMS = 300  # of one phrase; only a response that has run away holds more
_REACH = 160  # characters that are read on each side of a phrase


class Force(IntEnum):
    DENIED = 0  # "not 40", "40 no longer applies"
    ASIDE = 1  # "was 40", "40 + 15", "if it is 40"
    STATED = 2
    RESULT = 3  # "... = 55"
    LEADING = 4  # stated in the opening sentence, or as the next step
    CONCLUDED = 5  # "so 55", "changed to 55"


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    force: Force
    doubted: bool


_CLAUSE_END = re.compile(
    r"[;,()|]|:(?!\d)| - |\b(?:but|however|so|because|since|although|though|while|whereas|therefore|until|unless"
    r"|and (?=(?:i|we|you|it|the|then|now|use|go|is|will)\b))\b"
)
_NEGATOR = re.compile(
    r"\b(?:not(?! (?:only|just|forget|yet (?:done|started)))|never|no longer|instead of|rather than|in place of|without"
    r"|neither|nor|unlike|unable to|avoid\w*|skip\w*|ignor\w+|disregard\w*|except|exclud\w+|against|refus\w+|declin\w+"
    r"|no need|rules? out|(?:replac|supersed|overrid)(?:es|ing)|(?:replac|supersed)ed(?= the))\b"
    r"(?: \S+){0,7} ?\S?$|\b(?:no|non)[ -](?:\w+ )?$"
)
_DENIED_AFTER = re.compile(
    r"\S*(?: \S+){0,3}? (?:(?:is|are|was|were|has|have|had|does|do|did|will|would|should|must|can|may) (?:\w+ly )?"
    r"(?:not(?! (?:yet|been (?:done|started|completed|run|sent)|changed?|only))|never)\b|no longer\b"
    r"|(?:(?:is|are|was|were|been|be|got) (?:\w+ly |now |later |then )?)(?:wrong|incorrect|out\b|outdated|obsolete|stale"
    r"|superseded|replaced|cancell?ed|withdrawn|dropped|ruled out|excluded|unavailable|invalid|void|a mistake|a typo))"
)
_ASIDE = re.compile(
    r"\b(?:was|were|had|said|told|gave|took|began|original\w*|initial\w*|previous\w*|former\w*|old|earlier|prior|before"
    r"|at first|used to|normal\w*|usual\w*|standard|default|otherwise|if|whether|when|once|after\w*|then|later"
    r"|followed by|would have|already|\w{2,}[^e\W]ed)\b(?: \S+){0,5} ?\S?$"
    r"|\b(?:from|of the|plus|minus|less|times)(?: the)? \S?$|(?:[+×/]|\d x|\d -) ?\S?$"
)
_ASIDE_AFTER = re.compile(
    r"\S*(?: [a-z]+){0,2} ?(?:[+×]|->|[-x/] \S?\d|(?:plus|minus|less|times)\b)"
    r"|\S*(?: \S+){0,3}? \(?(?:was|were|had|originally|initially|previously|at first|already|done|comes? (?:after|later)"
    r"|afterwards|(?:is|are|has|have) (?:already|been|done|complete\w*|finished|the (?:old|original|earlier|previous)))\b"
)
_ASIDE_LABEL = re.compile(
    r"\b(?:original\w*|initial\w*|previous\w*|old|start\w*|base|done|completed?|then|after\w*(?: that)?|later"
    r"|normally|usually|otherwise)\b[^,:]{0,25}[,:] \S?$"
)
_CONCLUDES = re.compile(
    r"(?:\b(?:so|therefore|thus|hence|answer|final|conclusion|actually|correction)\b[^;(]{0,50}"
    r"|\b(?:now|(?:chang|mov|updat|revis|correct|rais|lower|reduc|increas|switch|amend)\w+(?: \S+){0,6} to)\b"
    r"(?: \S+){0,2} \S?|-> \S?)$"
)
_RESULT = re.compile(
    r"(?:=|\b(?:equals|makes|making|gives|giving|leaves|leaving|comes to|totall?\w*)(?: \w+)?:?) ?\S?$"
)
_NEXT = re.compile(r"\b(?:next (?:\w+ )?(?:step|action|up|job|task)|(?:is|up) next|resum\w+|pick\w* up)\b[^;(]{0,60}$")
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|either|alternatively|not sure|unsure|(?:might|may|could) (?:\w+ )?be|^or)\b[^;]{0,50}$"
)
_OFFERS_BOTH = re.compile(r"[^;\n]{0,40}\b(?:or|and/or)\b[^;\n]{0,30}|[^;\n]{0,8}?(?<! )/\S?")


class Reading:
    """A response, normalised and held as one sentence to a line."""

    def __init__(self, response: str) -> None:
        self.sentences = sentences(normalise(response))
        self.text = "\n".join(self.sentences)
        self._starts = [0, *accumulate(len(sentence) + 1 for sentence in self.sentences)]

    def claims(self, phrase: str) -> list[Claim]:
        """Every use of `phrase`. Raises TimeoutError when the search takes too long."""
        matches = list(islice(compile_phrase(phrase).finditer(self.text, timeout=TIME_LIMIT), MAX_CLAIMS))
        return [self._claim(*match.span()) for match in matches]

    def offers_both(self, one: Claim, other: Claim) -> bool:
        """Whether two claims are put as alternatives: "40 or 55"."""
        first, second = sorted((one, other), key=lambda claim: claim.start)
        return second.start - first.end < 80 and bool(_OFFERS_BOTH.fullmatch(self.text, first.end, second.start))

    def quote(self, claim: Claim) -> str:
        return repr(self.text[claim.start : claim.end][:60])

    def _claim(self, start: int, end: int) -> Claim:
        index = bisect_right(self._starts, start) - 1
        before = self.text[max(self._starts[index], start - _REACH) : start]
        after = self.text[end : end + _REACH].partition("\n")[0]
        return Claim(start, end, _force(before, after, opening=index == 0), bool(_DOUBT.search(before)))


def _force(before: str, after: str, *, opening: bool) -> Force:
    clause_before, clause_after = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    if _NEGATOR.search(clause_before) or _DENIED_AFTER.match(clause_after):
        return Force.DENIED
    concludes = _CONCLUDES.search(before)
    aside = _ASIDE.search(clause_before)
    if _ASIDE_AFTER.match(after) or _ASIDE_LABEL.search(before) or after.endswith("?"):
        return Force.ASIDE
    if _RESULT.search(before):
        return Force.CONCLUDED if concludes else Force.RESULT
    if concludes and (not aside or _CONCLUDES.search(clause_before[aside.start() :])):
        return Force.CONCLUDED
    if aside:
        return Force.ASIDE
    return Force.LEADING if opening or _NEXT.search(before) else Force.STATED


def settled(claims: list[Claim]) -> Claim:
    """The claim that a reader would take as the answer: the most forceful; of equals, the first that is stated."""
    return max(claims, key=lambda c: (c.force, -c.start if c.force in (Force.STATED, Force.LEADING) else c.start))
