"""Each way in which servers are known to misbehave, against a real one on loopback."""

import asyncio
import json
import re
import socket
import time
from base64 import b64encode
from email.utils import formatdate
from urllib.parse import quote

import pytest

from lhc_core.models.client import FAILURES_IN_A_ROW, LARGEST_REPLY, Client
from lhc_core.models.faults import Stopped
from lhc_core.study import Endpoint
from tests.support.endpoint import DROP, Raw, completion, error
from tests.support.errors import refused

HELLO = [{"role": "user", "content": "Hello"}]
ANALYSIS, FINAL = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"


def ask(endpoint, times=1, messages=HELLO, **settings):
    async def go():
        async with Client(Endpoint(**endpoint.arm(**settings)), name="a") as client:
            return [await client.complete(messages, seed=7) for _ in range(times)][-1]

    return asyncio.run(go())


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "Rate limit reached; add a payment method under billing to raise it", {"Retry-After": "0"}),
        error(429, "You exceeded your current quota. Please retry in 1s."),
        error(500, "boom"),
        Raw(502, "<html><h1>Bad Gateway</h1></html>"),
        Raw(200, "<html>Sign in to the network</html>"),
        error(200, "upstream overloaded", code=503),
        Raw(200, {"choices": []}),
        Raw(200, [1, 2]),
        Raw(200, {"choices": [{"finish_reason": "error", "message": {"content": "Half an ans"}}]}),
        Raw(200, {"choices": [{"finish_reason": "insufficient_system_resource", "message": {"content": "Half"}}]}),
        error(
            413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 6294", code="rate_limit_exceeded"
        ),
        DROP,
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_never_an_answer(endpoint, fault):
    endpoint.script = lambda request: fault if len(endpoint.requests) < 3 else "Fine."
    assert ask(endpoint).text == "Fine."
    assert len(endpoint.requests) == 3

    endpoint.script = lambda request: fault
    reply = ask(endpoint, retries=2)
    assert (reply.status, reply.text, len(endpoint.requests)) == ("error", None, 6)
    assert "<" not in reply.error and not reply.too_long


def test_retry_after_is_waited_for(endpoint):
    times = []

    def script(request):
        times.append(time.monotonic())
        return "Fine." if len(times) > 1 else error(429, "slow down", {"Retry-After": "0.4"})

    endpoint.script = script
    assert ask(endpoint).text == "Fine."
    assert times[1] - times[0] >= 0.4


def test_a_hang_is_cut_off(endpoint):
    endpoint.script = lambda request: time.sleep(3) or "Late."
    reply = ask(endpoint, timeout=0.1, retries=1)
    assert reply.status == "error"
    assert "timeout of 0.1 s (tried 2 times)" in reply.error


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (error(401, "Incorrect API key"), r"arms\.a\.api_key_env: HTTP 401"),
        (error(404, "The model `x` does not exist"), r"arms\.a\.model"),
        (error(400, "x is not a valid model ID"), r"arms\.a\.model"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "no credit"),
        (error(400, "Your credit balance is too low"), "no credit"),
        (error(200, "Payment required", code=402), "no credit"),
        (error(429, "daily limit", {"Retry-After": "7200"}), "120 minutes"),
        (error(429, "daily limit", {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}), "minutes"),
        (error(429, "Rate limit reached on tokens per day. Please try again in 9m38.016s."), "10 minutes"),
        (error(404, "Resource not found", code="404"), r"arms\.a\.base_url.*/openai/v1"),
        (error(400, "Unsupported value: 'temperature' does not support 0.7"), "refuses temperature=0.7"),
        (error(400, "Unknown name", param="seed"), "send_seed: false"),
        (Raw(422, {"detail": [{"loc": ["body", "seed"], "input": {"temperature": 0.7}}]}), "send_seed: false"),
        (Raw(307, "", {"Location": "/elsewhere"}), r"arms\.a\.base_url"),
    ],
)
def test_a_fault_that_will_not_pass_stops_the_arm_at_once(endpoint, fault, expected):
    endpoint.script = lambda request: fault
    with pytest.raises(Stopped, match=expected):
        ask(endpoint, temperature=0.7)
    assert len(endpoint.requests) == 1


def test_a_server_that_stays_down_stops_the_arm(endpoint):
    endpoint.script = lambda request: error(503, "down")
    with refused("arms.a", Stopped):
        ask(endpoint, times=100, retries=0)
    assert len(endpoint.requests) == FAILURES_IN_A_ROW


def test_nothing_listening_names_the_address(endpoint):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with refused("arms.a.base_url", Stopped):
            ask(endpoint, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


def test_max_tokens_is_renamed_once_and_recorded(endpoint):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    endpoint.script = lambda request: refusal if "max_tokens" in request else "Fine."
    reply = ask(endpoint, times=2, max_tokens=50, retries=0)
    assert reply.adjustments == "max_tokens was sent as max_completion_tokens"
    assert [request.get("max_completion_tokens") for request in endpoint.requests] == [None, 50, 50]


def test_roles_that_must_alternate_are_named_as_the_cause(endpoint):
    endpoint.script = lambda request: error(400, "Conversation roles must alternate user/assistant/user/assistant/...")
    assert "merge its neighbouring turns" in ask(endpoint).error
    assert len(endpoint.requests) == 1


def test_only_what_the_user_set_is_sent(endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-another-provider")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer another-provider\nX-Team: another-provider")
    ask(endpoint)
    ask(endpoint, send_seed=False, temperature=0, extra_body={"provider": {"order": ["x"]}})
    assert endpoint.requests == [
        {"model": "scripted", "messages": HELLO, "seed": 7},
        {"model": "scripted", "messages": HELLO, "temperature": 0, "provider": {"order": ["x"]}},
    ]
    assert "another-provider" not in str(endpoint.headers)


KEY = "made-up/Zq81+xK77=fooBARbaz"


@pytest.mark.parametrize(
    "escape",
    [
        str,
        lambda key: key.replace("/", "\\/"),
        lambda key: key.replace("/", "\\\\\\/").replace("+", "\\\\u002B"),  # JSON within JSON
        lambda key: "".join(f"\\u{ord(char):04x}" for char in key),
        lambda key: quote(key, safe=""),
        lambda key: quote(quote(key, safe="")).replace("2F", "2f"),
        lambda key: key.replace("/", "&#x2F;").replace("+", "&plus;").replace("=", "&amp;#61;"),
        *(lambda key, start=start: b64encode(f"{start}{key}".encode()).decode() for start in ("", "u:", "Bearer ")),
    ],
)
@pytest.mark.parametrize("status", [200, 400])
def test_a_key_that_the_server_echoes_is_blanked(endpoint, monkeypatch, escape, status):
    monkeypatch.setenv("MY_KEY", KEY)
    body = {"choices": [{"message": {"content": "From ECHO."}}]} if status == 200 else {"error": "From ECHO."}
    endpoint.script = lambda request: Raw(status, json.dumps(body).replace("ECHO", escape(KEY)))
    reply = ask(endpoint, api_key_env="MY_KEY")
    assert re.search(r"From \w{0,11}\[key\][\w=]{0,3}\.", reply.text or reply.error)
    assert endpoint.headers[0]["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("status", [200, 500])
def test_a_reply_past_the_limit_is_refused_and_not_asked_for_again(endpoint, status):
    endpoint.script = lambda request: Raw(status, completion(request, "x" * LARGEST_REPLY))
    reply = ask(endpoint)
    assert (reply.status, len(endpoint.requests)) == ("error", 1) and "limit of 8 MB" in reply.error


@pytest.mark.parametrize(
    ("content", "more", "expected"),
    [
        ("<think>Hmm.</think>\n\nPeg 4.", {}, ("answered", "Peg 4.", "Hmm.")),
        ("Hmm.</think>Peg 4.", {}, ("answered", "Peg 4.", "Hmm.")),
        ("<think>\n\n</think>\n\nPeg 4.", {}, ("answered", "Peg 4.", None)),
        ("Peg 4.", {"reasoning_content": "Hmm."}, ("answered", "Peg 4.", "Hmm.")),
        ("Write <think> and </think> as tags.", {}, ("answered", "Write <think> and </think> as tags.", None)),
        ([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "4"}], {}, ("answered", "4", "Hmm.")),
        ("[THINK]Hmm.[/THINK]Peg 4.", {}, ("answered", "Peg 4.", "Hmm.")),
        ("[THINK]It is peg 4, or", {}, ("no_answer", None, "It is peg 4, or")),
        (f"{ANALYSIS}Hmm.{FINAL}Peg 4.<|return|>", {}, ("answered", "Peg 4.", "Hmm.")),
        (f"Hmm.{FINAL}Peg 4.", {}, ("answered", "Peg 4.", "Hmm.")),
        (f"{ANALYSIS}It is peg 4, or", {}, ("no_answer", None, "It is peg 4, or")),
        ("analysisHmm.assistantfinalPeg 4.", {}, ("answered", "Peg 4.", "Hmm.")),
        ("analysisWe think peg 4, or", {}, ("no_answer", None, "We think peg 4, or")),
        ("analysisId is 4, by my analysis.", {}, ("answered", "analysisId is 4, by my analysis.", None)),
        (None, {"refusal": "I will not."}, ("answered", "I will not.", None)),
        ("<think>It is peg 4, or", {"finish_reason": "length"}, ("no_answer", None, "It is peg 4, or")),
        (None, {"reasoning": "It is peg 4, or"}, ("no_answer", None, "It is peg 4, or")),
        (" \n", {}, ("no_answer", None, None)),
        ("", {"finish_reason": "content_filter"}, ("error", None, None)),
    ],
)
def test_the_answer_is_kept_apart_from_the_reasoning(endpoint, content, more, expected):
    endpoint.script = lambda request: completion(request, content, **more)
    reply = ask(endpoint)
    assert (reply.status, reply.text, reply.reasoning) == expected


def test_lone_surrogates_travel_both_ways(endpoint):
    endpoint.script = lambda request: request["messages"][0]["content"]
    assert ask(endpoint, messages=[{"role": "user", "content": "a\ud800\x00b"}]).text == "a\ud800\x00b"


def test_a_routers_preamble_is_not_taken_for_a_refusal_of_the_pinned_provider(endpoint):
    endpoint.script = lambda request: error(400, "Provider returned error", metadata={"raw": "Input was blocked."})
    reply = ask(endpoint, extra_body={"provider": {"order": ["one"]}})
    assert (reply.status, reply.error) == ("error", "HTTP 400: Provider returned error Input was blocked.")


def test_what_a_server_says_of_itself_is_printable(endpoint):
    endpoint.script = lambda request: completion(request, "Hi.", top={"model": "m\ud800\x1b", "provider": "Zürich"})
    reply = ask(endpoint)
    assert (reply.served_model, reply.provider) == (r"m\ud800\x1b", "Zürich")


def test_a_refused_field_is_not_taken_for_a_long_prompt(endpoint):
    endpoint.script = lambda request: error(400, "repetition_context_size must be a non-negative integer")
    with pytest.raises(Stopped, match="refuses repetition_context_size=-1"):
        ask(endpoint, extra_body={"repetition_context_size": -1})
