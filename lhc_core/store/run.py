"""A coherence run in memory, whatever it was read from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.store.attempts import CELL, METRICS, Attempts, Identity, attempt_table
from lhc_core.store.jsonl import Record
from lhc_core.tasks.schema import Message, Task

IDENTITY_FIELDS = (
    "model",
    "revision",
    "quantisation",
    "adapter",  # the hash of its files
    "backend",  # transformers, mlx or parser; unknown behind someone else's endpoint
    "backend_version",
    "provider",  # "local", or the endpoint's base URL
    "system_prefix",
    "sampling",  # what was sent: temperature, top_p, max_tokens, extra_body; and `seeded`
    "server",  # settings of a server that we started, with its restart protocol
)

_SURROGATE = re.compile("[\ud800-\udfff]")

SCORE_COLUMNS = ["arm", "task", "category", "gap", "trial", "status", "response", "judge", *METRICS]

# Text columns are `object`: Arrow strings cannot hold the lone surrogates that models do produce.
RESPONSE_COLUMNS: dict[str, Any] = {
    "id": object,  # unique, and the same on every load
    "source": object,  # `Source.label`
    "arm": object,
    "task": object,
    "category": object,
    "cluster": object,  # tasks that are not independent of each other share one; missing where a task stands alone
    "family": object,
    "level": "Int64",  # these two are a task's length, where a table gives it
    "minutes": "float64",
    "gap": object,  # where a study lists lengths, each is a gap of its own, such as current@4000
    "gap_mode": object,
    "gap_tokens": "Int64",  # the length that the study asked for
    "trial": "int64",  # from 1
    "status": object,  # answered | no_answer (the model gave none) | error (infrastructure)
    "response": object,
    "excerpt": "boolean",  # the source kept only the start of the text
    "reasoning": object,
    "finish_reason": object,
    "error": object,
    "prompt": object,  # key into `Run.prompts`: the messages as sent
    "bare_prompt": object,  # the hash of those messages without the arm's prefix: equal across arms unless they drift
    "gap_start": "Int64",  # the gap is messages[gap_start:gap_end]
    "gap_end": "Int64",
    "prompt_chars": "Int64",
    "prompt_tokens": "Int64",
    "completion_tokens": "Int64",
    "cached_tokens": "Int64",
    "latency": "float64",
    "seed": "Int64",
    "served_model": object,  # these three are what the reply said of itself
    "provider": object,
    "fingerprint": object,
    "adjustments": object,  # how the request had to differ from the study, as text
    "process": object,  # an id of the server process, where we started it
    "host": object,  # an alias of the machine that sent the request
    "session": object,
    "time": object,
}
JUDGEMENT_COLUMNS: dict[str, Any] = {
    "response_id": object,
    "judge": object,  # key into `Run.judges`
    "repeat": "int64",  # 0 gives the scores; higher ones are the same judge asked again
    "status": object,  # ok | unscored
    "correctness": "float64",
    "meta_awareness": "float64",
    "score": "float64",
    "reason": object,
    "exact": "boolean",  # right by construction, or given by the user's function, so it needs no labels
    "criteria": object,  # a hash of the rubric or checks that it applied
    "prompt_tokens": "Int64",
    "completion_tokens": "Int64",
    "time": object,
}


def table(records: Iterable[Mapping[str, Any]], columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame with exactly these columns and types; what a record lacks is missing."""
    values: dict[str, list[Any]] = {name: [] for name in columns}
    for record in records:
        for name, column in values.items():
            column.append(record.get(name))
    return pd.DataFrame({name: pd.Series(values[name], dtype=dtype) for name, dtype in columns.items()})


class _Printable(str):
    """Text that keeps its lone surrogates, and prints without them: no terminal or kernel can encode one."""

    def __str__(self) -> str:
        return _SURROGATE.sub("\ufffd", self)


def _printable(texts: pd.Series) -> pd.Series:
    values = [_Printable(t) if isinstance(t, str) and not t.isascii() and _SURROGATE.search(t) else t for t in texts]
    return pd.Series(values, index=texts.index, dtype=object)


def standing(judgements: pd.DataFrame) -> pd.DataFrame:
    """The last judgement of each response, judge and repeat, unless that is a record of its withdrawal."""
    last = judgements.drop_duplicates(["response_id", "judge", "repeat"], keep="last")
    return last[last["status"] != "unjudged"].reset_index(drop=True)


@dataclass(frozen=True)
class Source:
    """One thing that was loaded: a run folder, a folder of scorecards, or a table."""

    label: str  # unique within a Run, and safe to show
    kind: str  # run | scorecards | table
    path: Path
    judge: str | None  # whose judgements are its scores, unless another is chosen
    files: Mapping[Path, int] = field(default_factory=dict)  # every file read, with the bytes read of it
    id: str | None = None
    sessions: tuple[Record, ...] = ()  # one per call that wrote to it: id, time, study, suite_hash, locks, versions
    retractions: tuple[Record, ...] = ()

    @property
    def looks(self) -> Record | None:
        """The looks that its study planned for stopping early, if it did: `sizes` is the tasks run by each."""
        return next(filter(None, (session.get("planned", session).get("looks") for session in self.sessions)), None)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Attempts):
    """The responses of one or more arms with their judgements, as `lhc.load` and `lhc.sweep` return them.

    scores: the table to start from, with a row per response.
    responses: what each request returned, with its usage.
    judgements: a row per response, judge and repeat.
    arms: what is recorded of each arm. An absent key is unknown.
    prompts: the messages that were sent, by hash.
    missing: what was planned and never asked.
    notes: what loading renamed, pooled or skipped.
    """

    noun = "response"

    responses: pd.DataFrame  # RESPONSE_COLUMNS, one row per cell
    judgements: pd.DataFrame  # JUDGEMENT_COLUMNS, one row per response, judge and repeat
    arms: Mapping[str, Identity]
    judges: Mapping[str, Identity]
    sources: tuple[Source, ...]
    tasks: Mapping[str, Task] = field(default_factory=dict)  # imports may not have them
    prompts: Mapping[str, list[Message]] = field(default_factory=dict)
    missing: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CELL))  # planned, and never asked
    notes: tuple[str, ...] = ()  # what loading did that the user should know
    judge: str | None = None  # chosen over each source's own
    original_names: Mapping[str, str] = field(default_factory=dict)  # of the arms that loading had to rename

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per response. `status` is ok, or says why the three scores are missing.

        no_answer: the model gave no answer. error: the request failed. unscored: the judge gave no verdict.
        unjudged: this judge has not been asked, or not since the rubric was edited.
        """
        known = ["id", "source", "arm", "task", "category", "gap", "gap_tokens", "trial", "status", "response"]
        rows = self.responses[known].assign(gap_mode=self.responses["gap_mode"].fillna(self.responses["gap"]))
        judges = {source.label: self.judge or source.judge for source in self.sources}
        first = self.judgements.loc[
            self.judgements["repeat"] == 0, ["response_id", "judge", "status", "reason", *METRICS]
        ]
        rows = rows.assign(judge=rows["source"].map(judges).astype(object)).merge(
            first.rename(columns={"response_id": "id", "status": "verdict"}), on=["id", "judge"], how="left"
        )
        rows["status"] = rows["verdict"].fillna("unjudged").where(rows["status"] == "answered", rows["status"])
        rows[METRICS] = rows[METRICS].where(rows["status"] == "ok")
        rows = rows.assign(response=_printable(rows["response"]), reason=_printable(rows["reason"]))
        return rows[[*SCORE_COLUMNS, "reason", "source", "id", "gap_mode", "gap_tokens"]]

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """`scores` with all that is recorded of each response."""
        rows = self.responses.reset_index(drop=True).assign(**self.scores[["status", "judge", "reason", *METRICS]])
        # A table of nothing but 0 and 1 says which answers were right.
        plain = rows["correctness"].isna() & rows["meta_awareness"].isna() & rows["score"].fillna(0).isin([0, 1])
        plain &= ~rows["judge"].isin([name for name, known in self.judges.items() if "scale" in known])
        right = rows["correctness"].mask(plain.groupby(rows["source"]).transform("all"), rows["score"])
        exact = self.judgements[self.judgements["exact"].fillna(False) & (self.judgements["repeat"] == 0)]
        rows["exact"] = pd.MultiIndex.from_frame(rows[["id", "judge"]]).isin(
            pd.MultiIndex.from_frame(exact[["response_id", "judge"]])
        )
        texts = {name: _printable(rows[name]) for name in ("reasoning", "finish_reason", "error")}
        return attempt_table(rows.assign(correctness=right, response=self.scores["response"], **texts))

    @property
    def origin(self) -> "Run":
        return self

    @property
    def identities(self) -> Mapping[str, Identity]:
        return self.arms

    def judged_by(self, judge: str | None) -> "Run":
        """The same run, scored by another of its judges."""
        if judge is None or judge == self.judge:
            return self
        if not isinstance(judge, str):
            raise LhcError("must name one of the run's judges", field="judge", remedy=suggest("", self.judges))
        if judge not in self.judges:
            remedy = f"{suggest(judge, self.judges)} Add a judge with lhc.rejudge."
            raise LhcError(f"{judge!r} has not judged this run", field="judge", remedy=remedy)
        return replace(self, judge=judge)

    def holes_line(self) -> str | None:
        """What the means leave out, in words, or None when every planned response is scored."""
        words = {
            "no_answer": "non-answers by the model",
            "error": "failed requests",
            "unscored": "left unscored by the judge",
            "unjudged": "not yet judged",
            "missing": "never asked",
        }
        rows = pd.concat([self.scores[["arm", "status"]], self.missing[["arm"]].assign(status="missing")])
        parts = []
        for status, text in words.items():
            if len(counts := rows.loc[rows["status"] == status, "arm"].value_counts(sort=False)):
                parts.append(f"{text}: {', '.join(f'{arm} {n}' for arm, n in counts.items())}")
        return f"Left out of the means, of {len(rows):,} responses: {'; '.join(parts)}." if parts else None

    def __repr__(self) -> str:
        size = f"{len(self.responses):,} responses, {self.responses['task'].nunique()} tasks"
        head = f"Run({size}; arms: {', '.join(self.arms)}; scored by {self.judge_line()})"
        return "\n".join(filter(None, [*self.retraction_lines(), head, self.holes_line(), *self.notes]))
