"""One pass over the training data, into a row per task."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import read_yaml
from lhc_core._util.text import counted
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.analysis.contamination.gap_styles import GapCensus
from lhc_core.analysis.contamination.lineage import Lineage
from lhc_core.analysis.contamination.matching import MIN_WORDS, Likeness, Matcher
from lhc_core.analysis.contamination.templates import TemplateMatcher, holds_values
from lhc_core.analysis.contamination.training import Malformed, Record, Unread, read_records, training_files, unreadable
from lhc_core.analysis.contamination.words import words
from lhc_core.importers.suites import is_data, open_suite, suite_of
from lhc_core.store.run import Run
from lhc_core.study.studies import Study
from lhc_core.tasks.schema import Task

MAX_MALFORMED = 10  # lines that are named one by one
KINDS = ("near_duplicate", "wording", "entities", "paraphrase", "template", "lineage")  # the most telling first
StudySource = StrPath | Mapping[str, Any]


@dataclass
class _Found:
    """The records that match one task. Only the strongest are kept, so memory does not grow with the corpus."""

    keep: int
    records: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    best: list[tuple[tuple[Any, ...], dict[str, Any]]] = field(default_factory=list)

    def add(self, record: Record, likenesses: list[Likeness], found: list[bytes]) -> None:
        strong = sorted((x for x in likenesses if x.strength >= 1), key=lambda x: KINDS.index(x.kind))
        if strong and strong[0].kind == "near_duplicate":  # a copy has the task's words and names as a matter of course
            strong = [x for x in strong if x.kind in ("near_duplicate", "template", "lineage")]
        self.records += bool(strong)
        self.kinds.update(x.kind for x in strong)
        told = strong or [max(likenesses, key=lambda x: x.strength)]
        rank = (KINDS.index(strong[0].kind) if strong else len(KINDS), -told[0].strength)
        if len(self.best) < self.keep or rank < self.best[-1][0]:
            at = max(0, told[0].at - 5)
            match = {
                "file": record.file,
                "line": record.line,
                "flagged": bool(strong),
                "evidence": "; ".join(f"{x.kind}: {x.detail}" for x in told),
                "excerpt": b" ".join(found[at : at + 30]).decode()[:300],
            }
            self.best = sorted([*self.best, (rank, match)], key=lambda pair: pair[0])[: self.keep]

    def row(self, task: str, unchecked: str | None) -> dict[str, Any]:
        matches = [match for _, match in self.best if match["flagged"] or not self.records]
        first = "{file} line {line} ({evidence})".format(**matches[0]) if matches else ""
        if self.records:
            evidence = first + (f", and {self.records - 1:,} more" if self.records > 1 else "")
        else:
            weak = f"too little to flag, but worth reading: {first}" if first else None
            evidence = "; ".join(filter(None, [unchecked, weak]))
        return {
            "task": task,
            "contaminated": True if self.records else None if unchecked else False,
            "evidence": evidence,
            "kinds": [kind for kind in KINDS if self.kinds[kind]],
            "records": self.records,
            "matches": matches,
        }


def overlap(
    suite: StudySource | Run | list[Task],
    training: StrPath | Iterable[StrPath],
    *,
    study: StudySource | None = None,
    gap_tokens: int | None = None,
    max_matches: int = 5,
    skip_malformed: bool = False,
    progress: bool = False,
) -> pd.DataFrame:
    """Check each task of `suite` (a folder, file, study, run or list) against training files, or folders of them.

    The result has a row per task: `task`, `contaminated`, `evidence`, the `kinds` of evidence, the number of
    matching `records`, and the strongest `matches` with file and line. `contaminated` is missing, not False, for a
    task that could not be fully checked. Another draw of a generated task's template is the kind `template`.

    The training data's gaps are compared with those of `study`, or else of a study with default settings;
    `gap_tokens` overrides the length. Each difference is an `LhcWarning`, and is kept in `.attrs["warnings"]`.
    """
    for name, value in {"gap_tokens": 1 if gap_tokens is None else gap_tokens, "max_matches": max_matches}.items():
        if isinstance(value, bool) or not isinstance(value, int) or value < 1:
            raise LhcError(f"is {value!r}", field=name, remedy="Give a whole number, 1 or more.")
    _check_order(suite, training)
    tasks, chosen = _tasks_and_study(suite, study)
    files = training_files(training)
    matcher, lineage, census = Matcher(tasks), Lineage(task.id for task in tasks), GapCensus()
    templates = TemplateMatcher(tasks)
    found = {task.id: _Found(max_matches) for task in tasks}
    malformed: list[Malformed] = []
    skipped, unread_files = 0, []
    for record in tqdm(read_records(files), unit=" records", delay=2, leave=False, disable=not progress):
        if isinstance(record, Unread):
            unread_files.append(f"{record.file}: {record.problem}")
            continue
        if isinstance(record, Malformed):
            skipped += 1
            if skipped <= MAX_MALFORMED:
                malformed.append(record)
            elif not skip_malformed:
                break
            continue
        census.add(record.turns)
        text = words(record.text)
        likenesses = {tasks[index].id: alike for index, alike in matcher.compare(text).items()}
        for name, likeness in templates.compare(text).items():
            for own in templates.tasks[name]:  # another draw shares the task's wording as a matter of course
                copied = likenesses.get(own.id, []) if own.id in likenesses and holds_values(own, text) else []
                likenesses[own.id] = [*copied, likeness]
        for task, key in lineage.declared(record.fields).items():
            likenesses.setdefault(task, []).append(Likeness("lineage", 1, f"its `{key}` names the task", 0))
        for task, alike in likenesses.items():
            found[task].add(record, alike, text)
    if malformed and not (skip_malformed and census.styles):
        raise unreadable(malformed, more=skipped > MAX_MALFORMED)
    if not census.styles:
        problem = "\n".join(["holds no text that could be read", *unread_files[:MAX_MALFORMED]])
        raise LhcError(problem, field="training", remedy="Name JSON Lines, JSON, Parquet, CSV or text files.")

    unread = f"unknown: {skipped:,} of the training lines could not be read" if skipped else None
    if unread_files:
        unread = f"unknown: {counted(len(unread_files), 'training file')} could not be read ({unread_files[0]})"
    short = f"unknown: under {MIN_WORDS} words, so only a verbatim copy and lineage were looked for"
    too_short = matcher.too_short - {task.id for own in templates.tasks.values() for task in own}
    rows = [found[task.id].row(task.id, short if task.id in too_short else unread) for task in tasks]
    frame = pd.DataFrame(rows).astype({"contaminated": "boolean"})
    if templates.tasks:
        frame["template"] = [task.template for task in tasks]
    notes = _gap_differences(census, chosen, gap_tokens)
    if skipped:
        more = f"\n... and {skipped - len(malformed):,} more" if skipped > len(malformed) else ""
        notes.insert(0, "Lines were skipped, so no task is cleared:\n" + "\n".join(map(str, malformed)) + more)
    if unread_files:
        head = "Files were not read, so no task is cleared. Convert them, or name the training files alone:"
        notes.insert(0, "\n".join([head, *unread_files]))
    if lineage.elsewhere and not any(one.kinds["lineage"] for one in found.values()):
        notes.append(
            f"Training records declare sources, such as {', '.join(map(ascii, lineage.elsewhere))}, and none is the id "
            "of a task checked here. If tasks were renamed since, their lineage was missed."
        )
    frame.attrs.update(
        records=census.styles.total(), skipped=skipped, unread=unread_files, gaps=census.summary(), warnings=notes
    )
    for note in notes:
        warnings.warn_explicit(note, LhcWarning, "lhc.overlap", 0)  # a plain warning would print a local path
    return frame


def _tasks_and_study(suite: Any, study: StudySource | None) -> tuple[list[Task], Study | None]:
    if isinstance(suite, Run) or (isinstance(suite, list) and all(isinstance(task, Task) for task in suite)):
        if not (tasks := list(suite.tasks.values()) if isinstance(suite, Run) else suite):
            raise LhcError("holds the text of no task", field="suite", remedy="Name the suite that was run.")
        return tasks, None if study is None else Study.read(study)
    if not isinstance(suite, str | PathLike | Mapping):
        raise LhcError("is not a path", field="suite", remedy="Name a folder of tasks, a task file or a study.")
    if not isinstance(suite, Mapping) and not _is_study_file(user_path(suite)):
        return open_suite(suite).tasks, None if study is None else Study.read(study)
    if study is not None:
        raise LhcError("is given twice, as the suite is a study too", field="study", remedy="Leave `study` out.")
    chosen = Study.read(suite)
    return suite_of(chosen).select(chosen.limit, chosen.tasks), chosen


def _check_order(suite: Any, training: Any) -> None:
    """A data file can be either, so the other argument has to tell."""
    if isinstance(suite, str | PathLike) and isinstance(training, str | PathLike) and is_data(user_path(suite)):
        try:
            swapped = not is_data(other := user_path(training)) and (_is_study_file(other) or open_suite(other).tasks)
        except LhcError:
            return
        if swapped:
            raise LhcError("is training data, not a suite", file=Path(suite).name, remedy="Name the suite first.")


def _is_study_file(path: Path) -> bool:
    try:
        return path.is_file() and not is_data(path) and isinstance(data := read_yaml(path), dict) and "arms" in data
    except LhcError:
        return False  # loading it as a task reports the fault


def _gap_differences(census: GapCensus, study: Study | None, gap_tokens: int | None) -> list[str]:
    if study is not None:
        longest = max(study.gap_tokens) if isinstance(study.gap_tokens, list) else study.gap_tokens
        return list(census.differences(study.gaps, gap_tokens or (None if study.replay else longest)))
    modes, tokens = (Study.model_fields[name].default for name in ("gaps", "gap_tokens"))
    assumed = "" if gap_tokens else " (No study was given, so its default gaps are assumed.)"
    return [sentence + assumed for sentence in census.differences(modes, gap_tokens or tokens)]
