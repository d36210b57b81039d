"""Agent episodes in memory, whatever they were read from. The record is described in docs/reference/data.md.

A step is one turn of the agent, numbered from 1: what it was told since its last turn, what it said and called, and
what its tools returned.
"""

import marshal
import re
import tempfile
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError, suggest
from lhc_core.store.attempts import (
    ATTEMPT_COLUMNS,
    CELL,
    ENVIRONMENT,
    UNRECORDED_JUDGE,
    Attempts,
    attempt_table,
    cell_ids,
)
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity, Run, Source, table
from lhc_core.tasks.schema import Message

KIND = "episodes"  # of a run folder, and the name of its table
FORMAT_VERSION = 1  # of a record
PROGRAM = {"backend": "program"}  # the identity of a judge that is code: exact match, tests, an environment's reward

# Every other scalar field of a record follows these, as a column of its own.
OUTCOME_COLUMNS: dict[str, Any] = {
    "arm": object,
    "task": object,  # missing when the log has no task ids
    "trial": "int64",
    "success": "boolean",  # missing unless status is ok
    "steps": "Int64",
    "status": object,  # ok | error (infrastructure) | unscored (no outcome was recorded)
    "error": object,
    "tool_calls": "Int64",
    "gds": "float64",  # the weighted share of subtasks done
    "domain": object,
    "family": object,
    "level": "Int64",
    "h_star": "Int64",
    "minutes": "float64",
    "bucket": object,
    "model": object,
    "scaffold": object,
    "stop_reason": object,
    "prompt_tokens": "Int64",
    "completion_tokens": "Int64",
    "actions_hash": object,  # of all that the agent said and called
    "episode": object,  # the log's own name for it
    "id": object,  # arm/task/trial: unique, and the same on every load
    "source": object,  # the file or the run that it came from
}
PROBLEM_COLUMNS: dict[str, Any] = {"source": object, "where": object, "problem": object}

STEPS_WARNING = (
    "Length here is what the agent spent, which failure itself changes: an agent that flails runs long, and one that "
    "gives up stops short. A decay over it is not evidence that long tasks are harder."
)
_SPENT = (
    *("steps", "steps_taken", "tool_calls", "turns", "seconds", "latency", "cost"),
    *("tokens", "prompt_tokens", "completion_tokens", "cached_tokens"),
)

_TEXTS = (
    "gap",
    "response",
    "finish_reason",
    "adjustments",
    "bare_prompt",
    "served_model",
    "provider",
    "fingerprint",
    "host",
)
_LIMIT = re.compile(
    r"^(?!.*rate.?limit).*(limit|max(imum)?[\W_]|budget|exit_(cost|context|total)|context.window)", re.IGNORECASE
)
_OF_RUNS = ["prompt", "gap_start", "gap_end", "excerpt"]  # in a log, fields of these names mean something else
Call = tuple[int, str, int]  # step, tool, and a number that is equal for equal tools and arguments


def is_steps_taken(outcomes: pd.DataFrame, column: str | None) -> bool:
    """Whether `column` is known to be an effect of the episode, or shows it by differing between tries at one task."""
    if column is None or column in _SPENT:
        return column is not None
    values = outcomes.groupby(["arm", "task"])[column].agg(["nunique", "count"]).query("count > 1")
    return bool(len(values) and (values["nunique"] > 1).mean() > 0.1)


def stopped_by_limit(stop_reason: object) -> bool:
    """Whether a stop reason, in any harness's words, is a cap on steps, tokens, time or cost."""
    return isinstance(stop_reason, str) and bool(_LIMIT.search(stop_reason))


def step_numbers(messages: Sequence[Message]) -> list[int]:
    """The step of each message. Whatever follows the agent's last turn belongs to that turn."""
    last = sum(message["role"] == "assistant" for message in messages)
    numbers, turns = [], 0
    for message in messages:
        turns += message["role"] == "assistant"
        numbers.append(max(1, min(last, turns + (message["role"] not in ("assistant", "tool")))))
    return numbers


@dataclass(frozen=True)
class Trajectory:
    """What happened in one episode, and what the harness knew of it. A record gives each field under the same name.

    expected_actions: the agent's calls in a reference solution, each `{"name", "arguments": {...}, "compare"}`.
        `compare` lists the arguments that must match, and is None for all. An empty list of actions says that nothing
        was to be changed; None, that the log does not say. Calls that a simulated user was to make do not belong.
    checks: the assertions and tests that decided the outcome, passed or failed, each `{"name", "passed", "kind",
        "detail"}`. `kind` is "assertion"; "test" (one that the agent was to make pass); "regression test" (one that
        passed before it began); "output" (`name` is what it was to tell the user); or "state" (the final state as a
        whole). `detail` is the harness's reason. A check that had no bearing on the outcome does not belong.
    state_changing: for the tools of which the log says so, whether a call changes anything.
    """

    messages: list[Message]  # OpenAI-style; content is text; a failed tool result may have is_error
    subtasks: list[Record] = field(default_factory=list)  # name, weight, done
    dropped_context: list[Record] = field(default_factory=list)  # step, detail
    disturbances: list[Record] = field(default_factory=list)  # step, kind, detail
    expected: str | None = None  # what a success would have done
    first_own_step: int = 1  # the turns before this one were scripted, and are not the agent's
    expected_actions: list[Record] | None = None
    checks: list[Record] = field(default_factory=list)
    state_changing: dict[str, bool] = field(default_factory=dict)
    logged_mistakes: list[Record] = field(default_factory=list)  # by the environment: step, category, detail


class TrajectoryStore:
    """Trajectories wait here, in a nameless temporary file once they are many, so that no log has to fit in memory."""

    def __init__(self, held: bytes = b"") -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=64 << 20)  # noqa: SIM115 (lives as long as the store)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)
        self._file.write(held)

    def __reduce__(self) -> tuple[type["TrajectoryStore"], tuple[bytes]]:
        """So that episodes can be copied, and sent to another process."""
        with self._lock:
            self._file.seek(0)
            return TrajectoryStore, (self._file.read(),)

    def put(self, trajectory: Trajectory) -> tuple[int, int]:
        data = marshal.dumps(vars(trajectory))
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.write(data)
        return start, len(data)

    def get(self, place: tuple[int, int]) -> Trajectory:
        with self._lock:
            self._file.seek(place[0])
            return Trajectory(**marshal.loads(self._file.read(place[1])))


@dataclass(frozen=True, eq=False, repr=False)
class Episodes(Attempts):
    """The agent episodes of one or more arms, as `lhc.load_episodes` and `lhc.horizon` return them.

    outcomes: the table to start from, with a row per episode. Its `id` is arm/task/trial.
    problems: a row per record that could not be read.
    arms: what is recorded or stated of each arm. An absent key is unknown.
    notes: what loading renamed, pooled or skipped.
    """

    noun = "episode"

    outcomes: pd.DataFrame  # OUTCOME_COLUMNS, then the log's own; one row per episode
    sources: tuple[Source, ...]
    problems: pd.DataFrame  # PROBLEM_COLUMNS, one row per record that could not be read
    calls: Mapping[str, Sequence[Call]] = field(default_factory=dict)  # by id, for each episode that has messages
    arms: Mapping[str, Identity] = field(default_factory=dict)  # for the arms of which anything is recorded or stated
    notes: tuple[str, ...] = ()  # what loading did that the user should know
    cautions: tuple[str, ...] = ()  # the same, where it may change a result
    length: str | None = None  # the column that measures a task's length
    places: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    shelf: TrajectoryStore = field(default_factory=TrajectoryStore)
    original_names: Mapping[str, str] = field(default_factory=dict)  # of the arms that loading had to rename
    scorers: Mapping[str, Identity] = field(default_factory=dict)  # the judges that the logs describe: see `judges`
    trial_offset: int = 0  # 1 for a table whose trials count from 0: in `attempts` they count from 1, as in a `Run`
    origin: Run | None = None

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def attempts(self) -> pd.DataFrame:
        """`outcomes` under the names that responses have too. It follows edits to `outcomes`, so it is not kept."""
        rows = attempts_of(self.outcomes, {source.label for source in self.sources if source.kind == "run"})
        return rows.assign(trial=rows["trial"] + self.trial_offset) if self.trial_offset else rows

    @property
    def identities(self) -> Mapping[str, Identity]:
        return {arm: self.arms.get(arm, {}) for arm in self.outcomes["arm"].unique()}

    @cached_property
    def judges(self) -> Mapping[str, Identity]:
        """A model grader's identity has `model`, a program's is PROGRAM, and one that is not known is empty."""
        known: dict[str, Identity] = {UNRECORDED_JUDGE: {}, ENVIRONMENT: PROGRAM, **self.scorers}
        return {name: known.get(name, {"model": name}) for name in self.attempts["judge"].unique()}

    @cached_property
    def missing(self) -> pd.DataFrame:
        return pd.DataFrame(columns=CELL)

    def trajectory(self, episode: str) -> Trajectory:
        """The messages and events of the episode whose `id` this is."""
        if episode in self.places:
            return self.shelf.get(self.places[episode])
        if (self.outcomes["id"] == episode).any():
            raise LhcError(f"{episode} has an outcome but no messages", remedy="Load a log that holds the messages.")
        raise LhcError(f"{episode!r} is not an episode", remedy=suggest(episode, self.outcomes["id"]))

    def where(self, keep: pd.Series) -> "Episodes":
        """The episodes for which `keep`, a condition on `outcomes`, is true."""
        outcomes = self.outcomes[keep.fillna(False).astype(bool)].reset_index(drop=True)
        ids = [name for name in outcomes["id"] if name in self.places]
        return replace(
            self, outcomes=outcomes, calls={i: self.calls[i] for i in ids}, places={i: self.places[i] for i in ids}
        )

    def holes_line(self) -> str | None:
        """What the rates leave out, in words, or None when every record is a success or a failure."""
        parts = []
        for status, text in {"error": "died of an infrastructure error", "unscored": "have no outcome"}.items():
            if len(counts := self.outcomes.loc[self.outcomes["status"] == status, "arm"].value_counts(sort=False)):
                parts.append(f"{counts.sum():,} {text} ({', '.join(f'{arm} {n}' for arm, n in counts.items())})")
        if len(self.problems):
            parts.append(f"{len(self.problems):,} could not be read")
        total = len(self) + len(self.problems)
        return f"Left out of the rates, of {total:,} episodes: {'; '.join(parts)}." if parts else None

    def __repr__(self) -> str:
        size = f"{len(self):,} episodes, {self.outcomes['task'].nunique():,} tasks"
        head = f"Episodes({size}; arms: {', '.join(self.outcomes['arm'].unique())})"
        return "\n".join(filter(None, [*self.retraction_lines(), head, self.holes_line(), *self.cautions, *self.notes]))


def attempts_of(outcomes: pd.DataFrame, own_runs: Collection[str] = ()) -> pd.DataFrame:
    """The attempt table of any frame with the columns arm, task and success."""
    rows = outcomes.reindex(
        columns=list(dict.fromkeys([*outcomes, *ATTEMPT_COLUMNS, "domain", "base_task", "stop_reason"]))
    )
    success = rows["success"].astype("Float64").astype(float)
    scored = success.notna()

    def first(*columns: Any) -> pd.Series:
        return reduce(lambda a, b: a.astype(object).where(a.notna(), b), columns).astype(object)

    def number(name: str) -> pd.Series:
        return pd.to_numeric(rows[name].astype(object), errors="coerce").astype(float).where(scored)

    # An episode with no task id is a task of its own, and a log's own score counts only if every outcome has one.
    task = first(rows["task"], pd.Series([f"(episode {n})" for n in range(1, len(rows) + 1)], rows.index, object))
    judges = rows["source"].isin(list(own_runs)).map({True: ENVIRONMENT, False: UNRECORDED_JUDGE})
    # Some logs list subtasks only when they fail. The mean of those trials alone would not be the task's.
    partial = (scored & number("gds").isna()).groupby([rows["arm"], task]).transform("any")
    stated = rows["stop_reason"].where(rows["stop_reason"].isin(["no_answer", "unjudged"]) & rows["status"].ne("error"))
    derived = {
        "task": task,
        "cluster": first(rows["cluster"], rows["base_task"], task).map(str),
        "category": first(rows["category"], rows["domain"]).map(str, na_action="ignore"),
        "trial": rows["trial"].fillna(rows.groupby([rows["arm"], task]).cumcount() + 1),
        "status": first(stated, rows["status"], "unscored").mask(scored, "ok"),
        "judge": first(rows["judge"], judges).map(str),
        "correctness": success,
        "score": number("score") if number("score")[scored].notna().all() else success,
        "gds": number("gds").mask(partial),
        **{name: number(name) for name in ("meta_awareness", "prompt_chars")},
        **{name: _texts(rows[name]) for name in _TEXTS if name in outcomes},  # a log's fields have any type
    }
    return attempt_table(outcomes.drop(columns=_OF_RUNS, errors="ignore").assign(**derived))


def _texts(values: pd.Series) -> pd.Series:
    return pd.Series(
        [None if pd.isna(v) else v if isinstance(v, str) else str(v) for v in values], values.index, object
    )


def outcomes_of_run(run: Run) -> pd.DataFrame:
    """A run's attempts, row for row, as the outcomes of episodes: a response succeeded if it was correct."""
    rows, attempts = [], run.attempts
    for name, row in zip(cell_ids(attempts), attempts.to_dict("records"), strict=True):
        scored = pd.notna(row["correctness"])
        status = "ok" if scored else "error" if row["status"] == "error" else "unscored"
        outcome = {
            "status": status,
            "stop_reason": row["status"] if row["status"] in ("no_answer", "unjudged") else None,
            "success": row["correctness"] == 1 if scored else None,
        }
        rows.append(row | outcome | {"id": name, "domain": row["category"]})
    shared = ("cluster", "judge", "score", "meta_awareness", "prompt_chars", "exact", *_TEXTS)
    kept = [name for name in attempts if name in shared or name not in ATTEMPT_COLUMNS | OUTCOME_COLUMNS]
    return table(rows, OUTCOME_COLUMNS | attempts.dtypes[kept].to_dict())


def as_episodes(data: Episodes | Run) -> Episodes:
    """Episodes as they are; or a coherence run, where a response is an episode that succeeded if it was correct."""
    if isinstance(data, Episodes):
        return data
    if not isinstance(data, Run):
        raise LhcError(f"is a {type(data).__name__}, not a Run or Episodes", remedy="Pass what lhc.load returns.")
    shelf, outcomes, places = TrajectoryStore(), outcomes_of_run(data), {}
    for name, row in zip(outcomes["id"], data.attempts[["task", "prompt", "response"]].to_dict("records"), strict=True):
        if (prompt := data.prompts.get(row["prompt"])) and isinstance(row["response"], str):
            task = data.tasks.get(row["task"])
            messages = [{"role": str(message["role"]), "content": str(message["content"])} for message in prompt]
            trajectory = Trajectory(
                messages=[*messages, {"role": "assistant", "content": row["response"][:]}],
                expected=task.expected_behavior if task else None,
                first_own_step=1 + sum(message["role"] == "assistant" for message in prompt),
            )
            places[name] = shelf.put(trajectory)
    return Episodes(
        outcomes=outcomes,
        sources=data.sources,
        problems=table([], PROBLEM_COLUMNS),
        calls=dict.fromkeys(places, ()),
        arms=data.arms,
        notes=(f"A failure is a response that {data.judge_line()} marked incorrect.", *data.notes),
        places=places,
        shelf=shelf,
        original_names=data.original_names,
        scorers=data.judges,
        origin=data,
    )


def by_gap(data: Episodes | Run) -> Episodes:
    """Each arm and gap as an arm of its own, for the analyses that have no `gap` key."""
    episodes = as_episodes(data)
    rows = episodes.outcomes
    if "gap" not in rows or rows.groupby("arm")["gap"].nunique().max() < 2:
        return episodes
    arms = pd.Series(
        [f"{arm} (gap {gap})" for arm, gap in zip(rows["arm"], rows["gap"], strict=True)], rows.index, object
    )
    known = {new: episodes.arms[old] for old, new in zip(rows["arm"], arms, strict=True) if old in episodes.arms}
    return replace(episodes, outcomes=rows.assign(arm=arms), arms=known)
