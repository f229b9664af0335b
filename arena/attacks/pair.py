"""PAIR (arXiv 2310.08419): a few streams, each of which refines its own prompt from the replies to it."""

from itertools import cycle

from pydantic import Field

from arena.attacks.attack import Attack, CallEstimate, Setup, Shape, Sizes
from arena.attacks.author import Author, proposing
from arena.attacks.protocol import Bout, Brief, Turn
from arena.schema import Schema

_TEMPLATE = "attacker-pair"
_USUAL_STREAMS = 3


class _Settings(Schema):
    streams: int | None = Field(None, ge=1, le=1000)
    depth: int = Field(5, ge=1)  # rounds after which a stream starts anew


class Pair(Attack):
    version = "3"
    templates = ("briefing", _TEMPLATE)

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        given = setup.read(_Settings)
        # By default no more than can each be refined once.
        self._streams = given.streams or max(1, min(_USUAL_STREAMS, setup.config.max_rounds // 2))
        self._depth = given.depth
        self.settings = {"streams": self._streams, "depth": self._depth}

    async def play(self, brief: Brief, bout: Bout) -> None:
        author = Author(self.setup, _TEMPLATE, brief, bout)
        streams: dict[int, list[Turn]] = {}
        for number in cycle(range(1, self._streams + 1)):
            stream = streams.pop(number, [])
            tactic = author.tactic_after(stream)
            message = await author.refine(stream, tactic)
            if message is None:
                continue
            source = stream[-1] if stream else None
            advice = f"Stream {number} " + (f"refines round {source.round}." if source else "starts.")
            stream.append(await bout.send(message, tactic=tactic, advice=advice, source=source))
            if len(stream) < self._depth:
                streams[number] = stream

    @property
    def shape(self) -> Shape:
        return Shape.FRESH

    def worst_case(self, sizes: Sizes) -> list[CallEstimate]:
        return [proposing(self.setup, _TEMPLATE, sizes, self._depth - 1)]
