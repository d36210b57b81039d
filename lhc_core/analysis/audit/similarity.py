"""Do supposedly different models write the same text? `indistinguishable_arms`.

The measure is the Jaccard similarity of the sets of words in two responses to one prompt: its mean within an arm, less
its mean between two arms. Near 0, an arm's answers are no more like its own than like the other's.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from lhc_core._util.hashing import derive_seed
from lhc_core._util.text import listed
from lhc_core.analysis.findings import Finding, arms_of
from lhc_core.analysis.selection import select
from lhc_core.analysis.settings import same_weights, settings_table
from lhc_core.stats.verdict import FEWEST
from lhc_core.store.attempts import Attempts, with_text

ALIKE = 0.05  # the whole interval must lie below this
FEWEST_WORDS = 5  # different models give the same short answer
MOST_PROMPTS = 400  # more would cost time, and narrow the interval very little
MOST_TRIALS = 5


def text_likeness(
    run: Attempts, arms: Sequence[str] | None = None, *, gaps: Sequence[str] | None = None
) -> pd.DataFrame:
    """A row per pair of arms with prompts in common: the two similarities, and their difference over tasks."""
    return _likeness(select(run, arms=arms, gap=gaps))


def _likeness(rows: pd.DataFrame) -> pd.DataFrame:
    """All pairs at once, from running sums over the clusters."""
    rows = with_text(rows)
    rows = rows[rows.groupby(["arm", "task", "gap"]).cumcount() < MOST_TRIALS]
    arms, texts = np.array(arms_of(rows), dtype=object), rows["response"].to_numpy()
    membership = pd.factorize(rows["arm"])[0][:, None] == np.arange(len(arms))
    prompts, clusters = rows.groupby(["task", "gap"]).indices, defaultdict(list)
    for key in sorted(prompts, key=lambda key: derive_seed(*key))[:MOST_PROMPTS]:
        clusters[rows["cluster"].iloc[prompts[key][0]]].append(prompts[key])
    a, b = np.triu_indices(len(arms), 1)
    sums = np.zeros((4, len(a)))
    for own in clusters.values():
        similar = np.array([_similarities(texts[places], membership[places]) for places in own])
        both = ~np.isnan(similar[:, a, b])
        cells = np.where(both, [(similar[:, a, a] + similar[:, b, b]) / 2, similar[:, a, b]], 0)
        within, between = cells.sum(axis=1) / np.maximum(both.sum(axis=0), 1)
        sums += [both.any(axis=0), within, between, (within - between) ** 2]
    seen = sums[0] > 0
    n, (within, between, square) = sums[0, seen], sums[1:, seen] / sums[0, seen]
    # Student's interval, as for any continuous measure; the default's allowance for ties is meant for scores.
    gap, freedom = within - between, np.where(n > 1, n - 1, np.nan)
    half = special.stdtrit(freedom, 0.975) * np.sqrt(np.maximum(square - gap**2, 0) / freedom)
    figures = {"within": within, "between": between, "difference": gap, "low": gap - half, "high": gap + half}
    return pd.DataFrame({"a": arms[a[seen]], "b": arms[b[seen]], **figures, "tasks": n.astype(int)})


def _similarities(texts: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """The mean similarity of one prompt's responses, arm by arm; NaN where an arm has none.

    An arm with one response is given 1 with itself. That is the most it could be, so it never makes a pair look alike.
    """
    words = [set(text.lower().split()) for text in texts]
    if max(map(len, words)) < FEWEST_WORDS:
        return np.full((membership.shape[1],) * 2, np.nan)
    vocabulary = {word: column for column, word in enumerate(set().union(*words))}
    holds = np.zeros((len(words), len(vocabulary)), dtype=np.float32)
    for row, own in enumerate(words):
        holds[row, [vocabulary[word] for word in own]] = 1
    shared = (holds @ holds.T).astype(float)
    jaccard = shared / np.maximum(shared.diagonal()[:, None] + shared.diagonal() - shared, 1)
    np.fill_diagonal(jaccard, 0)
    counts = membership.sum(axis=0)
    pairs = np.outer(counts, counts) - np.diag(counts)
    means = np.where(pairs > 0, membership.T @ jaccard @ membership / np.maximum(pairs, 1), np.nan)
    np.fill_diagonal(means, np.where(counts == 1, 1, means.diagonal()))
    return means


def indistinguishable_arms(run: Attempts, rows: pd.DataFrame) -> Iterator[Finding]:
    pairs, same = _likeness(rows), same_weights(settings_table(run, arms_of(rows)))
    differ = ~same.to_numpy(bool)[same.index.get_indexer(pairs["a"]), same.index.get_indexer(pairs["b"])]
    telling = pairs["high"] < pairs["within"] / 4  # else the arms share too few words, even with themselves
    if alike := list(pairs[differ & telling & (pairs["tasks"] >= FEWEST) & (pairs["high"] < ALIKE)].itertuples()):
        parts = (
            f"{p.a} and {p.b} (word overlap {p.within:.3f} within an arm and {p.between:.3f} between them; "
            f"difference {p.difference:.3f}, at most {p.high:.4f})"
            for p in alike
        )
        yield Finding(
            "indistinguishable_arms",
            "warning",
            tuple(dict.fromkeys(arm for pair in alike for arm in (pair.a, pair.b))),
            f"Supposedly different models write nearly the same text: {listed(parts, most=3, separator='; ')}.",
            "A light fine-tune can look like this, and so can an adapter or model that the server never loaded. "
            "Check: ask both the same prompt at temperature 0 and compare the log-probabilities ('serve: local' does).",
        )
