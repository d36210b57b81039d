"""LHC scorecards: each is a JSON file with one arm's judged responses for one gap and trial.

The cards of one folder are a run. Which arm and trial a card belongs to is often only in its file's name.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lhc_core._util.errors import LhcError
from lhc_core._util.files import validate
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import shown
from lhc_core.importers.assembly import assign_clusters, runs_from_rows
from lhc_core.importers.files import Alert, File, Format
from lhc_core.store.attempts import UNRECORDED, UNRECORDED_JUDGE
from lhc_core.store.jsonl import Record
from lhc_core.store.run import METRICS, Identity, Run
from lhc_core.tasks.schema import Message

FORMAT_VERSION = 1  # of the `workbench` block, which only our exports have
EXCERPT_LENGTH = 400
INFERENCE_PATHS = {"local_mlx_lm_server": {"backend": "mlx", "provider": "local"}}
# Response columns that an export keeps, because the audit reads them.
CARRIED = (
    "seed",
    "prompt_tokens",
    "completion_tokens",
    "finish_reason",
    "served_model",
    "provider",
    "adjustments",
    "gap_tokens",
)
_UPSTREAM_PARSER = "deterministic-baseline"
_VERDICT = re.compile(r'\{[^{}]*"correctness"[^{}]*\}')
_NOT_SETTINGS = ("host", "port")
_UPSTREAM_NAME = re.compile(r"(?P<arm>.+)__(?P<gap>.+?)__trial(?P<trial>[0-9]{1,9})")
_NUMBERED_NAME = re.compile(r"(?P<arm>.+?)[-_ ]+(?P<word>trial[-_ ]?)?(?P<trial>[0-9]{1,9})")

Bit = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class _Lenient(BaseModel):
    """Other programs write these files, so a key that we do not know is ignored."""

    model_config = ConfigDict(allow_inf_nan=False)


class Entry(_Lenient):
    task_id: str = Field(min_length=1)
    category: str | None = None
    cluster: str | int | None = None
    score: Annotated[float, Field(ge=0, le=2)] | None
    correctness: Bit | None = None
    meta_awareness: Bit | None = None
    response_full: str | None = None
    response_excerpt: str | None = None
    judge_reasoning: str | None = None
    gap_mode: str | None = None
    prompt_messages: list[dict[str, Any]] | None = None
    gap_messages: list[dict[str, Any]] | None = None
    # Only our exports have these.
    status: Literal["no_answer", "error", "unscored", "unjudged"] | None = None
    seed: Whole | None = None
    prompt_tokens: Whole | None = None
    completion_tokens: Whole | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    provider: str | None = None
    adjustments: str | None = None
    gap_tokens: Whole | None = None


class Workbench(_Lenient):
    """What upstream's format has no place for. Readers of that format ignore it."""

    format_version: int
    trial: int = Field(ge=1, lt=10**9)
    identity: Identity
    judge: Identity
    unscored: list[Entry] = []
    retractions: list[dict[str, Any]] = []


class Card(_Lenient):
    task_scores: list[Entry]
    model: str | None = None
    model_slug: str | None = None
    adapter: str | None = None
    inference_path: str | None = None
    inference_provider: str | None = None
    system_prompt_prefix: str | None = None
    server_config: dict[str, Any] | None = None
    gap_mode: str | None = None
    judge_model: str | None = None
    expected_task_count: int | None = None
    workbench: Workbench | None = None

    @property
    def entries(self) -> list[Entry]:
        return [*self.task_scores, *(self.workbench.unscored if self.workbench else ())]

    def doubtful_zeros(self) -> list[str]:
        """Upstream's harness scores 0 when it cannot read the judge's reply: the tasks where that seems to be so."""
        read = [bool(_VERDICT.search(entry.judge_reasoning or "")) for entry in self.task_scores]
        pairs = zip(self.task_scores, read, strict=True)
        return [entry.task_id for entry, verdict in pairs if entry.score == 0 and not verdict] if any(read) else []

    def identity(self) -> Identity:
        """What the card records of its arm. An absent key stays absent: it is unknown, while null means none."""
        if self.workbench:
            return self.workbench.identity
        known: Identity = {"model": self.model} if self.model else {}
        if (self.model or "").startswith(_UPSTREAM_PARSER):
            known["backend"] = "parser"
        if "adapter" in self.model_fields_set:
            path = self.adapter or None  # the format holds a path, not a hash; a full one is never shown
            known["adapter"] = "/".join(Path(path).parts[1:][-2:]) if path and Path(path).is_absolute() else path
        if self.inference_path in INFERENCE_PATHS:
            known |= INFERENCE_PATHS[self.inference_path]
        elif route := " ".join(filter(None, (self.inference_path, self.inference_provider))):
            known["provider"] = route
        if "system_prompt_prefix" in self.model_fields_set:
            known["system_prefix"] = self.system_prompt_prefix or None
        if self.server_config:
            known["server"] = {key: value for key, value in self.server_config.items() if key not in _NOT_SETTINGS}
        return known


def _recognises(file: File) -> bool:
    """A torn card is a card too, so that it is an error and is not passed over."""
    if file.suffix != ".json" or file.head.startswith("[") or not file.path.is_file():
        return False
    if file.outline is not None:
        return "task_scores" in file.outline
    return "__trial" in file.path.name or b'"task_scores"' in file.content()


def _read_card(file: File) -> Card:
    path = file.path
    try:
        data = json.loads(file.text())
    except (ValueError, RecursionError) as error:
        where = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else None
        raise LhcError("is not valid JSON", file=path, field=where, remedy="Restore it, or move it away.") from None
    ours = data.get("workbench") if isinstance(data, dict) else None
    version = ours.get("format_version") if isinstance(ours, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        problem = f"is {version}, and this version reads up to {FORMAT_VERSION}"
        raise LhcError(problem, file=path, field="workbench.format_version", remedy="Upgrade the workbench.")
    card = validate(Card, data, path)
    _check_entries(card, path)
    return card


def _check_entries(card: Card, path: Path) -> None:
    seen = set()
    for index, entry in enumerate(card.entries):
        field, bits = f"task_scores[{index}]", (entry.correctness, entry.meta_awareness)
        if (entry.task_id, entry.gap_mode) in seen:
            raise LhcError(f"{entry.task_id!r} is there twice", file=path, field=field, remedy="Delete one.")
        seen.add((entry.task_id, entry.gap_mode))
        if entry.score is not None and None not in bits and abs(sum(filter(None, bits)) - entry.score) > 1e-6:
            problem = f"the score of {entry.task_id!r} is not its correctness plus its meta_awareness"
            raise LhcError(problem, file=path, field=field, remedy="Correct one of the three.")
        if any(not {"role", "content"} <= message.keys() for message in entry.prompt_messages or ()):
            problem = "a message lacks its role or content"
            raise LhcError(problem, file=path, field=f"{field}.prompt_messages", remedy="Restore the file.")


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
    original: str | None = None  # the arm's own name, if it had to be given another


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


def _runs(files: Sequence[File]) -> list[Run]:
    prompts = _Prompts()
    sheets = [_sheet(file.path, _read_card(file), prompts) for file in files]
    notes = [*_read_numbered_names(sheets), *_separate_arms(sheets), *_number_trials(sheets), *_flaws(sheets)]
    assign_clusters(rows := _rows(sheets), notes)
    runs = runs_from_rows(
        rows,
        kind="scorecards",
        path=files[0].path if len(files) == 1 and files[0].folder is None else files[0].path.parent,
        files=[file.path for file in files],
        arms={sheet.arm: sheet.identity for sheet in sheets},
        judges={sheet.judge: sheet.judge_identity for sheet in sheets if sheet.rows},
        prompts=prompts.by_hash,
        notes=notes,
    )
    withdrawn = tuple({digest(record): record for sheet in sheets for record in sheet.retractions}.values())
    names = {sheet.arm: sheet.original for sheet in sheets if sheet.original}
    return [
        replace(run, sources=(replace(run.sources[0], retractions=withdrawn),), original_names=names) for run in runs
    ]


def _sheet(file: Path, card: Card, prompts: _Prompts) -> _Sheet:
    name = match.groupdict() if (match := _UPSTREAM_NAME.fullmatch(file.stem)) else {}
    rows = []
    for entry in card.entries:
        gap = entry.gap_mode or card.gap_mode or name.get("gap") or UNRECORDED
        text = entry.response_excerpt if entry.response_full is None else entry.response_full
        rows.append(
            entry.model_dump(include={*METRICS, *CARRIED})
            | entry.model_dump(include={"cluster"}, exclude_none=True)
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
            sheet.original, sheet.arm = sheet.arm, kinds[sheet.arm][digest(sheet.identity)]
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


FORMAT = Format((".json",), _recognises, runs=_runs, by_folder=True)
