"""The user's own code, named as `module:name`."""

import re
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from lhc_core._util import trust
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.hashing import digest, file_digest

_PATH = re.compile(r"(?<![\w.:/])(?:/[^/\s'\"]+)+/(?=[^/\s'\"])")


class Plugin(NamedTuple):
    """The name of a user's object. It is sent to workers in place of the object, which might not pickle."""

    name: str
    base: Path  # the study's folder, searched before the installed packages

    @property
    def file(self) -> Path:
        return self.base / f"{self.name.partition(':')[0].replace('.', '/')}.py"

    @property
    def use(self) -> trust.Use:
        return trust.Use(f"run the code {self.name!r}", self.file)

    def load(self) -> Any:
        module, attribute = self.module(), self.name.partition(":")[2]
        if not hasattr(module, attribute):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise LhcError(f"{self.name!r} names nothing in its module", remedy=suggest(attribute, public))
        return getattr(module, attribute)

    def source_hash(self) -> str | None:
        """Of the module's own file, and not of what it imports. None for one without a file, such as a notebook."""
        file = getattr(self.module(), "__file__", None)
        return file_digest(Path(file))[:16] if file and Path(file).is_file() else None

    def module(self) -> ModuleType:
        if not re.fullmatch(r"\w+(\.\w+)*:\w+", self.name):
            raise LhcError(f"{self.name!r} is not module:name", remedy="Write it like my_file:MyName, without .py.")
        if trust.archive_of(self.base):
            trust.require([self.use], "the archive")
        name, file = self.name.partition(":")[0], self.file
        sys.path.insert(0, str(self.base))
        try:
            return _run_file(file) if file.is_file() else import_module(name)
        except Exception as error:
            remedy = f"Put {name.replace('.', '/')}.py beside the study or install it, and check that it imports."
            raise LhcError(f"{self.name!r} cannot be imported ({describe(error)})", remedy=remedy) from None
        finally:
            sys.path.remove(str(self.base))


def _run_file(file: Path) -> ModuleType:
    """A module is known by its text, so that a kernel sees an edit, and the recorded hash is of the code that ran."""
    name = f"_lhc_plugin_{digest([str(file), file_digest(file)])[:16]}"
    if name not in sys.modules:
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def describe(error: BaseException) -> str:
    """An exception and where it arose, with no absolute path."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    where = f", at {Path(frames[-1].filename).name} line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}: {_PATH.sub('', str(error))[:400]}{where}"
