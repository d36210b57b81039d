"""Curves, break levels and the leaderboard, from a scripted agent, published figures and simulation."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import lhc_core as lhc
from lhc_core.analysis.horizon import break_level, break_levels, horizon_leaderboard, success_by_level
from lhc_core.analysis.horizon_report import lead_line
from tests.support.agents import OracleAgent, agent_study
from tests.support.notebooks import assert_verifies, make_workspace, run_notebook


def frame(curve, *, arm="a", domain="db"):
    """`curve` gives each level's outcomes, in the order of the base tasks."""
    rows = [
        {"arm": arm, "domain": domain, "level": s, "task": f"{n}/{s}", "base_task": n, "success": value}
        for s, values in curve.items()
        for n, value in enumerate(values)
    ]
    return pd.DataFrame(rows)


def row(curve):
    return break_levels(frame(curve)).iloc[0]


def test_the_published_averages_and_break_levels(reference):
    rates = pd.read_csv(reference / "horizon" / "success_by_level.csv")
    published = pd.read_csv(reference / "horizon" / "leaderboard.csv").set_index(["model", "domain"])
    outcomes = rates.rename(columns={"model": "arm", "s": "level", "mean": "success"}).assign(task="all")
    ours = break_levels(outcomes).set_index(["arm", "domain"]).loc[published.index]
    assert len(ours) == 8
    assert (100 * ours["average"]).round().tolist() == published["published_avg_pct"].tolist()
    assert ours["break_level"].tolist() == published["published_break"].tolist()


def test_an_agent_that_errs_at_a_known_rate_gives_the_predicted_curve_and_break(endpoint):
    slip, tasks = 0.12, 100  # an errand is 4 steps, so each level keeps 0.6 of the last: 0.36 at s = 2 is below half
    endpoint.script = OracleAgent(slip)
    episodes = lhc.horizon(agent_study(endpoint, levels=[0, 1, 2, 3], tasks_per_level=tasks), out="out")
    points = success_by_level(episodes)
    predicted = (1 - slip) ** points["h_star"]
    assert points["h_star"].tolist() == [4, 8, 12, 16]
    assert (abs(points["success"] - predicted) < 3 * np.sqrt(predicted * (1 - predicted) / tasks)).all()
    found = break_levels(episodes).iloc[0]
    assert found["break_level"] == break_level(dict(enumerate(predicted))) == 2
    assert found["earliest"] <= 2 <= found["latest"] and found["low"] < predicted.mean() < found["high"]


def test_exactly_half_is_not_a_break():
    assert break_level({0: 0.1 + 0.2, 1: 0.15, 3: 0.14}) == 3


def test_each_kind_of_finding_is_said_plainly():
    ones, zeros = [1] * 30, [0] * 30
    assert row({0: ones, 1: ones, 2: zeros})["finding"] == "breaks at s = 2 (95% range: no other level)"
    assert row({0: ones, 4: ones})["finding"] == "no break observed up to s = 4 (ruled out at 95%)"
    assert (
        row({0: [1, 1], 1: [1, 1]})["finding"] == "no break observed up to s = 1 (one from s = 1 on is not ruled out)"
    )
    assert row({0: [1], 1: [1], 2: [0]})["finding"] == "breaks at s = 2 (95% range: s = 1 to beyond 2)"
    assert row({0: zeros, 1: ones})["finding"] == "undefined, as the lowest level's success is already 0"
    assert row({3: ones})["finding"] == "undefined, as only one level was run"


def test_an_episode_without_an_outcome_is_never_a_zero():
    ones, lost = [1] * 30, [math.nan] * 30
    assert row({0: ones, 1: [1] * 10 + lost[:20]})[["average", "status"]].tolist() == [1, "no_break"]
    holed = row({0: ones, 1: lost, 2: [0] * 30})
    assert holed["status"] == "undefined" and math.isnan(holed["average"])


def test_repeating_a_task_is_not_more_tasks():
    once = frame({0: [1, 1, 0, 1], 1: [0, 1, 0, 0]})
    pd.testing.assert_frame_equal(
        break_levels(once), break_levels(pd.concat([once] * 20).sample(frac=1, random_state=0))
    )


@pytest.mark.parametrize("rates", [(0.9, 0.6, 0.4, 0.2), (0.8, 0.42, 0.41, 0.42)])
def test_the_range_holds_the_true_break(rates):
    rng, truth, held = np.random.default_rng(0), break_level(dict(enumerate(rates))), 0
    for _ in range(30):
        found = row({s: (rng.random(12) < rate).astype(float) for s, rate in enumerate(rates)})
        open_ended = pd.isna(found["latest"])
        held += open_ended if truth is None else found["earliest"] <= truth and (open_ended or truth <= found["latest"])
    assert held >= 27


def test_the_leaderboard_weighs_domains_equally_and_ranks_only_complete_arms():
    def arm(name, db, web):
        return [frame({0: db, 1: db, 2: db}, arm=name), *([frame({0: web}, arm=name, domain="web")] if web else [])]

    half = [0, 1] * 20
    board = horizon_leaderboard(
        pd.concat([*arm("b", half, [0] * 9), *arm("c", [1] * 40, []), *arm("a", [1] * 40, [1] * 9)])
    )
    assert board["arm"].tolist() == ["a", "b", "c"]
    assert board["average"].tolist()[:2] == pytest.approx([1, 0.25]) and math.isnan(board["average"][2])
    assert 0 < board["behind_low"][1] < 0.75 < board["behind_high"][1]
    assert lead_line(board) == "These results do not show that a is ahead of c."


def test_a_lead_that_rests_on_missing_scores_or_unknown_serving_is_not_claimed():
    def board(lost):
        return pd.concat([frame({0: [1] * 20 + [lost] * 20}, arm="a"), frame({0: [0, 1] * 20}, arm="b")])

    assert horizon_leaderboard(board(1))["verdict"].tolist() == ["", "worse"]
    assert horizon_leaderboard(board(math.nan))["verdict"].tolist() == ["", "inconclusive"]
    logged = lhc.load_episodes(board(1).to_dict("records"))
    assert horizon_leaderboard(logged)["verdict"][1] == lhc.compare(logged, "b", "a").verdict == "confounded"


def test_a_run_gives_a_curve_for_each_gap():
    ones, zeros = [1] * 8, [0] * 8
    curves = {"none": {0: ones, 1: ones}, "current": {0: ones, 1: zeros}}
    rows = pd.concat([frame(curve).assign(gap=gap) for gap, curve in curves.items()])
    rows.rename(columns={"base_task": "cluster"}).to_csv("levels.csv", index=False)
    for data in (lhc.load("levels.csv"), lhc.load_episodes("levels.csv")):
        assert break_levels(data).set_index("gap")["status"].to_dict() == {"none": "no_break", "current": "break"}
        assert horizon_leaderboard(data).set_index("gap")["average"].to_dict() == {"none": 1, "current": 0.5}
        assert success_by_level(data).set_index(["gap", "level"])["success"]["current"].tolist() == [1, 0]


def test_a_domain_of_few_tasks_keeps_the_leaderboard_uncertain():
    board = horizon_leaderboard(pd.concat([frame({0: [0, 1] * 200}), frame({0: [1, 1, 1]}, domain="web")]))
    assert board["average"][0] == 0.75 and board["low"][0] < 0.5


def test_episodes_without_levels_are_refused():
    with pytest.raises(lhc.LhcError, match="extension level"):
        break_levels(frame({0: [1]}).drop(columns="level"))
    with pytest.raises(lhc.LhcError, match="load_episodes"):
        break_levels("results/mine")


@pytest.mark.slow
def test_the_notebook_answers_warns_and_verifies(endpoint, workspace):
    make_workspace(workspace)
    endpoint.script = lambda request: OracleAgent(0.1)(request) if request["model"] == "good" else "<b>No $tool$.</b>"
    arms = {"good": endpoint.arm("good"), "mute $x_$": endpoint.arm("mute")}
    study = agent_study(endpoint, ["web", "embodied"], levels=[0, 1, 3], tasks_per_level=4, arms=arms)
    Path("study.yaml").write_text(yaml.safe_dump(study))
    done = run_notebook("horizon", study="study.yaml", out="results/mine")
    assert "undefined" in done.stdout and "not a score" in done.stdout and "stopped with subtasks" in done.html
    assert "never made a well-formed call" in done.stdout and "too few to place a break" in done.stdout
    assert len(done.images) == 4 and str(workspace) not in done.html
    assert_verifies(done.folder)
    assert lhc.pass_hat_k(lhc.load_episodes("results/mine"), k=1)["estimate"].max() > 0


def steady(slip, tasks=40, trials=3, seed=0, levels=5):
    """An agent with one error rate a step, in domains whose steps a level, and guessed minutes a step, differ."""
    rng, rows = np.random.default_rng(seed), []
    for domain, (steps, minutes) in {"db": (1, 3.0), "web": (4, 0.5), "embodied": (8, 0.25), "code": (2, 3.0)}.items():
        for task, level, trial in np.ndindex(tasks, levels, trials):
            length = steps * (level + 1)
            facts = {"domain": domain, "level": level, "oracle_steps": length, "minutes": length * minutes}
            names = {
                "arm": "a",
                "task": f"{domain}/{task}/{level}",
                "base_task": f"{domain}/{task}",
                "trial": trial + 1,
            }
            rows.append({**names, **facts, "model": "m", "success": bool(rng.random() < (1 - slip) ** length)})
    return lhc.load_episodes(rows)


def test_reliability_sees_the_same_fall_as_horizon_and_no_departure_from_independent_errors():
    episodes = steady(0.05)
    report, levels = lhc.reliability_report(episodes), success_by_level(episodes).groupby("level")["success"].mean()
    assert report.length == "oracle_steps" and "a measurable decay" in report.sentence
    assert report.tables["pass@1 by length"]["estimate"].tolist() == pytest.approx(levels.tolist())
    assert set(report.tables["geometric baseline"]["note"]) == {"cannot be told apart"}
    truth = np.mean([0.95 ** (5 * steps) for steps in (1, 4, 8, 2)])
    last = report.tables["geometric baseline"].iloc[-1]
    assert last["baseline_low"] < truth < last["baseline_high"]
    assert lhc.time_horizon(episodes).unit == "actions"
    assert lhc.reliability_report(episodes, length="minutes").buckets[0] == "short"


def test_a_hard_domain_with_high_levels_makes_no_trend_where_no_domain_has_one():
    easy = frame({s: [1] * 18 + [0] * 2 for s in (0, 1, 2)}, domain="web")
    hard = frame({s: [0] * 18 + [1] * 2 for s in (8, 16)})
    rows = pd.concat([easy, hard, frame({40: [0] * 20}, domain="os")])
    rows = rows.assign(task=rows["domain"] + rows["task"], oracle_steps=rows["level"] + 1).drop(columns="base_task")
    report = lhc.reliability_report(lhc.load_episodes(rows.to_dict("records")))
    assert report.buckets == ["lowest level", "2 of 3", "highest level"]
    assert report.tables["rds of pass@1"]["estimate"][0] == pytest.approx(0)
    assert "missing_length" in set(report.findings["code"])


def test_the_fitted_horizon_is_in_actions_and_a_study_of_the_advised_size_narrows_it():
    def fits(tasks):
        return lhc.fitted_horizons(steady(0.06, tasks)).set_index("domain")

    truth, (small, flat) = math.log(0.5) / math.log(0.94), fits(8).loc[["web", "db"]].to_dict("records")
    assert small["low"] < truth < small["high"] and small["tasks_needed"] > small["tasks"] == 8
    large = fits(2 * small["tasks_needed"]).loc["web"]
    assert large["high"] / large["low"] < 1.2**2 and pd.isna(large["tasks_needed"])
    assert large["estimate"] == pytest.approx(truth, rel=0.2)
    assert math.isnan(flat["estimate"]) and flat["reason"]


@pytest.mark.parametrize("ceiling", [1, 0.85])
def test_a_horizon_over_doubling_levels_holds_the_truth_where_one_logistic_curve_does_not(ceiling):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame([(t, s) for t in range(200) for s in (1, 2, 4, 8, 16, 32)], columns=["base_task", "level"])
    rows = rows.assign(arm="a", task=rows.index, oracle_steps=5 * (rows["level"] + 1)).merge(
        pd.DataFrame({"trial": [1, 2, 3]}), how="cross"
    )
    rows["success"] = rng.random(len(rows)) < ceiling * (0.5 / ceiling) ** (rows["oracle_steps"] / 46)
    episodes = lhc.load_episodes(rows)
    found, whole = lhc.fitted_horizons(episodes).iloc[0], lhc.time_horizon(episodes)
    assert whole.table["high"][0] < 46 and found["low"] < 46 < found["high"] < 1.5 * found["low"]
    assert "poor_fit" in set(whole.findings["code"]) and "logistic curve fits a badly" in whole.sentence


def test_the_answer_is_a_table_that_names_the_model_and_marks_what_was_dropped(endpoint):
    endpoint.script = lambda request: OracleAgent(request["model"] != "first-model")(request)
    arms = {"old": endpoint.arm("first-model"), "kept": endpoint.arm("<b>second</b>")}
    first = lhc.horizon(agent_study(endpoint, ["web", "embodied"], levels=[0, 1], arms=arms), out="out")
    assert set(lhc.horizon_report(first).answer["note"]) == {""}
    report = lhc.horizon_report(lhc.horizon(agent_study(endpoint, "web", arms={"kept": arms["kept"]}), out="out"))
    answer = report.answer.set_index(["arm", "domain"])
    assert answer["note"].to_dict() == {
        ("kept", "embodied"): "environment dropped from the study",
        ("kept", "web"): "some tasks dropped from the study",
        ("old", "embodied"): "arm dropped from the study",
        ("old", "web"): "arm dropped from the study",
    }
    assert answer.loc[("old", "web"), ["model", "success"]].tolist() == ["first-model", "100% → 100%"]
    assert "kept" in report.card.headline and "dropped_from_study" in set(report.findings["code"])
    for text in (report.sentence, report._repr_html_(), report._repr_mimebundle_()[0]["text/plain"]):
        assert "first-model" in text and "arm dropped from the study" in text
    assert "<b>second" not in report._repr_html_()
