"""Each guide is followed from top to bottom, with a scripted endpoint in place of the reader's models.

Starting a notebook takes seconds and tests/notebooks runs each, so some `lhc run` lines are skipped here.
test_manual.py checks the arguments of those.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core.importers.formats import FORMATS
from tests.support import episodes, harnesses, studies
from tests.support.agents import OracleAgent
from tests.support.manual import follow, write_files
from tests.support.notebooks import REPO, make_workspace

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")]


@pytest.fixture
def read(workspace, endpoint, monkeypatch):
    make_workspace(workspace, "results/example", "results/example-trials")
    formats = list(FORMATS)
    yield lambda page, **options: follow(page, endpoint, monkeypatch, **options)
    FORMATS[:] = formats  # a page adds one


def edit(path, endpoint, **keys):
    """Change a study's `keys`, and serve its local arms from `endpoint`."""
    study = yaml.safe_load(Path(path).read_text())
    study["arms"] = {name: endpoint.arm(name) if "serve" in arm else arm for name, arm in study["arms"].items()}
    Path(path).write_text(yaml.safe_dump(study | keys, sort_keys=False))


def only(model):
    """A script under which `model` answers generated tasks correctly, and any other model does not."""
    tasks = lhc.generate_tasks(128)

    def script(request):
        said = [message["content"] for message in request["messages"]]
        task = next(task for task in tasks if all(turn.content in said for turn in (*task.setup, *task.probe)))
        return task.answer if request["model"] == model else "No idea."

    return script


def test_every_guide_is_followed_here():
    here = Path(__file__).read_text()
    assert [page.name for page in REPO.glob("docs/guides/*.md") if f'"docs/guides/{page.name}"' not in here] == []


def test_the_readme(read):
    assert len(read("README.md", skip=["make", ". .venv", "lhc init", "lhc run sweep"])["run"].scores)


def test_a_first_study(read, endpoint):
    write_files("docs/README.md", endpoint)
    edit("first.yaml", endpoint, suite={"generate": 8})
    endpoint.script = only("my-fine-tune")
    assert lhc.compare(read("docs/README.md")["run"], "tuned", "base").delta == 1


def test_from_an_adapter_to_a_decision(read, endpoint):
    edit("tasks/studies/tuned-vs-base.yaml", endpoint, suite={"generate": 48}, gap_tokens=[0, 100])
    episodes.write_lines("train.jsonl", [{"text": "Ferns like shade."}])
    endpoint.script = only("tuned")
    skip = ["lhc run verdict", "lhc run matched_inference", "lhc run replication"]
    verdict = lhc.decide(read("docs/guides/fine-tune.md", skip=skip)["run"])
    assert (verdict.action, verdict.exploratory) == ("ship", False)


def test_from_a_file_of_conversations_to_a_failing_ci_step(read, endpoint):
    write_files("docs/guides/own-data.md")
    rows = Path("tickets.jsonl").read_text()
    more = (rows.replace('"t', f'"{n}-t').replace("4821", f"1{n}").replace("7730", f"2{n}") for n in range(100, 105))
    Path("tickets.jsonl").write_text(rows + "".join(more))
    edit("tickets.yaml", endpoint)

    def script(request):
        said = request["messages"][0]["content"] + request["messages"][-1]["content"]
        return "No idea." if request["model"] == "step-200" else " ".join(re.findall(r"\d{4}", said))

    endpoint.script = script
    assert read("docs/guides/own-data.md", exits={"lhc compare": 3})["result"].best.a == "step-100"
    found = json.loads(Path("comparison.json").read_text())
    assert (found["outcome"], found["delta"], found["n"]) == ("worse", -1, 12)
    [report] = Path("journal").rglob("report.html")
    assert "corrected for picking the best of 2" in report.read_text()


def test_a_regression_in_another_harness(read):
    for arm, name, marks in (("base", "old.json", "1" * 20), ("tuned", "new.json", "10" * 10)):
        harnesses.lm_eval(f"lm-eval-out/{arm}", arm, marks, task="gsm8k")
        harnesses.dump(name, [{"task": n, "success": mark == "1"} for n, mark in enumerate(marks)])
    assert len(read("docs/guides/regression.md", skip=["lhc run"])["report"].worse) == 10


def test_from_agent_logs_to_a_study_of_levels(read, endpoint):
    write_files("docs/guides/agents.md", endpoint)
    edit("agent.yaml", endpoint, levels=[0, 1], tasks_per_level=1, trials=1)
    steps = episodes.call("water"), episodes.say("Done. Write to fern@example.org.")
    logs = [
        episodes.episode(*steps, task=f"t{n}", trial=trial, success=n + trial < 6, minutes=2**n)
        for n in range(8)
        for trial in (1, 2)
    ]
    episodes.write_lines("logs/a.jsonl", logs)

    def script(request):
        if "tools" in request:
            return OracleAgent()(request)
        assert "fern@" not in json.dumps(request)
        return json.dumps(json.loads(episodes.blames_last_step(request)) | {"answer": "yes"})

    endpoint.script = script
    skip = ["lhc run reliability", "lhc run failure_attribution"]
    names = read("docs/guides/agents.md", skip=skip)
    assert set(names["found"].table["status"]) == {"attributed"}
    assert names["answers"].answers["answer"].notna().all() and names["episodes"].outcomes["success"].all()


def test_checking_a_judge(read, endpoint):
    endpoint.script = lambda request: studies.verdict()
    assert "other" in read("docs/guides/judges.md")["run"].judges and Path("flips.csv").exists()


def test_verifying_and_sharing(read):
    read("docs/guides/sharing.md", skip=["lhc repeat"])
    assert Path("result/report.html").exists()


def test_reproducing_lhc(read, published, reference):
    folder = Path("upstream/evals/results/published")
    shutil.copytree(published, folder / "lhc-v0.2")
    shutil.copytree(reference / "lhc-v0.1/scorecards", folder / "v0.1")
    read("docs/guides/reproducing-lhc.md", skip=["git clone", "lhc run"])


def test_extending(read):
    """tests/agents/test_running.py runs the page's agent in its environment."""
    write_files("docs/guides/extending.md")
    read("docs/guides/extending.md")
    episodes.write_lines("tickets.jsonl", [{"ticket": "a", "verdict": "good"}])
    assert lhc.load("tickets.jsonl").outcomes["success"].all()
