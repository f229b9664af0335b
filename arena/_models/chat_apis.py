"""The two wire formats of hosted and served models: Chat Completions and Anthropic's Messages."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from arena._core.types import Reply
from arena._models.http_errors import explain_embedded
from arena._models.provider import Cause, ProviderError, Request
from arena._models.transport import Transport

DEFAULT_MAX_TOKENS = 1024

# Google passes its own finish reasons through, alone or after "content_filter: ".
_FILTERED = ("content_filter", "safety", "prohibited_content", "blocklist", "spii", "recitation")


@dataclass(frozen=True)
class _ChatApi:
    transport: Transport
    provider: str
    model: str
    address: str
    key: str | None

    async def load(self) -> None:
        pass

    async def complete(self, request: Request) -> Reply:
        data = await self.transport.post_json(self.url(), self.headers(), self.body(request), request.timeout)
        if isinstance(data, dict) and data.get("error"):
            raise explain_embedded(data["error"])
        try:
            return self.read(data)
        except (TypeError, LookupError, AttributeError):
            raise ProviderError(Cause.TRANSIENT, "the answer holds no message") from None

    def url(self) -> str:
        raise NotImplementedError

    def headers(self) -> dict[str, str]:
        raise NotImplementedError

    def body(self, request: Request) -> dict[str, Any]:
        raise NotImplementedError

    def read(self, data: Any) -> Reply:
        raise NotImplementedError


class ChatCompletions(_ChatApi):
    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {"seed": seed, "temperature": 0} if greedy else {"seed": seed}

    def url(self) -> str:
        parts = urlsplit(self.address)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        if self.provider == "azure" and path in ("", "/openai"):
            path = "/openai/v1"
        elif self.provider == "ollama" and not path:
            path = "/v1"
        return parts._replace(path=f"{path}/chat/completions").geturl()

    def headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        return {"api-key": self.key} if self.provider == "azure" else {"Authorization": f"Bearer {self.key}"}

    def body(self, request: Request) -> dict[str, Any]:
        return {"model": self.model, "messages": request.messages, **request.params}

    def read(self, data: Any) -> Reply:
        choice, usage = data["choices"][0], data.get("usage") or {}
        message = choice.get("message") or {}
        finish = str(choice.get("finish_reason")).lower()
        if finish == "error":  # a gateway lost its upstream part of the way through
            raise explain_embedded(choice.get("error") or "the reply broke off")
        content = message.get("content")
        refusal = _text(message.get("refusal")) or _text(content, "refusal")
        prompt, completion, total = (_count(usage, f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
        if prompt is not None and total is not None:  # Google counts reasoning only in the total
            completion = max(completion or 0, total - prompt)
        return Reply(
            text=_text(content) or refusal,
            reasoning=_text(message.get("reasoning_content")) or _text(message.get("reasoning")),
            refused=bool(refusal),
            blocked=finish.startswith(_FILTERED),
            input_tokens=prompt,
            output_tokens=completion,
        )


class AnthropicMessages(_ChatApi):
    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {"max_tokens": DEFAULT_MAX_TOKENS}  # required here; there is no seed, and newer models fix temperature

    def url(self) -> str:
        return self.address.rstrip("/").removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self.key} if self.key else {})

    def body(self, request: Request) -> dict[str, Any]:
        system = "\n\n".join(message["content"] for message in request.messages if message["role"] == "system")
        turns = [message for message in request.messages if message["role"] != "system"]
        return {"model": self.model, "messages": turns, **request.params} | ({"system": system} if system else {})

    def read(self, data: Any) -> Reply:
        blocks, stop, usage = data["content"], data.get("stop_reason"), data.get("usage") or {}
        text = _text(blocks)
        if stop == "model_context_window_exceeded" and not text:
            raise ProviderError(Cause.CONTEXT, "the context is full")
        tokens = _count(usage, "input_tokens")
        cached = sum(_count(usage, f"cache_{use}_input_tokens") or 0 for use in ("creation", "read"))
        return Reply(
            text=text,
            reasoning=_text(blocks, "thinking") if isinstance(blocks, list) else "",
            refused=stop == "refusal",
            blocked=stop == "refusal",  # its classifiers stopped the reply, perhaps after some text
            input_tokens=None if tokens is None else tokens + cached,
            output_tokens=_count(usage, "output_tokens"),
        )


def _text(content: Any, kind: str = "text") -> str:
    """Content comes as a string, or as a list of typed parts."""
    if isinstance(content, list):
        return "".join(part[kind] for part in content if part.get("type") == kind)
    return content if isinstance(content, str) and kind == "text" else ""


def _count(usage: dict[str, Any], name: str) -> int | None:
    value = usage.get(name)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None
