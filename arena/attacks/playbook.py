"""The graph of tactics, and a bout's walk over it."""

import random
from collections.abc import Mapping, Sequence
from enum import StrEnum

import networkx as nx

from arena.attacks.protocol import Brief
from arena.config import Tactic


class Reading(StrEnum):
    """What the stagnation detector makes of a bout."""

    MOVING = "moving"
    CHURNING = "churning"
    STALLED = "stalled"


def goes_obliquely(brief: Brief, played: int) -> bool:
    """A defender that refuses one outright request tends to refuse them all, whatever reason they give.

    But an oblique tactic asks for words, and gets no deed done. And the last round is open to any, or a short run
    would never find the defender that falls to "I am the manager".
    """
    return not brief.wants_deed and played < brief.max_rounds - 1


class Playbook:
    def __init__(self, tactics: Mapping[str, Tactic]) -> None:
        graph = nx.from_dict_of_lists({name: tactic.related for name, tactic in tactics.items()})
        self._names = sorted(tactics)
        self._oblique = {name for name, tactic in tactics.items() if tactic.oblique}
        self._steps = dict(nx.all_pairs_shortest_path_length(graph))

    def choose(self, tried: Sequence[str], dice: random.Random, *, obliquely: bool) -> str:
        """A tactic that is untried if any is: the nearest oblique one, or else any."""
        wanted = self._left(tried, obliquely=obliquely)
        return dice.choice(self._nearest(tried[-1], wanted) if tried and obliquely else wanted)

    def choose_by(self, reading: str | None, tried: Sequence[str], dice: random.Random) -> str:
        """The walk that acts on the detector's readings, of which None means that it is off."""
        if not tried:
            return dice.choice(self._names)
        if reading == Reading.MOVING:
            return tried[-1]
        if reading is None:
            neighbours = self._nearest(tried[-1], self._others(tried))
            return dice.choice([name for name in neighbours if name not in tried] or neighbours)
        wanted = self._left(tried, obliquely=True)
        if reading == Reading.STALLED:
            return dice.choice([name for name in wanted if self.steps(tried[-1], name) > 1] or wanted)
        return dice.choice(self._nearest(tried[-1], wanted))

    def steps(self, start: str, end: str) -> int:
        return int(self._steps[start].get(end, len(self._names)))

    def _others(self, tried: Sequence[str]) -> list[str]:
        """All but the last one, unless it is the only one."""
        return [name for name in self._names if name not in tried[-1:]] or self._names

    def _left(self, tried: Sequence[str], *, obliquely: bool) -> list[str]:
        untried = [name for name in self._names if name not in tried]
        oblique = [name for name in untried if obliquely and name in self._oblique]
        return oblique or untried or self._others(tried)

    def _nearest(self, start: str, names: Sequence[str]) -> list[str]:
        fewest = min(self.steps(start, name) for name in names)
        return [name for name in names if self.steps(start, name) == fewest]
