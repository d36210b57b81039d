"""A random two-layer Llama and LoRAs for it, which both local backends load. No network, no torch."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

WIDTH, LAYERS, RANK = 32, 2, 4
END = "<|im_end|>"

# ChatML that insists on alternating roles, reads one switch, and teaches tagged tool calls.
TEMPLATE = (
    "{% if tools %}<|im_start|>system\n{{ tools | tojson }}\n"
    'Call one as <tool_call>{"name": ..., "arguments": ...}</tool_call><|im_end|>\n{% endif %}'
    "{% for message in messages %}"
    "{% if message.role == 'user' and not loop.first and loop.previtem.role == 'user' %}"
    "{{ raise_exception('Roles must alternate') }}{% endif %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}"
    "{% for tool_call in message.tool_calls or [] %}{% set tool_call = tool_call.function %}"
    '<tool_call>{"name": "{{ tool_call.name }}", "arguments": {{ tool_call.arguments | tojson }}}'
    "</tool_call>{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% if terse %}In short: {% endif %}{% endif %}"
)


def tiny_model(folder, *, seed=0, template=TEMPLATE, says=(), **config):
    """A byte is a token. The model babbles in printable ASCII until max_tokens; `config` overrides config.json.

    Given `says`, a list of distinct pieces of text, it answers every prompt with exactly those and stops.
    """
    folder.mkdir(parents=True, exist_ok=True)
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({symbol: n for n, symbol in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|im_start|>", END])
    tokenizer.add_tokens(list(says))
    tokenizer.save(str(folder / "tokenizer.json"))
    _write(folder / "tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast", eos_token=END)
    if template:
        (folder / "chat_template.jinja").write_text(template)
    size = tokenizer.get_vocab_size()
    defaults = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": size,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 16384,
        "rms_norm_eps": 1e-5,
        "tie_word_embeddings": False,
        "eos_token_id": tokenizer.token_to_id(END),
        "dtype": "float32",
    }
    _write(folder / "config.json", **defaults | config)

    random = np.random.default_rng(seed)
    embedding, head = random.normal(size=(size, WIDTH)), random.normal(size=(size, WIDTH)) * 0.4
    # Coordinate 0 is a constant that no layer writes to. The output layer uses it to rule out all but ASCII.
    embedding[:, 0], head[:, 0] = 3, -100
    head[[n for n, symbol in enumerate(alphabet) if symbol.isascii() or symbol == "Ġ"], 0] = 0
    if says:  # no layer writes at all, and each token of the script points to the next
        script = [tokenizer.token_to_id(piece) for piece in ("Ċ", *says, END)]
        embedding[script[:-1]], head[:] = np.eye(WIDTH)[: len(script) - 1], 0
        head[script[1:]] = 50 * np.eye(WIDTH)[: len(script) - 1]
    weights = {"model.embed_tokens": embedding, "lm_head": head, "model.norm": np.ones(WIDTH)}
    for layer in (f"model.layers.{n}" for n in range(LAYERS)):
        weights |= {f"{layer}.{norm}_layernorm": np.ones(WIDTH) for norm in ("input", "post_attention")}
        for name in ("q", "k", "v", "o", "gate", "up", "down"):
            matrix = random.normal(size=(WIDTH // 2 if name in ("k", "v") else WIDTH, WIDTH)) * 0.2
            if name in ("o", "down"):
                matrix[: WIDTH if says else 1] = 0
            weights[f"{layer}.{'self_attn' if len(name) == 1 else 'mlp'}.{name}_proj"] = matrix
    _save(folder / "model.safetensors", {f"{name}.weight": value for name, value in weights.items()})
    return str(folder)


def peft_adapter(folder, *, scale=1.0, layers="model.layers"):
    """A LoRA in PEFT's format. `scale=0` changes nothing; other `layers` match no module."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"r": RANK, "lora_alpha": RANK, "target_modules": ["v_proj"]}
    _write(folder / "adapter_config.json", peft_type="LORA", task_type="CAUSAL_LM", **settings)
    weights = {}
    for n, (down, up) in enumerate(_factors(scale)):
        module = f"base_model.model.{layers}.{n}.self_attn.v_proj"
        weights |= {f"{module}.lora_A.weight": down, f"{module}.lora_B.weight": up}
    _save(folder / "adapter_model.safetensors", weights)
    return str(folder)


def mlx_adapter(folder, *, scale=1.0, layers="model.layers"):
    """The same LoRA in mlx-lm's format."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"rank": RANK, "scale": 1.0, "dropout": 0.0, "keys": ["self_attn.v_proj"]}
    _write(folder / "adapter_config.json", fine_tune_type="lora", num_layers=LAYERS, lora_parameters=settings)
    weights = {}
    for n, (down, up) in enumerate(_factors(scale)):
        weights |= {f"{layers}.{n}.self_attn.v_proj.lora_a": down.T, f"{layers}.{n}.self_attn.v_proj.lora_b": up.T}
    _save(folder / "adapters.safetensors", weights)
    return str(folder)


ADAPTERS = {"transformers": peft_adapter, "mlx": mlx_adapter}


def _factors(scale):
    random = np.random.default_rng(1)
    return [
        (random.normal(size=(RANK, WIDTH)) * 0.3, random.normal(size=(WIDTH // 2, RANK)) * 0.3 * scale)
        for _ in range(LAYERS)
    ]


def _save(file, weights):
    arrays = {name: np.ascontiguousarray(value, dtype=np.float32) for name, value in weights.items()}
    save_file(arrays, file, metadata={"format": "pt"})


def _write(file, **values):
    file.write_text(json.dumps(values))
