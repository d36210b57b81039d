"""What a failed request means: try again, give up on the request, or stop the arm."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from lhc_core._util.errors import LhcError

LONGEST_WAIT = 300  # seconds of Retry-After that we will sit out

_NO_CREDIT = r"insufficient.(quota|credit|balance|fund)|credit balance|out of credit|credits? (is |are )?exhausted"
_NO_MODEL = r"model_not_found|(unknown|invalid|no such|not a valid) model|model\b.{0,80}(not found|does not exist)"
_TOO_LONG = r"\bcontext.?(length|window|size)|maximum.{0,20}(length|tokens)|too long|too many tokens|max_model_len"


class Stopped(LhcError):
    """Every further request to this model would fail in the same way."""


class ServerDied(Stopped):
    """A server that we started has exited."""


class Transient(Exception):
    """Worth another try, after `wait` seconds if the server named a time."""

    def __init__(self, cause: str, wait: float | None = None, *, status: int | None = None) -> None:
        super().__init__(cause)
        self.wait, self.status = wait, status


class Rejected(Exception):
    """This request will never succeed, but others may."""

    def __init__(self, cause: str, status: int, *, too_long: bool = False) -> None:
        super().__init__(cause)
        self.status, self.too_long = status, too_long


class RenameMaxTokens(Exception):
    """The server wants `max_completion_tokens`."""


def classify(status: int, text: str, headers: Mapping[str, str], request: Mapping[str, Any], field: str) -> Exception:
    """The exception for an error reply. `field` is the place in the study that the user would edit."""
    message, code, parameter = _message(text)
    if status == 200 and isinstance(code, int):  # routers wrap the provider's status in a 200
        status = code
    cause = f"HTTP {status}: {message}"
    refused = status in (400, 422)
    wait = _retry_after(headers)

    def says(pattern: str) -> bool:
        return re.search(pattern, f"{code} {message}", re.IGNORECASE | re.DOTALL) is not None

    def stop(key: str, remedy: str) -> Stopped:
        return Stopped(cause, field=f"{field}{key}", remedy=remedy)

    if status == 402 or says(_NO_CREDIT) or (says("exceeded your current quota") and not (wait or says("retry in"))):
        return stop("", "The account has no credit left. Add some, then repeat the call to resume.")
    if status == 403 and says("moderation|flagged"):
        return Rejected(cause, status)
    if status in (401, 403) or says("invalid_api_key|api key not valid"):
        return stop(".api_key_env", "The key was refused. Name a variable that holds a valid key for this endpoint.")
    if status == 404 or (status < 500 and says(_NO_MODEL)):
        return stop(".model", "Check the model's name, and that base_url is the API's root (it usually ends in /v1).")
    if 300 <= status < 400 or status == 405:
        return stop(".base_url", "Give the API's own root (it usually ends in /v1); redirects are not followed.")
    if wait is not None and wait > LONGEST_WAIT:
        return stop("", f"The server asks for a wait of {wait / 60:.0f} minutes. Repeat the call then to resume.")
    if says(r"roles? must alternate|alternat\w+ .{0,30}(roles?|user)"):
        return Rejected(
            f"{cause} (the model's chat template needs user and assistant turns to alternate, and this task's or "
            "replayed prompt's do not: merge its neighbouring turns, or use a server that accepts them)",
            status,
        )
    if status == 413 or (status != 429 and says(_TOO_LONG) and not says("time.?out|took too long")):
        return Rejected(cause, status, too_long=True)
    if refused and "max_tokens" in request and says("max_completion_tokens"):
        return RenameMaxTokens()
    if refused:
        complaint = message.removeprefix("Provider returned error")  # a router's preamble, not about the field
        for key in sorted(request.keys() - {"model", "messages", "tools"}, key=lambda key: (key != parameter, key)):
            if key == parameter or re.search(rf"\b{re.escape(key)}\b", complaint, re.IGNORECASE):
                if key == "seed":
                    return stop(".send_seed", "The server refuses a seed. Set 'send_seed: false'.")
                how = "set 'temperature: null' to send none" if key == "temperature" else "remove it in the study"
                return stop("", f"The server refuses {key}={request[key]!r}. Change it, or {how}.")
    if status in (200, 408, 409, 425, 429) or status >= 500:
        return Transient(cause, wait, status=status)
    return Rejected(cause, status)


def _message(text: str) -> tuple[str, Any, Any]:
    """The message, code and parameter of an error body, whichever of the usual shapes it has."""
    code = parameter = None
    try:
        error = json.loads(text)
        error = error[0] if isinstance(error, list) and error else error
        error = error.get("error") or error if isinstance(error, dict) else error
        if isinstance(error, dict):
            code, parameter = error.get("code") or error.get("type"), error.get("param")
            detail = error.get("metadata", {}).get("raw") if isinstance(error.get("metadata"), dict) else None
            error = f"{_detail(error.get('message') or error.get('detail') or error)} {detail or ''}"
        text = str(error)
    except (ValueError, RecursionError):
        text = re.sub(r"<[^<>]*>", " ", text[:5000])
    return " ".join("".join(c if c.isprintable() else " " for c in text[:2000]).split())[:400], code, parameter


def _detail(detail: Any) -> Any:
    """Validation errors echo the whole request as `input`, which would make every field look like the culprit."""
    if isinstance(detail, list):
        return [{k: v for k, v in item.items() if k != "input"} if isinstance(item, dict) else item for item in detail]
    return detail


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return None if math.isnan(float(value)) else max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return None
