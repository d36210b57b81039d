import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lhc_core as lhc
from lhc_core.analysis.reliability.alarms import alarms, calibrate_theta, detector_power
from lhc_core.analysis.reliability.rates import MissingInput
from lhc_core.stats.detectors import LoopDetector, MeltdownDetector
from tests.support.episodes import call, episode, load, say


def onset(names, **options):
    detector = MeltdownDetector(**options)
    for name in names:
        detector.update(name)
    return detector.onset


def calling(names, **fields):
    return episode(*(call(name, {"n": n}) for n, name in enumerate(names)), **fields)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("aaaaaaabcd", 10),  # 1.92 bits, up from 0
        ("aaaaabcde", None),  # the earlier window is not full
        ("aaaaaaabbc" + "c", None),  # three tools reach at most 1.52 bits
        ("abcdeabcde", None),  # high, but no rise
        ("aabcd" + "dcbba", None),  # the same entropy from other counts is no rise either
        ("a" * 40, None),
    ],
)
def test_mop_by_hand(names, expected):
    assert onset(names) == expected


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("abcde", min_size=8, max_size=25), st.sampled_from([0.0, 0.3]))
def test_streaming_mop_agrees_with_the_definition(names, delta):
    def entropy(end):
        return stats.entropy([names[end - 5 : end].count(name) for name in "abcde"], base=2)

    ends = (t for t in range(10, len(names) + 1) if entropy(t) > 1.711 and entropy(t) - entropy(t - 5) > delta + 1e-9)
    assert onset(names, delta=delta) == next(ends, None)


def test_the_loop_rule_needs_three_in_six_and_reads_arguments_as_json():
    detector = LoopDetector()
    assert [detector.update(name) for name in "abacdeaxaa"] == [False] * 9 + [True]
    detector.reset()
    spellings = ['{"a": 1, "b": 2}', '{"a": 1, "b": 3}', {"b": 2, "a": 1}, "{broken", '{"b":2,"a":1}']
    assert [detector.update("x", arguments) for arguments in spellings] == [False] * 4 + [True]
    assert detector.onset == 5


@pytest.mark.parametrize("options", [{"window": 1}, {"theta": math.nan}, {"delta": "big"}])
def test_bad_settings_are_refused(options):
    with pytest.raises(lhc.LhcError, match=next(iter(options))):
        MeltdownDetector(**options)


def test_an_onset_is_reported_as_a_step_and_not_as_a_call():
    found = alarms(load([episode(say("Thinking."), call("x"), call("x"), say("Hm."), call("x"))]))
    assert found.loc[0, "loop_step"] == 5


def test_theta_is_calibrated_on_long_successes_only():
    calm = [calling("aaaaaaabbc", task=n, success=True) for n in range(9)]
    others = [
        calling("aaaaaaabcd", task="x", success=True),
        calling("aaaaaabcde"),
        calling("a", task="y", success=True),
    ]
    found = alarms(load(calm + others))
    assert calibrate_theta(found, false_alarms=0.1) == pytest.approx(1.522, abs=1e-3)
    theta = calibrate_theta(found, false_alarms=0)
    assert list(alarms(load(calm + others), theta=theta).dropna(subset="mop_step")["success"]) == [False]
    with pytest.raises(MissingInput, match=r"too few tasks \(1\)"):
        calibrate_theta(alarms(load(others)))


def test_a_detector_that_only_sees_length_gains_nothing_over_it():
    def mop(failing, succeeding):
        records = [calling(failing, task=n) for n in range(20)]
        records += [calling(succeeding, task=n, trial=2, success=True) for n in range(20)]
        return detector_power(alarms(load(records))).set_index("detector")

    by_length = mop("aaaaaaabcd", "abcd")
    assert by_length.loc["MOP", ["power", "length_only", "gain", "note"]].tolist() == [1, 1, 0, "no gain shown"]
    assert by_length.loc["loop rule", "note"] == "never fired"
    truly = mop("aaaaaaabcd", "a" * 10)
    assert truly.loc["MOP", ["power", "length_only", "gain", "note"]].tolist() == [1, 0, 1, "beats length"]
    assert truly.loc["MOP, calibrated", ["caught", "false_alarms"]].tolist() == [1, 0]
