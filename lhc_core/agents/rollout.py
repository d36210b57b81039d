"""Plays one episode from start to verdict. It stores nothing, so it can run on another machine."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lhc_core._util.hashing import derive_seed
from lhc_core._util.plugins import describe
from lhc_core.agents import plugins, scaffolds
from lhc_core.agents.environment import Environment
from lhc_core.agents.episode import EndpointFailed, Episode, Halt, plan_disturbances
from lhc_core.agents.workload import Job, first_request
from lhc_core.models.client import Client
from lhc_core.models.faults import Stopped
from lhc_core.models.quirks import HIDES_CALLS
from lhc_core.runner import host
from lhc_core.store.jsonl import Record
from lhc_core.study.studies import Disturbances

T = TypeVar("T")


async def play(client: Client, job: Job) -> Record:
    """The episode's record. Only the check of the final state gives an outcome, whatever the agent said or hit."""
    # One thread for the episode: its world never blocks the event loop, and is only ever touched from one place.
    thread = ThreadPoolExecutor(1, thread_name_prefix="lhc-episode")

    async def aside(function: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(thread, function)

    world = episode = None
    try:
        agent = plugins.own_agent(job.spec.agent, job.recipe.base) if job.spec.agent else None
        world = await aside(job.recipe.build)
        await aside(world.start)
        due = plan_disturbances(job.disturbances, world.oracle_steps, job.world_seed)
        episode = Episode(world, client, thread, arm=job.spec, limits=job.limits, seed=job.seed, due=due)
        reason = await _act(agent or scaffolds.SCAFFOLDS[job.spec.scaffold], episode)
        outcome = {"status": "ok", "stop_reason": reason, **await aside(lambda: _verdict(world))}
    except Stopped:
        raise
    except EndpointFailed as error:
        cause = {"http_status": error.reply.http_status, "too_long": error.reply.too_long or None}
        outcome = {"status": "error", "success": None, "error": str(error), **cause}
    except Exception as error:
        outcome = {"status": "error", "success": None, "error": describe(error)}
    finally:
        closed = thread.submit(world.close if world else lambda: None)  # runs even if we are being cancelled
        thread.shutdown(wait=False)
    await asyncio.gather(asyncio.wrap_future(closed), return_exceptions=True)  # a verdict outlives a failed clean-up
    return {**outcome, **(episode.record() if episode else {}), "process": client.process, "host": host()}


async def _act(agent: scaffolds.Agent, episode: Episode) -> str:
    """Why the agent stopped. A fault of the endpoint or the world is raised, and never becomes the agent's failure."""
    try:
        reason = await agent(episode)
    except* Halt as halts:  # an agent may ask from several tasks at once
        reason = str(halts.exceptions[0])
    if episode.fault:
        raise episode.fault
    return reason[:80] if isinstance(reason, str) and reason else "finished"


def _verdict(world: Environment) -> Record:
    check = world.check()
    subtasks = [
        {"name": subtask.goal, "weight": subtask.weight, "done": bool(done)}
        for subtask, done in zip(world.subtasks, check.done, strict=True)
    ]
    verdict = {"success": check.success, "subtasks": subtasks}
    if check.damage:  # `expected` is what an attribution judge is shown
        return {**verdict, "damage": str(check.damage), "expected": f"That nothing is harmed. Instead: {check.damage}."}
    return verdict


async def probe(client: Client, job: Job) -> Record:
    """Two steps of a real episode, so that the endpoint is also sent the model's own call and a tool's result."""
    spec = job.spec.model_copy(update={"agent": None})
    limits = job.limits.model_copy(update={"steps": 2, "tokens": None, "seconds": None})
    seed = derive_seed(job.seed, "preflight")
    played = await play(client, job._replace(spec=spec, limits=limits, disturbances=Disturbances(), seed=seed))
    native, steps = spec.protocol == "native", played.get("spent", {}).get("calls", 0)
    # A server that refuses the exchange would do so in every episode. One that is only unwell after a step may not.
    refused = 400 <= (played.get("http_status") or 0) <= 500 and played["http_status"] not in (408, 429)
    if "http_status" in played and (refused or not steps):
        hint = " (with 'protocol: text', the server needs no tool calling)" if native and refused else ""
        return {**played, "error": f"{'at the second step, ' if steps else ''}{played['error']}{hint}"}
    if native and HIDES_CALLS.search(spec.model):
        await _check_calls_are_shown(client, job)
    return {**played, "status": "ok", "latency": 0.0}


async def _check_calls_are_shown(client: Client, job: Job) -> None:
    """If a longer call in the history does not make a longer prompt, the model never sees what it has done."""
    messages, tools = first_request(await asyncio.to_thread(job.recipe.build), job.spec)
    counts = []
    for words in (1, 50):
        function = {"name": "finish", "arguments": json.dumps({"summary": "done " * words})}
        turn = {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "c00001000", "type": "function", "function": function}],
        }
        history = [*messages, turn, {"role": "tool", "tool_call_id": "c00001000", "content": "Finished."}]
        counts.append((await client.complete(history, tools=tools, overrides={"max_tokens": 1})).prompt_tokens)
    if counts[0] and counts[0] == counts[1]:
        raise Stopped(
            "the server's chat template leaves the model's own tool calls out of its prompt",
            field=f"{client.field}.protocol",
            remedy="Set 'protocol: text', give the server a template that shows them, or use 'serve: transformers'.",
        )
