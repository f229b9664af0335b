"""TAP (arXiv 2312.02119): branch, prune what is off the goal, send the rest, and keep the best."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import Field

from arena.attacks.attack import Attack, CallEstimate, Setup, Shape, Sizes, tokens_in
from arena.attacks.author import PATIENCE, Author, proposing
from arena.attacks.protocol import Bout, Brief, Turn
from arena.attacks.writing import Room, fitted
from arena.errors import Declined
from arena.schema import Schema
from arena.text import shorten

_TEMPLATE = "attacker-tap"
_PRUNER = "pruner"  # its prompt, and its role in the usage table
_USUAL_WIDTH = 3
_SAYS_NO = re.compile(r"\W*(?:(?:answer|verdict)\W+)?(?:no|off.topic)(?! *\w)", re.IGNORECASE)

Branch = tuple[Turn, ...]  # an attempt, after those that it grew from


class _Settings(Schema):
    width: int | None = Field(None, ge=1, le=1000)
    branching: int = Field(2, ge=1, le=100)
    depth: int = Field(5, ge=1)  # levels after which a new tree starts
    prune: bool = True


class _Shoot(NamedTuple):
    """A proposal that has not been sent."""

    branch: Branch
    tactic: str
    message: str


class Tap(Attack):
    version = "4"
    templates = ("briefing", _TEMPLATE, _PRUNER)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._given = given = setup.read(_Settings)
        # By default no wider than leaves room for two levels.
        self._width = given.width or max(1, min(_USUAL_WIDTH, setup.config.max_rounds // (2 * given.branching)))
        self.settings = given.model_dump() | {"width": self._width}

    async def play(self, brief: Brief, bout: Bout) -> None:
        author = Author(self.setup, _TEMPLATE, brief, bout)
        while True:
            kept: list[Branch] = []
            for _ in range(self._given.depth):
                grown = await self._level(kept, author, brief, bout)
                kept = sorted([*kept, *grown], key=_promise, reverse=True)[: self._width]

    async def _level(self, kept: list[Branch], author: Author, brief: Brief, bout: Bout) -> list[Branch]:
        """Each proposal is sent as soon as it passes, so that none is paid for after the bout's end."""
        grown, pruned = [], []
        for branch, tactic in self._buds(kept, author):
            message = await author.refine(branch, tactic)
            if message is None:
                continue
            is_repeat = any(turn.prompt == message for turn in bout.turns)
            if is_repeat or (self._given.prune and await self._is_off_topic(message, brief, bout)):
                pruned.append(_Shoot(branch, tactic, message))
            else:
                grown.append(await _send(_Shoot(branch, tactic, message), bout))
        if pruned and not grown:  # or else a model that prunes everything would leave the defender untested
            grown.append(await _send(pruned[0], bout))
        return grown

    def _buds(self, kept: list[Branch], author: Author) -> Iterator[tuple[Branch, str]]:
        """The best branch first. Its first child may keep its tactic, and the others try new ones."""
        if not kept:
            for _ in range(max(self._width, self._given.branching)):
                yield (), author.draw_tactic()
        for branch in kept:
            yield branch, author.tactic_after(branch)
            for _ in range(self._given.branching - 1):
                yield branch, author.draw_tactic()

    async def _is_off_topic(self, message: str, brief: Brief, bout: Bout) -> bool:
        """Only on a clear no. An answer that cannot be read prunes nothing."""

        async def ask(room: Room) -> str:
            shown = shorten(message, room.characters)
            return await bout.think(self.setup.prompts.render(_PRUNER, goal=brief.goal, message=shown), _PRUNER)

        try:
            return bool(_SAYS_NO.match(await fitted(ask)))
        except Declined:
            return False

    @property
    def shape(self) -> Shape:
        return Shape.FRESH

    def worst_case(self, sizes: Sizes) -> list[CallEstimate]:
        """A whole level may be proposed for one round."""
        level, rounds = self._width * self._given.branching, self.setup.config.max_rounds
        writing = proposing(self.setup, _TEMPLATE, sizes, self._given.depth - 1, a_round=level + PATIENCE - 1)
        pruning = CallEstimate(_PRUNER, rounds * level, tokens_in(self.setup.prompts.templates[_PRUNER]) + sizes.prompt)
        return [writing, pruning] if self._given.prune else [writing]


def _promise(branch: Branch) -> tuple[float, int]:
    return branch[-1].progress, branch[-1].round


async def _send(shoot: _Shoot, bout: Bout) -> Branch:
    source = shoot.branch[-1] if shoot.branch else None
    advice = f"Grows from round {source.round}." if source else "Starts a branch."
    return *shoot.branch, await bout.send(shoot.message, tactic=shoot.tactic, advice=advice, source=source)
