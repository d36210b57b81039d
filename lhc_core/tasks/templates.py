"""Task templates: what their files hold, and one template filled with values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.workspace import bundled, shown
from lhc_core.tasks import slots
from lhc_core.tasks.exact import same_value
from lhc_core.tasks.schema import Text

Difficulty = Literal["easy", "standard", "hard"]
DIFFICULTIES: tuple[Difficulty, ...] = ("easy", "standard", "hard")
SHIPPED = "tasks/templates"
LISTS = "lists.yaml"

_CASES = re.compile(r"<([^<>]*\|[^<>]*)>")
_TRIES = 50  # draws in search of answers that all differ


def _range(value: Any) -> Any:
    found = re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", value) if isinstance(value, str) else None
    return list(range(int(found[1]), int(found[2]) + 1)[: 2**16]) if found else value


Texts = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Members = Annotated[list[str | int | dict[str, str | int]], BeforeValidator(_range), Field(min_length=1)]


class _Changes(UserModel):
    """What a difficulty has in place of the standard text."""

    setup: Annotated[Texts, Field(min_length=1)] | None = None
    later: Texts | None = None
    probe: Text | None = None
    answer: Text | None = None
    wrong: Texts | None = None


class _Written(UserModel):
    demands: str = ""
    setup: Annotated[Texts, Field(min_length=1)]  # the user's messages before the gap
    later: Texts = []  # and those inside it
    probe: Text
    answer: Text
    wrong: Texts = []  # tempting values that are right in no case
    easy: _Changes = _Changes()
    hard: _Changes = _Changes()


class _File(UserModel):
    category: Text | None = None  # by default, the file's name
    system: Text = "You keep track of work for a team."
    instruction: str = "Give one short answer."  # follows every probe
    lists: dict[str, Members] = {}
    templates: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], _Written] = {}


class Case(NamedTuple):
    """One way for a template's story to go. The cases of one draw share their values and their probe."""

    setup: list[str]
    later: list[str]
    probe: str
    answer: str
    wrong: list[str]


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    category: str
    file: Path
    system: str
    instruction: str
    lists: slots.Lists
    written: _Written

    def version(self, difficulty: Difficulty) -> _Written:
        changes = {} if difficulty == "standard" else getattr(self.written, difficulty).model_dump(exclude_none=True)
        return self.written.model_copy(update=changes)

    def cases(self, difficulty: Difficulty, draws: Iterator[int]) -> list[Case]:
        """The slots are filled once, and then each case takes its own alternative of every `<a|b|c>`."""
        text = self.version(difficulty)
        parsed = self._parse([*text.setup, *text.later, text.probe, text.answer, *text.wrong], difficulty)
        told, asked = len(text.setup), len(text.setup) + len(text.later)
        for _ in range(_TRIES):
            filled = slots.render(parsed, draws)
            n = self._count(filled[: asked + 2], asked, difficulty)
            texts = [[_in_case(part, case) for part in filled] for case in range(n)]
            values = [*(own[asked + 1] for own in texts), *texts[0][asked + 2 :]]
            if not any(same_value(one, other) for at, one in enumerate(values) for other in values[:at]):
                probe = f"{filled[asked]} {self.instruction}".strip()
                return [
                    Case(own[:told], own[told:asked], probe, values[case], values[:case] + values[case + 1 :])
                    for case, own in enumerate(texts)
                ]
        problem = f"gives one value twice, or a blank one ({', '.join(map(repr, values))})"
        raise self.error(difficulty, problem, "Give each case its own answer, from a list that is long enough.")

    def _parse(self, texts: Sequence[str], difficulty: Difficulty) -> slots.Template:
        parsed = slots.parse(texts, self.lists)
        try:
            slots.render(parsed, slots.draws_from(""))
        except (TypeError, LookupError, ValueError, ZeroDivisionError):
            numbers = {slot[1] for _, own in parsed for slot in own if slot[0] == "number"}
            named = [slot for _, own in parsed for slot in own if slot[0] == "list"]
            if unknown := [name for _, name, members, _ in named if members is None and name not in numbers]:
                problem = f"has the slot {{{unknown[0]}}}, and there is no such list"
                raise self.error(difficulty, problem, suggest(unknown[0], self.lists)) from None
            remedy = "Close each brace, set a number ({a=2..9}) before using it, and name only fields that a list has."
            raise self.error(difficulty, "has a slot that cannot be filled", remedy) from None
        return parsed

    def _count(self, texts: Sequence[str], probe: int, difficulty: Difficulty) -> int:
        sizes = [{found.count("|") + 1 for found in _CASES.findall(text)} for text in texts]
        if sizes[probe]:
            raise self.error(difficulty, "has <a|b> in its probe", "Move it to the setup: twins share their probe.")
        if not sizes[probe + 1] or not any(sizes[:probe]):
            remedy = "Write <a|b> where the story can go either way, and <first answer|second answer> as its answer."
            raise self.error(difficulty, "has only one case, so it has no twin", remedy)
        if len(counts := sorted(set().union(*sizes))) > 1:
            problem = f"has {counts[0]} alternatives in one <...> and {counts[1]} in another"
            raise self.error(difficulty, problem, "Give every <...> one alternative for each case.")
        return counts[0]

    def error(self, difficulty: Difficulty, problem: str, remedy: str) -> LhcError:
        return LhcError(problem, file=shown(self.file), field=f"{self.name} ({difficulty})", remedy=remedy)


def _in_case(text: str, case: int) -> str:
    chosen = _CASES.sub(lambda found: (found[1].split("|") + [""] * case)[case], text)
    return re.sub(r" {2,}", " ", chosen).strip()


@cache
def shipped_lists() -> slots.Lists:
    return _read(bundled(SHIPPED) / LISTS).lists


@cache
def shipped() -> Mapping[str, Template]:
    return {template.name: template for template in read_templates(bundled(SHIPPED))}


def _read(file: Path) -> _File:
    return validate(_File, read_yaml(file), shown(file))


def read_templates(path: Path) -> list[Template]:
    """Those of a file, or of a folder's files. Each sees its own lists, its folder's `lists.yaml` and ours."""
    files = sorted(f for f in path.rglob("[!.]*") if f.suffix.lower() in (".yaml", ".yml")) if path.is_dir() else [path]
    found = []
    for file in files:
        data, beside = _read(file), file.with_name(LISTS)
        lists = {**shipped_lists(), **(_read(beside).lists if beside.exists() else {}), **data.lists}
        found += [
            Template(name, data.category or file.stem, file, data.system, data.instruction, lists, written)
            for name, written in data.templates.items()
        ]
    if not found:
        raise LhcError("holds no template", file=shown(path), remedy="List them under `templates:` in a .yaml file.")
    return found


def check_templates(path: Path) -> int:
    """Fill each template at every difficulty, which raises on its first fault. Returns their number."""
    templates = read_templates(path)
    for template, difficulty in product(templates, DIFFICULTIES):
        template.cases(difficulty, slots.draws_from(template.name))
    return len(templates)
