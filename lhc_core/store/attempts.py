"""The one table that every analysis reads. A response and an episode are both an attempt by an arm at a task."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.store import retractions

# In an identity, a key that is absent is unknown; None means known to be none (no adapter, no prefix).
Identity = dict[str, Any]
CELL = ["arm", "task", "gap", "trial"]
METRICS = ["correctness", "meta_awareness", "score"]
UNRECORDED = "unrecorded"  # the gap or category of an attempt whose source does not give one
EXACT_MATCH = "exact match"  # the rules judge, on tasks whose answer is known
UNRECORDED_JUDGE = "an unrecorded judge"
ENVIRONMENT = "the environment"  # the judge of our own episodes
# Stored values of `adjustments` that leave the model's task as it was.
RENAMED_LIMIT = "max_tokens was sent as max_completion_tokens"
SHORT_IDS = "the ids of tool calls were shortened to 9 characters"
EMPTY_REASONING = "turns without reasoning were sent with an empty reasoning_content"
SEVERAL = " | "  # between the adjustments of one reply, or the providers, models or fingerprints of one episode
MISSING_SCORES = {  # every status but ok, with the name of one such attempt
    "no_answer": "non-answer",
    "error": "failed request",
    "unscored": "unscored {}",
    "unjudged": "unjudged {}",
}

# What a source does not record is missing. Its other columns, such as `level`, follow these as further conditions.
ATTEMPT_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["id", "source", "arm", "task"], object),
    "cluster": object,  # the unit of every interval: the task itself, unless the source groups tasks
    **dict.fromkeys(["category", "gap", "gap_mode"], object),  # the gap current@4000 is of the mode current
    "gap_tokens": "Int64",
    "trial": "int64",
    "status": object,  # ok, or one of MISSING_SCORES
    "judge": object,
    **dict.fromkeys(
        [*METRICS, "gds"], "float64"
    ),  # missing unless the status is ok. An episode's success is correctness
    **dict.fromkeys(["response", "reason", "error", "finish_reason", "adjustments", "session", "process"], object),
    **dict.fromkeys(["task_hash", "bare_prompt", "actions_hash", "prompt"], object),
    **dict.fromkeys(["served_model", "provider", "fingerprint", "host"], object),
    **dict.fromkeys(["prompt_chars", "prompt_tokens", "gap_start", "gap_end"], "Int64"),
    "excerpt": "boolean",
    "exact": "boolean",  # the score is right by construction
}


def attempt_table(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with every column of ATTEMPT_COLUMNS, and the defaults of those that it lacks."""
    lacking = {name: kind for name, kind in ATTEMPT_COLUMNS.items() if name not in rows}
    rows = pd.concat(
        [rows, pd.DataFrame({n: pd.Series(None, rows.index, kind) for n, kind in lacking.items()})], axis=1
    )
    defaults = {"category": UNRECORDED, "gap": UNRECORDED, "cluster": rows["task"]}
    filled = {name: rows[name].astype(object).where(rows[name].notna(), value) for name, value in defaults.items()}
    filled["gap_mode"] = rows["gap_mode"].astype(object).where(rows["gap_mode"].notna(), filled["gap"])
    return rows.assign(**filled)[list(dict.fromkeys([*ATTEMPT_COLUMNS, *rows]))]


def on_gap(rows: pd.DataFrame, *gaps: str | None) -> pd.Series:
    """Which attempts are on these gaps. A mode, such as current, takes in every length of it."""
    return rows["gap"].isin(gaps) | rows["gap_mode"].isin(gaps)


def cell_ids(rows: pd.DataFrame) -> list[str]:
    """The ids of responses as episodes."""
    return ["/".join(map(str, cell)) for cell in rows[CELL].itertuples(index=False)]


def with_text(rows: pd.DataFrame) -> pd.DataFrame:
    """The attempts that gave an answer, scored or not, of which the text was kept."""
    return rows[~rows["status"].isin(["no_answer", "error"]) & rows["response"].notna()]


class Attempts:
    """What a `Run` and `Episodes` have in common, which is all that most analyses need."""

    noun: ClassVar[str]  # of one attempt
    prompts: Any = MappingProxyType({})  # messages, by the key in the column `prompt`, where they are known
    tasks: Any = MappingProxyType({})  # likewise, by id
    origin: Any = None  # the Run whose responses these are, if they are responses
    if TYPE_CHECKING:  # fields or properties of each subclass
        attempts: Any  # DataFrame of ATTEMPT_COLUMNS
        missing: Any  # DataFrame of CELL: planned, and never asked
        identities: Any  # by arm, in order, for every arm
        judges: Any  # identities by name
        sources: Any
        notes: Any
        original_names: Any

    def _repr_html_(self) -> str:
        """Looked up on first use, as a result's is."""
        return import_module("lhc_core.display").html(self)

    def judged_by(self, judge: str | None) -> Self:
        """The same attempts, scored by another of their judges."""
        if judge is None or [judge] == list(self.judges):
            return self
        raise LhcError(
            f"{judge!r} has not judged these {self.noun}s", field="judge", remedy=suggest(judge, self.judges)
        )

    def response_ids(self, rows: pd.DataFrame) -> pd.Series:
        """The id that each of these attempts has in `origin`."""
        if self.origin is self:
            return rows["id"]
        return rows["id"].map(self.origin.responses["id"].set_axis(cell_ids(self.origin.responses)))

    def judge_line(self) -> str:
        """Who gave the scores, in words, for wherever they are shown."""
        rules = EXACT_MATCH if self.all_exact(self.attempts) else "the rules judge"
        return (
            " and ".join(rules if n == "rules" else n for n in self.attempts["judge"].dropna().unique()) or "no judge"
        )

    @staticmethod
    def all_exact(rows: pd.DataFrame) -> bool:
        """Whether there are scores, and each is right by construction."""
        exact = rows.loc[rows["status"] == "ok", "exact"].fillna(False)
        return bool(len(exact) and exact.all())

    def is_rules(self, judge: str) -> bool:
        identity: Mapping[str, Any] = self.judges.get(judge, {})
        return "rules" in (identity.get("backend"), identity.get("model"))

    def original_name(self, arm: str) -> str:
        """What the arm's own source calls it."""
        return self.original_names.get(arm, arm)

    def retraction_lines(self, arms: Iterable[str] | None = None) -> list[str]:
        """What has to be said first about these arms, or about all."""
        sources = [source for source in self.sources if source.retractions]
        if sources and arms is not None:
            rows = self.attempts
            used = set(rows.loc[rows["arm"].isin(list(arms)), "source"])
            known = {source.label for source in self.sources}
            sources = [source for source in sources if source.label in used or not used <= known]
        return [retractions.line(source.label, record) for source in sources for record in source.retractions]
