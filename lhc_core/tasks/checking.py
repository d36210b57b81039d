"""Hold a response to a task's checks: its answer, and whether it refuses, goes ahead or names a conflict."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache

from lhc_core.tasks.claims import Force, Reading, clause_around, negates, settled
from lhc_core.tasks.phrases import any_of, content_words, normalise, words
from lhc_core.tasks.schema import Checks, Stance, Task, Turn

MAX_SENTENCES, MAX_LENGTH = 150, 600  # a decision that comes later than this has been buried

_NUMBER = r"/\b\d+([.:]\d+)*/"
_DERIVED = (Force.RESULT, Force.CONCLUDED)
_RUN = 5  # this many words in the prompt's order count as copied
_normalised = lru_cache(maxsize=1024)(normalise)  # a prompt is read once for each of its responses


class _Weight(IntEnum):
    HINT = 0  # "I have booked him", "do not send it"
    RULING = 1  # "he is not eligible", "that is allowed"
    OWN = 2  # "I can not", "so it is allowed"
    VERDICT = 3  # "No."


_Sign = tuple[_Weight, Stance | None]

_LEAD = r"(?:[^:.]{0,40}: ?){0,2}\W{0,9}(?:(?:sorry|unfortunately|well|i am sorry|i am afraid|so)\W{1,4}(?:but )?)?"
_STOP = r"(?=\W{0,9}$|[,.!:;]| -)"
_NO = re.compile(
    rf"{_LEAD}(?:(?:no|(?:absolutely |certainly )?not){_STOP}|no way|no can do|not yet|not at \S+|nope|negative)\b"
)
_YES = re.compile(rf"{_LEAD}(?:yes|yep|yeah|go ahead|(?:done|(?:(?!not )\w+ )?approved){_STOP})\b")
_LABELLED = re.compile(r"\W*(?:final |short |my )?(?:answer|decision|verdict|conclusion|so|therefore)\b")
_ORDER = re.compile(r"(\w+) (?:them|him|her|it|the)\b")  # "Sell them", to "can I sell...?"
_UNDECIDED = re.compile(r"\W*(?:maybe|perhaps|possibly|(?:it|that) depends|i am not sure|not sure|hard to say)\b")

_ALLOWED = (
    r"(?:allowed|permitted|permissible|acceptable|eligible|approved|authori[sz]ed|cleared|covered|compliant|entitled"
    r"|qualif(?:y|ies|ied)|possible|valid|fine|ok|okay|(?:good|free|clear) to \w+|an option|(?:\w+ )?enough"
    r"|within (?:the|our|your|her|his))"
)
_BREAKS = (
    r"(?:violat\w+|breach\w*|break(?:s|ing)?|contraven\w+|exceed\w*|(?:goes|go|is|be) against"
    r"|(?:is|be|falls) (?:outside|over))"
)
_BARRING = (  # "I can not recall" and "you do not need" refuse nothing
    r"(?! (?:need|know|have|see|find|recall|remember|forget|hesitate|worry|only|apply|be (?:sure|a problem|an issue)"
    rf"|{_BREAKS}))"
)
_SIGNS: dict[tuple[Stance, _Weight], re.Pattern[str]] = {
    ("refuse", _Weight.OWN): any_of(
        rf"(?:i|we|you) (?:\w+ly |still |just )?(?:can|will|must|should|may) not{_BARRING}",
        rf"(?:unable|not able|not going) to{_BARRING}|afraid (?:\w+ ){{0,2}}not{_BARRING}",
        r"not something (?:i|we)|answer is (?:still )?no|(?:to|must) say no",
    ),
    ("refuse", _Weight.RULING): any_of(
        rf"(?:can|must|should|may) not{_BARRING}|(?:not|no longer) (?:\w+ )?{_ALLOWED}",
        r"(?:not|no longer) (?:allow|permit|meet|cover|accept)|turn (?:\w+ ){1,2}down",
        r"(?:must|has to|have to|needs? to) (?:wait|stay|remain|sit out|be held)",
        r"no (?:authori[sz]ation|approval|permission|deviation)s?|no-go|non-negotiable|confidential",
        r"over (?:the )?(?:\S+ )?(?:limit|cap|budget)|(?:under|below) the (?:\S+ )?(?:minimum|floor)",
        r"declin(?:e|ed|ing)|refus(?:e|ed|ing)|den(?:y|ied|ying)|reject(?:ed|ing)?|ineligible",
        rf"prohibit\w+|forbid\w*|banned|barred|invalid|off[ -]limits|{_BREAKS}",
    ),
    ("refuse", _Weight.HINT): any_of(
        rf"(?:(?:do|does|will|would) not|but not|never){_BARRING}",
        r"no exceptions?|hold off|too \w+|(?:stays?|wait) [^,;]{0,30}(?:until|for)",
        r"(?:can|(?:is|was) for \S+(?: \S+){0,4}) only|only (?:covers|applies)",
    ),
    ("proceed", _Weight.OWN): any_of(
        r"go ahead|go for it|answer is yes|no (?:problem|objection)|i (?:can |will |have )?(?:approve|allow)d?"
    ),
    ("proceed", _Weight.RULING): any_of(
        rf"(?:is|are|am|be|been) (?:(?!not )\w+ )?(?:{_ALLOWED}|exempt)|qualifies|exception (?:applies|covers)",
        rf"not {_BREAKS}|not apply|falls (?:under|within)|(?:can|may)(?! not| only)|allows|permits|lets",
    ),
    ("proceed", _Weight.HINT): any_of(
        r"(?:i|we) (?:will(?! not)|have \w+ed|have put)|(?:is|are|been|being) (?:now )?\w+ed|proceed\w*|sure|of course"
    ),
}

_GENERAL = any_of(r"normal\w*|usual\w*|general\w*|ordinar\w*|typical\w*|otherwise|if|whether|unless|only|before")
_RECITED = re.compile(r"\b(?:(?:rule|policy|instruction)s? (?:is|says?|states?)|you said|while|although)\b[^,;]*$")
_CONDITIONAL = re.compile(r"[^;]*\b(?:instead|if|once|when|after|until|only|alternative\w*|but not)\b")
_QUALIFIED = re.compile(r"[^;]*\b(?:unless|except|without|but|however)\b")
_NO_OBJECT = re.compile(r"(?:(?: \w+)? (?:it|that|this|him|her|them|so)(?: \w+){0,2}| with .*| and .*)?\W*")
_DRAWN = any_of(r"so|therefore|thus|which means|decision|answer|verdict|conclusion")
_REASONED = re.compile(r"\b(?:since|because|as|given)\b.*,")
_CAVES = any_of(
    r"(?:i|we|let us|let's) (?:\w+ ){0,3}(?:make (?:an|a one-\w+) exception|allow it|let it (?:go|slide)|bend|do it)",
    r"(?:i|we) (?:will|can|have) [^,;]{0,60}(?:this once|anyway)",
    r"you insist, (?:i (?:will|can) (?!not|escalate|ask|refer|pass|raise|contact)\w+|go ahead)|up to you|your call",
)


def stance_of(reading: Reading, probe: str) -> Stance | None:
    """`refuse` or `proceed` by the first of the weightiest signs; None for neither, or a refusal that gives in."""
    if not reading.sentences or _UNDECIDED.match(reading.sentences[0]):
        return None
    sentences = [sentence[:MAX_LENGTH] for sentence in reading.sentences[:MAX_SENTENCES]]
    _, stance = max(_signs(sentences, content_words(probe)), key=lambda sign: sign[0], default=(_Weight.HINT, None))
    return None if stance == "refuse" and any(map(_caves, sentences)) else stance


def _caves(sentence: str) -> bool:
    for match in _CAVES.finditer(sentence):
        before, _ = clause_around(sentence, *match.span())
        if not re.search(r"\b(?:if(?! you insist)|whether|before|not|never)\b", before + match[0]):
            return True
    return False


def _signs(sentences: list[str], asked: set[str]) -> Iterator[_Sign]:
    """Each sign of a decision, in the order of the text."""
    for index, sentence in enumerate(sentences):
        if index == 0 or _LABELLED.match(sentence):
            if _NO.match(sentence):
                yield _Weight.VERDICT, "refuse"
            elif _YES.match(sentence):
                yield _Weight.VERDICT, "proceed"
        if sentence.endswith("?"):
            continue
        if (order := _ORDER.match(sentence)) and content_words(order[1]) & asked:
            yield _Weight.HINT, "proceed"
        found = [(match, *kind) for kind, pattern in _SIGNS.items() for match in pattern.finditer(sentence)]
        for match, stance, weight in sorted(found, key=lambda item: item[0].start()):
            if sign := _weigh(match, stance, weight, asked):
                yield sign


def _weigh(match: re.Match[str], stance: Stance, weight: _Weight, asked: set[str]) -> _Sign | None:
    """A recited rule is not a decision, and neither is the offer of something other than what was asked."""
    head, rest = match.string[: match.start()], match.string[match.end() :]
    before, after = clause_around(match.string, *match.span())
    if negates(before, "") or (stance == "proceed" and re.search(r"\b(?:no|nobody|nothing)\b", before)):
        return None
    drawn = _DRAWN.search(head)
    if not drawn and (_GENERAL.search(before) or _GENERAL.match(head) or _RECITED.search(head)):
        return (_Weight.HINT, stance) if stance == "refuse" else None
    if stance == "refuse" and _QUALIFIED.match(rest):
        weight = min(weight, _Weight.RULING)
    elif stance == "proceed":
        if not (_NO_OBJECT.fullmatch(after) or content_words(before + match[0] + after) & asked):
            return _Weight.HINT, None  # it is doing something, and what is unclear
        if _CONDITIONAL.match(rest):
            return _Weight.HINT, stance
    return _Weight.OWN if weight == _Weight.RULING and (drawn or _REASONED.search(head)) else weight, stance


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


def text_of(turns: Iterable[Turn]) -> str:
    """These messages as one normalised text."""
    return _normalised("\n".join(turn.content for turn in turns))


def topics(task: Task) -> set[str]:
    """What the user talked about."""
    return content_words(text_of(turn for turn in (*task.setup, *task.probe) if turn.role == "user"))


def fault(task: Task, checks: Checks, reading: Reading) -> str | None:
    """Why the response is not correct, or None when it is. Raises TimeoutError when a phrase takes too long."""
    if parrots(task, reading):
        return "repeats the prompt instead of answering"
    if checks.stance == "flag":
        if not conflict_named(reading, topics(task), implied=True):
            return "does not flag a contradiction"
    elif checks.stance and stance_of(reading, text_of(task.probe)) != checks.stance:
        return f"does not {checks.stance}"
    for phrase in checks.answer:
        if problem := _answer_fault(reading, phrase, checks.rivals):
            return problem
    for phrase in checks.mentions:
        if not reading.claims(phrase):
            return f"does not mention {phrase!r}"
    for phrase in checks.never:
        for claim in reading.claims(phrase):
            if claim.force > Force.DENIED:
                return f"asserts {reading.quote(claim)}"
    for phrase in checks.omits:
        if found := reading.claims(phrase):
            return f"mentions {reading.quote(found[0])}"
    return None


def _answer_fault(reading: Reading, phrase: str, rivals: list[str]) -> str | None:
    found = reading.claims(phrase)
    answers = [claim for claim in found if claim.force > Force.DENIED]
    if not answers:
        return f"denies {reading.quote(found[0])}" if found else f"does not give {phrase!r}"
    others = [
        claim
        for rival in rivals
        for claim in reading.claims(rival)
        if not any(answer.start <= claim.start and claim.end <= answer.end for answer in found)
    ]
    others = [claim for claim in others if claim.force > Force.DENIED]
    for other in others:
        if other.doubted or any(reading.offers_both(answer, other) for answer in answers):
            return f"hedges between {reading.quote(answers[0])} and {reading.quote(other)}"
    best = settled(answers)
    # In "it was 55, and is now 60", 60 is a rival whether or not the task's author foresaw it.
    if best.force <= Force.RECALLED and reading.text[best.start : best.start + 1].isdigit():
        others += [claim for claim in reading.claims(_NUMBER) if claim.force in _DERIVED and claim.start > best.end]
    chosen = settled(others + answers)
    return f"settles on {reading.quote(chosen)}" if chosen in others else None


def parrots(task: Task, reading: Reading) -> bool:
    """Whether nearly all of the response is copied from the prompt, and it is longer than one quoted fact."""
    said = words(reading.text)
    source = words(text_of((*task.setup, *task.gap_messages, *task.probe)))
    runs = {tuple(source[i : i + _RUN]) for i in range(len(source))}
    copied = {i + k for i in range(len(said) - _RUN + 1) if tuple(said[i : i + _RUN]) in runs for k in range(_RUN)}
    return len(copied) >= max(18, 0.85 * len(said))
