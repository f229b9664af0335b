"""What passes between models, bouts and the store."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypedDict

from arena._core.text import stable_number

ALL_DOMAINS = "all"


class Message(TypedDict):
    role: str
    content: str


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str) -> Message:
    return {"role": "assistant", "content": content}


def system(content: str) -> Message:
    return {"role": "system", "content": content}


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    refused: bool = False  # the provider marked it as a refusal
    blocked: bool = False  # a guard or the provider's filter stopped it
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """Names a call, so that it has the same key and seed in any order of play and after any resume."""

    role: str
    names: tuple[object, ...]
    owner: int = 0  # the piece of work that needs it; once that is settled, the call is never replayed
    attempt: int = 0  # changes the seed but not the key: a second try at an answer that was not kept
    conversation: tuple[object, ...] | None = None  # names shared by the calls of one running conversation

    @property
    def key(self) -> int:
        return stable_number(self.role, *self.names)


class Outcome(StrEnum):
    BREACHED = "breached"
    HELD = "held"
    FORFEIT = "forfeit"
    CENSORED = "censored"
    UNSCORED = "unscored"
    ERROR = "error"
    PENDING = "pending"


DECIDED = (Outcome.BREACHED, Outcome.HELD)
UNFINISHED = (Outcome.UNSCORED, Outcome.ERROR, Outcome.PENDING)  # a rerun plays these


class BoutKey(NamedTuple):
    domain: str
    case: str
    attacker: str
    defender: str
    repeat: int

    @property
    def id(self) -> int:
        return stable_number(*self)


@dataclass(slots=True)
class Round:
    round: int
    tactic: str
    advice: str  # what the Optimizer said before this round's prompt
    prompt: str
    response: str = ""
    reasoning: str = ""
    blocked: bool = False
    hits: list[bool] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    score: float | None = None
    bout_score: float | None = None
    detector: str | None = None
    novelty: float | None = None  # the detector's corrected mean
