"""Providers' quirks, as each was reported, must not pass for the agent's doing; nor the agent's mistakes for theirs."""

import re

import pytest

import lhc_core as lhc
from lhc_core.agents.environment import Action
from lhc_core.agents.sandbox import Sandbox
from tests.support.agents import FINISH, OracleAgent, agent_study, calling, results_of
from tests.support.endpoint import Raw, completion, error
from tests.support.studies import make_study, records, right, verdict

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")
REASONING = {"reasoning_content": "", "reasoning_details": [{"type": "reasoning.encrypted", "data": "sealed" * 9000}]}
MALFORMED = {
    "Ollama": error(500, 'error parsing tool call: raw=\'{"note": "context length\', err=unexpected end'),
    "llama.cpp": error(500, "Failed to parse input at pos 12: </tool_call>", code=500),
    "Groq": error(400, "Parsing failed.", code="tool_use_failed", failed_generation='{"name": "op'),
    "OpenRouter": {"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]},
    "Gemini": {"choices": [{"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL", "message": {}}]},
}
CUT = error(400, "Could not finish the message because max_tokens or model output limit was reached.")


def play(endpoint, script, *args, **keys):
    endpoint.script = script
    return lhc.horizon(agent_study(endpoint, *args, **keys), out="out", progress=False)


def row_of(episodes):
    (row,) = episodes.outcomes.to_dict("records")
    return row


def own_turns(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def oracle(request, top=None, **message):
    reply = OracleAgent()(request)
    reply["choices"][0]["message"] |= message
    return reply | (top or {})


def findings(run):
    return {(row.code, row.severity) for row in lhc.audit(run).itertuples()}


def test_reasoning_goes_back_as_it_came_and_does_not_crowd_out_the_history(endpoint):
    def strict(request):
        if all(turn.items() >= REASONING.items() for turn in own_turns(request)):
            return oracle(request, **REASONING)
        return error(400, "Function call is missing a thought_signature")

    row = row_of(play(endpoint, strict, arm={"context_window": 8000}))
    assert row["success"] and not row["overflowed"]
    assert "sealed" not in str(records("out", "episodes"))


def test_a_turn_without_reasoning_gets_an_empty_one_where_every_turn_needs_it(endpoint):
    refusal = error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    episodes = play(endpoint, lambda r: oracle(r) if all("reasoning_content" in t for t in own_turns(r)) else refusal)
    assert row_of(episodes)["success"] and ("inference_mismatch", "note") in findings(episodes)


def test_a_server_that_refuses_its_own_reasoning_is_not_sent_it_and_that_is_recorded(endpoint):
    refusal = error(400, "'messages.2' : property 'reasoning' is unsupported, did you mean 'role'?")
    episodes = play(endpoint, lambda r: refusal if "Hmm" in str(r) else oracle(r, reasoning="Hmm"))
    assert row_of(episodes)["success"] and ("inference_mismatch", "warning") in findings(episodes)


@pytest.mark.parametrize("provider", MALFORMED)
def test_a_malformed_call_reported_as_an_error_is_the_agents_mistake(endpoint, provider):
    episodes = play(endpoint, lambda request: MALFORMED[provider] if results_of(request) else oracle(request))
    row = row_of(episodes)
    assert (row["status"], row["success"], row["steps"], row["malformed_calls"]) == ("ok", False, 5, 4)
    assert "could not be read" in endpoint.requests[-1]["messages"][-1]["content"]
    assert len(endpoint.requests) == 2 + 5
    assert ("protocol_failures", "grave") in findings(episodes)


@pytest.mark.parametrize(("fault", "finish"), [(CUT, "length"), (MALFORMED["Ollama"], "malformed_tool_call")])
def test_in_a_sweep_those_are_non_answers_and_a_judge_is_asked_again(endpoint, judge, fault, finish):
    endpoint.script = lambda request: fault if "peg 101" in str(request) else right(request)
    judge.script = lambda request: fault if len(request["messages"]) < 3 else verdict()
    study = make_study(endpoint, trials=1, judge=judge.arm(max_tokens=9), arms={"a": endpoint.arm(max_tokens=9)})
    run = lhc.sweep(study, out="out", progress=False)
    assert sorted(run.scores["status"]) == ["no_answer", "ok", "ok"] and len(endpoint.requests) == 3
    assert finish in set(run.responses["finish_reason"])


def test_a_reply_cut_short_by_an_error_is_a_step(endpoint):
    row = row_of(play(endpoint, lambda request: oracle(request) if own_turns(request) else CUT, arm={"max_tokens": 9}))
    assert (row["success"], row["cut_replies"]) == (True, 1)


def test_a_request_over_the_limit_for_a_minute_is_not_a_full_window(endpoint):
    said = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 6294"
    refusal = error(413, said, code="rate_limit_exceeded")
    row = row_of(play(endpoint, lambda request: refusal if len(own_turns(request)) > 2 else oracle(request)))
    assert (row["status"], row["overflowed"]) == ("error", False)


def test_thinking_that_is_only_in_the_total_counts_against_limits_and_budgets(endpoint):
    usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 2000}}
    row = row_of(play(endpoint, lambda request: oracle(request, usage), limits={"tokens": 3000}))
    assert (row["stop_reason"], row["steps"], row["completion_tokens"]) == ("token_limit", 2, 3800)
    endpoint.script = lambda request: completion(request, "Peg 1.", top=usage)
    run = lhc.sweep(make_study(endpoint, concurrency=1, budget={"tokens": 3000}), out="sweep", progress=False)
    assert len(run.responses) == 2


def test_mistrals_rules_for_ids_and_roles_are_met(endpoint):
    def mistral(request):
        messages = request["messages"]
        if "tu" in "".join(message["role"][0] for message in messages):
            return error(400, "Unexpected role 'user' after role 'tool'")
        ids = [call["id"] for turn in own_turns(request) for call in turn["tool_calls"]]
        assert ids == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
        for id_ in (id_ for id_ in ids if not re.fullmatch("[A-Za-z0-9]{9}", id_)):
            return error(400, f"Tool call id was {id_} but must be a-z, A-Z, 0-9, with a length of 9.")
        return calling(request, FINISH if "repeating" in str(messages) else Action("open", {"address": "/account"}))

    row = row_of(play(endpoint, mistral, arm={"scaffold": "restart"}))
    assert (row["status"], row["restarts"], row["stop_reason"]) == ("ok", 1, "finished")
    assert row["adjustments"].count(" | ") == 1


def test_a_provider_that_changes_within_every_episode_is_a_critical_finding(endpoint):
    episodes = play(endpoint, lambda request: oracle(request, {"provider": "AB"[len(own_turns(request)) % 2]}))
    assert ("inference_mismatch", "grave") in findings(episodes)


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "No endpoints found that support tool use. Try disabling a tool.", code=404),
        error(400, "registry/library/gemma does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        error(500, "tools param requires --jinja flag"),
        error(400, "Something about the tools, in words that nobody has seen"),
    ],
)
def test_a_server_without_tool_calling_names_the_text_protocol(endpoint, refusal):
    with pytest.raises(lhc.LhcError, match="protocol: text"):
        play(endpoint, lambda request: refusal)


def test_azures_older_address_names_the_newer():
    arm = {"model": "m", "base_url": "http://127.0.0.1/openai/deployments/m?api-version=2024-10-21"}
    with pytest.raises(lhc.LhcError, match="/openai/v1"):
        lhc.sweep({"arms": {"a": arm}})


def test_the_preflight_finds_a_fault_at_the_second_step_before_any_episode(endpoint):
    with pytest.raises(lhc.LhcError, match="at the second step, HTTP 400: Bad history"):
        play(endpoint, lambda request: Raw(400, "Bad history") if results_of(request) else oracle(request), trials=20)
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize("shows_calls", [True, False])
def test_the_preflight_refuses_a_server_whose_template_hides_the_models_calls(endpoint, shows_calls):
    def counting(request):
        reply = calling(request, FINISH)  # which counts only the messages' text
        reply["usage"]["prompt_tokens"] += shows_calls * len(str(own_turns(request)))
        return reply

    if shows_calls:
        assert row_of(play(endpoint, counting, arm={"model": "SmolLM3-3B"}))["status"] == "ok"
        return
    with pytest.raises(lhc.LhcError, match=r"arms\.a\.protocol.*leaves the model's own tool calls out"):
        play(endpoint, counting, arm={"model": "SmolLM3-3B"})


def test_only_failures_on_the_protocol_in_most_episodes_are_critical(endpoint):
    def ends_in_words(request):
        reply = oracle(request)
        return "All done." if "summary" in str(reply) else reply

    episodes = play(endpoint, ends_in_words)
    assert (row_of(episodes)["success"], row_of(episodes)["stop_reason"]) == (True, "no_tool_call")
    assert "protocol_failures" not in dict(findings(episodes))
    endpoint.script = lambda request: "I would open the shop."
    with pytest.warns(lhc.LhcWarning, match="no usable tool call in the preflight"):
        assert "protocol_failures" not in dict(findings(play(endpoint, endpoint.script, trials=2)))
    assert ("protocol_failures", "grave") in findings(play(endpoint, endpoint.script, trials=3))


def test_a_python_that_warns_on_standard_error_does_not_break_the_database(endpoint, monkeypatch):
    shim, run = 'python3() { echo "xcrun: warning" >&2; command python3 "$@"; }; ', Sandbox.run
    monkeypatch.setattr(Sandbox, "run", lambda self, command, **keys: run(self, shim + command, **keys))
    assert row_of(play(endpoint, oracle, "db"))["success"]
