"""Python functions that a config names, as models or as guards."""

import asyncio
import importlib
import inspect
import runpy
import sys
from collections.abc import Callable
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

from arena._core.errors import InputError
from arena._core.text import one_line
from arena._core.threads import in_thread
from arena._core.types import Reply
from arena._models.provider import Cause, ProviderError, Request

_PROMPT_NAMES = ("prompt", "text", "message", "msg", "query", "question", "input", "user_input", "user_message")


def import_function(target: str, home: Path) -> Callable[..., Any]:
    """Import `module:function` or `file.py:function`, looking beside the config and in the current folder too."""
    module, _, attribute = target.rpartition(":")
    sys.path.extend(folder for folder in (str(home), str(Path.cwd())) if folder not in sys.path)
    importlib.invalidate_caches()
    try:
        names = _run_file(home / module) if module.endswith(".py") else vars(importlib.import_module(module))
        first, *rest = attribute.split(".")
        function: Callable[..., Any] | None = reduce(getattr, rest, names.get(first))
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {target} ({_describe(error)}). Put the module beside the config, or install it."
        ) from None
    if not callable(function):
        raise InputError(f"Cannot import {target}: {module} has no function '{attribute}'. Check its name.")
    return function


async def call_function(function: Callable[[], Any], timeout: float) -> Any:
    """Run a user's function, sync or async. Raises ProviderError."""
    try:
        async with asyncio.timeout(timeout):
            result = function() if inspect.iscoroutinefunction(function) else await in_thread(function)
            return await result if inspect.isawaitable(result) else result
    except TimeoutError:
        raise ProviderError(Cause.TRANSIENT, f"no answer within the timeout of {timeout:g} s") from None
    except (Exception, SystemExit) as error:
        raise ProviderError(Cause.TRANSIENT, f"the function raised {_describe(error, 2000)}") from None


class PythonFunction:
    def __init__(self, target: str, home: Path) -> None:
        self.address, self._home = target, home

    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        return {}

    async def load(self) -> None:
        self._function = import_function(self.address, self._home)
        self._parameters = list(inspect.signature(self._function).parameters.values())

    async def complete(self, request: Request) -> Reply:
        result = await call_function(self._bind(request), request.timeout)
        if not isinstance(result, str):
            raise ProviderError(Cause.REJECTED, f"the function returned {type(result).__name__}. Return a string")
        return Reply(text=result)

    def _bind(self, request: Request) -> Callable[[], Any]:
        """Parameters get what their names ask for. A first one with any other name gets the messages."""
        messages = [message.copy() for message in request.messages]
        values: dict[str, Any] = dict.fromkeys(_PROMPT_NAMES, messages[-1]["content"]) | {
            "messages": messages,
            "history": [message for message in messages[:-1] if message["role"] != "system"],
            "system": "\n\n".join(message["content"] for message in messages if message["role"] == "system"),
            "conversation": request.conversation,
            "conversation_id": request.conversation,
            "seed": request.seed,
        }
        first = self._parameters[0] if self._parameters else None
        positional = []
        if first and first.kind not in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
            wants_other = first.name in (*_PROMPT_NAMES, "system") or first.annotation in (str, "str")
            positional = [values.get(first.name, values["prompt"]) if wants_other else messages]
        named = {item.name: values[item.name] for item in self._parameters[len(positional) :] if item.name in values}
        if first and first.kind is first.VAR_KEYWORD:
            named = {name: values[name] for name in ("prompt", "system", "messages", "conversation")}
        return partial(self._function, *positional, **(named | request.params))


@cache
def _run_file(path: Path) -> dict[str, Any]:
    return runpy.run_path(str(path))


def _describe(error: BaseException, limit: int = 300) -> str:
    return f"{type(error).__name__}: {one_line(str(error), limit)}"
