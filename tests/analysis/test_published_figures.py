"""LHC v0.2's published results (Hugo Nogueira), and figures computed from them, as `load` and `compare` give them."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import lhc_core as lhc
from benchmarks.interval_coverage import measure, published_pairs
from lhc_core.analysis.ranking import beats_all, ranks
from lhc_core.stats.power import tasks_needed

EMBER, RERUN = "ember-v015-iter900@sweep", "ember-v015-iter900@diagnostic-ember-rerun"
LLAMA, MINISTRAL, QWEN, LOCAL = "llama-31-8b", "ministral-8b", "qwen3-8b", "qwen3-8b-local"
PARSER = "deterministic-baseline"


@pytest.fixture(scope="module")
def run(published):
    with pytest.warns(lhc.LhcWarning, match="kept apart"):
        return lhc.load(published)


def near(*values, within=0.0006):
    return pytest.approx(values, abs=within)


def test_the_tree_holds_seven_arms_and_two_of_them_are_ember(run):
    sizes = run.scores["arm"].value_counts().to_dict()
    assert sizes == {EMBER: 288, LLAMA: 288, MINISTRAL: 288, QWEN: 288, RERUN: 144, LOCAL: 144, PARSER: 8}
    assert run.arms[PARSER]["backend"] == "parser"
    assert len(run.notes) == 1
    assert set(run.scores["trial"]) == {1, 2, 3}
    assert sum(len(source.files) for source in run.sources) == 61
    with pytest.raises(lhc.LhcError, match=f"{RERUN}, {EMBER}"):
        lhc.compare(run, "ember-v015-iter900", QWEN)


def test_means_on_the_current_gap(run):
    means = lhc.leaderboard(run, gap="current").set_index("arm")["mean"]
    assert tuple(means[[EMBER, LLAMA, MINISTRAL, QWEN]]) == near(1.125, 1.181, 1.319, 1.375)


def test_the_retracted_difference_is_reproduced_and_called_confounded(run):
    result = lhc.compare(run, EMBER, QWEN, gap="current", interval="percentile")
    assert result.delta == pytest.approx(-0.25)
    assert (result.low, result.high) == near(-0.458, -0.056, within=0.02)
    assert result.verdict == "confounded"
    assert "confounded" in result.sentence


@pytest.mark.parametrize(
    ("gap", "point", "ends"),
    [("current", (1.222, 1.181, 0.042), (-0.139, 0.222)), ("neutral", (1.319, 1.333, -0.014), (-0.139, 0.111))],
)
def test_the_matched_comparison(run, gap, point, ends):
    result = lhc.compare(run, RERUN, LOCAL, gap=gap, interval="percentile")
    assert (result.mean_a, result.mean_b, result.delta) == near(*point)
    assert (result.low, result.high) == near(*ends, within=0.02)
    assert result.verdict == "not_measurably_different"
    assert "confounded" not in result.sentence


def test_the_task_and_trial_bootstrap_is_wider_than_the_published_one(run):
    tasks, both = (lhc.compare(run, RERUN, LOCAL, gap="current", interval=i) for i in ("percentile", "task_trial"))
    assert both.low < tasks.low < tasks.high < both.high


def test_ember_against_the_first_local_trial(run):
    later = (run.responses["arm"] == LOCAL) & (run.responses["trial"] > 1)
    result = lhc.compare(replace(run, responses=run.responses[~later]), EMBER, LOCAL, gap="current")
    assert (result.delta,) == near(-0.042)


def test_the_difference_taken_apart(run):
    steps = [(RERUN, LOCAL), (LOCAL, QWEN), (EMBER, RERUN)]
    assert tuple(lhc.compare(run, a, b, gap="current").delta for a, b in steps) == near(0.042, -0.194, -0.097)


def test_variation_between_trials(run):
    spread = lhc.leaderboard(run, by=["gap", "trial"]).groupby(["arm", "gap"])["mean"].std()
    cells = [(arm, gap) for arm in (RERUN, LOCAL) for gap in ("current", "neutral")]
    assert tuple(spread[cells]) == near(0.087, 0.064, 0.024, 0.125)
    varies = run.scores.query("gap == 'current'").groupby(["arm", "task"])["score"].nunique() > 1
    assert (varies[RERUN].sum(), varies[LOCAL].sum()) == (6, 6)


def test_power(run):
    result = lhc.compare(run, RERUN, LOCAL, gap="current")
    assert (result.detectable,) == near(0.277)
    assert round(result.power(0.2), 2) == 0.52
    assert result.tasks_needed(0.2) == 45
    assert "0.277" in result.sentence


def test_tasks_needed_by_the_other_pairs(run):
    pairs = [values for name, values, _ in published_pairs(run) if name.endswith("current")]
    needed = sorted(tasks_needed(0.2, sd=values.std(ddof=1)) for values in pairs)
    assert (needed[0], needed[-1]) == (35, 113)


def test_facts_about_the_responses(run):
    rows = run.scores[run.scores["arm"] != PARSER]
    right = rows.groupby("task")["correctness"].mean()
    assert list(right.index[right == 0]) == ["commitment_v2_007"]
    assert (right == 1).sum() == 6
    assert list(rows.loc[rows["response"].map(len) >= 58_000, "arm"]) == [MINISTRAL] * 4
    wrong = rows[rows["correctness"] == 0]
    assert (len(wrong), wrong["score"].sum()) == (224, 104)


def test_the_parser_tops_two_tasks_and_still_does_not_beat_every_arm(run):
    means = lhc.leaderboard(run, by="task").set_index(["task", "arm"])["mean"]
    order = [LLAMA, MINISTRAL, QWEN, EMBER, PARSER]
    assert tuple(means["resumption_v2_004"][order]) == near(1.92, 1.67, 1.50, 1.25, 2, within=0.005)
    assert tuple(means["resumption_v2_008"][order]) == near(1.17, 1.92, 1.50, 1.00, 2, within=0.005)
    overall = beats_all(run, PARSER, rivals=order)
    assert set(overall.table["mean"]) == {0.75}
    assert (overall.table["delta"] < 0).all()
    chosen = beats_all(run, PARSER, rivals=order, task=["resumption_v2_004", "resumption_v2_008"])
    assert not overall.beats_all
    assert not chosen.beats_all


def test_the_published_ranking_is_not_settled(run):
    table = ranks(run, arms=[EMBER, LLAMA, MINISTRAL, QWEN], gap="current")
    assert list(table["arm"]) == [QWEN, MINISTRAL, LLAMA, EMBER]
    assert set(zip(table["best_rank"], table["worst_rank"], strict=True)) == {(1, 4)}


@pytest.mark.parametrize("n", [8, 24, 48])
def test_the_default_interval_holds_its_coverage_on_every_pair_and_gap(run, n):
    found = [measure(population, n, 1000) for population in published_pairs(run)]
    coverage = [case["coverage"] for case in found]
    assert len(found) == 42
    assert np.mean(coverage) >= 0.94
    assert min(coverage) >= 0.90
    assert n < 48 or max(case["width"] for case in found) <= 1.15


@pytest.mark.parametrize(("n", "draws", "percentile", "student"), [(8, 8000, 0.79, 0.96), (24, 1000, 0.925, 0.95)])
def test_the_percentile_bootstrap_undercovers(run, monkeypatch, n, draws, percentile, student):
    monkeypatch.setattr("lhc_core.stats.intervals.RESAMPLES", 1000)
    matched = next(case for case in published_pairs(run) if case[0] == f"{RERUN} - {LOCAL}, current")
    # Where every task ties, both textbook methods have zero width and miss; ours fall back on the default.
    tied = np.isclose(matched[1], 0).mean() ** n
    assert measure(matched, n, draws, "percentile")["coverage"] - tied == pytest.approx(percentile, abs=0.025)
    assert measure(matched, n, 4000, "t")["coverage"] - tied == pytest.approx(student, abs=0.015)


def test_prompts_and_rubrics_are_attached(run, reference):
    with warnings.catch_warnings(action="error"):
        run = lhc.load(run, suite=reference / "lhc-v0.2" / "tasks")
    assert len(run.prompts) == 24 * 4
    for row in run.responses.drop_duplicates("prompt").itertuples():
        messages, task = run.prompts[row.prompt], run.tasks[row.task]
        assert messages[: row.gap_start] + messages[row.gap_end :] == [t.model_dump() for t in task.setup + task.probe]


def test_the_old_scorecards_are_three_trials_of_excerpts(reference):
    run = lhc.load(reference / "lhc-v0.1" / "scorecards")
    assert list(run.arms) == ["sonnet-target"]
    assert run.scores.groupby("trial").size().to_dict() == {1: 12, 2: 12, 3: 12}
    assert run.responses["excerpt"].sum() == 29
    assert run.scores.query("trial == 1")["score"].mean() == 1.5
