import json
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.tasks.gaps import make_gap
from lhc_core.tasks.templates import shipped
from tests.tasks.test_generating import OWN

pytestmark = pytest.mark.filterwarnings("ignore:Gap ")
HALF = list(shipped())[::2]


def train_on(tasks, gap=lambda task: ()):
    chats = ([*task.messages(gap(task)), {"role": "assistant", "content": task.answer}] for task in tasks)
    Path("train.jsonl").write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    return "train.jsonl"


@pytest.mark.parametrize(("trained", "templates"), [("easy", HALF), ("hard", list(shipped())[1::2])])
def test_a_template_is_recognised_at_any_difficulty_and_no_other_is(trained, templates):
    tasks = lhc.generate_tasks(96, seed=7, difficulty=trained, templates=templates)
    training = train_on(tasks, lambda task: make_gap("interference", task.id, 150))
    found = lhc.overlap(lhc.generate_tasks(96, difficulty="easy" if trained != "hard" else "standard"), training)
    assert found["contaminated"].notna().all()
    assert set(found.loc[found["contaminated"], "template"]) == set(templates)
    assert found.loc[found["contaminated"], "records"].eq(2).all()


def test_a_copy_is_told_from_another_draw_also_of_the_users_template():
    Path("mine.yaml").write_text(OWN.replace("Ash, Oak, Yew", "Ash, Oak, Yew, Fir, Box, Bay, Gum, Lime, Pine, Teak"))
    tasks = lhc.generate_tasks(2, templates=["mine.yaml", "revised_value"])
    others = lhc.generate_tasks(2, seed=1, templates=["mine.yaml", "revised_value"])
    assert lhc.overlap(tasks, train_on(others))["kinds"].tolist() == [["template"]] * 2
    assert lhc.overlap(tasks, train_on(tasks))["kinds"].tolist() == [["near_duplicate", "template"]] * 2
    assert not lhc.overlap(tasks, train_on(lhc.generate_tasks(8, templates="commitment")))["contaminated"].any()


def test_a_gain_that_is_only_on_trained_templates_is_shown_to_be(endpoint):
    tasks = {str(task.messages()): task for task in lhc.generate_tasks(96, difficulty="easy")}

    def script(request):
        task = tasks[str(request["messages"])]
        return task.answer if request["model"] == "tuned" and task.template in HALF else task.wrong_answers[0]

    endpoint.script = script
    arms = {name: endpoint.arm(name) for name in ("base", "tuned")}
    study = {"suite": {"generate": 24, "difficulty": "easy"}, "gaps": ["none"], "trials": 1, "arms": arms}
    run = lhc.sweep(study, out="out")
    result = lhc.carry_over(run, train_on(lhc.generate_tasks(48, seed=5, difficulty="easy", templates=HALF)))
    trained = sum(task.template in HALF for task in run.tasks.values())
    assert result.table[["tasks", "delta"]].to_numpy().tolist() == [[trained, 1], [24 - trained, 0]]
    assert (result.seen.verdict, result.unseen.verdict) == ("better", "not_measurably_different")
    assert result.lost.low > 0
    assert result.plot()
    assert "Unseen templates" in result._repr_html_()

    assert lhc.carry_over(run, dict.fromkeys(run.tasks, True)).card.trust == "no"
    assert lhc.carry_over(run, dict.fromkeys(list(run.tasks)[4:], False)).unknown == 4
    assert not lhc.carry_over(run, None)
