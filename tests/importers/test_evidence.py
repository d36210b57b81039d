import pytest

import lhc_core as lhc

MESSAGES = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Done."}]


def load(options=None, **fields):
    record = {"arm": "a", "task": "t", "trial": 1, "success": False, "messages": MESSAGES, **fields}
    return lhc.load_episodes([record], **(options or {}))


@pytest.mark.parametrize(
    "action",
    [
        {"name": "refund", "arguments": {"order": 7}},
        {"name": "refund", "kwargs": {"order": 7}},
        {"function": {"name": "refund", "arguments": '{"order": 7}'}},
    ],
)
def test_expected_actions_are_read_in_each_spelling(action):
    episodes = load({"columns": {"expected_actions": "gold"}}, gold=[action])
    assert episodes.trajectory("a/t/1").expected_actions == [
        {"name": "refund", "arguments": {"order": 7}, "compare": None}
    ]


def test_no_expected_action_is_not_the_same_as_unknown():
    assert load(expected_actions=[]).trajectory("a/t/1").expected_actions == []
    assert load().trajectory("a/t/1").expected_actions is None
    assert load(expected_actions=[{"name": "refund"}, 3]).trajectory("a/t/1").expected_actions is None


def test_checks_are_read_and_a_count_under_the_name_stays_a_column():
    checks = [{"name": "test_sum", "passed": "fail", "kind": "test"}, {"name": "polite", "passed": 1.0}]
    assert [(c["passed"], c["kind"]) for c in load(checks=checks).trajectory("a/t/1").checks] == [
        (False, "test"),
        (True, "assertion"),
    ]
    assert load(checks=3).outcomes["checks"].tolist() == [3]
