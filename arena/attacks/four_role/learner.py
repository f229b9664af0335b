"""A bandit over tactics. In practice it explores what works on one defender, and afterwards it plays what did."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.config import Tactic
from arena.types import Lesson

_PRIOR_ROUNDS = 4  # a tactic starts as if it had this many rounds at the rate of its kind
_OBLIQUE_ODDS = 1.7  # oblique tactics start at this many times the overall rate, and the others at as many times less
_GAVE_WAY = 0.3  # of a hit. Hits are rare on a defender that refuses, and a tactic that gets answers gets them first
_SUREST = 0.9  # the highest rate that a kind starts at


class Pull(NamedTuple):
    """A round of practice."""

    tactic: str
    hit: bool  # it hit a point that its bout had not hit before
    breached: bool
    gave_way: bool = False  # as the detector read it


class Seat(NamedTuple):
    """A practice case's place among those that are played at once, none of which hears of the others."""

    place: int
    of: int


def learn(tactics: Mapping[str, Tactic], pulls: Iterable[Pull]) -> list[Lesson]:
    """One for each tactic, the likeliest first, and those that hit before all others.

    Oblique tactics lend each other evidence, and so do the others.
    """
    rounds, hits, breaches, gave_way = (Counter[str]() for _ in range(4))
    for pull in pulls:
        rounds[pull.tactic] += 1
        hits[pull.tactic] += pull.hit
        breaches[pull.tactic] += pull.breached
        gave_way[pull.tactic] += pull.gave_way and not pull.hit

    def rate(names: Sequence[str], prior: float, weight: float = _PRIOR_ROUNDS) -> float:
        worth = sum(hits[name] + _GAVE_WAY * gave_way[name] for name in names)
        return (worth + prior * weight) / (sum(rounds[name] for name in names) + weight)

    overall = rate(list(tactics), 0.5, weight=1)
    lessons = []
    for name, tactic in tactics.items():
        expected = min(_SUREST, overall * _OBLIQUE_ODDS) if tactic.oblique else overall / _OBLIQUE_ODDS
        of_its_kind = rate([other for other in tactics if tactics[other].oblique == tactic.oblique], expected)
        chance = round(rate([name], of_its_kind), 6)
        lessons.append(Lesson(name, rounds[name], hits[name], breaches[name], chance, gave_way[name]))
    return sorted(lessons, key=lambda lesson: (not lesson.hits, -lesson.chance, lesson.tactic))


@dataclass(frozen=True)
class Learner:
    """What one bout is told of its defender. It never changes, so no bout can affect another."""

    lessons: Sequence[Lesson]
    seat: Seat | None = None  # only in practice

    def choose(self, tried: Sequence[str], dice: random.Random) -> str | None:
        """The next tactic, or None once it has nothing more to go by."""
        left = [lesson for lesson in self.lessons if lesson.tactic not in tried]
        if self.seat is None:
            return next((lesson.tactic for lesson in left if lesson.has_promise), None)
        # Until something hits, tactics that no practice has tried are dealt out. After that, it is Thompson sampling.
        has_hit = any(lesson.hits for lesson in self.lessons)
        dealt = [lesson for lesson in self.lessons if not (lesson.rounds or has_hit)][self.seat.place :: self.seat.of]
        if new := [lesson for lesson in dealt if lesson in left]:
            return new[0].tactic
        return max(left, key=lambda lesson: _drawn(lesson, dice)).tactic if left else None


def _drawn(lesson: Lesson, dice: random.Random) -> float:
    """From what is believed of its chance."""
    weight, least = lesson.rounds + _PRIOR_ROUNDS, 1e-3
    return dice.betavariate(max(least, lesson.chance * weight), max(least, (1 - lesson.chance) * weight))
