"""tau2-bench's results (github.com/sierra-research/tau2-bench): one JSON file, or one with `simulations/` beside it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lhc_core._util.hashing import digest
from lhc_core.importers.files import File, Format, Options, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.usage import tokens
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

_NOT_THE_AGENTS = ("infrastructure_error", "unexpected_error", "user_error")  # the last is the simulated user's


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    for file in own:
        if parts := file.beside("simulations/*.json") if file.name == "results" else []:
            yield replace(file, parts=tuple(parts))


def _records(file: File, options: Options) -> Records:
    results = file.value()
    info, tasks = results["info"], {str(task["id"]): task for task in results.get("tasks") or ()}
    listed = [(f"simulations[{n}]", run) for n, run in enumerate(results.get("simulations") or ())]
    planned = len(tasks) * (info.get("num_trials") or 1)
    common.check_total(options, file.label, "its tasks times its trials", planned or None, len(listed or file.parts))
    agent = info["agent_info"]
    shared = {
        "model": agent.get("llm"),
        "scaffold": agent.get("implementation"),
        "domain": dig(info, "environment_info.domain_name"),
        "settings_of_arm": _identity(info),
    }
    runs = listed or common.values_of(file.parts)
    return common.each(runs, lambda run: shared | _episode(run, tasks.get(str(run["task_id"]), {})))


def _identity(info: Record) -> Identity:
    agent, user = info["agent_info"], info.get("user_info") or {}
    policy, model = dig(info, "environment_info.policy"), agent.get("llm")
    harness = {
        **{name: info.get(name) for name in ("max_steps", "max_errors", "retrieval_config")},
        "user": user.get("implementation"),
        "user_model": user.get("llm"),
        "user_sampling": user.get("llm_args"),
        "policy": policy and digest(policy)[:12],
    }
    more = {"scaffold": agent.get("implementation"), "harness": common.plain_settings(harness)}
    return common.served(model, agent.get("llm_args") or {}, backend="litellm", **more) | {"system_prefix": None}


def _episode(run: Record, task: Record) -> Record:
    verdict, criteria = run.get("reward_info") or {}, task.get("evaluation_criteria") or {}
    basis = verdict.get("reward_basis") or criteria.get("reward_basis") or ()
    messages, reward, ending = run.get("messages") or [], verdict.get("reward"), run.get("termination_reason")
    history = dig(task, "initial_state.message_history") or messages[:1]  # or the agent's fixed greeting
    actions = [a for a in criteria.get("actions") or () if a.get("requestor", "assistant") == "assistant"]
    graded = "NL_ASSERTION" in basis and criteria.get("nl_assertions")
    error = ending in _NOT_THE_AGENTS
    reference = [
        {"name": a["name"], "arguments": a.get("arguments"), "compare": a.get("compare_args")} for a in actions
    ]
    expected = {"calls": reference, "tells the user": criteria.get("communicate_info") or []}
    return {
        "task": run["task_id"],
        "task_hash": digest([task.get("user_scenario"), task.get("ticket")])[:12] if task else None,
        "trial": run.get("trial"),
        "episode": run.get("id"),
        "success": None if error or reward is None else abs(reward - 1) <= 1e-6,  # tau2's own test
        "error": (dig(run, "info.error") or ending) if error else None,
        "stop_reason": ending,
        "messages": messages,
        "first_own_step": 1 + sum(m["role"] == "assistant" and not m.get("usage") for m in history),
        "gold_actions": len(criteria.get("actions") or ()) if criteria else None,
        "expected": f"The reference solution: {json.dumps(expected)}" if criteria else None,
        "expected_actions": reference if criteria.get("actions") is not None else None,
        "state_changing": {
            check["action"]["name"]: check["tool_type"] == "write"
            for check in verdict.get("action_checks") or ()
            if check.get("tool_type")
        },
        "cost": run.get("agent_cost"),
        "user_cost": run.get("user_cost"),
        "latency": run.get("duration"),
        **tokens(dig(m, "raw_data.usage") or m.get("usage") for m in messages if m["role"] == "assistant"),
        **common.checked([check for part, check in _checks(verdict) if part in basis]),
        **(common.by_model("tau2's grader", None) if graded else common.by_program("tau2's reward")),
    }


def _checks(verdict: Record) -> Iterator[tuple[str, Record]]:
    """Each with the part of the reward that it belongs to."""
    if state := verdict.get("db_check"):
        yield "DB", {"name": "database", "passed": state["db_match"], "kind": "state"}
    for check in verdict.get("env_assertions") or ():
        stated = check["env_assertion"]
        detail = stated.get("message") or json.dumps(stated.get("arguments"))
        yield "ENV_ASSERTION", {"name": stated["func_name"], "passed": check["met"], "detail": detail}
    for check in verdict.get("action_checks") or ():
        action = check["action"]
        name = f"the {'user' if action.get('requestor') == 'user' else 'agent'} calls {action['name']}"
        yield "ACTION", {"name": name, "passed": check["action_match"], "detail": json.dumps(action.get("arguments"))}
    for check in verdict.get("communicate_checks") or ():
        yield "COMMUNICATE", {"name": check["info"], "passed": check["met"], "kind": "output"}
    for check in verdict.get("nl_assertions") or ():
        stated = {"name": check["nl_assertion"], "passed": check["met"], "detail": check.get("justification")}
        yield "NL_ASSERTION", stated


FORMAT = Format(
    (".json",),
    lambda file: file.has("info.agent_info", "tasks"),
    _records,
    gather=_gather,
    as_written=common.when_mapped,
    name="tau2-bench",
)
