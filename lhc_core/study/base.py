"""What coherence studies and agent studies share: their common keys, and how they are read and recorded."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, Field, PrivateAttr, StrictInt, model_validator

from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel, read_yaml, validate
from lhc_core._util.workspace import StrPath, portable, root, shown, user_path
from lhc_core.study.endpoints import Amount, Count, Endpoint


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

    @classmethod
    def read(cls, source: "StrPath | Mapping[str, Any] | Self") -> Self:
        """A study from a YAML file or a dict."""
        if isinstance(source, cls):
            return source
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
