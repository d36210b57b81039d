"""The story of LHC v0.2, from its published scorecards."""

import warnings
from dataclasses import replace

import pytest

import lhc_core as lhc
from lhc_core.analysis import replication
from lhc_core.analysis.audit.similarity import text_likeness
from lhc_core.analysis.decomposition import decompose
from lhc_core.analysis.parser_floor import parser_floor
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook

EMBER, QWEN, LOCAL = "ember-v015-iter900", "qwen3-8b", "qwen3-8b-local"
FIRST, RERUN = f"{EMBER}@sweep", f"{EMBER}@diagnostic-ember-rerun"
MATCHED = ("diagnostic-ember-rerun", "diagnostic-local-qwen")


def near(value):
    return pytest.approx(value, abs=0.00051)


@pytest.fixture(scope="module")
def sweep(published):
    return lhc.load(published / "sweep")


@pytest.fixture(scope="module")
def tree(published):
    with warnings.catch_warnings(action="ignore", category=lhc.LhcWarning):
        return lhc.load(published)


def test_the_sweep_is_flagged_with_no_hints(sweep):
    found = lhc.audit(sweep).set_index("code")
    assert found["severity"].to_dict() == {
        "pseudo_replication": "grave",
        "ambiguous_identity": "grave",
        "inference_unknown": "grave",
        "underpowered": "warning",
        "degenerate_response": "warning",
        "style_difference": "warning",
        "uninformative_task": "note",
    }
    assert found.loc["pseudo_replication", "arms"] == [EMBER]
    assert "96 of 96" in found.loc["pseudo_replication", "message"]
    assert found.loc["ambiguous_identity", "arms"] == [EMBER, QWEN]
    assert "(ministral-8b 4 of 288)" in found.loc["degenerate_response", "message"]


def test_stating_the_prefix_turns_the_unknown_into_a_mismatch(sweep):
    facts = {EMBER: {"system_prefix": "/no_think"}, QWEN: {"system_prefix": None}}
    first = lhc.audit(lhc.load(sweep, facts=facts)).iloc[0]
    assert (first["code"], first["severity"], first["arms"]) == ("inference_mismatch", "grave", [EMBER, QWEN])


def test_the_matched_folders_are_clean_but_weak(published):
    found = lhc.audit(*(published / name for name in MATCHED)).set_index("code")
    assert set(found.index) == {"inference_unknown", "indistinguishable_arms", "underpowered", "uninformative_task"}
    assert "grave" not in set(found["severity"])
    assert "0.28 on 24 tasks (0.20 needs 45)" in found.loc["underpowered", "message"]


def test_the_old_scorecards_are_truncated(reference):
    assert "truncated_responses" in set(lhc.audit(reference / "lhc-v0.1" / "scorecards")["code"])


def test_tasks_that_tell_nothing_in_all_sixty_responses(tree):
    message = lhc.audit(tree).set_index("code").loc["uninformative_task", "message"]
    assert "all wrong on 1 task (commitment_v2_007), and all right on 6 tasks" in message


def test_identical_cells(sweep):
    identical = replication.repeat_summary(sweep).set_index("arm")["identical"].to_dict()
    assert identical == {EMBER: 96, QWEN: 1, "llama-31-8b": 0, "ministral-8b": 0}


def test_trial_spread_and_flips(tree):
    spread = replication.trial_spread(tree).set_index(["arm", "gap"])
    cells = [(arm, gap) for arm in (RERUN, LOCAL) for gap in ("current", "neutral")]
    assert spread.loc[cells, "trial_sd"].tolist() == near([0.087, 0.064, 0.024, 0.125])
    assert spread.loc[cells[::2], "flips"].tolist() == [6, 6]
    assert len(replication.flipping_tasks(tree).query("arm == @LOCAL and gap == 'current'")) == 6


def test_word_overlap(tree):
    pairs = text_likeness(tree, gaps=["current", "neutral"]).set_index(["a", "b"])
    assert pairs.loc[[(RERUN, LOCAL), (LOCAL, QWEN), ("llama-31-8b", QWEN)], "difference"].tolist() == near(
        [0.012, 0.118, 0.119]
    )
    assert pairs.index[pairs["high"] < 0.05].tolist() == [(RERUN, LOCAL)]
    assert pairs.loc[(RERUN, LOCAL), "high"] == pytest.approx(0.0496, abs=0.0001)
    # Counting a task's two gaps as independent narrows the interval.
    apart = replace(tree, responses=tree.responses.assign(task=lambda rows: rows["task"] + rows["gap"]))
    assert text_likeness(apart, [RERUN, LOCAL])["high"].item() == near(0.041)


def test_the_retracted_difference_taken_apart(tree):
    parts = decompose(tree, FIRST, QWEN, gap="current")
    assert (parts.control, parts.rerun) == (LOCAL, RERUN)
    assert parts.table.set_index("part")["delta"].to_dict() == near(
        {"whole": -0.250, "one run against another": -0.097, "weights": 0.042, "serving": -0.194}
    )


def test_the_parser_floor(tree):
    floor = parser_floor(tree, gap="current")
    assert set(floor["category"]) == {"resumption"}
    assert set(floor["parser"]) == {0.75}
    assert floor.set_index("arm").loc[QWEN, "mean"] == near(1.208)


GATES = {
    "G1": (-0.250, "fail"),
    "G2": (-0.083, "fail"),
    "G3": (-0.167, "fail"),
    "G4": (-0.458, "fail"),
    "G5": (0.194, "fail"),
    "G6": (0.097, "fail"),
    "G7": (0.083, "fail"),
    "G8": (0.014, "pass"),
    "G9": (0.033, "pass"),
    "G10": (0, "pass"),
    "G11": (-0.056, "pass"),
    "G12": (0, "pass"),
    "G13": (0.361, "pass"),
}


@pytest.mark.parametrize("audits", [["audit-g9.json", "audit-g12.json"], ["audit-combined.json"]])
def test_the_thirteen_gates(sweep, published, audits):
    verdict = lhc.decide(sweep, "thirteen-gates", audits=[published / name for name in audits])
    assert verdict.gates["gate"].tolist() == list(GATES)
    gates = verdict.gates.set_index("gate")
    for gate, (value, status) in GATES.items():
        assert gates.loc[gate, "value"] == (pytest.approx(value, abs=0.02) if gate in ("G4", "G11") else near(value))
        assert gates.loc[gate, "status"] == status
    assert "0 of 12 labels disagree, which allows a true rate of up to 26%" in gates.loc["G12", "detail"]
    assert "3.285 for arm, 2.924 for gap" in gates.loc["G13", "detail"]
    assert (verdict.action, verdict.exploratory, verdict.citable) == ("do not ship", True, False)


def test_without_the_audits_the_verdict_is_undecided(sweep):
    verdict = lhc.decide(sweep, "thirteen-gates")
    assert verdict.gates.loc[verdict.gates["status"] == "not_evaluated", "gate"].tolist() == ["G9", "G12"]
    assert (verdict.action, verdict.possible_actions) == ("undecided", ("no claim", "do not ship"))


def test_the_sweeps_audits_do_not_vouch_for_the_matched_run(published):
    audits = [published / "audit-g9.json", published / "audit-g12.json"]
    roles = {"candidate": EMBER, "base": LOCAL}
    verdict = lhc.decide([published / name for name in MATCHED], "two-arm", roles=roles, audits=audits)
    assert verdict.gates["status"].tolist() == ["fail", "fail", "pass", "pass", "not_evaluated", "not_evaluated"]
    assert (verdict.action, verdict.citable) == ("inconclusive", True)


@pytest.mark.slow
def test_the_verdict_notebook(workspace, published):
    make_workspace(workspace)
    runs = [published / "sweep", published / "deterministic-baseline.json"]
    audits = [published / "audit-g9.json", published / "audit-g12.json"]
    done = run_notebook("verdict", runs=runs, plan="thirteen-gates", audits=audits)
    assert done.stdout.startswith("Not citable")
    assert done.figure("verdict")["action"] == "do not ship"
    assert "No model is measurably below the parser" in done.text
    assert len(done.images) == 2
    assert_verifies(done.folder)
