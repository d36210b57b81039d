"""Small agent logs, and a scripted attribution judge."""

import json
import re
import warnings
from pathlib import Path

from lhc_core._util.errors import LhcWarning
from lhc_core.importers.episodes import load_episodes


def call(tool, arguments=None, result="ok", **flags):
    """One step: a tool call and its result."""
    function = {"name": tool, "arguments": json.dumps(arguments or {})}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": result, **flags},
    ]


def say(text):
    return [{"role": "assistant", "content": text}]


def episode(*steps, task="t", trial=1, success=False, request="Water the ferns in the east wing.", **fields):
    opening = [{"role": "system", "content": "You tend a greenhouse."}, {"role": "user", "content": request}]
    messages = [*opening, *(message for step in steps for message in step)]
    return {"arm": "a", "task": task, "trial": trial, "success": success, "messages": messages, **fields}


def trials(task, results, **fields):
    """Outcome-only records from a text such as "110e": success, success, failure, infrastructure error."""
    endings = {"1": {"success": True}, "0": {"success": False}, "e": {"status": "error", "error": "socket closed"}}
    return [{"arm": "a", "task": task, "trial": n, **endings[r], **fields} for n, r in enumerate(results, 1)]


def write_lines(path, records):
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Path(path)


def load(*sources, **options):
    """`load_episodes`, for tests that are not about its warnings."""
    with warnings.catch_warnings(action="ignore", category=LhcWarning):
        return load_episodes(*sources, **options)


def shown_steps(request):
    """The text of each step in a request to the attribution judge."""
    pattern = r"<<<BEGIN STEP (\d+) (\w+)>>>\n(.*?)\n<<<END STEP \1 \2>>>"
    return {int(n): text for n, _, text in re.findall(pattern, request["messages"][1]["content"], re.DOTALL)}


def verdict(step, quotation, category="planning error", **more):
    return json.dumps({"reason": "Scripted.", "step": step, "quotation": quotation, "category": category, **more})


def blames_last_step(request):
    """A judge that quotes the end of whatever it was shown."""
    step, text = max(shown_steps(request).items())
    return verdict(step, text.rpartition("]\n")[2][-60:], notes="Nothing to add.")
