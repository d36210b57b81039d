"""One episode as an agent sees it: a model to ask and tools to call. The limits and the log are kept here."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

from lhc_core._moved import renamed_in
from lhc_core._util.errors import suggest
from lhc_core._util.hashing import derive_seed
from lhc_core.agents import protocols
from lhc_core.agents.environment import Environment, Result, Tool, ToolError
from lhc_core.models.client import Client, Reply
from lhc_core.models.faults import MALFORMED
from lhc_core.models.quirks import without_reasoning
from lhc_core.models.replies import blame_bad_call  # noqa: F401 (it was released here)
from lhc_core.store.attempts import SEVERAL
from lhc_core.store.jsonl import Record
from lhc_core.study.studies import AgentArm, Disturbances, Limits
from lhc_core.tasks.gaps import CHARS_PER_TOKEN
from lhc_core.tasks.schema import Message

T = TypeVar("T")
CALLS_PER_TURN = 32
_ROOM_FOR_A_REPLY = 1024  # tokens, where max_tokens does not say


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


class Window:
    """The window in characters: estimated from `tokens` if that is known, and learnt from the server's refusals."""

    def __init__(self, tokens: int | None) -> None:
        self._tokens = tokens
        self._per_token = 3.0
        self._refused = float("inf")

    def counted(self, characters: int, tokens: int) -> None:
        self._per_token = min(4.0, 0.95 * characters / tokens)

    def refused(self, characters: int) -> None:
        self._refused = 0.8 * characters

    def holds(self, characters: int) -> bool:
        return characters <= min(self._refused, self._tokens * self._per_token if self._tokens else float("inf"))


def droppable(messages: Sequence[Message]) -> int:
    """How many turns may go: the latest one stays, as does all that came before the first."""
    return max(0, sum(message["role"] == "assistant" for message in messages) - 1)


def without_oldest(messages: Sequence[Message], count: int) -> list[Message]:
    """`messages` less `count` turns, each with its results. The agent is told, at the end of its task's text."""
    if not count:
        return list(messages)
    turns = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    head = list(messages[: turns[0]])
    if head:
        notice = f"\n\n(Your first {count} turn(s) no longer fit, and are left out below.)"
        head[-1] = {**head[-1], "content": f"{head[-1]['content']}{notice}"}
    return [*head, *messages[turns[count] :]]


class Halt(BaseException):
    """Ends the episode; its text is the stop reason. Not an Exception, so that an agent's handler lets it by."""


class EndpointFailed(Exception):
    """The model could not be asked, so the episode has no outcome."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.error)
        self.reply = reply


def plan_disturbances(chances: Disturbances, oracle_steps: int, seed: int) -> dict[str, int]:
    """For each kind that this episode meets, the tool call at which it falls due."""
    rng = random.Random(seed)
    draws = {kind: (rng.random() < chance, rng.randint(1, oracle_steps)) for kind, chance in chances}
    return {kind: call for kind, (happens, call) in draws.items() if happens}


class Episode:
    """What a scaffold, or a user's own agent, is given: `instruction`, `goals`, `ask` and `call`."""

    def __init__(
        self,
        world: Environment,
        client: Client,
        thread: Executor,
        *,
        arm: AgentArm,
        limits: Limits,
        seed: int,
        due: Mapping[str, int],
    ) -> None:
        self.instruction = world.instruction
        self.goals = [subtask.goal for subtask in world.subtasks]
        self.arm, self.limits = arm, limits
        self.steps = self.restarts = 0
        self.fault: Exception | None = None  # of the endpoint or the environment, whether or not the agent caught it
        self._world, self._client, self._thread, self._seed, self._due = world, client, thread, seed, dict(due)
        self._own: dict[str, tuple[Tool, Callable[..., str]]] = {}
        room = arm.max_tokens or _ROOM_FOR_A_REPLY
        self._window = Window(max(1, arm.context_window - room) if arm.context_window else None)
        self._messages: list[Message] = []
        self._told: Counter[str] = Counter()
        self._ids: set[str] = set()
        self._replies: list[Reply] = []
        self._dropped: list[Record] = []
        self._disturbances: list[Record] = []
        self._mistakes: list[Record] = []
        self._in_view: Sequence[Message] = ()  # the latest request
        self._spent = {"calls": 0, "prompt_tokens": 0, "completion_tokens": 0}
        self._seconds = 0.0
        self._left_out = self._actions = self._calls_this_turn = 0
        self._server_cut = False

    def offer(self, function: Callable[..., str]) -> None:
        """Add a tool of the agent's own, described by its name, docstring and annotations."""
        self._own[function.__name__] = (Tool.of(function), function)

    @property
    def tools(self) -> dict[str, Tool]:
        return {**self._world.tools(), **{name: own[0] for name, own in self._own.items()}}

    async def ask(self, messages: Sequence[Message]) -> Message:
        """One step: the model's next message, with `tool_calls` if it made any, whichever protocol carried them."""
        if self.steps >= self.limits.steps:
            raise Halt("step_limit")
        if self._spent["prompt_tokens"] + self._spent["completion_tokens"] >= (self.limits.tokens or float("inf")):
            raise Halt("token_limit")
        self._mind_the_time()
        self._log_what_is_new(messages)
        reply, characters = await self._guarded(self._complete(messages))
        self.steps += 1
        self._calls_this_turn = 0
        self._replies.append(reply)
        message = protocols.turn(reply, self.arm.protocol, self.steps, self._ids)
        self._messages.append({key: value for key, value in message.items() if key != "send_back"})
        self._seconds += reply.latency or 0
        self._spent["calls"] += 1
        self._spent["prompt_tokens"] += reply.prompt_tokens or characters // CHARS_PER_TOKEN
        self._spent["completion_tokens"] += reply.completion_tokens or size(self._messages[-1]) // CHARS_PER_TOKEN
        return message

    async def call(self, call: Mapping[str, Any]) -> Message:
        """Carry out one of a message's `tool_calls`, and return the message that holds its result."""
        self._mind_the_time()
        name, notice, began = call["function"]["name"], None, time.perf_counter()
        self._calls_this_turn += 1
        try:
            if self._calls_this_turn > CALLS_PER_TURN:
                raise ToolError(f"Only {CALLS_PER_TURN} calls are carried out in one turn.")
            if name not in self.tools:
                raise ToolError(f"There is no tool {name[:80]!r}. {suggest(name[:80], self.tools)}")
            arguments = protocols.arguments_of(call)
            if name in self._own:
                tool, function = self._own[name]
                result = Result(str(function(**tool.accept(arguments))))
            else:
                result, notice = await self._guarded(self._act(name, arguments))
        except ToolError as error:
            result = Result(f"Error: {error}", error=True)
        self._seconds += time.perf_counter() - began
        text = self._shortened(result.text) + (f"\n[notice] {notice}" if notice else "")
        message = {"role": "tool", "tool_call_id": call["id"], "content": text, "is_error": result.error}
        self._messages.append(dict(message))
        return message

    def log_reset(self, detail: str) -> None:
        """Record that the scaffold itself left context out, from the next step on."""
        self._dropped.append({"step": self.steps + 1, "detail": detail, "cause": "scaffold"})

    def record(self) -> Record:
        """The log, and what it cost. A count of tokens is given only if the server reported every part of it."""
        replies = self._replies
        record: Record = {"messages": self._messages, "spent": self._spent, "seconds": round(self._seconds, 3)}
        for name in ("prompt_tokens", "completion_tokens"):
            if replies and all(getattr(reply, name) is not None for reply in replies):
                record[name] = sum(getattr(reply, name) for reply in replies)
        for name in ("served_model", "provider", "fingerprint", "adjustments"):
            if said := {part for reply in replies for part in (getattr(reply, name) or "").split(SEVERAL) if part}:
                record[name] = SEVERAL.join(sorted(said))
        return {
            **record,
            "dropped_context": [drop for drop in self._dropped if drop["step"] <= self.steps],
            "disturbances": self._disturbances,
            **({"logged_mistakes": self._mistakes} if self._mistakes else {}),
            "disturbed": bool(self._disturbances),
            "restarts": self.restarts,
            "actions": self._actions,
            "cut_replies": sum(reply.finish_reason == "length" for reply in replies),
            "malformed_calls": sum(reply.finish_reason == MALFORMED for reply in replies),
            "overflowed": any("cause" not in drop for drop in self._dropped),
        }

    async def _guarded(self, work: Awaitable[T]) -> T:
        try:
            return await work
        except Exception as error:
            self.fault = error
            raise Halt("error") from error

    def _mind_the_time(self) -> None:
        """The clock runs while the model answers and a tool works, and not while we wait to retry a request."""
        if self._seconds >= (self.limits.seconds or float("inf")):
            raise Halt("time_limit")

    def _log_what_is_new(self, messages: Sequence[Message]) -> None:
        """The agent's turns and their results are logged as they happen; this adds what it was told besides."""
        told: Counter[str] = Counter()
        for message in messages:
            if message["role"] in ("system", "user"):
                told[key := f"{message['role']} {message['content']}"] += 1
                if told[key] > self._told[key]:
                    self._messages.append({"role": message["role"], "content": message["content"]})
        self._told = told

    async def _complete(self, messages: Sequence[Message]) -> tuple[Reply, int]:
        most, step = droppable(messages), self.steps + 1
        for count in range(most + 1):
            kept = without_oldest(messages, count)
            sent, tools = protocols.request(kept, self.tools.values(), self.arm.protocol, self.arm.system_prefix)
            characters = size([[without_reasoning(message) for message in sent], tools])  # servers may drop it
            if count < most and not self._window.holds(characters):
                continue
            reply = await self._client.complete(sent, tools=tools, seed=derive_seed(self._seed, step))
            if not reply.too_long:
                break
            self._window.refused(characters)
        if reply.too_long and self.steps:
            self._dropped.append({"step": self.steps, "detail": "the task and this one turn overflowed the window"})
            raise Halt("context_limit")
        if reply.status == "error":
            raise EndpointFailed(reply)
        if count > self._left_out:
            self._dropped.append({"step": step, "detail": f"the oldest {count} turn(s) did not fit the window"})
        self._left_out, self._in_view = count, sent
        if reply.prompt_tokens:
            self._window.counted(characters, reply.prompt_tokens)
            words = size([" ".join((message["content"] or "").split()) for message in sent])
            if words > max(8000, 2 * CHARS_PER_TOKEN * reply.prompt_tokens) and not self._server_cut:
                self._server_cut = True
                detail = f"the server counted {reply.prompt_tokens:,} tokens in {words:,} characters, so it cut them"
                self._dropped.append({"step": step, "detail": detail})
        return reply, characters

    async def _act(self, name: str, arguments: dict[str, Any]) -> tuple[Result, str | None]:
        self._actions += 1
        if self._is_due("tool_failure"):
            self._log_disturbance("tool_failure", f"{name} failed once, and did nothing", name)
            return Result("Error: The tool is unavailable for a moment; this call was not carried out.", True), None
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(self._thread, self._world.call, name, arguments)
        for mistake in self._world.logged_mistakes[len(self._mistakes) :]:
            self._mistakes.append({"step": self.steps, **mistake.judged(self._in_view)})
        notice = await loop.run_in_executor(self._thread, self._world.disturb) if self._is_due("state_change") else None
        if notice:
            self._log_disturbance("state_change", notice, name)
        return result, notice

    def _is_due(self, kind: str) -> bool:
        return self._actions >= self._due.get(kind, float("inf"))

    def _log_disturbance(self, kind: str, detail: str, tool: str) -> None:
        del self._due[kind]
        self._disturbances.append({"step": self.steps, "kind": kind, "detail": detail, "tool": tool})

    def _shortened(self, text: str) -> str:
        """The middle goes, since an environment's news comes last."""
        half, surplus = self.limits.result_chars // 2, len(text) - self.limits.result_chars
        if surplus <= 0:
            return text
        detail = f"{surplus:,} characters were cut from a tool's result"
        self._dropped.append({"step": self.steps, "detail": detail, "cause": "scaffold"})
        return f"{text[:half]}\n[{surplus:,} characters cut]\n{text[half + surplus :]}"


__getattr__ = renamed_in(__name__)
