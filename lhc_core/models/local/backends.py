"""Which backend serves an arm, whether it is installed, and what it runs on."""

import platform
import re
import sys
from functools import cache
from importlib import metadata

from lhc_core._util.errors import LhcError
from lhc_core.models.local.spawn import ask_child
from lhc_core.study import Endpoint

# mlx-lm before 0.32.2 ignores --adapter-path, and with some mlx versions repeats one sample whatever the seed.
_MINIMUM = {"mlx-lm": "0.32.2", "mlx": "0.32", "transformers": "5.0", "torch": "2.6", "peft": "0.18"}


def _apple_silicon() -> bool:
    return sys.platform == "darwin" and platform.machine() == "arm64"


def choose(spec: Endpoint) -> str:
    """`mlx` or `transformers`, once it is known to be installed."""
    backend = str(spec.serve)
    if backend == "local":
        backend = "mlx" if _apple_silicon() else "transformers"
    versions(backend)
    return backend


def versions(backend: str) -> str:
    """The versions of the packages that compute the reply."""
    packages = ("mlx-lm", "mlx") if backend == "mlx" else ("transformers", "torch")
    return ", ".join(f"{package} {require(package, backend)}" for package in packages)


def require(package: str, backend: str) -> str:
    """The installed version of a package that `backend` needs."""
    remedy = f"Install the '{backend}' extra: pip install 'lhc-workbench[{backend}]' (in a checkout, '.[{backend}]')."
    try:
        version = metadata.version(package)
    except metadata.PackageNotFoundError:
        raise LhcError(f"needs {package}, which is not installed", field="serve", remedy=remedy) from None
    if _release(version) < _release(_MINIMUM[package]):
        problem = f"needs {package} {_MINIMUM[package]} or later, and {version} is installed"
        raise LhcError(problem, field="serve", remedy=remedy)
    return version


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


@cache
def device(backend: str) -> str:
    """`cpu`, `metal` or `cuda`."""
    if backend == "mlx" and _apple_silicon():
        return "metal"
    if backend == "transformers" and (sys.platform == "darwin" or metadata.version("torch").endswith("+cpu")):
        return "cpu"
    return str(ask_child("device", {"backend": backend})["device"])
