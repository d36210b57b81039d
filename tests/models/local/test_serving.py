"""Both backends, for real, over HTTP."""

import asyncio
import os
import re
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from lhc_core._util.errors import LhcError
from lhc_core.models import local
from lhc_core.models.faults import Stopped
from lhc_core.study import Endpoint
from tests.support.tiny_models import ADAPTERS, TEMPLATE, peft_adapter, tiny_model

pytestmark = pytest.mark.slow

QUESTION = [{"role": "user", "content": "Which valve is open?"}]
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object", "properties": {}}}}]


@contextmanager
def running(spec, identity=None):
    """A server, and a function that sends it one request for each seed at once."""
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        server = runner.run(stack.enter_async_context(local.serve(spec, name="arm", identity=identity)))

        async def send(messages=QUESTION, seeds=(1,), tools=None, **overrides):
            calls = [server.client.complete(messages, seed=seed, tools=tools, overrides=overrides) for seed in seeds]
            server.client._stopped = None  # one test's refusal must not stop the next test
            return await asyncio.gather(*calls)

        try:
            yield server, lambda *args, **options: runner.run(send(*args, **options))
        finally:
            runner.run(stack.aclose())


@pytest.fixture(scope="module")
def served(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp(backend)
    model, adapter = tiny_model(folder / "tiny"), ADAPTERS[backend](folder / "lora")
    (folder / "tiny" / "generation_config.json").write_text('{"do_sample": true, "temperature": 1.3}')
    spec = Endpoint(model=model, serve=backend, adapter=adapter, max_tokens=24, context_window=600)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("OPENROUTER_API_KEY", "HF_TOKEN", "ODDLY_NAMED", "TORCH_HUB_TOKEN"):
            patch.setenv(name, "not-for-the-server")
        with running(spec) as pair:
            yield pair


@pytest.fixture
def ask(served):
    return served[1]


def texts(replies):
    assert all(reply.status == "answered" for reply in replies)
    return [reply.text for reply in replies]


def test_the_seed_decides_the_reply_whatever_else_is_in_flight(ask):
    together = texts(ask(seeds=range(6)))
    assert len(set(together)) == 6
    assert together == [texts(ask(seeds=[seed]))[0] for seed in range(6)]
    assert len(set(texts(ask(seeds=[None] * 4)))) == 4


def test_sampling_settings_are_honoured(ask):
    (greedy,) = set(texts(ask(seeds=range(3), temperature=0)))
    for narrow in ({"top_k": 1}, {"top_p": 1e-3}, {"min_p": 0.9999}):
        assert texts(ask(**narrow)) == [greedy]
    for penalty in ("repetition_penalty", "presence_penalty", "frequency_penalty"):
        assert texts(ask(temperature=0, **{penalty: 9.0})) != [greedy]
    assert texts(ask()) == texts(ask(temperature=1.3)) != texts(ask(temperature=0.5))


def test_the_reply_is_the_adapted_models_own(ask, model, tmp_path):
    tokenizer, base = AutoTokenizer.from_pretrained(model), AutoModelForCausalLM.from_pretrained(model)
    prompt = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True, return_tensors="pt")
    length = prompt["input_ids"].shape[1]

    def greedy(network):
        return tokenizer.decode(network.generate(**prompt, max_new_tokens=24, do_sample=False)[0, length:])

    torch.set_num_threads(1)
    plain, tuned = greedy(base), greedy(PeftModel.from_pretrained(base, peft_adapter(tmp_path / "lora")))
    (reply,) = ask(temperature=0)
    assert reply.text == tuned != plain
    assert (reply.prompt_tokens, reply.completion_tokens, reply.finish_reason) == (length, 24, "length")
    assert reply.served_model == "tiny"


def test_stop_strings_and_template_variables(ask):
    (whole,) = texts(ask())
    (cut,) = ask(stop=[whole[10:13]])
    assert (cut.text, cut.finish_reason) == (whole[: whole.index(whole[10:13])], "stop")
    assert ask(chat_template_kwargs={"terse": True})[0].prompt_tokens == cut.prompt_tokens + len("In short: ")


def test_the_window_bounds_prompt_and_reply(ask):
    (refused,) = ask([{"role": "user", "content": "x" * 600}])
    assert (refused.status, refused.too_long) == ("error", True)
    (cut,) = ask([{"role": "user", "content": "x" * 570}])
    assert (cut.prompt_tokens + cut.completion_tokens, cut.finish_reason) == (600, "length")


def test_bad_requests_are_refused_and_the_server_goes_on(ask):
    assert "Roles must alternate" in ask(QUESTION * 2)[0].error
    with pytest.raises(Stopped, match="response_format"):
        ask(response_format={"type": "json_object"})
    assert texts(ask([{"role": "user", "content": "half a pair: \ud83d, and \x00"}]))


def test_the_server_listens_on_loopback_only_and_has_no_keys(served):
    process = psutil.Process(served[0].child.process.pid)
    assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert "not-for-the-server" not in process.environ().values()
    assert os.getpgid(process.pid) != os.getpgid(0)  # out of reach of the terminal's Ctrl-C


def test_tool_calls_go_out_and_come_back(backend, tmp_path, endpoint, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, endpoint.url.removesuffix("/v1"))
    calls = ['{"name": "look", "arguments": {"at": 1}}', '{"name": "look", "arguments": {"at"']
    says = ["<tool_call>", calls[0], "</tool_call>", " and", " <tool_call>", calls[1], " </tool_call>"]
    template = TEMPLATE.replace("{% if tools %}", "{% if tools and not terse %}")
    model = tiny_model(tmp_path / "caller", says=says, template=template)
    with running(Endpoint(model=model, serve=backend, temperature=0)) as (server, ask):
        (reply,) = ask(tools=TOOLS)
        call, broken = reply.tool_calls
        assert (call["function"], reply.finish_reason) == ({"name": "look", "arguments": '{"at": 1}'}, "tool_calls")
        assert broken["function"] == {"name": "look", "arguments": calls[1]}
        turns = [{"role": "assistant", "content": None, "tool_calls": [call, broken]}, {"role": "tool", "content": "A"}]
        assert ask(QUESTION + turns, tools=TOOLS)[0].tool_calls
        with pytest.raises(LhcError, match="no place for tools"):
            ask(tools=TOOLS, chat_template_kwargs={"terse": True})
    assert not server.alive()
    assert endpoint.requests == []


def test_a_template_that_hides_calls_and_defaults_to_no_thinking_gives_one_prompt_on_both_backends(backend, tmp_path):
    hiding = re.sub(r"{% for tool_call.*?{% endfor %}", "", TEMPLATE) + "{% if enable_thinking %}Think.{% endif %}\n"
    call = '{"name": "look", "arguments": {"at": 1}}'
    says = ["<think>", "</think>", "<tool_call>", call, "</tool_call>"]
    model = tiny_model(tmp_path / "hider", says=says, template=hiding)
    made = {"id": "c00001000", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
    result = {"role": "tool", "tool_call_id": "c00001000", "content": "Open."}
    with running(Endpoint(model=model, serve=backend, temperature=0)) as (_, ask):
        (reply,) = ask([*QUESTION, {"role": "assistant", "content": None, "tool_calls": [made]}, result], tools=TOOLS)
    written = [*QUESTION, {"role": "assistant", "content": f"<tool_call>\n{call}\n</tool_call>"}, result]
    prompt = AutoTokenizer.from_pretrained(model).apply_chat_template(written, tools=TOOLS, add_generation_prompt=True)
    assert reply.prompt_tokens == len(prompt["input_ids"])
    assert [call["function"] for call in reply.tool_calls] == [made["function"]]
    assert backend != "mlx" or reply.tool_calls[0]["id"] is None  # not a UUID, which Mistral's templates refuse


def test_a_failed_start_gives_its_cause_and_no_path(backend, tmp_path):
    model = tiny_model(tmp_path / "torn")
    Path(model, "model.safetensors").write_bytes(Path(model, "model.safetensors").read_bytes()[:300])
    refusal = pytest.raises(Stopped, match=r"(?i)the server of 'arm' did not start: .*(safetensor|header)")
    with refusal as error, running(Endpoint(model=model, serve=backend)):
        pass
    assert str(tmp_path) not in str(error.value)


def test_an_adapter_overwritten_between_trials_is_refused(model, tmp_path):
    spec = Endpoint(model=model, serve="transformers", adapter=peft_adapter(tmp_path / "lora"))
    identity = local.describe(spec)
    peft_adapter(tmp_path / "lora", scale=2)
    with pytest.raises(Stopped, match="adapter changed during the run"), running(spec, identity):
        pass
