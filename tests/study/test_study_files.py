"""Studies as people write them, and what `lhc check` says of their mistakes."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import bundled
from lhc_core.cli import main
from lhc_core.study import Study
from lhc_core.study.studies import AgentStudy

ARM = "arms:\n  a: {model: m, base_url: 'http://localhost:1/v1'%s}\n"
GOOD = ARM % ""


def check(text):
    Path("study.yaml").write_text(text)
    return CliRunner().invoke(main, ["check", "study.yaml"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GOOD + "trails: 3", "trails: is not a known key. Did you mean 'trials'?"),
        (ARM % ", temprature: 1", "arms.a.temprature: is not a known key. Did you mean 'temperature'?"),
        (f"```yaml\n{GOOD}", "On line 1, remove the Markdown fence."),
        (GOOD.replace("  a", "\ta"), "On line 2, indent with spaces, not tabs."),
        ("trials:\xa02\n" + GOOD, "On line 1, replace the no-break space"),
        (GOOD + "trials: 0", "trials: Input should be greater than or equal to 1"),
        (GOOD + "trials: true", "trials: is true. Give a number."),
        (GOOD + "trials: 2\ntrials: 3", "line 4: is not valid YAML: 'trials' is given twice"),
        (GOOD + "  a: {baseline: parser}", "'a' is given twice"),
        (GOOD + "gaps: [curent]", "gaps: 'curent' is not a gap. Did you mean 'current'?"),
        (GOOD + "judge: claude", "judge: 'claude' is not a judge"),
        (GOOD + "judge: {model: j}", "judge: needs exactly one of base_url and serve"),
        (GOOD + "suite: nowhere", "suite: there is no folder or file 'nowhere'"),
        (GOOD + "name: 1.10", "name: Input should be a valid string, not 1.1. Put it in quotes."),
        (ARM % ", adapter: v1", "arms.a: adapter cannot be loaded into a server that you run"),
        (ARM % ", extra_body: {enable_thinking: no}", "'enable_thinking: no' could be text or a boolean"),
        (ARM % ", extra_body: {stream: true}", "arms.a.extra_body: sets 'stream'"),
        ("arms:\n  a: {model: m, serve: local, adapter: gone}", "arms.a.adapter: there is no such folder"),
        ("arms:\n  a: {model: m, base_url: localhost}", "arms.a.base_url: is not an http(s) address"),
        ("arms:\n\ta: 1", "line 2: is not valid YAML"),
        ("trials: 3", "arms: is missing"),
    ],
)
def test_a_mistake_names_the_file_and_the_field(text, expected):
    result = check(text)
    assert result.exit_code == 1
    assert "study.yaml: " in result.output
    assert expected in result.output


@pytest.mark.parametrize(
    "text",
    [
        ARM % ", api_key_env: sk-or-v1-secret123",
        ARM % ", api_key: sk-or-v1-secret123",
        ARM % ", extra_body: {api_key: secret123}",
        "arms:\n  a: {model: m, base_url: 'https://me:secret123@localhost/v1'}",
        "arms:\n  a: {model: m, base_url: 'https://localhost/v1?key=secret123'}",
    ],
)
def test_a_key_in_the_study_is_refused_and_not_echoed(text):
    result = check(text)
    assert result.exit_code == 1
    assert "api_key_env" in result.output
    assert "secret123" not in result.output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_means_what_it_looks_like(encoding):
    text = (
        "name: 2026-01-05\nsuite: 007\narms:\n"
        "  no: &shared {model: é, serve: local, temperature: 1e-3, send_seed: no, revision: 12e4567}\n"
        "  on: {<<: *shared, temperature: 1}\n"
    )
    Path("study.yaml").write_text(text, encoding=encoding, newline="\r\n")
    study = Study.read("study.yaml")
    assert (study.name, study.suite, list(study.arms)) == ("2026-01-05", "007", ["no", "on"])
    first = study.arms["no"]
    assert (first.temperature, first.send_seed, first.revision) == (0.001, False, "12e4567")
    assert (study.arms["on"].model, study.arms["on"].temperature) == ("é", 1)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
        "a: &a [*a]",
        "a: " + "[" * 50 + "]" * 50,
        "a: " + "[" * 100_000,
        "#" * 9_000_000,
    ],
    ids=["aliases", "cycle", "depth", "great depth", "size"],
)
def test_a_file_past_the_limits_is_refused(text):
    Path("big.yaml").write_text(text)
    with pytest.raises(lhc.LhcError, match=r"nests deeper|nesting depth|larger than"):
        read_yaml("big.yaml")


def test_a_good_study_is_described_and_a_missing_key_noted():
    result = check(ARM % ", api_key_env: NO_SUCH_KEY" + "limit: 6")
    assert result.exit_code == 0
    assert "valid; a study of 1 arms x 6 tasks x 4 gaps x 3 trials" in result.output
    assert "NO_SUCH_KEY is not set" in result.output


def test_the_shipped_files_are_valid():
    for_users_adapter = bundled("tasks/studies/tuned-vs-base.yaml")
    paths = [bundled("tasks/coherence"), *bundled("tasks").glob("studies/*.yaml"), *bundled("tasks").glob("plans/*")]
    # Checking an agent study runs its oracle at every level, which takes minutes, so those are only read.
    agents = [path for path in paths if path.is_file() and "environments" in read_yaml(path)]
    assert all(AgentStudy.read(path).environments for path in agents)
    checked = [str(path) for path in paths if path not in (for_users_adapter, *agents)]
    result = CliRunner().invoke(main, ["check", *checked])
    assert result.exit_code == 0, result.output
    assert list(Study.read(for_users_adapter).arms) == ["tuned", "base"]


def test_a_name_may_hold_a_joiner():
    assert check(GOOD + 'name: "a\\u200cb"').exit_code == 0


def test_a_study_is_read_as_a_script_gives_it(workspace, monkeypatch):
    monkeypatch.setenv("HOME", str(workspace))
    Path("study.yaml").write_text(GOOD)
    arms = Study.read("~/study.yaml").arms
    study = Study.read({"arms": arms, "seed": np.int64(4), "tasks": np.array(["t0", "t1"]), "suite": Path("suite")})
    assert (study.seed, study.tasks, study.suite) == (4, ["t0", "t1"], "suite")
