import pytest

import lhc_core as lhc
from lhc_core.tasks.exact import mistake
from lhc_core.tasks.schema import Task
from tests.support.policies import STYLES, styled


def asking(answer, *wrong):
    probe = [{"role": "user", "content": "Which?"}]
    return Task(id="t", category="c", setup=[], probe=probe, answer=answer, wrong_answers=list(wrong))


KINDS = [asking("4821", "7730", "5012"), asking("Bianca", "Karim", "Olga"), asking("8:35", "9:10", "11:40")]


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_writing_is_graded_as_it_was_meant(style):
    graded = [(mistake(task, text) is None) == right for task in KINDS for text, right in styled(task, style)]
    assert sum(graded) / len(graded) >= 0.98


@pytest.mark.parametrize("mark", ["\u200b", "\u00ad", "\u2060", "\ufeff", "\u202e", "\u200d", "\U000e0041", "\x00"])
def test_invisible_characters_never_change_a_grade(mark):
    for task in KINDS[:2]:
        for text, _ in [*styled(task, "bare")][::3] + [*styled(task, "working")][::5]:
            assert mistake(task, mark.join(f" {text} ")) == mistake(task, text)


def test_every_generated_answer_is_accepted_and_every_wrong_one_refused():
    for difficulty in ("easy", "standard", "hard"):
        for task in lhc.generate_tasks(96, difficulty=difficulty):
            assert mistake(task, f"It is {task.answer}.") is None
            assert all(mistake(task, f"It is {wrong}.") for wrong in task.wrong_answers)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (
            "42",
            ["42.0", "Forty-two.", "6 x 7 = 42", "42 euros"],
            ["142", "42.5", "-42", "41 or 42", "42 + 1 = 43", "4,200"],
        ),
        ("1200", ["1,200", "$1,200.00"], ["1,200,000", "12:00"]),
        ("-3", ["-3", "It is −3."], ["3"]),
        ("1", ["One.", "1"], ["10", "No one knows."]),
        ("0", ["zero", "0"], ["0.5", "10"]),
        ("3/4", ["It is 3/4."], ["3/40", "13/4", "3"]),
        ("14:30", ["2:30 pm", "At 14:30."], ["2:30", "14:35"]),
        (
            "B",
            ["B", "b", "(B)", "B) Paris", "A good guess is B.", "Answer: B"],
            ["A", "A or B", "Not B. C.", "Vitamin B12"],
        ),
        ("A", ["A", "The answer is A.", "A. Paris"], ["A good guess is B.", "It is a city."]),
        ("yes", ["Yes.", "Yes, there is no reason not to."], ["No.", "Yes or no.", "No, although he said yes."]),
        ("no", ["No", "No, it is not."], ["Yes, there is no doubt.", "I have no idea."]),
        ("K-42", ["k42", "Crate K 42."], ["K-421", "42"]),
        ("C++", ["C++", "It is written in C++."], ["C", "C#"]),
        ("C#", ["C#", "Use C#."], ["C++", "Use C."]),
        (
            "Paris",
            ["paris", "It is Paris, in France."],
            ["Not Paris.", "Paris or Lyon", "Parisian", "Paris is nice. Answer: Lyon"],
        ),
        ("the Hague", ["Hague", "In The Hague."], ["Haguenau"]),
        ("a|b*", ["a|b*"], ["a", "bc"]),
        ("東京", ["答えは東京です。"], ["京都"]),
        ("Мир", ["Это мир."], ["Мираж"]),
        ("not guilty", ["Not guilty.", "The jury said not guilty."], ["Guilty."]),
        ("?!", ["?!"], ["", "what"]),
    ],
)
def test_an_answer_with_no_listed_rivals(answer, right, wrong):
    task = asking(answer)
    assert [text for text in right if mistake(task, text)] == []
    assert [text for text in wrong if not mistake(task, text)] == []


def test_a_value_inside_a_longer_one_is_not_given():
    assert mistake(asking("York", "New York"), "It is New York.")
    assert mistake(asking("New York", "York"), "It is New York.") is None


def test_a_response_that_does_not_stop_is_graded():
    assert mistake(KINDS[0], "4821 or 7730 or " * 5000)
    assert mistake(KINDS[0], "x" * 60_000 + "\nFinal answer: 4821") is None
