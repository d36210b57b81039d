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
from lhc_core.models.quirks import QUIRKS, Means, Request, Workaround

LONGEST_WAIT = 300  # seconds of Retry-After that we will sit out

MALFORMED = "malformed_tool_call"  # a finish reason of our own

_DELAY = re.compile(
    r"(?:retryDelay\W{1,12}|(?:retry|try again) in )((?:\d{1,9}(?:\.\d+)?(?:ms|[hms]))+)", re.IGNORECASE
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}


class Stopped(LhcError):
    """Every further request to this model would fail in the same way."""


class ServerDied(Stopped):
    """A server that we started has exited."""


class Transient(Exception):
    """Worth another try, after `wait` seconds if the server named a time."""

    def __init__(self, cause: str, wait: float | None = None, *, status: int | None = None) -> None:
        super().__init__(cause)
        self.wait, self.status = wait, status


class RateLimited(Transient):
    """The server wants fewer requests."""


class Rejected(Exception):
    """This request will never succeed, but others may. With a `finish_reason`, the model's reply was the cause."""

    def __init__(
        self, cause: str, status: int | None, *, too_long: bool = False, finish_reason: str | None = None
    ) -> None:
        super().__init__(cause)
        self.status, self.too_long, self.finish_reason = status, too_long, finish_reason


def classify(
    status: int, text: str, headers: Mapping[str, str], request: Request, field: str
) -> Exception | Workaround:
    """What to do about an error reply. `field` is the place in the study that the user would edit."""
    message, code, parameter = _message(text)
    if status == 200 and isinstance(code, int):  # routers wrap the provider's status in a 200
        status = code
    cause = f"HTTP {status}: {message[:400]}"
    wait = _retry_after(headers, text)
    said = f"{code} {message}" + ("" if wait is None else " retry-after")

    def stop(setting: str, remedy: str) -> Stopped:
        return Stopped(cause, field=f"{field}.{setting}".rstrip("."), remedy=remedy)

    def later(kind: type[Transient], cause: str) -> Exception:
        if wait is not None and wait > LONGEST_WAIT:
            return stop("", f"The server asks for a wait of {wait / 60:.0f} minutes. Repeat the call then to resume.")
        return kind(cause, wait, status=status)

    for quirk in QUIRKS:
        if status not in quirk.statuses or quirk.only_with not in request or not re.search(quirk.says, said, re.I):
            continue
        explained = f"{cause} ({quirk.remedy})" if quirk.remedy else cause
        match quirk.means:
            case Workaround() as workaround:
                if workaround.apply(request) != request:
                    return workaround
            case Means.STOP:
                return stop(quirk.setting, quirk.remedy)
            case Means.RATE_LIMIT | Means.TRY_AGAIN:
                return later(RateLimited if quirk.means is Means.RATE_LIMIT else Transient, explained)
            case means:
                finish = {Means.MALFORMED_CALL: MALFORMED, Means.CUT_SHORT: "length"}.get(means)
                return Rejected(explained, status, too_long=means is Means.TOO_LONG, finish_reason=finish)
    if status in (400, 422):
        complaint = message[:400].removeprefix("Provider returned error")  # a router's preamble, not about the field
        for key in sorted(request.keys() - {"model", "messages", "tools"}, key=lambda key: (key != parameter, key)):
            if key == parameter or re.search(rf"\b{re.escape(key)}\b", complaint, re.IGNORECASE):
                if key == "seed":
                    return stop("send_seed", "The server refuses a seed. Set 'send_seed: false'.")
                how = "set 'temperature: null' to send none" if key == "temperature" else "remove it in the study"
                return stop("", f"The server refuses {key}={request[key]!r}. Change it, or {how}.")
    return later(Transient, cause) if status in (200, 408, 409, 425) or status >= 500 else Rejected(cause, status)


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
    return " ".join("".join(c if c.isprintable() else " " for c in text[:2000]).split()), code, parameter


def _detail(detail: Any) -> Any:
    """Validation errors echo the whole request as `input`, which would make every field look like the culprit."""
    if isinstance(detail, list):
        return [{k: v for k, v in item.items() if k != "input"} if isinstance(item, dict) else item for item in detail]
    return detail


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Seconds, from the header or else from the body, where Gemini and Groq give them."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return None if math.isnan(float(value)) else max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    delays = (re.findall(r"([\d.]+)(ms|[hms])", delay.lower()) for delay in _DELAY.findall(body))
    return max((sum(float(number) * _SECONDS[unit] for number, unit in delay) for delay in delays), default=None)
