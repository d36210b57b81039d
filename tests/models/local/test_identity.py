import json
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import huggingface_hub
import pytest

from lhc_core._util.errors import LhcError
from lhc_core.models import local
from lhc_core.models.local import backends
from lhc_core.study import Endpoint
from tests.support.tiny_models import ADAPTERS, mlx_adapter, peft_adapter, tiny_model


def describe(model, serve="transformers", **settings):
    return local.describe(Endpoint(model=model, serve=serve, **settings))


def test_identity_names_the_files_by_hash_and_holds_no_path(model, backend, tmp_path):
    identity = describe(model, backend, adapter=ADAPTERS[backend](tmp_path / "lora"), restart="never")
    assert (identity["model"], identity["backend"], identity["provider"]) == ("tiny", backend, "local")
    assert (identity["server"]["restart"], identity["server"]["dtype"]) == ("never", "float32")
    assert len(identity["revision"]) == len(identity["adapter"]) == 64
    assert metadata.version("mlx-lm" if backend == "mlx" else "torch") in identity["backend_version"]
    assert "/" not in json.dumps(identity)


def test_revision_follows_weights_and_template_but_not_the_place(model, tmp_path):
    revision = describe(model)["revision"]
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / "notes.txt").write_text("trained on Tuesday")
    assert describe(str(copy), revision=revision)["revision"] == revision
    assert describe(tiny_model(copy, seed=1))["revision"] != revision
    assert describe(tiny_model(copy, template="{{ messages }}"))["revision"] != revision


def test_adapter_hash_follows_the_weights_but_not_checkpoints(model, tmp_path):
    first = describe(model, "mlx", adapter=mlx_adapter(tmp_path / "lora"))["adapter"]
    (tmp_path / "lora" / "0000100_adapters.safetensors").write_text("a checkpoint")
    assert describe(model, "mlx", adapter=str(tmp_path / "lora"))["adapter"] == first
    assert describe(model, "mlx", adapter=mlx_adapter(tmp_path / "lora", scale=2))["adapter"] != first


def test_only_the_defaults_in_force_are_recorded(tmp_path):
    model = tiny_model(tmp_path / "m")
    plain = {"temperature": 1, "top_p": 1, "top_k": 0, "min_p": 0, "max_tokens": 2048}
    assert describe(model)["server"]["defaults"] == plain
    (tmp_path / "m" / "generation_config.json").write_text('{"temperature": 0.6, "top_p": 0.95, "top_k": 20}')
    chosen = describe(model, top_p=0.5, max_tokens=9, extra_body={"min_p": 0.1})
    assert chosen["server"]["defaults"] == {"temperature": 0.6, "top_k": 20}
    (tmp_path / "m" / "generation_config.json").write_text('{"temperature": 0.6, "do_sample": false}')
    assert describe(model)["server"]["defaults"]["temperature"] == 0


@pytest.mark.parametrize(
    ("settings", "config", "message"),
    [
        ({"revision": "main"}, {}, "revision: is not the hash"),
        ({"quantisation": "4bit"}, {}, "quantisation: is '4bit', but the model's weights are float32"),
        ({"serve": "mlx", "quantisation": "bf16"}, {}, "quantisation: is 'bf16'"),
        ({}, {"quantization": {"bits": 4}}, "quantised for mlx-lm"),
        ({"context_window": 20000}, {}, "context_window: is more than the model's 16,384"),
        ({"serve": "mlx", "batch_size": 4}, {}, "batch_size: would have no effect.*send_seed"),
        ({"batch_size": 4}, {"model_type": "mamba"}, "batch_size: would have no effect"),
        ({"batch_size": 4}, {"rope_scaling": {"type": "dynamic"}}, "batch_size: would have no effect"),
        ({"extra_body": {"topk": 3}}, {}, "extra_body.topk: .*Did you mean 'top_k'"),
        ({"extra_body": {"top_k": True}}, {}, "extra_body.top_k"),
        ({"serve": "mlx", "extra_body": {"adapters": "x"}}, {}, "extra_body.adapters"),
        ({"serve": "mlx", "extra_body": {"response_format": {}}}, {}, "extra_body.response_format"),
        ({"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}, {}, "enable_thinking: would have no"),
        ({}, {"template": None}, "has no chat template"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(tmp_path, settings, config, message):
    with pytest.raises(LhcError, match=message):
        describe(tiny_model(tmp_path / "m", **config), **settings)


def test_precision_and_batch_size_are_recorded(model, tmp_path):
    assert describe(model, quantisation="bf16")["server"]["dtype"] == "bfloat16"
    assert describe(model, "mlx", batch_size=4, send_seed=False)["server"]["batch_size"] == 4
    packed = tiny_model(tmp_path / "q", quantization={"bits": 4, "group_size": 64})
    assert describe(packed, "mlx")["quantisation"] == describe(packed, "mlx", quantisation="4-bit")["quantisation"]
    assert describe(packed, "mlx")["quantisation"] == "4bit"


def test_window(model, tmp_path):
    yarn = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 8192}
    assert local.window(Endpoint(model=model, serve="local")) == 16384
    assert local.window(Endpoint(model=model, serve="local", context_window=99)) == 99
    assert local.window(Endpoint(model=tiny_model(tmp_path / "y", rope_scaling=yarn), serve="local")) == 32768


def test_wrong_folders_are_named_without_their_place(model, tmp_path):
    bare = Path(tiny_model(tmp_path / "bare"))
    (bare / "model.safetensors").unlink()
    lora = peft_adapter(tmp_path / "lora")
    cases = {
        "model: absent is not a folder": {"model": str(tmp_path / "absent")},
        "model: bare has no model.safetensors": {"model": str(bare)},
        "model: lora holds an adapter": {"model": lora},
        "adapter: absent does not exist": {"model": model, "adapter": str(tmp_path / "absent")},
        "adapter: bare holds no adapter": {"model": model, "adapter": str(bare)},
    }
    for message, settings in cases.items():
        with pytest.raises(LhcError, match=message) as refusal:
            describe(**settings)
        assert str(tmp_path) not in str(refusal.value)


def test_hub_model_is_pinned_and_its_weights_wait_until_needed(model, tmp_path, monkeypatch):
    snapshot, asked = tmp_path / ("c0" * 20), []

    def download(name, *, revision, allow_patterns, **options):
        if name != "lab/tiny":
            raise OSError("404 Not Found")
        asked.append(revision)
        snapshot.mkdir(exist_ok=True)
        for file in {file for pattern in allow_patterns for file in Path(model).glob(pattern)}:
            shutil.copy(file, snapshot)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    spec = Endpoint(model="lab/tiny", serve="local", revision="v2")
    assert local.window(spec) == 16384
    assert not (snapshot / "model.safetensors").exists()
    assert local.describe(spec)["revision"] == snapshot.name
    assert asked == ["v2", snapshot.name]
    with pytest.raises(LhcError, match=r"model: 'lab/tinny' is not a folder.*404"):
        describe("lab/tinny")


def test_missing_and_old_packages_say_what_to_install(model, monkeypatch):
    def version(package):
        if package != "mlx-lm":
            raise metadata.PackageNotFoundError
        return "0.31.3"

    monkeypatch.setattr(metadata, "version", version)
    with pytest.raises(LhcError, match=r"not installed.*lhc-workbench\[transformers\]"):
        describe(model)
    with pytest.raises(LhcError, match=r"mlx-lm 0.32.2 or later, and 0.31.3.*lhc-workbench\[mlx\]"):
        describe(model, "mlx")


@pytest.mark.parametrize(
    ("system", "machine", "chosen"),
    [("darwin", "arm64", "mlx"), ("darwin", "x86_64", "transformers"), ("linux", "aarch64", "transformers")],
)
def test_local_means_mlx_only_on_apple_silicon(monkeypatch, system, machine, chosen):
    monkeypatch.setattr(backends.sys, "platform", system)
    monkeypatch.setattr(backends.platform, "machine", lambda: machine)
    assert backends.choose(Endpoint(model="m", serve="local")) == chosen


@pytest.mark.slow
def test_counting_uses_the_template_and_keeps_torch_out_of_the_caller(model):
    script = """
import sys
from lhc_core.models import local
from lhc_core.study import Endpoint
spec = Endpoint(model=sys.argv[1], serve="transformers", extra_body={"chat_template_kwargs": {"terse": True}})
local.describe(spec)
print(local.count_tokens(spec, [[{"role": "user", "content": "x" * n}] for n in (1, 500)]))
print({"torch", "transformers", "mlx"} & set(sys.modules))
"""
    output = subprocess.run([sys.executable, "-c", script, model], capture_output=True, text=True, check=True).stdout
    frame = 3 + len("user\n\nassistant\nIn short: ")
    assert output.splitlines() == [str([frame + 1, frame + 500]), "set()"]


@pytest.mark.slow
def test_counting_reports_roles_that_the_template_rejects(model):
    with pytest.raises(LhcError, match="roles user, user: Roles must alternate"):
        local.count_tokens(Endpoint(model=model, serve="local"), [[{"role": "user", "content": "a"}] * 2])
