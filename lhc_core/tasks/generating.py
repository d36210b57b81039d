"""Fresh tasks from templates: which template comes next, and the task and twin that one draw of it gives."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictInt

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import UserModel, validate
from lhc_core._util.hashing import derive_seed
from lhc_core._util.workspace import StrPath, bundled, shown, user_path
from lhc_core.tasks.schema import Task
from lhc_core.tasks.slots import draws_from
from lhc_core.tasks.suite import Suite
from lhc_core.tasks.templates import SHIPPED, Case, Difficulty, Template, read_templates, shipped

MAX_GENERATED = 100_000
EVERY = "shipped"  # in `templates`, all of ours
_SPACING = 10  # filler messages before each revision that lies inside the gap


def _texts(value: Any) -> Any:
    values = value if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in values]


class Generated(UserModel):
    """`suite: {generate: N}` in a study."""

    generate: Annotated[StrictInt, Field(ge=1, le=MAX_GENERATED)]
    difficulty: Difficulty = "standard"
    seed: StrictInt | None = None  # by default, the study's
    templates: Annotated[list[str], BeforeValidator(_texts), Field(min_length=1)] | None = None

    def suite(self, base: Path, seed: int = 0) -> Suite:
        """The tasks, in the order in which they are dealt. Paths in `templates` start at `base`."""
        seed = seed if self.seed is None else self.seed
        order = _dealt(_chosen(self.templates or [EVERY], base), seed)
        tasks = [_task(order[n % len(order)], self.difficulty, seed, n // len(order)) for n in range(self.generate)]
        files = {task.id: order[n % len(order)].file for n, task in enumerate(tasks)}
        return Suite(Path(os.path.commonpath({file.absolute() for file in files.values()})), tasks, files)

    def own_templates(self) -> list[str]:
        return [given for given in self.templates or () if not _ours(given)]


def generate_tasks(
    n: int, seed: int = 0, difficulty: str = "standard", *, templates: StrPath | Iterable[StrPath] | None = None
) -> list[Task]:
    """`n` fresh tasks: those of `suite: {generate: n}` in a study. A larger `n` extends a smaller one.

    Every template is used once before any is used twice. `difficulty` is easy, standard or hard. `templates` lists
    names or categories of shipped templates, "shipped" for all of them, and files or folders of your own.

    >>> task = generate_tasks(128)[0]
    >>> task.twin().probe == task.probe and task.twin().answer != task.answer
    True
    """
    numbers = {"generate": n, "seed": seed}
    numbers = {key: value.item() if hasattr(value, "item") else value for key, value in numbers.items()}  # NumPy's
    given = {**numbers, "difficulty": difficulty, "templates": templates}
    return validate(Generated, given, "generate_tasks").suite(Path.cwd()).tasks


def _ours(name: str) -> list[Template]:
    return [template for template in shipped().values() if name in (EVERY, template.category, template.name)]


def _chosen(given: Sequence[str], base: Path) -> list[Template]:
    chosen: dict[str, Template] = {}
    for name in given:
        path = base / user_path(name)
        if not _ours(name) and not os.path.exists(path):  # noqa: PTH110 (Path's own raises on a name that is too long)
            known = [EVERY, *dict.fromkeys(template.category for template in shipped().values()), *shipped()]
            problem = f"{name!r} is not a shipped template or category, and there is no such file"
            raise LhcError(problem, field="templates", remedy=suggest(name, known))
        for template in _ours(name) or read_templates(path):
            other = chosen.setdefault(template.name, template)
            if other.written != template.written:
                where = SHIPPED if other.file.is_relative_to(bundled(SHIPPED)) else shown(other.file)
                problem = f"is also the name of a template in {where}"
                raise LhcError(problem, file=shown(template.file), field=template.name, remedy="Rename it.")
    return list(chosen.values())


def _dealt(templates: Iterable[Template], seed: int) -> list[Template]:
    """One round: shuffled, and from each category in turn, so that any first few are a fair sample."""
    piles = defaultdict(list)
    for template in sorted(templates, key=lambda template: derive_seed(seed, template.name)):
        piles[template.category].append(template)
    return [template for turn in zip_longest(*(piles[name] for name in sorted(piles))) for template in turn if template]


def _task(template: Template, difficulty: Difficulty, seed: int, round_: int) -> Task:
    """Round after round goes through a template's cases in turn, so each is the true one equally often."""
    id_ = f"{template.name}-{difficulty}-s{seed}-{round_ + 1}"
    cases = template.cases(difficulty, draws_from(id_))
    at = derive_seed(seed, template.name, difficulty) + round_
    own, other = cases[at % len(cases)], cases[(at + 1) % len(cases)]
    return Task.model_validate(
        {
            "id": id_,
            "category": template.category,
            "template": template.name,
            "difficulty": difficulty,
            "description": template.written.demands,
            "probe": [{"role": "user", "content": own.probe}],
            "gap_spacing": _SPACING if own.later else 0,
            "counterpart": _story(template, other),
            **_story(template, own),
        }
    )


def _story(template: Template, case: Case) -> dict[str, Any]:
    def told(texts: list[str]) -> list[dict[str, str]]:
        pairs = [(("user", text), ("assistant", "Noted.")) for text in texts]
        return [{"role": role, "content": text} for pair in pairs for role, text in pair]

    setup = [{"role": "system", "content": template.system}, *told(case.setup)]
    return {"setup": setup, "gap_messages": told(case.later), "answer": case.answer, "wrong_answers": case.wrong}
