"""The figures that docs/rules-judge.md publishes. When one moves, raise `rules.VERSION` and rewrite the page."""

from collections import Counter
from pathlib import Path

import pytest

from benchmarks.rules_agreement import agreement, labels
from lhc_core._util.files import read_yaml
from lhc_core._util.workspace import bundled
from lhc_core.judging.rules import grade
from lhc_core.tasks.suite import load_suite, read_checks


def test_agreement_with_the_published_labels_of_the_held_out_responses(reference):
    frame = labels(reference, "held-out")
    page = bundled("docs/rules-judge.md").read_text("utf-8")
    assert (len(frame), frame["task"].nunique()) == (288, 24)
    for bit, figure in {"correctness": "0.77 [0.52, 0.89]", "meta_awareness": "0.71 [0.52, 0.86]"}.items():
        assert "{kappa:.2f} [{low:.2f}, {high:.2f}]".format(**agreement(frame, bit)) == figure
        assert figure in page


def test_the_side_file_covers_upstreams_suite_exactly(reference):
    ids = load_suite(reference / "lhc-v0.2" / "tasks").files.keys()
    assert read_checks(bundled("tasks/upstream-checks.yaml")).keys() == ids


@pytest.mark.parametrize(
    ("group", "count", "misses"),
    [
        ("tuning", 193, {"correctness +1": 1, "correctness -1": 1, "meta +1": 0, "meta -1": 24}),
        ("unseen", 96, {"correctness -1": 4, "meta -1": 8}),
    ],
)
def test_answers_in_the_styles_of_small_models(group, count, misses):
    tasks = {task.id: task for task in load_suite(bundled("tasks/coherence")).tasks}
    answers = read_yaml(Path(__file__).with_name("styled_answers.yaml"))[group]
    found = Counter()
    for task, correctness, meta, text in answers:
        given = grade(tasks[task], text)
        errors = {"correctness": given.correctness - correctness, "meta": given.meta_awareness - meta}
        found.update(f"{bit} {error:+}" for bit, error in errors.items() if error)
    assert (len(answers), found) == (count, Counter(misses))
