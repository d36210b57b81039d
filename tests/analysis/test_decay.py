import json
import math

import numpy as np
import pytest
from scipy import stats

import lhc_core as lhc
from lhc_core.stats.half_life import half_life
from tests.support.errors import refused
from tests.support.studies import make_study, peg, right

LENGTHS = [0, 250, 500, 1000, 2000, 4000]


def swept(endpoint, tasks=24, lengths=LENGTHS, **memories):
    """Each arm is right while the prompt is shorter than `memory(task's number)` tokens."""

    def script(request):
        tokens = sum(len(message["content"]) for message in request["messages"]) / 4
        return right(request) if tokens < memories[request["model"]](int(peg(request)) - 100) else "No idea."

    endpoint.script = script
    arms = {name: endpoint.arm(name) for name in memories}
    return lhc.sweep(make_study(endpoint, tasks, gaps=["current"], gap_tokens=lengths, trials=1, arms=arms), out="out")


def test_a_model_that_forgets_at_a_known_length_has_that_half_life(endpoint):
    spread = np.geomspace(175, 2800, 24)  # whose median is 700
    run = swept(endpoint, tuned=lambda n: 2828, base=lambda n: spread[n], perfect=lambda n: 1e9, lost=lambda n: 0)
    result = lhc.decay(run, "tuned", "base")

    curve = result.table[result.table["arm"] == "tuned"]
    assert dict(zip(curve["gap_tokens"], curve["estimate"], strict=True)) == {n: float(n < 2828) for n in LENGTHS}
    lives = result.half_life.set_index("arm")
    assert list(lives.loc["tuned", ["estimate", "low", "high"]]) == pytest.approx([2828, 2000, 4000], rel=0.001)
    assert lives.loc["base", "estimate"] == pytest.approx(700, rel=0.1)
    assert 350 < lives.loc["base", "low"] < 700 < lives.loc["base", "high"] < 1400
    assert list(lives.loc["perfect", ["estimate", "low", "high"]]) == [math.inf, 4000, math.inf]
    assert lives.loc["lost", ["estimate", "low", "high"]].isna().all()

    assert result.gain.lies_in == "holding_on"
    assert lhc.decay(run, "base", "tuned").card.headline == "The loss of base lies in holding on across the gap"
    assert lhc.decay(run, "perfect", "lost").gain.lies_in == "no_gap"
    assert lhc.decay(run, "base", "lost").gain.lies_in == "no_gap"
    json.dumps(result.to_dict(), allow_nan=False)
    assert "over 4,000" in result._repr_html_()
    assert result.plot().get_xticklabels()[0].get_text() == "no gap"
    assert result.plot(kind="difference")
    with refused("gap"):
        lhc.decay(run, gap="neutral")


def test_without_a_length_of_zero_there_is_a_curve_and_no_half_life(endpoint):
    result = lhc.decay(swept(endpoint, 8, [250, 1000], tuned=lambda n: 500, base=lambda n: 0))
    assert list(result.table["estimate"]) == [1, 0, 0, 0]
    assert result.half_life["estimate"].isna().all()
    assert (result.gain, result.card.trust) == (None, "no")


def test_a_run_without_lengths_gives_a_missing_result(endpoint):
    assert isinstance(lhc.decay(lhc.sweep(make_study(endpoint), out="out")), lhc.Missing)


def test_the_ends_are_where_a_paired_t_test_over_clusters_starts_to_reject():
    rng = np.random.default_rng(0)
    lengths = np.array([0, *(64 * 2 ** np.arange(9))])
    memory = np.repeat(1000 * np.exp(rng.normal(size=24)), 4)[:, None]
    scores = (rng.random((96, 10)) < 0.8 / (1 + (lengths / memory) ** 2)).astype(float)
    found = half_life(lengths, scores, np.repeat(np.arange(24), 4))

    def p_value(length):
        values = [np.interp(np.log(length), np.log(lengths[1:]), row[1:]) - row[0] / 2 for row in scores]
        return stats.ttest_1samp(np.reshape(values, (24, 4)).mean(axis=1), 0).pvalue

    assert [p_value(length) for length in found[:3]] == pytest.approx([1, 0.05, 0.05], abs=0.001)
    assert found.n == 24


def test_a_half_life_below_the_shortest_gap_is_only_bounded():
    assert half_life([0, 1000, 4000], [[1, 0, 0]] * 12, range(12))[1:3] == (0, 1000)
