"""What a judge is, and the stage that applies one: responses go in as they arrive, and judgements come out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lhc_core._util import trust
from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel, validate
from lhc_core._util.hashing import derive_seed, digest
from lhc_core.judging.own import FunctionJudge, PromptJudge
from lhc_core.judging.rubric import ModelJudge
from lhc_core.judging.rules import RULES, RulesJudge
from lhc_core.judging.watch import Watch
from lhc_core.models.client import Client
from lhc_core.models.faults import Stopped
from lhc_core.runner.preflight import as_begun
from lhc_core.runner.units import Backlog, Unit, drain, run_unit, run_units
from lhc_core.store.jsonl import Record, Store, now
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint
from lhc_core.study.endpoints import JUDGE
from lhc_core.study.judges import Function, JudgeSpec, Prompted
from lhc_core.study.reach import uses_of
from lhc_core.study.studies import locate, named_by_user, plain
from lhc_core.tasks.schema import Task

_SETTLING = ("status", "criteria", "revision", "correctness", "meta_awareness")


class Judge(Protocol):
    """Scores one response to one task. To add a kind of judge, write such a class and name it in `judge_for`."""

    @property
    def model(self) -> Endpoint | None:
        """The model that it asks. The runner connects to it, restarts its server and counts what it costs."""

    @property
    def identity(self) -> Identity:
        """What a run records of it. Its name is the `model` here, or else the `backend`."""

    def criteria(self, task: Task) -> object:
        """All that its verdicts on `task` rest on, as JSON. When this changes, they are withdrawn."""

    def can_score(self, task: Task) -> bool:
        """Whether it is worth asking again about a response that it left unscored."""

    async def __call__(self, task: Task, response: str, *, client: Client | None, seed: int) -> Record:
        """The metrics that it measures, with `correctness` or `score` among them, and a `reason`; or only that."""


def judge_for(spec: JudgeSpec, base: Path) -> Judge:
    """Relative paths and the user's modules start at `base`."""
    if isinstance(spec, Function):
        return FunctionJudge(spec, base)
    if isinstance(spec := locate(spec, base), Prompted):  # type: ignore[type-var]
        return PromptJudge(spec)
    return ModelJudge(spec) if isinstance(spec, Endpoint) else RulesJudge()


def resumed(judge: Judge, known: Mapping[str, Identity]) -> Judge:
    """A local judge keeps the number type in which it began a run. In another, it would count as a second judge."""
    return replace(judge, model=as_begun(judge.model, known.values())) if isinstance(judge, ModelJudge) else judge


class _Argument(UserModel):
    judge: JudgeSpec


def read_judge(given: object, *, recorded: bool = False) -> JudgeSpec:
    """A function's `judge` argument, as a study would hold it. `recorded` says that it was taken from a run."""
    argument, here = validate(_Argument, {JUDGE: plain(given)}, None), Path.cwd()
    if recorded or trust.archive_of(here):
        trust.require(uses_of(argument.model_dump(), here), "the run's judge", named=named_by_user)
    return locate(argument.judge, here)  # type: ignore[type-var]


def name_judge(identity: Identity, *known: Mapping[str, Identity]) -> str:
    """A model's name is numbered if another set-up has it in any of `known`."""
    if "model" not in identity:
        return str(identity["backend"])
    names = [identity["model"], *(f"{identity['model']} ({n + 2})" for n in range(sum(map(len, known)) + 1))]
    usable = [name for name in names if name != RULES and all(held.get(name, identity) == identity for held in known)]
    return next((name for name in usable if any(name in held for held in known)), usable[0])


def _is_scored(verdict: Record) -> bool:
    return "correctness" in verdict or "score" in verdict


class Answer(NamedTuple):
    id: str
    task: str
    text: str


class Judging:
    """Has `judge` score each answer that is put in `backlog`. `store` gets each judgement's record."""

    def __init__(
        self, judge: Judge, name: str, tasks: Mapping[str, Task], store: Callable[[Record], None], *, repeat: int = 0
    ) -> None:
        self.judge, self.name, self.tasks, self.repeat = judge, name, tasks, repeat
        self.backlog: Backlog[Answer] = Backlog()
        self.unscored: Counter[str] = Counter()  # by reason
        self.watch = Watch("response", _is_scored)
        self._retries: set[str] = set()
        self._store = store
        self._criteria = {id_: digest(judge.criteria(task))[:16] for id_, task in tasks.items()}

    def waiting(self, answers: Iterable[Answer], judgements: Iterable[Record]) -> list[Answer]:
        """The answers that this judge has yet to judge, or must judge anew."""
        last: dict[str, Record] = {}
        for record in judgements:
            if (record["judge"], record["repeat"]) == (self.name, self.repeat):
                last[record["response_id"]] = {key: record.get(key) for key in _SETTLING}
        self.watch.proven = any(record["status"] == "ok" for record in last.values())
        self._retries = {id_ for id_, record in last.items() if record["status"] == "unscored"}
        return [a for a in answers if a.id not in last or not self._settles(last[a.id], a)]

    def _settles(self, judgement: Record, answer: Answer) -> bool:
        task = self.tasks[answer.task]
        if judgement["criteria"] != self._criteria[answer.task]:
            return False
        if isinstance(self.judge, RulesJudge):
            return self.judge.upholds(judgement, task, answer.text)
        return judgement["status"] == "ok" or not self.judge.can_score(task)

    def withdrawals(self, judgements: Iterable[Mapping[Any, Any]], task_of: Mapping[str, str]) -> list[Record]:
        """A record that withdraws each of this judge's verdicts under other criteria. `task_of` is by response id.

        They are stored before anything is judged anew: however that ends, no mean then mixes two rubrics.
        """
        applied = {
            (record["response_id"], record["repeat"]): record["status"] == "ok" and record.get("criteria")
            for record in judgements
            if record["judge"] == self.name and task_of.get(record["response_id"]) in self.tasks
        }
        return [
            {"response_id": id_, "judge": self.name, "repeat": repeat, "status": "unjudged", "calls": 0, "time": now()}
            for (id_, repeat), criteria in applied.items()
            if criteria and criteria != self._criteria[task_of[id_]]
        ]

    def unsettled(self, store: Store) -> list[Answer]:
        """What is `waiting` of the stored answers."""
        records = (r for r in store.read("responses") if r["status"] == "answered" and r["task"] in self.tasks)
        answers = (Answer(record["id"], record["task"], record["response"]) for record in records)
        return self.waiting(answers, store.read("judgements"))

    async def smoke_test(self) -> None:
        """One verdict from a hosted judge, so that a wrong key or model stops the run before it starts."""
        if not (model := self.judge.model) or model.serve:
            return
        if self.backlog:
            await run_unit(Unit(JUDGE, model, [self.backlog.popleft()], 1), self._ask, self._record)
        else:
            made_up = Answer("", next(iter(self.tasks)), "I do not know.")
            await run_unit(Unit(JUDGE, model, [made_up], 1), self._ask, lambda *_: None)

    async def run(self, concurrency: int, halted: Callable[[], bool] = lambda: False) -> list[LhcError]:
        """Judge until the backlog is closed and empty. Returns why the judge stopped early, if it did."""
        if model := self.judge.model:
            unit = Unit(JUDGE, model, self.backlog, concurrency, self.judge.identity)
            stops = await run_units([unit], self._ask, self._record, halted)
        else:
            stops = []
            with suppress(Stopped):  # the watch's own, which is returned below
                await drain(self.backlog, partial(self._ask, None), self._record, concurrency)  # no budget halts it
        return stops or list(filter(None, [self.watch.stop]))

    async def _ask(self, client: Client | None, answer: Answer) -> Record:
        task, seed = self.tasks[answer.task], derive_seed(answer.id, self.name, self.repeat)
        asking = partial(self.judge, task, answer.text, client=client, seed=seed)
        if not (self.judge.model and self.judge.can_score(task)):  # it costs nothing, or abstains
            return await asking()
        return await self.watch.ask(asking, retry=answer.id in self._retries)

    def _record(self, answer: Answer, verdict: Record) -> None:
        scored = _is_scored(verdict)
        if not scored:
            self.unscored[verdict["reason"]] += 1
        score = {"score": verdict["correctness"] + verdict.get("meta_awareness", 0)} if "correctness" in verdict else {}
        head = {"response_id": answer.id, "judge": self.name, "repeat": self.repeat}
        status = "ok" if scored else "unscored"
        self._store(
            {**head, "status": status, **score, **verdict, "criteria": self._criteria[answer.task], "time": now()}
        )

    def unscored_line(self) -> str | None:
        if not self.unscored:
            return None
        reason = self.unscored.most_common(1)[0][0]
        return f"The judge ({self.name}) left {self.unscored.total()} responses unscored. Most often: {reason}"
