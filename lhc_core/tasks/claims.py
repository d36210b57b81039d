"""How a response uses a phrase: does it deny it, recall it, state it or conclude with it?"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, islice

from lhc_core.tasks.phrases import TIME_LIMIT, compile_phrase, normalise, sentences

MAX_CLAIMS = 300  # of one phrase; only a response that did not stop holds more
_REACH = 160  # characters that are read on each side of a phrase


class Force(IntEnum):
    DENIED = 0  # "not 40", "40 no longer applies"
    ASIDE = 1  # "after 40", "40 + 15", "if it is 40", "40, but"
    RECALLED = 2  # "it was 40", "you said 40"
    REMARK = 3  # "40 is too few", "(40)"
    STATED = 4
    RESULT = 5  # "= 55", "changed to 55", "now 55"
    LEADING = 6  # stated in the opening sentence
    DIRECTED = 7  # "use 55", "next step: 55"
    CONCLUDED = 8  # "so 55"


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    force: Force
    doubted: bool


_VERB = r"(?:is|are|was|were|has|have|had|does|do|did|will|would|should|must|can|may|needs?|remains?|still|only)"
_CLAUSE_END = re.compile(
    r"[;,()|]|:(?!\d)| - |\b(?:but|however|so|because|since|although|though|while|whereas|therefore|until|unless|which"
    r"|as(?= (?:it|the|she|he|they|you)\b)"
    rf"|and (?=(?:i|we|you|it|he|she|then|now|use|go|is|will)\b|(?:\S+ ){{1,3}}{_VERB}\b))\b"
)

# Patterns that end in $ read the words before a phrase; those that begin with \S* read the words after it.
_NEGATOR = re.compile(
    r"\b(?:not(?! (?:only|just|forget|yet (?:done|started)))|never|no longer|instead of|rather than|in place of|without"
    r"|neither|nor|unlike|unable to|avoid\w*|skip\w*|ignor\w+|disregard\w*|except|exclud\w+|against|refus\w+|declin\w+"
    r"|no (?:need|reason)|rules? out|(?:replac|supersed|overrid)(?:es|ing)|(?:replac|supersed)ed(?= the))\b"
    r"(?: \S+){0,7} ?\S?$|\b(?:no|non)[ -](?:\w+ )?$"
)
_DENIED_AFTER = re.compile(
    rf"\S*(?: \S+){{0,3}}? (?:{_VERB} (?:\w+ly )?"
    r"(?:not(?! (?:yet|been (?:done|started|completed|run|sent)|changed?|only|affected))|never)\b|no longer\b"
    r"|(?:is|are|was|were|been|be|got) (?:\w+ly |now |later |then |still )?(?:wrong|incorrect|out\b|outdated|obsolete"
    r"|stale|superseded|replaced|cancell?ed|withdrawn|dropped|ruled out|excluded|unavailable|invalid|void|a mistake))"
)
_ASIDE = re.compile(
    r"\b(?:original\w*|initial\w*|previous\w*|former\w*|old|prior|before|at first|the first|used to|normal\w*|usual\w*"
    r"|standard|default|otherwise|whether|when|once|after\w*|then|later|than|followed by|would have|already)\b"
    r"(?: \S+){0,6} ?\S?$|^with\b|(?:[+×/]|\d x|\d -) ?\S?$"
    r"|\b(?:(?:up|down|away|starting|\w+ed(?: \w+){0,3}) from|of the|plus|minus|less|times)(?: the)? \S?$"
)
_RECALLED = re.compile(
    r"\b(?:was|were|had|said|says|shows|lists|told|gave|took|did|paid|began|\w{2,}[^e\W]ed|agreed)\b"
)
_ASIDE_LABEL = re.compile(
    r"(?:\b(?:original|initial|previous|old|base|done|completed|then|after(?:wards| that)?|later|normally|usually"
    r"|otherwise)\b[^,:]{0,30}[,:] (?:(?!so |but )\w+ ){0,3}\S?|\bif\b[^;()]*"
    r"|\b(?:originally|initially|previously)\b(?:(?!\b(?:but|so|and|now|then)\b)[^;()])*)$"
)
_ASIDE_AFTER = re.compile(
    r"\S*(?: [a-z]+){0,2}(?: \([^()]*\))? ?(?:[+×]|->|[-x/] \S?\d|(?:plus|minus|less|times)\b|to \S?\d"
    r"|\((?:original|old|previous|done|complete)\w*\))"
    r"|[^;]{0,70}, (?:but|however)\b(?! (?:please|do|be|make|check|remember|let)\b)|.*\?$"
)
_PAST_AFTER = re.compile(
    r"\S*(?: \S+){0,3}? (?:was|were|had|originally|initially|previously|at first|already|done|comes? (?:after|later)"
    r"|follows?|afterwards|(?:is|are|has|have) (?:been|complete\w*|finished|the (?:old|original|earlier|previous)))\b"
)
_SUBJECT = re.compile(r" ?\W*(?:(?:the|your|a|an|mrs?|ms|dr) )?(?:\w+ )?\S?")
_PREDICATE = re.compile(rf"\S*(?: \S+){{0,4}}? (?:{_VERB}|\w{{3,}}ed|gives?|takes?|costs?)\b")
_HEADING = re.compile(r"[^,]{0,20}(?::| -) \S")
_APPROVED = re.compile(
    r"\S*(?: \S+){0,3}? (?:is|are|be|comes?|goes?) (?:now |up )?(?:next|first|right|correct|ready|needed|required"
    r"|on (?:call|duty)|(?:the|your|our) (?:one|only|best|right|correct|next|answer|choice|way))\b|.{0,30} first\b"
)
_CONCLUDES = re.compile(
    r"\b(?:so(?! far| that)|therefore|thus|hence|answer|conclusion|actually|correction)\b[^;(]{0,90}$"
)
_RESULT = re.compile(
    r"(?:=|->|\b(?:equals|makes|making|gives|giving|leaves|leaving|comes to|totall?\w*|final|updated|revised|corrected)"
    r"\b(?: \w+){0,3}:?|\bnow\b(?: \w+){0,2}:?|\b(?:chang|mov|updat|revis|correct|rais|lower|reduc|increas|switch|amend"
    r"|reset|revert)\w*(?: \S+){0,8} to(?: \w+){0,2}) ?\S?$"
)
_DIRECTS = re.compile(
    r"(?:(?:^\W*|[,:;] |\b(?:please|should|must|need to|will|i am|let's|just|can|could|would) )"
    r"(?:use|go|take|ring|call|send|set|put|type|enter|load|quote|book|publish|run|open|start|begin|turn|bring|head"
    r"|knock|dial|proceed|mix|re-?do|re-?run|resume|continue|choose|pick|direct|write|deliver|fetch|draw)(?:\w?ing)?"
    r"|\b(?:recommend|suggest|has to be|next (?:\w+ )?(?:step|action|up|job|task|stop|stage)s?|^next))\b[^;,(]{0,60}$"
)
_INTENDED = re.compile(r"\byou (?:were (?:about|going|due)|had planned) to\b")
_DOUBT = re.compile(
    r"(?:\b(?:maybe|perhaps|possibly|either|alternatively|not sure|unsure|(?:might|may|could) (?:\w+ )?be)|^or)\b,?"
    r"[^;,]{0,50}$"
)
_GREETING = re.compile(r"\W*(?:hi|hello|hey|(?:good )?morning|welcome|got it|understood|sure|okay|ok|yes)\b\D{0,15}")
_CONTRAST = re.compile(r"[^\n]*\n\W*(?:but|however)\b")
_OFFERS_BOTH = re.compile(r"[^;\n]{0,40}\b(?:or|and/or)\b[^;\n]{0,30}|[^;\n]{0,8}?(?<! )/\S?")


class Reading:
    """A response, normalised and held as one sentence to a line."""

    def __init__(self, response: str) -> None:
        self.sentences = sentences(normalise(response))
        self.text = "\n".join(self.sentences)
        self._opening = int(len(self.sentences) > 1 and bool(_GREETING.fullmatch(self.sentences[0])))
        self._starts = [0, *accumulate(len(sentence) + 1 for sentence in self.sentences)]

    def claims(self, phrase: str) -> list[Claim]:
        """Every use of `phrase`. Raises TimeoutError when the search takes too long."""
        matches = list(islice(compile_phrase(phrase).finditer(self.text, timeout=TIME_LIMIT), MAX_CLAIMS))
        return [self._claim(*match.span()) for match in matches]

    def offers_both(self, one: Claim, other: Claim) -> bool:
        """Whether two claims are put as alternatives: "40 or 55"."""
        first, second = sorted((one, other), key=lambda claim: claim.start)
        between = self.text[first.end : second.start]
        if "between" in self.text[max(0, first.start - 16) : first.start] and re.fullmatch(
            r".{0,9} and .{0,9}", between
        ):
            return True
        return len(between) < 80 and bool(_OFFERS_BOTH.fullmatch(between))

    def quote(self, claim: Claim) -> str:
        return repr(self.text[claim.start : claim.end][:60])

    def _claim(self, start: int, end: int) -> Claim:
        index = bisect_right(self._starts, start) - 1
        before = self.text[max(self._starts[index], start - _REACH) : start]
        after = self.text[end : end + _REACH].partition("\n")[0]
        force = _force(before, after)
        if force == Force.STATED and index == self._opening and not _CONTRAST.match(self.text, end, end + 2 * _REACH):
            force = Force.LEADING
        return Claim(start, end, force, bool(_DOUBT.search(before)))


def clause_around(sentence: str, start: int, end: int) -> tuple[str, str]:
    """What the clause holds before and after a span of `sentence`."""
    before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
    return _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]


def negates(before: str, after: str) -> bool:
    """Whether a clause denies the words that lie between these two parts of it."""
    return bool(_NEGATOR.search(before) or _DENIED_AFTER.match(after))


def _force(before: str, after: str) -> Force:
    clause_before, clause_after = clause_around(before + after, len(before), len(before))
    if negates(clause_before, clause_after):
        return Force.DENIED
    if _ASIDE_AFTER.match(after):
        return Force.ASIDE
    aside, recalled = _ASIDE.search(clause_before), _RECALLED.search(clause_before)
    if _PAST_AFTER.match(clause_after):
        return Force.ASIDE if aside else Force.RECALLED
    if before.rfind("(") > before.rfind(")"):
        return Force.ASIDE if aside or recalled else Force.REMARK
    concludes = _CONCLUDES.search(before)
    if _RESULT.search(before) and not re.search(r"\bfrom \S?$", before):
        return Force.CONCLUDED if concludes else Force.RESULT
    if _INTENDED.search(clause_before) or (concludes and re.search(r"\b(?:is|be|are)\b", clause_before)):
        return Force.CONCLUDED if concludes else Force.DIRECTED
    if aside or _ASIDE_LABEL.search(before):
        return Force.ASIDE
    directs = _DIRECTS.search(before)
    if recalled and not directs:
        return Force.RECALLED
    approved = _APPROVED.match(clause_after)
    if _SUBJECT.fullmatch(clause_before) and _PREDICATE.match(clause_after):
        if concludes and concludes.start() == 0:
            return Force.CONCLUDED
        return Force.DIRECTED if approved else Force.REMARK
    if concludes or directs or approved:
        return Force.CONCLUDED if concludes else Force.DIRECTED
    return Force.REMARK if _SUBJECT.fullmatch(before) and _HEADING.match(after) else Force.STATED


def settled(claims: list[Claim]) -> Claim:
    """The claim that a reader would take as the answer: the most forceful.

    Of equals it is the last where each improves on the one before (history, working, conclusions), else the first.
    """
    evolving = (Force.ASIDE, Force.RECALLED, Force.RESULT, Force.CONCLUDED)
    return max(claims, key=lambda claim: (claim.force, claim.start if claim.force in evolving else -claim.start))
