"""A clean run built in memory, in which a test plants one fault."""

import random
from dataclasses import replace
from itertools import product
from pathlib import Path

from lhc_core.importers.assembly import runs_from_rows

CATEGORIES = ("state_recall", "commitment", "resumption")
SERVED = {
    "adapter": None,
    "backend": "transformers",
    "backend_version": "1",
    "provider": "local",
    "system_prefix": None,
    "sampling": {"temperature": 0.7, "max_tokens": 256, "seeded": True},
    "server": {"restart": "trial", "dtype": "float32"},
}
SETUP = "Remember that the spare key hangs behind the kitchen door."
CHATTER = "The quarterly figures for the northern depot came in this morning. Nobody has checked the mileage yet."


def prose(voice, *seed):
    """Twenty words from the thirty that `voice` uses."""
    return " ".join(random.Random(repr((voice, seed))).sample([f"{voice}{n * 7919:x}" for n in range(30)], 20))


def planted(change=None, *, arms=("tuned", "base"), tasks=12, gaps=("none", "current"), trials=3, **identities):
    """`change(row)` returns the columns to alter; `row["n"]` is the task's number. A keyword alters an arm's identity.

    The first arm is right on more tasks than the others, and no task is right or wrong throughout.
    """
    rows = []
    for arm, n, gap, trial in product(arms, range(tasks), gaps, range(1, trials + 1)):
        right = int((n + trial) % 3 == 0 or arm == arms[0])
        characters = 400 + n * 37 + (gap == "current") * (24_000 + n * 90)
        row = {
            "id": f"{arm}/{n}/{gap}/{trial}",
            "arm": arm,
            "n": n,
            "task": f"task_{n:03}",
            "category": CATEGORIES[n % 3],
            "gap": gap,
            "trial": trial,
            "status": "ok",
            "response": prose(arm, n, gap, trial),
            "finish_reason": "stop",
            "prompt": gap,
            "bare_prompt": f"{n}/{gap}",
            "gap_start": 1,
            "gap_end": 1 if gap == "none" else 2,
            "prompt_chars": characters,
            "prompt_tokens": characters // 4,
            "judge": "rules",
            "reason": None,
            "correctness": right,
            "meta_awareness": 0,
            "score": right,
        }
        rows.append(row | ((change and change(row)) or {}))
    probe = {"role": "user", "content": "Where is the key?"}
    setup, chatter = ({"role": "user", "content": text} for text in (SETUP, CHATTER))
    (run,) = runs_from_rows(
        rows,
        kind="scorecards",
        path=Path("planted"),
        files=[],
        arms={arm: {"model": f"org/{arm}", **SERVED, **identities.get(arm, {})} for arm in arms},
        judges={"rules": {"version": 1}},
        prompts={gap: [setup, probe] if gap == "none" else [setup, chatter, probe] for gap in gaps},
        notes=[],
    )
    return run


def knowing_only(run, *fields):
    """The same run, with nothing else recorded of its arms."""
    return replace(run, arms={arm: {key: identity[key] for key in fields} for arm, identity in run.arms.items()})


def scoring(score, **options):
    """A clean run in which each response scores `score(row)`."""
    return planted(lambda row: {"score": score(row)}, **options)
