"""The phrases that checks are written in, and their translation to regular expressions."""

from functools import lru_cache

import regex

from lhc_core.tasks.wording import normalise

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
        raise ValueError(f"is not a usable regular expression ({error}). Mend it, or drop the slashes.") from None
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
