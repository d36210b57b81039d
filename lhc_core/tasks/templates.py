"""Task templates: what their files hold, and one template filled with values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, StrictInt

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

MAX_CHARS = 100_000  # of a template, filled with its longest values
MAX_SLOTS = 500
MAX_VALUES = 50  # a template's answers and wrong values together
MAX_LISTED = 1_000_000  # members of one file's lists, with the ranges written out

_CASES = re.compile(r"<([^<>|]*\|[^<>]*)>")
# A value's own <, | and > travel as surrogates, which no YAML file can hold, so that they never make a case.
_HIDE, _SHOW = str.maketrans("<|>", "\ud800\ud801\ud802"), str.maketrans("\ud800\ud801\ud802", "<|>")
_TRIES = 50  # draws in search of answers that all differ


def _range(value: Any) -> Any:
    found = re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", value) if isinstance(value, str) else None
    return range(int(found[1]), int(found[2]) + 1)[: 2**16] if found else value


def _written_out(lists: Any) -> Any:
    if not isinstance(lists, dict):
        return lists
    lists = {name: _range(members) for name, members in lists.items()}
    if sum(len(members) for members in lists.values() if isinstance(members, list | range)) > MAX_LISTED:
        raise ValueError(f"have more than {MAX_LISTED:,} members in all. Use narrower ranges.")
    return {name: list(members) if isinstance(members, range) else members for name, members in lists.items()}


Texts = Annotated[list[Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Whole = Annotated[StrictInt, Field(gt=-(10**18), lt=10**18)]
Members = Annotated[list[str | Whole | dict[str, str | Whole]], Field(min_length=1)]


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
    lists: Annotated[dict[str, Members], BeforeValidator(_written_out)] = {}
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
        if (parsed := self._parsed.get(difficulty)) is None:
            written = [*text.setup, *text.later, text.probe, text.answer, *text.wrong]
            parsed = self._parsed[difficulty] = self._parse(written, difficulty)
        told, asked = len(text.setup), len(text.setup) + len(text.later)
        for _ in range(_TRIES):
            filled = slots.render(parsed, draws, lambda value: str(value).translate(_HIDE))
            if (n := self._count(filled[: asked + 2], asked, difficulty)) + len(text.wrong) > MAX_VALUES:
                raise self.error(difficulty, f"has more than {MAX_VALUES} answers and wrong values", "Remove some.")
            texts = [[_in_case(part, case) for part in filled] for case in range(n)]
            values = [*(own[asked + 1] for own in texts), *texts[0][asked + 2 :]]
            twice = any(same_value(one, other) for at, one in enumerate(values) for other in values[:at])
            if not twice and len({tuple(own[:asked]) for own in texts}) == n:
                probe = f"{filled[asked].translate(_SHOW)} {self.instruction}".strip()
                return [
                    Case(own[:told], own[told:asked], probe, values[case], values[:case] + values[case + 1 :])
                    for case, own in enumerate(texts)
                ]
        if not twice:
            remedy = "Make the setup differ between them: otherwise nothing shows which answer is right."
            raise self.error(difficulty, "tells the same story in two cases", remedy)
        problem = f"gives one value twice, or a blank one ({', '.join(map(repr, values))[:500]})"
        raise self.error(difficulty, problem, "Give each case its own answer, from a list that is long enough.")

    @cached_property
    def _parsed(self) -> dict[Difficulty, slots.Template]:
        return {}

    def _parse(self, texts: Sequence[str], difficulty: Difficulty) -> slots.Template:
        problem = f"has more than {MAX_SLOTS} slots, or could give more than {MAX_CHARS:,} characters"
        too_long = self.error(difficulty, problem, "Shorten it, or its lists' members. A gap can add length.")
        if sum(map(len, texts)) > MAX_CHARS or sum(text.count("{") for text in texts) > MAX_SLOTS:
            raise too_long
        try:
            size = slots.longest(parsed := slots.parse(texts, self.lists))
        except slots.BadSlot as error:
            if error.name is not None:
                raise self.error(difficulty, str(error), suggest(error.name, self.lists)) from None
            remedy = "Close each brace, set a number ({a=2..9}) before using it, and name only fields that a list has."
            raise self.error(difficulty, f"has a slot that cannot be filled: {error}", remedy) from None
        if size + len(self.system) + len(self.instruction) > MAX_CHARS:
            raise too_long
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
    return re.sub(r" {2,}", " ", chosen).strip().translate(_SHOW)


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
