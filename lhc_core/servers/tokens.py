"""Prompt lengths, by the tokenizer and chat template that the server uses."""

from typing import TYPE_CHECKING

from lhc_core.servers import backends
from lhc_core.servers.files import find_model
from lhc_core.servers.spawn import ask_child
from lhc_core.study import Endpoint

if TYPE_CHECKING:
    from lhc_core.tasks.schema import Message


def count_tokens(spec: Endpoint, prompts: "list[list[Message]]") -> list[int]:
    """Each call starts a process, which keeps torch out of this one: pass all the prompts at once."""
    if not prompts:
        return []
    backends.choose(spec)
    model = find_model(spec)
    model.chat_template()
    variables = spec.extra_body.get("chat_template_kwargs") or {}
    return list(ask_child("count", {"folder": str(model.folder), "prompts": prompts, "variables": variables})["counts"])
