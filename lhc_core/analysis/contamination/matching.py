"""How one text resembles each task of a suite.

Every rule compares one record with one task, and none looks at the rest of the corpus. So more data never clears
a task, and a copy is found however often it was repeated. Chance is kept out by asking for a share of the task, within
a stretch of the record that is about the task's length.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from lhc_core.analysis.contamination.words import entities, inflections, is_content, stem, words
from lhc_core.tasks.schema import Task

RUN = 5  # words in a row that count as shared wording
MIN_WORDS = 13  # fewer words than this recur by chance in a large corpus
MIN_CONTENT = 10  # the same for distinct content words, in any order
NEAR_DUPLICATE = 0.7  # of the task's words, in shared runs
NEAR_TEMPLATE = 0.9  # the same, when what is shared is mostly the suite's template
WORDING = 0.3  # of the task's words, in runs that are the task's own
PASSAGE = 15  # distinct content words in such runs: two sentences or so, enough whatever the task's length
PARAPHRASE = 2 / 3  # of the task's content words
ENTITIES = 0.5  # of its names, codes and figures, and at least MIN_ENTITIES ...
MIN_ENTITIES = 4
TOPIC = 1 / 3  # ... with this share of its other content words
TEMPLATE = 3  # a run that is in this many tasks is the suite's template, not one task's own
WEAK = 0.5  # of a threshold: too little to flag, enough to show
WEAK_PARAPHRASE = 0.75  # single words are shared by chance far more often than runs are

Ids = NDArray[np.int64]
_MASK = (1 << 20) - 1


@dataclass(frozen=True)
class Likeness:
    kind: str  # near_duplicate, wording, entities or paraphrase
    strength: float  # what was measured over its threshold; 1 and more flags the task
    detail: str
    at: int  # where in the record, in words


@dataclass
class _Print:
    """What is looked for, for one task."""

    ids: Ids  # its words, with a 0 between turns
    written: list[bytes]
    runs: Ids  # the hash of the run that starts at each word
    usable: NDArray[np.bool_]  # runs inside one turn
    own: NDArray[np.bool_]  # usable runs that have two content words and are not template
    terms: list[int]  # content words
    names: dict[int, str]  # those of them that are entities

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.ids))


def _parts(task: Task) -> tuple[list[str], list[str]]:
    """The turns that make a task what it is, and its system prompt: often stock text, so too little to flag it."""
    turns = [*task.setup, *task.probe]
    spoken = [turn.content for turn in turns if turn.role != "system"]
    if len(words(" ".join(spoken))) < MIN_WORDS:
        return [turn.content for turn in turns], []
    return spoken, [turn.content for turn in turns if turn.role == "system"]


def _verbatim(task: Task) -> list[bytes]:
    """The turns that a copy must hold, in order. It may acknowledge in other words, and drop a mere system prompt."""
    turns = [(turn.role, words(turn.content)) for turn in (*task.setup, *task.probe)]
    spoken = sum(len(said) for role, said in turns[: len(task.setup)] if role != "system") > RUN
    optional = {"assistant": RUN - 2, "system": np.inf if spoken or not task.setup else 0}  # up to this many words
    return [b" %b " % b" ".join(said) for role, said in turns if len(said) > optional.get(role, 0)]


class Matcher:
    def __init__(self, tasks: list[Task]) -> None:
        scenarios, system_prompts = zip(*map(_parts, tasks), strict=True)
        texts, self._count = [*scenarios, *system_prompts], len(tasks)
        roots = dict.fromkeys(stem(word) for turns in texts for word in words(" ".join(turns)))
        self._vocabulary = {form: number for number, root in enumerate(roots, 1) for form in inflections(root)}
        self._content = np.array([False, *map(is_content, roots)])
        self._prints = [self._print(turns) for turns in texts]
        self.too_short = {task.id for task, p in zip(tasks, self._prints, strict=False) if p.size < MIN_WORDS}

        self._tasks_with: dict[int, set[int]] = defaultdict(set)
        for index, p in enumerate(self._prints):
            for run in p.runs[p.own].tolist():
                self._tasks_with[run].add(index)
        self._maybe = np.zeros(_MASK + 1, bool)  # rules out nearly all of a record's runs without a dict look-up
        self._maybe[np.fromiter(self._tasks_with, np.int64) & _MASK] = True
        self._has_term = np.zeros((len(self._content), len(tasks)), np.uint8)
        self._has_name = np.zeros_like(self._has_term)
        for p in self._prints:
            template = np.array([len(self._tasks_with.get(run, ())) >= TEMPLATE for run in p.runs.tolist()])
            p.own &= ~template
            # Words that only the template brings would make any record in the same template look like a paraphrase.
            p.terms = sorted(set(p.ids[self._content[p.ids] & ~_covered(template)].tolist()))
            p.names = {term: name for term, name in p.names.items() if term in p.terms}
        prints = self._prints[: self._count]
        for index, p in enumerate(prints):
            self._has_term[p.terms, index] = self._has_name[list(p.names), index] = 1
        self._copies = list(map(_verbatim, tasks))
        self._has_word = np.zeros_like(self._has_term)
        for index, turns in enumerate(self._copies):
            self._has_word[self._ids(b"".join(turns).split()), index] = 1
        self._has_word[0] = 0
        self._words_needed = self._has_word.sum(axis=0)
        self._terms_needed = np.array([max(MIN_CONTENT, PARAPHRASE * len(p.terms)) for p in prints])
        self._names_needed = np.array([max(MIN_ENTITIES, ENTITIES * len(p.names)) for p in prints])
        self._topic_needed = np.array([TOPIC * (len(p.terms) - len(p.names)) for p in prints])

    def _print(self, turns: list[str]) -> _Print:
        written = [word for turn in turns for word in (*words(turn), b"")] + [b""] * RUN
        ids = self._ids(written)
        windows = np.lib.stride_tricks.sliding_window_view(ids, RUN)
        usable = windows.min(axis=1) > 0
        own = usable & (self._content[windows].sum(axis=1) >= 2)
        named = entities("\n\n".join(turns))
        names = {self._vocabulary[w]: named[stem(w)] for w in written if stem(w) in named}
        return _Print(ids, written, _hash_runs(ids), usable, own, [], names)

    def _ids(self, found: list[bytes]) -> Ids:
        return np.fromiter(map(self._vocabulary.get, found, repeat(0)), np.int64, len(found))

    def compare(self, found: list[bytes]) -> dict[int, list[Likeness]]:
        """Task index -> every likeness, weak ones included, to a record with these words."""
        ids = self._ids(found)
        runs = _hash_runs(ids)
        result = defaultdict(list)
        shared = set(runs[self._maybe[runs & _MASK]].tolist())
        for index, count in Counter(index for run in shared for index in self._tasks_with.get(run, ())).items():
            p = self._prints[index]
            if index < self._count:
                if count > 1 and (likeness := self._wording(p, runs)):
                    result[index].append(likeness)
            elif count >= MIN_WORDS and p.own.any() and (likeness := self._wording(p, runs)):
                detail = "shared with the task's system prompt only"
                result[index - self._count].append(Likeness("wording", WEAK, detail, likeness.at))
        present = np.flatnonzero(np.bincount(ids))
        terms, names = self._has_term[present].sum(axis=0), self._has_name[present].sum(axis=0)
        named = (names >= self._names_needed) & (terms - names >= self._topic_needed)
        if candidates := np.flatnonzero(named | (terms >= self._terms_needed * WEAK_PARAPHRASE)).tolist():
            ring = _Ring(ids, self._content)
            for index in candidates:
                if likenesses := list(self._vocabulary_of(index, ring)):
                    result[index] += likenesses
        if whole := np.flatnonzero(self._has_word[present].sum(axis=0) == self._words_needed).tolist():
            text = b" %b " % b" ".join(found)
            for index in whole:
                known = any(likeness.kind == "near_duplicate" for likeness in result.get(index, ()))
                if not known and (at := _copy_at(self._copies[index], text)) is not None:
                    result[index].append(Likeness("near_duplicate", 1 / NEAR_DUPLICATE, "a verbatim copy", at))
        return result

    def _wording(self, p: _Print, runs: Ids) -> Likeness | None:
        hit = np.isin(p.runs, runs) & p.usable
        whole, own = _covered(hit), _covered(hit & p.own)
        share = whole.sum() / p.size
        quote, start = _longest(p.written, own if own.any() else whole)
        at = int(np.argmax(runs == p.runs[start]))
        needed = NEAR_DUPLICATE if 2 * (hit & p.own).sum() >= p.own.sum() else NEAR_TEMPLATE
        if share >= needed and whole.sum() >= MIN_WORDS:
            return Likeness("near_duplicate", share / NEAR_DUPLICATE, f"{share:.0%} of the task's words", at)
        content = len(set(p.ids[own & self._content[p.ids]].tolist()))
        strength = max(own.sum() / max(MIN_WORDS, WORDING * p.size), content / PASSAGE)
        if strength < WEAK:
            return None
        return Likeness("wording", strength, f'{own.sum()} of the task\'s {p.size} words, such as "{quote}"', at)

    def _vocabulary_of(self, index: int, ring: "_Ring") -> Iterator[Likeness]:
        p = self._prints[index]
        near, at = ring.densest(self._has_term[:, index], width=max(3 * p.size, 150))
        names = [name for term, name in p.names.items() if term in near]
        if len(names) >= self._names_needed[index] and len(near) - len(names) >= self._topic_needed[index]:
            detail = f"{len(names)} of the task's {len(p.names)} names and figures ({', '.join(names[:6])})"
            yield Likeness("entities", len(names) / self._names_needed[index], detail, at)
        if (strength := len(near) / self._terms_needed[index]) >= WEAK_PARAPHRASE:
            yield Likeness("paraphrase", strength, f"{len(near)} of the task's {len(p.terms)} content words", at)


def _copy_at(turns: list[bytes], text: bytes) -> int | None:
    """The word at which `text` starts to hold all these turns, in order."""
    end = 0
    for turn in turns:
        if (start := text.find(turn, end)) < 0:
            return None
        end = start + len(turn) - 1
    return text.count(b" ", 0, text.find(turns[0])) if turns else None


def _hash_runs(ids: Ids) -> Ids:
    count = max(0, len(ids) - RUN + 1)
    hashes = ids[:count]
    for offset in range(1, RUN):
        hashes = hashes * 0x2545F4914F6CDD1D + ids[offset : offset + count]  # wraps at 64 bits
    return hashes


def _covered(starts: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The words that lie in a run, given where runs start."""
    return np.convolve(starts, np.ones(RUN, int)) > 0


def _longest(written: list[bytes], covered: NDArray[np.bool_]) -> tuple[str, int]:
    edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).reshape(-1, 2)
    start, end = max(edges.tolist(), key=lambda edge: edge[1] - edge[0], default=(0, 0))
    return b" ".join(written[start:end][:12]).decode(), start


class _Ring:
    """A record's content words, with its end joined to its start so that a gap does not part probe from setup."""

    def __init__(self, ids: Ids, content: NDArray[np.bool_]) -> None:
        self._length = len(ids)
        places = np.flatnonzero(content[ids])
        self._places, self._ids = np.concatenate([places, places + len(ids)]), np.tile(ids[places], 2)

    def densest(self, wanted: NDArray[np.uint8], width: int) -> tuple[set[int], int]:
        """The most wanted words that any `width` words hold, and where."""
        chosen = np.flatnonzero(wanted[self._ids])
        places, ids = self._places[chosen], self._ids[chosen]
        ends = places.searchsorted(places + width)
        # An occurrence is the first of its word in the windows that reach it and start after the one before it.
        order = ids.argsort(kind="stable")
        again = ids[order[1:]] == ids[order[:-1]]
        opens = places.searchsorted(places - width, side="right")
        opens[order[1:][again]] = np.maximum(opens[order[1:][again]], order[:-1][again] + 1)
        start = int((np.bincount(opens, minlength=len(ids)).cumsum() - np.arange(len(ids))).argmax())
        middle = (start + min(ends[start], start + len(ids) // 2)) // 2
        return set(ids[start : ends[start]].tolist()), int(places[middle]) % self._length
