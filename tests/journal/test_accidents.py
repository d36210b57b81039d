"""What happens to a journal without anyone meaning harm: a full disk, git's filters, hooks and editors."""

import errno
import json
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path

import nbformat
import pytest

import lhc_core
from lhc_core import LhcError
from lhc_core.journal import amendments, scaffold
from lhc_core.journal.entry import Entry, own_files, write_entry
from lhc_core.store import entries, retractions
from tests.support.notebooks import REPO, lhc


def analyse():
    """The folder of an entry with an input, a copy of another and an executed notebook."""
    entry = Entry.create("notebook", "look", {"runs": "scores.csv", "note": "ends in a space "})
    entry.uses("plan.yaml")
    entry.compute("total", sum, [1, 2])
    entry.uses("scores.csv")
    shown = nbformat.v4.new_output("execute_result", {"text/plain": "3  \n4"}, execution_count=1)
    cell = nbformat.v4.new_code_cell("1 + 2 ", outputs=[shown], execution_count=1)
    entry.finish("complete", nbformat.v4.new_notebook(cells=[cell]))
    return entry.folder


@pytest.fixture
def sealed(table):
    table("scores.csv")
    Path("plan.yaml").write_text("gates: {}\n")
    return analyse()


@pytest.mark.parametrize("what", ["note", "retraction", "lock", "notebook", "init"])
def test_wherever_the_disk_fills_the_journal_verifies_and_a_retry_works(what, sealed, monkeypatch):
    act = {
        "note": lambda: amendments.add_note("x", sealed),
        "retraction": lambda: amendments.retract(sealed, "wrong"),
        "lock": lambda: write_entry("lock", uses=["plan.yaml"]),
        "notebook": analyse,
        "init": lambda: scaffold.fill(Path("new")),
    }[what]
    write = Path.write_bytes

    def filling(path, data):
        if next(writes) < room:
            return write(path, data)
        write(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    for room in count():
        writes = count()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", filling if room < 20 else write)
            try:
                act()
                break
            except LhcError as error:
                assert "No space left" in str(error)
        assert retractions.by_entry() == {}
    assert room > 1 and lhc("verify").exit_code == 0
    statuses = [record["status"] for _, record in entries.entries()]
    assert statuses.count("complete") == 1 + (what != "init") and ("open" not in statuses or what == "notebook")
    assert what != "init" or scaffold.fill(Path("new")) == ([], [])


def test_the_empty_folder_that_a_full_disk_once_left_is_no_entry(sealed):
    (left := sealed.with_name("000000-note-0123abcd")).mkdir()
    (left / "README.md").touch()
    assert entries.folders() == [sealed] and lhc("verify").exit_code == 0
    (sealed / "entry.json").unlink()
    assert lhc("verify").exit_code == 1


def test_an_empty_journal_verifies_and_a_folder_without_one_does_not():
    assert lhc("verify").exit_code == 1
    lhc("init", ".")
    assert lhc("verify").exit_code == 0


def test_git_applies_no_filter_and_no_conversion_to_the_journal(sealed):
    def git(*arguments):
        settings = ["user.name=t", "user.email=t@example.org", "filter.strip.clean=echo {}"]
        subprocess.run(["git", *(x for s in settings for x in ("-c", s)), *arguments], check=True, capture_output=True)

    Path(".gitattributes").write_text("* text=auto eol=crlf\n*.ipynb filter=strip\n")
    shutil.copyfile(sealed / "notebook.ipynb", "other.ipynb")
    for command in ("init", "add -A", "commit -m Look", "clone . copy"):
        git(*command.split())
    assert own_files(Path("copy", entries.label(sealed))) == own_files(sealed)
    assert Path("copy/other.ipynb").read_text().strip() == "{}"


def test_whitespace_hooks_find_nothing_to_fix_in_an_entry(sealed):
    for name in [*own_files(sealed), "seal.json"]:
        assert not re.search(rb"[ \t\r]\n|\n\n\Z|[^\n]\Z", (sealed / name).read_bytes()), name


@pytest.mark.parametrize(
    ("original", "fixed"),
    [(b"a\nb\n", b"a\r\nb\r\n"), (b"a\r\nb\r\n", b"a\nb\n"), (b"a\nb", b"a\nb\n"), (b"a\nb\n\n", b"a\nb\n")],
)
def test_a_line_ending_fixer_is_recognised_and_the_advice_undoes_it(original, fixed):
    (path := Path("-my data's.csv")).write_bytes(original)
    folder = write_entry("lock", uses=[path])
    path.write_bytes(fixed)
    (folder / "README.md").write_bytes((folder / "README.md").read_bytes().replace(b"\n", b"\r\n"))
    result = lhc("verify")
    assert result.exit_code == 1
    for command in re.findall(r"`(perl .*?)`", result.output):
        subprocess.run(command, shell=True, check=True)
    assert lhc("verify").exit_code == 0
    path.write_bytes(fixed.replace(b"a", b"A"))
    result = lhc("verify")
    assert "perl" not in result.output and result.exit_code == 1


def test_a_run_that_git_converted_and_that_has_grown_is_recognised(swept):
    path = Path("results/a/responses.jsonl")
    path.write_bytes((path.read_bytes() + b"{}\n").replace(b"\n", b"\r\n"))
    assert "responses.jsonl: was changed: its line endings were converted to CRLF" in lhc("verify").output


def save_again(path, *, strip=False):
    """What JupyterLab and nbstripout change in a notebook that asks to keep its outputs."""
    notebook = json.loads(path.read_text())
    notebook["metadata"]["language_info"] = {"name": "python", "version": "3.99"}
    for number, cell in enumerate(notebook["cells"]):
        cell["id"] = str(number)
        if cell["cell_type"] == "code":
            outputs = [o | {"execution_count": None} if "execution_count" in o else o for o in cell["outputs"]]
            cell.update(execution_count=None, outputs=[] if strip else outputs)
    path.write_text(json.dumps(notebook))


def test_a_notebook_that_was_saved_again_verifies_and_a_stripped_one_is_recognised(sealed):
    assert json.loads((sealed / "notebook.ipynb").read_text())["metadata"]["keep_output"] is True
    for name in ("notebook.ipynb", "source.ipynb"):
        save_again(sealed / name)
    assert lhc("verify").exit_code == 0
    save_again(sealed / "notebook.ipynb", strip=True)
    result = lhc("verify")
    assert result.exit_code == 1 and "nbstripout" in result.output


def test_a_released_entry_verifies_after_autosave_by_its_checkpoint(monkeypatch):
    (journal,) = (REPO / "tests/fixtures/released-4520eb6").glob("*/journal")
    monkeypatch.chdir(shutil.copytree(journal.parent, "old"))
    path = next(Path().glob("journal/*/*-sweep-*/notebook.ipynb")).absolute()
    (path.parent / ".ipynb_checkpoints").mkdir()
    shutil.copyfile(path, path.parent / ".ipynb_checkpoints/notebook-checkpoint.ipynb")
    save_again(path)
    assert lhc("verify", path).exit_code == 0
    path.write_text(path.read_text().replace("open_entry", "open_other"))
    assert lhc("verify", path).exit_code == 1


def test_an_interrupt_while_sealing_leaves_an_entry_that_can_be_sealed(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    entry = lhc_core.open_entry("look")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lhc_core.journal.report.page", interrupt)
        entry.seal()
    entry.seal()
    assert lhc("verify", entry.folder).exit_code == 0
