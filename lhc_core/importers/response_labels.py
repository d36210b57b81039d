"""Labels of responses that the user brings: a table of arm, task, gap, trial and the metrics that were labelled."""

from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core.importers.discovery import open_one
from lhc_core.importers.fields import BadRecord, named, number, text, truth, whole
from lhc_core.importers.files import Options
from lhc_core.store.attempts import CELL, METRICS
from lhc_core.store.jsonl import Record
from lhc_core.store.run import table

_COLUMNS = {**dict.fromkeys([*CELL, "where"], object), "trial": "Int64", **dict.fromkeys(METRICS, "float64")}
_REMEDY = "Give each row its arm, task, gap and trial, and a correctness (1 or 0), a meta_awareness or a score."


def read_response_labels(source: Any) -> tuple[pd.DataFrame, str]:
    """A row per label, and the name of where they came from. Rows that were left blank are not labels."""
    opened = open_one(source, "labels", Options(joined=True))
    rows, name = [], opened.source.label
    for where, raw in opened.records:
        try:
            if not isinstance(raw, dict):
                raise raw if isinstance(raw, BadRecord) else BadRecord("is not an object")
            rows.append({**_label(raw), "where": where})
        except BadRecord as error:
            raise LhcError(str(error), file=name, field=where, remedy=_REMEDY) from None
    labels = table(rows, _COLUMNS).dropna(subset=METRICS, how="all")
    if labels.empty:
        raise LhcError("holds no label", file=name, remedy=_REMEDY)
    return labels.assign(score=labels["score"].fillna(labels["correctness"] + labels["meta_awareness"])), name


def _label(raw: Record) -> Record:
    raw = {str(key): value for key, value in raw.items()}
    columns = {field: found[0] for field in (*CELL, *METRICS) if (found := named(field, raw))}
    if "correctness" not in columns and (passed := named("success", raw)) and passed[0].casefold() != "score":
        columns["correctness"] = passed[0]
    if "correctness" in columns and columns.get("score", "").casefold() != "score":
        columns.pop("score", None)
    label: Record = {}
    for field, column in columns.items():
        if field in METRICS:
            said = truth(raw[column])
            label[field] = number(raw[column], field, most=1e15 if field == "score" else 1) if said is None else +said
        else:
            label[field] = (whole if field == "trial" else text)(raw[column], field)
    if any(label.get(field) is not None for field in METRICS) and not (label.get("arm") and label.get("task")):
        raise BadRecord("names no arm and task")
    return label
