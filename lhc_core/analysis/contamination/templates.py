"""Which templates a record was made from, whatever names and values were drawn for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from lhc_core.analysis.contamination.matching import Likeness
from lhc_core.analysis.contamination.words import words
from lhc_core.tasks.schema import Task
from lhc_core.tasks.slots import draws_from
from lhc_core.tasks.templates import DIFFICULTIES, shipped, shipped_lists

RUN = 4  # words in a row, of which one may be a value
SHARE = 0.6  # of the runs of one version of a template
FEWEST_RUNS = 3
_VALUE = b""

Run = tuple[bytes, ...]


class TemplateMatcher:
    """A shipped template is known at every difficulty; a user's, by the suite's tasks and their twins."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks: dict[str, list[Task]] = defaultdict(list)
        for task in tasks:
            if task.template and task.counterpart:
                self.tasks[task.template].append(task)
        versions = [(name, texts) for name, own in self.tasks.items() for texts in _versions(name, own)]
        listed = (value for members in shipped_lists().values() for value in members if isinstance(value, str))
        said = {word for _, texts in versions for text in texts for word in text}
        self._fixed = {word for word in said - set(words(" ".join(listed))) if word.isalpha()}
        prints = {(name, frozenset(run for text in texts for run, _ in self._runs(text))) for name, texts in versions}
        self._prints = sorted(prints, key=lambda found: (found[0], sorted(found[1])))
        self._prints_with: dict[Run, list[int]] = defaultdict(list)
        for index, (_, runs) in enumerate(self._prints):
            for run in runs:
                self._prints_with[run].append(index)

    def _runs(self, found: list[bytes]) -> Iterator[tuple[Run, int]]:
        """With the place of each. A word that no template has is a value, and neighbouring values are one."""
        marked = ((word if word in self._fixed else _VALUE, at) for at, word in enumerate(found))
        kept = [next(same) for _, same in groupby(marked, key=lambda pair: pair[0])]
        text = [word for word, _ in kept]
        for run, (_, at) in zip(zip(*(text[n:] for n in range(RUN)), strict=False), kept, strict=False):
            if run.count(_VALUE) < 2:
                yield run, at

    def compare(self, found: list[bytes]) -> dict[str, Likeness]:
        """By the name of each template that a record with these words was made from."""
        shared = {run: at for run, at in self._runs(found) if run in self._prints_with} if self._prints else {}
        result: dict[str, Likeness] = {}
        for index, count in Counter(index for run in shared for index in self._prints_with[run]).items():
            name, runs = self._prints[index]
            share = count / len(runs)
            if share >= SHARE and count >= min(FEWEST_RUNS, len(runs)):
                at = min(shared[run] for run in runs if run in shared)
                likeness = Likeness("template", share / SHARE, f"{share:.0%} of the wording of {name}", at)
                result[name] = max(likeness, result.get(name, likeness), key=lambda one: one.strength)
        return result


def holds_values(task: Task, found: list[bytes]) -> bool:
    """Whether a record from the task's template is this very draw of it, or its twin."""
    return set(_values(task)) <= set(found)


def _values(task: Task) -> list[bytes]:
    return words(" ".join([task.answer or "", *task.wrong_answers]))


def _versions(name: str, tasks: list[Task]) -> Iterator[list[list[bytes]]]:
    """The words of the user's turns in each case, without the instruction that ends every probe."""
    if ours := shipped().get(name):
        for case in (case for difficulty in DIFFICULTIES for case in ours.cases(difficulty, draws_from(name))):
            yield [words(text) for text in (*case.setup, *case.later, case.probe.removesuffix(ours.instruction))]
    for task in (*tasks[:8], *(own.twin() for own in tasks[:8])):
        said = [turn.content for turn in (*task.setup, *task.gap_messages) if turn.role == "user"]
        probe = task.probe[-1].content
        said.append(probe.rpartition("?")[0] or probe)
        values = set(_values(task))
        yield [[b"0" if word in values else word for word in words(text)] for text in said]
