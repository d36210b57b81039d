"""LoRA adapters in PEFT's format and in mlx-lm's: finding, checking and hashing one, and converting between the two."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.workspace import shown
from lhc_core.models.local.files import hash_files, read_json

Weights = dict[str, Any]  # arrays of torch or of mlx

_CONFIG = "adapter_config.json"
_FILES = {"transformers": ("adapter_model.safetensors", "adapter_model.bin"), "mlx": ("adapters.safetensors",)}
# How the names of a module's weights end: in PEFT's format, and in mlx-lm's, which holds their transposes.
_ENDINGS = {".lora_A.weight": ".lora_a", ".lora_B.weight": ".lora_b", ".lora_magnitude_vector": ".m"}
_PEFT_PREFIX = "base_model.model."
_PEFT_ONLY = ("rank_pattern", "alpha_pattern", "modules_to_save", "layer_replication", "target_parameters")
_CHANGES_THE_BASE = ("pissa", "olora", "corda", "loftq")  # values of init_lora_weights
_REPACKED = re.compile(r"([-_](unsloth|bnb|mlx|hf|awq|gptq|int\d|\dbit|bf16|fp\d+))+$")


@dataclass(frozen=True)
class Adapter:
    weights: Path
    native_to: str  # the backend whose format it is in
    settings: dict[str, Any]

    def hash(self) -> str:
        """Of the two files that are loaded. Checkpoints and notes beside them do not count."""
        return hash_files({self.weights, self.weights.with_name(_CONFIG)})

    def other_base(self, model: str) -> str | None:
        """The model that it says it was trained on, unless that is `model` or a quantised copy of it."""
        said = str(self.settings.get("base_model_name_or_path") or self.settings.get("model") or model)
        trained, served = (_model_name(name) for name in (said, model))
        return None if _REPACKED.sub("", trained.lower()) == _REPACKED.sub("", served.lower()) else trained


def _model_name(name: str) -> str:
    """The last part of a name on the Hub, of a folder, or of a folder in the Hub's cache."""
    return re.split(r"[/\\]|--", re.sub(r"/snapshots/\w+$", "", name.rstrip("/\\")))[-1]


def find_adapter(place: str, backend: str) -> Adapter:
    """The adapter in a folder, once it is known that `backend` can apply it. Its own format is preferred."""
    folder = Path(place)
    formats = sorted(_FILES, key=lambda kind: kind != backend)
    found = [(folder / name, kind) for kind in formats for name in _FILES[kind] if (folder / name).is_file()]
    if not found or not (folder / _CONFIG).is_file():
        raise LhcError(
            f"{shown(folder)} {'holds no adapter' if folder.exists() else 'does not exist'}",
            field="adapter",
            remedy=f"Give the folder that holds {_CONFIG} and {_FILES[backend][0]}.",
        )
    adapter = Adapter(*found[0], settings := read_json(folder / _CONFIG))
    is_peft = adapter.native_to == "transformers"
    if is_peft and (settings.get("peft_type") != "LORA" or settings.get("alora_invocation_tokens")):
        remedy = "Merge it into the model, or serve it yourself and give base_url."
        raise LhcError(f"{shown(folder)} is not a plain LoRA or DoRA adapter", field="adapter", remedy=remedy)
    obstacles = {
        **{key: settings.get(key) for key in _PEFT_ONLY},
        "init_lora_weights": str(settings.get("init_lora_weights")).lower().startswith(_CHANGES_THE_BASE),
        "fine_tune_type: full": settings.get("fine_tune_type") == "full",
        "a .bin file": adapter.weights.suffix == ".bin",
    }
    for obstacle in filter(obstacles.get, obstacles if adapter.native_to != backend else ()):
        raise _unconvertible(adapter, obstacle)
    return adapter


def _unconvertible(adapter: Adapter, obstacle: str) -> LhcError:
    return LhcError(
        f"{shown(adapter.weights.parent)} uses {obstacle}, which only the {adapter.native_to} backend can load",
        field="adapter",
        remedy=f"Use 'serve: {adapter.native_to}' for this arm and its base, or merge the adapter into the model.",
    )


@contextmanager
def in_format(
    place: str, backend: str, load: Callable[[str], Any], save: Callable[[Weights, str], None]
) -> Iterator[str]:
    """A folder with the adapter in `backend`'s format. `load` and `save` are that backend's, for safetensors."""
    adapter = find_adapter(place, backend)
    if adapter.native_to == backend:
        yield place
        return
    settings, weights = (_for_mlx if backend == "mlx" else _for_peft)(adapter, load(str(adapter.weights)))
    with TemporaryDirectory(prefix="lhc-adapter-") as folder:
        Path(folder, _CONFIG).write_text(json.dumps(settings))
        save(weights, str(Path(folder, _FILES[backend][0])))
        yield folder


def _for_mlx(adapter: Adapter, weights: Weights) -> tuple[dict[str, Any], Weights]:
    modules, renamed = _renamed(adapter, {k.removeprefix(_PEFT_PREFIX): v for k, v in weights.items()}, _ENDINGS)
    peft, rank = adapter.settings, adapter.settings.get("r", 8)
    scale = peft.get("lora_alpha", 8) / (math.sqrt(rank) if peft.get("use_rslora") else rank)
    lora = {"rank": rank, "scale": scale, "dropout": 0.0, "keys": modules}
    kind = "dora" if peft.get("use_dora") else "lora"
    return {"fine_tune_type": kind, "num_layers": 0, "lora_parameters": lora}, renamed


def _for_peft(adapter: Adapter, weights: Weights) -> tuple[dict[str, Any], Weights]:
    modules, renamed = _renamed(adapter, weights, {mlx: peft for peft, mlx in _ENDINGS.items()})
    lora = adapter.settings["lora_parameters"]
    settings = {"peft_type": "LORA", "r": lora["rank"], "lora_alpha": lora["scale"] * lora["rank"]}
    settings |= {"target_modules": modules, "use_dora": adapter.settings.get("fine_tune_type") == "dora"}
    return settings, {_PEFT_PREFIX + name: value.contiguous() for name, value in renamed.items()}


def _renamed(adapter: Adapter, weights: Weights, endings: dict[str, str]) -> tuple[list[str], Weights]:
    """The adapted modules by their full names, and their weights as the other format has them."""
    modules, renamed = set(), {}
    for name, value in weights.items():
        ending = next(filter(name.endswith, endings), None)
        if ending is None or value.ndim > 2 or "embed" in name:
            raise _unconvertible(adapter, f"the weight {name}")
        modules.add(module := name.removesuffix(ending))
        renamed[module + endings[ending]] = value.T if value.ndim == 2 else value
    return sorted(modules), renamed
