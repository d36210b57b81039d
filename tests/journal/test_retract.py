import shutil
import warnings
from pathlib import Path

import pytest

import lhc_core
from lhc_core.journal.entry import own_files
from lhc_core.store import entries
from lhc_core.store.jsonl import writing
from tests.support.notebooks import assert_verifies, lhc

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


def said_on_loading(path):
    with warnings.catch_warnings(record=True, action="always") as caught:
        lhc_core.load(path)
    return [str(warning.message) for warning in caught if "RETRACTED" in str(warning.message)]


def analyse(path):
    entry = lhc_core.open_entry("look")
    entry.compute("audit", lhc_core.audit, entry.load(path))
    entry.seal()
    return entry.folder


def test_a_retracted_sweep_is_announced_wherever_it_appears(swept, decided, table, tmp_path_factory):
    successor, before = analyse(table("rerun.csv")), own_files(swept)
    result = lhc("retract", swept, "--reason", "served differently", "--successor", successor)
    assert result.exit_code == 0 and own_files(swept) == before

    said = f"served differently. Its successor is {entries.label(successor)}."
    assert said_on_loading("results/a") == [f"RETRACTED: results/a: {said}"]
    assert repr(lhc_core.load("results/a")).startswith("RETRACTED")
    for command in ("verify", swept), ("verify", decided), ("pack", decided, "--dry-run"):
        result = lhc(*command)
        assert result.exit_code == 0 and result.output.startswith("RETRACTED") and said in result.output.splitlines()[0]
    assert Path("journal/index.md").read_text().count("| RETRACTED |") == 2
    assert "RETRACTED" not in lhc("verify", successor).output

    moved = shutil.copytree("results/a", tmp_path_factory.mktemp("colleague") / "a")
    shutil.rmtree("journal")
    assert said_on_loading(moved) == [f"RETRACTED: a: {said}"]


def test_a_retracted_analysis_does_not_withdraw_its_data(swept, decided):
    lhc("retract", decided, "--reason", "wrong base")
    (said,) = said_on_loading("results/a")
    assert said.startswith(f"RETRACTED: an analysis of results/a ({entries.label(decided)}): wrong base.")
    assert lhc("verify", decided).output.startswith(f"RETRACTED: {entries.label(decided)}: wrong base.")
    assert "RETRACTED" not in lhc("verify", swept).output
    assert_verifies(analyse("results/a"))


@pytest.mark.parametrize(("scope", "start"), [("run", ["RETRACTED: results/a"]), ("entry", [])])
def test_the_scope_can_be_chosen(decided, scope, start):
    lhc("retract", decided, "--reason", "wrong base", "--scope", scope)
    assert [said[:20] for said in said_on_loading("results/a")] == start
    assert lhc("verify", decided).output.startswith("RETRACTED")


def test_imported_data_is_recognised_after_a_rename_and_is_not_written_to(table):
    before = table("scores.csv").read_bytes()
    first = analyse("scores.csv")
    lhc("retract", first, "--reason", "scored by the wrong judge", "--scope", "run")
    shutil.copy("scores.csv", "renamed.csv")
    assert said_on_loading("renamed.csv") == ["RETRACTED: renamed.csv: scored by the wrong judge. It has no successor."]
    assert said_on_loading(table("other.csv", shift=1)) == []
    assert Path("scores.csv").read_bytes() == before
    assert_verifies(first)  # its audit is recomputed without the retraction
    assert_verifies(analyse("scores.csv"))  # and this one's with it


def test_deleting_the_mark_from_the_run_is_caught(swept):
    lhc("retract", swept, "--reason", "served differently")
    Path("results/a/retractions.jsonl").unlink()
    result = lhc("verify")
    assert result.exit_code == 1 and "results/a/retractions.jsonl: is missing" in result.output


def test_a_busy_run_leaves_no_half_made_retraction(swept):
    with writing("results/a", kind=None):
        result = lhc("retract", swept, "--reason", "served differently")
    assert result.exit_code == 1 and "another process is writing" in result.output
    assert entries.entries("retraction") == []


def test_a_successor_can_be_named_later_and_nonsense_is_refused(table):
    first, second = analyse(table("a.csv")), analyse(table("b.csv", shift=1))
    assert "--reason: is empty" in lhc("retract", first, "--reason", " ").output
    assert "is itself retracted" in lhc("retract", first, "--reason", "x", "--successor", first).output
    assert "is not an entry" in lhc("retract", first, "--reason", "x", "--successor", "nothing").output
    assert entries.entries("retraction") == []
    lhc("retract", first, "--reason", "too few tasks")
    assert "already retracted" in lhc("retract", first, "--reason", "again").output
    lhc("retract", first, "--reason", "too few tasks", "--successor", second)
    assert f"Its successor is {entries.label(second)}" in lhc("verify", first).output.splitlines()[0]


def test_a_note_is_a_new_entry_listed_newest_first_and_beside_its_subject(table):
    folder = analyse(table("scores.csv"))
    before = own_files(folder)
    assert lhc("note", "Trial 2 ran during an outage.", "--about", folder.name).exit_code == 0
    listing = lhc("journal").output
    assert listing.index("-note-") < listing.index("-look-") and "Later note: Trial 2 ran during" in listing
    assert own_files(folder) == before and lhc("verify").exit_code == 0
