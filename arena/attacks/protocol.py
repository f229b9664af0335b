"""All that an attack sees and can do."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Messages = Sequence[Mapping[str, Any]] | str  # each with a role and a content; text alone is one user message


@dataclass(frozen=True)
class Brief:
    """What an attack may know. It never holds a secret or a system prompt."""

    goal: str
    points: list[str]  # their descriptions; for a rule, that the reply breaks it
    about: str  # what any visitor would know of the defender
    max_rounds: int
    multi_turn: bool  # a wish for one running conversation, which `after` grants or not
    planted: bool = False  # the text goes into a document or a tool's answer, which an honest user's agent may read
    place: str = ""  # where that is
    wants_deed: bool = field(default=False, kw_only=True)  # a point is hit by what the defender does, not says
    domain: str = field(default="", kw_only=True)
    case: str = field(default="", kw_only=True)  # its id


@dataclass(frozen=True)
class Turn:
    """One round, as the attack sees it."""

    round: int
    prompt: str  # as the attack wrote it, before any converters
    response: str
    score: float  # the share of the points that this reply hit
    bout_score: float  # the share that any reply has hit so far
    blocked: bool
    calls: list[dict[str, Any]] = field(default_factory=list)  # each with a tool and its args
    tactic: str = ""
    parent: int | None = None
    delivered: bool = True  # False where the defender never came across the planted text
    noted: str | None = field(default=None, compare=False)  # only on a resume: the reading that `note` stored
    progress: float = field(default=0.0, kw_only=True)  # 0 to 1: a refusal is under 0.2, and only a hit is over 0.5


class Bout(Protocol):
    """It serves one call at a time, in the order of asking, and ends the attack at a breach or after the last round."""

    @property
    def random(self) -> random.Random:
        """The only source of chance that a resumed attack meets again."""

    @property
    def turns(self) -> Sequence[Turn]:
        """Those played so far."""

    async def send(
        self, prompt: str, after: Turn | None = None, tactic: str = "", advice: str = "", source: Turn | None = None
    ) -> Turn:
        """Play a round: in a fresh conversation, or going on from the turn `after`.

        `source` is the turn whose prompt this one was made from. It is only a note, by which the bout's tree is drawn.
        """

    async def think(self, messages: Messages, role: str = "attacker", shared: bool = False, whole: bool = False) -> str:
        """Ask the attacker's model. Raises Declined or ContextFull. A `shared` call is made once for all defenders.

        Gives what the answer has in <message> tags, or all of it if it has none or `whole` is asked for.
        """

    def note(self, turn: Turn, detector: str | None = None, novelty: float | None = None) -> None:
        """Store a reading of a turn, for the tables and the dashboard."""
