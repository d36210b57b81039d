"""Train a tiny LoRA on a JSON Lines file with one {"messages": [...]} a line. The loss is on the assistant's turns.

python tasks/adapters/train_lora.py conversations.jsonl tasks/adapters/NAME
"""

import argparse
import json
import random
import time
from pathlib import Path

import peft
import torch
import transformers


def encode(tokenizer: transformers.PreTrainedTokenizerBase, messages: list[dict]) -> tuple[list[int], list[int]]:
    """A conversation's tokens, and the positions of those that the assistant wrote."""

    def tokens(count: int, *, prompt: bool = False) -> list[int]:
        return tokenizer.apply_chat_template(messages[:count], add_generation_prompt=prompt, return_dict=False)

    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    taught = [at for index in replies for at in range(len(tokens(index, prompt=True)), len(tokens(index + 1)))]
    return tokens(replies[-1] + 1), taught


def train(
    conversations: Path, out: Path, *, model: str, rate: float, top: int, batch: int, every: int, dtype: str, seed: int
) -> None:
    """One pass, `batch` neighbouring conversations a step, at a rate that falls to zero over the second half."""
    torch.manual_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    lines = conversations.read_text(encoding="utf-8").splitlines()
    examples = [encode(tokenizer, json.loads(line)["messages"]) for line in lines]
    steps = [examples[at : at + batch] for at in range(0, len(examples), batch)]
    random.Random(seed).shuffle(steps)
    base = transformers.AutoModelForCausalLM.from_pretrained(model, dtype=dtype, attn_implementation="eager")
    targets = ["q_proj", "v_proj"]
    if top:
        names = [name for name, part in base.named_modules() if isinstance(part, torch.nn.Linear) and name != "lm_head"]
        targets = [name for name in names if int(name.split(".")[2]) >= base.config.num_hidden_layers - top]
    tuned = peft.get_peft_model(
        base, peft.LoraConfig(r=8, lora_alpha=16, target_modules=targets, task_type="CAUSAL_LM")
    )
    weights = [weight for weight in tuned.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, 2 * (1 - step / len(steps))))
    for step, group in enumerate(steps, 1):
        tokens = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in group], batch_first=True)
        rows, positions = torch.tensor([(row, at) for row, (_, taught) in enumerate(group) for at in taught]).T
        hidden = base.model(input_ids=tokens, use_cache=False).last_hidden_state[rows, positions - 1]
        loss = torch.nn.functional.cross_entropy(base.lm_head(hidden).float(), tokens[rows, positions])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        print(f"step {step} of {len(steps)}: loss {loss.item():.3f}, {time.process_time():.0f} CPU-s", flush=True)
        if every and step % every == 0:
            tuned.save_pretrained(f"{out}-{step}")
    tuned.to(base.dtype).save_pretrained(out)
    (out / "README.md").unlink()  # PEFT's blank model card


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("out", type=Path, help="the adapter's folder")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rate", type=float, default=2e-3, help="the learning rate")
    about = "adapt every projection of the top N layers, which is quicker than q_proj and v_proj of all of them"
    parser.add_argument("--top", type=int, default=0, metavar="N", help=about)
    parser.add_argument("--batch", type=int, default=1, help="conversations in a step")
    parser.add_argument("--every", type=int, default=0, metavar="N", help="save a checkpoint, OUT-STEP, every N steps")
    parser.add_argument("--dtype", default="float32", help="bfloat16 is faster only where the processor has it")
    parser.add_argument("--seed", type=int, default=0)
    train(**vars(parser.parse_args()))
