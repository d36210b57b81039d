"""What is done to imported rows of any format: their names are checked, their clusters set, and runs made of them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lhc_core._util.workspace import shown
from lhc_core.importers import fields
from lhc_core.importers.files import Alert
from lhc_core.store.jsonl import Record
from lhc_core.store.run import JUDGEMENT_COLUMNS, METRICS, RESPONSE_COLUMNS, Identity, Run, Source, table
from lhc_core.tasks.gaps import gaps_of
from lhc_core.tasks.schema import Message

# What a table of scores may say of a task's length, and of what an attempt spent.
AMOUNTS = {
    **dict.fromkeys(("level", "prompt_tokens", "completion_tokens", "cached_tokens", "steps", "tool_calls"), "Int64"),
    **dict.fromkeys(("minutes", "latency", "cost"), "float64"),
}


def lookalikes(rows: Sequence[Record], columns: Sequence[str]) -> Iterator[Alert]:
    """Names that differ only as typing does. They may be two things, so they are not joined."""
    for column in columns:
        spellings = defaultdict(list)
        for name in filter(None, dict.fromkeys(row[column] for row in rows)):
            spellings[" ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".\0").split())].append(name)
        if alike := next((names for names in spellings.values() if len(names) > 1), None):
            plural = "categories" if column == "category" else f"{column}s"
            yield Alert(f"The {plural} {alike[0]!r} and {alike[1]!r} count as two. If they are one, spell them alike.")


def assign_clusters(rows: Sequence[Record], notes: list[str]) -> None:
    """Set `cluster` from the first column that groups the tasks. A prompt template that differs by arm does not."""
    for column in fields.named("cluster", dict.fromkeys(key for row in rows for key in row)):
        own = [None if fields.is_blank(row.get(column)) else fields.text(row[column], column) for row in rows]
        pairs = {(row["task"], name) for row, name in zip(rows, own, strict=True) if row["task"] and name}
        of_task, stated = dict(pairs), fields.folded(column) == "cluster"
        if len(of_task) < len(pairs) and stated:
            task = min(task for task, name in pairs if of_task[task] != name)
            notes.append(Alert(f"The task {task!r} is in several clusters, so the column {column!r} is not used."))
            for row in rows:
                row["cluster"] = None
        elif len(of_task) == len(pairs) and len(set(own) - {None}) > (0 if stated else 1):
            for row, name in zip(rows, own, strict=True):
                row["cluster"] = of_task.get(row["task"], name)
            if not stated:
                notes.append(f"cluster, the unit of every interval, was read from {column!r}.")
            return


def name_lengths(rows: Sequence[Record]) -> None:
    """Where a gap comes in several lengths, each becomes a gap of its own, named as a study would name it."""
    sized = [row for row in rows if row.get("gap_tokens") is not None]
    lengths = Counter(gap for gap, _ in {(row["gap"], row["gap_tokens"]) for row in sized})
    for row in sized:
        mode = row["gap"].removesuffix(f"@{row['gap_tokens']}")
        if lengths[row["gap"]] > 1 or mode != row["gap"]:
            row["gap"], row["gap_mode"], _ = gaps_of([mode], [row["gap_tokens"]])[0]


def runs_from_rows(
    rows: Sequence[Record],
    *,
    kind: str,
    path: Path,
    files: Sequence[Path],
    arms: Mapping[str, Identity],
    judges: Mapping[str, Identity],
    prompts: Mapping[str, list[Message]],
    notes: Sequence[str],
) -> list[Run]:
    """Each row holds response columns, with `judge`, `reason`, the metrics and a `status` as in `Run.scores`.

    There is a run for each judge, because a source has one judge.
    """
    name_lengths(rows)
    lengths = {file.resolve(): file.stat().st_size for file in files}
    runs: list[Run] = []
    for judge, identity in judges.items():
        own = [row for row in rows if row["judge"] == judge]
        label = shown(path) if len(judges) == 1 else f"{shown(path)} ({judge})"
        responses = (
            {**row, "source": label, "status": row["status"] if row["status"] in ("no_answer", "error") else "answered"}
            for row in own
        )
        judgements = (
            {"response_id": row["id"], "repeat": 0} | {k: row[k] for k in ("judge", "status", "reason", *METRICS)}
            for row in own
            if row["status"] in ("ok", "unscored")
        )
        runs.append(
            Run(
                responses=table(responses, RESPONSE_COLUMNS | {k: v for k, v in AMOUNTS.items() if k in own[0]}),
                judgements=table(judgements, JUDGEMENT_COLUMNS),
                arms={arm: arms[arm] for arm in dict.fromkeys(row["arm"] for row in own)},
                judges={judge: identity},
                sources=(Source(label=label, kind=kind, path=path.resolve(), judge=judge, files=lengths),),
                prompts=prompts,
                notes=() if runs else tuple(notes),
            )
        )
    return runs
