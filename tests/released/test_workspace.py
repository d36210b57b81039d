"""A workspace that commit 4520eb6 made still opens, verifies, resumes and runs. Never regenerate it: migrate."""

import json
import os
import shutil
import socket
import subprocess
import sys
from functools import reduce
from importlib import import_module
from operator import getitem
from pathlib import Path

import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core.cli import main
from tests.released.describe import FIXTURE
from tests.support.agents import OracleAgent
from tests.support.endpoint import Endpoint

pytestmark = [pytest.mark.usefixtures("released"), pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")]

WORKSPACE = FIXTURE / "workspace"
ENTRIES = sorted(path.parent.relative_to(WORKSPACE) for path in WORKSPACE.glob("journal/*/*/entry.json"))
NOTE = "The judge and both labellers are scripts."
REASON = "The arms had different system prompts."


def old(module, name):
    return getattr(import_module(module), name)


def command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def entry(name):
    [folder] = [folder for folder in ENTRIES if folder.name.split("-")[1] == name]
    return folder


def record(folder):
    return json.loads((folder / "entry.json").read_text(encoding="utf-8"))


def lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines(keepends=True)


def assert_verifies(target):
    result = command("verify", target)
    assert result.exit_code == 0, result.output
    assert "not recomputed" not in result.output


def assert_refused(name, file):
    result = command("verify", entry(name))
    assert (result.exit_code, file in result.output) == (1, True), result.output


@pytest.fixture
def connections(monkeypatch):
    """Every address that this process tries to reach. None is reached."""
    tried = []

    def refuse(self, address):
        tried.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    return tried


def test_the_fixture_is_whole():
    records = [record(folder) for folder in ENTRIES]
    figures = [figure for each in records for figure in each["figures"]]
    assert [each["status"] for each in records] == ["complete"] * 16
    assert {each["kind"] for each in records} == {"notebook", "lock", "note", "retraction", "batch"}
    assert len({figure["function"] for figure in figures}) == 25
    assert [figure["name"] for figure in figures if figure["not_recomputable"]] == []


@pytest.mark.parametrize("folder", ENTRIES, ids=lambda folder: folder.name.split("-")[1])
def test_an_entry_verifies(folder):
    assert_verifies(folder)


def test_the_journal_lists_every_entry_with_the_note_and_the_retraction():
    listing = command("journal", "-n", 100).output
    assert [folder for folder in ENTRIES if folder.name not in listing] == []
    assert (listing.count(NOTE), listing.count(REASON)) == (2, 2)  # in its own entry, and at the one that it is about


def test_the_retraction_is_told_by_the_entry_and_by_the_run():
    assert REASON in command("verify", entry("pilot")).output
    with pytest.warns(lhc.LhcWarning, match=REASON):
        run = lhc.load("results/pilot")
    assert [len(source.retractions) for source in run.sources] == [1]


def test_the_plan_is_still_the_one_that_was_locked():
    verdict = lhc.decide(lhc.load("results/coherence"), "two-arm")
    assert (bool(verdict.exploratory), verdict.action) == (False, "inconclusive")
    assert list(verdict.gates["status"]) == ["pass"] * 5 + ["fail"]


def test_the_archive_verifies_and_unpacks_away_from_its_workspace(tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copy("verdict.zip", elsewhere)
    monkeypatch.chdir(elsewhere)
    assert_verifies("verdict.zip")
    assert command("unpack", "verdict.zip", "opened").exit_code == 0
    monkeypatch.chdir("opened")
    assert sorted(Path().glob("journal/*/*")) == [entry("lock"), entry("verdict"), entry("note")]
    assert len(lhc.load("results/coherence").responses) == 720
    assert_verifies(entry("verdict"))


def test_the_coherence_run_loads_whole():
    run = lhc.load("results/coherence")
    assert run.scores["status"].value_counts().to_dict() == {"ok": 715, "no_answer": 5}
    assert run.scores.groupby("gap").size().to_dict() == dict.fromkeys(
        ("none", "placeholder", "neutral", "current"), 180
    )
    totals = {
        judge: run.judged_by(judge).scores.groupby("arm")["score"].sum().to_dict() for judge in ("grader", "rules")
    }
    assert totals == {
        "grader": {"tuned": 188, "base": 103, "base-plain": 67, "rival": 130, "parser": 9},
        "rules": {"tuned": 205, "base": 116, "base-plain": 74, "rival": 137, "parser": 60},
    }
    assert (len(run.tasks), len(run.prompts), len(run.judgements), len(run.missing)) == (12, 96, 1504, 0)
    assert set(run.responses["prompt"]) == set(run.prompts)
    assert (run.arms["base"]["system_prefix"], run.arms["base-plain"]["system_prefix"]) == ("/no_think", None)


def test_the_agent_run_loads_whole():
    episodes = lhc.load_episodes("results/agents")
    outcomes = episodes.outcomes
    assert outcomes.groupby("level").size().to_dict() == {0: 72, 1: 72, 3: 72}
    assert {arm: rows.groupby("domain")["success"].sum().to_dict() for arm, rows in outcomes.groupby("arm")} == {
        "notes": {"code": 12, "db": 14, "documents": 10, "embodied": 9, "os": 15, "web": 12},
        "react": {"code": 10, "db": 15, "documents": 5, "embodied": 9, "os": 14, "web": 6},
    }
    stored = [len(json.loads(line)["messages"]) for line in lines("results/agents/episodes.jsonl")]
    assert sorted(len(episodes.trajectory(name).messages) for name in outcomes["id"]) == sorted(stored)
    assert len(episodes.problems) == 0


def test_the_labels_of_responses_load():
    found = old("lhc_core.diagnostics.judge_labels", "label_agreement")(lhc.load("results/coherence"))
    assert (found.misses.misses, found.misses.n) == (5, 79)  # of 80: one could not be told
    assert sorted(found.table[["first", "second", "n"]].drop_duplicates().to_numpy().tolist()) == [
        ["labels", "grader", 78],  # one is still disputed, on one of the two metrics; two were settled
        ["labels", "grader", 79],
        ["scripted-a", "scripted-b", 30],
    ]


def attributions(judge):
    read = old("lhc_core.judging.attribution", "read_attributions")
    return read(lhc.load_episodes("results/agents"), "results/attributions", judge=judge)


@pytest.mark.parametrize(
    ("judge", "categories", "unattributed"),
    [
        (
            "attributor",
            {"false assumption": 31, "planning error": 18, "instruction": 14, "catastrophic forgetting": 13},
            9,
        ),
        ("rules", {"environment disturbance": 17, "planning error": 16}, 52),
    ],
)
def test_the_attributions_load(judge, categories, unattributed):
    table = attributions(judge).table
    assert table["status"].value_counts().to_dict() == {"attributed": 85 - unattributed, "unattributed": unattributed}
    assert table["category"].value_counts().to_dict() == categories


def test_the_labels_of_failure_causes_load():
    found = attributions("attributor")
    labels = old("lhc_core.views.attribution", "BlindLabels")(found, Path("results/cause-labels"), size=20).book.read()
    assert (len(labels.votes), len(labels.disputed()), labels.labellers) == (20, 1, ["scripted-a", "scripted-b"])
    score = old("lhc_core.diagnostics.episode_labels", "score_labels")(found, "data/causes.csv")
    assert list(score.table["estimate"]) == pytest.approx([19 / 20, 14 / 20, 17 / 20, 11 / 20])


def test_the_sweep_resumes_with_nothing_left_to_ask(connections):
    tables = [f"results/coherence/{name}.jsonl" for name in ("responses", "judgements", "prompts")]
    before = list(map(lines, tables))
    assert len(lhc.sweep("studies/coherence.yaml").scores) == 720
    assert (connections, list(map(lines, tables)) == before) == ([], True)
    assert_verifies(entry("sweep"))


@pytest.mark.skipif(
    sys.platform == "linux" and not shutil.which("bwrap") and not os.environ.get("LHC_REQUIRE_SANDBOX"),
    reason="the study's environments need bubblewrap",
)
def test_the_agent_study_resumes_with_nothing_left_to_ask(connections):
    before = lines("results/agents/episodes.jsonl")
    assert len(lhc.horizon("studies/agents.yaml").outcomes) == 216
    assert (connections, lines("results/agents/episodes.jsonl") == before) == ([], True)
    assert_verifies(entry("horizon"))


def test_the_attribution_resumes_with_nothing_left_to_ask(connections):
    judge = record(entry("failure_attribution"))["parameters"]["judge"]
    found = lhc.attribute(lhc.load_episodes("results/agents"), judge, out="results/attributions")
    assert (connections, found.judge, (found.table["status"] == "attributed").sum()) == ([], "attributor", 76)


@pytest.mark.parametrize(
    ("name", "file", "was", "now"),
    [
        ("verdict", "results/coherence/judgements.jsonl", '"score":0,"correctness":0', '"score":1,"correctness":1'),
        ("flips", "results/coherence/labels-scripted_b-7c57.jsonl", '"correctness":0', '"correctness":1'),
        ("reliability", "results/agents/episodes.jsonl", '"success":false', '"success":true '),
        ("failure_attribution", "results/attributions/attributions.jsonl", '"step":2', '"step":1'),
        ("others", "data/scores.csv", ",0\n", ",1\n"),
        ("sweep", f"{entry('sweep')}/entry.json", '"delta": 0.5', '"delta": 0.9'),
    ],
    ids=["score", "label", "outcome", "attribution", "imported score", "figure"],
)
def test_an_edit_fails_verification(name, file, was, now):
    text = Path(file).read_text(encoding="utf-8")
    assert was in text
    Path(file).write_text(text.replace(was, now, 1), encoding="utf-8")
    assert_refused(name, file)


def test_a_score_appended_to_override_another_fails_verification():
    file = "results/coherence/judgements.jsonl"
    wrong = next(each for each in map(json.loads, lines(file)) if each["score"] == 0)
    with Path(file).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps({**wrong, "score": 2, "correctness": 1, "meta_awareness": 1}) + "\n")
    assert_refused("verdict", file)


def run_notebook(name, **parameters):
    """Run the workspace's own copy of a released notebook. Returns the figures of its entry, which must verify."""
    arguments = [sys.executable, "-m", "lhc_core", "run", f"notebooks/{name}.ipynb"]
    for key, value in parameters.items():
        arguments += ["-p", key, value if isinstance(value, str) else json.dumps(value)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    [folder] = {path.parent for path in Path().glob("journal/*/*/entry.json")} - set(ENTRIES)
    written = record(folder)
    figures = {figure["name"]: figure["result"] for figure in written["figures"]}
    assert (written["name"], written["status"], bool(written["answer"])) == (name, "complete", True)
    assert {figure["name"] for figure in record(entry(name))["figures"]} - set(figures) == set()
    assert_verifies(folder)
    return figures


def write_study(**study):
    Path("studies/new.yaml").write_text(json.dumps(study))
    return "studies/new.yaml"


BOTH = ["results/coherence", "results/rerun"]
CAUSES = {"labels": "data/causes.csv", "blind_labels": "results/cause-labels", "blind_sample": 20}
# By notebook: its parameters, and a place in its figures whose value no better method would change.
READERS = {
    "flips": ({"runs": BOTH[0], "left": "tuned", "right": "base", "plan": "two-arm"}, ["labels", "miss_rate", "n"], 79),
    "verdict": ({"runs": BOTH[0]}, ["comparison", "delta"], 21 / 36),
    "matched_inference": ({"runs": BOTH, "candidate": "tuned", "base": "base-plain"}, ["whole", "delta"], 26 / 36),
    "replication": ({"runs": BOTH}, ["repeats", 0, "responses"], 144),
    "reliability": ({"runs": "results/agents"}, ["reliability", "tables", "pass@1", 0, "estimate"], 59 / 108),
    "failure_attribution": ({"runs": "results/agents", **CAUSES}, ["failures", "statuses", "attributed"], 85),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_a_released_notebook_reads_the_released_runs(name):
    parameters, place, value = READERS[name]
    assert reduce(getitem, place, run_notebook(name, **parameters)) == pytest.approx(value)


@pytest.mark.slow
def test_the_released_sweep_notebook_makes_a_run():
    def script(request):
        if request["model"] != "grader":
            return f"An answer from {request['model']}."
        bit = int("An answer from tuned." in request["messages"][-1]["content"])
        return json.dumps({"reason": "Scripted.", "correctness": bit, "meta_awareness": 0})

    with Endpoint(script) as endpoint:
        arms = {name: endpoint.arm(name) for name in ("tuned", "base", "rival")}
        size = {"limit": 6, "gaps": ["none", "current"], "gap_tokens": 100, "trials": 1}
        figures = run_notebook("sweep", study=write_study(arms=arms, judge=endpoint.arm("grader"), **size))
    assert (figures["comparison"]["delta"], len(lhc.load("results/new").scores)) == (1, 36)


@pytest.mark.slow
def test_the_released_horizon_notebook_makes_a_run():
    agents = {"oracle": OracleAgent(), "quitter": OracleAgent(slip=1)}
    with Endpoint(lambda request: agents[request["model"]](request)) as endpoint:
        size = {"environments": ["web", "embodied"], "levels": [0, 1], "tasks_per_level": 2, "trials": 1}
        figures = run_notebook("horizon", study=write_study(arms={name: endpoint.arm(name) for name in agents}, **size))
    assert {row["arm"]: row["average"] for row in figures["leaderboard"]} == {"oracle": 1, "quitter": 0}
