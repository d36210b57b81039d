"""Labels of failing steps and categories that the user brings: a table, or AgentRx's ground truth."""

from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.importers.delimited import as_number
from lhc_core.importers.discovery import open_one
from lhc_core.importers.fields import BadRecord, folded, text, whole
from lhc_core.importers.files import Options
from lhc_core.store.jsonl import Record
from lhc_core.store.run import table

KEYS = ("id", "episode", "arm", "task", "trial")
_NAMES = {
    **{name: name for name in (*KEYS, "step", "message", "category")},
    **{"episodeid": "episode", "taskid": "task", "failingstep": "step", "label": "category"},
}
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys((*KEYS, "category", "file", "where"), object),
    "step": "Int64",
    "message": "Int64",
}
_REMEDY = "Give each row an id (or a task, with arm and trial as needed), and a step or message, a category, or both."


def read_labels(source: Any) -> pd.DataFrame:
    """A row per label. Where an episode has several, the first is the root cause, and the rest are other faults."""
    opened = open_one(source, "labels", Options({name: name for name in _NAMES}, joined=True))
    rows = []
    for where, raw in opened.records:
        try:
            if not isinstance(raw, dict):
                raise raw if isinstance(raw, BadRecord) else BadRecord("is not an object")
            records = _agentrx(raw) if {"trajectory_id", "failures", "root_cause"} <= raw.keys() else [raw]
            rows += [{**_label(record), "file": opened.source.label, "where": where} for record in records]
        except BadRecord as error:
            raise LhcError(str(error), file=opened.source.label, field=where, remedy=_REMEDY) from None
    if not rows:
        raise LhcError("holds no label", file=opened.source.label, remedy=_REMEDY)
    return table(rows, _COLUMNS)


def _label(raw: Record) -> Record:
    given = {_NAMES[folded(str(key))]: value for key, value in raw.items() if folded(str(key)) in _NAMES}
    label: Record = {name: (whole if name in ("step", "message") else text)(v, name) for name, v in given.items()}
    if label.get("trial") and not isinstance(trial := as_number(label["trial"]), str):
        label["trial"] = text(trial, "trial")  # a spreadsheet's 1.0 is the trial 1
    if not any(label.get(name) for name in ("id", "episode", "task")):
        raise BadRecord("names no episode")
    if 0 in (label.get("step"), label.get("message")):
        raise BadRecord("has the step 0, and steps and messages count from 1")
    if not {"step", "message", "category"} & label.keys():
        raise BadRecord("has no step, message or category")
    return label


def _agentrx(raw: Record) -> list[Record]:
    """AgentRx (github.com/microsoft/AgentRx) numbers messages, and marks one of an episode's failures as the root."""
    try:
        faults = sorted(raw["failures"], key=lambda f: str(f["failure_id"]) != str(raw["root_cause"]["failure_id"]))
        return [
            {"task": raw["trajectory_id"], "message": fault["step_number"], "category": fault["failure_category"]}
            for fault in faults
        ]
    except (KeyError, TypeError) as error:
        raise BadRecord(f"is not one of AgentRx's labels ({type(error).__name__}: {error})") from None
