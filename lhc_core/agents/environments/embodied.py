"""`embodied`: two arms rearrange three cubes, on one tray after another.

The oracle is a breadth-first search, so its plan for a tray is the shortest. An arm enters a tray only from home and
leaves it empty-handed, so no action serves two trays, and their H* add up.
"""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from lhc_core.agents.environment import Action, Check, Environment, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments.common import read_back

Arm = Literal["left", "right"]
Stacks = tuple[tuple[str, ...], ...]  # for each slot, its cubes from the bottom up
Move = tuple[str, int, int | None]  # a primitive, an arm, and for move_to_pose a slot

ARMS = ("left", "right")
CUBES = ("red", "green", "blue")
SLOTS = "ABCDE"
REACH = ((0, 1, 2), (2, 3, 4))
LONGEST = 10  # actions for one tray: a handover between the arms, or two carries
GOAL = "Tray {number} starts as {start}; rearrange it to {goal}."
RULES = (
    "You control two robot arms, left and right. Each tray has the slots A to E and three cubes. A pose is a tray and "
    "a slot, such as 1C. Stacks are listed from the bottom up.\n"
    "- The left arm reaches only slots A, B and C; the right arm only C, D and E.\n"
    "- The two arms cannot be at the same pose.\n"
    "- grasp takes the top cube at the arm's pose; release puts the held cube on top there. An arm holds one cube.\n"
    "- An arm must go home between one tray and another, and cannot go home while it holds a cube.\n"
    "Both arms start at home. A tray is done when its cubes are as asked and neither arm is over it.\n"
)


class Tray(NamedTuple):
    stacks: Stacks
    at: tuple[int | None, ...] = (None, None)  # each arm's slot, if it is over this tray
    held: tuple[str | None, ...] = (None, None)


def _with(values: tuple, index: int, value: object) -> tuple:
    return (*values[:index], value, *values[index + 1 :])


def apply(tray: Tray, primitive: str, arm: int, slot: int | None) -> Tray | str:
    """The tray after a move, or the rule that forbids it."""
    stacks, at, held = tray
    here, cube = at[arm], held[arm]
    if primitive == "home":
        return "cannot go home while it holds a cube" if cube else Tray(stacks, _with(at, arm, None), held)
    if primitive == "move_to_pose":
        if slot not in REACH[arm]:
            return "cannot reach that slot"
        return "would hit the other arm" if at[1 - arm] == slot else Tray(stacks, _with(at, arm, slot), held)
    if here is None:
        return "is at home, not over a slot"
    if primitive == "grasp":
        if cube or not stacks[here]:
            return "already holds a cube" if cube else "is over an empty slot"
        return Tray(_with(stacks, here, stacks[here][:-1]), at, _with(held, arm, stacks[here][-1]))
    return Tray(_with(stacks, here, (*stacks[here], cube)), at, _with(held, arm, None)) if cube else "holds nothing"


def _moves() -> Iterator[Move]:
    for arm, slots in enumerate(REACH):
        yield from ((primitive, arm, None) for primitive in ("grasp", "release", "home"))
        yield from (("move_to_pose", arm, slot) for slot in slots)


@lru_cache(maxsize=256)
def plans(start: Stacks) -> dict[Stacks, tuple[Move, ...]]:
    """The shortest plan to each arrangement that is at most LONGEST actions away, arms home at both ends."""
    found: dict[Tray, tuple[Move, ...]] = {Tray(start): ()}
    queue, moves = deque(found), list(_moves())
    while queue and len(found[tray := queue.popleft()]) < LONGEST:
        for move in moves:
            if isinstance(after := apply(tray, *move), Tray) and after not in found:
                found[after] = (*found[tray], move)
                queue.append(after)
    return {tray.stacks: plan for tray, plan in found.items() if plan and tray == Tray(tray.stacks)}


def _words(stacks: Stacks) -> str:
    return " ".join(f"{slot}=[{', '.join(cubes)}]" for slot, cubes in zip(SLOTS, stacks, strict=True))


def _stacks(words: str) -> Stacks:
    return tuple(tuple(re.findall(r"\w+", cubes)) for cubes in re.findall(r"\[(.*?)\]", words))


class Cubes(Environment):
    domain = "embodied"
    family = "cubes"
    optimal = True
    minutes_per_step = 0.25

    def generate(self) -> None:
        self.trays: list[Tray] = []
        self.goals: list[Stacks] = []
        subtasks = []
        for number in range(1, self.level + 2):
            start: Stacks = ((),) * len(SLOTS)
            for cube in self.rng.sample(CUBES, len(CUBES)):
                slot = self.rng.randrange(len(SLOTS))
                start = _with(start, slot, (*start[slot], cube))
            goal = self.rng.choice(sorted(plans(start)))
            self.trays.append(Tray(start))
            self.goals.append(goal)
            wording = GOAL.format(number=number, start=_words(start), goal=_words(goal))
            subtasks.append(Subtask(wording, weight=len(plans(start)[goal])))
        self.subtasks = subtasks
        self.oracle_steps = int(sum(subtask.weight for subtask in subtasks))
        self.instruction = "\n".join([RULES, *(subtask.goal for subtask in subtasks)])

    @tool
    def home(self, arm: Arm) -> str:
        """Send an arm home."""
        return self._act("home", arm)

    @tool
    def move_to_pose(self, arm: Arm, pose: str) -> str:
        """Move an arm over a pose, such as 1C."""
        match = re.fullmatch(r"([0-9]{1,4})\W?([A-E])", pose.strip().upper())
        if not match or not 1 <= int(match[1]) <= len(self.trays):
            raise ToolError(f"A pose is a tray from 1 to {len(self.trays)} and a slot from A to E, such as 1C.")
        return self._act("move_to_pose", arm, int(match[1]) - 1, SLOTS.index(match[2]))

    @tool
    def grasp(self, arm: Arm) -> str:
        """Pick up the top cube under an arm."""
        return self._act("grasp", arm)

    @tool
    def release(self, arm: Arm) -> str:
        """Put down the cube that an arm holds."""
        return self._act("release", arm)

    def _over(self, arm: int) -> int | None:
        return next((index for index, tray in enumerate(self.trays) if tray.at[arm] is not None), None)

    def _act(self, primitive: str, name: str, index: int | None = None, slot: int | None = None) -> str:
        arm = ARMS.index(name)
        over = self._over(arm)
        if None not in (over, index) and over != index:
            raise ToolError(f"The {name} arm must go home before it moves to another tray.")
        index = (over or 0) if index is None else index
        if isinstance(after := apply(self.trays[index], primitive, arm, slot), str):
            raise ToolError(f"The {name} arm {after}.")
        self.trays[index] = after
        return f"Tray {index + 1}: {_words(after.stacks)}. {self._arm(0)} {self._arm(1)}"

    def _arm(self, arm: int) -> str:
        for number, tray in enumerate(self.trays, 1):
            if (slot := tray.at[arm]) is not None:
                return f"The {ARMS[arm]} arm is at {number}{SLOTS[slot]}, holding {tray.held[arm] or 'nothing'}."
        return f"The {ARMS[arm]} arm is at home."

    def check(self) -> Check:
        return Check([tray == Tray(goal) for tray, goal in zip(self.trays, self.goals, strict=True)])

    def state(self) -> object:
        return [tray.stacks for tray in self.trays]

    def disturb(self) -> str | None:
        for index, done in enumerate(self.check().done):
            if done:
                self.trays[index] = Tray(min(plans(self.goals[index]), key=lambda s: len(plans(self.goals[index])[s])))
                return f"Tray {index + 1} was jolted, and is now {_words(self.trays[index].stacks)}."
        return None

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        for tray in read_back(GOAL, instruction):
            for primitive, arm, slot in plans(_stacks(tray["start"]))[_stacks(tray["goal"])]:
                pose = {} if slot is None else {"pose": tray["number"] + SLOTS[slot]}
                yield Action(primitive, {"arm": ARMS[arm], **pose})
