"""What each variable of a kernel was computed from.

Cells can be run in any order, so a variable may have been made under parameters that have changed since. Every run of
a cell is a `Step`. Its inputs are the parameters and files that it read, and the inputs of the variables that it read.
"""

import dis
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal, NamedTuple

from lhc_core.journal import parameters
from lhc_core.journal.entry import Entry, Fact
from lhc_core.journal.flow import Flow


class Input(NamedTuple):
    kind: Literal["parameter", "file"]
    name: str


State = dict[Input, str]  # a parameter's value as JSON, or a file's hash


class Stop(NamedTuple):
    status: Literal["failed", "interrupted"]
    why: str


@dataclass(eq=False)
class Step:
    source: str
    cell_id: str | None  # where the front end sends it
    flow: Flow
    number: int
    parameters: dict[str, Any] = field(default_factory=dict)  # all of them, as they were when it ran
    inputs: set[tuple[Input, str]] = field(default_factory=set)
    ancestors: set["Step"] = field(default_factory=set)
    facts: list[Fact] = field(default_factory=list)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    uses_entry: bool = False
    stop: Stop | None = None

    def conflicts(self, state: State) -> list[tuple[Input, str]]:
        """Its inputs that have another value in `state`, parameters first."""
        found = sorted((key, value) for key, value in self.inputs if state.get(key, value) != value)
        return sorted(found, key=lambda pair: pair[0].kind == "file")

    @property
    def mixed(self) -> list[Input]:
        """The inputs of which it has read two values, so that no one set of parameters gives its result."""
        return [key for key, _ in self.conflicts(dict(self.inputs))]


def state_of(values: Mapping[str, Any]) -> State:
    return {Input("parameter", name): json.dumps(value, ensure_ascii=False) for name, value in values.items()}


class Lineage:
    """Follows the variables in `namespace` from `begin` to `end` of each cell."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.values: dict[str, Any] = {}  # the parameters as they are set now
        self._files: State = {}  # as last seen
        self._namespace = namespace
        self._origins: dict[str, tuple[Step, Any]] = {}
        self._before: dict[str, Any] = {}
        self._at_start: dict[str, Any] = {}

    @property
    def state(self) -> State:
        return self._files | state_of(self.values)

    def declare(self, values: Mapping[str, Any], step: Step) -> None:
        """These are the parameters from now on. `step` is the cell that opens the entry."""
        self.values = parameters.recorded(values)
        self._origins = {name: origin for name, origin in self._origins.items() if name not in values}
        step.inputs, step.ancestors = set(), set()
        self.begin(step)

    def begin(self, step: Step) -> None:
        namespace = self._namespace
        self._origins = {name: o for name, o in self._origins.items() if namespace.get(name, self) is o[1]}
        self._before = dict(namespace)
        self._sync(name for name in self.values if name not in self._origins)
        self._at_start = step.parameters = dict(self.values)
        if parameters.is_declaration(step.source):
            step.flow.literal |= step.flow.assigned
        called = set(self._through_functions(step.flow.loaded))
        step.flow.loaded |= called
        step.flow.exposed |= called - step.flow.assigned
        step.uses_entry = any(isinstance(namespace.get(name), Entry) for name in step.flow.loaded)
        self._inherit(step, step.flow.exposed | step.flow.updated)

    def records(self, step: Step, fact: Fact) -> None:
        """Bring the inputs of `step` up to this moment, at which it records `fact`."""
        step.uses_entry = True
        self._read(step)
        files = [file for item in fact.evidence if item["role"] == "input" for file in item["files"]]
        seen = {Input("file", file["path"]): file["sha256"] for file in files if not file["append_only"]}
        self._files |= seen
        step.inputs |= set(seen.items())

    def end(self, step: Step, *, completed: bool) -> None:
        self._read(step, again=not step.facts)
        flow, namespace = step.flow, self._namespace
        filled = {name for name in flow.called if isinstance(namespace.get(name), list | dict | set)}
        written = {*filter(self._rebound, namespace), *(flow.assigned if completed else ()), *flow.altered, *filled}
        for name in written & namespace.keys():
            is_tool = name in flow.imported or isinstance(namespace[name], ModuleType | Entry)
            if is_tool or (name in self.values and not self._derives(step, name)):
                self._origins.pop(name, None)
            else:
                self._origins[name] = step, namespace[name]
        self._before = {}

    def _read(self, step: Step, *, again: bool = True) -> None:
        flow = step.flow
        self._inherit(step, {name for name in flow.perhaps if not self._rebound(name)})
        touched = {n for n in self.values if self._rebound(n) or n in flow.literal or n not in self._origins}
        self._sync(name for name in touched if not self._derives(step, name))
        own = self.values.keys() - self._origins.keys()
        step.inputs |= set(state_of({name: self._at_start[name] for name in own & flow.exposed}).items())
        if again:
            step.parameters = dict(self.values)
            step.inputs |= set(state_of({name: self.values[name] for name in touched & flow.loaded}).items())

    def _derives(self, step: Step, name: str) -> bool:
        """Whether the cell uses a parameter's name for a result of its own, as in `gap = gap or main_gap(run)`.

        Any other assignment sets the parameter.
        """
        if name in step.flow.literal or not (step.uses_entry or step.ancestors or name in step.flow.looped):
            return False
        value = self._namespace.get(name)
        is_setting = isinstance(value, str | int | float | list | tuple | dict | Path)
        fills_in = self._at_start[name] is None and value is not None
        return name in step.flow.looped or fills_in or not (is_setting or value is None)

    def _inherit(self, step: Step, names: set[str]) -> None:
        for origin in (self._origins[name][0] for name in names & self._origins.keys()):
            step.inputs |= origin.inputs
            step.ancestors |= {origin, *origin.ancestors}

    def _sync(self, names: Iterable[str]) -> None:
        self.values |= {name: parameters.recorded(self._namespace[name]) for name in names if name in self._namespace}

    def _rebound(self, name: str) -> bool:
        return self._namespace.get(name, self) is not self._before.get(name, self)

    def _through_functions(self, names: set[str]) -> Iterator[str]:
        """The variables that the notebook's own functions among `names` read."""
        left, seen = list(names), set()
        while left:
            function = self._namespace.get(name := left.pop())
            if name not in seen and isinstance(function, FunctionType) and function.__globals__ is self._namespace:
                seen.add(name)
                left += (found := list(_names(function.__code__)))
                yield from found


def _names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()
