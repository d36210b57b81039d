"""The two kinds of study, coherence and agent: their keys, and how they are read and recorded."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lhc_core._util import trust
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.workspace import StrPath, portable, root, shown, user_path
from lhc_core.study.endpoints import JUDGE, Amount, Baseline, Count, Endpoint
from lhc_core.study.judges import Function, JudgeSpec
from lhc_core.study.reach import uses_of
from lhc_core.tasks.gaps import FILLER, GAP_MODES, INTERFERENCE, UNSIZED
from lhc_core.tasks.generating import Generated

MAX_LEVEL = 200
MAX_TASKS = 10_000
MAX_GAP = 1_000_000  # tokens


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, range) else [value] if isinstance(value, str | dict) else value


def _plain_name(name: str) -> str:
    visible = re.sub("(?<=.)[\u200c\u200d](?=.)", "", name)  # joiners are part of Persian spelling, and of emoji
    if not name or name != name.strip() or not visible.isprintable():
        raise ValueError(f"{name!r} is not a usable name. Use printable text with no space at either end.")
    return name


Name = Annotated[str, AfterValidator(_plain_name)]


class Budget(UserModel):
    """Limits on the whole run, earlier calls included. Whichever is reached first stops it."""

    cost: Amount | None = None
    tokens: Count | None = None
    calls: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_number_is_a_cost(cls, value: Any) -> Any:
        return {"cost": value} if isinstance(value, int | float) else value


class BaseStudy(UserModel):
    name: Name | None = None
    trials: Annotated[Count, Field(le=10_000)] = 3
    seed: StrictInt = 0
    concurrency: Annotated[Count, Field(le=1000)] = 8
    scheduler: str | None = None
    budget: Budget | None = None

    _file: Path | None = PrivateAttr(None)
    _base: Path = PrivateAttr(default_factory=Path.cwd)
    _recorded: bool = PrivateAttr(False)  # whether any of it comes from a run

    @model_validator(mode="after")
    def _no_arm_is_the_judge(self) -> Self:
        if JUDGE in getattr(self, "arms", ()):
            raise ValueError(f"an arm cannot be named {JUDGE!r}. Give it another name.")
        return self

    @property
    def file(self) -> Path | None:
        """The file that this was read from, unless it was a dict."""
        return self._file

    @property
    def label(self) -> str:
        """The study, as an error names it."""
        return shown(self._file) if self._file else "study"

    def path(self, given: StrPath) -> Path:
        """A path from the study; relative ones start at its file."""
        return self._base / user_path(given)

    def folder(self, out: StrPath | None) -> Path:
        """`out`, or `results/` and the study's name."""
        if out:
            return user_path(out)
        if name := self.name or (self.file and self.file.stem):
            return root() / "results" / name.replace("/", "-")
        raise LhcError("is missing", field="name", remedy="Name the study, or pass out= with a folder for its results.")

    def located(self, spec: "E") -> "E":
        """`spec` with the absolute paths that a local server needs."""
        return locate(spec, self._base)

    def record(self) -> dict[str, Any]:
        """The study as a run stores it: no absolute path."""
        return portable(self.model_dump(mode="json", exclude_none=True))

    def error(self, error: LhcError) -> LhcError:
        """`error`, naming this study's file unless it names another."""
        return type(error)(error.problem, file=error.file or self.label, field=error.field, remedy=error.remedy)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Within this, every `LhcError` names the study's file."""
        try:
            yield
        except LhcError as error:
            raise self.error(error) from error.__cause__

    def uses(self) -> list[trust.Use]:
        return list(uses_of(self.model_dump(), self._base))

    @property
    def is_shared(self) -> bool:
        return self._recorded or trust.archive_of(self._base) is not None

    def vetted(self) -> Self:
        """Itself, unless it comes from a run or an archive and reaches for what the user has not allowed."""
        if self.is_shared:
            trust.require(self.uses(), "the run's study" if self._recorded else self.label, named=named_by_user)
        return self

    @classmethod
    def read(cls, source: "StrPath | Mapping[str, Any] | Self") -> Self:
        """A study from a YAML file or a dict."""
        return (source if isinstance(source, cls) else cls.unvetted(source)).vetted()

    @classmethod
    def unvetted(cls, source: Any) -> Self:
        if isinstance(source, Mapping):
            return validate(cls, plain(source), "study")
        if not isinstance(source, str | PathLike):
            raise LhcError(f"is a {type(source).__name__}", field="study", remedy="Give a YAML file's path, or a dict.")
        file = user_path(source).absolute()
        study = validate(cls, read_yaml(user_path(source)), shown(file))
        study._file, study._base = file, file.parent
        return study


E = TypeVar("E", bound=BaseModel)


def locate(spec: E, base: Path) -> E:
    """`spec` with its adapter, and its model if that is a folder, as absolute paths from `base`."""
    if not isinstance(spec, Endpoint) or not spec.serve:
        return spec
    model = base / user_path(spec.model)
    adapter = str((base / user_path(spec.adapter)).resolve()) if spec.adapter else None
    is_folder = model.is_dir() or spec.model.startswith((".", "/", "~"))
    return spec.model_copy(update={"model": str(model.resolve()) if is_folder else spec.model, "adapter": adapter})


def plain(value: Any) -> Any:
    """A dict written in Python as the YAML reader would have given it: paths as text, tuples and arrays as lists."""
    if hasattr(value, "tolist"):  # NumPy and pandas, scalars included
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    return fspath(value) if isinstance(value, PathLike) else value


def _arm(value: Any) -> Endpoint | Baseline:
    if isinstance(value, Endpoint | Baseline):
        return value
    if not isinstance(value, dict):
        raise ValueError("is not a mapping. Write {model: NAME, base_url: URL} or {model: NAME, serve: local}.")
    return Baseline.model_validate(value) if "baseline" in value else Endpoint.model_validate(value)


Texts = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
_Length = TypeAdapter(Annotated[Count, Field(le=MAX_GAP)])
_Lengths = TypeAdapter(Annotated[list[Annotated[StrictInt, Field(ge=0, le=MAX_GAP)]], Field(min_length=1)])


def _lengths(value: Any) -> int | list[int]:
    if not isinstance(value, list | range):
        return _Length.validate_python(value)
    lengths = sorted(_Lengths.validate_python(list(value)))
    if len(set(lengths)) < len(lengths):
        raise ValueError("lists a length twice. List each once; `trials` sets the repeats.")
    return lengths


def _suite(value: Any) -> Any:
    if isinstance(value, dict):
        return Generated.model_validate(value)
    if not isinstance(value, str | Generated | None):
        raise ValueError(f"{value!r} is not a suite. Write {{generate: 128}}, or name a folder or a data file.")
    return value


class Stopping(UserModel):
    """Stop at the first planned look that shows `candidate` to differ from `base`, or not to gain `gain`."""

    candidate: Name
    base: Name
    gain: Annotated[Amount, Field(gt=0)] = 0.1
    looks: Annotated[Count, Field(ge=2, le=20)] = 4
    metric: Literal["correctness", "score"] = "correctness"

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.candidate == self.base:
            raise ValueError("has one arm as both candidate and base. Name two.")
        if self.metric == "correctness" and self.gain >= 1:
            raise ValueError("gain is a share of the answers. Write 10 points as 0.1.")
        return self


class Study(BaseStudy):
    suite: Annotated[str | Generated | None, BeforeValidator(_suite)] = None  # the 48 fixed tasks, when not given
    checks: str | None = None
    tasks: Texts | None = None
    limit: Count | None = None
    gaps: Texts = list(GAP_MODES)
    gap_tokens: Annotated[int | list[int], BeforeValidator(_lengths)] = 6000
    filler: str | None = None
    replay: Texts | None = None
    arms: Annotated[dict[Name, Annotated[Endpoint | Baseline, BeforeValidator(_arm)]], Field(min_length=1)]
    judge: JudgeSpec = "rules"
    stopping: Stopping | None = None
    training: Texts | None = None  # the candidate's data, which only the report reads

    @model_validator(mode="before")
    @classmethod
    def _defaults_to_suit(cls, keys: Any) -> Any:
        """A study with lengths, filler or stopping is about one gap; and for stopping, tasks do more than trials."""
        if not isinstance(keys, dict):
            return keys
        if keys.get("filler") or keys.get("stopping") or isinstance(keys.get("gap_tokens"), list | range):
            keys = {"gaps": [FILLER if keys.get("filler") else "current"], **keys}
        return {"trials": 1, **keys} if keys.get("stopping") else keys

    @field_validator("stopping")
    @classmethod
    def _known_arms(cls, rule: Stopping | None, info: ValidationInfo) -> Stopping | None:
        for name in (rule.candidate, rule.base) if rule and "arms" in info.data else ():
            if name not in info.data["arms"]:
                raise ValueError(f"{name!r} is not an arm. {suggest(name, info.data['arms'])}")
        return rule

    @field_validator("gaps")
    @classmethod
    def _known_gaps(cls, gaps: list[str]) -> list[str]:
        for gap in gaps:
            if gap not in (known := (*GAP_MODES, INTERFERENCE, FILLER)):
                raise ValueError(f"{gap!r} is not a gap. {suggest(gap, known)}")
            if gaps.count(gap) > 1:
                raise ValueError(f"{gap!r} is listed twice. List each gap once; `trials` sets the repeats.")
        return gaps

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.replay and "gap_tokens" in self.model_fields_set:
            raise ValueError("gap_tokens has no effect with replay, which takes the gaps as they were. Remove it.")
        if self.filler and (self.replay or FILLER not in self.gaps):
            raise ValueError(f"filler is not used. List {FILLER!r} among the gaps, in a study without replay.")
        if FILLER in self.gaps and not (self.filler or self.replay):
            raise ValueError(f"the gap {FILLER!r} needs your text. Add 'filler: FILE'.")
        if isinstance(self.gap_tokens, list) and set(self.gaps) <= set(UNSIZED):
            raise ValueError("gap_tokens lists lengths, and none of the gaps has a length. Write 'gaps: [current]'.")
        return self

    def files(self) -> list[Path]:
        """What the study names beside its models: the suite, checks, filler, its scorer, and what it replays."""
        function = self.judge.function if isinstance(self.judge, Function) else None
        scorer = f"{function.partition(':')[0].replace('.', '/')}.py" if isinstance(function, str) else None
        suites = self.suite.own_templates() if isinstance(self.suite, Generated) else [self.suite]
        given = (*suites, self.checks, self.filler, scorer, *(self.replay or ()))
        named = [self.path(name) for name in given if name]
        return [path for path in named if path.exists()]

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in super().record().items() if not (self.replay and key == "gap_tokens")}


def _distinct(levels: list[int]) -> list[int]:
    if len(set(levels)) < len(levels):
        raise ValueError("lists a level twice. List each once; `trials` sets the repeats.")
    return sorted(levels)


Levels = Annotated[
    list[Annotated[StrictInt, Field(ge=0, le=MAX_LEVEL)]],
    BeforeValidator(_listed),
    Field(min_length=1),
    AfterValidator(_distinct),
]
Tasks = Annotated[Count, Field(le=MAX_TASKS)]
Times = Annotated[StrictInt, Field(ge=0)]
Chance = Annotated[Amount, Field(le=1)]


class Entry(UserModel):
    """One item of `environments`: a domain, domain/family, module:name, or a file of HORIZON task JSON."""

    name: str = Field(min_length=1)
    levels: Levels | None = None
    tasks_per_level: Tasks | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_enough(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Limits(UserModel):
    """For each episode."""

    steps: Count = 70
    tokens: Count | None = None
    seconds: Annotated[Amount, Field(gt=0)] | None = None
    result_chars: Annotated[Count, Field(ge=1000)] = 4000
    nudges: Times = 3
    restarts: Times = 2


class Disturbances(UserModel):
    """The chance that an episode meets one of each kind."""

    tool_failure: Chance = 0
    state_change: Chance = 0


class AgentArm(Endpoint):
    temperature: Amount | None = 0.7
    protocol: Literal["native", "text"] = "native"
    scaffold: Literal["react", "notes", "decompose", "restart"] = "react"
    agent: str | None = None
    theta: Amount | None = None

    @model_validator(mode="after")
    def _one_scaffold(self) -> Self:
        if self.agent and "scaffold" in self.model_fields_set:
            raise ValueError("has both scaffold and agent. Keep one: your own agent takes the scaffold's place.")
        if self.theta is not None and self.scaffold != "restart":
            raise ValueError("theta has an effect only with 'scaffold: restart'. Remove it.")
        return self


class AgentStudy(BaseStudy):
    environments: Annotated[list[Entry], BeforeValidator(_listed), Field(min_length=1)]
    levels: Levels = [0, 1, 2, 3, 4]
    tasks_per_level: Tasks = 12
    limits: Limits = Limits()
    disturbances: Disturbances = Disturbances()
    arms: Annotated[dict[Name, AgentArm], Field(min_length=1)]

    def record(self) -> dict[str, Any]:
        """Where the study gives no levels, each family has its own."""
        return {key: v for key, v in super().record().items() if key != "levels" or key in self.model_fields_set}


def study_files(*, root_only: bool = False) -> list[Path]:
    """The YAML files where a workspace keeps its studies: in its root, and in tasks/studies."""
    folders = [root()] if root_only else [root(), root() / "tasks/studies"]
    return [file for folder in folders for file in sorted(folder.glob("*.y*ml"))]


def named_by_user() -> Iterator[trust.Use]:
    """By the workspace's own studies."""
    for file in study_files():
        for kind in (Study, AgentStudy):
            with suppress(LhcError):  # any other YAML file may lie there
                if not (study := kind.unvetted(file)).is_shared:
                    yield from study.uses()
