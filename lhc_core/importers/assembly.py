"""Imported rows become runs: one per judge, because a source has one judge."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lhc_core._util.workspace import shown
from lhc_core.store.jsonl import Record
from lhc_core.store.run import JUDGEMENT_COLUMNS, METRICS, RESPONSE_COLUMNS, Identity, Run, Source, table
from lhc_core.tasks.schema import Message

STATUSES = ("ok", "no_answer", "error", "unscored", "unjudged")


class Alert(str):
    """A note that `load` also gives as a warning, once it has said what is retracted."""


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
    """Each row holds response columns, with `judge`, `reason`, the metrics and a `status` as in `Run.scores`."""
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
                responses=table(responses, RESPONSE_COLUMNS),
                judgements=table(judgements, JUDGEMENT_COLUMNS),
                arms={arm: arms[arm] for arm in dict.fromkeys(row["arm"] for row in own)},
                judges={judge: identity},
                sources=(Source(label=label, kind=kind, path=path.resolve(), judge=judge, files=lengths),),
                prompts=prompts,
                notes=() if runs else tuple(notes),
            )
        )
    return runs
