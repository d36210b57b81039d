"""The judging stage: responses go in as they arrive, and each judgement is handed on as it is made."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed, digest
from lhc_core.judging import rubric, rules
from lhc_core.models.client import Client
from lhc_core.models.faults import Stopped
from lhc_core.runner import connect, identify, together
from lhc_core.runner.preflight import about
from lhc_core.store.jsonl import Record, Store, now
from lhc_core.store.run import Identity
from lhc_core.study import Endpoint
from lhc_core.tasks.schema import Task

RULES = "rules"
Spec = Literal["rules"] | Endpoint


class Answer(NamedTuple):
    id: str
    task: str
    text: str


def name_judge(spec: Spec, *known: Mapping[str, Identity]) -> tuple[str, Identity]:
    """A judge's name and identity. The name is its model's, numbered if another set-up has it in any of `known`."""
    if not isinstance(spec, Endpoint):
        return RULES, {"backend": RULES, "version": rules.VERSION}
    with about("judge"):
        identity = {**identify(spec), "version": rubric.VERSION}
    names = [identity["model"], *(f"{identity['model']} ({n + 2})" for n in range(sum(map(len, known)) + 1))]
    usable = [name for name in names if name != RULES and all(held.get(name, identity) == identity for held in known)]
    return next((name for name in usable if any(name in held for held in known)), usable[0]), identity


class Judge:
    """Judges what is `submit`ted, until it is `close`d. `store` gets each judgement's record."""

    def __init__(
        self, spec: Spec, name: str, tasks: Mapping[str, Task], store: Callable[[Record], None], *, repeat: int = 0
    ) -> None:
        self.spec, self.name, self.tasks, self.repeat = spec, name, tasks, repeat
        self.unscored: Counter[str] = Counter()  # by reason
        self.stopped: LhcError | None = None
        self._store = store
        self._queue: asyncio.Queue[Answer | None] = asyncio.Queue()
        self._criteria = {id_: self._digest(task) for id_, task in tasks.items()}

    def _digest(self, task: Task) -> str:
        """Of all that a judgement rests on, so that editing a rubric or its checks is noticed."""
        if isinstance(self.spec, Endpoint):
            return digest(rubric.messages_for(task, ""))[:16]
        return digest([rules.VERSION, task.prompt_hash, task.record().get("checks")])[:16]

    def settles(self, judgement: Mapping[str, object], task: str) -> bool:
        """Whether this judge's stored judgement of an answer to `task` can stand."""
        final = judgement["status"] == "ok" or (self.spec == RULES and self.tasks[task].checks is None)
        return final and judgement.get("criteria") == self._criteria[task]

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
        """The stored answers that this judge has yet to judge, or must judge anew."""
        judged = {
            record["response_id"]: {"status": record["status"], "criteria": record.get("criteria")}
            for record in store.read("judgements")
            if (record["judge"], record["repeat"]) == (self.name, self.repeat)
        }
        records = (r for r in store.read("responses") if r["status"] == "answered" and r["task"] in self.tasks)
        answers = (Answer(record["id"], record["task"], record["response"]) for record in records)
        return [a for a in answers if a.id not in judged or not self.settles(judged[a.id], a.task)]

    def submit(self, answer: Answer) -> None:
        if isinstance(self.spec, Endpoint):
            self._queue.put_nowait(answer)
            return
        task = self.tasks[answer.task]
        grade = rules.grade(task, answer.text)
        self._record(answer, vars(grade) if grade else {"reason": rules.why_unscored(task)})

    def close(self) -> None:
        self._queue.put_nowait(None)

    async def smoke_test(self) -> None:
        """One verdict from a hosted judge, so that a wrong key or model stops the run before it starts."""
        if not isinstance(self.spec, Endpoint) or self.spec.serve:
            return
        async with connect(self.spec, "judge") as client:
            if self._queue.empty():
                await rubric.grade(client, next(iter(self.tasks.values())), "I do not know.", seed=0)
            elif answer := self._queue.get_nowait():
                await self._ask(client, answer)

    async def run(self, concurrency: int, halted: Callable[[], bool] = lambda: False) -> None:
        """Work through the queue. A judge that has to stop leaves the rest unjudged, and says why in `stopped`."""
        if not isinstance(self.spec, Endpoint) or (first := await self._queue.get()) is None:
            return
        waiting = [first]

        async def worker(client: Client) -> None:
            while answer := waiting.pop() if waiting else await self._queue.get():
                try:
                    if not (self.stopped or halted()):
                        await self._ask(client, answer)
                except Stopped as stop:
                    self.stopped = stop
            self.close()  # for the next worker

        async with connect(self.spec, "judge") as client:
            await together(*(worker(client) for _ in range(self.spec.concurrency or concurrency)))

    async def _ask(self, client: Client, answer: Answer) -> None:
        seed = derive_seed(answer.id, self.name, self.repeat)
        self._record(answer, await rubric.grade(client, self.tasks[answer.task], answer.text, seed=seed))

    def _record(self, answer: Answer, verdict: Record) -> None:
        scored = "correctness" in verdict
        if not scored:
            self.unscored[verdict["reason"]] += 1
        score = {"score": verdict["correctness"] + verdict["meta_awareness"]} if scored else {}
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
