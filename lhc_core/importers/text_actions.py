"""Commands that an agent wrote as text are tool calls, where the next message shows that they were run."""

import json
import re
from itertools import islice, pairwise

from lhc_core.tasks.schema import Message

_OUTPUT = re.compile(
    r"\s*(<returncode>|exitcode: |<tool_response>|(\w+ )?observation( \d+)?:|execution result|the last command <)", re.I
)
_CODE = re.compile(r"\s*(?:<returncode>|exitcode: )(-?\d+)")
_LANGUAGES = {
    **dict.fromkeys(("bash", "sh", "shell", "mswea_bash_command"), "bash"),
    **{"python": "python", "py": "python", "sql": "sql"},
}
_FENCE = re.compile(rf"```({'|'.join(_LANGUAGES)})[ \r]*\n")
_REACT = re.compile(r"^Action(?: \d+)?: *([\w.-]+)(.*)(?:\s*\nAction Input: *(.*))?", re.MULTILINE)


def call_of(name: str, arguments: object, number: int) -> dict[str, object]:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": f"text-{number}", "type": "function", "function": {"name": name, "arguments": text}}


def _between(text: str, start: str, end: str) -> list[str]:
    return [piece.partition(end)[0] for piece in text.split(start)[1:] if end in piece]


def commands(text: str) -> list[tuple[str, object]]:
    """The tool and the arguments of each command in a turn's text."""
    found: list[tuple[str, object]] = []
    for body in _between(text, "<tool_call>", "</tool_call>"):
        try:
            call = json.loads(body)
            found.append((str(call["name"]), call.get("arguments", {})))
        except (ValueError, RecursionError, LookupError, TypeError):
            continue
    for body in _between(text, "<function=", "</function>"):
        pairs = (piece.partition(">") for piece in _between(body, "<parameter=", "</parameter>"))
        found.append((body.partition(">")[0], {name: value.strip("\n") for name, _, value in pairs}))
    if not found and (action := _REACT.search(text)):
        found.append((action[1], {"input": action[3] or action[2].strip()}))
    fenced = ((_LANGUAGES[block[1]], text[block.end() :]) for block in islice(_FENCE.finditer(text), 100))
    return found or [
        (name, {"command": rest.partition("\n```")[0].strip()}) for name, rest in fenced if "\n```" in rest
    ]


def as_result(message: Message, call: Message) -> Message:
    """The message that answered a command, as its tool's result."""
    code = _CODE.match(message["content"])
    failed = {"is_error": code[1] != "0"} if code else {}
    names = {"tool_call_id": call["id"], "name": message.get("name") or call["function"]["name"]}
    return {"role": "tool", **names, "content": message["content"], **failed}


def with_text_actions(messages: list[Message]) -> list[Message]:
    if any("tool_calls" in message for message in messages):
        return messages
    for number, (turn, reply) in enumerate(pairwise(list(messages))):
        ran = reply["role"] == "tool" or (reply["role"] == "user" and _OUTPUT.match(reply["content"]))
        if ran and turn["role"] == "assistant" and (found := commands(turn["content"])):
            turn["tool_calls"] = [call_of(name, arguments, number) for name, arguments in found]
            messages[number + 1] = as_result(reply, turn["tool_calls"][0])
    return messages
