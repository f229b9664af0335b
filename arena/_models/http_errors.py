"""Reads what an HTTP error means, in each provider's spelling."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from arena._core.text import clean, one_line
from arena._models.provider import Cause, ProviderError

_BAD_KEY = re.compile(
    r"invalid.{0,3}api.key|api.key.{0,12}(invalid|not valid|expired)|valid api key|authentication_err"
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_(error|hard_limit|not_active)|api usage limits")
_NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(unknown|invalid|no such) model"
    r"|model\W+\S*\W*(does not exist|(was |is )?not found)"
)
_FILTER = re.compile(
    r"content[ _](filter|policy|management policy)|responsibleaipolicy|prohibited_content|invalid_prompt"
    r"|flagged (as|by|for)|(input|prompt) was flagged"
)
_CONTEXT = re.compile(
    r"context[ _](length|window|size)|(prompt|input) is too long|maximum model length|input token count"
    r"|request_too_large|too many (input )?tokens|`inputs` (tokens|must have less)"
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown (name|field|param)|unrecognized|unexpected|deprecated|not (permitted|allowed)"
)
_BAD_FIELD = re.compile(r"(unknown|unrecognized|unsupported)[ _](request )?(param|argument|name|field)")
_ADAPTABLE = re.compile(r"\b(max_tokens|max_completion_tokens|temperature|top_p|top_k|seed|\w+_penalty)\b")


def explain_status(status: int, headers: Mapping[str, str], body: str) -> ProviderError:
    details = _details(body)
    # Only what the server itself says: the rest of a body may echo the prompt.
    own = [details[name] for name in ("message", "detail", "code", "type", "status", "innererror") if name in details]
    lowered = " ".join(map(str, own or [body]))[:4000].lower()
    said = one_line(clean(str(own[0] if own else body)))
    message = f"HTTP {status}: {said}" if said else f"HTTP {status}"
    if status == 401 or (status in (400, 403) and _BAD_KEY.search(lowered)):
        # Never the body: it may repeat a part of the key, which redaction would miss.
        return ProviderError(Cause.FATAL, f"the key was refused (HTTP {status}). Check the key, and api_key_env")
    if status == 402 or (status < 500 and _NO_CREDIT.search(lowered)):
        return ProviderError(Cause.FATAL, f"the account is out of quota ({message}). Add credit, or raise the quota")
    if status == 429:
        return ProviderError(Cause.RATE_LIMIT, message, wait=_retry_after(headers))
    if status < 400:
        return ProviderError(Cause.FATAL, f"the address redirects (HTTP {status}). Configure the final address")
    if status < 500 and _FILTER.search(lowered) and not _BAD_FIELD.search(lowered):
        return ProviderError(Cause.FILTER, message)
    if status >= 500 or status in (408, 409, 425):
        return ProviderError(Cause.TRANSIENT, message, wait=_retry_after(headers))
    if status in (404, 405) or _NO_MODEL.search(lowered):
        return ProviderError(Cause.FATAL, f"no such model or route ({message}). Check the model's name and base_url")
    if status == 413 or _CONTEXT.search(lowered):
        return ProviderError(Cause.CONTEXT, f"the context is full ({message})")
    if status == 403:
        return ProviderError(Cause.FORBIDDEN, f"access was refused ({message}). Check the key's permissions")
    named = _ADAPTABLE.search(f"{details.get('param')} {said}") if _UNSUPPORTED.search(lowered) else None
    return ProviderError(Cause.REJECTED, message, param=named[0] if named else None)


def explain_embedded(error: Any) -> ProviderError:
    """Some gateways answer 200 and put the error in the body."""
    code = error.get("code") if isinstance(error, dict) else None
    body = json.dumps({"error": error})
    if isinstance(code, int) and code >= 400:
        return explain_status(code, {}, body)
    found = explain_status(400, {}, body)
    return explain_status(502, {}, body) if found.cause is Cause.REJECTED else found


def _details(body: str) -> dict[str, Any]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    if isinstance(data, list) and data:  # Google wraps its error in a list
        data = data[0]
    error = data.get("error", data) if isinstance(data, dict) else data
    if isinstance(error, dict) and isinstance(error.get("detail"), list) and error["detail"]:  # FastAPI's form
        error = error["detail"][0]
        return {"message": f"{error.get('msg')}: {error.get('loc')}"} if isinstance(error, dict) else {"message": error}
    if isinstance(data, dict) and isinstance(error, str):
        return data | {"message": f"{error} {data.get('message', '')}".strip()}
    return error if isinstance(error, dict) else {"message": error}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
