"""A decision plan: roles, gates and an ordered decision table. It is data, and no part of it is ever run."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictBool,
    StrictFloat,
    StrictInt,
    field_validator,
    model_validator,
)

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.hashing import digest
from lhc_core._util.workspace import StrPath, user_path
from lhc_core.study.studies import Name, plain

UNDECIDED = "undecided"
EACH_GAP, MAIN_GAP = "each", "main"
DEFAULT_PLAN = "accuracy"
TOLERANCE = 1e-9  # far below any real difference of means, and far above their rounding error

_PAIR = ({"of", "minus", "gap"}, {"category", "metric"})
MEASURES: dict[str, tuple[set[str], set[str]]] = {  # the keys that each needs, and those it may have
    "difference": _PAIR,
    "interval_low": _PAIR,
    "interval_high": _PAIR,
    "unresolved_band": _PAIR,
    "judge_checked": _PAIR,
    "rank_shift": ({"gap"}, {"category", "metric"}),
    "arm_over_gap_squares": (set(), {"category", "metric"}),
    "rejudge_shift": (set(), {"sample"}),
    "label_disagreement": (set(), set()),
}
_SIGNS = {"at_least": ">=", "above": ">", "at_most": "<=", "below": "<"}

Names = Annotated[list[Name], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Gate(UserModel):
    measure: str
    of: Name | None = None
    minus: Names = []
    gap: Names = []
    category: Name | None = None
    metric: Literal["score", "correctness", "meta_awareness"] = "score"
    sample: Annotated[StrictFloat, Field(gt=0, le=1)] = 0.1
    at_least: StrictFloat | None = None
    above: StrictFloat | None = None
    at_most: StrictFloat | None = None
    below: StrictFloat | None = None
    description: str = ""

    @field_validator("measure")
    @classmethod
    def _known(cls, measure: str) -> str:
        if measure not in MEASURES:
            raise ValueError(f"{measure!r} is not a measure. {suggest(measure, MEASURES)}")
        return measure

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs, may = MEASURES[self.measure]
        if sum(getattr(self, key) is not None for key in _SIGNS) != 1:
            raise ValueError(f"needs exactly one threshold. Give one of {', '.join(_SIGNS)}.")
        if absent := sorted(key for key in needs if not getattr(self, key)):
            raise ValueError(f"{self.measure} needs {' and '.join(absent)}. Add it.")
        if idle := sorted(self.model_fields_set - needs - may - {"measure", "description", *_SIGNS}):
            raise ValueError(f"{idle[0]} has no effect on {self.measure}. Remove it.")
        if self.of in self.minus:
            raise ValueError(f"subtracts {self.of!r} from itself. Name two roles.")
        if self.measure == "rank_shift" and (len(set(self.gap)) != 2 or EACH_GAP in self.gap):
            raise ValueError("rank_shift compares two gaps. Write it like 'gap: [neutral, current]'.")
        if EACH_GAP in self.gap and len(self.gap) > 1:
            raise ValueError(f"lists {EACH_GAP!r} among gaps. Write 'gap: {EACH_GAP}' alone.")
        return self

    @property
    def threshold(self) -> tuple[str, float]:
        return next((key, getattr(self, key)) for key in _SIGNS if getattr(self, key) is not None)

    @property
    def rule(self) -> str:
        key, limit = self.threshold
        return f"{_SIGNS[key]} {limit:g}"

    def level(self, gaps: int) -> float:
        """Of its intervals. A gate that any one gap can fail by chance shares the 5% among them (Bonferroni)."""
        lower = self.threshold[0] in ("at_least", "above")
        return 1 - 0.05 / (gaps if self.measure == ("interval_high" if lower else "interval_low") else 1)

    def slack(self, value: Any) -> Any:
        """How far a value (or an array of them) lies on the passing side of the threshold."""
        key, limit = self.threshold
        return value - limit if key in ("at_least", "above") else limit - value

    def passes(self, value: Any) -> Any:
        """A value at the threshold, to within rounding, passes at_least and at_most, and fails above and below."""
        inclusive = self.threshold[0] in ("at_least", "at_most")
        return self.slack(value) >= -TOLERANCE if inclusive else self.slack(value) > TOLERANCE


class Row(UserModel):
    """It matches when one of `any_fail` fails and all of `all_pass` pass. With neither, it always matches."""

    any_fail: Names = []
    all_pass: Names = []
    action: Name
    because: str = ""

    @field_validator("action")
    @classmethod
    def _not_reserved(cls, action: str) -> str:
        if action == UNDECIDED:
            raise ValueError(f"{UNDECIDED!r} is kept for verdicts that lack an input. Name the action otherwise.")
        return action


class Plan(UserModel):
    format_version: Literal[1] = 1
    name: Name | None = None
    description: str = ""
    roles: Annotated[dict[Name, Name], Field(min_length=1)]
    interval: Literal["default", "t", "percentile"] = "default"
    seed: Annotated[StrictInt, Field(ge=0)] = 0
    corrected: StrictBool = False  # whether its gates read the differences as corrected by labels
    gates: Annotated[dict[Name, Gate], Field(min_length=1, max_length=30)]
    decision: Annotated[list[Row], Field(min_length=1)]

    _file: Path | None = PrivateAttr(None)
    _label: str = PrivateAttr("plan")

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def label(self) -> str:
        return workspace.shown(self._file) if self._file else self._label

    def labelled(self, label: str) -> Self:
        self._label = label
        return self

    @property
    def content(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def metric(self) -> str:
        """That of the first gate that compares two roles."""
        return next((gate.metric for gate in self.gates.values() if gate.of), "score")

    @property
    def hash(self) -> str:
        """Of the content, so comments and layout do not change it."""
        return digest(self.content)

    def cast(self, *changes: Mapping[str, str] | None) -> dict[str, str]:
        """The arm in each role, after these changes to the plan's own."""
        roles = dict(self.roles)
        for change in filter(None, changes):
            if not isinstance(change, Mapping):
                raise LhcError("is not a mapping", field="roles", remedy='Write it like {"candidate": "my-arm"}.')
            for role, arm in change.items():
                if role not in roles:
                    raise LhcError(f"has no role {role!r}", file=self.label, field="roles", remedy=suggest(role, roles))
                roles[role] = arm
        arms = list(roles.values())
        if twice := [arm for arm in arms if arms.count(arm) > 1]:
            problem = f"{twice[0]!r} has more than one role"
            raise LhcError(problem, file=self.label, field="roles", remedy="Give each role its own arm.")
        return roles


PlanSource = StrPath | Mapping[str, Any] | Plan


def read_plan(source: PlanSource) -> Plan:
    """A plan from a YAML file, a mapping, or the name of one in tasks/plans (accuracy, two-arm, thirteen-gates)."""
    if isinstance(source, Plan):
        return source
    if isinstance(source, Mapping):
        plan = validate(Plan, plain(source), "plan")
    else:
        file = _find(source)
        try:
            data = read_yaml(file)
        except LhcError as error:
            raise LhcError(error.problem, file=workspace.shown(file), field=error.field, remedy=error.remedy) from None
        plan = validate(Plan, data, workspace.shown(file))
        plan._file = file
    _check_references(plan)
    return plan


def _find(source: StrPath) -> Path:
    if not isinstance(source, str | Path):
        raise LhcError(f"is a {type(source).__name__}", field="plan", remedy="Give a YAML file's path, or a dict.")
    given, named = user_path(source), f"tasks/plans/{source}.yaml"
    shipped = workspace.bundled("tasks/plans")
    places = (given, workspace.root() / given, workspace.root() / named, workspace.bundled(named))
    for place in (*places, *([shipped / given.name] if given.parent == Path("tasks/plans") else ())):
        if place.is_file():
            return place.absolute()
    names = sorted(path.stem for path in shipped.glob("*.yaml"))
    remedy = f"Check the path, or name a shipped plan. {suggest(given.stem, names)}"
    raise LhcError("is not a file", file=workspace.shown(given), field="plan", remedy=remedy)


def _check_references(plan: Plan) -> None:
    def known(names: list[str], among: Mapping[str, Any], noun: str, field: str) -> None:
        for name in names:
            if name not in among:
                raise LhcError(f"{name!r} is not a {noun}", file=plan.label, field=field, remedy=suggest(name, among))

    plan.cast()
    for name, gate in plan.gates.items():
        if gate.measure == "judge_checked" and not plan.corrected:
            problem = "judge_checked vouches for corrected differences, and this plan reads the judge's own"
            raise LhcError(problem, file=plan.label, field=f"gates.{name}", remedy="Add 'corrected: true' to the plan.")
        known([gate.of] if gate.of else [], plan.roles, "role", f"gates.{name}.of")
        known(gate.minus, plan.roles, "role", f"gates.{name}.minus")
    for number, row in enumerate(plan.decision):
        known(row.any_fail, plan.gates, "gate", f"decision[{number}].any_fail")
        known(row.all_pass, plan.gates, "gate", f"decision[{number}].all_pass")
        conditional, last = bool(row.any_fail or row.all_pass), number == len(plan.decision) - 1
        if conditional == last:
            raise LhcError(
                "has a condition, so no row may match" if last else "always matches, so no later row can",
                file=plan.label,
                field=f"decision[{number}]",
                remedy="Give every row any_fail or all_pass, except the last, which has only its action.",
            )


Passed = Mapping[str, bool | None]  # None: not evaluated


def possible_rows(rows: Sequence[Row], passed: Passed) -> list[Row]:
    """The rows that could be the first to match, however the unknown gates came out."""
    return [rows[number] for number in sorted(set(_first_matches(rows, passed, 0)))]


def _first_matches(rows: Sequence[Row], passed: Passed, number: int) -> Iterator[int]:
    row = rows[number]
    watched, required = ([passed[gate] for gate in gates] for gates in (row.any_fail, row.all_pass))
    if False in required or (watched and all(watched)):
        yield from _first_matches(rows, passed, number + 1)  # the last row has no condition, so this ends
    elif all(required) and (not watched or False in watched):
        yield number
    else:  # Try both outcomes of one gate, which then holds for the later rows too.
        gate = next(gate for gate in (*row.all_pass, *row.any_fail) if passed[gate] is None)
        for outcome in (True, False):
            yield from _first_matches(rows, {**passed, gate: outcome}, number)
