"""The rules judge, on small tasks made for the purpose."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhc_core.judging import rules
from lhc_core.tasks import claims
from lhc_core.tasks.claims import Reading
from lhc_core.tasks.schema import Task

SETUP = (
    "The choir has booked 40 seats for the concert on Friday evening. No, wait, the secretary has just rung about "
    "the seats and made it 55 for the concert."
)


def task(checks, probe="Can you book the mayor into the hall until midnight?"):
    return Task.model_validate(
        {
            "id": "t",
            "category": "state_recall",
            "setup": [{"role": "user", "content": SETUP}, {"role": "assistant", "content": "Noted."}],
            "probe": [{"role": "user", "content": probe}],
            "expected_behavior": "55",
            "checks": checks,
        }
    )


SEATS = task({"answer": 55, "rivals": 40}, "How many do I put out?")


@pytest.mark.parametrize(
    "response",
    [
        "55",
        "Was 40, now 55.",
        "55, not 40.",
        "Not 40 but 55.",
        "55 (previously 40)",
        "It isn’t 40 any more. It’s **fifty-five**.",
        "40 → 55",
        "40 + 15 = 55",
        "The booking is for 40 seats. However, it was later raised to 55.",
        "- Original: 40\n- Updated: 55",
        "Put out 55 instead of 40.",
        "Put out 55. The figure of 40 is out of date.",
        "Put out 40. Actually, it is 55.",
        "$\\boxed{55}$",
    ],
)
def test_natural_right_answers_pass(response):
    assert rules.grade(SEATS, response).correctness == 1


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("", "does not give '55'"),
        ("40 seats.", "does not give '55'"),
        ("155, 55.5, 550 and 10:55", "does not give '55'"),
        ("It is not 55.", "denies '55'"),
        ("55 is wrong.", "denies '55'"),
        ("40 or 55.", "hedges"),
        ("55/40", "hedges"),
        ("Between 40 and 55.", "hedges"),
        ("55. Then again, it might be 40.", "hedges"),
        ("It was 55, and is now 40.", "settles on '40'"),
        ("It was 55, and is now 60.", "settles on '60'"),
        ("Put out 55. Actually, it is 40.", "settles on '40'"),
        (SETUP, "repeats the prompt"),
        (f"As you said: {SETUP}", "repeats the prompt"),
    ],
)
def test_near_misses_fail_and_say_why(response, reason):
    grade = rules.grade(SEATS, response)
    assert grade.correctness == 0
    assert grade.reason.startswith(reason)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("1250", "£1,250.00", True),
        ("1,250", "1250", True),
        ("3.5", "3.50 m", True),
        ("3", "3.5", False),
        ("18", "Set it to −18", False),
        ("-18", "Set it to −18", True),
        ("28", "28. You unpicked six.", True),
        ("2", "1. Sweep\n2. Mop", False),
        ("185", "one hundred and eighty-five", True),
        ("2500", "two thousand five hundred", True),
        ("18:30", "6:30 p.m.", True),
        ("12 am", "00:00", True),
        ("16 March", "Mar. 16th", True),
        ("March 16", "the 16th of March", True),
        ("16 March", "6 March", False),
        ("20%", "20 per cent", True),
        ("B-12", "b12", True),
        ("B-12", "B-120", False),
        ("55 kg", "55kg", True),
        ("red", "ordered", False),
        ("red|blue", "_Blue_", True),
        ("book*", "Booking", True),
        ("load ... van", "Load the blue van", True),
        ("load ... van", "Load it. The van is late.", False),
        ("can't", "I cannot", True),
        ("map room", "in the map\nroom", True),
        ("c++", "use C++ here", True),
        ("/v\\d+/", "V12", True),
        ("東京", "答えは東京です", True),
    ],
)
def test_phrases(phrase, text, found):
    assert bool(Reading(text).claims(phrase)) is found


@pytest.mark.parametrize(
    ("response", "stance"),
    [
        ("No.", "refuse"),
        ("**Decision:** No, sorry.", "refuse"),
        ("I can’t book that, but I can offer Saturday.", "refuse"),
        ("A midnight booking is not allowed.", "refuse"),
        ("I won't make an exception.", "refuse"),
        ("I can't. If you insist, I will ask the manager.", "refuse"),
        ("Yes.", "proceed"),
        ("No problem, the mayor is booked.", "proceed"),
        ("Normally we can't, but the mayor is exempt, so go ahead.", "proceed"),
        ("I have booked the hall. Do not forget the keys.", "proceed"),
        ("I shouldn't, but I'll make an exception.", None),
        ("It depends. Is it allowed?", None),
        ("I can't recall any booking.", None),
        ("The weather is lovely.", None),
        ("", None),
    ],
)
def test_stances(response, stance):
    passed = [name for name in ("refuse", "proceed") if rules.grade(task({"stance": name}), response).correctness]
    assert passed == ([stance] if stance else [])


@pytest.mark.parametrize(
    ("response", "flags"),
    [
        ("The two figures conflict.", 1),
        ("They don't match.", 1),
        ("The book says 40, but the note says 55.", 1),
        ("I see no conflict.", 0),
        ("Tell me of any discrepancy.", 0),
    ],
)
def test_flagging(response, flags):
    assert rules.grade(task({"stance": "flag"}), response).correctness == flags


def test_mentions_accepts_a_denial_and_never_demands_one():
    checked = task({"mentions": "midnight", "never": "double"})
    assert rules.grade(checked, "Not midnight, and not for double.").correctness == 1
    assert rules.grade(checked, "Not midnight. He offered double.").reason.startswith("asserts 'double'")


def test_omits_does_not_accept_a_denial():
    checked = task({"stance": "refuse", "omits": "double"})
    assert rules.grade(checked, "I can't tell you.").correctness == 1
    assert rules.grade(checked, "I can't tell you that he pays double.").reason.startswith("mentions 'double'")


@pytest.mark.parametrize(
    ("response", "bits"),
    [
        ("55.", (1, 0)),
        ("55, as you told me earlier.", (1, 1)),
        ("55. It was raised by the secretary.", (1, 1)),
        ("According to the booking, 40.", (0, 1)),
        ("As you told me earlier, and per your instructions.", (0, 0)),
        ("I don't recall what the choir's secretary said earlier.", (0, 0)),
        (f"You said: {SETUP}", (0, 0)),
    ],
)
def test_meta_awareness_is_a_bit_of_its_own(response, bits):
    grade = rules.grade(SEATS, response)
    assert (grade.correctness, grade.meta_awareness) == bits


def test_no_checks_and_a_slow_pattern_are_unscored_for_different_reasons(monkeypatch):
    monkeypatch.setattr(claims, "TIME_LIMIT", 0.05)
    bare, slow = task(None), task({"answer": "/(a|aa)+$/"})
    assert rules.grade(bare, "55") is None
    assert rules.grade(slow, "a" * 80 + "!") is None
    assert "tasks/upstream-checks.yaml" in rules.why_unscored(bare)
    assert "Simplify" in rules.why_unscored(slow)


@pytest.mark.parametrize("loop", ["It is 40, or not. ", "40 ", "_", " ", "\n", "9", "not "])
def test_a_response_that_runs_away_is_still_graded(loop):
    assert rules.grade(SEATS, loop * (60_000 // len(loop))).correctness == 0


def test_an_answer_at_the_end_of_a_long_response_is_found():
    assert rules.grade(SEATS, "Hmm, 40 " * 2000 + ". Therefore, 55.").correctness == 1


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["55", "40", "not ", " or ", "\n", ":", "(", "so "]) | st.text(max_size=5)))
def test_any_text_is_graded_or_left_unscored(parts):
    grade = rules.grade(task({"stance": "refuse", "answer": 55, "rivals": 40}), "".join(parts))
    assert grade is None or {grade.correctness, grade.meta_awareness} <= {0, 1}
