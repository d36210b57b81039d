"""Text as words, fast enough for gigabytes, and which of a task's words tell it from other text."""

import re
import unicodedata
from functools import lru_cache

_FOLD = bytes(byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else 32 for byte in range(256))
_ASCII = bytes(range(128))
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # scripts in which each character counts as a word
_ENDINGS = (b"ing", b"ed", b"es", b"s", b"e")
_COMMON_TEXT = """
a about above after again all already also always am an and another any anything are as ask at back be because been
before being below between both but by can cannot come could d did didn do does doesn doing don done down during each
either else even ever every everything few first for from get give go going good got had has have he her here him his
how i if in into is isn it its just keep know last later left let like ll look m make many may me more most much must
my need never new next no none nor not note noted nothing now of off ok okay on once one only onto or other our out
over own per please put quick re right s said same say see set she should since so some something still such sure t
take tell than thank that the their them then there these they thing this those three through time to today tomorrow
too two under understood until up us use ve very want was way we well went were what when where whether which while
who why will with within without won work would yes yesterday yet you your"""
_CALENDAR_TEXT = """monday tuesday wednesday thursday friday saturday sunday january february march april june july
august september october november december"""


def words(text: str) -> list[bytes]:
    """The words of `text` as UTF-8, without case, accents or punctuation."""
    if not text.isascii():
        others = set(text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass"))
        if len(others) > 30:
            text = text.translate({ord(character): _fold(character) for character in others})
        else:  # the usual case, a few quotation marks and dashes, is many times faster this way
            for character in others:
                text = text.replace(character, _fold(character))
    return text.encode().translate(_FOLD).split()


@lru_cache(maxsize=1 << 16)
def _fold(character: str) -> str:
    if _UNSPACED.match(character):
        return f" {character} "
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(c if c.isalnum() else " " for c in parts if unicodedata.category(c) not in ("Mn", "Mc", "Cf"))


def stem(word: bytes) -> bytes:
    """One form for `rotate`, `rotates`, `rotated` and `rotating`."""
    if word.isalpha():
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith(b"ss"):
                return word.removesuffix(ending)
    return word


def inflections(root: bytes) -> list[bytes]:
    """Every word whose stem is `root`, so that a record's words need a look-up and no stemming."""
    return [word for ending in (b"", *_ENDINGS) if stem(word := root + ending) == root]


_COMMON = frozenset(map(stem, words(_COMMON_TEXT)))
_CALENDAR = frozenset(words(_CALENDAR_TEXT))


def is_content(root: bytes) -> bool:
    """Could this word say what a text is about? Function words, lone letters and small numbers cannot."""
    return root not in _COMMON and len(root) > (2 if root.isdigit() else 1)


def entities(text: str) -> dict[bytes, str]:
    """Stem -> as written, for names (capitalised inside a sentence, and nowhere in lower case), codes and figures."""
    lower = {stem(word) for found in re.findall(r"\b[a-z]+\b", text) for word in words(found)}
    found = {}
    for match in re.finditer(r"[^\W_]+", text):
        written = match[0]
        in_sentence = re.search(r"[a-z,;] [\"'(]?$|[a-z,]\n$", text[max(0, match.start() - 3) : match.start()])
        name = written[0].isupper() and not written.isupper() and in_sentence
        code = len(written) > 2 and re.search(r"\d", written) and not re.fullmatch(r"\d0+|(19|20)\d\d", written)
        for word in words(written) if name or code else ():
            if is_content(root := stem(word)) and root not in lower and word not in _CALENDAR:
                found[root] = written
    return found
