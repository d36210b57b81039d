"""Which words of two texts differ, in a time that is bounded whatever the texts are."""

import re
from collections import defaultdict

Span = tuple[int, int]  # characters
_WORD = re.compile(r"[-+]?\w+(?:['’.,/-]\w+)*%?")  # emphasis and other punctuation make no difference
MOST_CHARACTERS = 4_000


def differing(a: str, b: str) -> tuple[list[Span], list[Span]]:
    """The stretches of each text that the other lacks, within the first `MOST_CHARACTERS` of both."""
    first, second = (list(_WORD.finditer(text[:MOST_CHARACTERS])) for text in (a, b))
    common = _common(*([word[0].casefold() for word in words] for words in (first, second)))
    matched = set(common)
    ends = {(-1, -1), (len(first), len(second))}
    # A word that matches on its own, amid others that differ, is a coincidence: marking around it only hinders reading.
    kept = [(i, j) for i, j in common if any(n in matched or n in ends for n in ((i - 1, j - 1), (i + 1, j + 1)))]
    return _spans(first, {i for i, _ in kept}), _spans(second, {j for _, j in kept})


def _common(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """A longest common subsequence, by the bit-parallel method: difflib takes seconds on a text that repeats itself.

    Bit j of `rows[i]` is set when b[j] adds nothing to what a[:i] has in common with b[:j].
    """
    places: dict[str, int] = defaultdict(int)
    for j, word in enumerate(b):
        places[word] |= 1 << j
    rows = [full := (1 << len(b)) - 1]
    for word in a:
        hits = rows[-1] & places[word]
        rows.append(((rows[-1] + hits) | (rows[-1] - hits)) & full)
    pairs, i, j = [], len(a), len(b)
    while i and j:
        if rows[i] >> (j - 1) & 1:
            j -= 1
        elif a[i - 1] == b[j - 1]:
            i, j = i - 1, j - 1
            pairs.append((i, j))
        else:
            i -= 1
    return pairs[::-1]


def _spans(words: list[re.Match[str]], same: set[int]) -> list[Span]:
    spans: list[Span] = []
    for n, word in enumerate(words):
        if n not in same:
            start = spans.pop()[0] if n and n - 1 not in same else word.start()
            spans.append((start, word.end()))
    return spans
