"""The two backends: which serves an arm, what it runs on, and what a request may set.

A field that is not listed here is refused, never ignored.
"""

import platform
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictFloat, StrictInt

from lhc_core._util.errors import LhcError
from lhc_core._util.files import UserModel
from lhc_core.models.local.platforms import obstacle
from lhc_core.models.local.spawn import ask_child
from lhc_core.study import Endpoint

# mlx-lm before 0.32.2 ignores --adapter-path, and with some mlx versions repeats one sample whatever the seed.
_MINIMUM = {"mlx-lm": "0.32.2", "mlx": "0.32", "transformers": "5.0", "torch": "2.6", "peft": "0.18"}
BFLOAT16_FLAGS = {"avx512_bf16", "amx_bf16"}

Share = Annotated[StrictFloat, Field(ge=0, le=1)]
Whole = Annotated[StrictInt, Field(ge=0)]
Stop = Annotated[str, Field(min_length=1)]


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
        if found := obstacle(backend):
            remedy = f"It has no build for {found}. Serve the model elsewhere, and give its base_url."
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


def native_bfloat16() -> bool:
    """Whether the CPU has bfloat16 instructions. Emulated, that type is several times slower than float32."""
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and not BFLOAT16_FLAGS.isdisjoint(cpuinfo.read_text().split())


class Extras(UserModel):
    """The `extra_body` fields that both backends honour."""

    top_k: Whole = 0
    min_p: Share = 0
    repetition_penalty: Annotated[StrictFloat, Field(gt=0)] = 1
    presence_penalty: StrictFloat = 0
    frequency_penalty: StrictFloat = 0
    stop: Stop | list[Stop] = []
    chat_template_kwargs: dict[str, Any] = {}


class MlxExtras(Extras):
    """mlx-lm's penalties look at the last 20 tokens unless told otherwise."""

    repetition_context_size: Whole = 20
    presence_context_size: Whole = 20
    frequency_context_size: Whole = 20


class Request(Extras):
    """A chat-completions request, with the server's defaults filled in."""

    model: str
    messages: list[dict[str, Any]] = Field(min_length=1)
    tools: list[dict[str, Any]] | None = None
    temperature: Annotated[StrictFloat, Field(ge=0)]
    top_p: Share
    max_tokens: Annotated[StrictInt, Field(ge=1)]
    seed: Annotated[Whole, Field(lt=2**63)] | None = None
    logprobs: bool = False
    top_logprobs: Annotated[Whole, Field(le=10)] = 0


class MlxRequest(Request, MlxExtras):
    pass
