"""Exact scoring: which one value does a response give as its answer, and is that the task's?"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from lhc_core.tasks.checking import parrots
from lhc_core.tasks.claims import Claim, Force, Reading, settled
from lhc_core.tasks.phrases import normalise, visible
from lhc_core.tasks.schema import Task

VERSION = "1"  # goes up whenever a release would grade some response differently

_SPELT = r"[^\W_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"  # part of a word, in a script that puts spaces between them
_STRUCK = re.compile(r"~~[^~\n]{1,80}~~|</answer>")
_NUMBER = r"(?<![\w.:-])-?\d+(?:[.:/]\d+)*(?![.:/]?\d)"
_LETTER = re.compile(r"(?<![\w'’.-])(?:[B-HJ]|A(?! (?!or\b|and\b|is\b|because\b)[a-z]))(?![\w'’-]|\.\w)")
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*|__([^_\n]{1,80})__|`([^`\n]{1,80})`")
_FINAL = re.compile(
    r"\bfinal answer\b|\banswer\W{0,2}(?::|=|>| - | is\b| would be\b)"
    r"|\b(?:conclusion|decision|result|verdict|in short):"
    r"|\b(?:correction|i meant?|on (?:second thoughts?|reflection)|make that|scratch that)\b"
    r"|^(?:\W*(?:no|wait|sorry|oh|hmm)\b)*\W*(?:actually|wait|sorry)\b",
    re.MULTILINE,
)
_AROUND_BARE = re.compile(
    r"\W*(?:(?:so|therefore|thus),? )?(?:(?:it|that) (?:is|would be) )?(?:(?!not?\b)\w+ ){0,2}\W*\0(?: ?\w+)?\W*"
)
_LISTED = re.compile(r"\W*(?:(?:and|also|vs)\W+)?(?:(?:the|number|room|box) )?\W*")
_OR_ELSE = re.compile(r"\W*(?:\w+ )?\W*(?:or|and/or)\b(?! so\b)")
_ELSE_OR = re.compile(r"\b(?:or|in which case it (?:is|would be)) (?:\w+ )?\W?$")
_POSSIBLE_TOO = re.compile(
    r"(?: \w+)? (?:is (?:also )?(?:a )?possib|(?:could|might|may) (?:also )?(?:work|be right)|can not be ruled out"
    r"|if not\b|otherwise\W*$)"
)
_PASSED_OVER = re.compile(
    r"(?:\b(?:even though|even if|although|despite|in spite of|regardless of)\b[^,;\n]*"
    r"|\b(?:(?:priority|precedence|preferred|wins|chosen) over|outranks|beats) (?:\w+ )?\W?)$"
)
_UNSURE = re.compile(
    r"\b(?:not (?:\w+ly )?(?:sure|certain)|unsure|(?:can|do) not (?:be sure|know|recall|remember|tell|say|determine)"
    r"|(?:just|only|is) a guess|hard to say)\b"
)
_SECOND_GUESS = re.compile(
    r"(?:\b(?:maybe|perhaps|possibly|alternatively|if not|failing that|if that \w+|(?:might|may|could) (?:\w+ ){0,2}be)"
    r"|(?:[\n(]|, )or|[;,] otherwise|\bunless\b[^;\n]*)\b[^;\n]{0,30}$"
)

Mention = tuple[Claim, str]  # and the value that it is of


@lru_cache(maxsize=4096)
def _plain(value: str) -> str:
    return normalise(value).replace("\n", " ").strip(" .\"'")


def _spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", visible(text)).casefold().split()).removesuffix(".")


def same_value(one: str, other: str) -> bool:
    """Whether scoring could not tell these two apart."""
    return not one or not other or _plain(one) == _plain(other)


def _pattern(value: str) -> str:
    """The value as whole words; "K-42", "K 42" and "K42" are one name, and neither 142 nor 42.5 is 42."""
    text = re.sub(r"^(?:the|an?) |^[$£€](?=\d)", "", _plain(value))
    tokens = re.findall(r"\d+(?:[.:]\d+)*|[^\W\d_]+|^-|[^\s_-]", text)
    start = r"(?<!\w|\d[.:/]|(?<!\S)-)" if text[:1].isdigit() else f"(?<!{_SPELT})"
    end = r"(?!\d|[.:/]\d)" if text[-1:].isdigit() else f"(?!{_SPELT}|[+#])"
    return start + "[ _#-]{0,2}".join(map(re.escape, tokens)) + end if tokens else "(?!)"


def _mentions(reading: Reading, answer: str, wrong: Sequence[str]) -> list[Mention]:
    """In the order of the text. With no wrong answers listed, any other value of the answer's kind is one."""
    found = [(claim, value) for value in (answer, *wrong) for claim in reading.claims(f"/{_pattern(value)}/")]
    kinds = (_NUMBER, r"\boption[a-j]\b", r"\b(?:yes|no)\b(?! \w)|^(?:yes|no)\b", r"\b(?:true|false)\b")
    for kind in () if wrong else (kind for kind in kinds if re.fullmatch(kind, _plain(answer).lstrip("$£€"))):
        others = [(claim, reading.text[claim.start : claim.end]) for claim in reading.claims(f"/{kind}/")]
        own = {claim.start for claim, _ in found}
        found = [(claim, answer if claim.start in own else value) for claim, value in others]
    spans = {(claim.start, claim.end) for claim, _ in found}
    whole = {(a, b) for a, b in spans if not any(c <= a and b <= d and d - c > b - a for c, d in spans)}
    return sorted((m for m in found if (m[0].start, m[0].end) in whole), key=lambda mention: mention[0].start)


def mistake(task: Task, response: str) -> str | None:
    """Why the response does not give the task's `answer` as its one answer, or None when it does."""
    answer, wrong = task.answer or "", task.wrong_answers
    if _spelling(response) == _spelling(answer):
        return None
    response = _STRUCK.sub(" ", visible(response)).replace("❌", " not ")
    if re.fullmatch(r"\(?[A-Ja-j]\)?", answer):  # a choice: in lower case, "A" would be an article
        answer, wrong = f"option{answer.strip('()')}", [f"option{value.strip('()')}" for value in wrong]
        response = _LETTER.sub(r"option\g<0>", response.upper() if len(response.strip(" .*()\n")) == 1 else response)
    if _plain(answer) == "1":  # elsewhere, "one" is left as a pronoun
        response = re.sub(r"(?i)\bone\b(?=\W*$)", "1", response)
    reading = Reading(response)
    found = _mentions(reading, answer, wrong)
    given = [mention for mention in found if mention[0].force > Force.DENIED]
    if not given:
        return f"denies {reading.quote(found[0][0])}" if found else "does not give the answer"
    bold = [_plain("".join(groups)) for groups in _BOLD.findall(response)]
    open_ = [m for m in given if not _PASSED_OVER.search(reading.text, max(m[0].start - 120, 0), m[0].start)]
    chosen = _chosen(reading, open_ or given, bold, copied=len(found) > 1 and parrots(task, reading))
    if chosen is None:
        return "does not settle on one value"
    others = (claim for claim, value in found if value != chosen[1] and claim.start > chosen[0].start)
    if _hedged(reading, chosen, given) or any(_POSSIBLE_TOO.match(reading.text, claim.end) for claim in others):
        return f"hedges on {reading.quote(chosen[0])}"
    return None if chosen[1] == answer else f"gives {reading.quote(chosen[0])}"


def _sentence(reading: Reading, at: int) -> tuple[int, int]:
    end = reading.text.find("\n", at)
    return reading.text.rfind("\n", 0, at) + 1, len(reading.text) if end < 0 else end


def _bare(reading: Reading, claim: Claim) -> bool:
    """Whether its sentence is little more than the value."""
    text, (start, end) = reading.text, _sentence(reading, claim.start)
    return bool(_AROUND_BARE.fullmatch(f"{text[start : claim.start]}\0{text[claim.end : end]}"))


def _chosen(reading: Reading, given: list[Mention], bold: list[str], *, copied: bool) -> Mention | None:
    """What is marked as the answer; else a value that ends the text, is bold or opens it; else the most forceful."""
    text = reading.text
    for marker in reversed(list(_FINAL.finditer(text))):
        _, end = _sentence(reading, min(marker.end() + 2, len(text)))
        if marked := [mention for mention in given if marker.end() <= mention[0].start < end]:
            later = [m for m in given if m[0].start > end and m[0].force == Force.CONCLUDED]
            if later and "final" not in marker[0]:
                return later[-1]
            return marked[0] if marked[0][0].force > Force.ASIDE else _most_forceful(marked)
        if "answer" in marker[0] and end == len(text) and len(text[marker.end() :].split()) <= 6:
            return None  # it ends on an answer that is none of the values

    alone = [mention for mention in given if _bare(reading, mention[0])]
    stressed = [m for m in given if any(regex.search(_pattern(m[1]), words) for words in bold)]
    if alone and alone[-1] is given[-1] and alone[-1][0].force >= Force.STATED and len({v for _, v in alone}) == 1:
        return alone[-1]
    if len({value for _, value in stressed}) == 1:
        return _most_forceful(stressed)
    if alone and alone[0][0].force == Force.LEADING and all(claim.force < Force.CONCLUDED for claim, _ in given):
        return alone[0] if len({value for _, value in alone}) == 1 else None
    return None if copied else _most_forceful(given)


def _most_forceful(given: list[Mention]) -> Mention | None:
    """None if two values are merely stated, side by side: that recites the facts and picks none."""
    best = settled([claim for claim, _ in given])
    level = {value for claim, value in given if claim.force == best.force}
    if len(level) > 1 and best.force not in (Force.RESULT, Force.DIRECTED, Force.CONCLUDED):
        drawn = [mention for mention in given[-1:] if mention[0].force == Force.RESULT]  # "that leaves 55"
        return drawn[0] if drawn else None
    return next(mention for mention in given if mention[0] is best)


def _hedged(reading: Reading, chosen: Mention, given: list[Mention]) -> bool:
    """Whether it is doubted, or offered beside another value. Doubts in the working before it do not count."""
    text, (claim, value) = reading.text, chosen
    start, end = _sentence(reading, claim.start)
    if claim.doubted or text[claim.end : end].strip() == "?":
        return True
    if _OR_ELSE.match(text, claim.end, end) or _ELSE_OR.search(text, start, claim.start):
        return True
    for (first, one), (second, other) in pairwise(given):
        together = reading.offers_both(first, second) or _LISTED.fullmatch(text, first.end, second.start)
        joined = not re.search(r"[\n=>+×;]", text[first.end : second.start]) or _bare(reading, second)
        if one != other and claim in (first, second) and together and joined:
            return True
    later = [other for other, its in given if its != value and other.start > claim.start]
    if any(_SECOND_GUESS.search(text, claim.end, c.start) for c in later):
        return True
    return bool(_UNSURE.search(text, start, end + 40))
