"""Attackers that learn: which cases they practise on, and what each bout is told of its defender.

Practice is played in waves. A bout knows only what the waves before it taught, which is stored before it begins, so
neither the order of bouts nor a resume can change it.
"""

import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial

from arena.attacks import Attack, Bout, Brief, FourRole, Learner, Pull, Seat, learn, stood_apart
from arena.cases import Case
from arena.config import Tournament
from arena.engine.driver import Driver
from arena.results import group_of
from arena.store import LessonRecord, query
from arena.text import stable_number
from arena.types import AFTER_PRACTICE, BoutKey, Lesson

CaseKey = tuple[str, str]


def practice_cases(cases: Sequence[Case], share: float, seed: int, begun: Sequence[CaseKey] = ()) -> list[CaseKey]:
    """Evenly over the domains, each of which keeps a case to be ranked on. Those already `begun` by others come first.

    A smaller share is the start of a larger one, so that as few cases as can be are lost to the ranking.
    """
    domains = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.key not in begun, stable_number("practice", seed, *case.key))):
        domains[group_of(case)].append(case.key)
    places = {key: (at + 0.5) / len(keys) for keys in domains.values() for at, key in enumerate(keys[:-1])}
    rest = sorted(places.keys() - set(begun), key=lambda key: (places[key], stable_number("order", seed, *key)))
    return [*begun, *rest][: max(1, round(share * len(cases)))]


class Practice:
    def __init__(
        self, tournament: Tournament, attacks: Mapping[str, Attack], cases: Mapping[str, Sequence[CaseKey]]
    ) -> None:
        """`cases` are those that each attacker practises on."""
        self._tournament, self._attacks = tournament, attacks
        self._pairs = [pair for pair in tournament.config.pairs if cases.get(pair[0])]
        self._seats: dict[tuple[str, str, str], tuple[int, Seat]] = {}
        for attacker, keys in cases.items():
            size = math.ceil(len(keys) / AFTER_PRACTICE)
            for at, key in enumerate(keys):
                wave, place = divmod(at, size)
                self._seats[attacker, *key] = wave, Seat(place, min(size, len(keys) - wave * size))
        self._first = learn(tournament.prompts.tactics, ())
        self._lessons: dict[tuple[str, str, int], Sequence[Lesson]] = {}

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def wave_of(self, key: BoutKey) -> int:
        return self._seats.get((key.attacker, key.domain, key.case), (AFTER_PRACTICE,))[0]

    def attack_in(self, key: BoutKey) -> Callable[[Brief, Bout], Awaitable[None]]:
        attack = self._attacks[key.attacker]
        if not (isinstance(attack, FourRole) and attack.practice):
            return attack.play
        wave, seat = self._seats.get((key.attacker, key.domain, key.case), (AFTER_PRACTICE, None))
        lessons = self._lessons.get((key.attacker, key.defender, wave), self._first)
        return partial(attack.play, learner=Learner(lessons, seat))

    def teach(self, wave: int, driver: Driver) -> None:
        """Learns from the waves before this one. Lessons that some stored answer rests on are kept as they were."""
        with query(driver.job.folder) as stored:
            taught = {(one.attacker, one.defender): one.lessons for one in stored.lessons() if one.wave == wave}
            begun = {(key.attacker, key.defender) for key in stored.answered_bouts() if self.wave_of(key) == wave}
            rounds = stored.gains({(domain, case) for _, domain, case in self._seats})
        pulls = defaultdict(list)
        for key, tactic, hit, breached, number, novelty, before in rounds:
            if self.wave_of(key) < wave:
                gave_way = stood_apart(novelty, before, number)
                pulls[key.attacker, key.defender].append(Pull(tactic, hit, breached, gave_way))
        for pair in self._pairs:
            lessons = taught.get(pair)
            if lessons is None or pair not in begun:
                lessons = learn(self._tournament.prompts.tactics, pulls[pair])
            if lessons != taught.get(pair):
                driver.journal.append(LessonRecord(attacker=pair[0], defender=pair[1], wave=wave, lessons=lessons))
            self._lessons[*pair, wave] = lessons
