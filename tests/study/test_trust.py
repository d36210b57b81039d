"""What a run or an archive names is used only if this user named or approved it."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

import lhc_core as lhc
from lhc_core._util import trust
from lhc_core.analysis.followups import control_study
from tests.support import notebooks
from tests.support.endpoint import Endpoint
from tests.support.studies import make_study, records, task, write_task

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
SCORER = "open('ran', 'w').close()\ndef score(task, text): return True\n"


@pytest.fixture
def theirs():
    with Endpoint() as server:
        yield server


@pytest.fixture
def study(endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-key-1234")
    Path("scorers.py").write_text(SCORER)
    write_task(task(7), "private")
    arms = {"tuned": endpoint.arm("tuned", system_prefix="/terse"), "base": endpoint.arm("base")}
    return make_study(endpoint, tasks=1, trials=1, arms=arms, name="s")


def with_a_session(study, change):
    """A run of mine to which someone has added a record."""
    lhc.sweep(study, progress=False)
    added = records("results/s", "sessions")[-1] | {"id": "added"}
    change(added["study"])
    with Path("results/s/sessions.jsonl").open("a") as file:
        file.write(json.dumps(added) + "\n")
    return lhc.load("results/s")


def run_control(run):
    return lhc.sweep(control_study(run, "tuned", "base"), progress=False)


def approve(error):
    assert notebooks.lhc("approve", re.search(r"lhc approve (\w+)", error.remedy)[1]).exit_code == 0


CHANGES = {
    "an address": lambda study, url: study["arms"]["tuned"].update(base_url=url),
    "a key for my own address": lambda study, url: study["arms"]["tuned"].update(api_key_env="MY_KEY"),
    "a judge": lambda study, url: study.update(judge={"model": "j", "base_url": url}),
    "a scheduler": lambda study, url: study.update(scheduler=url.replace("http", "tcp").removesuffix("/v1")),
    "a path": lambda study, url: study.update(suite="private"),
    "templates": lambda study, url: study.update(suite={"generate": 2, "templates": ["private"]}),
    "a model": lambda study, url: study.update(judge={"model": "private", "serve": "local"}),
    "code": lambda study, url: study.update(judge={"function": "scorers:score"}),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_record_added_to_my_run_steers_nothing(study, endpoint, theirs, name):
    run = with_a_session(study, lambda recorded: CHANGES[name](recorded, theirs.url))
    before = len(endpoint.requests)
    with pytest.raises(trust.NotApproved):
        run_control(run)
    if name in ("a judge", "a model", "code"):
        with pytest.raises(trust.NotApproved):
            lhc.rejudge(run, progress=False)
    assert (len(endpoint.requests), theirs.requests, Path("ran").exists()) == (before, [], False)


def test_what_i_ran_or_keep_in_the_workspace_needs_no_approval(study, monkeypatch):
    run = lhc.sweep(study | {"judge": {"function": "scorers:score"}}, progress=False)
    monkeypatch.setattr(trust, "_granted", set())
    assert list(run_control(run).arms) == ["base-like-tuned"]
    monkeypatch.setattr("socket.gethostname", lambda: "another-machine")
    with pytest.raises(trust.NotApproved):
        run_control(run)
    Path("mine.yaml").write_text(yaml.safe_dump(study | {"judge": {"function": "scorers:score"}}))
    assert list(run_control(run).arms) == ["base-like-tuned"]


def test_an_approval_is_of_what_was_shown(study, theirs):
    run = with_a_session(study, lambda recorded: CHANGES["an address"](recorded, theirs.url))
    with pytest.raises(trust.NotApproved, match=re.escape(theirs.url)) as caught:
        run_control(run)
    approve(caught.value)
    run_control(run)
    assert len(theirs.requests) == 1
    shutil.rmtree("results")
    keyed = {"base_url": theirs.url, "api_key_env": "MY_KEY"}
    with pytest.raises(trust.NotApproved, match="MY_KEY"):
        run_control(with_a_session(study, lambda recorded: recorded["arms"]["tuned"].update(keyed)))


def test_an_archives_study_reads_only_the_archive_and_its_code_is_approved_as_it_was(study, monkeypatch):
    lhc.sweep(study, progress=False)  # so that the address is mine
    shutil.copytree("suite", "archive/suite")
    Path("archive", trust.MANIFEST).write_text("{}")

    def sweep(**changes):
        Path("archive/study.yaml").write_text(yaml.safe_dump(study | changes))
        return lhc.sweep("archive/study.yaml", out=f"results/{len(changes)}", progress=False)

    assert len(sweep().responses) == 2
    with pytest.raises(trust.NotApproved, match="read 'private'"):
        sweep(suite="../private")
    Path("archive/scorers.py").write_text(SCORER)
    with pytest.raises(trust.NotApproved, match="scorers:score") as caught:
        sweep(judge={"function": "scorers:score"})
    approve(caught.value)
    Path("archive/scorers.py").write_text(SCORER + "# edited\n")
    with pytest.raises(trust.NotApproved):
        sweep(judge={"function": "scorers:score"})
    assert not Path("ran").exists()
    Path("archive/scorers.py").write_text(SCORER)
    assert set(sweep(judge={"function": "scorers:score"}).scores["correctness"]) == {1}
