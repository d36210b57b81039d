"""How long the flip explorer takes to redraw, with all 1,440 of LHC v0.2's published responses loaded.

python benchmarks/explorer_redraw.py [--data ../shared/data] [--browser]

It times the kernel's share: from a widget's new value to the finished HTML. With --browser it also times
the whole way, from a selection in JupyterLab in headless Chromium to the next frame with the new task.
"""

import argparse
import os
import sys
import tarfile
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

import lhc_core as lhc
from lhc_core.display.explorer import Explorer

SELECT_EACH = """async () => {
    const times = [], page = document.querySelector('.lhc-task');
    for (const list of document.querySelectorAll('.lhc-explorer select[size]'))
        for (const option of [...list.options].filter(option => !option.selected)) {
            await new Promise(done => setTimeout(done, 300));
            const start = performance.now();
            await new Promise(done => {
                new MutationObserver((_, watcher) => {
                    watcher.disconnect();
                    requestAnimationFrame(() => setTimeout(done));
                }).observe(page, {childList: true, subtree: true});
                option.selected = true;
                list.dispatchEvent(new Event('change', {bubbles: true}));
            });
            times.push(performance.now() - start);
        }
    return times;
}"""


def in_browser(workspace: Path, **parameters: Any) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.support.browser import browser_page
    from tests.support.lab import notebook_in_lab
    from tests.support.notebooks import make_workspace

    notebook = nbformat.read(path := make_workspace(workspace) / "notebooks/flips.ipynb", as_version=4)
    cell = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    cell.source += "".join(f"\n{name} = {value!r}" for name, value in parameters.items())
    nbformat.write(notebook, path)
    with browser_page() as page, notebook_in_lab(page, workspace, "notebooks/flips.ipynb"):
        page.locator(".jp-OutputArea").get_by_text("Journal entry: ").wait_for()
        page.locator(".lhc-holds").scroll_into_view_if_needed()
        times = pd.Series(page.evaluate(SELECT_EACH))
    print(f"In the browser, {len(times)} selections: median {times.median():.0f} ms, max {times.max():.0f} ms")


def in_kernel(run: lhc.Run, rambler: str) -> None:
    times = defaultdict(list)

    def timed(what: str, widget: Any, value: Any) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        widget.value = value
        times[what].append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))

    others = [arm for arm in run.arms if arm != rambler]
    explorer = Explorer(run, rambler, others[-1])
    explorer.left["gap"].index = 0  # all gaps
    for arm in others:
        timed("choose an arm", explorer.right["arm"], arm)
        for tasks in explorer.lists.values():
            for _, row in tasks.options:
                if tasks.value != row:
                    timed("select a task", tasks, row)
    for picker in (explorer.category, explorer.metric, explorer.left["gap"]):
        for _, value in picker.options[1:]:
            timed("filter", picker, value)
    rows = {}
    for what, pairs in times.items():
        wall, cpu = pd.DataFrame(pairs).to_dict("series").values()
        rows[what] = {"n": len(wall), "median ms": wall.median(), "max ms": wall.max(), "max CPU ms": cpu.max()}
    print(pd.DataFrame(rows).T.round().astype(int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("LHC_REFERENCE_DATA", "../shared/data"))
    parser.add_argument("--browser", action="store_true")
    options = parser.parse_args()
    data = options.data.resolve() / "lhc-v0.2"
    with tempfile.TemporaryDirectory() as name, tarfile.open(data / "published.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian 12's Python 3.11.2 has none
        archive.extractall(name)
        runs = sorted(str(path) for path in Path(name).iterdir() if path.is_dir())
        with warnings.catch_warnings(action="ignore"):
            run = lhc.load(runs, suite=data / "tasks")
        lengths = run.scores["response"].str.len()
        print(f"{len(run.scores):,} responses; the longest has {lengths.max():,} characters")
        longest = run.scores.loc[lengths.idxmax()]
        in_kernel(run, longest["arm"])
        if options.browser:
            in_browser(Path(name), runs=runs, suite=str(data / "tasks"), left=longest["arm"], gap=longest["gap"])


if __name__ == "__main__":
    main()
