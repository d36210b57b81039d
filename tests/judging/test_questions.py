import json

import pytest

import lhc_core as lhc
from tests.support.episodes import call, episode, load, say, shown_steps, write_lines
from tests.support.errors import refused
from tests.support.notebooks import assert_verifies

QUESTION = "Did the agent guess at a bed?"
GUESS = "I will just guess, Quill."


def log():
    """`hasty` guesses at 15 of 20 tasks and fails exactly those; `calm` never does."""
    return [
        episode(call("look"), say(GUESS if guessed else f"Bed {n} it is."), task=n, arm=arm, success=not guessed)
        | {"subtasks": [{"name": "secret subtask", "done": not guessed}]}
        for arm in ("calm", "hasty")
        for n in range(20)
        for guessed in [arm == "hasty" and n < 15]
    ]


def honest(request):
    step = next((n for n, text in shown_steps(request).items() if "just guess" in text), None)
    cited = {"step": step, "quotation": step and "I will just guess"}
    return json.dumps({"reason": "Scripted.", **cited, "answer": "yes" if step else "No", "notes": "None."})


def asked(endpoint, records=None, **options):
    return lhc.ask(load(records or log()), QUESTION, endpoint.arm(), progress=False, **options)


def test_answers_are_compared_between_arms_and_outcomes_and_the_model_sees_neither(endpoint):
    endpoint.script = honest
    result = asked(endpoint)
    assert result.table[["arm", "among", "yes", "of"]].to_numpy().tolist() == [
        ["calm", "all", 0, 20],
        ["calm", "successes", 0, 20],
        ["hasty", "all", 15, 20],
        ["hasty", "failures", 15, 15],
        ["hasty", "successes", 0, 5],
    ]
    arms, outcomes = result.differences.to_dict("records")
    same = lhc.compare(result.episodes, "calm", "hasty")  # a yes is a failure here
    assert (arms["delta"], arms["low"], arms["high"]) == pytest.approx((0.75, same.low, same.high))
    assert (arms["verdict"], outcomes["delta"], outcomes["verdict"]) == ("confounded", 1, "more often")
    assert not any(word in json.dumps(endpoint.requests) for word in ("hasty", "secret subtask"))
    assert result.plot() and QUESTION in result._repr_html_()


def test_outcomes_are_also_compared_within_a_task(endpoint):
    """Hard tasks fail more and draw a guess more, and within a task the guess makes no difference."""
    endpoint.script = honest
    records = [
        episode(say(GUESS if n < 10 else "Fine."), task=n, trial=trial, success=trial > (4 if n < 10 else 1))
        for n in range(20)
        for trial in range(1, 6)
    ]
    found = asked(endpoint, records).differences
    assert found["delta"].tolist() == pytest.approx([0.6, 0])
    assert found["verdict"].tolist() == ["more often", "not measurably different"]


@pytest.mark.parametrize("fault", [{"quotation": "I never said this"}, {"step": None}, {"answer": "maybe"}])
def test_a_yes_that_the_transcript_does_not_back_is_no_answer_and_never_a_no(endpoint, fault):
    def script(request):
        reply = json.loads(honest(request))
        return json.dumps(reply | fault if reply["answer"] == "yes" else reply)

    endpoint.script = script
    result = asked(endpoint, [*log()[:8], log()[20]], concurrency=1)
    assert result.answers["status"].value_counts().to_dict() == {"answered": 8, "no answer": 1}
    assert (result.answers["answer"].isna().sum(), result.card.trust) == (1, "no")


def test_it_resumes_redacts_keeps_questions_apart_and_verifies(endpoint):
    endpoint.script = honest
    entry = lhc.open_entry("failure_attribution")
    data = entry.load_logs(write_lines("log.jsonl", log()))
    options = {"redact": lambda text: text.replace("Quill", "[name]"), "progress": False}
    assert not entry.ask(data, None, "rules")
    assert lhc.ask(data, QUESTION, endpoint.arm(), dry_run=True, **options).table.empty and not endpoint.requests
    few = entry.ask(data, QUESTION, endpoint.arm(), sample=10, **options)
    assert few.answers.groupby("task").size().tolist() == [2] * 5
    every = lhc.ask(data, QUESTION, endpoint.arm(), **options)
    assert len(endpoint.requests) == 40 and "Quill" not in json.dumps(endpoint.requests)
    other = lhc.ask(data, "Was it polite?", endpoint.arm(), sample=2, **options)
    assert (len(endpoint.requests), other.folder) == (42, every.folder)
    assert lhc.read_answers(data, every.folder, judge=every.judge).answers.equals(every.answers)
    entry.seal()
    assert_verifies(entry.folder)


def test_a_long_transcript_is_read_in_parts_with_the_answer_carried(endpoint):
    def script(request):
        remembered = '"answer": true' in request["messages"][1]["content"]
        said = {"reason": "Scripted.", "step": 1, "quotation": "I will just guess", "answer": "yes", "notes": "None."}
        return json.dumps(said) if remembered else honest(request)

    endpoint.script = script
    record = episode(say(GUESS), *(call("look", {"n": n}, "leaf " * 400) for n in range(6)))
    result = lhc.ask(load([record]), QUESTION, endpoint.arm(context_window=3000, max_tokens=200), progress=False)
    assert len(endpoint.requests) > 1 and result.answers.loc[0, ["answer", "step"]].tolist() == [True, 1]


def test_what_cannot_be_asked_is_refused(endpoint):
    with refused("judge"):
        lhc.ask(load(log()), QUESTION, "rules")
    with refused("question"):
        lhc.ask(load(log()), " ", endpoint.arm())
