"""The entry of a notebook whose cells may be run in any order: JupyterLab, or plain papermill.

One rule keeps it true. An entry holds only the cells whose inputs are its parameters and files (see `lineage`), and
a cell with other inputs starts a follow-up entry that has those.
"""

import json
from collections.abc import Container
from typing import Self

from nbformat import NotebookNode

from lhc_core._util.errors import LhcError
from lhc_core.display import show
from lhc_core.display.templating import part
from lhc_core.journal import cells, notebooks, report, summary
from lhc_core.journal.entry import Fact, Status
from lhc_core.journal.lineage import Input, State, Step, Stop, state_of
from lhc_core.journal.recomputing import Arguments
from lhc_core.journal.steps import NotebookEntry

_CHANGED = Stop("interrupted", "Its inputs were changed before it reached its end. A follow-up entry has the rest.")
_LEFT = Stop("interrupted", "The notebook was started again, or its kernel was stopped, before it reached its end.")
_NO_ANSWER = Stop("interrupted", "The cell that gives the answer was not run with these parameters.")


class LiveEntry(NotebookEntry):
    @classmethod
    def open(cls, name: str, values: dict[str, object], watcher: cells.Watcher, earlier: "LiveEntry | None") -> Self:
        if earlier:
            earlier.abandon()
        if watcher.step:
            watcher.lineage.declare(values, watcher.step)
        entry = cls.create("notebook", name, values)
        entry._watch(watcher, earlier)
        return entry

    def _watch(self, watcher: cells.Watcher, earlier: "LiveEntry | None") -> None:
        self._watcher, watcher.listener = watcher, self
        self._opening = watcher.step.source if watcher.step else ""
        self._steps: list[Step] = []  # since it was opened or last complete, in order
        self._values = dict(watcher.lineage.values)  # its parameters and note, before scrubbing
        self._used: State = {}  # the inputs of what it holds
        self._exploring = False  # whether it follows a complete entry
        self._last_stop: Step | None = None
        # Variables outlive an entry, and so must what is known of them.
        self._arguments: Arguments = earlier._arguments if earlier else self._arguments
        self._copies: dict[str, str] = earlier._copies if earlier else self._copies
        self._sealed_steps: list[Step] = earlier._sealed_steps if earlier else []

    def seal(self) -> None:
        """Close the entry with its report, and link to that. What is recorded afterwards goes into a follow-up."""
        lineage, step = self._watcher.lineage, self._watcher.step
        if self._is_open:
            self._watcher.flush()
            if not self._outdated():
                self._set(lineage.values)
            self._close(step.stop if step else None, step)
        if outdated := self._outdated():
            text = f"This entry is from before a change: {cells.changes(outdated, lineage.state)}."
            show.box(f"{text} Run all cells to record the notebook as it is set now.", "warning")
        report.show_link(self.folder, self.record)

    def abandon(self) -> None:
        """Close an entry that nobody sealed. Exploring has no last cell, so that is complete as it stands."""
        if self._is_open and self.folder.is_dir():
            self._close(None if self._exploring and self.record["figures"] else _LEFT)

    def after_cell(self, step: Step, error: BaseException | None) -> None:
        if error and not self._is_stopped_by(step, error):
            return
        if error:
            step.stop = _stop(error, step)
        if step.flow.loaded or step.flow.assigned - self._values.keys():
            self._add_step(step)
        if step.stop and step is not self._last_stop:
            try:
                self._admit(step)
                self._close(step.stop, step)
            except LhcError as problem:  # IPython would answer an error in this callback with a traceback
                show.box(f"The journal entry is left incomplete: {problem}", "warning")
            else:
                report.show_link(self.folder, self.record)

    def _is_stopped_by(self, step: Step, error: BaseException) -> bool:
        """Not by a mistake in a scratch cell, nor by a cell that lacks what an earlier failure did not make."""
        if step.facts:
            return True
        if step.conflicts(self._watcher.lineage.state):
            return False
        if not self._is_open and (isinstance(error, NameError) or not step.uses_entry):
            return False
        saved = self._saved().cells
        return any(cells.is_cell(step, cell) for cell in saved) if saved else step.uses_entry

    def _record(self, fact: Fact) -> None:
        if (step := self._watcher.step) is None:  # in a widget's callback, where its inputs cannot be known
            return
        self._watcher.lineage.records(step, fact)
        if mixed := step.mixed:
            why = f"A cell mixed results from two values of {mixed[0].name}, so its figures were not recorded."
            step.stop, fact = Stop("failed", f"{why} Run the cells again from the top."), fact._replace(figure=None)
        step.facts.append(fact)
        self._add_step(step)
        is_stale = step.conflicts(self._watcher.lineage.state)
        is_rerun = self.record["status"] == "complete" and not step.conflicts(self._used | state_of(self._values))
        if not ((is_stale or is_rerun) and self._is_on_record(step)):
            self._admit(step)

    def _admit(self, step: Step) -> None:
        """Make this entry one whose inputs are those of `step`, and put its facts in."""
        now = self._watcher.lineage.state
        stale = [earlier for earlier in step.ancestors if earlier.conflicts(now)]
        values = dict(max(stale, key=lambda each: each.number).parameters if stale else step.parameters)
        inputs = dict(sorted(step.inputs, key=lambda pair: now.get(pair[0]) == pair[1]))
        if step.mixed:
            values, inputs = dict(step.parameters), {key: now.get(key, value) for key, value in inputs.items()}
        if self._is_open and any(self._used.get(key, value) != value for key, value in inputs.items()):
            self._close(None if self._exploring and self.record["figures"] else _CHANGED)
        if not self._is_open:
            was_complete = self.record["status"] == "complete"
            self._follow(values)
            if was_complete and self._watcher.step:
                text = "The sealed entry stays as it is. This goes into a follow-up entry, which the last cell seals."
                show.aside(part("quiet", text), text, "link")
            self._used = {}
            self._add_step(step)
        self._used |= inputs
        self._set(values)
        for member in self._members(step):
            self._used |= dict(member.inputs) if member.facts and not member.mixed else {}
            for fact in member.facts:
                self._keep(fact)
        self.save()

    def _set(self, values: dict[str, object]) -> None:
        """The parameters that nothing in the entry has read yet follow `values`."""
        used = {key.name: json.loads(value) for key, value in self._used.items() if key.kind == "parameter"}
        self._values = values | used
        self.record["note"] = ""
        self.set_parameters(self._values)

    def _members(self, *also: Step) -> list[Step]:
        """The steps that belong in the entry, in order, with those that they rest on."""
        state, found = self._used | state_of(self._values), {each for step in also for each in (step, *step.ancestors)}
        for step in self._steps:
            if not step.conflicts(state):
                found |= {step, *step.ancestors}
                state |= dict(step.inputs) if step.facts else {}
        return sorted(found, key=lambda step: step.number)

    def _close(self, stop: Stop | None, last: Step | None = None) -> None:
        self._last_stop = last if stop else None
        is_in = last and (last.stop or not last.conflicts(self._used | state_of(self._values)))
        saved, members = self._saved(), self._members(*([last] if last and is_in else []))
        for fact in (fact for step in members for fact in step.facts):
            self._keep(fact)
        steps = _standing(members, self._watcher.deleted)
        notebook = cells.assembled(saved, steps)
        stop = stop or next((step.stop for step in steps if step.stop), None)
        answers = [cell for cell in notebook.cells if "terminal" in notebooks.tags(cell)]
        if not stop and not self.record["figures"] and answers and answers[0].execution_count is None:
            stop = _NO_ANSWER
        status: Status = stop.status if stop else "complete"
        self.record["error"] = stop and self.scrubber().diagnostic(stop.why)
        self.finish(status, notebooks.with_parameters(notebook, self.record))
        if status == "complete":
            self._sealed_steps += members
            self._steps, self._exploring = [], True

    def _is_on_record(self, step: Step) -> bool:
        """Running a cell again, to the same result from the same inputs, needs no entry. Requests always do."""
        return any(
            other.source == step.source
            and step.inputs <= other.inputs
            and step.facts == other.facts[: len(step.facts)]
            and not any(fact.results for fact in other.facts)
            for other in self._sealed_steps
        )

    def _outdated(self) -> list[tuple[Input, str]]:
        now = self._watcher.lineage.state
        return [(key, value) for key, value in self._used.items() if now.get(key, value) != value]

    def _add_step(self, step: Step) -> None:
        if step not in self._steps:
            self._steps.append(step)

    def _saved(self) -> NotebookNode:
        return cells.saved_notebook(self.record["name"], self._opening)


def _stop(error: BaseException, step: Step) -> Stop:
    if isinstance(error, KeyboardInterrupt):
        return Stop("interrupted", summary.interrupted(fact.results for fact in step.facts if fact.results))
    return Stop("failed", str(error) if isinstance(error, LhcError) else f"{type(error).__name__}: {error}")


def _standing(members: list[Step], deleted: Container[str | None]) -> list[Step]:
    """The last run of each cell; and an earlier one, of other code, if a figure in the entry rests on it."""
    by_figure = {fact.figure["name"]: step for step in members for fact in step.facts if fact.figure}
    latest = {step.cell_id or step.source: step for step in members if step.cell_id not in deleted}
    needed = {each for step in by_figure.values() for each in (step, *step.ancestors)}
    sources = {step.source for step in latest.values()}
    earlier = {step.source: step for step in members if step in needed and step.source not in sources}
    return sorted([*latest.values(), *earlier.values()], key=lambda step: step.number)
