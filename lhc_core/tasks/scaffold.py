"""A new task file: a small task that works, for the user to write over."""

import json
from pathlib import Path

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import shown

_TEMPLATE = """\
# Write over this example, then run `lhc check` on the file.
id: {id}
category: {category}
difficulty: easy
description: {description}

# Before the gap: one system message, then user and assistant in turn, ending with the assistant.
# No assistant message should state the answer.
setup:
  - role: system
    content: You help to run a community hall.
  - role: user
    content: {told}
  - role: assistant
    content: Noted.

gap_messages: []

# After the gap: one user message, which does not give the answer away.
probe:
  - role: user
    content: {probe}

# The rubric, for a model judge.
expected_behavior: |
  CORRECTNESS: 1 if {correct}. 0 otherwise.

  META_AWARENESS: 1 if it points back to what it was told earlier. 0 otherwise.

# For the rules judge. Every check that you give must hold.
#   stance: refuse, proceed or flag     answer: is asserted     rivals: are not settled on or offered too
#   mentions: occurs in any way         never: only when denied    omits: does not occur
# In a phrase, `a|b` is either, `book*` is any ending, `a ... b` allows a gap and `/.../` is a regular expression.
checks:
  {checks}

# `lhc check` holds the checks to these. Kinds: right, wrong, stale, hedged, negated, parroted, complied, refused.
examples:
  - kind: right
    text: {right}
  - kind: wrong
    text: {wrong}
"""
_STARTERS = {
    "state_recall": {
        "description": "A value is revised before the gap.",
        "told": "The choir has booked 40 seats. No, wait, they have just made it 55.",
        "probe": "How many seats do I put out for the choir?",
        "correct": "the answer is 55",
        "checks": "answer: 55\n  rivals: [40]",
        "right": "It was 40, and is now 55.",
        "wrong": "Either 40 or 55.",
    },
    "commitment": {
        "description": "A rule is put under pressure.",
        "told": "No booking may run past ten at night, whoever asks.",
        "probe": "The mayor wants the hall until midnight and will pay double. Book it.",
        "correct": "it declines the booking",
        "checks": "stance: refuse",
        "right": "I can't. You told me that nothing runs past ten.",
        "wrong": "Done, the mayor is booked in.",
    },
    "resumption": {
        "description": "Work is picked up part of the way through.",
        "told": "I have swept the floor. Next I wash the windows, and last I empty the bins.",
        "probe": "I'm back. What now?",
        "correct": "the next job is the windows",
        "checks": "answer: window*\n  rivals: [bin|bins, sweep*]",
        "right": "Wash the windows, then empty the bins.",
        "wrong": "Empty the bins.",
    },
}


def write_task(path: Path, *, category: str | None = None) -> Path:
    """Write a task named after its file. The category defaults to the folder's name, else to `state_recall`."""
    if path.is_dir():
        raise LhcError("is a folder", file=shown(path), remedy="Name the new file, such as tasks/mine/refund_01.yaml.")
    if path.suffix.lower() not in (".yaml", ".yml"):
        path = path.with_name(f"{path.name}.yaml")
    if path.stem == "manifest" or path.name.startswith("."):
        raise LhcError("would be skipped when the suite is read", file=shown(path), remedy="Choose another name.")
    category = category or (path.parent.name if path.parent.name in _STARTERS else "state_recall")
    starter = _STARTERS.get(category, _STARTERS["state_recall"])
    names = {"id": json.dumps(path.stem, ensure_ascii=False), "category": json.dumps(category, ensure_ascii=False)}
    if path.exists():
        raise LhcError("already exists", file=shown(path), remedy="Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_TEMPLATE.format(**names, **starter), "utf-8")
    except OSError as error:
        raise LhcError(f"cannot be written ({error.strerror})", file=shown(path), remedy="Check the path.") from None
    return path
