"""A coherence run's folder, read into a `Run`. The tables are described in docs/reference/results.md."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath, shown
from lhc_core.store.jsonl import HEADER, Record, Store, Writer, new_id, now, writing
from lhc_core.store.run import (
    CELL,
    IDENTITY_FIELDS,
    JUDGEMENT_COLUMNS,
    RESPONSE_COLUMNS,
    Identity,
    Run,
    Source,
    standing,
    table,
)
from lhc_core.tasks.schema import Task

KIND = "sweep"


def read_run(folder: StrPath, lengths: Mapping[str, int] | None = None) -> Run:
    """The run in `folder`; with `lengths`, as it was when its tables were that long."""
    # Fixing the lengths first makes the view consistent while a sweep is still writing.
    lengths = Store(folder, lengths).lengths()
    store = Store(folder, lengths)
    if store.header["kind"] != KIND:
        raise LhcError(
            f"holds a run of kind {store.header['kind']!r}, not coherence responses",
            file=folder,
            remedy="Open it with lhc.load.",
        )
    with own_records(folder):
        return _assemble(store)


@contextmanager
def own_records(folder: StrPath) -> Iterator[None]:
    """Around the reading of records: one of the wrong shape is the folder's fault, and is reported so."""
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise LhcError(
            f"holds a record that the workbench did not write ({type(error).__name__}: {str(error)[:200]})",
            file=folder,
            remedy="Restore the folder from a copy; `lhc verify` names the file that changed.",
        ) from None


def source_of(store: Store) -> Source:
    """A run folder of any kind, as something that was loaded."""
    sessions = tuple(store.read("sessions"))
    files = {HEADER: (store.folder / HEADER).stat().st_size, **store.lengths()}
    return Source(
        label=shown(store.folder),
        kind="run",
        path=store.folder.resolve(),
        judge=next((session["judge"] for session in reversed(sessions) if "judge" in session), None),
        files={(store.folder / name).resolve(): length for name, length in files.items()},
        id=store.header["id"],
        sessions=sessions,
        retractions=tuple(Store(store.folder).read("retractions")),  # even one that came after the store's lengths
    )


def _assemble(store: Store) -> Run:
    source = source_of(store)
    label, sessions = source.label, source.sessions
    responses = table(store.read("responses"), RESPONSE_COLUMNS).drop_duplicates(CELL, keep="last")
    responses["source"] = pd.Series(label, index=responses.index, dtype=object)
    judgements = table(store.read("judgements"), JUDGEMENT_COLUMNS)
    planned = [session["planned"] for session in sessions if "planned" in session][-1:]
    asked = set(responses[CELL].itertuples(index=False, name=None))
    wanted = planned_cells(planned[0]) if planned else [cell for s in sessions[-1:] for cell in s.get("missing", ())]
    missing = pd.DataFrame([cell for cell in map(tuple, wanted) if cell not in asked], columns=CELL)
    present = {*responses["arm"], *missing["arm"]}  # not an arm that left the study before it was asked anything
    arms = {name: identity for name, identity in read_identities(store, "arms").items() if name in present}
    gaps = [gap for plan in planned for gap in plan["gaps"]]
    order = {"arm": list(arms), "gap": list(dict.fromkeys([*gaps, *responses["gap"]]))}
    return Run(
        responses=responses.sort_values(
            CELL, key=lambda c: c.map({v: i for i, v in enumerate(order[c.name])}) if c.name in order else c
        ).reset_index(drop=True),
        judgements=standing(judgements),
        arms=arms,
        judges=read_identities(store, "judges"),
        sources=(source,),
        tasks=read_tasks(store),
        prompts={record["hash"]: record["messages"] for record in store.read("prompts")},
        missing=missing,
    )


def planned_cells(plan: Mapping[str, Any]) -> list[tuple[str, str, str, int]]:
    """Every (arm, task, gap, trial) of a session's plan, less the (task, gap) pairs that it has no prompt for."""
    skipped = {tuple(pair) for pair in plan.get("without", ())}
    cells = product(plan["arms"], plan["tasks"], plan["gaps"], range(1, plan["trials"] + 1))
    return [cell for cell in cells if cell[1:3] not in skipped]


def read_identities(store: Store, name: str) -> dict[str, Identity]:
    """The `arms` or `judges` table, by name."""
    return {record["name"]: record["identity"] for record in store.read(name)}


def judges_with_scores(store: Store) -> dict[str, Identity]:
    """The judges whose names are taken. One that never gave a verdict, for a wrong setting say, has no claim."""
    scored = {record["judge"] for record in store.read("judgements") if record["status"] == "ok"}
    return {name: identity for name, identity in read_identities(store, "judges").items() if name in scored}


def write_identity(writer: Writer, table_name: str, name: str, identity: Identity) -> None:
    """Store an arm's or a judge's identity, unless it is the one stored."""
    if read_identities(writer, table_name).get(name) == identity:
        return
    record: Record = {"name": name, "identity": identity}
    if table_name == "arms":
        record["unknown"] = [key for key in IDENTITY_FIELDS if key not in identity]
    writer.append(table_name, record)


def read_tasks(store: Store) -> dict[str, Task]:
    """The last version of each task."""
    return {record["task"]["id"]: Task.model_validate(record["task"]) for record in store.read("tasks")}


def write_tasks(writer: Writer, tasks: Iterable[Task]) -> None:
    """Store each task that is new, or has been edited since it was stored."""
    stored = {record["task"]["id"]: record["hash"] for record in writer.read("tasks")}
    for task in tasks:
        if stored.get(task.id) != task.hash:
            writer.append("tasks", {"hash": task.hash, "task": task.record()})


def write_run(run: Run, folder: StrPath) -> StrPath:
    """Save a run from any source as a run folder. Called again with the same run, it adds only what is lacking."""
    judges = set(run.scores["judge"].dropna())
    if len(judges) > 1:
        raise LhcError("its sources have different judges", field="run", remedy="Save each source on its own.")
    with writing(folder, kind=KIND) as writer:
        sessions = list(writer.read("sessions"))
        stored = {tuple(record[key] for key in CELL): record["id"] for record in writer.read("responses")}
        given = dict(zip(run.responses[CELL].itertuples(index=False, name=None), run.responses["id"], strict=True))
        swept = any("study" in session for session in sessions)  # such a folder takes answers only from its sweep
        if not stored.items() <= given.items() or (swept and stored != given):
            raise LhcError("holds another run", file=folder, field="out", remedy="Name a new folder.")
        held = set(stored.values())
        if not sessions or len(held) < len(run.responses):
            origins = [source.label for source in run.sources]
            missing = list(run.missing[CELL].itertuples(index=False, name=None))
            details = {"judge": min(judges, default=None), "copy_of": origins, "missing": missing}
            details |= next(({"looks": source.looks} for source in run.sources if source.looks), {})
            writer.append("sessions", {"id": new_id(), "time": now(), **details})
        for retraction in (record for source in run.sources for record in source.retractions):
            if retraction not in writer.read("retractions"):
                writer.append("retractions", retraction)
        for name, identities in (("arms", run.arms), ("judges", run.judges)):
            for key in sorted(identities.keys() - read_identities(writer, name).keys(), key=list(identities).index):
                write_identity(writer, name, key, identities[key])
        write_tasks(writer, run.tasks.values())
        for key in sorted(run.prompts.keys() - {record["hash"] for record in writer.read("prompts")}):
            writer.append("prompts", {"hash": key, "messages": run.prompts[key]})
        # Judgements first: a response that is stored has its own, wherever a kill falls.
        for name, rows, key in (("judgements", run.judgements, "response_id"), ("responses", run.responses, "id")):
            rows = rows[~rows[key].isin(held)].drop(columns="source", errors="ignore").astype(object)
            for record in rows.where(rows.notna(), None).to_dict("records"):
                writer.append(name, record)
    return folder
