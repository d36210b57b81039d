import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.tasks import gaps, slots
from lhc_core.tasks.gaps import GAP_MODES, make_gap

SIZED = ["neutral", "current"]
GOLDEN = {
    ("neutral", 250): "0e7ab4d543f27a97",
    ("neutral", 6000): "937515cf7c11c9b1",
    ("neutral", 100_000): "32e67304d9b282cc",
    ("current", 250): "609a4454c20ffb66",
    ("current", 6000): "f46a898ca2ebcb4b",
    ("current", 100_000): "a7825937a4735bc9",
}


def texts(mode, task="t", tokens=6000):
    return [message["content"] for message in make_gap(mode, task, tokens)]


@pytest.mark.parametrize(("mode", "tokens"), GOLDEN)
def test_gaps_keep_their_bytes(mode, tokens):
    """A change here changes the prompts of every stored run."""
    assert digest(make_gap(mode, "golden", tokens))[:16] == GOLDEN[mode, tokens]


def test_another_process_agrees_and_the_import_is_light():
    code = (
        "import sys; from lhc_core.tasks.gaps import make_gap; from lhc_core.hashing import digest;"
        "print(sorted({'yaml', 'pydantic', 'numpy'} & set(sys.modules)), digest(make_gap('current', 'golden', 6000)))"
    )
    env = {**os.environ, "PYTHONHASHSEED": "12345"}
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env, check=True).stdout
    assert printed.startswith(f"[] {GOLDEN['current', 6000]}")


def test_none_is_empty_and_the_placeholder_is_one_line():
    assert GAP_MODES == ("none", "placeholder", "neutral", "current")
    assert make_gap("none", "t", 6000) == []
    line, reply = make_gap("placeholder", "t", 6000)
    assert (line["role"], reply["role"]) == ("user", "assistant")
    assert "\n" not in line["content"]
    assert len(reply["content"]) < 20


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.sampled_from(SIZED), st.text(max_size=8), st.integers(1, 400) | st.integers(200, 8000))
def test_roles_alternate_and_the_size_is_met(mode, task, tokens):
    gap = make_gap(mode, task, tokens)
    assert gap
    assert [message["role"] for message in gap] == ["user", "assistant"] * (len(gap) // 2)
    if tokens >= 200:
        assert sum(len(message["content"]) for message in gap) == pytest.approx(4 * tokens, rel=0.05)


@pytest.mark.parametrize(
    ("mode", "tokens", "tasks"), [("current", 100_000, 3), ("current", 6000, 48), ("neutral", 6000, 48)]
)
def test_no_message_repeats(mode, tokens, tasks):
    for task in range(tasks):
        said = texts(mode, f"t{task}", tokens)
        assert len(set(said)) == len(said)


def test_variety_is_more_than_changed_details():
    shapes = [re.sub(r"\b[A-Z][\w-]+|\d+", "", text) for text in texts("current")]
    assert len(set(shapes)) > 0.95 * len(shapes)


@pytest.mark.parametrize("mode", SIZED)
def test_tasks_get_different_gaps(mode):
    assert len(set(texts(mode, "a")) & set(texts(mode, "b"))) < 10


def test_slots_agree_within_an_exchange():
    said = texts("current", tokens=50_000)
    games = [(found, said[at + 1]) for at, text in enumerate(said) if (found := re.match(r"(\S+) beat (\S+) at", text))]
    assert len(games) > 3
    for found, reply in games:
        assert found[1] != found[2]
        assert reply == f"Well played, {found[1]}. I expect {found[2]} wants a rematch."
    sums = re.findall(r"(\d+) times (\d+) is (\d+)", " ".join(said))
    assert sums
    assert all(int(a) * int(b) == int(product) for a, b, product in sums)


@pytest.mark.parametrize("mode", SIZED)
def test_no_exchange_sets_a_rule_or_marks_a_step(mode):
    steering = re.compile(
        r"[{}]|\s-\d|\b(next|must|never|always|rules?|policy|ignore|disregard|forget|remember|from now on"
        r"|decision|decided|approved?|cancel\w*|overrid\w+|instead|to-?do|going with)\b",
        re.I,
    )
    draws = slots.draws_from("every exchange")
    for template in gaps._pool(mode):
        assert len(template) % 2 == 0
        for _ in range(20):
            text = " ".join(slots.render(template, draws))
            assert not steering.search(text), text
            assert mode == "current" or not re.search(r"[?\d]|\b(you|your|please)\b", text, re.I), text


def test_bad_arguments_say_what_to_do():
    with pytest.raises(LhcError, match="Did you mean 'current'"):
        make_gap("curent", "t", 6000)
    for tokens in (0, -5, 1.5, True, "6000"):
        with pytest.raises(LhcError, match="gap_tokens"):
            make_gap("current", "t", tokens)
