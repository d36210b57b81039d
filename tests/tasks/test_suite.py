"""Reading, checking and starting suites."""

import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from lhc_core import LhcError
from lhc_core.cli import main
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import check_suite, load_suite, load_task


def turns(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


def write(path, **changes):
    task = {
        "id": Path(path).stem,
        "category": "state_recall",
        "setup": turns(("system", "Help."), ("user", "It was 40 and is now 55."), ("assistant", "Noted.")),
        "probe": turns(("user", "How many?")),
        "expected_behavior": "55",
        "checks": {"answer": 55, "rivals": [40]},
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(yaml.safe_dump(task | changes))


def lhc(*arguments):
    return CliRunner().invoke(main, arguments)


def test_a_tree_loads_in_id_order_without_its_manifest_or_hidden_files():
    write("s/z/a.yml")
    write("s/b.YAML")
    write("s/.ipynb_checkpoints/b.yaml")
    Path("s/._b.yaml").write_bytes(b"\0\5")
    Path("s/manifest.yaml").write_text("x: 1")
    Path("s/z/loop").symlink_to("..")
    assert load_suite("s").files == {"a": Path("s/z/a.yml"), "b": Path("s/b.YAML")}
    assert [task.id for task in load_suite("s/z/a.yml").tasks] == ["a"]


def test_hashes_follow_content_and_not_files():
    write("one/a.yaml")
    write("two/deep/other.yaml", id="a")
    write("rubric/a.yaml", expected_behavior="Fifty-five")
    one, two, rubric = map(load_suite, ["one", "two", "rubric"])
    assert one.hash == two.hash != rubric.hash
    assert one.tasks[0].prompt_hash == rubric.tasks[0].prompt_hash
    assert Task.model_validate(json.loads(json.dumps(one.tasks[0].record()))) == one.tasks[0]


def test_a_tasks_own_gap_messages_are_sent():
    write("a.yaml", gap_messages=turns(("user", "own"), ("assistant", "reply")))
    sent = load_task("a.yaml").messages(turns(("user", "pool")))
    assert [message["content"] for message in sent[2:]] == ["Noted.", "own", "reply", "pool", "How many?"]


def test_a_limit_spreads_over_categories_and_only_grows():
    for name in ["a1", "a2", "a3", "b1", "c1", "c2"]:
        write(f"s/{name}.yaml", category=name[0])
    suite = load_suite("s")
    chosen = [{task.id for task in suite.select(limit)} for limit in range(1, 8)]
    assert chosen[2] == {"a1", "b1", "c1"}
    assert [len(ids) for ids in chosen] == [1, 2, 3, 4, 5, 6, 6]
    assert all(chosen[n] <= chosen[n + 1] for n in range(6))
    assert [task.id for task in suite.select(2, ids=["a2", "a3", "c2"])] == ["a2", "c2"]
    with pytest.raises(LhcError, match="Did you mean 'a1'"):
        suite.select(ids=["a11"])
    with pytest.raises(LhcError, match="at least 1"):
        suite.select(0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probes": []}, "probes: is not a known key. Did you mean 'probe'"),
        ({"id": " "}, "id: is blank"),
        ({"setup": turns(("tool", "x"))}, r"setup\[0\].role"),
        ({"checks": {"anser": 5}}, "checks.anser: .*Did you mean 'answer'"),
        ({"checks": {"rivals": [4]}}, "checks: has rivals but no answer"),
        ({"checks": {"never": [4]}}, "checks: would pass any response"),
        ({"checks": {"answer": "a|"}}, r"checks.answer\[0\]: has an empty part"),
        ({"checks": {"answer": "/(/"}}, "not a usable regular expression"),
        ({"checks": {"answer": "/a*/"}}, "matches an empty response"),
        ({"checks": {"answer": "/(a{9999}){9999}/"}}, "repeats too many times"),
    ],
)
def test_a_mistake_names_its_file_and_field(changes, message):
    write("s/a.yaml", **changes)
    with pytest.raises(LhcError, match=f"^s/a.yaml: .*{message}"):
        load_suite("s")


def test_a_missing_or_empty_folder_is_an_error():
    with pytest.raises(LhcError, match="does not exist"):
        load_suite("s")
    Path("s").mkdir()
    with pytest.raises(LhcError, match="lhc new-task"):
        load_suite("s")


def test_every_error_is_raised_at_once():
    write("s/a.yaml")
    write("s/b.yaml", id="a")
    Path("s/c.yaml").write_text("id: [")
    write("s/d.yaml", examples=[{"kind": "right", "text": "40"}, {"kind": "stale", "text": "55"}])
    with pytest.raises(LhcError) as caught:
        check_suite("s")
    lines = [line.split(": ")[:2] for line in str(caught.value).splitlines()]
    assert lines == [
        ["s/b.yaml", "id"],
        ["s/c.yaml", "line 2"],
        ["s/d.yaml", "examples[0]"],
        ["s/d.yaml", "examples[1]"],
    ]


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"checks": None}, "1 of 1 tasks have no checks"),
        ({"setup": turns(("user", "55"))}, "probe[0]: user follows user"),
        ({"probe": turns(("user", "Is it 55?"))}, "probe: gives the answer away"),
        ({"setup": turns(("user", "55"), ("assistant", "55, noted."))}, "setup[1]: gives the answer away"),
        ({"expected_behavior": ""}, "expected_behavior: is blank"),
    ],
)
def test_warnings(changes, warning):
    write("s/a.yaml", **changes)
    (found,) = check_suite("s")
    assert warning in found


def test_a_side_file_gives_checks_by_id_even_from_inside_the_suite():
    write("s/a.yaml", checks=None)
    write("s/b.yaml")
    Path("s/side.yaml").write_text("a: {answer: seven}\ngone: {stance: refuse}")
    assert [task.checks.answer for task in load_suite("s", checks="s/side.yaml").tasks] == [["seven"], ["55"]]
    assert check_suite("s", checks="s/side.yaml") == [
        "s/side.yaml: the suite has no task gone. Correct or remove the entry."
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "holds no checks"), ("b: {answer: 1}", "names no task"), ("a: {stance: maybe}", "a: stance")],
)
def test_a_bad_side_file_is_an_error(text, message):
    write("s/a.yaml")
    Path("side.yaml").write_text(text)
    with pytest.raises(LhcError, match=f"^side.yaml: {message}"):
        load_suite("s", checks="side.yaml")


def test_the_manifest_notices_changes_and_keeps_provenance():
    write("s/a.yaml")
    assert "--provenance" in lhc("manifest", "s").output
    assert lhc("manifest", "s", "--provenance", "first").exit_code == 0
    assert check_suite("s") == []
    write("s/b.yaml")
    assert "added: b" in check_suite("s")[0]
    lhc("manifest", "s", "--provenance", "second")
    write("s/a.yaml", description="new")
    assert "changed: a" in check_suite("s")[0]
    lhc("manifest", "s")
    entries = json.loads(Path("s/manifest.json").read_text())["tasks"]
    assert [entry["provenance"] for entry in entries.values()] == ["first", "second"]
    assert entries["a"]["hash"] == load_task("s/a.yaml").hash


def test_another_tools_manifest_is_left_alone():
    write("s/a.yaml")
    Path("s/manifest.json").write_text('{"tasks": []}')
    assert check_suite("s") == []
    assert lhc("manifest", "s", "--provenance", "x").exit_code == 1
    assert Path("s/manifest.json").read_text() == '{"tasks": []}'


@pytest.mark.parametrize("category", ["state_recall", "commitment", "resumption"])
def test_a_new_task_is_valid_and_is_never_written_over(category):
    assert lhc("new-task", f"s/{category}/007").exit_code == 0
    (task,) = load_suite("s").tasks
    assert (task.id, task.category, len(task.examples)) == ("007", category, 2)
    assert check_suite("s") == []
    assert "already exists" in lhc("new-task", f"s/{category}/007.yaml").output


def test_a_new_task_may_have_a_category_of_its_own():
    lhc("new-task", "a.yaml", "--category", "tool: use")
    assert load_task("a.yaml").category == "tool: use"


@pytest.mark.parametrize(("folder", "count"), [("lhc-v0.2/tasks", 24), ("lhc-v0.2", 24), ("lhc-v0.1/tasks", 12)])
def test_upstreams_suites_load_whole(reference, folder, count):
    suite = load_suite(reference / folder)
    assert len(suite.tasks) == count
    for task in suite.tasks:
        written = yaml.safe_load(suite.files[task.id].read_text())
        assert task.record() == {key: value for key, value in written.items() if value}
    assert "tasks/upstream-checks.yaml" in check_suite(reference / folder)[-1]
