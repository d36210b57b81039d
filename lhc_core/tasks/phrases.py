"""The phrases that checks are written in, and the one spelling that they and responses are brought to."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

TIME_LIMIT = 1.0  # seconds for one phrase on one response
_JOIN = r"[ _#-]{0,2}"  # "B-12", "B 12" and "B12" are one name
_GAP = r"\b[^\n]{0,60}?"


@lru_cache(maxsize=4096)
def compile_phrase(phrase: str) -> regex.Pattern[str]:
    """A pattern for normalised text: `a|b` is either, `book*` any ending, `a ... b` a short gap, `/.../` a regex."""
    phrase = phrase.strip()
    if len(phrase) > 2 and phrase[0] == phrase[-1] == "/":
        return _compile_regex(phrase[1:-1])
    return regex.compile("|".join(_alternative(text) for text in phrase.split("|")))


def _compile_regex(source: str) -> regex.Pattern[str]:
    repeats = 1
    for count in regex.findall(r"\{(\d{1,12})", source):
        repeats *= max(1, int(count))
    if repeats > 10_000:  # the compiler unrolls these, and has no time limit
        raise ValueError("repeats too many times. Use + or * in place of large counts.")
    try:
        pattern = regex.compile(source, regex.IGNORECASE | regex.MULTILINE)
        if pattern.search("", timeout=TIME_LIMIT):
            raise ValueError("matches an empty response. Make some part of the expression compulsory.")
    except (regex.error, RecursionError, TimeoutError) as error:
        raise ValueError(f"is not a usable regular expression ({error}). Fix it, or drop the slashes.") from None
    return pattern


def _alternative(text: str) -> str:
    return _GAP.join(_literal(part) for part in regex.split(r"\.\.\.|…", text))


def _literal(text: str) -> str:
    # A star is Markdown to `normalise`, so it travels as a private-use character.
    tokens = regex.findall(r"\d+(?:[.:]\d+)*|[^\W\d_]+|^-|[^\s_#-]", normalise(text.replace("*", "\ue000")))
    if not set(tokens) - {"\ue000"}:
        raise ValueError("has an empty part. Write words on both sides of each `|` and `...`.")
    body = "".join(
        r"\w*" if token == "\ue000" else _JOIN * bool(index) + regex.escape(token) for index, token in enumerate(tokens)
    )
    first, last = tokens[0][0], tokens[-1][-1]
    start = r"(?<!\w|\d[.:]|(?<!\S)-)" if first.isdigit() else r"(?<![^\W_])" if _spaced(first) else ""
    end = r"(?!\d|[.:]\d)" if last.isdigit() else r"(?![^\W_])" if _spaced(last) else ""
    return start + body + end


def _spaced(character: str) -> bool:
    """Whether this is a letter of a script that puts spaces between its words."""
    return character.isalpha() and not regex.match(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]", character)


_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?|{'|'.join(_VALUES)})\b"
_BELOW_1000 = rf"{_BELOW_100}(?: hundred\b(?:(?: and)? {_BELOW_100})?)?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b"
)
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about after again all already also and another any anything are back been before being both but can could did
        does done each else even every first for from further get give going had has have help her here him his how into
        its just know last let like make may more most must need never next not now off once one only other our out over
        own please right said same see she should since some sorry still such sure take tell than that the their them
        then there these they this those time today too under until use very want was were what when where which while
        who why will with would yes yet you your""",
    )
)
_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’ʼ′", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑−–", "-") | {"—": " - ", "→": " -> "}
)


def _digits(match: re.Match[str]) -> str:
    if match[0] == "one":  # far more often a pronoun than a count
        return match[0]
    thousands = units = 0
    for word in words(match[0]):
        if word == "thousand":
            thousands, units = units, 0
        else:
            units = units * 100 if word == "hundred" else units + _VALUES.get(word, 0)
    return str(1000 * thousands + units)


def _clock(match: re.Match[str]) -> str:
    return f"{int(match[1]) % 12 + 12 * (match[3] == 'p')}:{match[2] or '00'}"


_STEPS: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern, re.MULTILINE), replacement)  # type: ignore[misc]
    for pattern, replacement in [
        (r"[^\S\n]+", " "),
        (r"\\(?:times|cdot)\b|(?<=\d) ?\* ?(?=\d)", " × "),
        (r"(?<=\w)\*+(?=\w)", " "),
        (r"\\boxed\b", " final answer "),
        (r"\\[a-z]+|\\[()\[\],]?|[*`{}]|(?<![^\W_])_+|(?<!_)_++(?![^\W_])", ""),  # Markdown and LaTeX
        (r"^[ >#]*+(?:[-+•] )?", ""),
        (r"\bcan'?t\b|\bcannot\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'ll\b", " will"),
        (r"'ve\b", " have"),
        (r"'re\b", " are"),
        (r"\bi'm\b", "i am"),
        (r"\b(it|that|there|here|what|he|she)'s\b", r"\1 is"),
        (rf"\b{_BELOW_1000}(?: thousand\b(?:(?: and)? {_BELOW_1000})?)?", _digits),
        (r"(?<=\d),(?=\d{3}(?!\d))", ""),
        (r"\b(1[0-2]|0?\d)(?:[:.]([0-5]\d))? ?([ap])(?:m\b|\.m\b(?:\.(?= [a-z]))?)", _clock),
        (r"(?<![\w.:])0(?=\d:\d\d)", ""),
        (r"(?<![\w.])(\d++)(?:\.0+|(\.\d*[1-9])0+)(?!\d|\.\d)", r"\1\2"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (rf"\b(\d\d?) (?:of )?(?={_MONTH})([a-z]{{3}})[a-z]*", r"\1 \2"),
        (rf"(?<!\d )\b(?={_MONTH})([a-z]{{3}})[a-z]*\.? (?:the )?(\d\d?)\b(?![:.]\d)", r"\2 \1"),
        (r" ?\bper ?cent\b| %", "%"),
        (r"\b(dr|mr|mrs|ms|vs|approx|e\.g|i\.e)\.|\b(no)\.(?= ?\d+\b(?! [a-z]))", r"\1\2"),
        (r" {2,}", " "),
    ]
]
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cs}\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_WRAPPED = re.compile(r"(?<=[a-z,]) ?\r?\n(?=[a-z]{2})")  # a line break in the middle of a sentence
_LIST_NUMBER = re.compile(r"^(\d{1,2})[.)] (?=\S)", re.MULTILINE)
# A line that ends in a colon is a label, and belongs to the line after it.
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]? |(?<!:)\n")


def visible(text: str) -> str:
    """Without the characters that take no room on the page, and with every script's digits as 0 to 9."""
    text = _INVISIBLE.sub("", text).replace("\u2800", " ")  # the blank of Braille
    return text if text.isascii() else _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text)


def normalise(text: str) -> str:
    """Lower case, without Markdown or contractions, and with numbers, times and dates in one form."""
    text = _WRAPPED.sub(" ", unicodedata.normalize("NFKC", visible(text)).translate(_PUNCTUATION)).casefold()
    for pattern, replacement in _STEPS:
        text = pattern.sub(replacement, text)
    listed = {int(number) for number in _LIST_NUMBER.findall(text)}
    # "28. You had..." is an answer; "2. Mop" is a list item only beside a 1 or a 3.
    text = _LIST_NUMBER.sub(lambda match: "" if {int(match[1]) - 1, int(match[1]) + 1} & listed else match[0], text)
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


def sentences(normalised: str) -> list[str]:
    """Sentences and list items. A response that loops is read as if it had said each of them once."""
    parts = [part.replace("\n", " ") for part in _SENTENCE_END.split(normalised) if part]
    return parts if len(parts) < 200 else list(dict.fromkeys(parts))


def words(normalised: str) -> list[str]:
    return re.findall(r"\w+", normalised)


def content_words(text: str) -> set[str]:
    """Numbers, and the first five letters of each word that could name a topic. `text` is normalised."""
    return {word[:5] for word in words(text) if word not in _COMMON and (len(word) > 2 or word.isdigit())}


def any_of(*patterns: str) -> re.Pattern[str]:
    """A pattern for any of these, as whole words."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")
