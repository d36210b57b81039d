import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import lhc_core as lhc
from lhc_core.stats.sequential import look_levels
from tests.support import notebooks
from tests.support.endpoint import Raw
from tests.support.errors import refused
from tests.support.studies import make_study, peg, right

RULE = {"candidate": "tuned", "base": "base", "gain": 0.2}


def study_of(endpoint, tuned, base, tasks=64, **changes):
    """Each arm is right where its function of the task's number is true."""
    knows = {"tuned": tuned, "base": base}
    endpoint.script = lambda r: right(r) if knows[r["model"]](int(peg(r)) - 100) else "No idea."
    arms = {name: endpoint.arm(name) for name in knows}
    return make_study(endpoint, tasks, trials=1, arms=arms, stopping=RULE) | changes


def test_each_look_spends_its_share_of_the_error():
    sizes = np.array([32, 64, 96, 128])
    bounds = stats.norm.ppf((1 + np.array(look_levels(tuple(sizes)))) / 2)
    assert bounds == pytest.approx([2.95, 2.55, 2.30, 2.09], abs=0.011)
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    assert stats.multivariate_normal(cov=correlation).cdf(bounds) == pytest.approx(0.975, abs=2e-4)


def test_a_clear_gain_stops_at_the_first_look_and_stays_stopped(endpoint):
    study = study_of(endpoint, lambda n: n % 8, lambda n: n % 8 == 1)
    assert lhc.dry_run(study, out="out")["calls"].iloc[-1] == 128
    run = lhc.sweep(study, out="out")
    assert len(endpoint.requests) == len(run.responses) == 32
    assert run.missing.empty
    assert run.sources[0].looks["sizes"] == [16, 32, 48, 64]
    assert set(run.responses["task"]) != {f"t{n}" for n in range(16)}

    assert lhc.dry_run(study, out="out")["calls"].iloc[-1] == 0
    assert len(lhc.sweep(study, out="out").responses) == len(endpoint.requests) == 32
    for change in ({"limit": 48}, {"trials": 2}, {"stopping": RULE | {"looks": 8}}):
        with refused("stopping"):
            lhc.sweep(study | change, out="out")


def test_every_comparison_of_a_stopped_run_has_the_interval_of_its_look(endpoint):
    study = study_of(endpoint, lambda n: n % 8, lambda n: n % 8 == 1)
    run = lhc.sweep(study, out="out")
    plain = lhc.sweep(study | {"stopping": None, "tasks": list(run.responses["task"].unique())}, out="plain")
    level = look_levels((16, 32, 48, 64))[0]
    expected = lhc.compare(plain, "tuned", "base", metric="correctness", level=level)
    assert expected.low < lhc.compare(plain, "tuned", "base", metric="correctness").low - 0.05
    found = lhc.compare(run, "tuned", "base", metric="correctness")
    assert (found.low, found.high, found.level, found.verdict) == (expected.low, expected.high, 0.95, "better")
    assert "look 1 of the 4" in found.sentence
    assert lhc.sweep_summary(run).comparison.low == expected.low
    assert lhc.compare(lhc.load_episodes("out"), "tuned", "base", metric="correctness").low == expected.low
    assert lhc.decide(run, "accuracy").gates.set_index("gate")["value"]["beyond_noise"] == pytest.approx(expected.low)
    assert lhc.rejudge(run, "rules", repeat=1, out="copy").sources[0].looks == run.sources[0].looks


def test_equal_arms_stop_for_futility_and_a_smaller_gain_goes_on(endpoint, capsys):
    study = study_of(endpoint, lambda n: n % 2, lambda n: n % 2)
    assert len(lhc.sweep(study, out="out").responses) == 32
    assert "ruled out" in capsys.readouterr().err
    assert len(lhc.sweep(study | {"stopping": RULE | {"gain": 0.1}}, out="out").responses) == 64


def test_a_run_cut_short_resumes_within_its_look(endpoint):
    study = study_of(endpoint, lambda n: True, lambda n: False, concurrency=1)
    with pytest.warns(lhc.LhcWarning):
        run = lhc.sweep(study | {"budget": {"calls": 20}}, out="out")
    assert len(run.responses) + len(run.missing) == 32
    assert len(run.missing)
    assert len(lhc.sweep(study, out="out").responses) == len(endpoint.requests) == 32


def test_non_answers_do_not_settle_a_look(endpoint):
    study = study_of(endpoint, lambda n: True, lambda n: n % 2, tasks=40, stopping=RULE | {"looks": 2})
    script = endpoint.script  # tuned fails just where base is right, so the scored pairs all favour it
    endpoint.script = lambda r: (
        Raw(400) if r["model"] == "tuned" and int(peg(r)) % 2 and len(endpoint.requests) > 2 else script(r)
    )
    with pytest.warns(lhc.LhcWarning):
        assert len(lhc.sweep(study, out="out").responses) == 80


def test_looks_cannot_be_planned_afterwards(endpoint):
    study = study_of(endpoint, bool, bool, tasks=8)
    lhc.sweep(study | {"stopping": None}, out="out")
    with refused("stopping"):
        lhc.sweep(study, out="out")
    for rule in ({"candidate": "tunde"}, {"candidate": "base"}, {"gain": 10}):
        with pytest.raises(lhc.LhcError, match="stopping"):
            lhc.dry_run(study | {"stopping": RULE | rule})


def test_a_locked_run_that_stops_at_a_planned_look_is_confirmatory(endpoint):
    Path("study.yaml").write_text(json.dumps(study_of(endpoint, lambda n: n % 8, lambda n: n % 8 == 1)))
    assert notebooks.lhc("lock").exit_code == 0
    verdict = lhc.decide(lhc.sweep("study.yaml", progress=False))
    assert (verdict.action, verdict.exploratory_reasons, verdict.comparison.n) == ("ship", (), 16)
    assert verdict.gates["value"].iloc[1] == verdict.comparison.low
