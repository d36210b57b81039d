"""From an arm's settings to what its server is started with, and what the run records of it."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import validate
from lhc_core.models.local import backends
from lhc_core.models.local.adapters import find_adapter
from lhc_core.models.local.backends import Extras, MlxExtras
from lhc_core.models.local.files import Model, find_model
from lhc_core.models.local.spawn import ask_child
from lhc_core.study import Endpoint

if TYPE_CHECKING:
    from lhc_core.store.run import Identity

BATCH_SIZE = 16
MAX_TOKENS = 2048
_DTYPES = {"float32": "float32", "fp32": "float32", "bfloat16": "bfloat16", "bf16": "bfloat16"}
_DTYPES |= {"float16": "float16", "fp16": "float16"}

# Architectures whose only state is each layer's keys and values, so that `child.attention` can batch them.
# The tests hold each one to transformers' own forward pass.
BATCHED_TYPES = (
    "llama",
    "mistral",
    "qwen2",
    "qwen3",
    "qwen3_moe",
    "gemma3_text",
    "phi3",
    "olmo2",
    "smollm3",
    "granite",
)


@dataclass(frozen=True)
class Launch:
    """What a server is started with. It holds paths, so it is never stored."""

    backend: str
    name: str
    folder: str
    adapter: str | None
    device: str
    dtype: str | None
    batch_size: int
    prompt_cache: bool
    window: int | None
    defaults: dict[str, Any]


def describe(spec: Endpoint, *, fetch: bool = True) -> "Identity":
    """What is to be recorded of an arm that we serve. `fetch` downloads its weights if need be."""
    return _prepare(spec, fetch=fetch)[1]


def launch_for(spec: Endpoint, recorded: "Identity | None") -> Launch:
    """Each trial loads the files anew, so a training run that overwrites them must not pass for the same arm."""
    launch, now = _prepare(spec)
    if changed := [key for key, value in now.items() if recorded and recorded.get(key, value) != value]:
        remedy = "Restore its files and repeat the call to resume, or run the new ones as another arm."
        raise LhcError(f"its {' and '.join(changed)} changed during the run", remedy=remedy)
    return launch


def cautions(spec: Endpoint) -> Iterator[str]:
    """What is probably not as the user meant it, though the model can be served."""
    backend = backends.choose(spec)
    if spec.adapter and (base := find_adapter(spec.adapter, backend).other_base(spec.model)):
        yield (
            f"its adapter was trained on {base}, and is applied to {Path(spec.model).name}. Unless those are the same "
            "weights under two names, its scores mean little: set `model` to the adapter's base."
        )
    if backend == "transformers" and backends.device(backend) == "cpu" and shutil.which("nvidia-smi"):
        yield (
            "torch cannot use this machine's NVIDIA GPU, so the model runs on the CPU. Update the driver, or install a "
            "build of torch for the CUDA version that `nvidia-smi` shows."
        )


def window(spec: Endpoint) -> int | None:
    """The most tokens that prompt and reply may come to."""
    backends.choose(spec)
    return _window(spec, _config(find_model(spec)))


def _prepare(spec: Endpoint, *, fetch: bool = True) -> tuple[Launch, "Identity"]:
    """Every setting is checked before the weights are downloaded."""
    backend = backends.choose(spec)
    adapter = find_adapter(spec.adapter, backend).hash() if spec.adapter else None
    model = find_model(spec)
    config = _config(model)
    _check_extra_body(spec, backend, model)
    device = backends.device(backend)
    quantisation, dtype = _precision(spec, backend, device, config)
    prompt_cache = backend == "mlx" or _batchable(config)
    launch = Launch(
        backend=backend,
        name=model.name,
        folder=str(model.folder),
        adapter=spec.adapter,
        device=device,
        dtype=dtype,
        batch_size=_batch_size(spec, backend, config),
        prompt_cache=prompt_cache,
        window=_window(spec, config),
        defaults=_defaults(model),
    )
    if adapter and backend == "transformers":
        backends.require("peft", backend)
    revision = model.commit if model.commit and not fetch else model.fetch_weights()
    if spec.revision and not model.commit and spec.revision != revision:
        remedy = f"Remove it, or pin these files by their hash: {revision}."
        raise LhcError(f"is not the hash of the folder {model.name}", field="revision", remedy=remedy)
    chosen = {**spec.model_dump(exclude_none=True), **spec.extra_body}
    return launch, {
        "model": model.name,
        "revision": revision,
        "quantisation": quantisation,
        "adapter": adapter,
        "backend": backend,
        "backend_version": backends.versions(backend),
        "provider": "local",
        "server": {
            "device": device,
            "dtype": dtype,
            "batch_size": launch.batch_size,
            "restart": spec.restart,
            "prompt_cache": prompt_cache,
            "context_window": launch.window,
            "defaults": {name: value for name, value in launch.defaults.items() if name not in chosen},
        },
    }


def _config(model: Model) -> dict[str, Any]:
    config = model.read("config.json")
    return (config.get("text_config") or {}) | config


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_type": rope.get("type"), **rope}


def _window(spec: Endpoint, config: dict[str, Any]) -> int | None:
    own = config.get("max_position_embeddings") or config.get("n_positions")
    if own and (rope := _rope(config))["rope_type"] == "yarn":
        own = max(own, int((rope.get("factor") or 1) * rope.get("original_max_position_embeddings", own)))
    if own and spec.context_window and spec.context_window > own:
        remedy = "Lower it or remove it. To extend the window, set the rope scaling in the model's config.json."
        raise LhcError(f"is more than the model's {own:,} tokens", field="context_window", remedy=remedy)
    return spec.context_window or own


def _batchable(config: dict[str, Any]) -> bool:
    # These two scale positions by the longest sequence present: a reply would depend on its batch-mates.
    return config.get("model_type") in BATCHED_TYPES and _rope(config)["rope_type"] not in ("dynamic", "longrope")


def _batch_size(spec: Endpoint, backend: str, config: dict[str, Any]) -> int:
    if backend == "mlx" and spec.send_seed:
        problem, remedy = "mlx-lm answers seeded requests one at a time", "Remove it, or set 'send_seed: false'."
    elif backend == "transformers" and not _batchable(config):
        problem, remedy = f"this {config.get('model_type')} model is served one request at a time", "Remove it."
    else:
        return spec.batch_size or BATCH_SIZE
    if spec.batch_size not in (None, 1):
        raise LhcError(f"would have no effect: {problem}", field="batch_size", remedy=remedy)
    return 1


def _precision(spec: Endpoint, backend: str, device: str, config: dict[str, Any]) -> tuple[str | None, str | None]:
    """The quantisation of the stored weights, and the type that the arithmetic is done in."""
    stored = config.get("dtype") or config.get("torch_dtype")
    packed = config.get("quantization") or config.get("quantization_config") or {}
    if backend == "mlx" or device == "cuda":
        dtype = stored if stored or backend == "mlx" else "float32"
    else:
        dtype = spec._cpu_dtype or ("bfloat16" if backends.native_bfloat16() and not packed else "float32")
    method = packed.get("quant_method") or packed.get("mode", "affine")
    bits = packed.get("bits") or (4 if packed.get("load_in_4bit") else 8 if packed.get("load_in_8bit") else None)
    if packed and backend == "transformers" and "quant_method" not in packed:
        raise LhcError("is quantised for mlx-lm", field="model", remedy="Use 'serve: mlx', or the original model.")
    parts = [f"{bits}bit" if bits else "", "" if method == "affine" else method]
    quantisation = "-".join(filter(None, parts)) if packed else None

    asked = (spec.quantisation or "").lower()
    if asked in _DTYPES and not packed and (backend == "transformers" or _DTYPES[asked] == stored):
        return None, _DTYPES[asked]
    if asked and asked.replace("-", "") != (quantisation or "none").replace("-", ""):
        raise LhcError(
            f"is {spec.quantisation!r}, but the model's weights are {quantisation or stored or 'not quantised'}",
            field="quantisation",
            remedy="Remove it, or name a model that was saved that way: the server does not quantise.",
        )
    return quantisation, dtype


def _defaults(model: Model) -> dict[str, Any]:
    """Sampling where the study sets none: the model's own advice, else its unmodified distribution."""
    advice = model.read("generation_config.json")
    defaults = {"temperature": 1.0, "top_p": 1.0, "top_k": 0, "min_p": 0.0}
    defaults |= {name: max(advice[name], 0) for name in defaults if advice.get(name) is not None}
    if advice.get("do_sample") is False:
        defaults["temperature"] = 0.0
    return defaults | {"max_tokens": MAX_TOKENS}


def _check_extra_body(spec: Endpoint, backend: str, model: Model) -> None:
    template = model.chat_template()
    try:
        extras = validate(MlxExtras if backend == "mlx" else Extras, spec.extra_body, None)
    except LhcError as error:
        problem = f"{error.problem} for the {backend} server"
        raise LhcError(problem, field=f"extra_body.{error.field}", remedy=error.remedy) from None
    for name in extras.chat_template_kwargs:
        if not re.search(rf"\b{re.escape(name)}\b", template):
            raise LhcError(
                f"would have no effect: the chat template of {model.name} does not read it",
                field=f"extra_body.chat_template_kwargs.{name}",
                remedy="Check its spelling, or remove it.",
            )


if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message


def count_tokens(spec: Endpoint, prompts: "list[list[Message]]") -> list[int]:
    """Each call starts a process, which keeps torch out of this one: pass all the prompts at once."""
    if not prompts:
        return []
    backends.choose(spec)
    model = find_model(spec)
    model.chat_template()
    variables = spec.extra_body.get("chat_template_kwargs") or {}
    return list(ask_child("count", {"folder": str(model.folder), "prompts": prompts, "variables": variables})["counts"])
