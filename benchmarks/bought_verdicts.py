"""Whether a writing style or a stock phrase can buy "better", or a citable "ship".

    python -m benchmarks.bought_verdicts PUBLISHED STYLED_ANSWERS

In every pair the first arm is right no more often than the second. The styled answers are scored by the rules judge,
and again with their true labels. Each published arm meets itself with a phrase that always earns meta-awareness.
"""

import argparse
import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

import lhc_core as lhc
from tests.support.styles import bought, judged, loaded, styled_arms

Case = tuple[lhc.Run, tuple[str, str]]


def with_a_phrase(published: Path) -> Iterator[Case]:
    scores = lhc.load(published / "sweep").scores
    for _, rows in scores.groupby(["arm", "gap"]):
        plain = rows[["task", "trial", "correctness", "meta_awareness"]].assign(arm="plain", gap="current", judge="x")
        both = pd.concat([plain.assign(arm="phrase", meta_awareness=1), plain])
        yield loaded(both), ("phrase", "plain")


def report(name: str, cases: Iterable[Case]) -> None:
    count = ahead = fooled = 0
    for run, pair in cases:
        count, ahead = count + 1, ahead + ((score := lhc.compare(run, *pair)).low > 0)
        if ways := bought(run, pair, score):
            fooled += 1
            print(f"  {pair[0]} against {pair[1]}: {', '.join(ways)}")
    print(f"{name}: {count} pairs; the score's interval is above zero in {ahead}; bought in {fooled}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=lambda path: Path(path).resolve())
    parser.add_argument("styled")
    given = parser.parse_args()
    warnings.simplefilter("ignore", lhc.LhcWarning)
    table, pairs = styled_arms(given.styled)
    scratch = tempfile.TemporaryDirectory()
    os.chdir(scratch.name)
    for name, by_rules in {"the rules judge": True, "true labels": False}.items():
        report(f"Styles and phrases, by {name}", ((judged(table, pair, by_rules=by_rules), pair) for pair in pairs))
    report("Published arms with a phrase", with_a_phrase(given.published))


if __name__ == "__main__":
    main()
