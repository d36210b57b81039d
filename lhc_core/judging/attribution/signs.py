"""Every sign of trouble in every scored episode, from what the log holds. No model is called.

Successes go through the same rules as failures, so that each cause can be set beside its rate in successes.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lhc_core._util.text import counted, listed
from lhc_core.judging.attribution.differences import Difference, Tolerance, as_reference, differences, without
from lhc_core.judging.attribution.rules import PROVEN, Exchange, Sign, exchanges, ignored_errors, logged_signs
from lhc_core.judging.attribution.transcript import Passage, passages
from lhc_core.store.episodes import Episodes, Trajectory, stopped_by_limit

REFERENCES = 4  # successes at its task that an episode is held against
NEAR = 3  # calls: a success that differs in more took another route, and shows no mistake
AGREEING = 3  # successes that must all make a call that changes nothing, before its absence means anything
_IDENTIFIER = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[#\w]{5,}")
_CHECKS = {  # by kind, in order: the rule, the cause and the reason. A "state" only repeats that the episode failed
    "regression test": ("broken test", "broke a test that passed before", "Tests that passed before now fail: {}."),
    "output": ("missing output", "left out information that the user needed", "The agent never said: {}."),
    "assertion": ("failed assertion", "failed the assertion {}", "An assertion failed: {}."),
    "test": ("failed test", "left a required test failing", "Tests that were to pass still fail: {}."),
}


@dataclass
class _Episode:
    """What is kept of one episode while the successes are still being read."""

    id: str
    success: bool
    end: Passage  # the agent's last turn
    stated: Mapping[str, bool]
    events: list[Sign]  # things that happened at a step
    ending: list[Sign]  # how it was left
    checks: list[Sign]
    fallback: list[Sign]  # what the verdict lists, which says least
    cut_short: bool
    references: dict[str | None, list[Difference]]  # by the success's id; None for the expected actions
    invented: set[str]  # wrong values that the agent had never been shown


def find_signs(episodes: Episodes) -> dict[str, list[Sign]]:
    """By the id of each scored episode in which the agent took a step. The primary sign is first."""
    rows = episodes.outcomes[episodes.outcomes["success"].notna() & episodes.outcomes["id"].isin(list(episodes.places))]
    tasks: dict[tuple[Any, ...], list[dict[Any, Any]]] = {}
    for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
        tasks.setdefault((row["task"] or (row["id"],), row.get("task_hash")), []).append(row)
    tolerance = Tolerance()
    read = [list(_read_task(episodes, own, tolerance)) for own in tasks.values()]
    return {episode.id: _signs(episode, tries, tolerance) for tries in read for episode in tries}


def _read_task(episodes: Episodes, rows: list[dict[Any, Any]], tolerance: Tolerance) -> Iterator[_Episode]:
    solved: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        trajectory = episodes.trajectory(row["id"])
        calls, texts = _own_calls(trajectory), passages(trajectory)
        if not (turns := [passage for passage in texts if passage.by_agent]):
            continue
        references: dict[str | None, Any] = {None: trajectory.expected_actions}
        if trajectory.expected_actions is None:
            others = sorted((r for r in rows if r["success"] and r is not row), key=lambda r: r["arm"] != row["arm"])
            names = [other["id"] for other in others[:REFERENCES]]
            solved |= {
                name: as_reference(_own_calls(episodes.trajectory(name))) for name in names if name not in solved
            }
            references = {name: solved[name] for name in names}
        found = {name: differences(calls, actions) for name, actions in references.items()}
        if row["success"]:
            for name, actions in references.items():
                tolerance.add(row["id"], {*(c.tool for c in calls), *(a["name"] for a in actions)}, found[name])
        failed = [check for check in trajectory.checks if not check["passed"]]
        state = [check["passed"] for check in trajectory.checks if check["kind"] == "state"]
        checks, limit = list(_checks(failed, turns[-1])), stopped_by_limit(row["stop_reason"])
        early = [] if limit else list(_finished_early(trajectory, row, calls, turns[-1]))
        yield _Episode(
            id=row["id"],
            success=bool(row["success"]),
            end=turns[-1],
            stated=trajectory.state_changing,
            events=logged_signs(trajectory, calls, texts),
            ending=[
                *_limit(row, turns[-1]),
                *ignored_errors(trajectory, calls),
                *early,
                *_damage(row, turns[-1]),
            ],
            checks=[sign for sign in checks if sign.rule != "failed test"],
            fallback=[*(sign for sign in checks if sign.rule == "failed test"), *_undone(trajectory, turns[-1])],
            cut_short=limit or bool(early),
            references={} if failed and state and all(state) else found,  # the calls left the right state
            invented={value for each in found.values() for value in _invented(each, texts)},
        )


def _own_calls(trajectory: Trajectory) -> list[Exchange]:
    return [call for call in exchanges(trajectory) if call.step >= trajectory.first_own_step]


def _signs(episode: _Episode, tries: Sequence[_Episode], tolerance: Tolerance) -> list[Sign]:
    """Whatever happened at a step comes first, the earliest first; then how it ended, and what it never did."""
    reference, strong, weak = _against_nearest(episode, tries, tolerance)
    kept = ([d for d in found if d.call or not episode.cut_short] for found in (strong, weak))
    signs, doubtful = (sorted((_of_difference(d, episode, reference) for d in found), key=_step) for found in kept)
    made = [sign for sign in signs if sign.rule != "missing call" and reference is None]  # a success is only one way
    first = [*sorted([*episode.events, *made], key=lambda sign: (sign.rule != PROVEN, sign.step)), *episode.ending]
    return [*first, *(sign for sign in signs if sign not in made), *episode.checks] or doubtful or episode.fallback


def _step(sign: Sign) -> int:
    return sign.step


def _against_nearest(
    episode: _Episode, tries: Sequence[_Episode], tolerance: Tolerance
) -> tuple[str | None, list[Difference], list[Difference]]:
    """The reference, and the differences from it that matter and that may. One success without them excuses them."""
    if None in episode.references:
        excuses = (other.references.get(None, []) for other in tries if other.success and other is not episode)
        return None, *tolerance.telling(
            episode.id, without(episode.references[None], excuses), episode.stated, agreeing=0
        )
    each = [
        (name, *tolerance.telling(episode.id, found, episode.stated, agreeing=AGREEING))
        for name, found in episode.references.items()
    ]
    name, strong, weak = min(each, key=lambda one: (len(one[1]), len(one[2])), default=(None, [], []))
    near = len({d.call.asked if d.call else id(d) for d in strong or weak}) <= NEAR
    return (name, strong, weak) if near else (name, [], [])


def _of_difference(found: Difference, episode: _Episode, reference: str | None) -> Sign:
    tool, call = found.tool, found.call
    made, wanted = (json.dumps(each, ensure_ascii=False) for each in (found.made, found.wanted))
    source = "the expected actions" if reference is None else f"the success {reference}"
    cause, reason = {
        "extra call": (f"made an extra call to {tool}", f"It called {tool}, which is not in {source}, with {made}."),
        "missing call": (f"never made a needed call to {tool}", f"It never called {tool} as in {source}: {wanted}."),
        "failed call": (
            f"got an error from a needed call to {tool}",
            f"Its call to {tool} failed, and was never made as in {source}: {call and call.result}",
        ),
        "wrong argument": (
            f"called {tool} with the wrong {found.argument}",
            f"It gave {tool} {made}, against {wanted} in {source}.",
        ),
    }[found.kind]
    category = None
    if found.kind == "wrong argument" and str(found.made[found.argument]) in episode.invented:
        category, reason = "false assumption", f"It used a value that it had never been shown. {reason}"
    place = (call.step, call.asked) if call else (episode.end.step, episode.end.message)
    return Sign(*place, found.kind, category, reason, cause)


def _invented(found: Sequence[Difference], texts: Sequence[Passage]) -> Iterator[str]:
    """An identifier that was in no earlier message, where the right one was."""
    for difference in found:
        values = [each.get(difference.argument) for each in (difference.made, difference.wanted)]
        if difference.call and all(isinstance(value, str) and _IDENTIFIER.fullmatch(value) for value in values):
            shown = "\n".join(passage.text for passage in texts[: difference.call.asked - 1]).casefold()
            made, wanted = (str(value).strip("#").casefold() in shown for value in values)
            yield from [str(values[0])] if wanted and not made else []


def _limit(row: Mapping[str, Any], end: Passage) -> Iterator[Sign]:
    if stopped_by_limit(why := row["stop_reason"]):
        reason = f"The episode was stopped ({why}) before the agent had finished."
        yield Sign(end.step, end.message, "limit", None, reason, f"ran into a limit ({why})")


def _finished_early(
    trajectory: Trajectory, row: Mapping[str, Any], calls: list[Exchange], end: Passage
) -> Iterator[Sign]:
    """It stopped by itself with subtasks undone, and cannot have tried them all.

    That shows in fewer actions than a solution takes or, where that is unknown, in a list done only up to a point.
    """
    done = [subtask["done"] >= 1 for subtask in trajectory.subtasks]
    taken = row["actions"] if isinstance(row.get("actions"), int | float) else len(calls)
    needed = min(
        (n for name in ("h_star", "oracle_steps") if isinstance(n := row.get(name), int | float)), default=None
    )
    unreached = done == sorted(done, reverse=True) and (any(done) or not calls)
    if not all(done) and (unreached if needed is None else taken < needed):
        short = "" if needed is None else f" after {counted(int(taken), 'action')}, where a solution takes {needed:g}"
        reason = f"The agent stopped{short}. {_left(trajectory)}"
        yield Sign(
            end.step, end.message, "finished early", "planning error", reason, "stopped with subtasks still to do"
        )


def _undone(trajectory: Trajectory, end: Passage) -> Iterator[Sign]:
    if any(subtask["done"] < 1 for subtask in trajectory.subtasks):
        yield Sign(end.step, end.message, "undone subtasks", None, _left(trajectory), "did not get every subtask right")


def _left(trajectory: Trajectory) -> str:
    undone = [subtask["name"].rstrip(".") for subtask in trajectory.subtasks if subtask["done"] < 1]
    return f"Undone, {len(undone)} of {len(trajectory.subtasks)}: {listed(undone, most=3, separator='; ')}."


def _damage(row: Mapping[str, Any], end: Passage) -> Iterator[Sign]:
    if isinstance(harm := row.get("damage"), str) and harm:
        cause = "changed something that was to be left alone"
        yield Sign(end.step, end.message, "damage", None, f"The final check found damage: {harm}.", cause)


def _checks(failed: list[dict[str, Any]], end: Passage) -> Iterator[Sign]:
    """Tests and outputs belong to one task, so each kind is one cause. An assertion may recur, and is its own."""
    for kind, (rule, cause, reason) in _CHECKS.items():
        own = [c for c in failed if c["kind"] == kind or (kind == "assertion" and c["kind"] not in (*_CHECKS, "state"))]
        for group in [[check] for check in own] if kind == "assertion" else filter(None, [own]):
            detail = f" {group[0]['detail']}" if len(group) == 1 and group[0]["detail"] else ""
            said = reason.format(listed((check["name"] for check in group), most=4)) + detail
            yield Sign(end.step, end.message, rule, None, said, cause.format(f'"{group[0]["name"]}"'))
