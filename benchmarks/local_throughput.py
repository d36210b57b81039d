"""`lhc.sweep` on the transformers backend, against a plain one-at-a-time `generate` loop over the same prompts.

    python benchmarks/local_throughput.py [short|full|lengths] [--dtype bfloat16] [--max-tokens 96]

Each contender runs in a fresh process, and its time includes imports, loading the model and, for the sweep, the
preflight, every server start, judging and storing. The contenders draw different random numbers and so write
different amounts: both responses a second and generated tokens a second are compared.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import lhc_core as lhc

TRIALS = 3
TEMPERATURE = 0.7
STUDIES: dict[str, dict[str, Any]] = {
    "short": {"limit": 8, "gaps": ["none", "current"], "gap_tokens": 300},
    "full": {"limit": 3, "gaps": ["current"], "gap_tokens": 6000},
    "lengths": {"limit": 3, "gaps": ["current"], "gap_tokens": [0, 250, 500, 1000, 2000, 4000]},
}


def sweep(options: argparse.Namespace, restart: str, out: str) -> int:
    arm = {"model": options.model, "serve": "transformers", "restart": restart, "quantisation": options.dtype}
    arm |= {"temperature": TEMPERATURE, "max_tokens": options.max_tokens}
    study = STUDIES[options.study] | {"name": "throughput", "trials": TRIALS, "arms": {"model": arm}}
    run = lhc.sweep(study, out=out, progress=False)
    assert not (run.responses["status"] == "error").any()
    return int(run.responses["completion_tokens"].sum())


def generate_loop(options: argparse.Namespace, prompts: list[Any]) -> int:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    cuda = torch.cuda.is_available()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=options.dtype)
    model = model.to("cuda" if cuda else "cpu")
    torch.manual_seed(0)
    written = 0
    for messages in prompts:
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        output = model.generate(
            **inputs.to(model.device),
            do_sample=True,
            temperature=TEMPERATURE,
            top_k=model.generation_config.top_k or 0,
            max_new_tokens=options.max_tokens,
        )
        written += output.shape[1] - inputs["input_ids"].shape[1]
    return written


def measure(function: Callable[..., int], *args: Any) -> dict[str, float]:
    def cpu() -> float:
        return os.times().children_user + os.times().children_system

    wall, used = time.perf_counter(), cpu()
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        tokens = pool.submit(function, *args).result()
    seconds = time.perf_counter() - wall
    print(f"{function.__name__} took {seconds:.0f} s", file=sys.stderr)
    return {"seconds": seconds, "cpu_seconds": cpu() - used, "generated_tokens": tokens}


def main() -> None:
    from lhc_core.models import local
    from lhc_core.study import Endpoint

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("study", nargs="?", choices=STUDIES, default="lengths")
    parser.add_argument("--dtype", default="bfloat16", help="of every contender; float32 if the CPU lacks bfloat16")
    parser.add_argument("--max-tokens", type=int, default=96)
    options = parser.parse_args()
    local.describe(Endpoint(model=options.model, serve="transformers"))  # so that no one pays for the download

    with tempfile.TemporaryDirectory() as folder:
        results = {f"restart: {r}": measure(sweep, options, r, f"{folder}/{r}") for r in ("never", "trial")}
        run = lhc.load(f"{folder}/never")
        prompts = [run.prompts[key] for key in run.responses["prompt"]]
    plain = results["generate loop"] = measure(generate_loop, options, prompts)
    print(f"{len(prompts)} responses, {run.responses['prompt_tokens'].mean():.0f} prompt tokens on average")
    for name, result in results.items():
        ratio = plain["seconds"] / result["seconds"]
        result["responses_ratio"] = ratio
        result["tokens_ratio"] = ratio * result["generated_tokens"] / plain["generated_tokens"]
        result["cpu_ratio"] = plain["cpu_seconds"] / result["cpu_seconds"]
        print(f"{name:15}", json.dumps({key: round(value, 2) for key, value in result.items()}))


if __name__ == "__main__":
    main()
