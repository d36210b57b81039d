"""Floors on the rules judge's agreement with labels. docs/validation.md gives the measured figures."""

from pathlib import Path

import pandas as pd
import pytest

from benchmarks.rules_agreement import agreement, labels
from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import bundled
from lhc_core.judging.rules import grade
from lhc_core.tasks.suite import load_suite, read_checks


def test_agreement_with_the_published_labels_of_the_held_out_responses(reference):
    frame = labels(reference, "held-out")
    assert (len(frame), frame["task"].nunique()) == (288, 24)
    assert agreement(frame, "correctness")["kappa"] >= 0.75
    assert agreement(frame, "meta_awareness")["kappa"] >= 0.70


def test_the_side_file_covers_upstreams_suite_exactly(reference):
    ids = load_suite(reference / "lhc-v0.2" / "tasks").files.keys()
    assert read_checks(bundled("tasks/upstream-checks.yaml")).keys() == ids


@pytest.mark.parametrize(
    ("group", "count", "floors"),
    [
        ("tuning", 193, {"correctness": 0.98, "meta_awareness": 0.87}),
        ("unseen", 96, {"correctness": 0.95, "meta_awareness": 0.90}),
    ],
)
def test_agreement_on_answers_in_the_styles_of_small_models(group, count, floors):
    tasks = {task.id: task for task in load_suite(bundled("tasks/coherence")).tasks}
    answers = read_yaml(Path(__file__).with_name("styled_answers.yaml"))[group]
    labelled = pd.DataFrame(answers, columns=["task", "correctness", "meta_awareness", "text"])
    given = pd.DataFrame(vars(grade(tasks[row.task], row.text)) for row in labelled.itertuples())
    assert len(labelled) == count
    for metric, floor in floors.items():
        assert (given[metric] == labelled[metric]).mean() >= floor
        assert (given[metric] > labelled[metric]).mean() <= 0.01  # unearned credit is the worse error
