"""Small files in other harnesses' formats, laid out as their own source writes them."""

import json
from pathlib import Path

from tests.support.episodes import write_lines


def dump(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(value, indent=1), encoding="utf-8")
    return Path(path)


def lm_eval_row(doc, right, **more):
    return {
        "doc_id": doc,
        "doc": {"question": f"What is {doc} + 1?"},
        "target": str(doc + 1),
        "arguments": {"gen_args_0": {"arg_0": f"Q: What is {doc} + 1?", "arg_1": {"until": ["Q:"]}}},
        "resps": [[f"It is {doc + right}."]],
        "filtered_resps": [str(doc + right)],
        "filter": "none",
        "metrics": ["exact_match"],
        "exact_match": float(right),
        **more,
    }


def lm_eval(folder, model, marks, *, rows=None, task="sums", second=0, config=None, **summary):
    """`marks` is a text such as "110"."""
    stamp, rows = f"2025-01-01T10-00-0{second}.000001", rows or [lm_eval_row(n, int(m)) for n, m in enumerate(marks)]
    write_lines(f"{folder}/samples_{task}_{stamp}.jsonl", rows)
    results = {
        "results": {task: {"exact_match,none": marks.count("1") / len(marks)}},
        "configs": {task: {"num_fewshot": 0, "generation_kwargs": {"temperature": 0.0}, **(config or {})}},
        "n-shot": {task: 0},
        "n-samples": {task: {"original": 99, "effective": len(marks)}},
        "config": {"model": "hf", "model_args": f"pretrained={model},dtype=bfloat16,token=hf_SECRET", "batch_size": 1},
        "model_name": model,
        "system_instruction": None,
        **summary,
    }
    return dump(f"{folder}/results_{stamp}.json", results)


def promptfoo_row(test, column, ending, provider="openai:small"):
    """`ending` is "pass", "fail" or "error"."""
    assertion = {"type": "contains", "value": f"bed {test}"}
    verdict = {"pass": ending == "pass", "score": int(ending == "pass"), "reason": "No such bed."}
    graded = {
        "response": {"output": f"Bed {test}: {ending}", "tokenUsage": {"prompt": 9, "completion": 2}},
        "gradingResult": {**verdict, "componentResults": [{**verdict, "assertion": assertion}]},
    }
    return {
        "promptIdx": column,
        "testIdx": test,
        "provider": {"id": provider, "label": ""},
        "prompt": {"raw": f"Find bed {test}", "label": "Find bed {{n}}"},
        "vars": {"n": test},
        "testCase": {"vars": {"n": test}, "assert": [assertion]},
        "success": ending == "pass",
        "error": {"fail": "No such bed.", "error": "API error: 503"}.get(ending),
        "failureReason": ["pass", "fail", "error"].index(ending),
        "latencyMs": 1500,
        **({} if ending == "error" else graded),
    }


def promptfoo(path, rows, providers=("openai:small",), **stats):
    counts = [sum(row["failureReason"] == n for row in rows) for n in range(3)]
    stats = dict(zip(("successes", "failures", "errors"), counts, strict=True)) | stats
    results = {"version": 3, "results": rows, "stats": stats}
    return dump(path, {"evalId": "e", "results": results, "config": {"providers": list(providers)}})


def inspect_sample(name, question, grade, **more):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": f"It is {grade}."}]
    scores = {"match": {"value": grade}}
    return {"id": name, "epoch": 1, "input": question, "target": "C", "messages": messages, "scores": scores, **more}


def inspect(path, samples, model="lab/m", config=None, **more):
    spec = {"task": "quiz", "model": model, "model_generate_config": config or {}}
    return dump(path, {"version": 2, "status": "success", "eval": spec, "samples": samples, **more})


def instance(number):
    return f"fern__pot-{number}"


def mini_trajectory(folder, number, model="lab/m", ending="Submitted"):
    messages = [
        {"role": "system", "content": "Give one command a turn."},
        {"role": "user", "content": "Mend the pot."},
        {"role": "assistant", "content": "Two at once.\n```bash\nls\n```\n```bash\npwd\n```"},
        {"role": "user", "content": "Give one command."},
        {"role": "assistant", "content": "Test it.\n```bash\npytest\n```"},
        {"role": "user", "content": "<returncode>1</returncode>\n<output>1 failed</output>"},
    ]
    config = {"agent": {"step_limit": 50}, "model": {"model_name": model, "model_kwargs": {"temperature": 0}}}
    info = {"exit_status": ending, "model_stats": {"instance_cost": 0.25}, "mini_version": "1.9", "config": config}
    name = instance(number)
    log = {"info": info, "messages": messages, "trajectory_format": "mini-swe-agent-1", "instance_id": name}
    return dump(f"{folder}/{name}/{name}.traj.json", log)


def swe_agent_trajectory(folder, number, ending="submitted"):
    calls = [{"id": "c1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}]
    history = [
        {"role": "user", "content": "An example.", "is_demo": True},
        {"role": "user", "content": [{"type": "text", "text": "Mend the pot."}]},
        {"role": "assistant", "content": "Look.", "action": "ls", "tool_calls": calls},
        {"role": "tool", "content": "pot.py", "tool_call_ids": ["c1"]},
    ]
    config = json.dumps({"agent": {"model": {"name": "lab/m", "temperature": 0.0, "api_key": "SECRET"}}})
    steps, info = [{"action": "ls", "observation": "pot.py"}], {"exit_status": ending}
    log = {"environment": "main", "trajectory": steps, "history": history, "info": info, "replay_config": config}
    return dump(f"{folder}/{instance(number)}/{instance(number)}.traj", log)


def swe_report(path, **numbers):
    ids = {f"{k}_ids": [*map(instance, numbers.get(k, ()))] for k in ("resolved", "unresolved", "error", "empty_patch")}
    total = sum(map(len, ids.values()))
    return dump(path, {"total_instances": total, "resolved_instances": len(ids["resolved_ids"]), **ids})


def swe_instance_report(folder, number, broken=()):
    tests = {"FAIL_TO_PASS": {"success": ["test_new"], "failure": []}, "PASS_TO_PASS": {"failure": list(broken)}}
    report = {"patch_exists": True, "patch_successfully_applied": True, "resolved": not broken, "tests_status": tests}
    return dump(f"{folder}/{instance(number)}/report.json", {instance(number): report})


def tau2(path, endings, model="lab/m", user="lab/user", trials=1):
    """`endings` gives each task's termination reason and reward."""
    wanted = {"name": "water", "arguments": {"bed": 1}, "requestor": "assistant"}
    tasks = [{"id": str(n), "ticket": n, "evaluation_criteria": {"actions": [wanted]}} for n in range(len(endings))]

    def run(task, ending, reward):
        own = {"id": "a", "name": "water", "arguments": {"bed": 1 if reward else 2}, "requestor": "assistant"}
        messages = [
            {"role": "assistant", "content": "Hello."},
            {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "peek", "requestor": "user"}]},
            {"role": "tool", "id": "u", "content": "dry", "requestor": "user", "error": False},
            {"role": "assistant", "tool_calls": [own], "usage": {"prompt_tokens": 7, "completion_tokens": 1}},
            {"role": "tool", "id": "a", "content": "wet", "requestor": "assistant", "error": False},
        ]
        verdict = {"reward": reward, "reward_basis": ["DB"], "db_check": {"db_match": bool(reward)}}
        return {"task_id": str(task), "trial": 0, "termination_reason": ending, "reward_info": verdict} | {
            "messages": messages
        }

    info = {
        "num_trials": trials,
        "agent_info": {"implementation": "llm_agent", "llm": model, "llm_args": {"temperature": 0.0}},
        "user_info": {"implementation": "user_simulator", "llm": user},
        "environment_info": {"domain_name": "garden", "policy": "Be kind."},
    }
    return dump(path, {"info": info, "tasks": tasks, "simulations": [run(n, *e) for n, e in enumerate(endings)]})


def harbor_trial(job, task, reward, raised=None, model="lab/m", suffix="a"):
    folder = f"{job}/{task}__{suffix}"
    call = {"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "ls"}}
    turn = {"step_id": 2, "source": "agent", "message": "Look.", "tool_calls": [call]}
    turn |= {"observation": {"results": [{"source_call_id": "c", "content": "pot.py"}]}}
    steps = [{"step_id": 1, "source": "user", "message": "Mend the pot."}, turn]
    atif = {"schema_version": "ATIF-v1.5", "session_id": folder, "agent": {"name": "term", "version": "2"}}
    dump(f"{folder}/agent/trajectory.json", atif | {"steps": steps})
    dump(f"{folder}/config.json", {"task": {"path": task}})
    dump(
        f"{folder}/verifier/ctrf.json",
        {"results": {"tests": [{"name": "t", "status": "passed" if reward else "failed"}]}},
    )
    result = {
        "task_name": task,
        "trial_name": f"{task}__{suffix}",
        "task_id": {"path": task},
        "task_checksum": task * 4,
        "config": {"agent": {"model_name": model, "kwargs": {"temperature": 0.2}, "env": {"KEY": "SECRET"}}},
        "agent_info": {"name": "term", "version": "2", "model_info": {"name": model, "provider": "lab"}},
        "agent_result": {"n_input_tokens": 50, "n_cache_tokens": 30, "n_output_tokens": 5, "cost_usd": 0.5},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": raised and {"exception_type": raised, "exception_message": "It stopped."},
    }
    return dump(f"{folder}/result.json", result)


def span_attributes(convention):
    """A model's call of a tool, the tool, and the model's answer."""
    if convention == "genai":
        asked = {"role": "user", "parts": [{"type": "text", "content": "Is bed 1 dry?"}]}
        call = {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": "c", "name": "peek", "arguments": {"bed": 1}}],
        }
        result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "dry"}]}
        answer = {"role": "assistant", "parts": [{"type": "text", "content": "It is."}]}
        chat = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 10}
        turns = [
            chat | {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([said])}
            for sent, said in [([asked], call), ([asked, call, result], answer)]
        ]
        tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "peek", "gen_ai.tool.call.id": "c"}
        return [turns[0], tool | {"gen_ai.tool.call.result": "dry"}, turns[1]]
    asked, answer = {"role": "user", "content": "Is bed 1 dry?"}, {"role": "assistant", "content": "It is."}
    parts = {"id": "c", "function.name": "peek", "function.arguments": '{"bed": 1}'}
    call = {"role": "assistant", **{f"tool_calls.0.tool_call.{key}": value for key, value in parts.items()}}
    turns = [
        {"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.prompt": 10}
        | {f"llm.input_messages.{n}.message.{key}": value for n, each in enumerate(sent) for key, value in each.items()}
        | {f"llm.output_messages.0.message.{key}": value for key, value in said.items()}
        for sent, said in [
            ([asked], call),
            ([asked, call, {"role": "tool", "content": "dry", "tool_call_id": "c"}], answer),
        ]
    ]
    return [turns[0], {"openinference.span.kind": "TOOL", "tool.name": "peek", "output.value": "dry"}, turns[1]]


def spans(path, convention, otlp, trace="t1"):
    """The last to end is written last, as exporters do: here, the root."""
    root = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 20, "task_id": "dry", "success": True}
    every = [*enumerate(span_attributes(convention), 1), (0, root)]
    if not otlp:
        lines = [
            {"name": "s", "context": {"trace_id": trace, "span_id": f"s{n}"}, "parent_id": "s0" if n else None}
            | {"start_time": f"2025-01-01T10:00:0{n}Z", "end_time": "2025-01-01T10:00:05Z", "attributes": own}
            for n, own in every
        ]
        return write_lines(path, lines)
    kinds = {str: "stringValue", int: "intValue", bool: "boolValue"}
    items = [
        {"traceId": trace, "spanId": f"s{n}", "parentSpanId": "s0" if n else "", "name": "s", "status": {"code": 1}}
        | {"startTimeUnixNano": f"173572560{n}000000000", "endTimeUnixNano": "1735725605000000000"}
        | {
            "attributes": [
                {"key": k, "value": {kinds[type(v)]: str(v) if type(v) is int else v}} for k, v in own.items()
            ]
        }
        for n, own in every
    ]
    return write_lines(path, [{"resourceSpans": [{"scopeSpans": [{"spans": own}]}]} for own in (items[:2], items[2:])])


def openhands_events(sdk):
    if sdk:
        said = {"role": "user", "content": [{"type": "text", "text": "Is bed 1 dry?"}]}
        action = {"kind": "ActionEvent", "source": "agent", "tool_name": "peek", "tool_call_id": "c"}
        seen = {"kind": "ObservationEvent", "source": "environment", "tool_name": "peek", "tool_call_id": "c"}
        return [
            {"id": "1", "kind": "MessageEvent", "source": "user", "llm_message": said},
            {"id": "2", **action, "thought": [], "action": {"kind": "PeekAction", "bed": 1}},
            {"id": "3", **seen, "observation": {"content": [{"type": "text", "text": "dry"}]}},
            {
                "id": "4",
                "kind": "MessageEvent",
                "source": "agent",
                "llm_message": {"role": "assistant", "content": "It is."},
            },
        ]
    return [
        {"id": 0, "source": "user", "action": "message", "args": {"content": "Is bed 1 dry?"}},
        {"id": 1, "source": "user", "action": "recall", "args": {"query": "bed"}},
        {"id": 2, "source": "agent", "action": "peek", "args": {"bed": 1, "thought": ""}},
        {"id": 3, "source": "agent", "observation": "peek", "cause": 2, "content": "dry", "extras": {}},
        {"id": 4, "source": "agent", "action": "message", "args": {"content": "It is."}},
    ]


_PEEK = {"name": "peek", "args": {"bed": 1}, "id": "c"}
_LANGCHAIN = [
    {"type": "human", "content": "Is bed 1 dry?"},
    {"type": "ai", "content": "", "tool_calls": [_PEEK]},
    {"type": "tool", "content": "dry", "tool_call_id": "c"},
    {"type": "ai", "content": "It is."},
]
# One conversation, in each dialect.
DIALECTS = {
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Is bed 1 dry?"}]},
        {"type": "reasoning", "summary": [], "encrypted_content": "gAAAA"},
        {"type": "function_call", "call_id": "c", "name": "peek", "arguments": '{"bed": 1}'},
        {"type": "function_call_output", "call_id": "c", "output": "dry"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It is."}]},
    ],
    "langchain": _LANGCHAIN,
    "messages_to_dict": [{"type": message["type"], "data": message} for message in _LANGCHAIN],
    "dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", f"{kind}Message"], "kwargs": message}
        for kind, message in zip(("Human", "AI", "Tool", "AI"), _LANGCHAIN, strict=True)
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Is bed 1 dry?"}]},
        {"role": "model", "parts": [{"functionCall": _PEEK}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "peek", "response": "dry"}}]},
        {"role": "model", "parts": [{"text": "It is."}]},
    ],
    "autogen": [
        {"source": "user", "type": "TextMessage", "content": "Is bed 1 dry?"},
        {"source": "scout", "type": "ToolCallRequestEvent", "content": [_PEEK]},
        {"source": "scout", "type": "ToolCallExecutionEvent", "content": [{"call_id": "c", "content": "dry"}]},
        {"source": "clerk", "type": "TextMessage", "content": "It is."},
    ],
    "text": [
        {"role": "user", "content": "Is bed 1 dry?"},
        {"role": "assistant", "content": '<tool_call>{"name": "peek", "arguments": {"bed": 1}}</tool_call>'},
        {"role": "tool", "content": "dry"},
        {"role": "assistant", "content": "It is."},
    ],
}

# Each writes one run into the folder that it is given.
WRITERS = {
    "lm-eval": lambda at: lm_eval(at, "lab/m", "10"),
    "promptfoo": lambda at: promptfoo(f"{at}/out.json", [promptfoo_row(0, 0, "pass"), promptfoo_row(1, 0, "fail")]),
    "inspect": lambda at: inspect(f"{at}/log.json", [inspect_sample(1, "One?", "C"), inspect_sample(2, "Two?", "I")]),
    "mini-swe-agent": lambda at: [
        *(mini_trajectory(at, n) for n in (1, 2)),
        swe_report(f"{at}/lab__m.r.json", resolved=[1], unresolved=[2]),
    ],
    "swe-agent": lambda at: [
        (swe_agent_trajectory(at, n), swe_instance_report(f"{at}/logs", n, ["test_old"][: n - 1])) for n in (1, 2)
    ],
    "tau2": lambda at: tau2(f"{at}/results.json", [("user_stop", 1.0), ("user_stop", 0.0)]),
    "harbor": lambda at: [harbor_trial(at, "pot", 1.0), harbor_trial(at, "hose", 0.0)],
}
