"""`~` is the home folder in every path that a user gives."""

import json
import shutil
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core._util.workspace import user_path
from lhc_core.judging.attribution import read_attributions
from tests.support.agents import OracleAgent, agent_study
from tests.support.notebooks import lhc as command
from tests.support.studies import make_study


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path_factory.mktemp("home")))
    yield folder
    assert not Path("~").exists()


def test_only_a_leading_tilde_is_the_home_folder(home):
    assert user_path("~/x") == user_path(Path("~/x")) == home / "x"
    assert user_path("~$draft.xlsx") == Path("~$draft.xlsx")
    assert user_path(user_path("./~/x")) == Path.cwd() / "~/x"


def test_a_coherence_study(endpoint, home):
    (home / "study.yaml").write_text(json.dumps(make_study(endpoint, suite="~/suite", checks="~/checks.yaml")))
    (home / "checks.yaml").write_text("t0: {answer: '100'}")
    shutil.move("suite", home)
    run = lhc.sweep("~/study.yaml", out="~/run")
    assert lhc.dry_run("~/study.yaml", out="~/run")["calls"].sum() == 0
    with pytest.warns(lhc.LhcWarning):  # the rules have judged it already
        lhc.rejudge("~/run", "rules", suite="~/suite", checks="~/checks.yaml", out="~/copy")
    lhc.export_scorecards(run, "~/cards")
    assert len(lhc.load("~/copy").scores) == len(lhc.load("~/cards").scores) == 6
    assert command("check", "~/study.yaml", "~/suite").exit_code == 0
    assert command("new-task", "~/suite/new.yaml").exit_code == 0 and (home / "suite/new.yaml").is_file()


def test_an_agent_study(endpoint, home):
    endpoint.script = OracleAgent(1)
    lhc.horizon(agent_study(endpoint), out="~/run")
    episodes = lhc.load_episodes("~/run")
    assert lhc.attribute(episodes, out="~/why").folder == read_attributions(episodes, "~/why").folder == home / "why"
