"""How a study names a model: as an arm, or as a judge."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from lhc_core._util.files import BareWord, UserModel


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"is {str(value).lower()}. Give a number.")
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(ge=0), BeforeValidator(_not_boolean)]

JUDGE = "judge"  # among the names of a study's models; no arm may have it

_OWN_FIELDS = ("model", "messages", "stream", "n", "seed", "temperature", "top_p", "max_tokens", "tools")
_SECRET_NAME = re.compile(r"(api|access|secret)[-_]?(key|token)$|^(authorization|password|secret)$", re.IGNORECASE)
_LOCAL_ONLY = ("restart", "batch_size")


def place_of(name: str) -> str:
    """The key in a study under which the model of this name is set up."""
    return name if name == JUDGE else f"arms.{name}"


class Price(UserModel):
    """Per million tokens, in the same currency for every model of a study."""

    input: Amount
    output: Amount
    currency: str | None = None  # as estimates name it; USD if not given


class Endpoint(UserModel):
    """A model and the way to it: `base_url` for a running server, or `serve` for one that we start."""

    model: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = None
    serve: Literal["local", "mlx", "transformers"] | None = None
    adapter: str | None = None
    revision: str | None = None
    quantisation: str | None = None
    restart: Literal["trial", "never"] = "trial"
    batch_size: Count | None = None

    system_prefix: str | None = None
    temperature: Amount | None = None
    top_p: Annotated[Amount, Field(gt=0, le=1)] | None = None
    max_tokens: Count | None = None
    send_seed: bool = True
    extra_body: dict[str, JsonValue] = {}

    context_window: Count | None = None
    concurrency: Count | None = None
    timeout: Annotated[Amount, Field(gt=0)] = 600
    retries: Annotated[int, Field(ge=0, le=20)] = 5
    price: Price | None = None

    _cpu_dtype: str | None = None  # the number type that its run began with, which `runner.preflight.as_begun` sets

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if "api-version" in parts.query:
            raise ValueError(
                "is Azure OpenAI's older form of address. Give https://RESOURCE.openai.azure.com/openai/v1, and the "
                "deployment's name as the model."
            )
        if parts.username or parts.password or parts.query:
            raise ValueError("holds a login or a query, which would be stored. Name the key's variable in api_key_env.")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("is not an http(s) address. Write it like http://localhost:8000/v1.")
        return url.strip().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env", mode="before")
    @classmethod
    def _variable_name(cls, name: Any) -> Any:
        # The value is never echoed: it may be the key itself.
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,27}", str(name)):
            raise ValueError("is not the name of an environment variable. Export the key, and give only its name here.")
        return name

    @field_validator("extra_body", mode="before")
    @classmethod
    def _recordable(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        for key in body:
            if key in _OWN_FIELDS:
                raise ValueError(f"sets {key!r}, which the workbench controls. Use the arm's own key, or remove it.")
        for key, value in _leaves(body):
            if _SECRET_NAME.search(key):
                raise ValueError(f"{key!r} looks like a secret, and extra_body is stored. Use api_key_env.")
            if isinstance(value, BareWord):
                raise ValueError(f"'{key}: {value}' could be text or a boolean. Write true or false, or quote it.")
        return body

    @model_validator(mode="after")
    def _one_way_to_the_model(self) -> Self:
        if (self.base_url is None) == (self.serve is None):
            raise ValueError("needs exactly one of base_url and serve. Give the server's address, or 'serve: local'.")
        if self.serve and self.api_key_env:
            raise ValueError("api_key_env has no effect with serve. Remove it.")
        if self.base_url and self.adapter:
            raise ValueError(
                "adapter cannot be loaded into a server that you run. Use 'serve: local', or select the adapter "
                "as your server expects: by model name (vLLM), or with 'extra_body: {adapters: PATH}' (mlx-lm)."
            )
        for name in _LOCAL_ONLY:
            if self.base_url and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} has no effect with base_url. Remove it, or use 'serve: local'.")
        return self


class Baseline(UserModel):
    """An arm that is a program, not a model."""

    baseline: Literal["parser"]


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, str(name))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key)
    else:
        yield key, value
