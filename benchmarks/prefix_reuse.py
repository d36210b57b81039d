"""What nine doublings of the gap cost a local model, against the longest alone.

    python benchmarks/prefix_reuse.py [--longest 4096] [--tasks 3] [--max-tokens 1] [--batch-size 16]

A study's requests go to a real server in the order in which a sweep sends them. Tokens read are the prompts' tokens
less those that the server found in its cache. CPU time is the server's, less that of starting it and answering once.
"""

import argparse
import os

from lhc_core.generation.sweeping import ask
from lhc_core.generation.workload import SweepWorkload
from lhc_core.runner import Unit, run_sync
from lhc_core.runner.units import run_unit
from lhc_core.runner.workload import Stored
from lhc_core.study import Study


def measure(options: argparse.Namespace, lengths: list[int], tasks: int) -> tuple[int, int, float]:
    """Tokens sent, tokens read, and CPU seconds."""
    arm = {"model": options.model, "serve": "transformers"}
    arm |= {"max_tokens": options.max_tokens, "batch_size": options.batch_size}
    work = SweepWorkload(Study.read({"limit": tasks, "gap_tokens": lengths, "trials": 1, "arms": {"a": arm}}))
    unit = Unit("a", work.models["a"], list(work.jobs("a", Stored())), work.study.concurrency)
    replies, before = [], sum(os.times()[2:4])
    run_sync(run_unit(unit, ask, lambda _, reply: replies.append(reply)))
    sent, cached = (sum(reply[key] for reply in replies) for key in ("prompt_tokens", "cached_tokens"))
    return sent, sent - cached, sum(os.times()[2:4]) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    for name, default in {"longest": 4096, "tasks": 3, "max-tokens": 1, "batch-size": 16}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    *_, start = measure(options, [0], 1)
    _, read, seconds = measure(options, [options.longest], options.tasks)
    print(f"the longest alone: {read:,} tokens read in {seconds - start:.1f} CPU s")
    sent, all_read, all_seconds = measure(options, [0, *(options.longest >> n for n in range(9))], options.tasks)
    print(f"no gap and nine lengths: {all_read:,} of {sent:,} tokens read in {all_seconds - start:.1f} CPU s")
    print(f"ratio: {all_read / read:.2f} in tokens, {(all_seconds - start) / (seconds - start):.2f} in CPU time")
