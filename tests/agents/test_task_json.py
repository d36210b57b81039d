import json
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.agents.environment import Action
from lhc_core.agents.task_json import export_tasks
from tests.support.agents import FINISH, OracleAgent, agent_study, calling, task_of
from tests.support.notebooks import lhc as command


def write(value):
    Path("tasks.json").write_text(json.dumps(value))
    return "tasks.json"


@pytest.fixture
def task():
    return export_tasks("web/research", levels=[0, 1], seeds=[4], contributor="tests")[0]


@pytest.mark.parametrize("name", ["web", "embodied", "db/ledger", "os/service"])
def test_exported_tasks_validate_and_run(endpoint, name):
    Path("tasks.json").write_text(command("horizon-tasks", "export", name, "--level", 0, "--level", 2).stdout)
    tasks = json.loads(Path("tasks.json").read_text())
    assert all(task["verified"] and task["H_star"] == len(task["extension_levels"][0]["oracle"]) for task in tasks)
    assert command("horizon-tasks", "validate", "tasks.json").output.count("; runnable") == len(tasks)
    endpoint.script = OracleAgent()
    rows = lhc.horizon(agent_study(endpoint, "tasks.json"), out="out").outcomes
    assert len(rows) == 2 * len(tasks) and rows["success"].all() and rows["h_star"].notna().all()


def test_what_horizon_has_no_form_for_is_not_exported():
    assert "no domain 'code'" in command("horizon-tasks", "export", "code").output
    assert "at least 2 items" in command("horizon-tasks", "export", "web", "--level", 1).output


def test_a_task_for_another_world_is_valid_and_not_runnable(endpoint, task):
    levels = [{"s": s, "instruction": "Buy a lamp.", "oracle": "search, then click"} for s in (1, 2)]
    file = write(task | {"base_env": "WebArena", "extension_levels": levels})
    result = command("horizon-tasks", "validate", file)
    assert result.exit_code == 0 and "not runnable here" in result.output
    with pytest.raises(lhc.LhcError, match=r"base_env: 'WebArena' is not one of.*lhc:DOMAIN/FAMILY/SEED"):
        lhc.horizon(agent_study(endpoint, file), out="out")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda t: t.pop("verified"), "verified: is missing"),
        (lambda t: t.update(h_star=t.pop("H_star")), "Did you mean 'H_star'"),
        (lambda t: t.update(domain="desktop"), "domain: Input should be 'web', 'os', 'db' or 'embodied'"),
        (lambda t: t.update(H_star=6), "oracle takes only 5"),
        (lambda t: t.update(H_star="5"), "H_star: Input should be a valid integer"),
        (lambda t: t["extension_levels"].pop(), "at least 2 items"),
        (lambda t: t["extension_levels"].reverse(), "in rising order"),
        (lambda t: t["extension_levels"][1].update(oracle=[]), "extension_levels[1].oracle: holds no solution"),
        (lambda t: t["extension_levels"][1]["oracle"].pop(), "extension_levels[1].oracle: does not solve"),
        (lambda t: t["extension_levels"][1].update(oracle=["click"]), "oracle[0]: is not an action"),
        (lambda t: t.update(base_env="lhc:web/reserch/4"), "Did you mean 'web/research'"),
        (lambda t: t.update(domain="db"), "base_env: is in web, and domain says db"),
    ],
)
def test_each_mistake_is_named(task, edit, words):
    edit(task)
    result = command("horizon-tasks", "validate", write(task))
    assert result.exit_code == 1 and "tasks.json" in result.output and words in result.output


def test_a_file_that_holds_no_tasks_is_named(task):
    assert "is used twice" in command("horizon-tasks", "validate", write([task, task])).output
    assert "is empty" in command("horizon-tasks", "validate", write([])).output
    Path("tasks.json").write_text('{\n"task_id": }')
    assert "line 2: is not valid JSON" in command("horizon-tasks", "validate", "tasks.json").output


@pytest.mark.parametrize(
    ("base", "tool", "key", "oracle", "same", "other", "idle"),
    [
        (
            "db/ledger",
            "sql",
            "statement",
            "DELETE FROM cards WHERE account_id < 3",
            "DELETE FROM cards WHERE account_id IN (1, 2)",
            "DELETE FROM cards",
            "SELECT 1",
        ),
        (
            "os/vault",
            "bash",
            "command",
            "echo a >f; chmod 0 f",
            "printf 'a\\n' >g; mv g f; chmod a= f",
            "echo b >f; chmod 0 f",
            "ls",
        ),
    ],
)
def test_a_new_task_in_our_world_is_scored_by_the_state_that_its_oracle_leaves(
    endpoint, task, base, tool, key, oracle, same, other, idle
):
    def written(solution):
        levels = [{"s": s, "instruction": f"Task {s}.", "oracle": [solution]} for s in (0, 1)]
        return write(task | {"domain": base[:2], "base_env": f"lhc:{base}", "H_star": 1, "extension_levels": levels})

    endpoint.script = lambda r: calling(r, Action(tool, {key: same if task_of(r) == "Task 0." else other}), FINISH)
    episodes = lhc.horizon(agent_study(endpoint, written(oracle)), out="out")
    rows = episodes.outcomes.sort_values("level")
    assert rows["success"].tolist() == [True, False] and rows["h_star"].isna().all()
    assert "[system]" not in Path("out/episodes.jsonl").read_text()
    assert "changes nothing" in command("horizon-tasks", "validate", written(idle)).output
