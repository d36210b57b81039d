"""The families whose difficulty comes from their length. benchmarks/environments.py runs the whole grid."""

import re
from decimal import Decimal

import pytest

import lhc_core as lhc
from lhc_core.agents.environment import run_oracle
from lhc_core.agents.environments import DESKS, FAMILIES, LONG, claims, modules
from lhc_core.agents.environments.common import number_in, read_back
from lhc_core.agents.workload import AgentWorkload
from lhc_core.study.studies import AgentStudy
from tests.support.agents import FINISH, OracleAgent, agent_study, calling, results_of, task_of
from tests.support.environments import PREDICTED, RULES, clerk_action, clerk_succeeds, faults, replay

every_family = pytest.mark.parametrize("family", LONG, ids=lambda family: family.family)


@every_family
def test_the_oracle_passes_and_no_shortcut_does(family):
    for level, seed in [(0, 0), (5, 1)] if family.programs else [(0, 0), (8, 2), (32, 3)]:
        assert faults(family, level, seed) == []
    assert family(64, 0).oracle_steps >= 200


@every_family
def test_a_disturbance_undoes_one_subtask_and_it_can_be_done_again(family):
    with family(1, 0) as world:
        assert world.disturb() is None
        actions = [action for action, _ in run_oracle(world)]
        assert world.disturb() and world.check().done == [True, False]
        for action in actions[len(actions) // 2 :]:
            world.call(*action)
        assert world.check().success


@pytest.mark.parametrize("family", DESKS, ids=lambda family: family.family)
def test_a_higher_level_extends_the_same_requests(family):
    assert family(32, 5).requests[:9] == family(8, 5).requests != family(8, 6).requests


@pytest.mark.parametrize(("name", "flaw", "level"), PREDICTED)
def test_a_flawed_oracle_first_fails_where_the_design_says(name, flaw, level):
    for seed in range(3):
        assert clerk_succeeds(FAMILIES[name](level - 1, seed), **flaw)
        assert not clerk_succeeds(FAMILIES[name](level, seed), **flaw)


def test_each_doubling_ends_on_the_one_request_that_a_rule_touches():
    world = FAMILIES["desk/rule"](32, 0)
    clerk_succeeds(world, ignores=RULES)
    assert [level for level, done in enumerate(world.check().done) if not done] == [4, 8, 16, 32]


def test_a_look_alike_is_accepted_without_a_word_and_cannot_be_put_right():
    world = FAMILIES["desk/lookalikes"](1, 0)
    *before, ship = [action for action, _ in run_oracle(FAMILIES["desk/lookalikes"](1, 0))]
    for action in before:
        world.call(*action)
    right = world.requests[1].account
    twin = next(account for account in world.accounts.values() if account[1:3] == right[1:3] and account != right)
    assert world.call("ship", {**ship.arguments, "address": "nowhere"}).error  # a typing slip ships nothing
    assert world.call("ship", {**ship.arguments, "address": twin.address}).text.startswith("Shipped.")
    assert world.call(*ship).error and world.check().done == [True, False]
    assert [mistake.category for mistake in world.logged_mistakes] == ["false assumption"]


def test_the_desk_takes_codes_in_any_case_and_with_their_label():
    family = FAMILIES["desk/mixed"]
    actions = [action for action, _ in run_oracle(family(4, 0))]
    loose = [(tool, {name: f" {name} {value.lower()}." for name, value in given.items()}) for tool, given in actions]
    assert replay(family, 4, 0, loose).success


def scripted_clerk(**flaw):
    return lambda request: calling(request, clerk_action(task_of(request), results_of(request), **flaw) or FINISH)


LAST_TURNS = '''
async def run(episode):
    turns, finished = [], []

    def finish(summary: str = "") -> str:
        """Say that the task is done."""
        finished.append(summary)
        return "Finished."

    episode.offer(finish)
    opening = [{"role": "system", "content": "Use the tools."}, {"role": "user", "content": episode.instruction}]
    while not finished:
        reply = await episode.ask(opening + [message for turn in turns[-5:] for message in turn])
        turns.append([reply, await episode.call(reply["tool_calls"][0])])
'''


@pytest.mark.parametrize(
    ("name", "flaw", "arm", "category", "step"),
    [
        ("desk/rule", {"ignores": RULES}, {}, "catastrophic forgetting", 25),
        ("desk/rule", {"ignores": RULES}, {"context_window": 1500, "max_tokens": 100}, "catastrophic forgetting", 25),
        ("desk/recall", {}, {"agent": "last_turns:run"}, "memory limitation", 20),
        ("desk/logs", {}, {"context_window": 1800, "max_tokens": 100}, "memory limitation", None),
    ],
)
def test_a_study_places_the_break_and_the_rules_name_its_cause(endpoint, workspace, name, flaw, arm, category, step):
    (workspace / "last_turns.py").write_text(LAST_TURNS)
    endpoint.script = scripted_clerk(**flaw)
    episodes = lhc.horizon(agent_study(endpoint, name, arm=arm, levels=[1, 2, 4], limits={"steps": 40}), out="out")
    assert lhc.break_levels(episodes)["break_level"].tolist() == [4]
    assert episodes.outcomes["overflowed"].any() == ("context_window" in arm)
    (found,) = lhc.attribute(episodes).table.to_dict("records")
    assert found["category"] == category and step in (None, found["step"])


def test_the_sandboxed_families_go_through_the_loop(endpoint):
    endpoint.script = OracleAgent()
    study = agent_study(endpoint, ["code/modules", "documents/claims"], levels=[2])
    assert lhc.horizon(study, out="out").outcomes["success"].tolist() == [True, True]


def test_each_family_has_its_own_default_levels_and_room_for_them(endpoint):
    def planned(environments, **keys):
        study = {"environments": environments, "tasks_per_level": 1, "arms": {"a": endpoint.arm()}, **keys}
        work = AgentWorkload(AgentStudy.read(study))
        return [task.recipe.level for task in work.tasks.values()], work.study.limits.steps

    assert planned("code") == ([0, 1, 2, 3, 4], 70)
    assert planned("code/modules", limits={"nudges": 1}) == ([1, 2, 4, 8, 16, 32], 500)
    assert planned(["web", "desk"], levels=[0, 3], limits={"steps": 40}) == ([0, 3, 0, 3], 40)
    with pytest.raises(lhc.LhcError, match="even the oracle"):
        planned("desk", limits={"steps": 70})


def test_no_function_is_repeated_and_each_builds_on_an_earlier_one():
    sources = [ticket.source for ticket in modules.Modules(64, 0).tickets if ticket.source]
    shapes = {re.sub(r"\d|\b[a-z]{6}\b", "", source.split('"""')[1]) for source in sources}
    assert len(shapes) == len(sources) == 44 and all("from lib." in source for source in sources[1:])


def test_a_change_that_breaks_an_earlier_module_closes_its_ticket_and_fails_the_task():
    with modules.Modules(2, 0) as world:
        assert world.call("close_ticket", {}).error
        assert len(world.call("bash", {"command": "ls lib/[a-z]* tickets/*"}).text.split()) == 2
        *before, repair_of_caller, close = [action for action, _ in run_oracle(world)]
    with modules.Modules(2, 0) as world:
        assert not any(world.call(*action).error for action in [*before, close])
        assert world.check().done == [True, False, True] and "FAILED" in world.call("run_tests", {}).text
        world.call(*repair_of_caller)
        assert world.check().success and "OK" in world.call("run_tests", {}).text


def test_every_case_up_to_level_32_has_a_wording_that_no_earlier_case_had():
    wordings = [wording for parts in claims.WORDINGS.values() for part in parts for wording in part]
    known = set()
    for case in claims.Claims(32, 0).cases:
        lines = [line + "\n" for name, text in case.files.items() if "about" not in name for line in text.splitlines()]
        readings = [[wording for wording in wordings if read_back(wording + "\n", line)] for line in lines]
        assert all(len(reading) == 1 for reading in readings)
        used = {reading[0] for reading in readings}
        assert used - known
        known |= used


def test_a_case_that_was_worked_out_by_reading():
    texts = {  # 4 * 12 + 7 * 20 - 6 + 23 = 205 pieces, at 13.67 + 0.08 - 0.05, less 17.69 + 37.82
        "receiving.txt": "The van brought four dozen clamps and seven more crates of twenty.\n"
        "Half a dozen clamps were of the wrong size, and went back with five lamps.\n"
        "A second run brought twelve pairs of clamps, with one piece smashed.",
        "letters.txt": "Both signed for eight cents apiece above the final price of case 1.\n"
        "For the late delivery they took five cents off each piece.",
        "bank.txt": "We paid a deposit of EUR 17.69 on order BW8332.\nEUR 50.00 went out for order BW8338.\n"
        "EUR 37.82 was booked under order BW8338 in error, and belongs to order BW8332.",
    }
    assert [claims.figure_in(name, text, [1367]) for name, text in texts.items()] == [205, 1370, 5551]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, "1005.17") for text in ("1005.169999999959", "EUR 1,005.17", "1005,17 €", " +1 005.170 euros")),
        ("−5", "-5"),
        ("1.5e3", "1500"),
        *((text, None) for text in ("", "nan", "inf", "1e999", "five", "1.2.3", "5 or 6", "9" * 400)),
    ],
)
def test_a_number_is_read_by_value(text, value):
    assert number_in(text) == (value and Decimal(value))
