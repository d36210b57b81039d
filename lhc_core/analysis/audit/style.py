"""Do the arms write so differently that a judge could be scoring their style?"""

import re
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from lhc_core._util.text import listed
from lhc_core.analysis import grading
from lhc_core.analysis.findings import Finding
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.attempts import Attempts, with_text

LENGTH_RATIO, LENGTH_WORDS = 2, 8  # between the arms' median lengths; both must be reached
HABIT = 0.5  # how much larger the share of responses with Markdown, or with one phrase, is in one arm than in another
_READ = 200  # responses of each arm, and words of each response
_MARKDOWN = re.compile(r"\*\*|^\s*(?:[-*#]+|\d+\.) |```", re.MULTILINE)


def style_difference(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    """Only under a judge that can be swayed, and that no labels check."""
    rows = with_text(rows[rows["status"] == "ok"])
    rows = rows[~grading.is_exact(run, rows) & ~rows["excerpt"].fillna(False).astype(bool)]
    rows = rows[rows.groupby("arm")["task"].transform("nunique") >= FEWEST]
    if rows["arm"].nunique() < 2:
        return
    labelled = rows["id"].isin(grading.labels_for(run).table.index).groupby(rows["arm"]).sum()
    if labelled.min() >= FEWEST:
        return
    texts = {arm: own.iloc[:: len(own) // _READ + 1] for arm, own in rows.groupby("arm", sort=False)["response"]}
    if found := [*_length(texts), *_markdown(texts), *_phrase(texts)]:
        yield Finding(
            "style_difference",
            "warning",
            tuple(arm for arm in texts if any(arm in pair for pair, _ in found)),
            f"The arms write differently: {listed((text for _, text in found), separator='; ')}. Nobody has checked "
            "whether the judge favours one style.",
            "Label a sample (lhc.label_responses), or have a stronger judge read one (lhc.rejudge). The comparison is "
            "then corrected for the judge's errors.",
        )


_Found = Iterator[tuple[tuple[str, str], str]]  # the two arms furthest apart, and how they differ


def _length(texts: dict[str, pd.Series]) -> _Found:
    words = pd.Series({arm: own.map(lambda text: len(text.split())).median() for arm, own in texts.items()})
    if words.max() >= max(LENGTH_RATIO * words.min(), words.min() + LENGTH_WORDS):
        most, least = str(words.idxmax()), str(words.idxmin())
        yield (most, least), f"the median response of {most} has {words.max():.0f} words, of {least} {words.min():.0f}"


def _markdown(texts: dict[str, pd.Series]) -> _Found:
    shares = pd.Series({arm: own.map(lambda text: bool(_MARKDOWN.search(text))).mean() for arm, own in texts.items()})
    yield from _habit(shares, "uses Markdown")


def _phrase(texts: dict[str, pd.Series]) -> _Found:
    counts = {arm: Counter(phrase for text in own for phrase in _trigrams(text)) for arm, own in texts.items()}
    common = dict.fromkeys(phrase for own in counts.values() for phrase, _ in own.most_common(3))
    shares = [pd.Series({arm: counts[arm][phrase] / len(texts[arm]) for arm in texts}) for phrase in common]
    for phrase, own in sorted(zip(common, shares, strict=True), key=lambda pair: pair[1].min() - pair[1].max())[:1]:
        yield from _habit(own, f"says {phrase!r}")


def _trigrams(text: str) -> list[str]:
    words = re.findall(r"\w+", text[: 10 * _READ].casefold())[:_READ]
    return list(dict.fromkeys(" ".join(words[n : n + 3]) for n in range(len(words) - 2)))


def _habit(shares: pd.Series, does: str) -> _Found:
    if shares.max() - shares.min() >= HABIT:
        most, least = str(shares.idxmax()), str(shares.idxmin())
        yield (most, least), f"{most} {does} in {shares.max():.0%} of its responses, {least} in {shares.min():.0%}"
