"""Notebooks in real kernels."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core.journal import notebooks, report
from lhc_core.journal.reruns import read_sets
from lhc_core.store import entries
from tests.support.browser import browser_page
from tests.support.notebooks import LHC, assert_verifies, lhc, make_workspace, run_notebook, write_notebook

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")]

PARAMETERS = 'runs = "scores.csv"\nversion = "1"\nnote = ""'
OPEN = 'import lhc_core as lhc\nfrom lhc_core.views import show\nentry = lhc.open_entry("look")'
ANALYSE = """# terminal
result = entry.compute("gain", lhc.compare, entry.load(runs), "tuned", "base")
show.answer(result.sentence)"""


@pytest.fixture
def look(workspace, table):
    (workspace / "tasks").mkdir(exist_ok=True)
    table("scores.csv")
    return write_notebook("notebooks/look.ipynb", PARAMETERS, OPEN, ANALYSE, "entry.seal()")


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_leaves_a_complete_private_inert_and_verifiable_entry(
    study, workspace, tmp_path_factory, monkeypatch, hostile
):
    # A kernelspec of another environment, which must not be used.
    spec = tmp_path_factory.mktemp("jupyter") / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(spec.parents[2]))
    monkeypatch.setenv("ACME_API_KEY", "correct-horse-battery")
    out = tmp_path_factory.mktemp("private") / "run"
    write_notebook(
        "notebooks/mine.ipynb",
        'study = ""\nout = ""\nversion = "1"\nnote = ""',
        OPEN,
        "run = entry.wrote(lhc.sweep(entry.uses(study, may_change=True), entry.path(out)))",
        '# terminal\nshow.answer(f"Version {version}.")\nshow.table(entry.compute("board", lhc.leaderboard, run))',
        'show.table(run.scores[["arm", "response"]])',
        f"from IPython.display import HTML, Markdown\ndisplay(HTML({hostile!r}), Markdown({hostile!r}))",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "import os, sys, warnings\nwarnings.warn(os.getcwd())\nprint(os.environ['ACME_API_KEY'], sys.prefix, out)",
        "entry.seal()",
    )
    done = run_notebook("mine", study=workspace / study, out=out, version="1.10", note="first try")

    assert done.stdout.startswith("Version 1.10.\n") and "tuned" in done.stdout and "owned" not in done.stdout
    assert "Results: " in done.stdout and f"Report:  {entries.label(done.folder)}/report.html" in done.stdout
    assert "100%" in done.stderr and "100%" not in done.text
    record = done.record
    assert (record["status"], record["note"], record["answer"]) == ("complete", "first try", "Version 1.10.")
    assert record["parameters"]["study"] == "study.yaml" and record["parameters"]["version"] == "1.10"
    assert len(entries.folders()) == 1 and len(done.images) == 1
    nbformat.validate(done.notebook)
    private = [str(workspace), str(out.parent), sys.prefix, "correct-horse-battery"]
    private += [] if socket.gethostname().split(".")[0].isalpha() else [socket.gethostname()]
    for path in filter(Path.is_file, Path("journal").rglob("*")):
        assert [text for text in private if text in path.read_text()] == [], path
    assert_verifies(done.folder)

    for name in ("notebook.ipynb", "report.html", "source.ipynb"):
        before = (done.folder / name).read_bytes()
        (done.folder / name).write_bytes(before.replace(b"Version", b"version"))
        result = lhc("verify")
        assert result.exit_code == 1 and f"{name}: was changed" in result.output
        (done.folder / name).write_bytes(before)

    with browser_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((done.folder / "report.html").as_uri())
        assert "<script>document.title='owned'</script>" in page.inner_text("table >> nth=1")
        assert page.title() != "owned" and page.locator("script, [onerror]").count() == 0
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.locator("img[alt=figure]").evaluate("image => image.naturalWidth") > 100
        assert not page.get_by_text("plt.plot").is_visible()
        page.get_by_label("Show the code").check()
        assert page.get_by_text("plt.plot").is_visible()

        # Were the escaping ever to fail, the policy alone stops the script.
        Path("unescaped.html").write_text(done.html.replace("<body>", f"<body>{hostile}"))
        page.goto(Path("unescaped.html").resolve().as_uri())
        assert page.locator("script").count() == 1 and page.title() != "owned"
    assert report.POLICY in done.html


def test_a_failing_cell_still_leaves_the_notebook_and_the_report(look, workspace):
    write_notebook(
        "fail.ipynb", 'note = ""', "import json\njson.load(open('/nowhere/private/x.json'))", "print('after')"
    )
    done = run_notebook("fail.ipynb", check=False)
    assert done.returncode == 1 and "FileNotFoundError" in done.stderr and done.record["status"] == "failed"
    assert "FileNotFoundError" in done.html and "after" not in done.text
    assert "private" not in json.dumps(done.outputs) and sys.prefix not in json.dumps(done.outputs)
    assert "a run that failed" in lhc("verify").output

    done = run_notebook("look", runs="absent.csv", check=False)
    assert done.returncode == 1 and done.stderr.startswith("Error: absent.csv") and "Traceback" not in done.stderr


def test_mistakes_on_the_command_line_start_nothing(look):
    Path("broken.ipynb").write_text("{}")
    for arguments, said in [
        (["look", "-p", "rnus", "a"], "Did you mean 'runs'?"),
        (["look", "-p", "runs", "a", "-p", "runs", "b"], "given twice"),
        (["loko"], "Did you mean 'look'?"),
        (["broken.ipynb"], "is not a valid notebook"),
    ]:
        result = lhc("run", *arguments)
        assert result.exit_code == 1 and said in result.output
    assert not Path("journal").exists()


@pytest.mark.parametrize("ending", ["ctrl-c", "kill", "kernel killed"])
def test_however_a_run_is_stopped_no_kernel_is_left(ending):
    write_notebook(
        "slow.ipynb", 'note = ""', "import time\nopen('started', 'w').close()\ntime.sleep(600)", "print('after')"
    )
    with subprocess.Popen(
        [*LHC, "run", "slow.ipynb"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as runner:
        try:
            wait_for(Path("started").exists)
            (kernel,) = psutil.Process(runner.pid).children()
            os.kill(kernel.pid if ending == "kernel killed" else runner.pid, signal.SIGINT if ending == "ctrl-c" else 9)
            output = runner.communicate(timeout=180)[0]
        finally:
            runner.kill()
    wait_for(lambda: gone(kernel))
    ((folder, record),) = entries.entries()
    expected = {"ctrl-c": (130, "interrupted"), "kill": (-9, "open"), "kernel killed": (1, "failed")}[ending]
    assert (runner.returncode, record["status"]) == expected and "Traceback" not in output
    assert (folder / "report.html").exists() == (folder / "notebook.ipynb").exists() == (ending != "kill")


def test_plain_papermill_writes_an_entry_from_any_folder_and_rejects_a_misspelt_parameter(look):
    def papermill(*arguments):
        command = [sys.executable, "-m", "papermill", "look.ipynb", "../out.ipynb", *arguments]
        return subprocess.run(command, cwd="notebooks", capture_output=True, text=True, check=False)

    done = papermill("-p", "runs", '["scores.csv"]', "-p", "version", "7", "-p", "note", "by hand")
    assert done.returncode == 0, done.stderr
    ((folder, record),) = entries.entries()
    assert (record["parameters"], record["note"]) == ({"runs": ["scores.csv"], "version": "7"}, "by hand")
    assert record["answer"] in (folder / "report.html").read_text() and "report.html" in Path("out.ipynb").read_text()
    assert f"{folder.parent.name}/{folder.name}/report.html" in (index := Path("journal/index.html").read_text())
    assert record["answer"][:40] in index and "scores.csv" in index
    assert_verifies(folder)

    done = papermill("-p", "rnus", "scores.csv")
    assert done.returncode == 1 and "Did you mean 'runs'?" in done.stderr


@pytest.mark.parametrize("asked", ["verdict", "notebooks/verdict.ipynb"])
def test_values_that_were_tried_in_jupyterlab_are_never_used_silently(asked, workspace, monkeypatch):
    make_workspace(workspace)
    shipped = notebooks.saved_parameters(notebook := nbformat.read("notebooks/verdict.ipynb", as_version=4))
    more, main = filter(notebooks.holds_parameters, notebook.cells)
    more.source += "\naudits = ['old.json']"
    main.source += "\nplan = 'old'\nnote = 'first try'"
    nbformat.write(notebook, "notebooks/verdict.ipynb")
    used = {}

    def execute(notebook, environment):
        for cell in notebook.cells:
            if notebooks.holds_parameters(cell) or "injected-parameters" in cell.metadata.tags:
                exec(cell.source, used)

    monkeypatch.setattr("lhc_core.journal.execution.execute", execute)
    said = lhc("run", asked, "-p", "runs", "results/new").stderr
    tried = {"runs": "results/new", "audits": ["old.json"], "plan": "old", "note": "first try"}
    expected = tried | {name: shipped[name].default for name in ("audits", "plan", "note") if asked == "verdict"}
    ((_, record),) = entries.entries()
    for values in (used, used | record["parameters"]):
        assert {name: values[name] for name in expected} == expected
    assert all(value in said for value in ("old.json", "'old'", "first try"))


def test_running_all_twice_in_one_kernel_writes_two_entries(look):
    notebook = notebooks.read(look)
    again = notebooks.read(look).cells
    again[0].source = again[0].source.replace('"1"', '"2"')
    notebook.cells += [nbformat.v4.new_code_cell(cell.source) for cell in again]
    NotebookClient(notebook, startup_timeout=300).execute()
    records = [record for _, record in entries.entries()]
    assert [record["parameters"] for record in records] == [{"runs": "scores.csv", "version": v} for v in "21"]
    assert "2 entries checked, 0 failed" in lhc("verify").output


def test_a_batch_carries_on_past_failures(look, table):
    table("other.csv", shift=1)
    Path("sets.yaml").write_text("- {runs: absent.csv}\n- {rnus: a}\n- {version: 1.10}\n- {runs: other.csv}\n")
    result = lhc("batch", "look", "sets.yaml", "-p", "note", "weekly")
    assert result.exit_code == 1 and "1 of 4 runs completed" in result.output
    assert "Did you mean 'runs'" in result.output and "Put it in quotes" in result.output
    runs = [record for _, record in reversed(entries.entries("notebook"))]
    assert [(run["status"], run["note"]) for run in runs] == [("failed", "weekly")] * 3 + [("complete", "weekly")]
    ((folder, summary),) = entries.entries("batch")
    assert [link["id"] for link in summary["refers_to"]] == [run["id"] for run in runs]
    assert "other.csv" in (folder / "README.md").read_text() and lhc("verify").exit_code == 0


def test_repeating_reports_what_changed(look, table):
    first = run_notebook("look")
    table("scores.csv", shift=1)
    lhc("retract", first.folder, "--reason", "stale scores")
    output = lhc("repeat", first.folder).output
    assert output.startswith("RETRACTED") and "the figures CHANGED" in output
    assert "gain.delta was 1, and is now 0" in output and "scores.csv differs" in output
    repeated, record = entries.entries("notebook")[0]
    assert record["refers_to"][0]["id"] == first.record["id"]
    assert "an earlier run of this notebook with these parameters" in (repeated / "report.html").read_text()


def test_an_unpacked_analysis_runs_again_without_keys_and_stored_code_only_when_asked(
    look, table, tmp_path_factory, monkeypatch
):
    scores = table(tmp_path_factory.mktemp("private") / "scores.csv")
    write_notebook(
        look,
        PARAMETERS,
        OPEN,
        ANALYSE,
        "# terminal\nimport os\nprint('key', 'ACME_API_KEY' in os.environ, os.getenv('LHC_UNTRUSTED'))",
    )
    monkeypatch.setenv("ACME_API_KEY", "correct-horse-battery")
    assert "key True None" in run_notebook("look", runs=scores).stdout
    far = tmp_path_factory.mktemp("far")
    lhc("pack", "latest", "-o", far / "result.zip")
    scores.unlink()
    lhc("unpack", far / "result.zip", far / "result")
    monkeypatch.chdir(far / "result")
    assert "pass --stored" in lhc("repeat", "latest").output
    output = lhc("repeat", "latest", "--stored").output
    assert "headline figures (1) are unchanged" in output and "key False 1" in output and "Files:" not in output


def test_a_batch_table_may_have_a_fence_and_a_column_of_its_own_but_no_misspelt_one():
    Path("sets.csv").write_text("```csv\nruns,Checked by,gap\na,me,none\nb,,\n```\n")
    with pytest.warns(LhcWarning, match="checked_by"):
        assert read_sets(Path("sets.csv"), ["runs", "gap"]) == [{"runs": "a", "gap": "none"}, {"runs": "b"}]
    Path("sets.csv").write_text("runs,gaps\na,none\n")
    with pytest.raises(LhcError, match="Did you mean 'gap'"):
        read_sets(Path("sets.csv"), ["runs", "gap"])
