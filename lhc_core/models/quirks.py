"""How providers and servers depart from the chat-completions protocol, as data. To teach a new one, add a row."""

import re
from collections.abc import Callable, Container
from enum import Enum, auto
from typing import Any, NamedTuple

from lhc_core._util.hashing import digest
from lhc_core.store.attempts import EMPTY_REASONING, RENAMED_LIMIT, SHORT_IDS

Request = dict[str, Any]

# Fields of an assistant message that go back with it as they came: DeepSeek, OpenRouter, vLLM, LiteLLM, Gemini.
REASONING_FIELDS = ("reasoning_content", "reasoning_details", "reasoning", "thinking_blocks", "extra_content")
# Reasoning that is left in the text: what opens it and what closes it.
REASONING_MARKERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",  # Gemini
    "[THINK]": "[/THINK]",  # Magistral
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma 4
}
# Finish reasons, or parts of them, that mean more than they seem to.
FINISHED_MALFORMED = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")  # Gemini, directly or through OpenRouter
FINISHED_UNWELL = ("error", "insufficient_system_resource", "aborted", "abort", "network_error")
# Models whose published chat template leaves the model's own tool calls out of the prompt.
HIDES_CALLS = re.compile("smollm3", re.IGNORECASE)


class Means(Enum):
    MALFORMED_CALL = auto()  # the model's mistake, not the server's
    CUT_SHORT = auto()  # the reply reached max_tokens
    RATE_LIMIT = auto()
    TRY_AGAIN = auto()
    TOO_LONG = auto()  # for the model's window
    REJECTED = auto()  # this request, though others may pass
    STOP = auto()  # the arm


class Workaround(NamedTuple):
    """A change to every later request, which is recorded with each reply that it touches."""

    adjustment: str
    apply: Callable[[Request], Request]


def _rename_limit(request: Request) -> Request:
    return {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in request.items()}


def _each_message(change: Callable[[dict[str, Any]], dict[str, Any]]) -> Callable[[Request], Request]:
    return lambda request: {**request, "messages": [change(message) for message in request["messages"]]}


def _with_short_ids(message: dict[str, Any]) -> dict[str, Any]:
    def short(id_: str) -> str:
        return id_ if re.fullmatch("[A-Za-z0-9]{9}", id_) else digest(id_)[:9]

    if "tool_call_id" in message:
        return {**message, "tool_call_id": short(message["tool_call_id"])}
    calls = [{**call, "id": short(call["id"])} for call in message.get("tool_calls", ())]
    return {**message, "tool_calls": calls} if calls else message


def _with_reasoning(message: dict[str, Any]) -> dict[str, Any]:
    return {"reasoning_content": "", **message} if message["role"] == "assistant" else message


def without_reasoning(message: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in message.items() if key not in REASONING_FIELDS}


def _join_results(request: Request) -> Request:
    messages: list[dict[str, Any]] = []
    for message in request["messages"]:
        if message["role"] == "user" and messages and messages[-1]["role"] == "tool":
            messages[-1] = {**messages[-1], "content": f"{messages[-1]['content']}\n\n{message['content']}"}
        else:
            messages.append(message)
    return {**request, "messages": messages}


class Quirk(NamedTuple):
    """An error reply with one of these statuses that `says` this. The first row that fits decides."""

    seen_from: str
    statuses: Container[int]
    says: str  # a regular expression, sought in the code and message, plus "retry-after" if a wait is named
    means: Means | Workaround  # a workaround fits only if it would change the request
    remedy: str = ""
    setting: str = ""  # the key of the arm that the user would edit
    only_with: str = "model"  # a field that the request must have


_ANY, _CLIENT, _REFUSED = range(1000), range(500), (400, 404, 422, 500)
_ALTERNATE = r"roles? must alternate|alternat\w+ .{0,30}(roles?|user)"
_NO_CREDIT = "The account has no credit left. Add some, then repeat the call to resume."
_BAD_KEY = "The key was refused. Name a variable that holds a valid key for this endpoint."
_NO_MODEL = "Check the model's name, and that base_url is the API's root (it usually ends in /v1)."
_NO_TOOLS = "If this model or server has no tool calling, set 'protocol: text'."
_OVER_LIMIT = "one request is more than the account's limit for a minute: lower max_tokens, or raise the limit"
_NOT_ALTERNATING = (
    "the model's chat template needs user and assistant turns to alternate, and this task's or replayed prompt's do "
    "not: merge its neighbouring turns, or use a server that accepts them"
)
_AZURE = "For Azure OpenAI, give https://RESOURCE.openai.azure.com/openai/v1, and the deployment's name as the model."

# fmt: off
QUIRKS = (
    # These come first: they quote what the model wrote, which could look like any other row.
    Quirk("Ollama, llama.cpp", _ANY, "error parsing tool call|failed to parse (input|tool call)", Means.MALFORMED_CALL),
    Quirk("Groq", _ANY, "tool_use_failed|output_parse_failed|failed to call a function|tool call validation failed",
          Means.MALFORMED_CALL),
    Quirk("OpenAI", (400,), "model output limit was reached", Means.CUT_SHORT),

    Quirk("OpenRouter, DeepSeek", (402,), "", Means.STOP, _NO_CREDIT),
    Quirk("OpenAI, Anthropic", _ANY, "insufficient.(quota|credit|balance|fund)|credit balance|out of credit"
          "|credits? (is |are )?exhausted", Means.STOP, _NO_CREDIT),
    Quirk("Gemini", (429,), "quota.*(retry in|retry-after)", Means.RATE_LIMIT),
    Quirk("OpenAI", _ANY, "exceeded your current quota", Means.STOP, _NO_CREDIT),
    Quirk("Groq, OpenAI", (413, 429), "request too large.{0,300}per min", Means.TRY_AGAIN, _OVER_LIMIT),
    Quirk("Groq", (413,), "rate.?limit", Means.RATE_LIMIT),
    Quirk("any", (429,), "", Means.RATE_LIMIT),

    Quirk("OpenRouter", (403,), "moderation|flagged", Means.REJECTED),
    Quirk("any", (401, 403), "", Means.STOP, _BAD_KEY, "api_key_env"),
    Quirk("Gemini", _ANY, "invalid_api_key|api key not valid", Means.STOP, _BAD_KEY, "api_key_env"),

    Quirk("OpenAI", (400, 422), "max_completion_tokens", Workaround(RENAMED_LIMIT, _rename_limit)),
    Quirk("Mistral", _REFUSED, "tool.call.ids?.{0,200}length (of )?9",
          Workaround(SHORT_IDS, _each_message(_with_short_ids))),
    Quirk("Mistral", _REFUSED, f"role .?user.? after role .?tool|{_ALTERNATE}",
          Workaround("a user turn was joined to the tool result before it", _join_results)),
    Quirk("DeepSeek, Kimi", _REFUSED, "reasoning_content.{0,60}(passed back|is missing)|missing .?reasoning_content",
          Workaround(EMPTY_REASONING, _each_message(_with_reasoning))),
    Quirk("Groq, Cerebras, Mistral", _REFUSED, r"^(?=.*\b(reasoning(_content|_details)?|thinking_blocks)\b)"
          r"(?=.*(unsupported|not (permitted|allowed|supported)|extra_forbidden|unknown (field|name)|unrecognized))",
          Workaround("the model's earlier reasoning was not sent back", _each_message(without_reasoning))),

    Quirk("OpenRouter, Ollama, vLLM, llama.cpp, ours", _REFUSED, "support.{0,20}(tool|function.call)|tool.choice"
          "|(tools?|function).(use|calling|is|are|param).{0,40}(not |unsupported|requires)|no place for tools"
          r"|cannot parse .{0,20}tool calls|(unknown|unrecognized|unsupported|extra).{0,40}\btools\b",
          Means.STOP, _NO_TOOLS, "protocol", only_with="tools"),
    Quirk("Azure", (400, 404), "api.version|resource not found", Means.STOP, f"{_NO_MODEL} {_AZURE}", "base_url"),
    Quirk("any", (404,), "", Means.STOP, _NO_MODEL, "model"),
    Quirk("any", _CLIENT, r"model_not_found|(unknown|invalid|no such|not a valid) model"
          r"|model\b.{0,80}(not found|does not exist)", Means.STOP, _NO_MODEL, "model"),
    Quirk("any", (*range(300, 400), 405), "", Means.STOP,
          "Give the API's own root (it usually ends in /v1); redirects are not followed.", "base_url"),
    Quirk("vLLM, mlx-lm", _ANY, _ALTERNATE, Means.REJECTED, _NOT_ALTERNATING),
    Quirk("any", (413,), "", Means.TOO_LONG),
    Quirk("any", _ANY, r"^(?!.*(time.?out|took too long)).*(\bcontext.?(length|window|size)"
          r"|maximum.{0,20}(length|tokens)|too long|too many tokens|max_model_len)", Means.TOO_LONG),
)
# fmt: on
