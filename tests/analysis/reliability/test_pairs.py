"""The reliability report's paired differences are those of `lhc.compare`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.analysis.reliability.pairs import paired_effects
from lhc_core.analysis.result import Result
from lhc_core.store.jsonl import writing
from tests.support.episodes import load, trials

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")


def assert_as_compare(data, figures, verdict, a, b, metric="correctness", **chosen):
    expected = lhc.compare(data, a, b, metric=metric, **chosen)
    assert (*figures, verdict) == (expected.delta, expected.low, expected.high, expected.verdict)


def overall(data, **options):
    row = lhc.reliability_report(data, **options).tables["paired effect"].iloc[0]
    assert_as_compare(data, row[["estimate", "low", "high"]], row["verdict"], row["arm"], row["other"])
    return row


def alike(data):
    """The same, recorded as having been served in one way."""
    serving = {"provider": "local", "backend": "mlx", "system_prefix": None, "sampling": {}, "server": {}}
    return replace(data, arms={arm: {"model": arm, **serving} for arm in data.identities})


def two_arms(tasks, old, new, **fields):
    return [
        r
        for arm, text in (("old", old), ("new", new))
        for n in range(tasks)
        for r in trials(n, text, arm=arm, **fields)
    ]


@pytest.mark.parametrize(("tasks", "better"), [(5, False), (12, True)])
def test_five_tasks_are_inconclusive_however_they_are_loaded(tasks, better):
    rows = [
        (arm, f"t{n}", int(arm == "new" and (n > 0 or trial > 1)), trial)
        for arm in ("old", "new")
        for n in range(tasks)
        for trial in (1, 2, 3, 4)
    ]
    pd.DataFrame(rows, columns=["arm", "task", "correctness", "trial"]).assign(
        success=lambda t: t["correctness"]
    ).to_csv("t.csv", index=False)
    for data in (lhc.load("t.csv"), load("t.csv")):
        row = overall(alike(data), compare=["new", "old"])
        assert row["low"] > 0
        assert row["verdict"] == ("better" if better else "inconclusive")
        assert overall(data, compare=["new", "old"])["verdict"] == ("confounded" if better else "inconclusive")


def test_failures_that_are_logged_as_errors_do_not_make_an_equal_agent_better():
    rng, verdicts, excluded_zero = np.random.default_rng(0), [], 0
    for _ in range(12):
        rates, records = rng.uniform(0.2, 0.8, 40), []
        for arm, lost in {"honest": 0, "lossy": 0.5}.items():
            for task, rate in enumerate(rates):
                results = np.where(rng.random(4) < rate, "1", np.where(rng.random(4) < lost, "e", "0"))
                records += trials(task, results, arm=arm)
        row = paired_effects(episodes := alike(load(records))).iloc[0]
        assert_as_compare(episodes, row[["estimate", "low", "high"]], row["verdict"], "lossy", "honest")
        verdicts.append(row["verdict"])
        excluded_zero += row["low"] > 0
    assert excluded_zero >= 5
    assert "better" not in verdicts


def test_equivalence_is_claimed_as_compare_claims_it():
    assert overall(alike(load(two_arms(120, "10", "01"))))["verdict"] == "equivalent"


@pytest.mark.parametrize(("temperature", "verdict"), [(0.7, "better"), (0, "confounded")])
def test_a_scaffold_is_what_is_compared_and_a_temperature_is_a_confound(temperature, verdict):
    with writing("run", kind="episodes") as writer:
        for arm, (results, sampled) in {"react": ("10", 0.7), "notes": ("11", temperature)}.items():
            identity = {"model": "m", "scaffold": arm, "provider": "local", "sampling": {"temperature": sampled}}
            writer.append("arms", {"name": arm, "identity": identity})
            for record in (r for n in range(30) for r in trials(n, results, arm=arm, model="m", scaffold=arm)):
                writer.append("episodes", record)
    row = overall(episodes := load("run"))
    assert row[["arm", "other", "verdict"]].tolist() == ["notes", "react", verdict]
    assert row["note"].startswith("better") and ("confounded" in row["note"]) == (verdict == "confounded")
    assert (lhc.reliability_report(episodes).card.trust == "no") == (verdict == "confounded")


@pytest.mark.parametrize(("failure", "verdict"), [("0", "inverted"), ("e", "inconclusive")])
def test_every_bucket_and_inversion_is_a_comparison_of_its_tasks(failure, verdict):
    records, tasks = [], {"all": None, "short": [], "long": []}
    for n in range(60):
        bucket = "short" if n % 3 else "long"
        tasks[bucket].append(f"t{n}")
        won, lost = "11" if n % 7 else "10", "00" if n % 5 else "01"
        results = (won, lost) if bucket == "short" else (lost, won if failure == "0" else "1eeeeeeeee")
        for arm, text in zip(("sprinter", "walker"), results, strict=True):
            records += trials(f"t{n}", text, arm=arm, bucket=bucket, cluster=n // 2, gds=text.count("1") / 2)
    tables = lhc.reliability_report(episodes := alike(load(records))).tables
    assert len(tables["paired effect"]) == 6
    for row in tables["paired effect"].itertuples():
        metric, figures = {"pass@1": "correctness", "gds": "gds"}[row.metric], (row.estimate, row.low, row.high)
        assert_as_compare(episodes, figures, row.verdict, row.arm, row.other, metric, task=tasks[row.bucket])
    [row] = tables["rank inversions"].to_dict("records")
    for side, bucket in {"lead": "short", "lag": "long"}.items():
        figures = [row[side + end] for end in ("", "_low", "_high")]
        assert_as_compare(episodes, figures, row[f"{side}_verdict"], "sprinter", "walker", task=tasks[bucket])
    assert row["verdict"] == verdict


@pytest.fixture
def gapped():
    """Every answer is right with no gap. After one, `base` is right in one trial of two."""
    rows = [
        {
            "arm": arm,
            "task": f"t{n}",
            "gap": gap,
            "trial": trial,
            "correct": int(gap == "none" or arm == "tuned" or trial == 1),
        }
        for arm in ("base", "tuned")
        for gap in ("none", "current")
        for n in range(12)
        for trial in (1, 2)
    ]
    pd.DataFrame(rows).to_csv(Path("run.csv"), index=False)
    return alike(lhc.load("run.csv"))


def test_the_gaps_of_a_run_are_never_pooled_as_repeats(gapped):
    table = lhc.pass_hat_k(gapped, k=2).set_index(["arm", "gap"])["estimate"].to_dict()
    assert table == {("base", "none"): 1, ("base", "current"): 0, ("tuned", "none"): 1, ("tuned", "current"): 1}
    assert set(lhc.pass_at_k(gapped, k=2)["estimate"]) == {1}
    with pytest.raises(lhc.LhcError, match="no task has more than 2"):
        lhc.pass_hat_k(gapped, k=3)
    report = lhc.reliability_report(gapped)
    assert all(set(table["gap"]) == {"none", "current"} for table in report.tables.values())
    assert (report.gap, set(report.table["arm"])) == ("current", {"base", "tuned"})
    for row in report.tables["paired effect"].itertuples():
        assert_as_compare(gapped, (row.estimate, row.low, row.high), row.verdict, "tuned", "base", gap=row.gap)


def test_one_gap_of_an_arm_can_be_compared_with_another(gapped):
    report = lhc.reliability_report(gapped, compare=["base (gap current)", "base (gap none)"])
    assert report.tables["paired effect"]["estimate"].tolist() == [-0.5]


@pytest.mark.parametrize(
    ("records", "trust"),
    [(two_arms(30, "100", "110"), "yes"), (two_arms(3, "10", "11"), "no"), (trials("t", "ee"), "no")],
)
def test_the_report_is_a_result(records, trust):
    report = lhc.reliability_report(episodes := load(records))
    assert isinstance(report, Result)
    assert (report.card.trust, len(report.card.headline.split()) < 15) == (trust, True)
    pd.testing.assert_frame_equal(report.findings, lhc.audit(episodes))
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["tables"].keys() == report.tables.keys()
    if trust == "yes":
        assert report.card.interval[:3] == tuple(lhc.pass_hat_k(episodes).loc[1, ["estimate", "low", "high"]])
        assert report.table["metric"].tolist() == ["pass@1"] * 2 + ["pass^3"] * 2


def test_a_table_gives_one_report_as_a_run_and_as_episodes():
    rng = np.random.default_rng(0)
    rows = [
        {"arm": arm, "task": n, "trial": trial, "cluster": n // 4, "minutes": (2, 60)[n % 2], "level": "hard"}
        | {"success": int(rng.random() < 0.8 - 0.4 * (n % 2))}
        for arm in "ab"
        for n in range(40)
        for trial in (1, 2)
    ]
    pd.DataFrame(rows).to_csv("t.csv", index=False)
    of_run, of_episodes = (lhc.reliability_report(read("t.csv")).tables for read in (lhc.load, load))
    assert {"rdc", "vaf", "paired effect"} <= of_episodes.keys()
    for name, table in of_episodes.items():
        pd.testing.assert_frame_equal(of_run[name], table)


def test_gaps_that_are_numbers_or_have_other_tasks_are_kept_apart_too():
    short = [record | {"minutes": 2 + 58 * (record["task"] % 2)} for record in two_arms(8, "11", "11", gap=0)]
    long = [record | {"task": f"u{record['task']}"} for record in two_arms(8, "00", "10", gap=4000)]
    report = lhc.reliability_report(load(long + short))
    assert report.tables["paired effect"].query("bucket == 'all'")["estimate"].tolist() == [0.5, 0]
    assert (report.card.interval.estimate, "+50.0 pp" in report.sentence) == (0.5, True)
