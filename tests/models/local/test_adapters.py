"""Either adapter format on either backend."""

import asyncio
import json
from pathlib import Path

import peft
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core.models import local
from lhc_core.runner.preflight import check_model
from lhc_core.study import Endpoint
from tests.support.tiny_models import mlx_adapter, peft_adapter

QUESTION = [{"role": "user", "content": "Which valve is open?"}]


def edit(adapter, **changes):
    file = Path(adapter, "adapter_config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    return adapter


def served_logprobs(model, backend, adapter):
    """The ten likeliest first tokens' log-probabilities, highest first."""

    async def ask():
        async with local.serve(Endpoint(model=model, serve=backend, adapter=adapter), name="a") as server:
            settings = {"temperature": 0, "max_tokens": 1, "logprobs": True, "top_logprobs": 10}
            return await server.client.complete(QUESTION, overrides=settings)

    top = asyncio.run(ask()).logprobs["content"][0]["top_logprobs"]
    return sorted((token["logprob"] for token in top), reverse=True)


def own_logprobs(model, network):
    prompt = AutoTokenizer.from_pretrained(model).apply_chat_template(
        QUESTION, add_generation_prompt=True, return_tensors="pt"
    )
    return network(prompt["input_ids"]).logits[0, -1].log_softmax(-1).topk(10).values.tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "lora",
    [
        {"target_modules": "all-linear", "use_rslora": True, "layers": None},
        {"target_modules": ["q_proj", "v_proj"], "use_dora": True, "layers": [1]},
    ],
    ids=["rslora", "dora on one layer"],
)
def test_mlx_gives_pefts_log_probabilities_for_pefts_adapter(model, lora):
    torch.manual_seed(0)
    base = AutoModelForCausalLM.from_pretrained(model)
    plain = own_logprobs(model, base)
    config = peft.LoraConfig(r=4, lora_alpha=6, layers_to_transform=lora.pop("layers"), **lora)
    tuned = peft.get_peft_model(base, config).eval()
    for weight in filter(lambda weight: weight.requires_grad, tuned.parameters()):
        weight.data += 0.1 * torch.randn_like(weight)
    tuned.save_pretrained("lora")
    served = served_logprobs(model, "mlx", str(Path("lora").resolve()))
    assert served == pytest.approx(own_logprobs(model, tuned), abs=1e-3)
    assert served != pytest.approx(plain, abs=0.1)


@pytest.mark.slow
def test_transformers_gives_mlxs_log_probabilities_for_mlxs_adapter(model, tmp_path):
    lora = {"rank": 4, "scale": 2.5, "dropout": 0.0, "keys": ["self_attn.v_proj"]}
    adapter = edit(mlx_adapter(tmp_path / "lora"), lora_parameters=lora)
    served = served_logprobs(model, "transformers", adapter)
    assert served == pytest.approx(served_logprobs(model, "mlx", adapter), abs=1e-3)
    assert served != pytest.approx(own_logprobs(model, AutoModelForCausalLM.from_pretrained(model)), abs=0.1)


@pytest.mark.parametrize(
    ("make", "backend", "setting"),
    [
        (peft_adapter, "mlx", {"alpha_pattern": {"v_proj": 32}}),
        (peft_adapter, "mlx", {"modules_to_save": ["lm_head"]}),
        (peft_adapter, "mlx", {"init_lora_weights": "pissa_niter_4"}),
        (mlx_adapter, "transformers", {"fine_tune_type": "full"}),
    ],
)
def test_what_the_other_format_cannot_hold_is_refused(model, tmp_path, make, backend, setting):
    adapter = edit(make(tmp_path / "lora"), **setting)
    with pytest.raises(LhcError, match=f"adapter: lora uses {next(iter(setting))}"):
        local.describe(Endpoint(model=model, serve=backend, adapter=adapter))


@pytest.mark.parametrize(
    ("trained_on", "warns"),
    [
        ("lab/tiny", False),
        ("mlx-community/Tiny-4bit", False),
        ("/cache/models--lab--tiny/snapshots/c0ffee/", False),
        (None, False),
        ("lab/tiny-Instruct", True),
    ],
)
def test_an_adapter_for_another_base_gets_a_caution(model, tmp_path, trained_on, warns):
    for make, key in ((peft_adapter, "base_model_name_or_path"), (mlx_adapter, "model")):
        adapter = edit(make(tmp_path / key), **{key: trained_on})
        assert len(list(local.cautions(Endpoint(model=model, serve="mlx", adapter=adapter)))) == warns


def test_a_gpu_that_torch_cannot_use_is_warned_of_before_the_run(model, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda program: program)
    monkeypatch.setattr("lhc_core.models.local.backends.device", lambda backend: "cpu")
    with pytest.warns(LhcWarning, match=r"arms\.a: torch cannot use"):
        asyncio.run(check_model(Endpoint(model=model, serve="transformers"), "a", {}))
