"""What a sweep would spend, worked out without sending anything."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import StrPath
from lhc_core.generation.workload import Workload
from lhc_core.judging.rubric import messages_for
from lhc_core.judging.stage import Judge, name_judge
from lhc_core.runner.preflight import characters
from lhc_core.runner.spending import cost
from lhc_core.store.folder import judges_with_scores, read_tasks
from lhc_core.store.jsonl import Record, Store, is_run_folder
from lhc_core.study import Endpoint, Study
from lhc_core.tasks.gaps import CHARS_PER_TOKEN
from lhc_core.tasks.schema import Task

ASSUMED_ANSWER = 1000  # tokens, where no max_tokens bounds it
ASSUMED_VERDICT = 150

METHOD = (
    f"Prompt tokens are estimated at {CHARS_PER_TOKEN} characters each; a real tokenizer may count up to half as many "
    f"again. Completions are counted at max_tokens, or where that is not set at {ASSUMED_ANSWER} for an arm and "
    f"{ASSUMED_VERDICT} for the judge. Retries are not counted. A cost needs `price`."
)


def dry_run(study: StrPath | Mapping[str, Any], out: StrPath | None = None) -> pd.DataFrame:
    """The calls, tokens and cost still ahead of `lhc.sweep(study, out)`: a row for each model, then the total.

    The cost of a hosted model without a `price` is missing, and so is the total.
    """
    plan = Study.read(study)
    try:
        work = Workload(plan)
        folder = plan.folder(out) if out or plan.name or plan.file else None
        store = Store(folder) if folder and is_run_folder(folder) else None
        stored = work.stored(store)
        rows = []
        tasks = {**(read_tasks(store) if store else {}), **work.tasks}
        answers = _unjudged(work, tasks, store) if store else []  # (task, tokens)
    except LhcError as error:
        raise plan.error(error) from None
    for arm in plan.arms:
        jobs, spec = list(work.jobs(arm, stored)), work.models.get(arm)
        length = (spec.max_tokens or ASSUMED_ANSWER) if spec else 50
        answers += [(job.task, length) for job in jobs]
        if spec:
            sent = sum(job.prompt.characters for job in jobs) // CHARS_PER_TOKEN
            rows.append(_row(arm, spec, len(jobs), sent, length))
    if isinstance(work.judge, Endpoint):
        sizes = {id_: characters(messages_for(task, "")) // CHARS_PER_TOKEN for id_, task in tasks.items()}
        sent = sum(sizes[task] + tokens for task, tokens in answers)
        rows.append(_row("judge", work.judge, len(answers), sent, work.judge.max_tokens or ASSUMED_VERDICT))
    columns = ["calls", "prompt_tokens", "completion_tokens", "cost"]
    rows.append({"name": "total", **{column: sum(row[column] for row in rows) for column in columns}})
    return pd.DataFrame(rows)


def _row(name: str, spec: Endpoint, calls: int, sent: int, length: int) -> Record:
    price = cost(spec.price, sent, calls * length) if spec.price else 0.0 if spec.serve or not calls else float("nan")
    return {"name": name, "calls": calls, "prompt_tokens": sent, "completion_tokens": calls * length, "cost": price}


def _unjudged(work: Workload, tasks: Mapping[str, Task], store: Store) -> list[tuple[str, int]]:
    name, _ = name_judge(work.judge, judges_with_scores(store))
    answers = Judge(work.judge, name, tasks, lambda _: None).unsettled(store)
    return [(answer.task, len(answer.text) // CHARS_PER_TOKEN) for answer in answers]
