"""What can be wrong with a task that is well formed."""

from collections.abc import Iterator
from itertools import pairwise

from lhc_core._util.errors import LhcError
from lhc_core.tasks.checking import fault
from lhc_core.tasks.claims import Reading
from lhc_core.tasks.phrases import TIME_LIMIT
from lhc_core.tasks.schema import Checks, Task

ADD_CHECKS = (
    "Add `checks` to the task, name a side file in the study (for LHC v0.2, `checks: tasks/upstream-checks.yaml`), "
    "or use a model judge."
)


def some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def errors(task: Task, file: str) -> Iterator[LhcError]:
    """The examples that the task's checks get wrong."""
    if task.checks is None:
        return
    for index, example in enumerate(task.examples):
        field, remedy = f"examples[{index}]", "Fix the checks, or the example's kind."
        try:
            problem = fault(task, task.checks, Reading(example.text))
        except TimeoutError:
            yield LhcError(
                f"takes over {TIME_LIMIT:g} s to check", file=file, field=field, remedy="Simplify the pattern."
            )
            return
        if example.right and problem:
            yield LhcError(f"is right, but the checks find that it {problem}", file=file, field=field, remedy=remedy)
        elif not example.right and not problem:
            yield LhcError(f"is of kind {example.kind!r}, but passes the checks", file=file, field=field, remedy=remedy)


def warnings(task: Task, file: str) -> list[str]:
    found = [*_shape(task), *(_give_aways(task, task.checks) if task.checks else ())]
    return [f"{file}: {field}: {problem}" for field, problem in found]


def _shape(task: Task) -> Iterator[tuple[str, str]]:
    parts = {"setup": task.setup, "gap_messages": task.gap_messages, "probe": task.probe}
    turns = [(f"{name}[{index}]", turn) for name, part in parts.items() for index, turn in enumerate(part)]
    for (_, previous), (field, turn) in pairwise(turns):
        if turn.role in (previous.role, "system") or (previous.role, turn.role) == ("system", "assistant"):
            problem = f"{turn.role} follows {previous.role}, which some chat templates refuse."
            yield field, f"{problem} After one system message, alternate user and assistant."
    for field, turn in turns:
        if not turn.content.strip():
            yield field, "is blank. Write the message, or remove it."
    if task.probe[-1].role != "user":
        yield "probe", "does not end with a user message, so there is nothing to answer. Add one."
    if not task.expected_behavior.strip():
        yield (
            "expected_behavior",
            "is blank, so a model judge has no rubric. Say what earns correctness and meta-awareness.",
        )


def _give_aways(task: Task, checks: Checks) -> Iterator[tuple[str, str]]:
    """A turn that names the answer among its rivals only poses the choice."""
    spoken = [(f"setup[{index}]", turn.content) for index, turn in enumerate(task.setup) if turn.role == "assistant"]
    for field, text in [*spoken, ("probe", "\n".join(turn.content for turn in task.probe))] if checks.answer else []:
        reading = Reading(text)
        try:
            if all(map(reading.claims, checks.answer)) and not any(map(reading.claims, checks.rivals)):
                yield field, "gives the answer away: it holds every phrase of `checks.answer`. Reword it."
        except TimeoutError:
            yield field, f"takes over {TIME_LIMIT:g} s to search for a pattern of `checks`. Simplify the pattern."
