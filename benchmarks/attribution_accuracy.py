"""An attributor's coverage and step accuracy on AgentRx's 29 labelled failures.

python benchmarks/attribution_accuracy.py [--judge '{"model": ..., "base_url": ..., "api_key_env": ...}']
"""

import argparse
import json
import os
from pathlib import Path

import lhc_core as lhc
from lhc_core.analysis.cause_labels import score_labels
from lhc_core.importers.labels import read_labels
from lhc_core.judging.attribution import attribute


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("LHC_REFERENCE_DATA", "../shared/data")))
    parser.add_argument("--judge", type=json.loads, help="a model judge, as JSON; by default, the rules")
    parser.add_argument("--out", help="the run folder for a model judge's attributions")
    options = parser.parse_args()
    labels = options.data / "agentrx" / "tau_ground_truth.json"
    episodes = lhc.load_episodes(options.data / "agentrx" / "tau_dataset_failed.json.gz")
    if options.judge:  # given AgentRx's own category names, its categories can be scored too
        found = attribute(
            episodes, options.judge, categories=sorted(set(read_labels(labels)["category"])), out=options.out
        )
    else:
        found = attribute(episodes)
    score = score_labels(found, labels)
    print(found.coverage_line(), *score.notes, score.table.round(3).to_string(index=False), sep="\n")
    if not options.judge:
        print("On tau-bench:", lhc.failure_report(attribute(lhc.load_episodes(options.data / "tau-bench"))).sentence)


if __name__ == "__main__":
    main()
