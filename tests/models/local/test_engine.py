"""The batching engine, held to transformers' own forward pass and `generate`."""

import copy
from collections import Counter

import pytest
import torch
from scipy.stats import chisquare
from transformers import AutoConfig, AutoModelForCausalLM

from lhc_core.models.local.backends import Request
from lhc_core.models.local.child.attention import Packed, Plain
from lhc_core.models.local.child.engine import Engine, Job, Sampler
from lhc_core.models.local.identity import BATCHED_TYPES

pytestmark = pytest.mark.slow
torch.set_num_threads(1)

SIZES = {"vocab_size": 97, "hidden_size": 32, "num_hidden_layers": 4, "initializer_range": 0.2}
SIZES |= {"pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
ATTENTION = {"intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
PECULIAR = {
    "mistral": {"sliding_window": 6},
    "phi3": {"sliding_window": 6},
    "qwen2": {"use_sliding_window": True, "sliding_window": 6, "max_window_layers": 2},
    "qwen3": {"head_dim": 16},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gemma3_text": {"head_dim": 16, "sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"] * 2},
    "granite": {"attention_multiplier": 0.1, "logits_scaling": 2.0},
}
PROMPT = list(range(5, 28))


def build(kind="llama"):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **SIZES, **(ATTENTION if kind != "mamba" else {}), **PECULIAR.get(kind, {}))
    return AutoModelForCausalLM.from_config(config).eval()


def request(**settings):
    defaults = {"temperature": 1, "top_p": 1, "max_tokens": 8, "seed": 1, "logprobs": True}
    return Request(model="m", messages=[{}], **defaults | settings)


def job(prompt=PROMPT, **settings):
    return Job(request(**settings), list(prompt), lambda reply: False)


def engine_for(model, runner=Packed, batch_size=8, memory=1 << 30):
    engine = Engine(runner(copy.deepcopy(model)), batch_size=batch_size, memory=memory)
    if runner is Packed:
        engine.runner.step_tokens = 10  # so that prompts are read in pieces
    return engine


def run(engine, *jobs):
    """Finish the jobs, and return the most that ran at once."""
    for each in jobs:
        engine.arrivals.put(each)
    most = 0
    while not all(each.done.is_set() for each in jobs):
        engine.step()
        most = max(most, len(engine.running))
    return most


def assert_matches(model, finished):
    with torch.inference_mode():
        logits = model(torch.tensor([finished.tokens])).logits[0, finished.prompt_length - 1 : -1]
    expected = logits.log_softmax(-1)[range(len(finished.reply)), finished.reply]
    assert [step[0][1] for step in finished.logprobs] == pytest.approx(expected.tolist(), abs=1e-3)


@pytest.mark.parametrize("kind", BATCHED_TYPES)
def test_a_ragged_batch_with_shared_prefixes_gives_the_models_own_probabilities(kind):
    model = build(kind)
    jobs = [job(), job(seed=2), job([*PROMPT[:9], 90, 91], max_tokens=12), job([70]), job(PROMPT + PROMPT)]
    assert run(engine_for(model), *jobs) == 5
    assert [each.cached for each in jobs[:4]] == [0, len(PROMPT) - 1, 9, 0]
    for each in jobs:
        assert_matches(model, each)


@pytest.mark.parametrize("kind", ["gpt2", "gemma2", "mamba"])
def test_other_architectures_run_on_their_own_cache(kind):
    model, jobs = build(kind), [job(), job(seed=2)]
    assert run(engine_for(model, Plain, batch_size=1), *jobs) == 1
    for each in jobs:
        assert each.cached == 0
        assert_matches(model, each)


@pytest.mark.parametrize("settings", [{}, {"repetition_penalty": 1.8}])
def test_temperature_zero_is_greedy_generate(settings):
    model, greedy = build(), job(temperature=0, max_tokens=20, **settings)
    run(engine_for(model), greedy)
    expected = model.generate(torch.tensor([PROMPT]), max_new_tokens=20, do_sample=False, **settings)
    assert greedy.tokens == expected[0].tolist()


def test_a_reply_depends_on_its_seed_and_not_on_its_batch_mates():
    model = build()
    alone, together = [job(seed=n) for n in range(6)], [job(seed=n) for n in range(6)]
    for each in alone:
        run(engine_for(model), each)
    run(engine_for(model), job([3, 4], top_p=0.5), *reversed(together))
    assert [each.reply for each in together] == [each.reply for each in alone]
    assert len({tuple(each.reply) for each in alone}) == 6


def test_a_growing_conversation_reads_only_what_is_new():
    model, first = build(), job()
    engine = engine_for(model)
    run(engine, first)
    second = job([*first.tokens, 40, 41])
    run(engine, second)
    assert second.cached == len(first.tokens) - 1
    assert_matches(model, second)


def test_batch_size_and_memory_bound_what_is_held():
    model = build()
    assert run(engine_for(model, batch_size=2), *(job(seed=n) for n in range(5))) == 2
    engine = engine_for(model)
    engine.memory = 3 * job().capacity * engine.runner.bytes_per_token
    assert run(engine, *(job(seed=n) for n in range(9))) == 3
    assert sum(each.state.nbytes for each in engine.finished) <= engine.memory
    oversized = job(max_tokens=100)
    run(engine, oversized)
    assert (oversized.finish_reason, list(engine.finished)) == ("length", [oversized])


def test_an_abandoned_job_makes_way():
    engine, left, queued, wanted = engine_for(build(), batch_size=1), job(max_tokens=500), job(), job([9])
    for each in (left, queued):
        engine.arrivals.put(each)
    engine.step()
    left.abandoned = queued.abandoned = True
    run(engine, wanted)
    assert (left.reply, queued.reply, len(wanted.reply)) == ([], [], 8)


def test_logits_that_are_not_numbers_give_an_error_and_no_text():
    model, broken = build(), job(temperature=0)
    model.lm_head.weight.data[3] = float("nan")
    run(engine_for(model), broken)
    assert (broken.reply, broken.error) == ([], "the model's logits are not numbers")


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [8, 4, 2, 1]),
        ({"temperature": 0.5}, [64, 16, 4, 1]),
        ({"top_k": 2}, [8, 4]),
        ({"top_p": 0.9}, [8, 4, 2]),
        ({"min_p": 0.3}, [8, 4]),
        ({"presence_penalty": 0.6931}, [4, 4, 2, 1]),
        ({"frequency_penalty": 0.6931}, [2, 4, 2, 1]),
    ],
)
def test_draws_over_seeds_follow_the_distribution(settings, weights):
    logits = torch.tensor([8.0, 4, 2, 1]).log()
    draws = Counter(Sampler(request(seed=n, **settings), 1, "cpu").choose(logits, [1, 0, 0]) for n in range(1500))
    assert set(draws) == set(range(len(weights)))
    expected = [1500 * weight / sum(weights) for weight in weights]
    assert chisquare([draws[n] for n in range(len(weights))], expected).pvalue > 0.001


def test_unseeded_requests_do_not_repeat_each_other():
    assert len({Sampler(request(seed=None), 1, "cpu").choose(torch.zeros(10_000), [0]) for _ in range(5)}) > 1
