"""Finds what a study names: a built-in environment, or the user's own environment or agent as `module:name`."""

import inspect
import os
import re
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.hashing import digest, file_digest
from lhc_core.agents.environment import Environment
from lhc_core.agents.environments import BUILT_IN, NAMED

_PATH = re.compile(r"(?<![\w.:/])(?:/[^/\s'\"]+)+/(?=[^/\s'\"])")


class Plugin(NamedTuple):
    """The name of a user's object. It is sent to workers in place of the object, which might not pickle."""

    name: str
    base: Path  # the study's folder, searched before the installed packages

    def load(self) -> Any:
        module, attribute = self._module(), self.name.partition(":")[2]
        if not hasattr(module, attribute):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise LhcError(f"{self.name!r} names nothing in its module", remedy=suggest(attribute, public))
        return getattr(module, attribute)

    def source_hash(self) -> str | None:
        """Of the module's own file, and not of what it imports. None for one without a file, such as a notebook."""
        file = getattr(self._module(), "__file__", None)
        return file_digest(Path(file))[:16] if file and Path(file).is_file() else None

    def _module(self) -> ModuleType:
        if not re.fullmatch(r"\w+(\.\w+)*:\w+", self.name):
            raise LhcError(f"{self.name!r} is not module:name", remedy="Write it like my_file:MyName, without .py.")
        if os.environ.get("LHC_UNTRUSTED"):
            problem = f"{self.name!r} names code to run, and comes from someone else's archive"
            raise LhcError(problem, remedy="If you trust it, repeat with --trust.")
        name = self.name.partition(":")[0]
        file = self.base.joinpath(*name.split(".")).with_suffix(".py")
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


def families(name: str, base: Path) -> tuple[type[Environment], ...]:
    """The families of `db`, `db/ledger`, or a `module:name` that holds a subclass of Environment or a list of them."""
    if ":" not in name:
        if name not in NAMED:
            remedy = f"{suggest(name, NAMED)} Or give module:name for your own, or a .json file of HORIZON tasks."
            raise LhcError(f"{name!r} is not an environment", remedy=remedy)
        return NAMED[name]
    found = Plugin(name, base).load()
    group = tuple(found) if isinstance(found, list | tuple) and found else (found,)
    for family in group:
        if not (isinstance(family, type) and issubclass(family, Environment)):
            raise LhcError(f"{name!r} is not an environment", remedy="Name a subclass of lhc_core.agents.Environment.")
        lacks = sorted(family.__abstractmethods__) + ([] if hasattr(family, "domain") else ["domain"])
        if lacks:
            raise LhcError(
                f"{family.__name__} lacks {', '.join(lacks)}", remedy="Define them: see docs/environments.md."
            )
        if not family.tools() or family.tools().keys() & {"finish", "note"}:
            remedy = "Mark at least one method with @tool, and name none finish or note, which the scaffolds use."
            raise LhcError(f"{family.__name__} has no tools, or one with a reserved name", remedy=remedy)
        if family.domain in BUILT_IN:
            remedy = "Give it a domain of its own, so that its results are not pooled with ours."
            raise LhcError(f"{family.__name__} takes the built-in domain {family.domain!r}", remedy=remedy)
    return group


def own_agent(name: str, base: Path) -> Any:
    agent = Plugin(name, base).load()
    if not inspect.iscoroutinefunction(agent):
        raise LhcError(f"{name!r} is not a coroutine function", remedy="Define it as `async def name(episode):`.")
    return agent
