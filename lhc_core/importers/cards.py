"""One LHC scorecard: a JSON file with one arm's judged responses for one gap and trial."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text, validate
from lhc_core.store.run import Identity

FORMAT_VERSION = 1  # of the `workbench` block, which only our exports have
EXCERPT_LENGTH = 400
INFERENCE_PATHS = {"local_mlx_lm_server": {"backend": "mlx", "provider": "local"}}
# Response columns that an export keeps, because the audit reads them.
CARRIED = ("seed", "prompt_tokens", "completion_tokens", "finish_reason", "served_model", "provider", "adjustments")
_UPSTREAM_PARSER = "deterministic-baseline"
_VERDICT = re.compile(r'\{[^{}]*"correctness"[^{}]*\}')
_NOT_SETTINGS = ("host", "port")

Bit = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class _Lenient(BaseModel):
    """Other programs write these files, so a key that we do not know is ignored."""

    model_config = ConfigDict(allow_inf_nan=False)


class Entry(_Lenient):
    task_id: str = Field(min_length=1)
    category: str | None = None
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


class NotACardError(LhcError):
    """The file is some other JSON, which a search of a tree passes over."""


def read_card(path: Path) -> Card:
    text = read_text(path, max_bytes=None)
    other = NotACardError(
        "is not an LHC scorecard: it has no task_scores",
        file=path,
        remedy="Give a scorecard, a run folder or a CSV table. Open agent episodes with lhc.load_episodes.",
    )
    if '"task_scores"' not in text and "__trial" not in path.name:
        raise other
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else None
        raise LhcError("is not valid JSON", file=path, field=where, remedy="Restore it, or move it away.") from None
    if not isinstance(data, dict) or "task_scores" not in data:
        raise other
    version = data["workbench"].get("format_version") if isinstance(data.get("workbench"), dict) else None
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
