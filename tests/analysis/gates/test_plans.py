"""Reading a plan, its decision table, and its chance of passing."""

from itertools import product

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import lhc_core as lhc
from lhc_core.analysis.gates.plan_power import chance_of_passing
from lhc_core.analysis.gates.plans import Row, possible_rows, read_plan
from lhc_core.stats.power import power

GAIN = {"measure": "difference", "of": "candidate", "minus": "base", "gap": "current", "at_least": 0.2}
PLAN = {
    "roles": {"candidate": "tuned", "base": "base"},
    "gates": {"gain": GAIN},
    "decision": [{"all_pass": "gain", "action": "ship"}, {"action": "stop"}],
}


def gate(**changes):
    return {"gates": {"gain": {key: value for key, value in (GAIN | changes).items() if value is not None}}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (gate(measure="diference"), ["gates.gain.measure", "Did you mean 'difference'"]),
        (gate(measure="__import__('os').getcwd()"), ["is not a measure"]),
        (gate(at_least="0.1 + 0.1"), ["gates.gain.at_least", "number"]),
        (gate(at_least=True), ["gates.gain.at_least", "number"]),
        (gate(at_least=None), ["exactly one threshold"]),
        (gate(below=1), ["exactly one threshold"]),
        (gate(at_leest=1), ["Did you mean 'at_least'"]),
        (gate(gap=None), ["needs gap"]),
        (gate(gap=["each", "none"]), ["alone"]),
        (gate(sample=0.5), ["sample has no effect"]),
        (gate(minus="bsae"), ["gates.gain.minus", "Did you mean 'base'"]),
        (gate(minus="candidate"), ["from itself"]),
        (gate(measure="rank_shift", of=None, minus=None), ["two gaps"]),
        ({"roles": {"candidate": "a", "base": "a"}}, ["more than one role"]),
        ({"decision": [{"any_fail": ["gian"], "action": "a"}, {"action": "b"}]}, ["decision[0].any_fail", "'gain'"]),
        ({"decision": [{"any_fail": ["gain"], "action": "a"}]}, ["no row may match"]),
        ({"decision": [{"action": "a"}, {"action": "b"}]}, ["always matches"]),
        ({"decision": [{"action": "undecided"}]}, ["kept for verdicts"]),
        ({"format_version": 2}, ["format_version"]),
    ],
)
def test_a_mistake_names_the_file_and_the_field(workspace, changes, words):
    (workspace / "plan.yaml").write_text(yaml.safe_dump(PLAN | changes))
    with pytest.raises(lhc.LhcError) as caught:
        read_plan("plan.yaml")
    assert all(word in str(caught.value) for word in ["plan.yaml", *words]), caught.value


def test_a_plan_is_never_run_as_code(workspace):
    (workspace / "plan.yaml").write_text("roles: !!python/object/apply:os.mkdir [made]")
    with pytest.raises(lhc.LhcError, match="not valid YAML"):
        read_plan("plan.yaml")
    assert not (workspace / "made").exists()


def test_a_missing_plan_suggests_a_shipped_one():
    with pytest.raises(lhc.LhcError, match="Did you mean 'two-arm'"):
        read_plan("two_arm")
    assert read_plan("tasks/plans/two-arm.yaml").hash == read_plan("two-arm").hash


def test_the_hash_follows_the_content_and_not_the_layout(workspace):
    (workspace / "plan.yaml").write_text(f"# A comment\n{yaml.safe_dump(PLAN, default_flow_style=True)}")
    assert read_plan("plan.yaml").hash == read_plan(PLAN).hash != read_plan(PLAN | gate(at_least=0.19)).hash
    # Locks hold this hash, so no later version may compute another.
    assert read_plan(PLAN).hash == "bde0162d5eaab0386eb91b65ac3dee49d7b50a8cabc26a5cadac7798fbbaad54"


GATES = "abcd"
some_gates = st.lists(st.sampled_from(GATES), max_size=3)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.tuples(some_gates, some_gates).filter(any), max_size=4),
    st.fixed_dictionaries(dict.fromkeys(GATES, st.sampled_from([True, False, None]))),
)
def test_the_possible_rows_are_those_of_every_way_to_fill_the_unknowns(conditions, passed):
    rows = [Row(any_fail=fail, all_pass=need, action=str(n)) for n, (fail, need) in enumerate([*conditions, ([], [])])]
    expected = set()
    for outcomes in product(*([True, False] if passed[name] is None else [passed[name]] for name in GATES)):
        good = {name for name, outcome in zip(GATES, outcomes, strict=True) if outcome}
        expected.add(
            next(r.action for r in rows if set(r.all_pass) <= good and (not r.any_fail or set(r.any_fail) - good))
        )
    assert {row.action for row in possible_rows(rows, passed)} == expected


@pytest.mark.parametrize("each", [8, 16])
def test_a_true_gain_of_a_fifth_passes_the_first_four_gates_less_than_one_time_in_five(each):
    tasks = dict.fromkeys(["state_recall", "commitment", "resumption"], each)
    table = chance_of_passing("thirteen-gates", tasks)
    actions = table[table["kind"] == "action"].drop(columns="kind").set_index("name")
    assert actions.sum().tolist() == pytest.approx([1] * 5)
    assert 0.1 < 1 - actions.loc["do not ship", "+0.20"] < 0.2
    assert actions.loc["validate on held-out tasks"].is_monotonic_increasing


def test_the_simulation_agrees_with_the_t_test():
    plan = PLAN | gate(measure="interval_low", at_least=None, above=0)
    ship = chance_of_passing(plan, {"any": 24}, sd=0.46, effects=[0, 0.2]).iloc[0]
    assert ship["+0.00"] == pytest.approx(0.025, abs=0.006)
    assert ship["+0.20"] == pytest.approx(power(0.2, sd=0.46, n=24), abs=0.015)
