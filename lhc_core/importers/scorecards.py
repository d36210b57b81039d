"""The scorecards of one folder, as a run. Which arm and trial a card belongs to is often only in its file's name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import shown
from lhc_core.importers.assembly import Alert, runs_from_rows
from lhc_core.importers.cards import CARRIED, EXCERPT_LENGTH, Card, Entry, NotACardError, read_card
from lhc_core.store.attempts import UNRECORDED, UNRECORDED_JUDGE
from lhc_core.store.jsonl import Record
from lhc_core.store.run import METRICS, Identity, Run
from lhc_core.tasks.schema import Message

_UPSTREAM_NAME = re.compile(r"(?P<arm>.+)__(?P<gap>.+?)__trial(?P<trial>[0-9]{1,9})")
_NUMBERED_NAME = re.compile(r"(?P<arm>.+?)[-_ ]+(?P<word>trial[-_ ]?)?(?P<trial>[0-9]{1,9})")


@dataclass
class _Sheet:
    """A card without its prompts, which are large and kept once."""

    file: Path
    slug: str | None
    arm: str
    trial: int | None
    identity: Identity
    judge: str
    judge_identity: Identity
    expected: int | None
    doubtful: list[str]
    retractions: list[Record]
    rows: list[Record]


class _Prompts:
    def __init__(self) -> None:
        self.by_hash: dict[str, list[Message]] = {}
        self._last: dict[tuple[str, str], tuple[object, Record]] = {}

    def columns(self, entry: Entry, gap: str) -> Record:
        """Cards hold a prompt without the arm's prefix, so it is its own bare prompt."""
        messages, filler = entry.prompt_messages, entry.gap_messages
        if not messages:
            return {}
        seen, columns = self._last.get((entry.task_id, gap), (None, {}))
        if seen != (messages, filler):  # every arm and trial repeats it, and comparing is cheaper than hashing
            messages = self.by_hash.setdefault(key := digest(messages), messages)
            chars = sum(len(str(message["content"] or "")) for message in messages)
            columns = {"prompt": key, "bare_prompt": key, "prompt_chars": chars, **_gap_span(messages, filler)}
            self._last[entry.task_id, gap] = (messages, filler), columns
        return columns


def _gap_span(messages: list[Message], gap: list[Message] | None) -> Record:
    """An empty gap is placed before the last message."""
    if gap is None:
        return {}
    for start in reversed(range(len(messages) - len(gap))):
        if messages[start : start + len(gap)] == gap:
            return {"gap_start": start, "gap_end": start + len(gap)}
    return {}


def read_scorecards(path: Path, files: Sequence[Path], *, named: Sequence[Path]) -> list[Run]:
    """The cards among `files`, which share a folder. A file that the user `named` has to be one."""
    prompts, sheets = _Prompts(), []
    for file in files:
        try:
            sheets.append(_sheet(file, read_card(file), prompts))
        except NotACardError:
            if file in named:
                raise
    read = [sheet.file for sheet in sheets]
    notes = [*_read_numbered_names(sheets), *_separate_arms(sheets), *_number_trials(sheets), *_flaws(sheets)]
    runs = runs_from_rows(
        _rows(sheets),
        kind="scorecards",
        path=path,
        files=read,
        arms={sheet.arm: sheet.identity for sheet in sheets},
        judges={sheet.judge: sheet.judge_identity for sheet in sheets if sheet.rows},
        prompts=prompts.by_hash,
        notes=notes,
    )
    withdrawn = tuple({digest(record): record for sheet in sheets for record in sheet.retractions}.values())
    return [replace(run, sources=(replace(run.sources[0], retractions=withdrawn),)) for run in runs]


def _sheet(file: Path, card: Card, prompts: _Prompts) -> _Sheet:
    name = match.groupdict() if (match := _UPSTREAM_NAME.fullmatch(file.stem)) else {}
    rows = []
    for entry in card.entries:
        gap = entry.gap_mode or card.gap_mode or name.get("gap") or UNRECORDED
        text = entry.response_excerpt if entry.response_full is None else entry.response_full
        rows.append(
            entry.model_dump(include={*METRICS, *CARRIED})
            | prompts.columns(entry, gap)
            | {
                "task": entry.task_id,
                "category": entry.category or UNRECORDED,
                "gap": gap,
                "status": "ok" if entry.score is not None else entry.status or "unscored",
                "response": text,
                "excerpt": entry.response_full is None and len(text or "") >= EXCERPT_LENGTH,
                "reason": entry.judge_reasoning,
            }
        )
    judge = card.judge_model
    return _Sheet(
        file=file,
        slug=card.model_slug,
        arm=card.model_slug or name.get("arm") or file.stem,
        trial=card.workbench.trial if card.workbench else int(name["trial"]) if name else None,
        identity=card.identity(),
        judge=judge or UNRECORDED_JUDGE,
        judge_identity=card.workbench.judge if card.workbench else {"model": judge} if judge else {},
        expected=card.expected_task_count,
        doubtful=card.doubtful_zeros(),
        retractions=card.workbench.retractions if card.workbench else [],
        rows=rows,
    )


def _read_numbered_names(sheets: list[_Sheet]) -> list[str]:
    """x-1, x-2, x-3 are trials of x. Other numbers (x-300, x-900) are more likely checkpoints, and stay apart."""
    groups = defaultdict(list)
    for sheet in sheets:
        if sheet.trial is None and (match := _NUMBERED_NAME.fullmatch(sheet.file.stem)):
            groups[match["arm"], digest(sheet.identity)].append((sheet, int(match["trial"]), match["word"]))
    notes: list[str] = []
    for (arm, _), group in groups.items():
        counted = len(group) > 1 and sorted(trial for _, trial, _ in group) == list(range(1, len(group) + 1))
        if counted or all(word for _, _, word in group):
            for sheet, trial, _ in group:
                sheet.arm, sheet.trial = sheet.slug or arm, trial
            names = ", ".join(sheet.file.name for sheet, _, _ in group)
            notes.append(f"{names} are read as trials. If they are not, name them ARM__GAP__trialN.json.")
    return notes


def _separate_arms(sheets: list[_Sheet]) -> list[str]:
    """Cards that share a name and record different settings are different arms, each named after its first file."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for sheet in sheets:
        kinds[sheet.arm].setdefault(digest(sheet.identity), f"{sheet.arm}@{sheet.file.stem}")
    for sheet in sheets:
        if len(kinds[sheet.arm]) > 1:
            sheet.arm = kinds[sheet.arm][digest(sheet.identity)]
    return [
        Alert(f"The scorecards of {arm!r} record different settings, so they are the arms {', '.join(names.values())}.")
        for arm, names in kinds.items()
        if len(names) > 1
    ]


def _number_trials(sheets: list[_Sheet]) -> list[str]:
    """A card that gives no trial takes the next free one, unless it is a copy of another card."""
    shift = any(sheet.trial == 0 for sheet in sheets)
    taken: dict[tuple[str, frozenset[str]], dict[int, _Sheet]] = defaultdict(dict)
    notes: list[str] = []
    for sheet in sorted(sheets, key=lambda sheet: sheet.trial is None):
        others = taken[sheet.arm, frozenset(row["gap"] for row in sheet.rows)]
        sheet.trial = None if sheet.trial is None else sheet.trial + shift
        twins = (other for trial, other in others.items() if sheet.trial in (None, trial) and other.rows == sheet.rows)
        if twin := next(twins, None):
            notes.append(Alert(f"{shown(sheet.file)} is a copy of {twin.file.name}, and is counted once."))
            sheet.rows, sheet.expected = [], None
        else:
            sheet.trial = sheet.trial or max(others, default=0) + 1
            others[sheet.trial] = sheet
    return notes


def _flaws(sheets: list[_Sheet]) -> Iterator[str]:
    flaws = {
        "Scorecards hold fewer tasks than they expect": [
            f"{sheet.file.name} ({len(sheet.rows)} of {sheet.expected})"
            for sheet in sheets
            if len(sheet.rows) < (sheet.expected or 0)
        ],
        "Scores of 0 are kept although the judge's recorded reply holds no verdict; lhc.rejudge would settle them": [
            f"{sheet.file.name} ({task})" for sheet in sheets for task in sheet.doubtful
        ],
    }
    for flaw, places in flaws.items():
        if places:
            yield Alert(f"{flaw}: {', '.join(places[:5])}{f' and {len(places) - 5} more' if places[5:] else ''}.")


def _rows(sheets: list[_Sheet]) -> list[Record]:
    rows, owners = [], dict[tuple[object, ...], Path]()
    for sheet in sheets:
        # The id follows the content, so a copy of the card is known for one wherever it lies.
        content = digest([sheet.arm, sheet.trial, sheet.identity, sheet.judge, sheet.rows])
        for index, row in enumerate(sheet.rows):
            owner = owners.setdefault((sheet.arm, row["task"], row["gap"], sheet.trial, sheet.judge), sheet.file)
            if owner != sheet.file:
                raise LhcError(
                    f"and {owner.name} both hold trial {sheet.trial} of {sheet.arm!r} on the gap {row['gap']!r}",
                    file=sheet.file,
                    remedy="Give it another trial number or model_slug, or a folder of its own.",
                )
            ids = {"id": f"{content[:16]}-{index}", "arm": sheet.arm, "trial": sheet.trial, "judge": sheet.judge}
            rows.append(row | ids)
    return rows
