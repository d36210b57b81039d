"""Weights and adapters as the transformers server loads them, held to PEFT's own loader."""

from pathlib import Path

import peft
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from lhc_core._util.errors import LhcError
from lhc_core.models.local.child.attention import Packed, Span
from lhc_core.models.local.child.torch_server import load_model
from lhc_core.models.local.identity import launch_for
from lhc_core.study import Endpoint
from tests.support.tiny_models import peft_adapter, tiny_model

pytestmark = pytest.mark.slow
TOKENS = list(range(40, 60))


def load(model, **settings):
    return load_model(launch_for(Endpoint(model=model, serve="transformers", **settings), None))


def drop(file, part):
    save_file({name: value for name, value in load_file(file).items() if part not in name}, file)


@pytest.mark.filterwarnings("ignore::UserWarning")  # PEFT's advice on adapting embeddings
@pytest.mark.parametrize(
    ("lora", "dtype"),
    [
        ({"target_modules": "all-linear", "lora_dropout": 0.5, "use_rslora": True}, "float32"),
        ({"target_modules": "all-linear", "lora_dropout": 0.5}, "bfloat16"),
        ({"target_modules": ["q_proj", "v_proj"], "use_dora": True}, "float32"),
        ({"target_modules": ["embed_tokens"]}, "float32"),
        ({"target_modules": ["v_proj"], "modules_to_save": ["lm_head"]}, "float32"),
    ],
    ids=["merged", "16-bit", "dora", "tied embedding", "saved head"],
)
def test_an_adapter_saved_by_peft_gives_pefts_logits(tmp_path, lora, dtype):
    model = tiny_model(tmp_path / "tied", tie_word_embeddings=True)
    drop(Path(model, "model.safetensors"), "lm_head")
    torch.manual_seed(0)
    base = AutoModelForCausalLM.from_pretrained(model, dtype=dtype)
    plain = base(torch.tensor([TOKENS])).logits[0, -1]
    tuned = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM", **lora)).eval()
    for weight in tuned.parameters():
        if weight.requires_grad:
            weight.data += 0.2 * torch.randn_like(weight)
    tuned.save_pretrained(tmp_path / "lora")

    runner = Packed(load(model, adapter=str(tmp_path / "lora"), quantisation=dtype))
    with torch.inference_mode():
        (served,) = runner.forward([Span(runner.new_state(len(TOKENS), None, 0), 0, TOKENS)])
        expected = tuned(torch.tensor([TOKENS])).logits[0, -1]
    assert served.dtype == getattr(torch, dtype)
    assert (served - expected).abs().max() < (0.1 if dtype == "bfloat16" else 1e-3) * (plain - expected).abs().max()


def test_missing_weights_are_not_made_up(tmp_path):
    model, adapter = tiny_model(tmp_path / "model"), peft_adapter(tmp_path / "lora")
    drop(Path(adapter, "adapter_model.safetensors"), "layers.1")
    with pytest.raises(LhcError, match=r"adapter does not fit the model: 2 weights.*layers\.1"):
        load(model, adapter=adapter)
    drop(Path(model, "model.safetensors"), "layers.1.mlp.up_proj")
    with pytest.raises(LhcError, match=r"lack 1 of its weights, such as model\.layers\.1\.mlp\.up_proj"):
        load(model)


def test_cudnn_attention_is_turned_off(model):
    torch.backends.cuda.enable_cudnn_sdp(True)
    load(model)
    assert not torch.backends.cuda.cudnn_sdp_enabled()
