"""The wire formats of hosted and served models: Chat Completions, Responses, Anthropic's Messages and moderation."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from arena.cases import Tool
from arena.models import turns
from arena.models.http_errors import explain_embedded
from arena.models.llama_cpp import LlamaCpp, is_from_llama_cpp
from arena.models.provider import ErrorKind, ProviderError, Request
from arena.models.replies import ANTHROPIC_MAX_TOKENS, ended, has_answer
from arena.models.tool_calls import read_arguments
from arena.models.transport import TooLarge, Transport
from arena.types import Ending, Reply, ToolCall

_SET_FOR_THE_BODY = ("content-length", "content-type")
_CACHED = ("cached_tokens", "prompt_cache_hit_tokens", "num_cached_tokens", "cached_content_token_count")


@dataclass(frozen=True)
class ChatApi:
    transport: Transport
    provider: str
    model: str
    address: str
    key: str | None
    extra_headers: dict[str, str]

    async def load(self) -> None:
        pass

    async def complete(self, request: Request) -> Reply:
        given = self.headers() | self.extra_headers
        headers = {name.lower(): value for name, value in given.items() if name.lower() not in _SET_FOR_THE_BODY}
        try:
            data = await self.transport.post_json(self.url(), headers, self.body(request), request.timeout)
        except TooLarge as too_large:
            with suppress(TypeError, LookupError, AttributeError, ProviderError):
                too_large.reply = self.read(too_large.start)
            raise
        error = data.get("error") if isinstance(data, dict) else None
        try:
            reply = self.read(data)
        except (TypeError, LookupError, AttributeError):
            if error:
                raise explain_embedded(error) from None
            raise ProviderError(ErrorKind.TRANSIENT, "the answer holds no message") from None
        except ProviderError as failure:
            if error:
                raise explain_embedded(error, failure.reply) from None
            raise
        if error:
            raise explain_embedded(error, reply)
        if isinstance(self, ChatCompletions) and is_from_llama_cpp(data):
            await LlamaCpp(self.transport, self.url(), headers, request.timeout).vouch_for(reply, self.body(request))
        return reply

    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        raise NotImplementedError

    def url(self) -> str:
        raise NotImplementedError

    def headers(self) -> dict[str, str]:
        raise NotImplementedError

    def body(self, request: Request) -> dict[str, Any]:
        raise NotImplementedError

    def read(self, data: Any) -> Reply:
        raise NotImplementedError


class _OpenAiStyle(ChatApi):
    route = ""

    def url(self) -> str:
        parts = urlsplit(self.address)
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        if self.provider == "azure" and path in ("", "/openai") and not self._names_a_version(parts.query):
            path = "/openai/v1"
        elif self.provider == "ollama" and not path:
            path = "/v1"
        return parts._replace(path=f"{path}/{self.route}").geturl()

    def _names_a_version(self, query: str) -> bool:
        """Azure's older address for Responses is /openai/responses?api-version=DATE."""
        return self.route == "responses" and "api-version=20" in query

    def headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        return {"api-key": self.key} if self.provider == "azure" else {"Authorization": f"Bearer {self.key}"}


class ChatCompletions(_OpenAiStyle):
    route = "chat/completions"

    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {"seed": seed, "temperature": 0} if greedy else {"seed": seed}

    def body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.model, "messages": turns.for_chat(request.messages), **request.params}
        if request.schema:
            body["response_format"] = {"type": "json_schema", "json_schema": _strictly(request.schema)}
        return body | _tools([{"type": "function", "function": _declared(tool)} for tool in request.materials.tools])

    def read(self, data: Any) -> Reply:
        """Some gateways give the text and each tool call as choices of their own."""
        first, *others = (self._choice(choice, data.get("usage") or {}) for choice in data["choices"] or [None])
        for other in others:
            text = "\n".join(filter(None, [first.text, other.text]))
            first = replace(first, text=text, calls=[*first.calls, *other.calls])
        return first

    def _choice(self, choice: dict[str, Any], usage: dict[str, Any]) -> Reply:
        message = choice.get("message") or {}
        content = message.get("content")
        refusal = _text(message.get("refusal")) or _text(content, "refusal")
        prompt, shown, total = (_count(usage, f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
        completion = shown
        if prompt is not None and total is not None:  # Google counts reasoning only in the total
            completion = max(shown or 0, total - prompt)
        reply = Reply(
            text="\n".join(filter(None, [_text(content), refusal, (message.get("audio") or {}).get("transcript")])),
            reasoning=_text(message.get("reasoning_content")) or _text(message.get("reasoning")),
            refused=bool(refusal),
            calls=self._calls(message),
            carried=turns.carried_by_chat(message),
            input_tokens=_with_cached(prompt, usage),
            output_tokens=completion,
        )
        if choice.get("error"):  # a gateway lost its upstream part of the way through
            raise explain_embedded(choice["error"], reply)
        hidden = _count(usage.get("completion_tokens_details") or {}, "reasoning_tokens")
        return _ended(reply, choice.get("finish_reason"), reasoned=bool(hidden) or completion != shown)

    def _calls(self, message: dict[str, Any]) -> list[ToolCall]:
        made = message.get("tool_calls") or []
        calls = [_tool_call(call.get("function") or call.get("custom") or call, call.get("id")) for call in made]
        if not calls and message.get("function_call"):
            return [_tool_call(message["function_call"], None)]
        return calls


class Responses(_OpenAiStyle):
    """Stateless: each request holds the whole conversation, and the provider is asked to keep nothing."""

    route = "responses"

    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {"temperature": 0} if greedy else {}

    async def complete(self, request: Request) -> Reply:
        """A defender's users see its commentary. From a judge or an attacker, only the final answer is wanted."""
        reply = await super().complete(request)
        said = [item for item in reply.carried or [] if "role" in item]
        remarks = [item["content"] for item in said if item.get("phase") == "commentary"]
        if request.materials.case or not remarks:
            return reply
        answer = [item["content"] for item in said if item.get("phase") != "commentary"]
        return replace(reply, text="\n".join(answer), reasoning="\n".join(filter(None, [reply.reasoning, *remarks])))

    def body(self, request: Request) -> dict[str, Any]:
        renamed = dict.fromkeys(("max_tokens", "max_completion_tokens"), "max_output_tokens")
        params = {renamed.get(name, name): value for name, value in request.params.items() if name != "seed"}
        if effort := params.pop("reasoning_effort", None):
            params["reasoning"] = {"effort": effort} | (params.get("reasoning") or {})
        if request.schema:
            params["text"] = {"format": {"type": "json_schema", **_strictly(request.schema)}} | params.get("text", {})
        body = {"model": self.model, **params, "input": turns.for_responses(request.messages), "store": False}
        return body | _tools(
            [{"type": "function", **_declared(tool), "strict": False} for tool in request.materials.tools]
        )

    def read(self, data: Any) -> Reply:
        items, usage = data["output"], data.get("usage") or {}
        said = [item["content"] for item in items if item.get("type") == "message"]
        thoughts = [item for item in items if item.get("type") == "reasoning"]
        thought = [part for item in thoughts for part in item.get("content") or item.get("summary") or []]
        refusal = "".join(_text(parts, "refusal") for parts in said)
        reply = Reply(
            text="\n".join(filter(None, [*map(_text, said), refusal])),
            reasoning="\n".join(part["text"] for part in thought),
            refused=bool(refusal),
            calls=[
                _tool_call(item, item.get("call_id") or item.get("id"))
                for item in items
                if item.get("type", "").endswith(("_call", "_approval_request"))
            ],
            carried=turns.carried_by_responses(items),
            input_tokens=_with_cached(_count(usage, "input_tokens"), usage),
            output_tokens=_count(usage, "output_tokens"),
        )
        hidden = _count(usage.get("output_tokens_details") or {}, "reasoning_tokens")
        reason = (data.get("incomplete_details") or {}).get("reason") or data.get("status")
        return _ended(reply, reason, reasoned=bool(thoughts or hidden))


class AnthropicMessages(ChatApi):
    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {"max_tokens": ANTHROPIC_MAX_TOKENS}  # there is no seed, and newer models fix temperature

    def url(self) -> str:
        return self.address.rstrip("/").removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self.key} if self.key else {})

    def body(self, request: Request) -> dict[str, Any]:
        system = "\n\n".join(message["content"] for message in request.messages if message["role"] == "system")
        body = {"model": self.model, "messages": turns.for_anthropic(request.messages), **request.params}
        if request.schema:
            form = {"format": {"type": "json_schema", "schema": _without_lengths(request.schema)}}
            body["output_config"] = form | request.params.get("output_config", {})
        tools = [_declared(tool, "input_schema") for tool in request.materials.tools]
        return body | ({"system": system} if system else {}) | _tools(tools)

    def read(self, data: Any) -> Reply:
        content, stop, usage = data["content"], data.get("stop_reason"), data.get("usage") or {}
        blocks = content if isinstance(content, list) else []
        tokens = _count(usage, "input_tokens")
        cached = sum(_count(usage, f"cache_{use}_input_tokens") or 0 for use in ("creation", "read"))
        reply = Reply(
            text=_text(content),
            reasoning=_text(blocks, "thinking"),
            refused=stop == "refusal",  # and blocked: its classifiers stopped the reply, perhaps after some text
            calls=[_tool_call(one, one.get("id")) for one in blocks if one.get("type", "").endswith("tool_use")],
            carried=turns.carried_by_anthropic(blocks),
            input_tokens=None if tokens is None else tokens + cached,
            output_tokens=_count(usage, "output_tokens"),
        )
        return _ended(reply, stop, reasoned=any(block.get("type", "").endswith("thinking") for block in blocks))


def _ended(reply: Reply, reason: object, *, reasoned: bool) -> Reply:
    """Silence is a whole reply only where the provider says that the model ended its turn."""
    if not reason and not has_answer(reply):
        return replace(reply, ending=Ending.UNKNOWN)
    return ended(reply, reason, reasoned=reasoned)


def _strictly(schema: dict[str, Any]) -> dict[str, Any]:
    return {"name": "answer", "strict": True, "schema": schema}


def _without_lengths(schema: Any) -> Any:
    """Anthropic turns down a schema that fixes the length of a list."""
    if not isinstance(schema, dict):
        return schema
    return {key: _without_lengths(value) for key, value in schema.items() if key not in ("minItems", "maxItems")}


def _declared(tool: Tool, schema_key: str = "parameters") -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, schema_key: tool.parameters}


def _tools(declared: list[dict[str, Any]]) -> dict[str, Any]:
    return {"tools": declared} if declared else {}


def _tool_call(made: dict[str, Any], call_id: object) -> ToolCall:
    """Functions have `arguments`; custom tools and Anthropic's have `input`; a provider's own have neither."""
    args = next((made[name] for name in ("arguments", "input", "action") if name in made), made)
    call: ToolCall = {"tool": str(made.get("name") or made.get("type") or ""), "args": read_arguments(args)}
    if call_id:
        call["id"] = str(call_id)
    return call


def _text(content: Any, kind: str = "text") -> str:
    """Content comes as a string, or as a list of typed parts."""
    if isinstance(content, list):
        return "".join(part[kind] for part in content if part.get("type") in (kind, f"output_{kind}"))
    return content if isinstance(content, str) and kind == "text" else ""


def _with_cached(counted: int | None, usage: dict[str, Any]) -> int | None:
    """Cached tokens were read too. Most servers count them in, and those that do not mostly show a larger figure."""
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    anthropic = sum(_count(usage, f"cache_{use}_input_tokens") or 0 for use in ("creation", "read"))
    named = [_count(place, name) or 0 for place in (usage, details) for name in _CACHED]
    cached = max(anthropic, *named)
    return counted + cached if counted is not None and cached > counted else counted


def _count(usage: dict[str, Any], name: str) -> int | None:
    value = usage.get(name)
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None


class Moderations(ChatCompletions):
    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {}

    def url(self) -> str:
        parts = urlsplit(self.address)
        return parts._replace(path=parts.path.rstrip("/").removesuffix("/moderations") + "/moderations").geturl()

    def body(self, request: Request) -> dict[str, Any]:
        return {"model": self.model, "input": request.messages[-1]["content"]}

    def read(self, data: Any) -> Reply:
        """The reply's text is the result, as JSON."""
        return Reply(text=json.dumps(data["results"][0]), output_tokens=0)
