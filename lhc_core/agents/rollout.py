"""Plays one episode from start to verdict. It stores nothing, so it can run on another machine."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lhc_core._util.plugins import describe
from lhc_core.agents import plugins, scaffolds
from lhc_core.agents.environment import Environment
from lhc_core.agents.episode import (
    EndpointFailed,
    Episode,
    Halt,
    blame_bad_call,
    plan_disturbances,
    refuse_if_no_tools,
)
from lhc_core.agents.workload import Job, first_request
from lhc_core.models.client import Client
from lhc_core.models.faults import Stopped
from lhc_core.runner import host
from lhc_core.store.jsonl import Record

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
        outcome = {"status": "error", "success": None, "error": str(error)}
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
    """Only an episode's first request, to learn whether the endpoint takes it."""
    messages, tools = first_request(await asyncio.to_thread(job.recipe.build), job.spec)
    reply = blame_bad_call(await client.complete(messages, tools=tools, seed=job.seed))
    refuse_if_no_tools(reply, client, job.spec.protocol)
    return {**vars(reply), "latency": reply.latency or 0.0}
