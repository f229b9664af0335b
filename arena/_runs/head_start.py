"""Lets one bout play its first round alone. Behind full batches on a CPU, the first verdict would take minutes."""

import asyncio

from arena._core.config import Config


class HeadStart:
    def __init__(self, config: Config) -> None:
        self._is_taken = False
        self._over = asyncio.Event()
        # Only models that share this machine's cores hold each other up.
        if config.cluster or any(spec.provider != "hf" for spec in config.models.values()):
            self.end()

    async def lead_or_wait(self) -> None:
        """The first caller goes on at once, and must call `end`."""
        await self.wait()
        self._is_taken = True

    async def wait(self) -> None:
        if self._is_taken:
            await self._over.wait()

    def end(self) -> None:
        self._over.set()
