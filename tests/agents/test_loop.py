"""The agent loop against a real endpoint on loopback: protocols, scaffolds, limits and what gets logged."""

import json
import re

import pytest

import lhc_core as lhc
from lhc_core.agents.environment import Action
from lhc_core.agents.environments import BUILT_IN
from lhc_core.judging.attribution import attribute
from tests.support.agents import FINISH, OracleAgent, agent_study, calling, next_action, results_of, task_of
from tests.support.endpoint import Raw, completion

TOO_LONG = Raw(400, {"error": {"message": "too long", "code": "context_length_exceeded"}})
ACCOUNT = Action("open", {"address": "/account"})


def run(endpoint, script, *args, **keys):
    endpoint.script = script
    return lhc.horizon(agent_study(endpoint, *args, **keys), out="out", progress=False)


def only(episodes):
    (row,) = episodes.outcomes.to_dict("records")
    return row, episodes.trajectory(row["id"])


def turns(request):
    """The text protocol opens with a turn of ours, which shows the form of a call."""
    return sum(message["role"] == "assistant" for message in request["messages"]) - ("tools" not in request)


def in_turn(*replies):
    """Actions, or whatever the endpoint takes, by the number of turns so far; then finish."""

    def script(request):
        reply = [*replies, FINISH][min(turns(request), len(replies))]
        reply = reply(request) if callable(reply) else reply
        return calling(request, reply) if isinstance(reply, Action) else reply

    return script


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_a_perfect_agent_succeeds_in_every_environment(endpoint, protocol):
    episodes = run(endpoint, OracleAgent(), list(BUILT_IN), levels=[1], arm={"protocol": protocol})
    rows = episodes.outcomes.set_index("domain")
    assert rows["success"].all() and (rows["gds"] == 1).all() and (rows["stop_reason"] == "finished").all()
    assert (rows["steps"] == rows["oracle_steps"] + 1).all()
    assert set(rows.index[rows["h_star"].isna()]) == {"code", "documents"}
    assert (rows["minutes"] > 0).all() and (rows["prompt_tokens"] > 0).all()
    assert len({request["seed"] for request in endpoint.requests}) == len(endpoint.requests)
    for request in endpoint.requests:
        assert ("tools" in request) == (protocol == "native") and request["temperature"] == 0.7
        roles = "".join(message["role"][0] for message in request["messages"])
        assert re.fullmatch("su(at)*" if protocol == "native" else "su(au)+", roles)
        ids = [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]
        assert len(set(ids)) == len(ids)


def test_claiming_success_fails_in_every_environment(endpoint):
    rows = run(endpoint, OracleAgent(slip=1), list(BUILT_IN)).outcomes
    assert len(rows) == 6 and not rows["success"].any() and (rows["stop_reason"] == "finished").all()


def test_arguments_as_an_object_are_accepted_and_mistakes_are_shown_to_the_agent(endpoint):
    def raw(name, arguments):
        return lambda request: completion(
            request, "\ud800", tool_calls=[{"function": {"name": name, "arguments": arguments}}]
        )

    calls = [
        ("open", ACCOUNT.arguments),
        ("open", '{"address": '),
        ("opne it", "{}"),
        ("open", '{"url": 1}'),
        ("open", "[]"),
    ]
    row, log = only(run(endpoint, in_turn(*(raw(*call) for call in calls))))
    results = [message for message in log.messages if message["role"] == "tool"]
    assert row["status"] == "ok" and [bool(result.get("is_error")) for result in results[:5]] == [False] + [True] * 4
    for result, words in zip(
        results, ["Your orders", "not valid JSON", "no tool", "takes: address", "object"], strict=False
    ):
        assert words in result["content"]
    for message in endpoint.requests[-1]["messages"]:  # a strict server would refuse the slips as they were written
        assert "is_error" not in message
        for call in message.get("tool_calls", ()):
            assert isinstance(json.loads(call["function"]["arguments"]), dict) and " " not in call["function"]["name"]


def test_the_text_protocol_takes_the_first_call_however_it_is_wrapped(endpoint):
    call = '{"tool": "open", "arguments": {"address": "/account"}}'
    replies = [
        f"Let me look. {{not this}}\n```json\n{call}\n```\nResult: all is well\n{json.dumps(FINISH._asdict())}",
        '<tool_call>{"name": "open", "arguments": {"address": "/account"}}</tool_call>',
        '{"tool": "open", "address": "/account"}',
        '{"tool": "open", "arguments": {"address": /account}}',
    ]
    row, _ = only(run(endpoint, in_turn(*replies), arm={"protocol": "text", "system_prefix": "/no_think"}))
    results = results_of(endpoint.requests[-1])
    assert row["steps"] == 5 and all("Your orders" in text for text in results[:3]) and "not valid JSON" in results[3]
    assert "all is well" not in json.dumps(endpoint.requests[-1])
    assert endpoint.requests[-1]["messages"][0]["content"].startswith("/no_think")


def test_a_call_that_the_provider_rejects_as_malformed_is_the_agents_slip(endpoint):
    rejected = Raw(400, {"error": {"message": "Bad tools call; see failed_generation.", "code": "tool_use_failed"}})
    row, _ = only(run(endpoint, in_turn(rejected, Action("finish", {"summary": None}))))
    assert (row["status"], row["success"], row["steps"], row["stop_reason"]) == ("ok", False, 2, "finished")


def test_an_agent_that_calls_no_tool_is_nudged_three_times(endpoint):
    row, log = only(run(endpoint, lambda request: completion(request, None, reasoning="hm", finish_reason="length")))
    assert (row["steps"], row["stop_reason"], row["success"], row["cut_replies"]) == (4, "no_tool_call", False, 4)
    assert sum("called no tool" in (message["content"] or "") for message in log.messages) == 3


@pytest.mark.parametrize(
    ("limits", "reason", "steps"),
    [({"steps": 5}, "step_limit", 5), ({"tokens": 1}, "token_limit", 1), ({"seconds": 1e-6}, "time_limit", 1)],
)
def test_a_limit_ends_the_episode_as_a_failure_with_its_reason(endpoint, limits, reason, steps):
    row, _ = only(run(endpoint, lambda request: calling(request, ACCOUNT), limits=limits))
    assert (row["status"], row["success"], row["stop_reason"], row["steps"]) == ("ok", False, reason, steps)


def test_work_that_is_done_when_a_limit_strikes_is_a_success(endpoint):
    row, _ = only(run(endpoint, OracleAgent(), limits={"steps": 4}))
    assert row["success"] and row["stop_reason"] == "step_limit"


def test_a_long_result_loses_its_middle_and_keeps_the_news(endpoint):
    command = Action("bash", {"command": "echo a >keyring; seq 5000"})
    _, log = only(run(endpoint, in_turn(command), "os/vault", levels=[1]))
    result = results_of(endpoint.requests[-1])[0]
    assert len(result) < 4100 and "characters cut]" in result and result.endswith("room2 has appeared.")
    assert [drop["step"] for drop in log.dropped_context] == [1]


def test_a_planted_loop_is_attributed_to_planning(endpoint):
    def script(request):
        return OracleAgent()(request) if turns(request) < 2 else calling(request, ACCOUNT)

    (found,) = attribute(run(endpoint, script, limits={"steps": 8}), judge="rules").table.to_dict("records")
    assert (found["category"], found["step"]) == ("planning error", 4)


def test_a_planted_overflow_is_logged_and_attributed_to_memory(endpoint):
    def script(request):
        if turns(request) > 3:
            return TOO_LONG
        return calling(request, FINISH) if "no longer fit" in task_of(request) else OracleAgent()(request)

    episodes = run(endpoint, script, levels=[1])
    row, log = only(episodes)
    assert row["overflowed"] and [drop["step"] for drop in log.dropped_context] == [5]
    assert sum(message["role"] == "assistant" for message in log.messages) == 5  # the log itself loses nothing
    assert "Errand 2" in task_of(endpoint.requests[-1])
    (found,) = attribute(episodes, judge="rules").table.to_dict("records")
    assert (found["category"], found["step"]) == ("memory limitation", 5)


def test_a_stated_window_is_kept_to_without_any_refusal(endpoint):
    def script(request):
        return completion(request, "word " * 200, tool_calls=[{"function": {"name": "search", "arguments": "{}"}}])

    row, log = only(run(endpoint, script, limits={"steps": 12}, arm={"context_window": 1500, "max_tokens": 300}))
    assert row["stop_reason"] == "step_limit" and log.dropped_context
    assert max(completion(request, "")["usage"]["prompt_tokens"] for request in endpoint.requests) <= 1200


def test_a_turn_that_can_never_fit_ends_the_episode(endpoint):
    row, log = only(run(endpoint, in_turn(ACCOUNT, TOO_LONG)))
    assert (row["success"], row["stop_reason"], len(log.dropped_context)) == (False, "context_limit", 1)


def test_a_server_that_cuts_prompts_silently_is_caught(endpoint):
    def script(request):
        usage = {"usage": {"prompt_tokens": 500, "completion_tokens": 9}}
        return completion(request, "word " * 1000, top=usage)

    _, log = only(run(endpoint, script))
    assert [(drop["step"], "so it cut them" in drop["detail"]) for drop in log.dropped_context] == [(3, True)]


@pytest.mark.parametrize("kind", ["tool_failure", "state_change"])
def test_planted_disturbances_are_logged_alike_for_each_arm_and_attributed(endpoint, kind):
    def heedless(request):
        results = results_of(request)
        if results and "unavailable" in results[-1]:
            return calling(request, FINISH)
        return OracleAgent()(request)

    arms = {"a": endpoint.arm(), "b": endpoint.arm()}
    episodes = run(endpoint, heedless, "web/research", levels=[1], tasks_per_level=8, disturbances={kind: 1}, arms=arms)
    found = attribute(episodes, judge="rules").table.set_index("id")
    assert not episodes.outcomes["success"].any() and (found["category"] == "environment disturbance").all()
    steps = {}
    for row in episodes.outcomes.itertuples():
        (logged,) = episodes.trajectory(row.id).disturbances
        assert (logged["kind"], logged["step"]) == (kind, found.loc[row.id, "step"])
        assert steps.setdefault(row.task, logged["step"]) == logged["step"]
    assert len(set(steps.values())) > 1


def test_an_agent_that_tries_again_gets_past_a_tool_failure(endpoint):
    def careful(request):
        results = [text for text in results_of(request) if "unavailable" not in text]
        return calling(request, next_action(task_of(request), results))

    row, _ = only(run(endpoint, careful, disturbances={"tool_failure": 1}))
    assert row["success"] and row["steps"] == row["oracle_steps"] + 2


def test_notes_stay_in_the_system_prompt(endpoint):
    notes = [Action("note", {"title": "key", "text": text}) for text in ("first", "second", "x" * 5000)]
    run(endpoint, in_turn(*notes), arm={"scaffold": "notes"})
    prompts = [request["messages"][0]["content"] for request in endpoint.requests[-4:]]
    assert [prompt.partition("- key: ")[2] for prompt in prompts] == ["", "first", "second", "second"]


def test_decomposition_gives_each_subtask_a_fresh_context(endpoint):
    def script(request):
        task = task_of(request)
        rules, goal = task.partition("\n")[0], task.partition("Do only part")[2]
        return calling(request, next_action(f"{rules}\n{goal}", results_of(request)))

    episodes = run(endpoint, script, levels=[2], arm={"scaffold": "decompose"})
    row, log = only(episodes)
    assert row["success"] and row["steps"] == 15 and not row["overflowed"]
    assert max(map(turns, endpoint.requests)) == 4
    assert task_of(endpoint.requests[-1]).count("All done.") == 2
    assert [drop["step"] for drop in log.dropped_context] == [6, 11]


def test_a_restart_gets_an_agent_out_of_a_loop_that_react_stays_in(endpoint):
    def script(request):
        restarted = any("repeating yourself" in (message["content"] or "") for message in request["messages"])
        results = [text for text in results_of(request) if "Your orders" not in text]
        stuck = len(results) == 2 and not restarted
        return calling(request, ACCOUNT if stuck else next_action(task_of(request), results))

    arms = {name: endpoint.arm(scaffold=name) for name in ("react", "restart")}
    rows = run(endpoint, script, arms=arms, limits={"steps": 12}).outcomes.set_index("arm")
    assert rows["success"].to_dict() == {"react": False, "restart": True}
    assert rows.loc["restart", ["restarts", "steps"]].tolist() == [1, 8]
    after = next(request for request in endpoint.requests if "repeating yourself" in json.dumps(request))
    assert turns(after) == 3


def test_a_meltdown_restarts_too_and_restarts_are_limited(endpoint):
    calm = [Action("move_to_pose", {"arm": "left", "pose": f"{n}A"}) for n in range(5)]
    wild = [Action(tool, {"arm": "left"}) for tool in ("home", "grasp", "release", "wave", "nod")]

    def script(request):
        return calling(request, *calm) if turns(request) == 0 else calling(request, *wild)

    arms = {"a": endpoint.arm(scaffold="restart"), "b": endpoint.arm(scaffold="restart", theta=3)}
    episodes = run(endpoint, script, "embodied", arms=arms, limits={"steps": 12, "restarts": 1})
    first, second = (episodes.trajectory(id_).dropped_context for id_ in sorted(episodes.outcomes["id"]))
    assert [(drop["step"], "meltdown" in drop["detail"]) for drop in first] == [(3, True)]
    assert second == []
