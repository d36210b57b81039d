"""Judging a run again, without calling any arm."""

import math
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lhc_core.errors import LhcError, LhcWarning
from lhc_core.hashing import digest
from lhc_core.judging.stage import RULES, Answer, Judge, Spec, name_judge
from lhc_core.runs.folder import read_identities, read_run, write_identity, write_run, write_tasks
from lhc_core.runs.model import JUDGEMENT_COLUMNS, Run, table
from lhc_core.runs.store import Record, Writer, writing
from lhc_core.scheduling import run_sync
from lhc_core.scheduling.progress import bar
from lhc_core.study import Endpoint
from lhc_core.study.base import locate, plain
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import load_suite, read_checks, with_checks
from lhc_core.userfiles import validate
from lhc_core.workspace import StrPath

_WRITTEN = ("judges.jsonl", "judgements.jsonl", "tasks.jsonl")


def rejudge(
    run: Run | StrPath,
    judge: str | Mapping[str, Any] | None = None,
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
    """Add judgements to a run; none is replaced. Called again, it resumes.

    `judge` is "rules" or a mapping as in a study; left out, it is the study's. `sample` is a share of each arm's
    answers (below 1) or a number of them. A sample by the run's own judge is a second opinion (`repeat=1`), which
    changes no score and feeds the judge-stability gate. `suite` and `checks` supply rubrics and checks that the run
    lacks, or newer ones. Imported files are never written to: `out` saves them, with the judgements, as a run.

    Returns the run; scored by this judge if it judged every answer.
    """
    if isinstance(run, str | PathLike):
        from lhc_core.importers import load

        run = load(run)
    spec = _spec(run, judge)
    tasks = _tasks(run, suite, checks)
    if out is not None:
        run = read_run(write_run(replace(run, tasks=tasks), out))

    with ExitStack() as stack:
        folders = {source.label: source.path for source in run.sources if source.kind == "run"}
        writers = {label: stack.enter_context(writing(path, kind=None)) for label, path in folders.items()}
        stored = {k: v for writer in writers.values() for k, v in read_identities(writer, "judges").items()}
        name, identity = name_judge(spec, {**run.judges, **stored})
        if repeat is None:
            repeat = int(sample is not None and name in set(run.scores["judge"]))
        answers = _answers(run, sample, seed)
        source_of = dict(zip(answers["id"], answers["source"], strict=True))
        records: dict[str, Record] = {}

        def store(record: Record) -> None:
            if writer := writers.get(source_of[record["response_id"]]):
                writer.append("judgements", record)
            records[record["response_id"]] = record
            shown.update()

        stage = Judge(spec, name, tasks, store, repeat=repeat)
        for label, writer in writers.items():
            if read_identities(writer, "judges").get(name) != identity:
                write_identity(writer, "judges", name, identity)
            write_tasks(writer, [tasks[id_] for id_ in answers.loc[answers["source"] == label, "task"].unique()])
        records.update(_earlier(run, writers, name, repeat))
        rows = map(Answer._make, answers[["id", "task", "response"]].itertuples(index=False))
        todo = [row for row in rows if row.id not in records or not stage.settles(records[row.id], row.task)]
        with bar(f"judging ({name})", len(todo), shown=progress) as shown:
            run_sync(_judge_all(stage, todo, concurrency))
        lengths = {writer.folder / file: n for writer in writers.values() for file, n in writer.lengths().items()}

    _report(stage, len(todo), kept=len(writers) == len(run.sources))
    grown = {path: length for path, length in lengths.items() if path.name in _WRITTEN}
    judgements = pd.concat([run.judgements, table(records.values(), JUDGEMENT_COLUMNS)])
    return replace(
        run,
        judgements=judgements.drop_duplicates(["response_id", "judge", "repeat"], keep="last", ignore_index=True),
        judges={**run.judges, name: identity},
        tasks=tasks,
        sources=tuple(
            replace(s, files={**s.files, **{p: n for p, n in grown.items() if p.parent == s.path}}) for s in run.sources
        ),
        judge=name if sample is None and repeat == 0 else run.judge,
    )


async def _judge_all(stage: Judge, answers: list[Answer], concurrency: int) -> None:
    for answer in answers:
        stage.submit(answer)
    stage.close()
    await stage.run(concurrency)


def _spec(run: Run, judge: str | Mapping[str, Any] | None) -> Spec:
    if judge is None:
        studies = [session["study"] for source in run.sources for session in source.sessions[-1:] if "study" in session]
        if len(studies) < len(run.sources) or any(study["judge"] != studies[0]["judge"] for study in studies):
            raise LhcError("the run does not record one judge to ask again", field="judge", remedy=_HOW)
        judge = studies[0]["judge"]
    if isinstance(judge, Mapping):
        return locate(validate(Endpoint, plain(judge), "judge"), Path.cwd())
    if judge != RULES:
        raise LhcError(f"{judge!r} is not a judge", field="judge", remedy=_HOW)
    return "rules"


_HOW = "Give 'rules', or a mapping such as {'model': NAME, 'base_url': URL, 'api_key_env': VARIABLE}."


def _tasks(run: Run, suite: StrPath | None, checks: StrPath | None) -> dict[str, Task]:
    asked = set(run.responses["task"])
    tasks = dict(run.tasks)
    for task in load_suite(suite).tasks if suite is not None else ():
        if task.id in asked:
            if task.id in tasks and tasks[task.id].prompt_hash != task.prompt_hash:
                raise LhcError(
                    "its setup or probe is not the one that the run's arms answered",
                    file=suite,
                    field=task.id,
                    remedy="Give the suite as it was, changing only rubrics and checks.",
                )
            tasks[task.id] = task
    if lacking := sorted(asked - tasks.keys()):
        raise LhcError(
            f"the run holds no rubric for {len(lacking)} of its tasks, such as {lacking[0]!r}",
            field="suite",
            remedy="Pass suite= with the folder of its task files.",
        )
    side = read_checks(checks) if checks is not None else {}
    return {id_: with_checks(task, side.get(id_)) for id_, task in tasks.items()}


def _answers(run: Run, sample: float | None, seed: int) -> pd.DataFrame:
    rows = run.responses
    rows = rows[(rows["status"] == "answered") & rows["response"].notna() & ~rows["excerpt"].fillna(False)]
    if rows.empty:
        raise LhcError("the run holds no whole answer to judge", field="run", remedy="Load a run with full responses.")
    if sample is None:
        return rows
    if isinstance(sample, bool) or not isinstance(sample, int | float) or sample <= 0:
        raise LhcError(f"is {sample!r}", field="sample", remedy="Give a share such as 0.1, or a number for each arm.")
    share = isinstance(sample, float) and sample <= 1
    rank = rows["id"].map(lambda id_: int(digest([seed, id_])[:12], 16)).groupby(rows["arm"]).rank(method="first")
    size = (
        rows.groupby("arm")["id"].transform("size").map(lambda n: math.ceil(round(n * sample, 9)) if share else sample)
    )
    return rows[rank <= size]


def _earlier(run: Run, writers: Mapping[str, Writer], name: str, repeat: int) -> dict[str, Record]:
    """This judge's judgements so far: those in memory, then those on disk, which may be newer."""
    held = run.judgements[run.judgements["judge"] == name].to_dict("records")
    records = (record for group in (held, *(w.read("judgements") for w in writers.values())) for record in group)
    return {r["response_id"]: r for r in records if (r["judge"], r["repeat"]) == (name, repeat)}


def _report(stage: Judge, asked: int, *, kept: bool) -> None:
    if stage.stopped:
        raise stage.stopped
    lines = [
        stage.unscored_line(),
        not asked
        and f"{stage.name} has judged these answers already. For another opinion, pass repeat={stage.repeat + 1}.",
        not kept
        and stage.spec != RULES
        and "Judgements of imported files are only in memory. Pass out= to store them.",
    ]
    for line in filter(None, lines):
        warnings.warn(line, LhcWarning, stacklevel=3)
