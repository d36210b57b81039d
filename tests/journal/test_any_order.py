"""The journal of a kernel whose cells are run in any order. One workspace and one kernel serve all of these."""

import json
import os
import random
import threading
from contextlib import chdir
from itertools import count
from pathlib import Path

import nbformat
import pytest
import yaml

from lhc_core.journal import verification
from lhc_core.store import entries
from tests.support.endpoint import Endpoint, Raw
from tests.support.kernel import Cells, Kernel
from tests.support.notebooks import REPO, make_workspace, write_notebook

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")]
RELEASED = REPO / "tests/fixtures/released-4520eb6"


class Bench:
    """Studies whose arms are named after them, so that a figure shows which study it came from."""

    def __init__(self, root, endpoint):
        self.root, self.endpoint, endpoint.script = root, endpoint, self._reply
        self.kernel, self.mood, self.resumed = Kernel(root / "notebooks"), "answer", threading.Event()
        self._numbers, self._before = count(), set()

    def _reply(self, request):
        if self.mood == "hang":
            self.mood = "hanging"
            self.kernel.interrupt_when.set()
        if self.mood == "hanging":
            self.resumed.wait(300)
        return Raw(401, {"error": {"message": "bad key"}}) if self.mood == "refuse" else f"Reply {request['seed']}."

    def study(self, **changes):
        name = f"s{next(self._numbers)}x"
        arms = {f"{name}-{arm}": self.endpoint.arm(arm) for arm in ("tuned", "base")}
        study = {"name": name, "arms": arms, "gaps": ["none"], "trials": 1, "limit": 2, **changes}
        (self.root / f"{name}.yaml").write_text(yaml.safe_dump(study))
        return f"{name}.yaml"

    def run(self, cells, mood="answer"):
        self.mood = mood
        self.resumed.clear()
        try:
            return self.kernel.run_all(cells)
        finally:
            self.mood = "answer"
            self.resumed.set()

    def written(self):
        """The entries since the last call, oldest first. Each verifies, and none holds another study's figures."""
        found = [(folder, record) for folder, record in reversed(entries.entries()) if folder not in self._before]
        self._before |= {folder for folder, _ in found}
        for folder, record in found:
            assert verification.check(folder, []).problems == []
            if record["status"] != "open" and "study" in record["parameters"]:
                own = Path(record["parameters"]["study"] or "").stem
                others = {path.stem for path in self.root.glob("s*x.yaml")} - {own}
                told = json.dumps([record["figures"], record["answer"], record["evidence"]])
                told += (folder / "report.html").read_text()
                assert [name for name in others if f"{name}-tuned" in told or f"{name}.yaml" in told] == []
        return [record | {"folder": folder} for folder, record in found]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = make_workspace(tmp_path_factory.mktemp("lab"), "results/example")
    with Endpoint() as endpoint:
        bench = Bench(root, endpoint)
        yield bench
        bench.kernel.stop(now=True)


@pytest.fixture
def bench(shared, workspace):
    with chdir(shared.root):
        shared.kernel.send_ids = True
        shared.kernel.run("globals().get('entry') and entry.abandon()")
        shared._before = set(entries.folders())
        yield shared


def notebook(bench, name, version, *, whole=False):
    """Unless it is wanted `whole`, the shipped sweep has only the cells that record, and a cheaper analysis."""
    path = bench.root / f"notebooks/{name}.ipynb"
    source = (
        next(RELEASED.rglob(f"notebooks/{name}.ipynb")) if version == "released" else REPO / "notebooks" / path.name
    )
    light = (name, version) == ("sweep", "shipped") and not whole
    summary = "sweep_summary, run, training=entry.seen(run, study)"
    path.write_text(source.read_text().replace(summary, "leaderboard, run" if light else summary))
    cells = Cells(path)
    cells[:] = [cell for cell in cells if ("result." if light else "plot") not in cell.source]  # drawing is slow
    return cells


@pytest.fixture
def sweep(bench, request):
    version = getattr(request, "param", "shipped")
    bench.kernel.send_ids = version == "shipped"
    return notebook(bench, "sweep", version)


BOTH = pytest.mark.parametrize("sweep", ["shipped", "released"], indirect=True)


def story(records):
    return [(record["parameters"]["study"], record["status"], bool(record["figures"])) for record in records]


def test_run_all_leaves_a_report_with_the_prose_the_note_and_the_answer(bench):
    sweep = notebook(bench, "sweep", "shipped", whole=True)
    ran = bench.run(sweep.set(study=(a := bench.study()), note="after the fix"))
    (record,) = bench.written()
    assert story([record]) == [(a, "complete", True)] and ran.red == []
    page = (record["folder"] / "report.html").read_text()
    assert "<h2>Method</h2>" in page and "after the fix" in page
    assert a[:-5] in record["answer"] and "100%|" in ran.text and "100%|" not in page
    assert f'href="../{entries.label(record["folder"])}/report.html"' in ran.outputs[-1].data["text/html"]
    nbformat.validate(nbformat.read(record["folder"] / "notebook.ipynb", as_version=4))

    assert bench.run(sweep.since("entry.compute")).red == [] and bench.written() == []


@BOTH
def test_an_interrupted_study_does_not_get_the_figures_of_the_one_before(bench, sweep):
    bench.run(sweep.set(study=(a := bench.study())))
    stopped = bench.run(sweep.set(study=(b := bench.study())), "hang")
    assert stopped.red[0].traceback == [stopped.red[0].traceback[0]] and f"kept in results/{b[:-5]}" in stopped.text
    ran = bench.run(sweep.since("entry.compute"))
    assert story(records := bench.written()) == [(a, "complete", True), (b, "interrupted", False)]
    assert f'study was "{a}" and is now "{b}"' in ran.text and "(interrupted)" in ran.text
    assert f"results/{b[:-5]}" in records[1]["error"]


def test_parameters_changed_after_an_interrupt_go_with_the_new_result(bench, sweep):
    bench.run(sweep.set(study=(a := bench.study()), note="first"), "hang")
    bench.run([sweep.set(study=(b := bench.study()), note="second").parameters, *sweep.since("sweep(")])
    first, second = bench.written()
    assert story([first, second]) == [(a, "interrupted", False), (b, "complete", True)]
    assert (first["note"], second["note"], second["refers_to"][0]["id"]) == ("first", "second", first["id"])


@BOTH
def test_a_refused_key_fails_the_entry_whatever_is_run_next_and_a_retry_completes_another(bench, sweep):
    failed = bench.run(sweep.set(study=(a := bench.study())), "refuse")
    last = bench.run(sweep[-1:])
    (record,) = bench.written()
    assert record["status"] == "failed" and "401" in record["error"] and "401" in last.text
    assert record["details"]["results"] == [f"results/{a[:-5]}"] and len(failed.red[0].traceback) == 1
    assert "401" in (record["folder"] / "report.html").read_text()

    bench.run(sweep.since("sweep("))
    assert story(bench.written()) == [(a, "complete", True)]


@pytest.mark.parametrize("how", ["parameter", "file"])
def test_running_on_after_the_seal_records_the_requests_in_a_follow_up(bench, sweep, how):
    bench.run(sweep.set(study=(a := bench.study())))
    if how == "file":
        Path(b := a).write_text(Path(a).read_text().replace("trials: 1", "trials: 2"))
    else:
        bench.kernel.run(f"study = {(b := bench.study(trials=2))!r}")
    ran = bench.run(sweep.since("sweep("))
    first, second = bench.written()
    assert story([first, second]) == [(a, "complete", True), (b, "complete", True)] and ran.red == []
    assert second["refers_to"][0]["id"] == first["id"] and second["id"] in ran.text and first["id"] not in ran.text
    assert [item["path"] for item in second["evidence"] if item["role"] == "output"] == [f"results/{b[:-5]}"]
    assert "trials: 2" in (second["folder"] / "inputs" / b).read_text()


def test_exploring_after_the_seal_goes_into_a_follow_up_and_a_typo_goes_nowhere(bench, sweep):
    bench.run(sweep.set(study=(a := bench.study())))
    assert not bench.kernel.run("entry.compute('mine', lhc.audti, run)").ok
    assert bench.kernel.run("entry.compute('mine', lhc.leaderboard, run, by='category')").red == []
    bench.kernel.run("entry.seal()")
    first, second = bench.written()
    assert story([first, second]) == [(a, "complete", True)] * 2
    assert [(figure["name"], figure["not_recomputable"]) for figure in second["figures"]] == [("mine", None)]


def test_a_figure_from_two_values_of_one_parameter_is_not_recorded(bench):
    cells = notebook(bench, "replication", "shipped")
    bench.run([*cells.set(judge=None)[:4], "judge = 'rules'"])
    ran = bench.kernel.run("entry.compute('mine', lhc.leaderboard, run.judged_by(judge))\nentry.seal()")
    assert "two values of judge" in ran.text
    assert [(r["status"], r["figures"]) for r in bench.written()] == [("interrupted", []), ("failed", [])]


@pytest.mark.parametrize("name", ["matched_inference", "flips"])
def test_a_released_notebook_that_fills_in_its_own_parameters_leaves_one_entry_each_time(bench, name):
    cells = notebook(bench, name, "released")
    for _ in range(2):
        ran = bench.run(cells)
        assert ran.ok and "before a change" not in ran.text
        (record,) = bench.written()
        assert record["status"] == "complete" and not record["parameters"].get("candidate")


def test_restarting_the_kernel_midway_leaves_an_interrupted_entry_without_the_earlier_figures(bench):
    cells = notebook(bench, "sweep", "shipped")
    kept, bench.kernel = bench.kernel, Kernel(bench.root / "notebooks")
    try:
        bench.run(cells.set(study=(a := bench.study())))
        # A restart interrupts first, and the cells that were queued may still run.
        bench.run(cells.set(study=(b := bench.study())), "hang")
        bench.run(cells.since("entry.compute"))
        bench.run(cells.set(study=(c := bench.study()))[:3])
    finally:
        bench.kernel.stop()
        bench.kernel = kept
    assert story(bench.written()) == [(a, "complete", True), (b, "interrupted", False), (c, "interrupted", False)]


PARAMETERS = 'runs = "t0.csv"\ncategory = None\nnote = ""'
MORE = "# More parameters\nlevel = 0.95"
CELLS = [
    'import lhc_core as lhc\nentry = lhc.open_entry("orders")',
    "def gain(**more):\n    return entry.compute('gain', dict, data=data, **options, **more)",
    "options = {}\noptions['category'] = category",
    "pause()\nrun = entry.load(runs)",
    "data = min(run.arms)",
    "# terminal\nresult = gain(level=level)\npause()\nprint(result)",
    "if category:\n    entry.compute('board', dict, data=min(run.arms), category=category)\npause()",
    "entry.seal()",
]
PAUSE = """def pause():
    import os, pathlib, signal, time
    if pathlib.Path("interrupt").exists():
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(300)
    if pathlib.Path("fail").exists():
        raise __import__("lhc_core").LhcError("refused")"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("LHC_ORDERS", "4"))))
def test_in_random_orders_every_complete_entry_follows_from_its_parameters(bench, seed):
    """Each figure is the list of what it was computed from: a file's only arm has the file's name."""
    chance, values = random.Random(seed), {}
    choices = {"runs": ["t0.csv", "t1.csv", "t2.csv"], "category": [None, "x", "y"], "level": [0.9, 0.95]}
    for name in choices["runs"]:
        Path(name).write_text(f"arm,task,score\n{name},a,1\n{name},b,0\n")
    saved = nbformat.read(path := write_notebook("notebooks/orders.ipynb", PARAMETERS, *CELLS), as_version=4)
    saved.cells.insert(0, nbformat.v4.new_code_cell(MORE))
    nbformat.write(saved, path)
    cells, bench.kernel.send_ids = Cells(path), seed % 2 == 0
    bench.kernel.run(PAUSE)
    bench.run(cells)
    for _ in range(40):
        name = chance.choice(list(choices))
        value, start, move = chance.choice(choices[name]), chance.randrange(len(cells)), chance.random()
        (mishap := Path("notebooks", chance.choice(["interrupt", "fail", *["none"] * 6]))).touch()
        if move < 0.2 and name == "level":
            cells[0].source = MORE.replace("0.95", str(value))
            bench.kernel.run(cells[0])
        elif move < 0.2:
            values[name] = value
            bench.kernel.run(cells.set(**values).parameters)
        elif move < 0.3:
            bench.kernel.run(f"{name} = {value!r}")
        else:
            bench.run(cells[start : start + 1] if move < 0.65 else cells[start:])
        mishap.unlink()
    bench.run(cells)

    records = bench.written()
    for record in records:
        given = record["parameters"]
        board = {"data": given["runs"], "category": given["category"]}
        expected = {"gain": board | {"level": given["level"]}, "board": given["category"] and board}
        assert [figure["result"] for figure in record["figures"]] == [expected[f["name"]] for f in record["figures"]]
        assert {item["path"] for item in record["evidence"]} <= {given["runs"]}
        assert record["answer"] in (None, str(expected["gain"]))
        assert (record["status"] == "complete") == (record["error"] is None)
    assert len(records) > 3 and records[-1]["status"] == "complete" and records[-1]["figures"]
