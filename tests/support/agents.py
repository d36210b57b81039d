"""Scripted agents for the `endpoint` fixture. They see only the request, as a model does."""

import json
import random

from lhc_core.agents.environment import Action
from lhc_core.agents.environments import FAMILIES
from tests.support.endpoint import completion

FINISH = Action("finish", {"summary": "All done."})
_MARKS = {
    "db/staff": "TABLE employees",
    "db/orders": "TABLE orders",
    "db/ledger": "TABLE accounts",
    "os/vault": "of a vault",
    "os/trail": "leaked data",
    "os/service": "A service in",
    "web/shopping": "online shop",
    "web/research": "encyclopedia",
    "embodied/cubes": "robot arms",
    "desk/mixed": "dispatch desk",
    "code/modules": "ticket(s)",
    "documents/claims": "supplier claim",
    "code/repair": "Python repository",
    "documents/extract": "letters.txt",
    "documents/reconcile": "bills.csv",
    "documents/transform": "parcels.tsv",
}


def calling(request, *actions):
    """A reply that makes these calls, in whichever protocol the request uses."""
    if "tools" not in request:
        return "I will go on.\n" + json.dumps(actions[0]._asdict())
    calls = [
        {"id": "same", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for tool, arguments in actions
    ]
    return completion(request, None, finish_reason="tool_calls", tool_calls=calls)


def task_of(request):
    return request["messages"][1 if "tools" in request else 3]["content"]


def results_of(request):
    if "tools" in request:
        return [message["content"] for message in request["messages"] if message["role"] == "tool"]
    texts = [message["content"] for message in request["messages"] if message["role"] == "user"]
    return [text.removeprefix("Result:\n") for text in texts if text.startswith("Result:\n")]


def next_action(instruction, results):
    """What the oracle does after these results."""
    solution = next(FAMILIES[name] for name, mark in _MARKS.items() if mark in instruction).oracle(instruction)
    try:
        action = next(solution)
        for result in results:
            action = solution.send(result)
    except StopIteration:
        return FINISH
    return action


class OracleAgent:
    """Acts as the oracle does, except that at each step, with chance `slip`, it claims to be done."""

    def __init__(self, slip=0.0):
        self.slip = slip

    def __call__(self, request):
        if random.Random(request["seed"]).random() < self.slip:
            return calling(request, FINISH)
        return calling(request, next_action(task_of(request), results_of(request)))


def agent_study(endpoint, environments="web/shopping", *, arm=None, **keys):
    """One arm, `a`, on one task at level 0, unless `keys` say otherwise."""
    study = {"environments": environments, "levels": [0], "tasks_per_level": 1, "trials": 1}
    return {**study, "arms": {"a": endpoint.arm(retries=0, **(arm or {}))}, **keys}
