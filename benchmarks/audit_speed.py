"""Time `lhc.audit` on 100,000 synthetic responses: 10 arms, 250 tasks, 4 gaps and 10 trials, with real gaps."""

import time
from itertools import product
from pathlib import Path

import numpy as np

import lhc_core as lhc
from lhc_core.importers.assembly import runs_from_rows
from lhc_core.store.run import Run
from lhc_core.tasks.gaps import GAP_MODES, make_gap

ARMS, TASKS, TRIALS, WORDS = 10, 250, 10, 90


def synthetic_run() -> Run:
    rng = np.random.default_rng(0)
    vocabulary = np.array([f"{n * 7919:x}{'.' if n % 12 == 0 else ''}" for n in range(3000)])
    ends = [{"role": "user", "content": "Where were we?"}]
    prompts = {
        f"{t}/{gap}": [*ends, *make_gap(gap, f"t{t}", 6000), *ends] for t, gap in product(range(TASKS), GAP_MODES)
    }
    sizes = {key: sum(len(message["content"]) for message in messages) for key, messages in prompts.items()}
    rows = []
    for arm, task, gap, trial in product(range(ARMS), range(TASKS), GAP_MODES, range(1, TRIALS + 1)):
        key, (right, aware) = f"{task}/{gap}", rng.integers(2, size=2)
        cell = {"id": f"{arm}/{key}/{trial}", "arm": f"arm{arm}", "task": f"t{task}", "gap": gap, "trial": trial}
        prompt = {"prompt": key, "bare_prompt": key, "gap_start": 1, "gap_end": len(prompts[key]) - 1}
        usage = {"prompt_chars": sizes[key], "prompt_tokens": sizes[key] // 4, "finish_reason": "stop"}
        verdict = {"judge": "rules", "reason": None, "correctness": right, "meta_awareness": aware}
        text = " ".join(rng.choice(vocabulary, WORDS))
        rows.append(cell | prompt | usage | verdict | {"status": "ok", "score": right + aware, "response": text})
    arms = {f"arm{n}": {"model": f"model{n}"} for n in range(ARMS)}
    options = {"kind": "scorecards", "path": Path("synthetic"), "files": [], "notes": []}
    return runs_from_rows(rows, arms=arms, judges={"rules": {}}, prompts=prompts, **options)[0]


if __name__ == "__main__":
    run = synthetic_run()
    wall, cpu = time.perf_counter(), time.process_time()
    findings = lhc.audit(run)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{len(run.responses):,} responses, {len(findings)} findings: {wall:.1f} s ({cpu:.1f} s of CPU)")
