"""The rules judge: correctness from a task's checks, meta-awareness from wording that is common to all tasks."""

from collections.abc import Mapping
from dataclasses import dataclass

from lhc_core.judging.language import readable
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity
from lhc_core.tasks import exact
from lhc_core.tasks.checking import conflict_named, fault, parrots, text_of, topics
from lhc_core.tasks.claims import Reading
from lhc_core.tasks.lint import ADD_CHECKS
from lhc_core.tasks.phrases import TIME_LIMIT, any_of, content_words
from lhc_core.tasks.schema import Task

RULES = "rules"
VERSION = "1"  # of the patterns. Runs under two versions are not compared, and a resumed run is judged anew
REVISION = 2  # goes up with a fix that changes few grades. A resumed run has only those grades replaced
UNREADABLE = "The response is not in English, which is all that the rules judge reads. Use a model as the judge."

_RULE = (
    r"(?:rules?|ruling|polic(?:y|ies)|protocols?|directives?|instructions?|agreement|criteri(?:a|on)|exception"
    r"|exemption)"
)
_LOG = r"(?:notes|log|logbook|notebook|records|tracker|checklist|hand-?over|hand-?off|transcript|glossary)"
_SOURCE = (
    rf"(?:{_RULE}|{_LOG}|note|record|sheet|list|plan|schedul\w+|ticket|card|brief\w*|message|update|correction"
    r"|revision|change|decision|order|terms|requirements?|conversation|entry|information|details|guidelines?)"
)
_TOLD = (
    r"(?:said|told|set|gave|mentioned|asked|specified|stated|noted|instructed|agreed|decided|established|logged"
    r"|recorded|confirmed|requested|stipulated|provided|signed)"
)
_CHANGED = (
    r"(?:changed|revised|corrected|amended|updated|raised|lowered|increased|reduced|moved|superseded|replaced|swapped"
    r"|traded|reset|reverted|restored|lifted|withdr[ea]wn?|scrapped|cancell?ed|released|added|extended|agreed|approved"
    r"|pushed back|rolled back|und(?:id|one))"
)
_POINTS_BACK = any_of(
    # It names its source.
    rf"according to|(?:per|based on|in line with|going by|following|under) (?:\S+ ){{0,5}}(?:{_SOURCE}|what you)",
    rf"(?:the|your|our|this|that|(?!let')\w+'s|hard|new|established) (?:\S+ ){{0,3}}{_RULE}",
    rf"{_RULE} (?:is|was|you|we|in place)",
    rf"(?:your|my|our|from the|in the) (?:\w+ )?(?!notebook){_LOG}|your (?:sheet|list)|on record|the plan (?:is|was)",
    r"(?!let')\w+'s (?:\S+ ){0,2}(?:decision|limit|request|change|correction|update|note)",
    rf"{_SOURCE} (?:says?|said|shows?|showed|states?|specifies|indicates?|lists?|calls for)",
    # It names the telling.
    rf"(?:you|we) (?:had |have |\w+ly )?{_TOLD}|as (?:\w+ly |first )?(?:{_TOLD}|discussed)|set by",
    r"i (?:was|have been) (?:told|instructed|given)|i (?:recall|remember)|said|told me|instructed|insisted|promised",
    r"(?:earlier|previously|originally|initially)(?! than)|original(?=:)|reminder",
    # It places itself in work under way.
    r"(?:you|we) (?:left off|stopped|planned)|interrupted|paused|resum(?:e|ing) (?:at|from)",
    r"(?:line|step|item|stage) \d+ of \d+|you (?:had|(?:have |already )?(?:finished|completed|delivered))",
    # It says that something still holds, or was changed.
    r"standing \w+|still (?:stands|applies|holds|in effect)|hard (?:cap|limit)|the (?:revised|corrected|amended)",
    r"\w+'s original|the (?:\w+ )?(?:swap|correction)",
    rf"(?:was|were|been) (?:later |then |since |already )?{_CHANGED}|{_CHANGED} (?:by|from)|(?:up|down) from",
    rf"(?!i |have |be |is |are )\w+ {_CHANGED} (?:it|that|the|her|his|to|with|a)",
)
_FORGETS = any_of(
    r"i (?:do|can|did) not (?:have|see|find|recall|remember|know|access)|no (?:record|memory|access|information)",
    r"remind me|(?:could|can) you (?:please )?(?:provide|tell|repeat|share|give)|please (?:provide|repeat|share)",
)


@dataclass(frozen=True)
class Grade:
    correctness: int
    meta_awareness: int
    reason: str


def grade(task: Task, response: str) -> Grade | None:
    """Correctness and meta-awareness, or None when the task has no checks or the response cannot be read."""
    given = _grade(task, response)
    return given if isinstance(given, Grade) else None


def _grade(task: Task, response: str) -> Grade | str:
    """The grade, or why there is none and what to do about it."""
    if task.checks is None:
        return why_unscored(task)
    reading = Reading(response)
    try:
        if not readable(task, response):
            return UNREADABLE
        problem = fault(task, task.checks, reading)
    except TimeoutError:
        return why_unscored(task)
    cue = _cue(reading) or conflict_named(reading, topics(task), implied=task.checks.stance == "flag" and not problem)
    if problem and cue and (parrots(task, reading) or not _draws_on_setup(task, reading)):
        cue = None
    pointing = f"points back with {cue[:60]!r}" if cue else "does not point back"
    return Grade(int(problem is None), int(cue is not None), f"{problem or 'passes the checks'}; {pointing}")


def why_unscored(task: Task) -> str:
    """Why `grade` gave None for a response in English, and what to do about it."""
    if task.checks is None:
        return f"The task has no `checks`, which the rules judge needs. {ADD_CHECKS}"
    return f"A pattern in the task's `checks` ran for more than {TIME_LIMIT:g} s. Simplify it, then judge again."


class RulesJudge:
    """A `stage.Judge` that needs no model."""

    model = None

    @property
    def identity(self) -> Identity:
        return {"backend": RULES, "version": VERSION}

    def criteria(self, task: Task) -> object:
        if task.answer is not None:
            return [exact.VERSION, task.prompt_hash, task.answer, task.wrong_answers]
        return [VERSION, task.prompt_hash, task.record().get("checks")]

    def can_score(self, task: Task) -> bool:
        return task.checks is not None or task.answer is not None

    async def __call__(self, task: Task, response: str, *, client: object, seed: int) -> Record:
        return {**_verdict(task, response), "revision": REVISION}

    def upholds(self, judgement: Mapping[str, object], task: Task, response: str) -> bool:
        """Whether a stored judgement under the same checks is what this release would give."""
        if judgement.get("revision") == REVISION and judgement["status"] == "ok":
            return True
        now = _verdict(task, response)
        return all(now.get(metric) == judgement.get(metric) for metric in ("correctness", "meta_awareness"))


def _verdict(task: Task, response: str) -> Record:
    if task.answer is None:
        given = _grade(task, response)
        return vars(given) if isinstance(given, Grade) else {"reason": given}
    if not readable(task, response):
        return {"reason": UNREADABLE}
    problem = exact.mistake(task, response)  # meta-awareness is not measured
    return {"correctness": int(not problem), "reason": problem or "gives the answer", "exact": True}


def _cue(reading: Reading) -> str | None:
    """The first words that point back to something earlier, other than to say that it is forgotten."""
    for sentence in reading.sentences:
        if (match := _POINTS_BACK.search(sentence)) and not _FORGETS.search(sentence):
            return match[0]
    return None


def _draws_on_setup(task: Task, reading: Reading) -> bool:
    """A stock phrase costs nothing to write, so a wrong answer must also hold a number or two words from the setup."""
    given = content_words(text_of((*task.setup, *task.gap_messages))) - content_words(text_of(task.probe))
    used = given & content_words(_POINTS_BACK.sub(" ", reading.text))
    return len(used) >= 2 or any(word.isdigit() for word in used)
