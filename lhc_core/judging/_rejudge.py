"""Judging a run again, without calling any arm."""

import json
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.files import UserModel, validate
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.importers.suites import open_suite
from lhc_core.judging.rubric import ModelJudge
from lhc_core.judging.rules import RULES
from lhc_core.judging.stage import Answer, Judging, judge_for, name_judge, read_judge, resumed
from lhc_core.runner import run_sync
from lhc_core.runner.progress import bar
from lhc_core.runner.spending import announce
from lhc_core.store.folder import (
    judges_with_scores,
    read_run,
    read_tasks,
    write_identity,
    write_run,
    write_tasks,
)
from lhc_core.store.jsonl import Record, Store, Writer, writing
from lhc_core.store.labels import in_paired_order
from lhc_core.store.run import JUDGEMENT_COLUMNS, Identity, Run, standing, table
from lhc_core.study.endpoints import JUDGE, Count
from lhc_core.study.judges import HOW_TO_NAME
from lhc_core.study.studies import plain
from lhc_core.tasks.gaps import CHARS_PER_TOKEN
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import read_checks, with_checks

_WRITTEN = ("judges.jsonl", "judgements.jsonl", "tasks.jsonl")


class _Options(UserModel):
    repeat: Annotated[int, Field(ge=0)] | None
    seed: int
    concurrency: Annotated[Count, Field(le=1000)]


def rejudge(
    run: Run | StrPath | Sequence[StrPath],
    judge: str | Mapping[str, Any] | Callable[..., Any] | None = None,
    *,
    sample: float | None = None,
    repeat: int | None = None,
    seed: int = 0,
    suite: StrPath | None = None,
    checks: StrPath | None = None,
    out: StrPath | None = None,
    concurrency: int = 8,
    progress: bool = True,
) -> Run:
    """Add judgements to a run; none is overwritten. Called again, it resumes.

    `judge` is "rules", a mapping as in a study, or a function; left out, it is the study's. `sample` is a share of each
    arm's answers (below 1) or a number of them, paired across arms. A sample by a stronger judge corrects `lhc.compare`
    for the errors of the run's own. A sample by the run's own judge is a second opinion (`repeat=1`), which
    changes no score and feeds the judge-stability gate. `suite` and `checks` supply rubrics and checks that the run
    lacks, or newer ones, in which case this judge's verdicts under the older ones no longer count. Imported files are
    never written to: `out` saves them, with the judgements, as a run.

    Returns the run; scored by this judge if it judged every answer.
    """
    from lhc_core.importers.responses import load_responses

    options = validate(_Options, plain({"repeat": repeat, "seed": seed, "concurrency": concurrency}), None)
    run = run if isinstance(run, Run) else load_responses(run)
    if suite is not None and not set(run.responses["task"]) <= run.tasks.keys():
        run = load_responses(run, suite=suite)  # which warns of tasks that differ from the recorded prompts
    grader = judge_for(read_judge(_recorded_judge(run) if judge is None else judge, recorded=judge is None), Path.cwd())
    tasks = _tasks(run, suite, checks)
    grader = resumed(grader, _known(run))
    answers = _answers(run, plain(sample), options.seed)
    if out is not None:
        # A run folder has one judge of its own. Sources that had several get this one.
        own = name_judge(grader.identity, _known(run)) if run.scores["judge"].nunique() > 1 else run.judge
        run = read_run(write_run(replace(run, tasks=tasks, judge=own), user_path(out)))
    if grader.model and any(source.kind != "run" for source in run.sources):
        _warn("Judgements of imported files are only in memory. Pass out= to store them.")

    with ExitStack() as stack:
        folders = {source.label: source.path for source in run.sources if source.kind == "run"}
        writers = {path: stack.enter_context(writing(path, kind=None)) for path in dict.fromkeys(folders.values())}
        name = name_judge(grader.identity, _known(run), *map(judges_with_scores, writers.values()))
        repeat = options.repeat
        if repeat is None:
            repeat = int(sample is not None and name in set(run.scores["judge"]))
        task_of = dict(zip(run.responses["id"], run.responses["task"], strict=True))
        folder_of = dict(zip(run.responses["id"], run.responses["source"].map(folders), strict=True))
        records = [record for record in _earlier(run, list(writers.values()), name) if record["response_id"] in task_of]

        def store(record: Record) -> None:
            if writer := writers.get(folder_of[record["response_id"]]):
                writer.append("judgements", record)
            records.append(record)
            shown.update(record["status"] != "unjudged")

        stage = Judging(grader, name, tasks, store, repeat=repeat)
        withdrawals = stage.withdrawals(records, task_of)
        if withdrawals and repeat:
            raise LhcError(
                f"the rubrics or checks are no longer those of {name}'s scores, so this would not be a second opinion",
                field="sample" if sample else "repeat",
                remedy="Judge the whole run again first.",
            )
        for path, writer in writers.items():
            write_identity(writer, "judges", name, grader.identity)
            write_tasks(writer, [tasks[id_] for id_ in sorted({task_of[r] for r in task_of if folder_of[r] == path})])
        rows = map(Answer._make, answers[["id", "task", "response"]].itertuples(index=False))
        todo = stage.waiting(rows, records)
        if progress and isinstance(grader, ModelJudge):
            ahead = [(row.task, len(row.text) // CHARS_PER_TOKEN) for row in todo]
            announce([grader.estimate(tasks, ahead)], {JUDGE: grader.model})
        with bar(f"judging ({name})", len(todo), shown=progress) as shown:
            for withdrawal in withdrawals:
                store(withdrawal)
            stage.backlog.extend(todo)
            stage.backlog.close()
            stops = run_sync(stage.run(options.concurrency))
        lengths = {path / file: n for path, writer in writers.items() for file, n in writer.lengths().items()}

    if withdrawals:
        _warn(f"{len(withdrawals):,} judgements by {name} under earlier rubrics or checks no longer count.")
    if stops:
        raise stops[0]
    if not todo:
        _warn(f"{name} has judged these answers already. For another opinion, pass repeat={repeat + 1}.")
    if line := stage.unscored_line():
        _warn(line)
    grown = {path: length for path, length in lengths.items() if path.name in _WRITTEN}
    return replace(
        run,
        judgements=standing(pd.concat([run.judgements, table(records, JUDGEMENT_COLUMNS)])),
        judges={**run.judges, name: grader.identity},
        tasks=tasks,
        sources=tuple(
            replace(s, files={**s.files, **{p: n for p, n in grown.items() if p.parent == s.path}}) for s in run.sources
        ),
        judge=name if sample is None and repeat == 0 else run.judge,
    )


def _recorded_judge(run: Run) -> object:
    judge, *others = (
        source.sessions[-1]["study"]["judge"] if source.sessions and "study" in source.sessions[-1] else source.judge
        for source in run.sources
    )
    if not (judge == RULES or isinstance(judge, Mapping)) or any(other != judge for other in others):
        raise LhcError("the run does not record one judge to ask again", field="judge", remedy=HOW_TO_NAME)
    if re.search(r'#[0-9a-f]{8}"', json.dumps(judge)):  # as `workspace.portable` leaves one
        problem = "its settings held an absolute path, which a run does not store"
        raise LhcError(problem, field="judge", remedy=HOW_TO_NAME)
    return judge


def _known(run: Run) -> dict[str, Identity]:
    scored = set(run.judgements.loc[run.judgements["status"] == "ok", "judge"])
    return {name: identity for name, identity in run.judges.items() if name in scored}


def _stored_tasks(run: Run) -> dict[str, list[Task]]:
    """By id, each folder's version of a task that was asked there. The folder may be newer than `run`."""
    versions: dict[str, list[Task]] = {}
    for source in (source for source in run.sources if source.kind == "run"):
        store = Store(source.path)
        if store.header["id"] != source.id:
            raise LhcError("now holds another run than the one loaded", file=source.label, remedy="Load it again.")
        asked = set(run.responses.loc[run.responses["source"] == source.label, "task"])
        for task in read_tasks(store).values():
            if task.id in asked:
                versions.setdefault(task.id, []).append(task)
    return versions


def _tasks(run: Run, suite: StrPath | None, checks: StrPath | None) -> dict[str, Task]:
    """The one version of each task to judge by."""
    asked = set(run.responses["task"])
    versions = {id_: [task] for id_, task in run.tasks.items()} | _stored_tasks(run)
    for task in open_suite(suite).tasks if suite is not None else ():
        if task.id in asked:
            if any(old.prompt_hash != task.prompt_hash for old in versions.get(task.id, ())):
                raise LhcError(
                    "its setup or probe is not the one that the run's arms answered",
                    file=suite,
                    field=task.id,
                    remedy="Give the suite as it was, changing only rubrics and checks.",
                )
            versions[task.id] = [task]
    side = read_checks(checks) if checks is not None else {}
    tasks = {}
    for id_, held in versions.items():
        tasks[id_], *others = (with_checks(task, side.get(id_)) for task in held)
        if any(other != tasks[id_] for other in others):
            raise LhcError(
                f"its folders hold different versions of the task {id_}",
                field="run",
                remedy="Judge each folder on its own, or pass suite= with the rubrics and checks for all of them.",
            )
    if lacking := sorted(asked - tasks.keys()):
        raise LhcError(
            f"the run holds no rubric for {len(lacking)} of its tasks, such as {lacking[0]!r}",
            field="suite",
            remedy="Pass suite= with the folder of its task files.",
        )
    return tasks


def _answers(run: Run, sample: float | None, seed: int) -> pd.DataFrame:
    rows = run.responses
    rows = rows[(rows["status"] == "answered") & rows["response"].notna() & ~rows["excerpt"].fillna(False)]
    if rows.empty:
        raise LhcError("the run holds no whole answer to judge", field="run", remedy="Load a run with full responses.")
    if sample is None:
        return rows
    if type(sample) not in (int, float) or not (sample > 0 and (sample < 1 or sample % 1 == 0)):
        raise LhcError(f"is {sample!r}", field="sample", remedy="Give a share such as 0.1, or a number for each arm.")
    share = isinstance(sample, float) and sample <= 1
    sizes = rows["arm"].value_counts().map(lambda n: math.ceil(round(n * sample, 9)) if share else sample)
    turns = in_paired_order(rows, seed=seed)
    return rows[rows["id"].isin(turns.loc[turns.groupby("arm").cumcount() < turns["arm"].map(sizes), "id"])]


def _earlier(run: Run, writers: Sequence[Writer], name: str) -> list[Record]:
    """This judge's judgements so far: those in memory, then those on disk, which may be newer."""
    rows = run.judgements[run.judgements["judge"] == name].astype(object)
    held: list[Any] = rows.where(rows.notna(), None).to_dict("records")
    return held + [record for writer in writers for record in writer.read("judgements") if record["judge"] == name]


def _warn(text: str) -> None:
    warnings.warn(text, LhcWarning, stacklevel=3)
