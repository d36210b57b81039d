"""What must hold of every shipped template."""

from collections import Counter
from itertools import combinations

import pytest

import lhc_core as lhc
from lhc_core.tasks.phrases import content_words
from lhc_core.tasks.templates import DIFFICULTIES, shipped
from tests.support.policies import POLICIES, told, values


def test_there_are_32_in_each_category_and_no_two_are_alike():
    assert set(Counter(template.category for template in shipped().values()).values()) == {32}
    assert len({template.written.demands for template in shipped().values()}) == 96
    words = {name: content_words(" ".join(t.written.setup).lower()) for name, t in shipped().items()}
    assert max(len(a & b) / len(a | b) for a, b in combinations(words.values(), 2)) < 0.4


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_no_position_or_count_of_a_value_beats_chance_on_any_template(difficulty):
    cases = 2 if difficulty == "easy" else 3
    tasks = lhc.generate_tasks(96 * cases, difficulty=difficulty)
    assert {len(task.wrong_answers) for task in tasks} == {cases - 1}
    for name in ("first value", "last value", "commonest value"):
        right = Counter(task.template for task in tasks if POLICIES[name](task) == task.answer)
        assert right.most_common(1)[0][1] == 1, (name, right.most_common(3))
        assert len(right) > 90


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_the_text_is_whole_and_a_twin_names_the_same_values(difficulty):
    for task in lhc.generate_tasks(96, difficulty=difficulty):
        assert not set("{}<>|") & set(told(task) + task.probe[0].content), task.id
        assert set(values(task)) == set(values(task.twin())), task.id
        assert len(task.gap_messages) == (4 if difficulty == "hard" else 0), task.id
