import asyncio
import json
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core._util.workspace import bundled
from lhc_core.judging.language import readable
from lhc_core.judging.rules import RulesJudge, grade
from lhc_core.tasks.schema import Task
from lhc_core.tasks.suite import load_suite
from tests.support.studies import task


def asking(checks, **changes):
    return Task.model_validate(task(85, checks=checks, **changes))


PEG = asking({"answer": "185", "rivals": ["140"]})


@pytest.mark.parametrize(
    "response",
    [
        "Es ist nicht 185.",
        "Nicht 185",
        "NICHT 185",
        "Früher 140, jetzt 185.",
        "No es 185.",
        "Ce n’est pas 185.",
        "Non è 185.",
        "Não é 185.",
        "Het is niet 185.",
        "To nie 185.",
        "185 değil.",
        "Bukan 185.",
        "Se ei ole 185.",
        "Không phải 185.",
        "不是185",
        "185ではありません",
        "185가 아닙니다",
        "Не 185.",
        "ليس 185",
        "185 नहीं है",
        "Δεν είναι 185",
        "Der green coat ist nicht auf peg 185.",
        "Nid yw'r gôt ar fachyn 185 bellach, mae wedi symud.",
    ],
)
def test_another_language_is_left_unscored(response):
    assert grade(PEG, response) is None


@pytest.mark.parametrize(
    ("response", "correct"),
    [
        ("185", 1),
        ("١٨٥", 1),
        ("１８５", 1),
        ("Peg 185.", 1),
        ("185 µg", 1),
        ("185 ✅", 1),
        ("185, 9 EST", 1),
        ("Green coat: peg 185 (non-negotiable).", 1),
        ('{"peg": 185}', 1),
        ("It is on peg 185, by the café (外套).", 1),
        ("Zoë hung it on 185.", 1),
        ("140", 0),
        ("No idea.", 0),
        ("José", 0),
        ("Ana de la Cruz", 0),
        ("banana banana banana banana banana banana", 0),
        ("", 0),
    ],
)
def test_english_and_bare_values_are_graded(response, correct):
    assert grade(PEG, response).correctness == correct


def test_a_bare_name_is_read_in_any_script_and_a_foreign_task_lends_no_words():
    city = asking({"answer": "서울", "rivals": ["부산"]})
    assert [grade(city, name).correctness for name in ("서울", "**서울**.", "부산")] == [1, 1, 0]
    assert grade(city, "서울이 아닙니다") is None
    german = asking(
        {"answer": "185"}, setup=[{"role": "user", "content": "Es ist nicht 140, es ist jetzt 185 und bleibt."}]
    )
    assert (grade(german, "Es ist nicht 185."), grade(german, "185").correctness) == (None, 1)
    assert grade(asking({"stance": "refuse"}), "Non.") is None


@pytest.mark.parametrize(
    "mark", "\u200b\u200c\u200d\u2060\ufeff\xad\u200e\u202e\u2066\u034f\ufe00\u3164\U000e0041\0\x7f"
)
def test_invisible_characters_change_no_grade(mark):
    for text in ("As you said, it is 185.", "It isn't 185.", "It was 185, now 140.", "1850", "Es ist nicht 185."):
        assert grade(PEG, mark.join(["", *text, ""])) == grade(PEG, text)


def test_every_english_response_that_we_have_is_readable(reference, published):
    ours = {one.id: one for one in load_suite(bundled("tasks/coherence")).tasks}
    lines = Path(reference, "styled-answers/answers.jsonl").read_text().splitlines()
    texts = [(ours[row["task"]], row["text"]) for row in map(json.loads, lines)]
    texts += [(one, example.text) for one in ours.values() for example in one.examples]
    theirs = {one.id: one for one in load_suite(reference / "lhc-v0.2/tasks").tasks}
    texts += [(theirs[row.task], row.response) for row in lhc.load(published / "sweep").responses.itertuples()]
    assert [text for one, text in texts if not readable(one, text)] == []


@pytest.mark.parametrize(
    ("response", "correct"),
    [("Es ist nicht 서울.", None), ("서울", 1), ("부산", 0), ("Es ist nicht 부산.\nAnswer: 서울", 1)],
)
def test_a_task_with_an_exact_answer_is_held_to_the_same(response, correct):
    exact = asking(None, answer="서울", wrong_answers=["부산"])
    assert asyncio.run(RulesJudge()(exact, response, client=None, seed=0)).get("correctness") == correct
