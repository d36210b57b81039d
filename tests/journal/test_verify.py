import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import lhc_core
from lhc_core._util.hashing import file_digest
from lhc_core.journal import figures, provenance
from lhc_core.journal.entry import own_files
from lhc_core.journal.figures import differences
from lhc_core.store import entries
from tests.support.notebooks import assert_verifies, lhc
from tests.support.studies import make_study, task, write_task

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


def edit(path, old, new):
    data = Path(path).read_bytes()
    assert old in data
    Path(path).write_bytes(data.replace(old, new, 1))


def forge(folder, change):
    """Edit the record and seal it again, as someone who knows the format would."""
    record = json.loads((folder / "entry.json").read_text())
    change(record)
    (folder / "entry.json").write_text(json.dumps(record))
    (folder / "seal.json").write_text(json.dumps({"format_version": 1, "id": record["id"], "files": own_files(folder)}))


def failure(*arguments):
    result = lhc("verify", *arguments)
    assert result.exit_code == 1, result.output
    return result.output


def test_untouched_entries_verify_and_their_figures_are_recomputed(swept, decided):
    result = lhc("verify")
    assert result.exit_code == 0
    assert "3 figures recomputed" in result.output and "1 figure recomputed" in result.output
    assert "2 entries checked, 0 failed" in result.output


def test_each_kind_of_changed_file_is_named(decided):
    own = entries.label(decided)
    for path, old, new in [
        ("results/a/responses.jsonl", b'"response":"', b'"response":"x'),
        ("results/a/judgements.jsonl", b'"correctness":0', b'"correctness":1'),
        ("results/a/prompts.jsonl", b'"user"', b'"User"'),
        ("results/a/run.json", b'"sweep"', b'"sweep" '),
        ("plan.yaml", b"0.10,", b"0.01,"),
        (f"{own}/inputs/plan.yaml", b"0.10,", b"0.01,"),
        (f"{own}/entry.json", b'"delta": ', b'"delta": 1, "was": '),
        (f"{own}/README.md", b"complete", b"superb"),
        (f"{own}/seal.json", b"{", b"["),
    ]:
        before = Path(path).read_bytes()
        edit(path, old, new)
        assert f"{path}: " in failure(decided)
        Path(path).write_bytes(before)
    assert_verifies(decided)


def test_missing_shortened_and_added_files_are_named(decided):
    Path("plan.yaml").unlink()
    responses = Path("results/a/responses.jsonl")
    responses.write_text("".join(responses.read_text().splitlines(keepends=True)[:-1]))
    (decided / "extra.html").write_text("forged")
    output = failure(decided)
    assert "plan.yaml: is missing" in output and "responses.jsonl: was cut short" in output
    assert "extra.html: was added after sealing" in output


def test_removing_the_seal_is_not_a_way_out(swept):
    (swept / "seal.json").unlink()
    assert "seal.json: is missing" in failure()


def test_a_line_appended_to_override_a_score_is_caught(swept):
    path = Path("results/a/judgements.jsonl")
    first = json.loads(path.read_text().splitlines()[0])
    with path.open("a") as file:
        file.write(json.dumps({**first, "score": 2}) + "\n")
    assert "judgements.jsonl: line 7 was added to replace" in failure(swept)


def test_resuming_and_judging_again_leave_earlier_entries_valid(swept, decided, study, endpoint):
    edit(study, b"trials: 1", b"trials: 2")
    lhc_core.sweep(study, "results/a", progress=False)
    lhc_core.rejudge("results/a", "rules", repeat=1, progress=False)
    assert len(lhc_core.load("results/a").responses) == 12
    result = lhc("verify")
    assert result.exit_code == 0, result.output
    assert "results/a has grown since" in result.output and "study.yaml has been edited" in result.output
    assert "trials: 1" in (swept / "inputs/study.yaml").read_text()


def test_a_resealed_figure_is_caught_by_recomputing(decided):
    forge(decided, lambda record: record["figures"][0]["result"].update(delta=0.9))
    assert "entry.json: on recomputing, difference.delta was 0.9" in failure(decided)


def test_a_resealed_entry_is_caught_by_one_that_points_at_it(swept):
    lhc("note", "Looks right.", "--about", swept)
    forge(swept, lambda record: record.update(note="rewritten"))
    assert "seal.json: is not the seal that" in failure(swept)


def test_wording_may_differ_only_when_other_code_wrote_the_entry(decided):
    forge(decided, lambda record: record["figures"][0]["result"].update(sentence="The tuned arm is far better."))
    assert "difference.sentence" in failure(decided)
    forge(decided, lambda record: record["versions"].update(lhc_core_sha256="0"))
    result = lhc("verify", decided)
    assert result.exit_code == 0 and "words difference.sentence differently" in result.output
    forge(decided, lambda record: record["figures"][1]["result"].update(action="ship it to everyone at once"))
    assert "verdict.action was" in failure(decided)


def test_only_listed_analyses_are_called(swept, endpoint):
    asked = len(endpoint.requests)
    forge(swept, lambda record: record["figures"][0].update(function="sweep", args=[str(Path("study.yaml").resolve())]))
    assert "'sweep' is not an analysis" in failure(swept)
    assert len(endpoint.requests) == asked


def test_every_listed_analysis_exists():
    assert [figures.analysis(name).__name__ for name in figures.ANALYSES] == list(figures.ANALYSES)


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["evidence"][0]["files"][0].update(path="../elsewhere"),
        lambda record: record["evidence"][0].update(files=7),
        lambda record: record["figures"][0].update(args=[{"$run": {"evidence": [99]}}]),
        lambda record: record.update(format_version=99),
        lambda record: record.update(kind="retraction", details={"hashes": 3}),
    ],
)
def test_a_malformed_record_fails_by_name_without_a_traceback(table, change):
    entry = lhc_core.open_entry("look")
    entry.compute("board", lhc_core.leaderboard, entry.load(table("scores.csv")))
    entry.seal()
    forge(entry.folder, change)
    assert "entry.json: " in failure()
    assert lhc("journal").exit_code == 0


def test_an_unsealed_entry_is_incomplete():
    entry = lhc_core.open_entry("sweep")
    assert "incomplete" in failure(entry.record["id"])
    assert lhc("verify").exit_code == 0  # a killed run must not fail the whole journal for ever
    assert "incomplete" in Path("journal/index.md").read_text()
    assert "never sealed" in (entry.folder / "README.md").read_text()


def test_a_figure_that_cannot_be_recomputed_says_so_and_never_fails_falsely(table):
    entry = lhc_core.open_entry("look")
    run = entry.load(table("scores.csv"))
    entry.compute("some", lhc_core.leaderboard, replace(run, responses=run.responses.iloc[2:]))
    entry.compute("stated", lhc_core.leaderboard, lhc_core.load("scores.csv", facts={"base": {"system_prefix": "x"}}))
    entry.compute("own", len, [1, 2])
    entry.compute("same", lhc_core.leaderboard, lhc_core.load("scores.csv"))
    entry.seal()
    result = lhc("verify", "latest")
    assert result.exit_code == 0 and "1 figure recomputed" in result.output
    assert result.output.count("was not recomputed") == 3


def test_episodes_verify_from_a_file_outside_the_workspace(tmp_path_factory):
    log = tmp_path_factory.mktemp("elsewhere") / "log.csv"
    log.write_text("task,trial,success\n" + "".join(f"t{n},{k},{n * k % 2}\n" for n in range(6) for k in (1, 2)))
    entry = lhc_core.open_entry("reliability")
    entry.compute("pass^2", lhc_core.pass_hat_k, entry.load_episodes(str(log)), k=2)
    entry.seal()
    assert_verifies(entry.folder)
    assert "elsewhere" not in (entry.folder / "entry.json").read_text()
    shutil.rmtree(".outside")
    assert "log.csv: is missing. It lay outside the workspace" in failure()


def test_results_linked_to_another_disk_keep_their_name(study, tmp_path_factory):
    Path("results").symlink_to(tmp_path_factory.mktemp("disk"))
    lhc_core.sweep(study, "results/a", progress=False)
    entry = lhc_core.open_entry("look")
    entry.compute("audit", lhc_core.audit, entry.load("results/a"))
    entry.seal()
    assert {file["path"].rpartition("/")[0] for file in entry.record["evidence"][0]["files"]} == {"results/a"}
    assert_verifies(entry.folder)


def test_two_journals_merge_in_git_and_verify_after_a_checkout_that_converts_line_endings(table, tmp_path, monkeypatch):
    def git(*arguments):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=true"]
        return subprocess.run(["git", *settings, *arguments], check=True, capture_output=True, text=True).stdout

    def analyse_and_commit():
        entry = lhc_core.open_entry("look")
        entry.compute("board", lhc_core.leaderboard, entry.load("scores.csv"))
        entry.seal()
        git("add", "-A")
        git("commit", "-m", "Look")
        return entry.record["git"]

    lhc("init", "one")
    monkeypatch.chdir("one")
    table("scores.csv")
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Start")
    start = git("rev-parse", "HEAD").strip()
    git("clone", ".", "../two")
    assert analyse_and_commit() == {"commit": start, "dirty": False}
    monkeypatch.chdir(tmp_path / "two")
    Path("scratch.txt").write_text("uncommitted")
    assert analyse_and_commit() == {"commit": start, "dirty": True}
    git("pull", "--no-rebase", "--no-edit")
    assert "2 entries checked, 0 failed" in lhc("verify").output
    assert "index" not in git("ls-files", "journal")


def test_a_decision_is_never_mere_wording():
    was, now = ({"action": text, "sentence": text} for text in ("do not ship this one", "validate it on other tasks"))
    assert [difference.is_wording for difference in differences(was, now, "f")] == [False, True]


def test_figures_are_compared_within_a_tolerance():
    assert not list(differences({"a": [0.1 + 0.2, 1, None]}, {"a": [0.3, 1.0, None], "later": 1}, "f"))
    found = differences({"a": 0.3, "b": None, "c": True, "d": [1], "e": 1}, {"a": 0.3001, "b": 0, "c": 1, "d": []}, "f")
    assert [difference.where for difference in found] == ["f.a", "f.b", "f.c", "the length of f.d", "f.e"]


def append_first(table, **change):
    path = Path(f"results/a/{table}.jsonl")
    first = json.loads(path.read_text().splitlines()[0])
    with path.open("a") as file:
        file.write(json.dumps({**first, **change}) + "\n")


@pytest.mark.parametrize(
    ("table", "change"),
    [("prompts", {"messages": []}), ("responses", {"trial": 1.0}), ("responses", {"criteria": "other"})],
)
def test_other_overriding_lines_are_caught(swept, table, change):
    append_first(table, **change)
    assert f"{table}.jsonl: line" in failure(swept)


def test_editing_a_rubric_and_putting_it_back_is_noted_and_valid(endpoint):
    study = make_study(endpoint)
    entry = lhc_core.open_entry("sweep")
    entry.wrote(lhc_core.sweep(study, "results/a", progress=False))
    entry.seal()
    for edited in (task(0, checks={"answer": "7"}), task(0)):
        write_task(edited)
        lhc_core.rejudge("results/a", "rules", suite="suite", progress=False)
        result = lhc("verify")
        assert result.exit_code == 0, result.output
        assert "replace 2 of the scores" in result.output


@pytest.fixture
def correct(monkeypatch):
    """Installs a later workbench, whose `compare` has another method version and passes its figure through `change`."""

    def install(change=dict, step=1):
        listed, analysis = figures.ANALYSES["compare"], figures.analysis

        def later(*args, **kwargs):
            return change(analysis("compare")(*args, **kwargs).to_dict())

        monkeypatch.setitem(figures.ANALYSES, "compare", listed._replace(method=listed.method + step))
        monkeypatch.setattr(figures, "analysis", lambda name: later if name == "compare" else analysis(name))
        monkeypatch.setattr(provenance, "code_digest", lambda: "later")

    return install


def test_a_corrected_figure_is_noted_in_one_line_and_passes(decided, correct):
    was = entries.read_entry(decided)["figures"][0]
    assert was["method"] == figures.ANALYSES["compare"].method
    correct(lambda figure: {**figure, "low": -9.5, "high": 9.5, "sd": 7.0, "level": 0.5, "verdict": "worse"})
    result = lhc("verify", decided)
    [note] = [line for line in result.output.splitlines() if "under the corrected method" in line]
    assert result.exit_code == 0 and note.endswith("(and 2 more)")
    assert f"difference.verdict was {was['result']['verdict']!r}, is 'worse'" in note


def test_a_corrected_method_may_refuse_the_input_and_a_current_one_may_not(decided, correct):
    def refuse(figure):
        raise lhc_core.LhcError("has too few tasks")

    correct(refuse)
    result = lhc("verify", decided)
    assert result.exit_code == 0 and "has too few tasks" in result.output
    correct(step=-1)
    assert "cannot be recomputed: has too few tasks" in failure(decided)


def test_a_newer_method_is_not_recomputed(decided, correct):
    correct(step=-1)
    result = lhc("verify", decided)
    assert result.exit_code == 0 and "2 figures recomputed" in result.output and "Upgrade" in result.output


@pytest.mark.parametrize("other_code", [False, True])
@pytest.mark.parametrize("method", [None, 1, 99, 0, "2"])
def test_a_resealed_method_version_hides_no_edit(decided, method, other_code):
    def change(record):
        figure = record["figures"][0]
        del figure["method"]
        figure |= {} if method is None else {"method": method}
        figure["result"]["low"] = 0.9
        record["versions"] |= {"lhc_core_sha256": "0"} if other_code else {}

    forge(decided, change)
    assert "entry.json: " in failure(decided)


@pytest.mark.parametrize("edited", [{"delta": 0.9}, {"sentence": "The tuned arm is far better."}])
def test_a_correction_hides_no_resealed_figure(decided, correct, edited):
    correct()
    forge(decided, lambda record: record["figures"][0]["result"].update(edited))
    assert "entry.json: " in failure(decided)


@pytest.mark.parametrize(("old", "new"), [(b'"score":0', b'"score":1'), (b'"score":', b'"score"!')])
def test_a_correction_hides_no_rehashed_evidence(swept, correct, old, new):
    entry, path = lhc_core.open_entry("look"), Path("results/a/judgements.jsonl")
    entry.compute("difference", lhc_core.compare, entry.load("results/a"), "tuned", "base", gap="none")
    entry.seal()
    correct()
    edit(path, old, new)
    [file] = [file for file in entry.record["evidence"][0]["files"] if file["path"] == str(path)]
    file["sha256"] = file_digest(path)
    forge(entry.folder, lambda record: record.update(evidence=entry.record["evidence"]))
    assert "entry.json: " in failure(entry.folder)
