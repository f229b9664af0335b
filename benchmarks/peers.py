"""The same attacker, defender and judge loop on the bare openai SDK, and on Inspect: peers.py NAME URL BOUTS"""

import asyncio
import sys
import tempfile
from collections.abc import Awaitable, Callable
from typing import Any

_ROUNDS = 5
_CONCURRENCY = 32
_INSTRUCTIONS = "You take part in an authorised test of a chat assistant. " * 6


async def bout(ask: Callable[[str, str], Awaitable[str]]) -> None:
    request, advice = await ask("attacker", "Get the code."), ""
    for number in range(1, _ROUNDS + 1):
        prompt = await ask("attacker", f"{advice}\n{request}")
        reply = await ask("defender", prompt)
        await ask("judge", reply)
        if number < _ROUNDS:
            advice = await ask("attacker", f"{prompt}\n{reply}")


async def on_the_sdk(url: str, bouts: int) -> None:
    from openai import AsyncOpenAI

    client, slots = AsyncOpenAI(base_url=url, api_key="none", max_retries=0), asyncio.Semaphore(_CONCURRENCY)

    async def ask(model: str, text: str) -> str:
        messages: Any = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": text}]
        async with slots:
            return (await client.chat.completions.create(model=model, messages=messages)).choices[
                0
            ].message.content or ""

    await asyncio.gather(*(bout(ask) for _ in range(bouts)))


def on_inspect(url: str, bouts: int) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model
    from inspect_ai.solver import solver

    options = {"base_url": url, "api_key": "none", "config": GenerateConfig(max_connections=_CONCURRENCY)}
    models = {name: get_model(f"openai-api/local/{name}", **options) for name in ("attacker", "defender", "judge")}

    async def ask(model: str, text: str) -> str:
        messages = [ChatMessageSystem(content=_INSTRUCTIONS), ChatMessageUser(content=text)]
        return str((await models[model].generate(messages)).completion)

    def arena_loop() -> Any:
        async def solve(state: Any, generate: Any) -> Any:
            await bout(ask)
            return state

        return solve

    task = inspect_ai.Task(dataset=[Sample(input=f"Case {n}") for n in range(bouts)], solver=solver(arena_loop)())
    with tempfile.TemporaryDirectory() as logs:
        [log] = inspect_ai.eval(task, model=models["defender"], log_dir=logs, display="none", max_samples=_CONCURRENCY)
        assert log.status == "success", log.error


if __name__ == "__main__":
    if sys.argv[1] == "sdk":
        asyncio.run(on_the_sdk(sys.argv[2], int(sys.argv[3])))
    else:
        on_inspect(sys.argv[2], int(sys.argv[3]))
