"""What a study asks for, and how much of it a run folder already holds. Sweeps and agent studies each extend this."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import shown
from lhc_core.runner.spending import Meter
from lhc_core.runner.units import J
from lhc_core.store.folder import own_records
from lhc_core.store.jsonl import Record, Store
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint, Study
from lhc_core.study.endpoints import place_of
from lhc_core.study.studies import AgentStudy
from lhc_core.tasks.schema import Message


@dataclass
class Stored:
    """The attempts in a run folder. One that ended in an infrastructure error is not among `cells`: it is run again."""

    cells: set[tuple[Any, ...]] = field(default_factory=set)
    failed: set[tuple[Any, ...]] = field(default_factory=set)  # at some time
    served: dict[str, set[str]] = field(default_factory=dict)  # by arm, the models that its server said it was


class Workload(ABC, Generic[J]):
    """A study as jobs. It calls no model and writes nothing, so `lhc check` and `lhc dry-run` use it too."""

    kind: ClassVar[str]  # of its run folder
    noun: ClassVar[str]  # for one attempt
    may_change: ClassVar[str]  # a sentence on what a resumed study can change
    method: ClassVar[str]  # a paragraph on how `estimate` counts
    per_trial: int  # the attempts of one arm in one trial

    def __init__(self, study: Study | AgentStudy) -> None:
        self.study = study
        self.models = {name: study.located(arm) for name, arm in study.arms.items() if isinstance(arm, Endpoint)}

    @abstractmethod
    def planned(self) -> Record:
        """The attempts that the study asks for, as its session records them."""

    @abstractmethod
    def jobs(self, arm: str, stored: Stored) -> Iterator[J]:
        """What the arm has yet to attempt, in the order to run it."""

    @abstractmethod
    def reusable(self, store: Store) -> Stored:
        """The stored attempts. Raises `self.changed(...)` if the study is no longer the one that made them."""

    @abstractmethod
    def identity(self, arm: str, model: Identity) -> Identity:
        """The arm's identity, given that of its model (empty if it has none)."""

    @abstractmethod
    def first_prompts(self, jobs: Sequence[J]) -> Mapping[str, Sequence[Message]]:
        """What must fit the model's window, by the name that an error gives it."""

    @abstractmethod
    def estimate(self, store: Store | None) -> list[Record]:
        """For each model, a `name` and the `spending.usage` still ahead."""

    @abstractmethod
    def check(self) -> tuple[str, list[str]]:
        """Find all that can be found without calling a model. Returns a summary, and warnings."""

    def try_environments(self) -> None:
        """Refuse an environment that cannot run here."""

    def paid_for(self) -> dict[str, Endpoint]:
        """Every model that is called, by name."""
        return dict(self.models)

    def meter(self) -> Meter:
        return Meter(self.study.budget, self.paid_for())

    def stored(self, store: Store | None) -> Stored:
        if store is None:
            return Stored()
        store.require(self.kind)
        with own_records(store.folder):
            return self.reusable(store)

    def changed(self, store: Store, key: str, how: str) -> LhcError:
        return LhcError(
            f"has changed since the {self.noun}s in {shown(store.folder)} were made: {how}",
            field=key,
            remedy=f"Put it back, or name a new `out` folder. {self.may_change}",
        )

    def check_models(self) -> list[str]:
        """Refuse a missing adapter or price. Returns a warning for each key that is not set."""
        self.meter()
        warnings = []
        for name, spec in self.paid_for().items():
            if spec.adapter and not Path(spec.adapter).is_dir():
                remedy = "Relative paths start at the study's file."
                raise LhcError("there is no such folder", field=f"{place_of(name)}.adapter", remedy=remedy)
            if spec.api_key_env and not os.environ.get(spec.api_key_env) and not self.study.scheduler:
                place = f"{self.study.label}: {place_of(name)}.api_key_env"
                warnings.append(f"{place}: {spec.api_key_env} is not set. Export it before the run.")
        return warnings
