"""The user's own text for gaps: conversations in JSON Lines, or prose."""

import re
from itertools import pairwise
from pathlib import Path

from lhc_core._util.errors import LhcError
from lhc_core._util.files import parse_json, read_text, unfenced

_EXAMPLE = '{"messages": [{"role": "user", "content": "..."}, {"role": "assistant", "content": "..."}]}'
_REPLY = "Noted."


def read_filler(file: Path) -> list[list[str]]:
    """Each conversation as the texts of user and assistant in turn. A paragraph of prose is a user's turn."""
    if (suffix := file.suffix.lower()) not in (".jsonl", ".ndjson", ".txt", ".md"):
        remedy = "Give conversations as .jsonl, or prose as .txt or .md."
        raise LhcError("is not a kind of file that gaps can be cut from", file=file, field="filler", remedy=remedy)
    text = re.sub(r"\r\n?", "\n", read_text(file))
    if suffix in (".txt", ".md"):
        found = [[part.strip(), _REPLY] for part in re.split(r"\n\s*\n", text) if part.strip()]
    else:
        lines = enumerate(unfenced(text).split("\n"), 1)
        found = [_conversation(line, file, n) for n, line in lines if line.strip()]
    if not found:
        raise LhcError("holds no text", file=file, field="filler", remedy="Add some that is unrelated to the tasks.")
    return found


def _conversation(line: str, file: Path, number: int) -> list[str]:
    """Only a user's text that the assistant answers in text is kept: a system prompt would change the task."""
    where, remedy = f"line {number}", f"Write each line like {_EXAMPLE}."
    try:
        record = parse_json(line, file)
        messages = record if isinstance(record, list) else record["messages"]
        turns = [(message["role"].strip().lower(), message.get("content")) for message in messages]
    except LhcError as error:
        raise LhcError(error.problem, file=file, field=where, remedy=remedy) from None
    except (AttributeError, KeyError, TypeError):
        turns = []
    said = [turn for turn in turns if turn[0] in ("user", "assistant") and isinstance(turn[1], str) and turn[1].strip()]
    texts = [
        text
        for a, b in pairwise(said)
        if (a[0], b[0]) == ("user", "assistant")
        for text in (a[1].strip(), b[1].strip())
    ]
    if not texts:
        problem = "is not a conversation in which the assistant answers the user"
        raise LhcError(problem, file=file, field=where, remedy=remedy)
    return texts
