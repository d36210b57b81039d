"""Every way to ask "is a better than b?" gives one difference, interval and verdict, on a run and on episodes."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import lhc_core as lhc
from lhc_core.analysis.decomposition import decompose, reruns_of
from lhc_core.cli import main
from lhc_core.store.episodes import as_episodes
from tests.support.scored import SERVED_ALIKE, write_table

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
FACTS = {arm: {"model": arm, **SERVED_ALIKE} for arm in ("new", "old")}
PLAN = {
    "roles": {"candidate": "new", "base": "old"},
    "gates": {
        measure: {"measure": measure, "of": "candidate", "minus": "base", "gap": "each", "above": 0}
        for measure in ("difference", "interval_low", "interval_high")
    },
    "decision": [{"any_fail": ["interval_low"], "action": "wait"}, {"action": "ship"}],
}


def study(tasks, new, old, *, trials=3, per_cluster=1, logged_as_errors=0.0):
    rng = np.random.default_rng(0)
    rows = []
    for arm, rate in {"new": new, "old": old}.items():
        for task, trial in np.ndindex(tasks, trials):
            won = rng.random() < rate
            lost = arm == "new" and not won and rng.random() < logged_as_errors
            cell = {"arm": arm, "task": f"t{task}", "cluster": f"c{task // per_cluster}", "trial": trial + 1}
            rows.append(cell | {"status": "error" if lost else "ok", "success": "" if lost else int(won)})
    return write_table("scores.csv", rows)


STUDIES = {
    "a clear gain": ({"tasks": 30, "new": 0.9, "old": 0.3}, "better"),
    "a clear loss": ({"tasks": 30, "new": 0.3, "old": 0.9}, "worse"),
    "no gain": ({"tasks": 30, "new": 0.5, "old": 0.5}, "not_measurably_different"),
    "five tasks": ({"tasks": 5, "new": 0.85, "old": 0.15, "trials": 20}, "inconclusive"),
    "five clusters": ({"tasks": 40, "new": 0.8, "old": 0.2, "per_cluster": 8}, "inconclusive"),
    "uneven clusters": ({"tasks": 40, "new": 0.9, "old": 0.2, "per_cluster": 3}, "better"),
    "failures logged as errors": ({"tasks": 60, "new": 0.5, "old": 0.5, "logged_as_errors": 0.7}, "inconclusive"),
}


@pytest.mark.parametrize("name", STUDIES)
def test_every_entry_point_gives_the_same_difference_interval_and_verdict(name):
    options, verdict = STUDIES[name]
    path = study(**options)
    run = lhc.load(path, facts=FACTS)
    first = lhc.compare(run, "new", "old")
    figures = pytest.approx((first.delta, first.low, first.high))
    assert first.verdict == verdict

    forms = {"score": run, "success": lhc.load_episodes(path, facts=FACTS), "correctness": as_episodes(run)}
    for own_metric, data in list(forms.items())[: 3 if name == "a clear gain" else 2]:
        for metric in forms if name == "a clear gain" else [own_metric]:
            result = lhc.compare(data, "new", "old", metric=metric)
            assert ((result.delta, result.low, result.high), result.verdict) == (figures, verdict)
        standing = lhc.beats_all(data, "new").table.iloc[0]
        assert (tuple(standing[["delta", "low", "high"]]), standing["verdict"]) == (figures, verdict)
        assert tuple(decompose(data, "new", "old").table.loc[0, ["delta", "low", "high"]]) == figures
        assert lhc.ranks(data).set_index("arm").loc["new", "beats"] == ["old"] * (verdict == "better")
        assert lhc.flips(data, "new", "old", unchanged=True)["delta"].mean() == pytest.approx(first.delta)

        effect = lhc.reliability_report(data, compare=["new", "old"]).tables["paired effect"].iloc[0]
        assert (tuple(effect[["estimate", "low", "high"]]), effect["verdict"]) == (figures, verdict)

        decision = lhc.decide(data, PLAN)
        assert (decision.action == "ship") == (verdict == "better")
        assert decision.comparison.verdict == verdict
        assert verdict == "inconclusive" or tuple(decision.gates["value"]) == figures

        means = lhc.leaderboard(data)[["mean", "low", "high"]].to_numpy()
        assert lhc.pass_hat_k(data)[["estimate", "low", "high"]].to_numpy() == pytest.approx(means)

    Path("facts.yaml").write_text(json.dumps(FACTS))
    printed = CliRunner().invoke(main, ["compare", "new", "old", str(path), "--facts", "facts.yaml", "--json"])
    said = json.loads(printed.stdout)
    assert ((said["delta"], said["low"], said["high"]), said["verdict"]) == (figures, verdict)


def test_copies_of_a_task_in_its_cluster_do_not_narrow_an_interval():
    def table(copies):
        cells = np.ndindex(12, copies)
        rows = [
            {"arm": arm, "task": f"t{task}-{copy}", "cluster": task, "score": int(task % divisor > 0)}
            for task, copy in cells
            for arm, divisor in {"new": 4, "old": 2}.items()
        ]
        return lhc.load(write_table("scores.csv", rows), facts=FACTS)

    once, often = table(1), table(10)
    assert tuple(lhc.compare(often, "new", "old").found) == pytest.approx(tuple(lhc.compare(once, "new", "old").found))
    assert lhc.compare(often, "new", "old").n == 120
    assert lhc.leaderboard(often)["low"].tolist() == pytest.approx(lhc.leaderboard(once)["low"].tolist())


def test_an_unrelated_scale_changes_no_interval():
    path = study(12, 0.6, 0.6)
    other = write_table("other.csv", [{"arm": "third", "task": f"u{n}", "score": 10 * n} for n in range(11)])
    alone = lhc.compare(lhc.load(path), "new", "old")
    whole = decompose(lhc.load(path, other), "new", "old").table.iloc[0]
    assert (whole["low"], whole["high"]) == pytest.approx((alone.low, alone.high))


def test_an_at_sign_in_a_name_is_no_sign_of_a_rerun():
    rows = [{"arm": arm, "task": "t", "score": 1} for arm in ("smol", "smol@v2")]
    run = lhc.load(write_table("scores.csv", rows), facts={"smol": {"model": "m"}, "smol@v2": {"model": "m"}})
    assert reruns_of(run, "smol") == []


@pytest.mark.parametrize("ask", [lhc.compare, decompose, lambda run, a, b: lhc.beats_all(run, a)])
def test_a_result_shows_itself(ask):
    result = ask(lhc.load(study(30, 0.9, 0.3), facts=FACTS), "new", "old")
    assert len(result.card.headline.split()) < 15
    assert result.card.headline in result._repr_html_()
    assert len(result.table) == 1 and json.dumps(result.to_dict())
