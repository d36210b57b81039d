"""A model's and an adapter's files: finding them, downloading them, hashing them."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core._util.files import read_text
from lhc_core._util.hashing import digest, file_digest
from lhc_core._util.workspace import shown
from lhc_core.models.local.spawn import without_folders
from lhc_core.study import Endpoint

_SMALL_FILES = ["*config.json", "tokenizer*", "*tokens*.json", "vocab.*", "merges.txt", "*.model", "*.jinja"]
_WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]


@dataclass(frozen=True)
class Model:
    """A folder that holds a model's configuration and tokenizer. Its weights may not be downloaded yet."""

    name: str
    folder: Path
    commit: str | None  # None for the user's own folder

    def read(self, file: str) -> dict[str, Any]:
        return read_json(self.folder / file) if (self.folder / file).is_file() else {}

    def chat_template(self) -> str:
        """The source of the chat template, or of all of them where there are several."""
        if (file := self.folder / "chat_template.jinja").is_file():
            return read_text(file)
        if template := self.read("tokenizer_config.json").get("chat_template"):
            return str(template)
        remedy = "Use its instruction-tuned version, or add a chat_template.jinja to a copy of its folder."
        raise LhcError(f"{self.name} has no chat template", field="model", remedy=remedy)

    def fetch_weights(self) -> str:
        """Download the weights if need be, and return the revision: the hub's commit, or a hash of the files."""
        if self.commit and self._lacking():
            _download(self.name, self.commit, weights=True)
        if lacking := self._lacking():
            remedy = "Use a whole model, saved as safetensors. Serve a GGUF file with llama.cpp, and give its base_url."
            raise LhcError(f"{self.name} has no {lacking[0]}", field="model", remedy=remedy)
        return self.commit or hash_files({file for name in _SMALL_FILES + _WEIGHTS for file in self.folder.glob(name)})

    def _lacking(self) -> list[str]:
        if (self.folder / "model.safetensors").is_file():
            return []
        shards = set(self.read("model.safetensors.index.json").get("weight_map", {}).values()) or {"model.safetensors"}
        return sorted(shard for shard in shards if not (self.folder / shard).is_file())


def find_model(spec: Endpoint) -> Model:
    folder = Path(spec.model)
    if not folder.is_absolute():
        folder = _download(spec.model, spec.revision, weights=False)
        model = Model(spec.model, folder, folder.name)
    elif not folder.is_dir():
        remedy = "Give a model's folder, or its name on the Hugging Face Hub."
        raise LhcError(f"{shown(folder)} is not a folder", field="model", remedy=remedy)
    else:
        model = Model(folder.name, folder, None)
    if (folder / "adapter_config.json").is_file():
        remedy = "Give its base model here, and its folder as 'adapter'."
        raise LhcError(f"{model.name} holds an adapter", field="model", remedy=remedy)
    if not (folder / "config.json").is_file():
        remedy = "Give a model in the transformers or mlx-lm format."
        raise LhcError(f"{model.name} has no config.json", field="model", remedy=remedy)
    return model


@cache  # `main` is resolved once in a process, so that every trial gets the same commit
def _download(name: str, revision: str | None, *, weights: bool) -> Path:
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs | {"disable": True})

    patterns, bar = (_WEIGHTS, None) if weights else (_SMALL_FILES, Silent)
    try:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=bar)
        )
    except errors.RevisionNotFoundError:
        remedy = "Give a branch, a tag or a full commit hash."
        raise LhcError(f"{name} has no revision {revision!r}", field="revision", remedy=remedy) from None
    except Exception as error:  # the hub's client raises OSError, ValueError and its HTTP library's own errors
        cause = without_folders(re.split(r"\n|\. ", str(error).strip())[0])[:200]
        asked = f"its revision {revision!r}" if revision else "it"
        raise LhcError(
            f"{name!r} is not a folder, and {asked} could not be fetched from the Hugging Face Hub ({cause})",
            field="model",
            remedy="Check the name and the network. For a gated or private model, set HF_TOKEN.",
        ) from None


def read_json(file: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_text(file))
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise LhcError("is not a JSON object", file=shown(file), remedy="Save or download it again.")
    return value


def hash_files(files: set[Path]) -> str:
    stats = {file: file.stat() for file in files if file.is_file()}
    return digest({file.name: _file_hash(file, stat.st_size, stat.st_ctime_ns) for file, stat in stats.items()})


@cache  # weights take seconds to hash, and each trial asks again
def _file_hash(file: Path, size: int, changed: int) -> str:
    return file_digest(file)
