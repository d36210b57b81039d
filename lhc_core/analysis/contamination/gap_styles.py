"""What stands between setup and probe in the training data, and how that differs from the study's gaps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from lhc_core.analysis.contamination.words import words
from lhc_core.tasks.gaps import CHARS_PER_TOKEN, UNSIZED, make_gap

SHORTEST = 200  # tokens: a few more turns of setup are not a gap
LENGTH_RATIO = 2  # gaps within this factor of the study's count as alike in length
_POOLS = ("neutral", "current")
_STYLES = {
    "none": "no gap",
    "placeholder": "a one-line placeholder",
    "written": "a written-out gap from another source",
    "neutral": "our `neutral` filler",
    "current": "our `current` chatter",
    "unknown": "long text whose gap cannot be told from its task",
}
_ASIDE = re.compile(r"\n[ \t]*(?:\w{1,12}: ?)?(?:[\[(<*]|\.\.\.|…)([^\n]{8,200}?)(?:[\])>*]|\.\.\.|…)")
_TALK = re.compile(r"(?<![-/\w])(?:tokens?|chatter|conversation|messages|turns|discussion|filler)(?![-/\w])", re.I)
_PASSED = re.compile(r"\b(?:unrelated|elaps\w+|omitted|skipped|later|went by|go(?:es)? by|pass(?:es|ed)?|gap)\b", re.I)


class GapCensus:
    def __init__(self) -> None:
        self.styles: Counter[str] = Counter()
        self._lengths: Counter[int] = Counter()  # of written-out gaps, in tokens

    def add(self, turns: list[tuple[str, str]]) -> None:
        style, tokens = _gap(turns)
        self.styles[style] += 1
        if tokens:
            self._lengths[tokens] += 1

    def median(self) -> int | None:
        """The median length of the gaps that are written out."""
        left = self._lengths.total() / 2
        for tokens, count in sorted(self._lengths.items()):
            if (left := left - count) <= 0:
                return tokens
        return None

    def summary(self) -> str:
        parts = [f"{count:,} with {_STYLES[style]}" for style, count in self.styles.most_common()]
        length = f" Written-out gaps have a median of {median:,} tokens." if (median := self.median()) else ""
        return f"Gaps in the training records: {'; '.join(parts)}.{length}"

    def differences(self, modes: Sequence[str], tokens: int | None) -> Iterator[str]:
        """Sentences on how a study with these gaps differs. `tokens` is None when its length is not known."""
        long = [mode for mode in modes if mode not in UNSIZED]
        size = f"{tokens:,} tokens of " if tokens else ""
        study = f"the study has {size}written-out text ({', '.join(long)})" if long else ""
        study = study or f"the study has only {' and '.join(_STYLES[mode] for mode in modes)}"
        written, stubs, total = self._lengths.total(), self.styles["placeholder"], self.styles.total()
        if stubs > written and (long or "placeholder" not in modes):
            yield (
                f"Gap style differs: {stubs:,} of {total:,} training records have a one-line placeholder for a gap, "
                f"and {study}. A model can learn to answer to that line without learning to see past a real gap."
            )
        elif written and not long:
            yield f"Gap style differs: {written:,} of {total:,} training records have a written-out gap, and {study}."
        elif not written and self.styles["unknown"]:
            yield (
                f"Gaps could not be compared: {self.styles['unknown']:,} of {total:,} training records are long and "
                "are not split into turns. Check them in chat form."
            )
        elif not written and long:
            yield f"Gap style differs: no training record has a gap of {SHORTEST} tokens or more, and {study}."
        elif long and 2 * sum(self.styles[mode] for mode in long) < written:
            yield (
                f"Gap style may differ: most of the {written:,} written-out training gaps are not drawn from the "
                f"study's pools ({', '.join(long)}). Read a few beside the study's."
            )
        median = self.median()
        if long and tokens and median and not tokens / LENGTH_RATIO <= median <= tokens * LENGTH_RATIO:
            yield f"Gap length differs: written-out training gaps have a median of {median:,} tokens, and {study}."
        for mode in long:
            if self.styles[mode]:
                yield (
                    f"Gap text is shared: {self.styles[mode]:,} of {total:,} training records use the study's own "
                    f"`{mode}` pool. A model may have learned to skip this text, and not unrelated text in general."
                )


def _gap(turns: list[tuple[str, str]]) -> tuple[str, int]:
    """A record's style of gap, and the tokens after its opening exchange and before its last reply if it has one."""
    roles = [role for role, _ in turns]
    end = len(turns)
    while end and roles[end - 1] == "assistant":
        end -= 1
    start = roles.index("assistant") + 1 if "assistant" in roles[:end] else 0
    between = "\n".join(text for role, text in turns[start:end] if role != "system")
    tokens = len(between) // CHARS_PER_TOKEN
    if tokens >= SHORTEST and (pool := _pool_of(between)):
        return pool, tokens
    for found in _ASIDE.finditer("".join(f"\n{text}" for role, text in turns[:end] if role != "system")):
        if _TALK.search(found[1]) and _PASSED.search(found[1]):
            return "placeholder", 0
    if start:
        return ("written", tokens) if tokens >= SHORTEST else ("none", 0)
    return "unknown" if tokens >= 5 * SHORTEST else "none", 0


def _pool_of(text: str) -> str | None:
    middle = len(text) // 2
    sample = _triples(text[middle - 300 : middle + 300])
    return next((mode for mode in _POOLS if len(sample & _pool_triples(mode)) > max(10, len(sample) / 3)), None)


@cache
def _pool_triples(mode: str) -> set[tuple[bytes, ...]]:
    return _triples(" ".join(message["content"] for message in make_gap(mode, "", 30_000)))


def _triples(text: str) -> set[tuple[bytes, ...]]:
    found = words(text)
    return set(zip(found, found[1:], found[2:], strict=False))
