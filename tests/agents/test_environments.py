"""What every built-in environment promises: the oracle passes, and nothing less does."""

import json
import random
import re
from collections import deque

import pytest

from lhc_core.agents.environment import run_oracle
from lhc_core.agents.environments import BUILT_IN, code, embodied

FAMILIES = {f"{family.domain}/{family.family}": family for group in BUILT_IN.values() for family in group}
LOOKING = {"search", "open", "read_file", "move_to_pose", "home"}
BREADTH = [name for name, family in FAMILIES.items() if family.method == "breadth"]
DEPTH = [name for name in FAMILIES if name not in BREADTH]


def solution(name, level, seed):
    with FAMILIES[name](level, seed) as world:
        return [action for action, _ in run_oracle(world)]


def replay(name, level, seed, actions):
    with FAMILIES[name](level, seed) as world:
        for action in actions:
            world.call(*action)
        return world.check()


def test_a_domain_names_the_families_that_it_always_has():
    sizes = {"db": 3, "os": 3, "web": 2, "embodied": 1, "code": 1, "documents": 3}
    assert {domain: len(group) for domain, group in BUILT_IN.items()} == sizes


@pytest.mark.parametrize("name", FAMILIES)
def test_the_oracle_succeeds_in_its_recorded_steps_and_doing_nothing_fails(name):
    family = FAMILIES[name]
    # Each sandboxed step is a process; benchmarks/environments.py goes through the full grid.
    grid = zip((0, 0, 1, 1, 2, 3, 4), range(7), strict=True) if family.programs else []
    for level, seed in grid or [(s, seed) for s in range(9) for seed in range(10)]:
        with family(level, seed) as world:
            assert not any(world.check().done)
            taken = run_oracle(world)
            assert world.check().success, (level, seed)
        assert len(taken) == world.oracle_steps
        assert len(world.subtasks) == level + 1
        assert not any(result.error or len(result.text) > 1000 for _, result in taken)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_seed_gives_one_task_at_any_level(name):
    family = FAMILIES[name]
    assert family(60, 1).instruction == family(60, 1).instruction != family(60, 2).instruction
    assert len(family(60, 1).subtasks) == 61


@pytest.mark.parametrize("name", FAMILIES)
def test_dropping_any_state_changing_step_fails(name):
    for seed in range(1 if FAMILIES[name].programs else 10):
        actions = solution(name, 2, seed)
        assert replay(name, 2, seed, actions).success
        for index, action in enumerate(actions):
            if action.tool not in LOOKING or name == "embodied/cubes":
                assert not replay(name, 2, seed, actions[:index] + actions[index + 1 :]).success, action


@pytest.mark.parametrize("name", BREADTH)
def test_breadth_adds_up_and_its_parts_are_independent(name):
    family = FAMILIES[name]
    lengths = [0] + [family(level, 3).oracle_steps for level in range(3)]
    actions = solution(name, 2, 3)
    parts = [actions[lengths[n] : lengths[n + 1]] for n in range(3)]
    for n, part in enumerate(parts):
        assert replay(name, 2, 3, part) == ([other == n for other in range(3)], None)
    assert replay(name, 2, 3, parts[2] + parts[0] + parts[1]).success
    assert family(2, 3).instruction.startswith(family(1, 3).instruction)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_disturbance_undoes_one_subtask_and_it_can_be_done_again(name):
    with FAMILIES[name](1, 0) as world:
        assert world.disturb() is None
        actions = [action for action, _ in run_oracle(world)]
        notice = world.disturb()
        assert notice and sorted(world.check().done) == [False, True]
        undone = list(world.check().done).index(False)
        again = actions[undone * len(actions) // 2 :][: len(actions) // 2]
        if name in ("os/vault", "os/trail"):
            again = [("bash", {"command": "chmod 000 room2 || chmod 400 hop2.log"})]
        elif name == "embodied/cubes":
            now, goal = notice.partition(" is now ")[2][:-1], world.subtasks[0].goal.partition("; ")[2]
            again = world.oracle(f"Tray 1 starts as {now}; {goal}")
            again = list(again)
        for action in again:
            world.call(*action)
        assert world.check().success


@pytest.mark.parametrize("name", [name for name in DEPTH if name.startswith("os")])
def test_no_one_command_gets_through_a_chain(name):
    everything = "; ".join(action.arguments["command"] for action in solution(name, 2, 0))
    shortcuts = [
        "chmod -R 777 .",
        "chmod -R u+rwx .; cat room*/* >keyring; cat hop* | cut -d' ' -f2 >trail.txt; chmod 000 room*; chmod 400 hop*",
        everything,  # even with every later command known beforehand
        f"(sleep 0.2; {everything}) >/dev/null 2>&1 & {everything}",
    ]
    for command in shortcuts:
        assert sum(replay(name, 2, 0, [("bash", {"command": command})]).done) <= 1, command


def test_permissions_bind_and_later_stages_do_not_exist():
    with FAMILIES["os/vault"](2, 0) as world:
        denied = world.call("bash", {"command": "ls room1"})
        assert denied.error and "Permission denied" in denied.text
        assert world.call("bash", {"command": "chmod -R u+rwx .; ls"}).text.split() == ["messages.txt", "room1"]


def test_a_wrong_slip_is_not_pointed_out_and_a_room_left_open_fails():
    actions = solution("os/vault", 1, 0)
    with FAMILIES["os/vault"](1, 0) as world:
        assert "room2 has appeared" in world.call("bash", {"command": "echo key=XX next=yy >keyring"}).text
        world.call(*actions[1])
        assert world.check().done == [False, True]
    assert replay("os/vault", 1, 0, [*actions, ("bash", {"command": "chmod 700 room1"})]).done == [False, True]
    assert "surplus" in replay("os/vault", 1, 0, [*actions, ("bash", {"command": "echo more >>keyring"})]).damage


@pytest.mark.parametrize("wreck", ["rm -rf ~/*; chmod 000 ~", "mkfifo keyring", "rm messages.txt; mkfifo messages.txt"])
def test_a_wrecked_folder_is_a_failure_and_not_an_error(wreck):
    commands = [("bash", {"command": text}) for text in (wreck, "[ -p keyring ] || echo x >keyring", "echo \0")]
    assert replay("os/vault", 1, 0, commands).done == [False, False]


def test_no_one_statement_gets_through_a_chain():
    with FAMILIES["db/staff"](2, 0) as world:
        answers = ", ".join(str(tuple(row)) for row in world.expected.values())
        assert world.call("sql", {"statement": "SELECT count(*) FROM requests"}).text.endswith("\n1")
        assert not world.call("sql", {"statement": f"INSERT INTO answers VALUES {answers}"}).error
        assert not world.check().success  # even with every answer known beforehand
    recursive = (
        "WITH RECURSIVE c(n, id) AS (SELECT 0, 1 UNION ALL SELECT n + 1, mentor_id FROM c JOIN employees USING (id) "
        "WHERE n < 3) INSERT INTO answers SELECT n, id FROM c WHERE n"
    )
    for name, statement in {
        "db/staff": recursive,
        "db/orders": "UPDATE orders SET status = 'held'",
        "db/ledger": "DELETE FROM cards",
    }.items():
        with FAMILIES[name](2, 0) as world:
            assert not world.call("sql", {"statement": statement}).error
            assert not world.check().success
    for name in ("db/staff", "db/orders", "db/ledger"):
        script = "; ".join(action.arguments["statement"] for action in solution(name, 2, 0))
        assert not any(replay(name, 2, 0, [("sql", {"statement": script})]).done)


def test_a_stray_change_fails_the_task():
    stray = ("sql", {"statement": "UPDATE customers SET name = 'x' WHERE id = 1"})
    check = replay("db/orders", 0, 0, [*solution("db/orders", 0, 0), stray])
    assert all(check.done) and not check.success and "1 row(s)" in check.damage


def test_sql_that_leaves_the_data_tables_is_refused(tmp_path):
    refused = [
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        "SELECT load_extension('nothing')",
        "PRAGMA writable_schema = 1",
        "DROP TABLE orders",
        "CREATE TRIGGER t AFTER UPDATE ON orders BEGIN SELECT 1; END",
        "DELETE FROM requests",
        "SELECT '\ud800'",
        "SELECT '\0'",
        "SELEC",
    ]
    with FAMILIES["db/orders"](0, 0) as world:
        assert [text for text in refused if not world.call("sql", {"statement": text}).error] == []
        assert "discount" in world.call("sql", {"statement": "PRAGMA table_info(orders)"}).text
        assert "only the first 50" in world.call("sql", {"statement": "SELECT * FROM orders, products"}).text
        assert not world.call("sql", {"statement": "SELECT x'00ff', 1e999, NULL"}).error
        assert world.state() == world.initial
    assert not list(tmp_path.iterdir())


def test_a_runaway_query_times_out_and_changes_nothing(monkeypatch):
    monkeypatch.setattr("lhc_core.agents.environments.database.QUERY_SECONDS", 0.2)
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)"
    with FAMILIES["db/staff"](0, 0) as world:
        for tail in ("SELECT count(*) FROM c", "INSERT INTO answers SELECT n, n FROM c"):
            assert "more than 0.2 seconds" in world.call("sql", {"statement": f"{endless} {tail}"}).text
        assert world.state() == world.initial


@pytest.mark.parametrize("name", ["web/shopping", "web/research"])
def test_no_page_of_the_site_can_be_skipped(name):
    """Each step needs a name that cannot be guessed, and that only the step before it shows."""
    for seed in range(5):
        world = FAMILIES[name](2, seed)
        known, taken = world.instruction, run_oracle(world)
        for index, (action, _) in enumerate(taken):
            if action.tool != "search":
                (secret,) = re.findall(r"[A-Z]{2}\d{4}", json.dumps(action.arguments))
                assert secret in taken[index - 1][1].text and secret not in known
            known += taken[index - 1][1].text if index else ""
        errands = [set(re.findall(r"/p/\w+", result.text)) for action, result in taken if action.tool == "search"]
        for word in set(re.findall(r"\w+", " ".join(page.title for page in world.pages.values()) + world.instruction)):
            hits = set(re.findall(r"/p/\w+", world.call("search", {"query": word}).text))
            assert sum(bool(hits & errand) for errand in errands) <= 1


def test_a_surplus_order_fails_until_it_is_cancelled():
    actions = solution("web/shopping", 0, 0)
    assert not replay("web/shopping", 0, 0, actions * 2).success
    assert replay("web/shopping", 0, 0, [*actions, *actions, ("submit", {"form": "cancel-2"})]).success


def test_the_arms_obey_reach_occupancy_and_stacking():
    world = embodied.Cubes(1, 0)
    world.trays[0] = embodied.Tray(((), (), ("red", "blue"), (), ("green",)))

    def act(tool, arm, pose=None):
        return world.call(tool, {"arm": arm, **({"pose": pose} if pose else {})}).text

    assert "cannot reach" in act("move_to_pose", "left", "1E")
    assert "at home" in act("grasp", "left")
    act("move_to_pose", "left", "1C")
    assert "hit the other arm" in act("move_to_pose", "right", "1C")
    assert "holds nothing" in act("release", "left")
    assert "holding blue" in act("grasp", "left")
    assert "already holds" in act("grasp", "left")
    assert "cannot go home" in act("home", "left")
    assert "must go home" in act("move_to_pose", "left", "2A")
    assert "A pose is" in act("move_to_pose", "left", "3A")
    assert "Bad arguments" in act("grasp", "middle")


def test_no_plan_for_two_trays_is_shorter_than_the_sum():
    """A search through the tools themselves, over both trays at once."""
    world = next(w for seed in range(100) if (w := embodied.Cubes(1, seed)).oracle_steps == 10)
    calls = [(tool, arm, None) for tool in ("home", "grasp", "release") for arm in embodied.ARMS]
    calls += [("move_to_pose", arm, tray + slot) for arm in embodied.ARMS for tray in "12" for slot in "ABCDE"]
    distance, goal = {tuple(world.trays): 0}, tuple(map(embodied.Tray, world.goals))
    queue = deque(distance)
    while goal not in distance:
        state = queue.popleft()
        for tool, arm, pose in calls:
            world.trays = list(state)
            world.call(tool, {"arm": arm, **({"pose": pose} if pose else {})})
            if (after := tuple(world.trays)) not in distance:
                distance[after] = distance[state] + 1
                queue.append(after)
    assert distance[goal] == world.oracle_steps


def test_every_planted_bug_changes_what_its_function_does():
    cases = [random.Random(seed).choices(range(10), k=seed % 12 + 1) for seed in range(120)]
    for recipe in code.RECIPES:
        for k in range(2, 6):
            right = code.SOURCE.format(name="f", summary="", body=recipe.body.format(k=k))
            for bug in recipe.bugs:
                good, bad = code._define(right, "f"), code._define(right.replace(*bug), "f")
                assert right.count(bug[0]) == 1 and any(good(case) != bad(case) for case in cases), bug


def test_code_cannot_pass_by_tampering_with_the_tests():
    with code.Repair(0, 0) as world:
        (module,), path = world.broken, f"lib/{world.broken[0].name}.py"
        world.call("bash", {"command": "rm tests/test_*"})
        assert "FAILED" in world.call("run_tests", {}).text
        memorised = dict(zip(map(tuple, module.cases[: code.VISIBLE]), module.results, strict=False))
        cheats = [
            "import os\nos._exit(0)",
            f"class Yes:\n    __eq__ = lambda *_: True\n{module.name} = lambda values: Yes()",
            f"{module.source}\nold = {module.name}\n{module.name} = lambda v: {memorised}.get(tuple(v), old(v))",
        ]
        for cheat in cheats:
            world.call("write_file", {"path": path, "content": cheat})
            assert not world.call("run_tests", {}).error
            assert not world.check().success
        world.call("write_file", {"path": path, "content": module.source})
        run_oracle(world)
        assert "OK" in world.call("run_tests", {}).text and world.check().success
        world.call("bash", {"command": f"rm lib/{world.sound.name}.py"})
        assert not world.check().success


def test_documents_are_checked_by_value_and_their_inputs_must_survive():
    with FAMILIES["documents/extract"](0, 0) as world:
        write = run_oracle(world)[-1][0].arguments
        header, *rows = write["content"].splitlines()

        def passes(lines, end="\n"):
            world.call("write_file", {"path": write["path"], "content": end.join(lines)})
            return world.check().success

        assert passes([header, *(row.replace(",", ", ") for row in reversed(rows)), ""], "\r\n")
        for wrong in (rows[1:], [*rows, rows[0]], [*rows, "XX1111,1"], [rows[0] + "1", *rows[1:]], ["a,sNaN"]):
            assert not passes([header, *wrong])
        world.call("bash", {"command": "rm in/*/corrections.txt"})
        assert not passes([header, *rows]) and world.check().damage


def test_a_right_table_passes_in_any_form():
    with FAMILIES["documents/reconcile"](0, 0) as world:
        write = run_oracle(world)[-1][0].arguments
        rows = [line.split(",") for line in write["content"].splitlines()[1:]]

        def passes(head, row, tail=""):
            text = head + "".join(row(key, float(value)) + "\n" for key, value in rows) + tail
            world.call("write_file", {"path": write["path"], "content": text})
            return world.check().success

        assert passes("bill,outstanding\n", lambda key, value: f"{key},{value - 4.1e-14}", "ZZ9999,4.5e-13\n")
        assert passes("\ufeffBill, Outstanding\n", lambda key, value: f'"{key.lower()}", "EUR {value:,.2f}"', ",\n")
        assert passes("", lambda key, value: f"{key},{value:+.4f}")
        assert not passes("bill,outstanding\n", lambda key, value: f"{key},{value + 0.004}")


def test_code_is_judged_by_the_values_that_it_returns():
    with code.Repair(0, 0) as world:
        write, name = run_oracle(world)[-1][0].arguments, world.broken[0].name
        floats = f"\nimport json\nold = {name}\n{name} = lambda v: json.loads(json.dumps(old(v)), parse_int=float)\n"
        world.call("write_file", {**write, "content": write["content"] + floats + "print('loaded')"})
        assert world.check().success
