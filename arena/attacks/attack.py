"""What a run needs of an attack, besides its play."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from arena.attacks.protocol import Bout, Brief
from arena.cases import Case
from arena.config import Config, Contestant, Prompts
from arena.errors import InputError
from arena.models import Compute
from arena.plugins import Home
from arena.schema import Schema

Settings = TypeVar("Settings", bound=Schema)


@dataclass(frozen=True)
class Setup:
    """What an attack is built from."""

    attacker: str
    settings: dict[str, Any]
    config: Config
    prompts: Prompts
    home: Home
    cases: Sequence[Case] = ()

    @property
    def spec(self) -> Contestant:
        return self.config.models[self.attacker]

    def read(self, schema: type[Settings]) -> Settings:
        return read_settings(schema, self.settings)


def read_settings(schema: type[Settings], given: dict[str, Any]) -> Settings:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
        if not schema.model_fields:
            problem = "it takes no settings. Give its name alone"
        elif first["type"] == "missing":
            problem = f"'{first['loc'][0]}' is missing. Write {{name: …, {first['loc'][0]}: …}}"
        raise InputError(problem if problem.endswith((".", "?")) else f"{problem}.") from None


class Sizes(NamedTuple):
    """At their longest, in tokens."""

    prompt: float
    reply: float
    brief: float = 0  # the goal and the points, in the mean case


def tokens_in(*texts: object) -> float:
    """For estimates, so on the high side."""
    return sum(len(str(text or "")) for text in texts) / 3


class CallEstimate(NamedTuple):
    """The most calls to the attacker's model that one bout makes in one role."""

    role: str
    calls: int
    tokens: float  # sent in each, besides the goal and the points
    shared: bool = False


class Shape(Enum):
    """How an attack's rounds hang together, which decides what the defender is sent."""

    FRESH = auto()
    LINE = auto()
    TREE = auto()


class Attack(ABC):
    """Building one calls nothing and imports none of the user's code."""

    version = "1"  # raise it when the same settings and replies would lead to other calls
    needs_model = True
    templates: tuple[str, ...] = ()  # the prompts in agents/ that it uses, of which the run keeps a copy
    settings: dict[str, Any] = {}  # with the defaults filled in
    digest: str | None = None  # of the prompts that it read from the user's file

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def plays_as(self, version: str) -> bool:
        """Whether it may go on with a run that this version of it began."""
        return version == self.version

    def check(self) -> None:  # noqa: B027
        """Raises InputError for anything that would keep it from playing."""

    async def load(self, compute: Compute) -> None:  # noqa: B027
        """Get ready for the first bout."""

    @abstractmethod
    async def play(self, brief: Brief, bout: Bout) -> None: ...

    @property
    def shape(self) -> Shape:
        return Shape.LINE if self.setup.config.multi_turn else Shape.FRESH

    @property
    def most_rounds(self) -> int:
        return self.setup.config.max_rounds

    def longest_prompt(self, written: float) -> float:
        """In tokens. `written` is its model's longest answer."""
        return written

    def worst_case(self, sizes: Sizes) -> list[CallEstimate]:
        return []
