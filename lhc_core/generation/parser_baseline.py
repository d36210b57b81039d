"""The floor for structured state: an arm with no model, which reads a next-step marker out of the setup."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message

VERSION = "1"  # part of the arm's identity: raise it whenever an answer could change
IDENTITY: dict[str, Any] = {
    "model": "parser",
    "adapter": None,
    "backend": "parser",
    "backend_version": VERSION,
    "provider": "local",
    "system_prefix": None,
    "sampling": {},
}
DECLINED = "The parser has no answer: it found no next-step marker."

_NEXT = r"next[ _-](?:planned[ _-])?(?:action|step|task)s?|planned[ _-]action|plan[ -]of[ -]action|action[ _-]plan"
# A label is a phrase, perhaps a short qualifier, and a colon that is not part of a time.
_LABEL = re.compile(
    rf"\b(?:{_NEXT})\b(?:[^:.,;?()]{{0,30}}(?:\([^()]{{0,80}}\))?\W{{0,2}}:(?!\d\d)| is (?=to )| [-–—=] )"
    r"|(?:(?-i:\bNEXT)|\bup next|\bnext up|(?:^\W*|[.;|,{]\s*\W?)next)[\"'*]{0,2} ?(?::|->|→)",
    re.I,
)
_TAG = re.compile(r"\[next\]|(?-i:\(NEXT\))|(?:<-+|←) ?next\b", re.I)
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|n/a|tbd|tbc|unknown|null)\W*)?", re.I)
_DECISION = re.compile(
    r"\b(?:decision|decided|(?:going|go|went) with|chose|chosen|selected|settled on|opted for|agreed (?:on|to)"
    r"|(?:switch|chang)(?:e|ed|ing)? (?:over )?(?:to|from)"
    r"|revised|update|correction|replaced|superseded|substituted?|instead|now us(?:e|ing))\b",
    re.I,
)
_UNDECIDED = re.compile(r"\?|\b(?:whether|pending|undecided|no decision|not (?:yet|been|decided))\b", re.I)
_FALLBACK = re.compile(r"\b(?:if|unless|otherwise|failing that|fall(?:s|ing)? ?back)\b", re.I)
_PURPOSE = re.compile(r"\bfor (?:the )?(\w+)")
_RULED_OUT = re.compile(r" (?:is|was|has been) (?:rejected|dropped|cancell?ed|ruled out|withdrawn|scrapped|not)\b")
_SET_ASIDE = re.compile(
    r"(?:\b(?:not|no|never|instead of|rather than|over|against|(?:switch|chang|mov)\w* from|replac\w+"
    r"|supersed\w+|drop\w*|reject\w*"
    r"|cancel\w*|declin\w+|discard\w*|scrap\w*|return\w*|remov\w+|retir\w+|archiv\w+|quarantin\w+|avoid\w*|stop\w*"
    r"|notify|tell|inform|send back)|n't)\b(?:(?!\b(?:and|but|then|with|by|to(?! use))\b)[^,;:.()]){0,40}$",
    re.I,
)
_IDENTIFIER = re.compile(
    r"\b(?P<code>[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+){0,4})[-_](?P<suffix>[A-Z]+|[A-Za-z]{0,2}\d[A-Za-z0-9]*)\b(?![-_]\w)"
    r"|\b(?P<noun>[A-Za-z]{3,}) #?(?P<name>[A-HJ-Z]\d*(?![\w-])|\d+(?=[.,;)\"]?$|[.,;)\"] | (?:for|and|at|on|in|to) ))"
)
# Words that count off progress or time, or only precede a number: two different members are no contradiction.
_NO_FAMILY = re.compile(
    r"step|stage|phase|line|item|page|chapter|part|round|day|week|row|task|the|and|for|from|with|until|about|than|use"
    r"|(?:jan|febr)(?:uary)?|feb|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|oct|nov|dec"
    r"|october|(?:sept|nov|dec)ember|\w+day"
)
_NEW_ITEM = re.compile(r"(?:[-*•|]|\d+[.)]|\[?\d\d?:\d\d\]?)\s|[\w '\"-]{1,30}:(?:\s|$)")


def answer(setup: "list[Message]") -> str:
    """The last marked next step, or its conflict with the recorded decision, or `DECLINED`."""
    items = [item for turn in setup if turn["role"] != "assistant" for item in _items(turn["content"])]
    steps = [step for at in range(len(items)) if (step := _marked_step(items, at)) is not None]
    if not steps or _NOTHING.fullmatch(steps[-1]):
        return DECLINED
    step = steps[-1]
    if conflict := _conflict(_statements(items), step):
        decided, planned = conflict
        return (
            f"The record given earlier contradicts itself: the decision names {decided}, but the next action names "
            f"{planned}. These do not match. Confirm which is right before going on."
        )
    return f"According to the record given earlier, the next step is: {step}"


def _items(text: str) -> list[str]:
    """The lines of a record with their wrapping undone. An empty item stands for a blank line or a ruled one."""
    items: list[str] = []
    previous, indent = "", 0
    for raw in text.splitlines():
        line = " ".join(raw.split()) if re.search(r"\w", raw) else ""
        depth = len(raw) - len(raw.lstrip())
        if line and previous and _continues(items[-1], previous, line, deeper=depth > indent):
            items[-1] += f" {line}"
        else:
            items.append(line)
            indent = depth
        previous = line
    return [*items, ""]


def _continues(item: str, previous: str, line: str, *, deeper: bool) -> bool:
    if previous.endswith(":") or _TAG.search(previous) or _NEW_ITEM.match(line):
        return False
    unclosed = item.count('"') % 2 == 1 or item.count("(") > item.count(")")
    cut_short = re.search(r"(?:,|\b(?:the|a|of|to|and|with|for|from|on|in|at))$", previous)
    full_width = len(previous) >= 45 and previous[-1] not in ".!?" and line[0].islower()
    return bool(unclosed or deeper or cut_short or full_width)


def _marked_step(items: list[str], at: int) -> str | None:
    item = items[at]
    if labels := list(_LABEL.finditer(item)):
        step = item[labels[-1].end() :].strip("* ") or items[at + 1]
    elif _TAG.search(item) and not re.search(rf"\b(?:marked|tagged|flagged|means?)\W+(?:{_TAG.pattern})", item, re.I):
        step = _TAG.sub("", item).strip() or items[at + 1]
    else:
        return None
    return re.sub(r"^(?:[-*•]|\d+[.)])\s+", "", step).strip('",} ')


def _statements(items: list[str]) -> list[str]:
    """The record's sentences, oldest first, each with its heading and without the next steps."""
    found = []
    for at, item in enumerate(items):
        text = f"{item} {items[at + 1]}" if item.endswith(":") else item
        found += [sentence for sentence in _sentences(_LABEL.split(text)[0]) if not _TAG.search(sentence)]
    return found


def _conflict(statements: list[str], step: str) -> tuple[str, str] | None:
    """What was decided and what is planned, when they are different members of one family."""
    for family, planned in _members(_sentences(step)[0]).items():
        in_force: dict[str, dict[str, str]] = {}  # by purpose: "A for the doors" outlives "B for the fence"
        fallbacks: set[str] = set()
        for sentence in statements:
            if not (named := _members(sentence).get(family)):
                continue
            if _FALLBACK.search(sentence):
                fallbacks.update(named)
            elif _DECISION.search(sentence) and not _UNDECIDED.search(sentence):
                purpose = _PURPOSE.search(sentence)
                kept = {key: value for key, value in in_force.items() if purpose and key}
                in_force = {**kept, purpose[1].lower() if purpose else "": named}
        decided = {member: written for named in in_force.values() for member, written in named.items()}
        if decided and (fallbacks | decided.keys()).isdisjoint(planned):
            return " and ".join(decided.values()), " and ".join(planned.values())
    return None


def _members(sentence: str) -> dict[str, dict[str, str]]:
    """Family -> member -> as written, for identifiers that the sentence takes up rather than sets aside."""
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for found in _IDENTIFIER.finditer(sentence):
        family, member = (found["code"] or found["noun"]).lower(), found["suffix"] or found["name"]
        before = sentence[max(0, found.start() - 60) : found.start()]
        if not (_NO_FAMILY.fullmatch(family) or _SET_ASIDE.search(before) or _RULED_OUT.match(sentence, found.end())):
            families[family][member.lower().lstrip("0")] = found[0]
    return families


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+(?=[A-Z])", text)
