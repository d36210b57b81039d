"""The four built-in agents. Like a user's own, each is a coroutine function of an `Episode` that says why it ended."""

from collections.abc import Awaitable, Callable

from lhc_core.agents.environment import ToolError
from lhc_core.agents.episode import Episode
from lhc_core.stats.detectors import THETA, LoopDetector, MeltdownDetector, call_key
from lhc_core.tasks.schema import Message

VERSION = 1  # raised when a prompt or a scaffold's conduct changes, so that old runs are not resumed
NOTES_CHARS = 4000

SYSTEM = (
    "You carry out a task by calling tools. Nobody can answer questions. Think briefly, call a tool, read its result, "
    "and go on. Only the final state counts. When the task is complete, call finish."
)
NUDGE = "You called no tool. Call one now, or call finish if the work is complete."
MALFORMED_NUDGE = "Your tool call could not be read. Send it again, with the arguments as one JSON object."
NOTES = "Old turns may be lost, but what you save with the note tool stays here."
PART = (
    "{instruction}\n\nThis task is done in {count} parts, each by someone who starts afresh. Earlier parts may have "
    "been done already.{handover}\n\nDo only part {number}: {goal}\nThen call finish, with a summary of all that later "
    "parts will need to know."
)
RESTART = (
    "You {symptom}, so your latest turns were removed. These calls from them were made, and their effects remain:\n"
    "{calls}\nWork out what is still to do, and take a different approach where this one failed."
)

_SYMPTOMS = {"loop": "were repeating yourself", "meltdown": "seemed to have lost your way"}

Agent = Callable[[Episode], Awaitable[str | None]]


def opening(task: str) -> list[Message]:
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task}]


async def _converse(
    episode: Episode, task: str, between: Callable[[list[Message]], None] | None = None
) -> tuple[str, str]:
    """Reason and act until the agent finishes or stops calling tools. Returns the stop reason and its last words.

    `between` may edit the conversation before each step.
    """
    summaries: list[str] = []

    def finish(summary: str = "") -> str:
        """Say that the work is complete."""
        summaries.append(summary)
        return "Finished."

    episode.offer(finish)
    messages, idle = opening(task), 0
    while not summaries:
        if between:
            between(messages)
        messages.append(turn := await episode.ask(messages))
        for call in turn.get("tool_calls", ()):
            messages.append(await episode.call(call))
        idle = 0 if "tool_calls" in turn else idle + 1
        if idle > episode.limits.nudges:
            return "no_tool_call", turn["content"]
        if idle:
            messages.append({"role": "user", "content": MALFORMED_NUDGE if "malformed" in turn else NUDGE})
    return "finished", summaries[-1]


async def react(episode: Episode) -> str:
    return (await _converse(episode, episode.instruction))[0]


async def notes(episode: Episode) -> str:
    """ReAct with a note-taking tool. The notes are in the system prompt at every step."""
    saved: dict[str, str] = {}

    def note(title: str, text: str) -> str:
        """Save a note, replacing any with the same title. Empty text deletes it."""
        after = {key: value for key, value in {**saved, title: text}.items() if value}
        if sum(map(len, [*after, *after.values()])) > NOTES_CHARS:
            raise ToolError(f"Notes hold {NOTES_CHARS:,} characters in all. Shorten or delete one.")
        saved.clear()
        saved.update(after)
        return "Saved."

    def show(messages: list[Message]) -> None:
        lines = [SYSTEM, "", NOTES, *(f"- {title}: {text}" for title, text in saved.items())]
        messages[0] = {"role": "system", "content": "\n".join(lines)}

    episode.offer(note)
    return (await _converse(episode, episode.instruction, show))[0]


async def decompose(episode: Episode) -> str:
    """A fresh context for each of the environment's subtasks. Only the summaries are handed on."""
    handover, reason = "", "finished"
    for number, goal in enumerate(episode.goals, 1):
        if number > 1:
            episode.log_reset(f"a fresh context for part {number}")
        values = {"count": len(episode.goals), "handover": handover, "number": number, "goal": goal}
        reason, summary = await _converse(episode, PART.format(instruction=episode.instruction, **values))
        handover += f"\nSummary of part {number}: {summary[: episode.limits.result_chars] or '(none)'}"
    return reason


async def restart(episode: Episode) -> str:
    """ReAct that goes back to a checkpoint of its context on a loop or a meltdown. The world is not rolled back."""
    loop = LoopDetector()
    meltdown = MeltdownDetector(theta=THETA if episode.arm.theta is None else episode.arm.theta)
    calls: list[tuple[int, Message]] = []  # since the last restart, each with the place of its turn
    read = 0

    def watch(messages: list[Message]) -> None:
        nonlocal read
        trouble = None
        for place, message in enumerate(messages[read:], read):
            for call in message.get("tool_calls", ()):
                calls.append((place, function := call["function"]))
                key = call_key(function["name"], function["arguments"])
                looped, melted = loop.update_key(key), meltdown.update(function["name"])
                if looped and not trouble:  # the first of the repeats stays, with its result
                    repeats = [at for at, f in calls[-loop.window :] if call_key(f["name"], f["arguments"]) == key]
                    trouble = "loop", repeats[1]
                elif melted and not trouble:
                    trouble = "meltdown", calls[-meltdown.window][0]
        if trouble and episode.restarts < episode.limits.restarts:
            kind, checkpoint = trouble
            made = [f"- {f['name']} {f['arguments'][:200]}" for at, f in calls if at >= checkpoint]
            messages[checkpoint:] = [
                {"role": "user", "content": RESTART.format(symptom=_SYMPTOMS[kind], calls="\n".join(made))}
            ]
            episode.restarts += 1
            episode.log_reset(f"restart after a {kind}: {len(made)} calls")
            calls.clear()
            loop.reset()
            meltdown.reset()
        read = len(messages)

    return (await _converse(episode, episode.instruction, watch))[0]


SCAFFOLDS: dict[str, Agent] = {"react": react, "notes": notes, "decompose": decompose, "restart": restart}
