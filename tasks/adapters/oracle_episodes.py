"""Write the conversations that the adapter `web-research` was trained on: an oracle at work in the real scaffolds.

python tasks/adapters/oracle_episodes.py > conversations.jsonl
"""

import asyncio
import json
import re
from collections.abc import Callable

from lhc_core.agents import protocols
from lhc_core.agents.environment import Action, Environment, Tool, run_oracle
from lhc_core.agents.environments.web import Research
from lhc_core.agents.scaffolds import SCAFFOLDS
from lhc_core.study.studies import Limits

FIRST_SEED = 1_000_000  # far from the seeds of the shipped studies, so that their tasks are unseen
TASKS = 30
# A scaffold and a level. One that is listed twice gets twice the tasks.
KINDS = (("react", 0), ("react", 1), ("react", 2), ("react", 1), ("decompose", 1))


class Demonstration:
    """Stands in for an `Episode`: the oracle replies, and each context is kept as the text protocol sends it."""

    limits = Limits()

    def __init__(self, world: Environment, *, in_parts: bool) -> None:
        self.instruction, self.goals = world.instruction, [subtask.goal for subtask in world.subtasks]
        self.tools, self.conversations = dict(world.tools()), []
        steps = [(action, result.text) for action, result in run_oracle(world)]
        size = len(steps) // len(self.goals) if in_parts else len(steps)
        ending = (Action("finish", {}), None)
        self.script = (step for at in range(0, len(steps), size) for step in (*steps[at : at + size], ending))

    def offer(self, finish: Callable[..., str]) -> None:
        self.finish, self.tools["finish"] = finish, Tool.of(finish)

    def log_reset(self, detail: str) -> None:
        pass

    async def ask(self, messages: list[dict]) -> dict:
        action, self.result = next(self.script)
        # It first quotes the question or the line of a page that it acts on, which a tiny model learns far sooner.
        call = json.dumps(action._asdict())
        if action.tool == "search":
            quoted = re.findall(rf"^Question .* {action.arguments['query']}\?\n", f"{self.instruction}\n", re.MULTILINE)
        else:
            code = re.search(r"[A-Z]{2}\d{4}|$", call)[0]
            quoted = re.findall(rf"^The .*{code}.*\n", messages[-1]["content"] + "\n", re.MULTILINE) if code else []
        turn = {"role": "assistant", "content": "".join(quoted) + call, "tool_calls": [action]}
        if action.tool == "finish":
            self.conversations.append(protocols.request([*messages, turn], self.tools.values(), "text", None)[0])
        return turn

    async def call(self, action: Action) -> dict:
        return {"role": "tool", "content": self.result or self.finish()}


def conversations(scaffold: str, level: int, seed: int) -> list[list[dict]]:
    """One for each context of the episode."""
    episode = Demonstration(Research(level, seed), in_parts=scaffold == "decompose")
    asyncio.run(SCAFFOLDS[scaffold](episode))
    return episode.conversations


def main() -> None:
    for seed, (scaffold, level) in enumerate(KINDS * TASKS, FIRST_SEED):
        for messages in conversations(scaffold, level, seed):
            print(json.dumps({"messages": messages}))


if __name__ == "__main__":
    main()
