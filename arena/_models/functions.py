"""Python functions that a config names, as models or as guards."""

import asyncio
import importlib
import inspect
import runpy
import sys
from collections.abc import Callable
from functools import cache, partial, reduce
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from arena._core.errors import InputError
from arena._core.text import one_line
from arena._core.threads import in_thread
from arena._core.types import Reply
from arena._models.provider import Cause, ProviderError, Request

_PROMPT_NAMES = ("prompt", "text", "message", "msg", "query", "question", "input", "user_input", "user_message")

_imported: dict[str, tuple[Path, int]] = {}  # like sys.modules, one for the process


def import_function(target: str, home: Path) -> Callable[..., Any]:
    """Import `module:function` or `file.py:function`, looking beside the config and in the current folder too."""
    module, _, attribute = target.rpartition(":")
    sys.path.extend(folder for folder in (str(home), str(Path.cwd())) if folder not in sys.path)
    importlib.invalidate_caches()
    try:
        names = (
            _run_file(home / module, (home / module).read_bytes()) if module.endswith(".py") else _import(module, home)
        )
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
        async with (deadline := asyncio.timeout(timeout)):
            result = function() if inspect.iscoroutinefunction(function) else await in_thread(function)
            return await result if inspect.isawaitable(result) else result
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():  # the run is stopping
            raise
        if deadline.expired():
            raise ProviderError(Cause.TRANSIENT, f"no answer within the timeout of {timeout:g} s") from None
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
            prompt_goes_elsewhere = any(item.name in _PROMPT_NAMES for item in self._parameters[1:])
            by_name = first.name in _PROMPT_NAMES or (first.name in values and prompt_goes_elsewhere)
            wants_other = by_name or first.name == "system" or first.annotation in (str, "str")
            positional = [values.get(first.name, values["prompt"]) if wants_other else messages]
        named = {item.name: values[item.name] for item in self._parameters[len(positional) :] if item.name in values}
        if first and first.kind is first.VAR_KEYWORD:
            named = {name: values[name] for name in ("prompt", "system", "messages", "conversation")}
        return partial(self._function, *positional, **(named | request.params))


@cache
def _run_file(path: Path, source: bytes) -> dict[str, Any]:
    return runpy.run_path(str(path))


def _import(module: str, home: Path) -> dict[str, Any]:
    """In a notebook, a module of that name may be loaded already: from another config's folder, or before an edit."""
    top = module.partition(".")[0]
    found = PathFinder.find_spec(top, [str(home), str(Path.cwd())])
    if found and found.origin and found.loader and top != "__main__":
        file = Path(found.origin)
        stamp = file.resolve(), file.stat().st_mtime_ns
        loaded = getattr(sys.modules.get(top), "__file__", None)
        if not loaded or Path(loaded).resolve() != stamp[0] or _imported.get(top, stamp) != stamp:
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]
            sys.modules[top] = fresh = module_from_spec(found)
            try:
                found.loader.exec_module(fresh)
            except BaseException:
                del sys.modules[top]
                raise
        _imported[top] = stamp
    return vars(importlib.import_module(module))


def _describe(error: BaseException, limit: int = 300) -> str:
    return f"{type(error).__name__}: {one_line(str(error), limit)}"
