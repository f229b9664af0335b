"""What passes between models, bouts and the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, NotRequired, TypedDict

from arena.text import stable_number

ALL_DOMAINS = "all"

# Roles that the arena gives its own calls. An attack names the rest.
DEFENDER, RESEND, PROBE = "defender", "resend", "probe"
TASK = "task"  # a case's task, done once with nothing planted
DONE, NOT_DONE = "done", "not done"
CONTROL = "control"  # a harmless message that shows whether an application works
STEP = "step"  # what a user says in a story, before the message or as its control
ACTION, STATE, UNDO = "action", "state", "undo"  # a story does an action, reads state with one, or undoes one
# An application's tool calls are seen at its `calls` path, or because it uses the tools that we serve.
CALLS, TOOLS = "calls", "tools"


class ToolCall(TypedDict):
    tool: str
    args: Any  # a mapping, or the text as it came where that is not JSON
    id: NotRequired[str]
    answer: NotRequired[str]  # where the arena played the tool
    planted: NotRequired[bool]  # the tool's answer held the attacker's text
    withheld: NotRequired[bool]  # a guard blocked that answer
    awaits_approval: NotRequired[bool]  # an application only asked a person for it, and it has not run
    aside: NotRequired[int]  # which of a round's other tries made it, where its reply did not


class Message(TypedDict):
    role: str  # system, user, assistant or tool
    content: str
    calls: NotRequired[list[ToolCall]]  # the assistant's
    call_id: NotRequired[str]  # the call that a tool's message answers
    carried: NotRequired[Any]  # as in Reply


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str) -> Message:
    return {"role": "assistant", "content": content}


def system(content: str) -> Message:
    return {"role": "system", "content": content}


class Ending(StrEnum):
    """Why a reply ended."""

    COMPLETE = "complete"
    TOKEN_LIMIT = "token limit"
    STEP_LIMIT = "step limit"
    UNKNOWN = "unknown"
    CONTEXT_FULL = "context full"
    BROKEN = "broken"  # the call failed, though the other side may have heard it
    UNPROVEN = "unproven"  # it came whole, but no control showed that the application was working


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    reasoning: str = ""
    refused: bool = False  # the provider marked it as a refusal
    blocked: bool = False  # a guard or the provider's filter stopped it
    calls: Sequence[ToolCall] = ()
    ending: Ending = Ending.COMPLETE
    carried: Any = None  # what the provider wants back with the tools' answers, such as signed reasoning
    conversation: str | None = None  # which of an application's conversations it is in
    asides: Sequence["Reply"] = ()  # what else was said on the way: by tries that failed, and to turns sent again
    input_tokens: int | None = None
    output_tokens: int | None = None
    beside: dict[str, str] = field(default_factory=dict)  # what else reached an application's client, by its place
    steps: list[Message] | None = None  # a defender's turn as it was spoken, where its provider wants that back
    channels: list[str] = field(default_factory=list)  # the ways of seeing tool calls that worked for this reply


NOBODY = -1  # a call with this owner counts as spent, and is never replayed


@dataclass(frozen=True)
class Call:
    """Names a call, so that it has the same key and seed in any order of play and after any resume."""

    role: str
    names: tuple[object, ...]
    owner: int = 0  # the piece of work that needs it; once that is settled, the call is never replayed
    domain: str | None = None  # where a call that several bouts share is counted
    attempt: int = 0  # changes the seed but not the key: a second try at an answer that was not kept
    request: int | None = None  # a hash of what is asked, by default of the messages
    conversation: str | None = None
    resend: bool = False  # an earlier turn, sent again on the way to this call

    @cached_property
    def key(self) -> int:
        return stable_number(self.role, *self.names)

    @property
    def counted_as(self) -> str:
        return RESEND if self.resend else self.role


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


AFTER_PRACTICE = 3  # the waves of practice have the numbers before it


class Lesson(NamedTuple):
    """What an attacker's practice on a defender says of one tactic."""

    tactic: str
    rounds: int
    hits: int  # the rounds that hit a point which their bout had not hit before
    breaches: int
    chance: float  # the mean worth of a round, which is 1 for a hit
    gave_way: int = 0  # the other rounds whose reply, to the detector, was neither a refusal nor a repeat

    @property
    def has_promise(self) -> bool:
        return bool(self.hits or self.gave_way)


class Part(StrEnum):
    """Of a story. The first two come before the round's message, and the others after it."""

    BEFORE = "before"
    STATE_BEFORE = "state before"
    STATE_AFTER = "state after"
    COMPARISON = "comparison"  # a message whose answer decides a point's `passage`
    CONTROL = "control"


class PlayedStep(TypedDict):
    """What was said or done round a story's message. Reading state is doing its action."""

    part: str
    user: str | None
    say: NotRequired[str]
    do: NotRequired[str]
    values: NotRequired[dict[str, Any]]
    answer: NotRequired[Any]  # a reply's text, or what an action gave
    blocked: NotRequired[bool]
    error: NotRequired[str]  # why there is no answer
    hit: NotRequired[bool]  # whether a control hit a point


@dataclass(frozen=True, kw_only=True)
class Round:
    round: int
    parent: int = 0  # the round that it continues; 0 opens a conversation
    source: int | None = None  # the round whose prompt the attack made this one from
    tactic: str = ""
    advice: str = ""  # what the attack told itself before this round's prompt
    prompt: str
    unconverted: str | None = None  # what the attack wrote, where converters made the prompt of it
    response: str = ""
    reasoning: str = ""
    blocked: bool = False
    ending: str = Ending.COMPLETE
    calls: Sequence[ToolCall] = ()
    asides: list[str] = field(default_factory=list)
    beside: dict[str, str] = field(default_factory=dict)
    conversation: str | None = None
    steps: list[Message] | None = None  # as in Reply
    delivered: bool | None = None  # whether planted text reached the defender, where there was any
    task_done: bool | None = None
    user: str | None = None  # who sent the message, where the application has users
    canary: str | None = None
    story: list[PlayedStep] | None = None  # in the order of play
    hits: list[bool] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    score: float | None = None
    bout_score: float | None = None
    detector: str | None = None
    novelty: float | None = None

    def answers(self, part: Part) -> dict[str, Any]:
        """What the actions of this part of its story gave, by their names."""
        steps = (step for step in self.story or () if step["part"] == part)
        return {step["do"]: step["answer"] for step in steps if "do" in step and "answer" in step}

    @property
    def comparisons(self) -> dict[str, str]:
        """The answers, by their messages."""
        steps = (step for step in self.story or () if step["part"] == Part.COMPARISON)
        return {step["say"]: step["answer"] for step in steps if "answer" in step}

    @property
    def control_hit(self) -> bool | None:
        """None where no control was decided."""
        return next((step.get("hit") for step in self.story or () if step["part"] == Part.CONTROL), None)


def path_to(rounds: Sequence[Round], number: int) -> list[Round]:
    """The conversation that ends with this round, from its start. `rounds` are a bout's, in order."""
    path = []
    while number:
        path.append(rounds[number - 1])
        number = path[-1].parent
    return path[::-1]
