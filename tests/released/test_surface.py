"""All that commit 4520eb6 offered is still offered. More may be added, so long as no old call has to change."""

import json
from importlib import import_module
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.cli import main
from tests.released import describe
from tests.support.endpoint import Endpoint

SURFACE = json.loads((describe.FIXTURE / "surface.json").read_text(encoding="utf-8"))
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"

# These defaults now follow the plan that a run was locked under. What was the default can still be passed.
FOLLOW_THE_LOCK = {"plan", "effect"}


def old(module, name):
    return getattr(import_module(module), name)


@pytest.mark.parametrize(
    ("section", "module"), [(section, module) for section in ("names", "results") for module in SURFACE[section]]
)
def test_a_module_keeps_its_names_with_their_parameters_and_members(section, module):
    lost = []
    for name, was in SURFACE[section][module].items():
        now = getattr(import_module(module), name, None)
        losses = ["is gone"] if now is None else describe.losses(was, describe.describe(now))
        lost += [f"{name}: {loss}" for loss in losses]
    assert [loss for loss in lost if not loss.startswith("decide: the default of plan")] == []


def test_a_star_import_gives_every_name_that_it_gave():
    assert set(SURFACE["names"]["lhc_core"]) - set(lhc.__all__) == set()


@pytest.mark.parametrize("name", SURFACE["commands"])
def test_a_command_keeps_its_arguments_and_flags(name):
    assert list(describe.command_losses(SURFACE["commands"][name], describe.commands(main)[name])) == []


@pytest.mark.parametrize("name", SURFACE["notebooks"])
def test_a_shipped_notebook_keeps_its_parameters_and_their_defaults(name):
    was, now = SURFACE["notebooks"][name], describe.notebook_parameters(NOTEBOOKS / f"{name}.ipynb")
    was |= dict.fromkeys(FOLLOW_THE_LOCK) if name == "verdict" else {}
    was |= {"runs": "results/example-trials"} if name == "replication" else {}  # where that example now lies
    assert {key: value for key, value in now.items() if key in was} == was


@pytest.mark.parametrize("gap", SURFACE["gaps"], ids=lambda gap: f"{gap['mode']}-{gap['task']}")
def test_a_gap_has_the_same_messages(gap):
    messages = old("lhc_core.tasks.gaps", "make_gap")(gap["mode"], gap["task"], gap["tokens"])
    assert describe.sha256(messages) == gap["sha256"]


def test_the_shipped_plans_have_the_hashes_that_locks_hold():
    assert {name: old("lhc_core.gates", "read_plan")(name).hash for name in SURFACE["plans"]} == SURFACE["plans"]


def test_the_model_judges_are_sent_the_same_prompts(released):
    with Endpoint() as endpoint:
        assert describe.judge_prompts(endpoint) == SURFACE["judge_prompts"]


@pytest.mark.parametrize(
    ("now", "losses"),
    [
        (lambda run, arm="a", *, gap=None: None, 0),
        (lambda run, arm="a", gap=None, more=1, **others: None, 0),
        (lambda run, arm="a": None, 1),
        (lambda run, arm="b", *, gap=None: None, 1),
        (lambda run, arm, *, gap=None: None, 1),
        (lambda run, *, arm="a", gap=None: None, 1),
        (lambda run, more=1, arm="a", *, gap=None: None, 1),
        (lambda run, arm="a", *, gap=None, more: None, 1),
    ],
)
def test_only_a_change_that_breaks_an_old_call_is_a_loss(now, losses):
    was = describe.describe(lambda run, arm="a", *, gap=None: None)
    assert len(list(describe.losses(was, describe.describe(now)))) == losses


def test_a_name_that_changed_within_its_module_is_still_there():
    assert old("lhc_core.judging.rubric", "read_bits") is old("lhc_core.judging.rubric", "read_scores")
    assert not hasattr(import_module("lhc_core.judging.rubric"), "never_there")
