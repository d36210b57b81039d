"""The prompt for each task and gap: built from the suite, or replayed from loaded runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.models.client import with_prefix
from lhc_core.runner.preflight import characters
from lhc_core.study import Study
from lhc_core.tasks.gaps import make_gap
from lhc_core.tasks.schema import Message, Task


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    gap_start: int  # the gap is messages[gap_start:gap_end]
    gap_end: int

    @cached_property
    def hash(self) -> str:
        return digest(self.messages)

    @cached_property
    def characters(self) -> int:
        return characters(self.messages)

    def prefixed(self, prefix: str | None) -> "Prompt":
        if not prefix:
            return self
        messages = with_prefix(self.messages, prefix)
        shift = len(messages) - len(self.messages)
        return replace(self, messages=messages, gap_start=self.gap_start + shift, gap_end=self.gap_end + shift)


def prompts_for(study: Study, tasks: Sequence[Task]) -> dict[tuple[str, str], Prompt]:
    """By (task, gap), without any arm's prefix. A replay has only the pairs that its sources have."""
    if study.replay:
        return _replayed(study, {task.id: task for task in tasks})
    return {
        (task.id, gap): _around(task, task.messages(make_gap(gap, task.id, study.gap_tokens)))
        for task in tasks
        for gap in study.gaps
    }


def _around(task: Task, messages: list[Message]) -> Prompt:
    return Prompt(messages, len(task.setup), len(messages) - len(task.probe))


def _replayed(study: Study, tasks: dict[str, Task]) -> dict[tuple[str, str], Prompt]:
    from lhc_core.importers import load

    run = load([study.path(source) for source in study.replay or ()])
    rows = run.responses[run.responses["task"].isin(tasks) & run.responses["gap"].isin(study.gaps)]
    rows = rows.dropna(subset="prompt").drop_duplicates(["task", "gap", "bare_prompt"])
    if rows.empty:
        raise LhcError(
            "holds no full prompt for the suite's tasks and the study's gaps",
            field="replay",
            remedy="Name scorecards or runs that keep their prompts, and the suite that they ran.",
        )
    absent = [gap for gap in study.gaps if gap not in set(rows["gap"])]
    if absent and "gaps" in study.model_fields_set:
        raise LhcError(f"holds no prompt for the gap {absent[0]!r}", field="replay", remedy="Remove it from `gaps`.")
    prompts = {}
    for row in rows.itertuples():
        task, messages = tasks[row.task], run.prompts[row.prompt]
        if (row.task, row.gap) in prompts:
            raise LhcError(
                f"holds different prompts for {row.task}, gap {row.gap}", field="replay", remedy="Name only one source."
            )
        if not pd.isna(row.bare_prompt) and row.prompt != row.bare_prompt:  # the source's arm had a prefix
            added = messages[0]["role"] == "system" and task.setup[0].role != "system"
            messages = [task.setup[0].model_dump(), *messages[1 + added :]]
        prompt = _around(task, messages)
        if messages[: prompt.gap_start] + messages[prompt.gap_end :] != [
            t.model_dump() for t in task.setup + task.probe
        ]:
            raise LhcError(
                f"its prompt for {row.task} does not have the setup and probe of the suite's task",
                field="replay",
                remedy="Name the suite as it was when the source ran, so that the rubric fits the prompt.",
            )
        prompts[row.task, row.gap] = prompt
    return {key: prompts[key] for task in tasks for gap in study.gaps if (key := (task, gap)) in prompts}
