"""The model judge reads one episode: whole if it fits the window, else in parts with notes carried between them."""

import json
import re
from dataclasses import dataclass
from functools import partial

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import derive_seed
from lhc_core.judging.attribution import prompt
from lhc_core.judging.attribution.prompt import UNATTRIBUTED, Form
from lhc_core.judging.attribution.transcript import Passage, passages
from lhc_core.judging.replies import Verdict, ask_for_verdict
from lhc_core.models.client import Client, Reply
from lhc_core.runner.preflight import characters
from lhc_core.store.episodes import Trajectory
from lhc_core.store.jsonl import Record
from lhc_core.study import Endpoint

DENSE = 3  # characters in a token of JSON and ids; a part is sized for these
SPARSE = 7  # characters in a token, beyond which a server cannot have read all that it was sent
REPLY = 400  # tokens kept free for a reply, when the judge has no max_tokens
LEAST_ROOM = 600  # characters of log in one part
_MARKERS = 80  # characters that frame one passage, at most
_CARRIED = prompt.NOTES + prompt.LONGEST_QUOTE + 600  # with the closing request


@dataclass
class Reader:
    """`size` is the most characters in one prompt. It shrinks, for every episode, when the server shows it must."""

    form: Form
    size: float

    @classmethod
    def for_judge(cls, spec: Endpoint, window: int | None, form: Form) -> "Reader":
        if window is None:
            return cls(form, float("inf"))
        # Asking again puts the refused reply into the prompt, so there is room for that one too.
        spare = (spec.max_tokens or REPLY) + REPLY + len(spec.system_prefix or "") // DENSE
        reader = cls(form, (window - spare) * DENSE)
        if reader.size < reader.least:
            needed = reader.least // DENSE + spare + 1
            raise LhcError(
                f"is {window:,} tokens, and the instructions, the notes and a reply need {needed:,}",
                field="judge.context_window",
                remedy="Lower max_tokens, or use a judge with a longer window.",
            )
        return reader

    @property
    def least(self) -> int:
        return len(self.form.instructions) + _CARRIED + LEAST_ROOM

    def planned(self, trajectory: Trajectory, stop_reason: str | None) -> list[int]:
        """The characters in each prompt that reading this episode will take, if nothing is asked again."""
        known, left = self.form.facts(trajectory, stop_reason), passages(trajectory)
        sizes: list[int] = []
        while left:
            known, part, left = self._next(known, left, first=not sizes)
            so_far = " " * prompt.NOTES if sizes else ""
            sizes.append(characters(self._messages(known, part, so_far, last=not left)))
        return sizes

    async def read(self, client: Client, trajectory: Trajectory, stop_reason: str | None, *, seed: int) -> Record:
        known, left = self.form.facts(trajectory, stop_reason), passages(trajectory)
        seen: list[Passage] = []
        replies: list[Reply] = []
        so_far, parts, sent = "", 0, 0
        while True:
            smallest = self.size <= self.least
            header, part, rest = self._next(known, left, first=not seen)
            messages = self._messages(header, part, so_far, last=not rest)
            check = partial(self.form.read, seen=seen + part, first_step=trajectory.first_own_step, last=not rest)
            evidence = "\n".join([header, *(passage.text for passage in part)])
            verdict = await ask_for_verdict(client, messages, check, seed=derive_seed(seed, parts), quoted=evidence)
            replies += verdict.replies
            sent += characters(messages) * sum(reply.status != "error" for reply in verdict.replies)
            outcome: Record = verdict.value or {"status": UNATTRIBUTED, "reason": verdict.problem}
            if fits := _what_would_fit(verdict.replies, "".join(message["content"] for message in messages)):
                if not smallest:
                    self.size = max(self.least, min(self.size, fits))
                    continue
                outcome = {"status": "error", "reason": "the judge's window is too short for even the smallest part"}
            elif verdict.replies[-1].status == "error":
                outcome["status"] = "error"
            elif verdict.value and rest:
                kept = {key: outcome.get(key) for key in self.form.carried}
                known, left, seen, parts = header, rest, seen + part, parts + 1
                so_far = json.dumps(kept, ensure_ascii=False)
                continue
            return {**outcome, "parts": parts + 1, **Verdict(None, None, replies).usage(), "prompt_chars": sent}

    def _messages(self, known: str, part: list[Passage], so_far: str, *, last: bool) -> list[dict[str, str]]:
        return prompt.messages_for(self.form.instructions, known, part, so_far, last=last)

    def _next(self, known: str, left: list[Passage], *, first: bool) -> tuple[str, list[Passage], list[Passage]]:
        """The facts to head the next part, its passages, and the passages after it. No character is left out."""
        if first and characters(self._messages(known, left, "", last=True)) <= self.size:
            return known, left, []
        room = int(self.size) - self.least + LEAST_ROOM if self.size < float("inf") else sum(map(_cost, left))
        if len(known) + _MARKERS > room // 3 and known:  # too long to repeat in every part, so it is read once
            known, left = "", [Passage(0, 0, "harness", known), *left]
        room -= len(known) + _MARKERS * bool(known)
        part: list[Passage] = []
        for index, passage in enumerate(left):
            if _cost(passage) > room:
                cut = max(1, room - _cost(passage) + len(passage.text))
                if part and cut < len(passage.text) // 4:
                    return known, part, left[index:]
                speaker = f"{passage.speaker.removesuffix(', continued')}, continued"
                tail = [passage._replace(speaker=speaker, text=passage.text[cut:])] if passage.text[cut:] else []
                return known, [*part, passage._replace(text=passage.text[:cut])], [*tail, *left[index + 1 :]]
            part.append(passage)
            room -= _cost(passage)
        return known, part, []


def _cost(passage: Passage) -> int:
    return len(passage.text) + len(passage.speaker) + _MARKERS


def _what_would_fit(replies: list[Reply], sent: str) -> int | None:
    """A smaller prompt size, if the server refused this one for its length, or silently read only some of it."""
    if replies[-1].too_long:
        return len(sent) // 2
    counted = replies[0].prompt_tokens or 0  # no window is under 500 tokens: so low a count leaves out a cached part
    if counted >= 500 and counted * SPARSE < len(
        re.sub(r"(\W)\1+", r"\1", sent)
    ):  # runs of spaces or dashes cost little
        return counted * DENSE
    return None
