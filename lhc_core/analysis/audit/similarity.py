"""Do supposedly different models write the same text? `indistinguishable_arms`.

The measure is the Jaccard similarity of the sets of words in two responses to one prompt: its mean within an arm, less
its mean between two arms. Near 0, an arm's answers are no more like its own than like the other's.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from lhc_core._util.hashing import derive_seed
from lhc_core._util.text import listed
from lhc_core.analysis.findings import Finding, arms_of
from lhc_core.analysis.settings import same_weights, settings_table
from lhc_core.stats.intervals import mean_interval
from lhc_core.store.run import Run

ALIKE = 0.05  # the whole interval must lie below this
FEWEST_TASKS = 6
FEWEST_WORDS = 5  # different models give the same short answer
MOST_PROMPTS = 400  # more would cost time, and narrow the interval very little
MOST_TRIALS = 5
COLUMNS = ["a", "b", "within", "between", "difference", "low", "high", "tasks"]


def text_likeness(run: Run, arms: Sequence[str] | None = None, *, gaps: Sequence[str] | None = None) -> pd.DataFrame:
    """A row per pair of arms with prompts in common: the two similarities, and their difference over tasks."""
    rows = run.responses[run.responses["arm"].isin(run.arms if arms is None else arms)]
    return _likeness(rows if gaps is None else rows[rows["gap"].isin(gaps)])


def _likeness(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows[(rows["status"] == "answered") & rows["response"].notna()]
    rows = rows[rows.groupby(["arm", "task", "gap"]).cumcount() < MOST_TRIALS]
    arms = arms_of(rows)
    membership = rows["arm"].to_numpy()[:, None] == np.array(arms, dtype=object)
    texts = rows["response"].to_numpy()
    prompts = rows.groupby(["task", "gap"]).indices
    chosen = sorted(prompts, key=lambda key: derive_seed(*key))[:MOST_PROMPTS]
    similar = np.array([_similarities(texts[prompts[key]], membership[prompts[key]]) for key in chosen])
    tasks = np.array([task for task, _ in chosen], dtype=object)
    records = []
    for i, j in combinations(range(len(arms)), 2):
        cells = pd.DataFrame({"within": (similar[:, i, i] + similar[:, j, j]) / 2, "between": similar[:, i, j]})
        by_task = cells.where(cells["between"].notna()).groupby(tasks).mean().dropna()
        if len(by_task):
            # Student's interval, as for any continuous measure; the default's allowance for ties is meant for scores.
            differences = (by_task["within"] - by_task["between"]).to_numpy()
            interval = mean_interval(differences, bounds=(-1, 1), method="t")
            if np.ptp(differences) == 0:
                interval = interval._replace(low=interval.estimate, high=interval.estimate)
            records.append((arms[i], arms[j], *by_task.mean(), *interval))
    return pd.DataFrame(records, columns=COLUMNS)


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


def indistinguishable_arms(run: Run, rows: pd.DataFrame) -> Iterator[Finding]:
    table = settings_table(run, arms_of(rows))
    alike = [
        pair
        for pair in _likeness(rows).itertuples(index=False)
        if pair.tasks >= FEWEST_TASKS
        and pair.high < ALIKE
        and pair.high < pair.within / 4  # else the arms share too few words, even with themselves, for it to tell
        and not same_weights(table, pair.a, pair.b)
    ]
    if alike:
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
