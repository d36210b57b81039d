"""A trajectory of SWE-agent or mini-swe-agent. It holds no verdict: `swe_bench` finds its files and joins one to it."""

import json
import re

from lhc_core._util.hashing import digest
from lhc_core.importers.dialects import is_message
from lhc_core.importers.fields import RAW
from lhc_core.importers.files import Format
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.messages import normalise
from lhc_core.importers.text_actions import as_result, call_of, commands
from lhc_core.importers.usage import tokens
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

# Exit statuses that are the provider's or the sandbox's doing. mini-swe-agent gives the name of the exception.
_NOT_THE_AGENTS = re.compile(
    r"(submitted \()?exit_(api|error|environment_error)\)?"  # SWE-agent submits whatever it had by then
    r"|early_exit|Uncaught .*|Timeout|(?!.*(ContextWindow|Format))\w+Error"
)
_LIMITS = ("step_limit", "cost_limit", "per_instance_cost_limit", "per_instance_call_limit")
_READ_HERE = ("trajectory", "history", "environment", "replay_config")  # the last may hold a key
_SENT = ("temperature", "top_p", "max_output_tokens", "api_base")


def convert(raw: Record) -> Record:
    mini = str(raw.get("trajectory_format")).startswith("mini-swe-agent") or dig(raw, "info.mini_version")
    if not mini and not (isinstance(raw.get("trajectory"), list) and raw.keys() & {"history", "environment"}):
        return raw
    if not mini and not all(isinstance(step, dict) and "action" in step for step in raw["trajectory"]):
        return raw
    info = raw.get("info") or {}
    stats, ending = info.get("model_stats") or {}, info.get("exit_status") or None
    identity = _identity(raw, "mini-swe-agent" if mini else "SWE-agent")
    usages = (dig(m, "extra.response.usage") or m.get("usage") for m in raw.get("messages") or ())
    times = [at for m in raw.get("messages") or () if isinstance(at := dig(m, "extra.timestamp"), int | float)]
    return {
        "model": identity.get("model"),
        "scaffold": "mini-swe-agent" if mini else "SWE-agent",
        "stop_reason": ending,
        "error": (info.get("exception_str") or ending) if _NOT_THE_AGENTS.fullmatch(str(ending)) else None,
        "cost": stats.get("instance_cost"),
        "latency": max(times) - min(times) if times else None,
        "prompt_tokens": stats.get("tokens_sent"),
        "completion_tokens": stats.get("tokens_received"),
        **tokens(usages),
        "settings_of_arm": identity,
        **{key: value for key, value in raw.items() if key not in _READ_HERE},
        "messages": _mini(raw["messages"]) if mini else _history(raw),
        RAW: raw,
    }


def _identity(raw: Record, scaffold: str) -> Identity:
    config = dig(raw, "info.config") or raw.get("replay_config") or {}
    config = json.loads(config) if isinstance(config, str) else config
    agent = config.get("agent") or {}
    if not (model := config.get("model") or agent.get("model")):
        return {}
    sent = {key: model.get(key) for key in _SENT} | (model.get("model_kwargs") or model.get("completion_kwargs") or {})
    prompts = [(agent.get("templates") or agent).get(f"{name}_template") for name in ("system", "instance")]
    version = dig(raw, "info.mini_version") or dig(raw, "info.swe_agent_version")
    return {"system_prefix": None} | common.served(
        model.get("model_name") or model.get("name"),
        sent,
        backend=str(config.get("model_type") or "litellm").rpartition(".")[2],
        scaffold=scaffold,
        scaffold_version=f"{version} #{digest(prompts)[:6]}",
        harness=common.plain_settings({name: (model | agent).get(name) for name in _LIMITS}),
    )


def _mini(logged: list[Record]) -> list[Record]:
    """Version 1 runs a turn's one fenced command. Version 2 lists what it ran, and may keep a whole API response."""
    messages: list[Record] = []
    for message in logged:
        if message.get("role") != "exit":
            actions = dig(message, "extra.actions")
            messages += [
                {**item, "ran": actions and [("bash", {"command": action["command"]}) for action in actions]}
                for item in (message["output"] if message.get("object") == "response" else [message])
                if is_message(item)
            ]
    if not any(m.get("tool_calls") or m.get("type") == "function_call" for m in messages):
        for message in messages:
            written = commands(message["content"]) if isinstance(message.get("content"), str) else []
            in_bash = [command for command in written if command[0] == "bash"]
            message["ran"] = message["ran"] or (in_bash if len(in_bash) == 1 else [])
        return _with_calls(messages)
    return messages


def _history(raw: Record) -> list[Record]:
    """Demonstrations are part of the prompt, and not this episode's steps."""
    shown = {"role": "system", "name": "demonstration"}
    history = [shown | {"content": m.get("content")} if m.get("is_demo") else m for m in raw.get("history") or ()]
    if not any(message["role"] == "assistant" for message in history):
        for step in raw["trajectory"]:
            history.append({"role": "assistant", "content": step.get("response"), "action": step["action"]})
            history.append({"role": "user", "content": step.get("observation")})
    messages = []
    for message in history:
        action, ids = (message.get("action") or "").strip(), message.get("tool_call_ids") or [None]
        ran = [(action.split()[0], {"command": action})] if action and not message.get("tool_calls") else []
        messages.append({"tool_call_id": ids[0], **message, "ran": ran})
    if messages and messages[-1]["ran"] and raw["trajectory"]:  # the last result is never sent to the model
        messages.append({"role": "user", "content": raw["trajectory"][-1].get("observation")})
    return _with_calls(messages)


def _with_calls(messages: list[Record]) -> list[Record]:
    for number, message in enumerate(messages):
        if message.get("role") == "assistant" and message.get("ran"):
            message["tool_calls"] = [call_of(name, arguments, number) for name, arguments in message["ran"]]
            for reply in messages[number + 1 : number + 2]:
                if reply.get("role") == "user":
                    messages[number + 1] = as_result(normalise([reply])[0], message["tool_calls"][0])
    return messages


FORMAT = Format(convert=convert, name="SWE-agent")
