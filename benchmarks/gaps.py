"""Time to build a sweep's gaps, reading the pools included: python benchmarks/gaps.py."""

import time

import lhc_core.userfiles  # noqa: F401 (a sweep has imported the YAML reader by the time it builds gaps)

from lhc_core.tasks.gaps import make_gap

wall, cpu = time.perf_counter(), time.process_time()
for mode in ("neutral", "current"):
    for task in range(48):
        make_gap(mode, f"task_{task}", 6000)
print(f"48 tasks x 2 modes x 6,000 tokens: {time.perf_counter() - wall:.3f} s, {time.process_time() - cpu:.3f} s CPU")
