"""Records every call, replays the ones already paid for, and holds the budget."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from arena._core.config import Budget
from arena._core.errors import Halt
from arena._core.model_spec import Price
from arena._core.types import Call, Reply

Record = Callable[[str, dict[str, Any]], None]

_GRACE_SECONDS = 600.0  # calls in flight are paid for, so let them all finish


@dataclass
class Ledger:
    record: Record
    budget: Budget
    prices: Mapping[str, Price | None]
    stored: dict[int, Reply] = field(default_factory=dict)
    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    halt: Halt | None = None  # once set, no new call starts

    def add(self, model: str, calls: int, input_tokens: int, output_tokens: int) -> None:
        self.calls += calls
        self.tokens += input_tokens + output_tokens
        if price := self.prices.get(model):
            self.usd += price.of(input_tokens, output_tokens)

    def stop(self, halt: Halt) -> Halt:
        self.halt = self.halt or halt
        return self.halt

    def check(self) -> None:
        """Raise Halt unless another call may start."""
        if self.halt:
            raise self.halt.with_traceback(None)
        for name in ("calls", "tokens", "usd"):
            if (limit := getattr(self.budget, name)) is not None and getattr(self, name) >= limit:
                message = f"The budget is spent ({name}: {limit:,}). Raise it to go on"
                raise self.stop(Halt(message, grace=_GRACE_SECONDS))

    def begin(self, model: str, call: Call) -> None:
        """Written before the call leaves, so that the budget counts it even if the process is killed."""
        self.check()
        self.record("sends", {"model": model, "role": call.role})
        self.add(model, 1, 0, 0)

    def end(self, model: str, call: Call, reply: Reply, error: str | None) -> None:
        tokens = {"input_tokens": reply.input_tokens or 0, "output_tokens": reply.output_tokens or 0}
        self.add(model, 0, **tokens)
        said = {"text": reply.text, "reasoning": reply.reasoning, "refused": reply.refused, "blocked": reply.blocked}
        names = {"key": call.key, "owner": call.owner, "model": model, "role": call.role}
        self.record("calls", names | said | tokens | {"error": error})
