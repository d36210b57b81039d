import gzip
import shutil
import stat
import zipfile
from pathlib import Path

import pytest

import lhc_core
from lhc_core.journal import archive
from tests.support.notebooks import lhc

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")


def texts(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name).decode() for name in packed.namelist()}


def entry_using(path, **options):
    entry = lhc_core.open_entry("look")
    entry.uses(path, **options)
    entry.seal()
    return entry.folder


def test_an_archive_verifies_elsewhere_and_its_text_is_shown_first(
    decided, study, workspace, tmp_path_factory, monkeypatch
):
    study.write_text(study.read_text().replace("trials: 1", "trials: 2"))
    lhc_core.sweep(study, "results/a", progress=False)
    far = tmp_path_factory.mktemp("far")
    result = lhc("pack", decided, "-o", far / "result.zip")
    assert "6 responses, in full" in result.output and "3 prompts" in result.output  # only what the entry rests on
    assert "plan.yaml: the whole file" in result.output and "127.0.0.1" in result.output
    assert "\x1b" not in result.output
    assert not any(str(workspace) in text for text in texts(far / "result.zip").values())
    assert "exists already" in lhc("pack", decided, "-o", far / "result.zip").output

    shutil.rmtree("results")
    monkeypatch.chdir(far)
    assert "3 figures recomputed" in lhc("verify", "result.zip").output
    assert lhc("unpack", "result.zip").exit_code == 0
    monkeypatch.chdir("result")
    assert lhc("verify").exit_code == 0
    assert len(lhc_core.load("results/a").scores) == 6
    Path("report.html").write_text("forged")
    result = lhc("verify")
    assert result.exit_code == 1 and "report.html: was changed" in result.output


def test_a_retraction_travels_in_the_archive_and_opens_its_report(swept, decided, monkeypatch):
    lhc("retract", swept, "--reason", "served differently")
    lhc("pack", decided, "-o", "result.zip")
    report = texts("result.zip")["report.html"]
    assert report.partition("<body>")[2].lstrip().startswith('<p class="banner">RETRACTED')
    assert lhc("unpack", "result.zip", "there").output.startswith("RETRACTED")
    monkeypatch.chdir("there")
    assert lhc("verify").exit_code == 0
    assert repr(lhc_core.load("results/a")).startswith("RETRACTED")


def test_an_input_from_outside_is_packed_without_its_path(table, tmp_path_factory):
    scores = table(tmp_path_factory.mktemp("private") / "scores.csv")
    entry = lhc_core.open_entry("look")
    entry.compute("audit", lhc_core.audit, entry.load(str(scores)))
    entry.seal()
    lhc("pack", "latest", "-o", "result.zip")
    scores.unlink()
    assert not any(str(scores.parent) in text for text in texts("result.zip").values())
    assert "1 figure recomputed" in lhc("verify", "result.zip").output


def test_a_key_or_a_home_path_in_the_data_stops_the_packing(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "correct-horse-battery")
    monkeypatch.setenv("HOME", "/home/ada")
    Path("log.json.gz").write_bytes(gzip.compress(b'["Bearer correct-horse-battery"]'))
    result = lhc("pack", entry_using("log.json.gz"), "--allow-paths")
    assert result.exit_code == 1 and "log.json.gz: holds the value of ACME_API_KEY" in result.output
    assert "correct-horse" not in result.output

    Path("log.json").write_text('["saved in\\n/home/ada/runs"]')
    folder = entry_using("log.json")
    assert "log.json: holds a path in your home" in lhc("pack", folder).output
    assert not list(Path().glob("*.zip"))
    assert "log.json holds the home folder /home/ada" in lhc("pack", folder, "--allow-paths").output


def test_a_study_is_packed_as_it_was_and_without_private_paths(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    Path("study.yaml").write_text("adapter: /home/ada/adapters/v1\n")
    folder = entry_using("study.yaml", may_change=True)
    Path("study.yaml").write_text("edited: later\n")
    lhc("pack", folder, "-o", "result.zip")
    assert texts("result.zip")["study.yaml"] == "adapter: ~/adapters/v1\n"
    assert lhc("verify", "result.zip").exit_code == 0


def test_what_does_not_verify_is_not_packed(table):
    folder = entry_using(table("scores.csv"))
    table("scores.csv", shift=1)
    assert "does not verify: scores.csv: was changed" in lhc("pack", folder).output
    assert "is incomplete" in lhc("pack", lhc_core.open_entry("look").folder).output


@pytest.mark.parametrize("runs", ["a/../../private.csv", '["b/../../private.csv"]'])
def test_a_strangers_parameters_cannot_reach_out_of_the_archive(runs):
    entry = lhc_core.open_entry("verdict")
    entry.set_parameters({"runs": runs})
    entry.seal()
    lhc("pack", entry.folder, "-o", "result.zip")
    lhc("unpack", "result.zip")
    result = lhc("repeat", Path("result", *entry.folder.parts[-3:]))
    assert result.exit_code == 1 and "would read '../private.csv'" in result.output


def test_nor_can_those_of_a_workspace_inside_an_archive():
    entry = lhc_core.open_entry("verdict")
    entry.set_parameters({"runs": "results/../../../private.csv"})
    entry.seal()
    shutil.copytree("journal", "result/inner/journal")
    Path("result", archive.MANIFEST).write_text("{}")
    result = lhc("repeat", Path("result/inner", *entry.folder.parts[-3:]))
    assert result.exit_code == 1 and "would read" in result.output


def link():
    member = zipfile.ZipInfo("results/a.json")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    "member",
    [
        "../out.json",
        "a/../../out.json",
        "C:/out.json",
        "a\\b.json",
        "pandas.py",
        ".git/a.txt",
        "notebooks/sweep.ipynb",
        link(),
    ],
)
def test_unpacking_refuses_what_could_escape_or_run(member, table, workspace):
    lhc("pack", entry_using(table("scores.csv")), "-o", "result.zip")
    with zipfile.ZipFile("result.zip", "a") as packed:
        packed.writestr(member, "x")
    result = lhc("unpack", "result.zip", "deep/there")
    assert result.exit_code == 1 and "result.zip: " in result.output
    assert not Path("deep").exists()


def test_unpacking_has_limits_and_overwrites_nothing(table, monkeypatch):
    lhc("pack", entry_using(table("scores.csv")), "-o", "result.zip")
    assert "is not a new or empty folder" in lhc("unpack", "result.zip", ".").output
    Path("torn.zip").write_bytes(Path("result.zip").read_bytes()[:-40])
    assert "is damaged" in lhc("unpack", "torn.zip").output
    for limit in ("MAX_BYTES", "MAX_FILES"):
        with monkeypatch.context() as patch:
            patch.setattr(archive, limit, 3)
            assert "the most that an archive may" in lhc("unpack", "result.zip").output
    assert not Path("result").exists() and not Path("torn").exists()
