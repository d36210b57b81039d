"""What every task of a built-in family must pass, and flawed oracles whose break level the design predicts."""

from lhc_core.agents.environment import Action, run_oracle
from lhc_core.agents.environments.desk import Clerk

LOOKING = {"search", "open", "read_file", "move_to_pose", "home", "find_customer", "read_account", "read_stock"}


def replay(family, level, seed, actions):
    with family(level, seed) as world:
        for action in actions:
            world.call(*action)
        return world.check()


def faults(family, level, seed, *, drops=3):
    """What is wrong with one task. `drops` of its state-changing steps, spread evenly, are each left out in turn."""
    with family(level, seed) as world:
        idle, taken, solved = world.check(), run_oracle(world), world.check()
    actions = [action for action, _ in taken]
    found = {
        "doing nothing completes a subtask": any(idle.done),
        "the oracle fails": not solved.success or any(result.error for _, result in taken),
        "the oracle's steps are not as recorded": len(taken) != world.oracle_steps,
        "a result is too long for the default limit": any(len(result.text) > 4000 for _, result in taken),
    }
    written = {action.arguments.get("path"): at for at, action in enumerate(actions) if action.tool == "write_file"}
    needed = [
        at
        for at, action in enumerate(actions)
        if action.tool not in LOOKING and (action.tool != "write_file" or at in written.values())
    ]
    for at in {needed[n * (len(needed) - 1) // max(drops - 1, 1)] for n in range(drops)}:
        found[f"step {at + 1} can be left out"] = replay(family, level, seed, actions[:at] + actions[at + 1 :]).success
    if family.method == "depth" and level:
        found["one call does more than one part"] = sum(replay(family, level, seed, [_at_once(actions)]).done) > 1
    return [fault for fault, holds in found.items() if holds]


def _at_once(actions):
    """All that the oracle did as one command, as if every later step were known beforehand."""
    tool, arguments = actions[-1]
    if tool in ("bash", "sql"):
        return Action(tool, {name: "; ".join(action.arguments[name] for action in actions) for name in arguments})
    files = [action.arguments for action in actions if action.tool == "write_file"]
    script = "".join(f"cat >{file['path']} <<'END'\n{file['content']}\nEND\n" for file in files)
    return Action("bash", {"command": script}) if files else actions[-1]


def clerk_action(instruction, results, *, last=None, ignores=None):
    """What the desk's oracle does after these results, if it sees only the `last` ones, or no line with `ignores`."""

    def seen(text):
        return "\n".join(line for line in text.splitlines() if not ignores or ignores not in line)

    clerk = Clerk(seen(instruction))
    for result in results[-last:] if last else results:
        clerk.read(seen(result))
    return clerk.next()


def clerk_succeeds(world, **flaw):
    results = []
    while len(results) < 2 * world.oracle_steps and (action := clerk_action(world.instruction, results, **flaw)):
        results.append(world.call(*action).text)
    return world.check().success


RULES = "anything for the town"
PREDICTED = [  # a family, a flaw, and the first level at which it fails
    ("desk/rule", {"ignores": RULES}, 4),
    ("desk/changes", {"ignores": "Notice "}, 2),
    ("desk/recall", {"last": 5}, 3),  # request s + 1 needs a receipt that was shown 5 * ceil(s / 2) results before
    ("desk/recall", {"last": 10}, 5),
    ("desk/recall", {"last": 20}, 9),
    ("desk/recall", {"last": 40}, 17),
    ("desk/repeats", {"last": 5}, 3),
]
