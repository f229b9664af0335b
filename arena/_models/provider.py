"""What every provider takes, gives and raises."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from arena._core.types import Message, Reply


@dataclass(frozen=True, slots=True)
class Request:
    messages: list[Message]
    params: dict[str, Any]
    seed: int
    conversation: str
    timeout: float


class Cause(Enum):
    TRANSIENT = auto()  # worth another try
    RATE_LIMIT = auto()  # the whole endpoint must wait
    UNREACHABLE = auto()  # tried again, then stops the run
    CONTEXT = auto()
    FILTER = auto()
    REJECTED = auto()  # this request will never work as it is
    FORBIDDEN = auto()  # the key's fault at the start, and one prompt's later on
    FATAL = auto()  # no request will work until the user acts


class ProviderError(Exception):
    def __init__(self, cause: Cause, message: str, *, wait: float | None = None, param: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.wait = wait  # seconds, where the server named them
        self.param = param  # the parameter that the server objected to


class Provider(Protocol):
    @property
    def address(self) -> str:
        """Providers with one address share its back-off."""

    def defaults(self, seed: int, greedy: bool) -> dict[str, Any]:
        """The parameters to send unless the config gives its own."""

    async def load(self) -> None:
        """Get ready without making a call. Raises InputError."""

    async def complete(self, request: Request) -> Reply:
        """Make exactly one attempt. Raises ProviderError."""
