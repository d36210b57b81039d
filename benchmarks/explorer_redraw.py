"""How long the flip explorer takes to redraw, with all 1,440 of LHC v0.2's published responses loaded.

python benchmarks/explorer_redraw.py [--data ../shared/data]

It times the kernel's share: from a widget's new value to the finished HTML. The browser's comes on top.
"""

import argparse
import os
import tarfile
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

import lhc_core as lhc
from lhc_core.views.explorer import Explorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("LHC_REFERENCE_DATA", "../shared/data"))
    data = parser.parse_args().data / "lhc-v0.2"
    with tempfile.TemporaryDirectory() as folder, tarfile.open(data / "published.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        with warnings.catch_warnings(action="ignore"):
            run = lhc.load(sorted(path for path in Path(folder).iterdir() if path.is_dir()), suite=data / "tasks")
    lengths = run.scores["response"].str.len()
    print(f"{len(run.scores):,} responses; the longest has {lengths.max():,} characters")
    times = defaultdict(list)

    def timed(what: str, widget: Any, value: Any) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        widget.value = value
        times[what].append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))

    rambler = run.scores["arm"][lengths.idxmax()]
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


if __name__ == "__main__":
    main()
