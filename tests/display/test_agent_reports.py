"""The reports on episodes: their cards, figures and sections, and their place in the journal."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from matplotlib.colors import to_hex

import lhc_core as lhc
from lhc_core.analysis.missing import Missing
from lhc_core.display import style
from tests.support.episodes import call, episode, load, say, trials, write_lines
from tests.support.notebooks import assert_verifies

STUCK = call("open_vent", {"bay": 3}, "Error: vent <b>Quill</b> is jammed")
LOOPS = [episode(call("look"), STUCK, STUCK, STUCK, task=f"loop{n}") for n in range(6)]
SILENT = [episode(say("Done."), task=f"silent{n}") for n in range(2)]


@pytest.fixture(autouse=True)
def no_open_figures():
    yield
    plt.close("all")


def levelled(curve):
    """`curve` gives each level's outcomes, in the order of the base tasks."""
    return load(
        [
            episode(call("look"), task=f"{n}-{level}", base_task=n, level=level, success=bool(success))
            for level, outcomes in curve.items()
            for n, success in enumerate(outcomes)
        ]
    )


@pytest.mark.parametrize(
    ("curve", "headline", "trust"),
    [
        ({0: [1] * 30, 1: [1] * 30, 2: [0] * 30}, "a first breaks at level 2", "yes"),
        ({0: [1] * 30, 1: [1] * 14 + [0] * 16, 2: [0] * 30}, "a first breaks at level 1", "caution"),
        ({0: [1] * 3, 1: [0] * 3}, "a first breaks at level 1", "no"),
        ({0: [1] * 30, 4: [1] * 29 + [0]}, "No break observed for a up to level 4", "yes"),
        ({0: [0] * 30, 1: [0] * 30}, "No break level can be placed for a", "caution"),
    ],
)
def test_the_horizon_card_claims_only_what_the_tasks_support(curve, headline, trust):
    report = lhc.horizon_report(levelled(curve))
    assert (report.card.headline, report.card.trust) == (headline, trust)
    assert report.card.interval.estimate == pytest.approx(sum(sum(v) / len(v) for v in curve.values()) / len(curve))


def test_the_horizon_card_names_an_arm_that_breaks_when_the_leader_does_not():
    rows = [
        episode(call("look"), arm=arm, task=f"{n}-{level}", base_task=n, level=level, success=level < breaks)
        for arm, breaks in (("steady", 9), ("late", 2), ("early", 1))
        for level in range(3)
        for n in range(30)
    ]
    card = lhc.horizon_report(load(rows)).card
    assert card.headline == "No break observed for steady up to level 2; early first breaks at level 1"


def test_a_horizon_report_of_imported_logs_draws_and_shows_all_that_it_can(capsys):
    report = lhc.horizon_report(levelled({0: [1] * 8, 2: [1, 0, 0, 0] * 2}))
    _, ax = plt.subplots()
    assert report.plot(ax) is ax and ax.lines[0].get_xydata().tolist() == [[0, 1], [2, 0.25]]
    assert report.plot(kind="gds") is None
    report.show()
    assert "2/8" in capsys.readouterr().out
    assert json.dumps(report.to_dict(), allow_nan=False)
    for wrong in (lambda: report.plot(kind="curve"), lambda: report.plot(domain="db"), lambda: report.show("all")):
        with pytest.raises(lhc.LhcError):
            wrong()


def test_the_failure_card_keeps_the_unattributed_in_its_share():
    report = lhc.failure_report(load(LOOPS + SILENT))
    assert report.card.headline == "6 of 8 failures went round in a loop on open_vent"
    assert (report.card.interval.estimate, report.card.interval.n, report.card.trust) == (0.75, 8, "caution")
    assert report.to_dict()["statuses"] == {"attributed": 6, "unattributed": 2}
    assert isinstance(report.shares("domain"), Missing) and report.plot(by="domain") is None
    assert "<b>Quill" not in report._repr_html_() and "&lt;b&gt;Quill" in report._repr_html_()


@pytest.mark.parametrize("records", [LOOPS + SILENT, SILENT, trials("x", "11"), trials("x", "10") + trials("y", "01")])
def test_every_section_shows_whatever_the_logs_lack(records, capsys):
    reports = lhc.failure_report(load(records)), lhc.reliability_report(load(records))
    for report in reports:
        report.show()
        assert len(report.card.headline.split()) < 15 and report.card.headline in report._repr_html_()
    shown = capsys.readouterr().out
    assert "Not computed" in shown and "nan" not in shown.split()


def test_reliability_curves_are_the_table_in_the_arms_colour():
    report = lhc.reliability_report(load([record for n in range(8) for record in trials(n, "10" if n else "11")]))
    any_try, every_try = report.plot().lines
    assert any_try.get_ydata().tolist() == [9 / 16, 1]
    assert every_try.get_ydata().tolist() == [9 / 16, 1 / 8]
    assert to_hex(every_try.get_color()) == style.arm_colours(["a"])["a"]


def test_a_sampled_redacted_attribution_and_its_labels_verify():
    write_lines("log.jsonl", LOOPS + SILENT)
    Path("labels.csv").write_text("task,step\n" + "".join(f"loop{n},3\n" for n in range(6)))
    entry = lhc.open_entry("failure_attribution")
    data = entry.load_logs("log.jsonl")
    found = entry.wrote(lhc.attribute(data, sample=5, seed=3, redact=lambda text: text.replace("Quill", "[name]")))
    report = entry.compute("failures", lhc.failure_report, found)
    accuracy = entry.compute("labels", lhc.attribution_accuracy, found, entry.path("labels.csv"))
    blind = lhc.BlindLabels(found, entry.path("blind"))
    assert not entry.compute("blind", lhc.attribution_agreement, found, blind.folder)
    assert not entry.compute("none", lhc.attribution_accuracy, found, entry.optional(None))
    for item in blind.items:
        blind.book.give(item, "one", ("planning error", 4))
    agreement = entry.compute("blind", lhc.attribution_agreement, found, blind.folder)
    entry.seal()
    assert_verifies(entry.folder)
    assert [figure["name"] for figure in entry.record["figures"]] == ["failures", "labels", "blind"]
    assert sum(report.to_dict()["statuses"].values()) == 5 and "Quill" not in json.dumps(entry.record) + str(report)
    assert (accuracy.card.interval.estimate, agreement.card.trust) == (1, "no")
    assert accuracy.plot() and agreement.plot() and accuracy._repr_html_() and agreement._repr_html_()
