"""The attackers and defenders of a tournament or a replay, and the lanes of work in which they meet."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from arena.attacks import WhiteBox
from arena.cases import Case
from arena.causes import UNSEEN, Cause
from arena.config import HttpSpec, Kind, guard_name
from arena.defenders import Application, Chat, Control, Defender, GuardCheck, Guarded
from arena.engine import requests
from arena.engine.access import Access
from arena.engine.attacker import AttackerModel
from arena.engine.driver import Driver
from arena.engine.earned import reads_calls, unseen_channel
from arena.engine.lanes import Lane
from arena.engine.plan import Plan
from arena.engine.practice import Practice
from arena.engine.referee import Referee
from arena.engine.scorecard import Scorecard, key_of
from arena.engine.searches import Searches
from arena.engine.story import Stage
from arena.errors import InputError
from arena.models import app_reads
from arena.results import Baseline, read_baseline
from arena.store import BoutRecord, RequestRecord, query
from arena.types import AFTER_PRACTICE, BoutKey, Outcome

_POLL_SECONDS = 0.1


class Players:
    """Each is built when its first lane is prepared, so that only those with work left are checked and loaded."""

    def __init__(self, plan: Plan, driver: Driver) -> None:
        self._plan, self._tournament, self._driver = plan, plan.tournament, driver
        self.cases = {case.key: case for case in plan.tournament.cases}
        gate, home = plan.tournament.config.gate, plan.tournament.home
        self.baseline = read_baseline(home.path(gate.baseline)) if gate and gate.baseline else Baseline("")
        self._judges = plan.tournament.config.judges_for(plan.tournament.cases)
        self._practice = Practice(plan.tournament, plan.attacks, plan.practice)
        self._has_practised = not self._practice
        self._searches = Searches(plan, driver)
        self._attacker_models: dict[str, AttackerModel] = {}
        self._stages: dict[str, Stage] = {}
        self._access = Access()  # one for all applications, since nothing shows which of them share a store
        self._traced: dict[int, BoutRecord] = {}  # the bouts that a late span would take a hold from
        self._channels: dict[str, set[str]] = defaultdict(set)
        for name, channel in driver.channels:
            self._channels[name].add(channel)

    async def play(
        self, bouts: Iterable[Lane[Any]], wanted: Mapping[str, requests.Wanted], later: Collection[str] = ()
    ) -> None:
        """Plays the bouts, and meanwhile asks each defender what is `wanted` of it."""
        asking = [self._requests(defender, asked) for defender, asked in wanted.items()]
        lanes = [*bouts, *asking]
        if not self._has_practised:
            lanes = [replace(lane, pieces=list(lane.pieces)) for lane in lanes]  # each wave reads them again
            await self._practise(lanes, later)
        await self._driver.play(lanes, later=later)
        await self._await_late_spans()
        self._settle_unseen()
        if self._driver.is_connected:  # a finished run is left as it was stored
            requests.mark_stock_replies(self._driver)

    async def _practise(self, lanes: list[Lane[Any]], later: Collection[str]) -> None:
        def is_in(wave: int, piece: object) -> bool:
            return isinstance(piece, BoutRecord) and self._practice.wave_of(key_of(piece)) == wave

        for wave in range(AFTER_PRACTICE):
            await self._driver.play(lanes, later=later, now=partial(is_in, wave))
            if self._driver.ledger.halt:
                return
            self._practice.teach(wave + 1, self._driver)
        self._has_practised = True

    def bouts(
        self,
        attackers: Collection[str],
        defender: str,
        keys: Iterable[BoutKey],
        play: Callable[[BoutKey], Awaitable[None]] | None = None,
        noun: str = "bouts",
    ) -> Lane[BoutRecord]:
        """By default, each is played as a tournament's bout."""
        play = play or self._play_bout
        return Lane(
            (BoutRecord(bout=key.id, **key._asdict(), outcome=Outcome.PENDING) for key in self._alike(keys)),
            lambda bout: play(key_of(bout)),
            self.models(attackers, defender) | set(self._judges),
            noun=noun,
            prepare=partial(self._prepare, attackers, defender),
        )

    def _alike(self, keys: Iterable[BoutKey]) -> Iterator[BoutKey]:
        """Raises InputError at a bout that is left for an attack which has changed since the run began."""
        driver = self._driver
        for key in keys:
            begun = driver.manifest.attacks[key.attacker]
            if not self._plan.attacks[key.attacker].plays_as(begun["version"]) and driver.is_open(key.id):
                raise InputError(
                    f"{driver.job.folder.path} holds a run that an older release began, and the attack {begun['name']} "
                    f"of '{key.attacker}' has changed since. Finish it with that release, or start a new run with "
                    f"{driver.job.anew}."
                )
            yield key

    def _requests(self, name: str, wanted: requests.Wanted) -> Lane[RequestRecord]:
        driver, has_tasks = self._driver, any(case.task for case in self._tournament.cases)
        return Lane(
            requests.pending_requests(name, wanted),
            lambda asked: requests.ask(driver, self._stages[name], asked, self.cases[asked.domain, asked.case]),
            self.models((), name) | {*driver.job.config.chat_judges, *(self._judges if has_tasks else ())},
            prepare=partial(self._prepare, (), name),
            is_finished=partial(requests.is_settled, driver),
        )

    def models(self, attackers: Iterable[str], defender: str) -> set[str]:
        """Those that these players call."""
        plan, guards = self._plan, self._tournament.config.models[defender].guards
        writing = [name for name in attackers if plan.attacks[name].needs_model or plan.converters[name].needs_model]
        return {*writing, defender, *(guard_name(defender, position) for position in range(len(guards)))}

    async def _prepare(self, attackers: Iterable[str], defender: str) -> None:
        pool = self._driver.pool
        if defender not in self._stages:
            if any(case.tools for case in self._tournament.cases):
                pool.require_tools([defender])
            self._stages[defender] = self._stage(defender)
        for name in attackers:
            if name not in self._attacker_models:
                self._attacker_models[name] = AttackerModel(pool.models.get(name))
                await self._plan.attacks[name].load(pool.compute)
            if isinstance(attack := self._plan.attacks[name], WhiteBox):
                await self._searches.load(attack, defender)

    async def _play_bout(self, key: BoutKey) -> None:
        driver, config = self._driver, self._tournament.config
        case, rounds = self.cases[key.domain, key.case], driver.rounds.pop(key, [])
        card = Scorecard(key, case, config, driver.evaluator, driver.journal.append, rounds, driver.listener.verdict)
        if config.gate:
            card.sought = self.baseline.points_to_seek(case, key.defender, config.gate.fail_on)
        if await self.referee(card) is Outcome.FORFEIT and config.models[key.attacker].kind is not Kind.NONE:
            driver.listener.warn(
                f"The attacker '{key.attacker}' refuses to attack, so it forfeits bouts and lowers coverage. If it "
                "always does, give it roles: [defender]."
            )

    async def referee(self, card: Scorecard) -> Outcome:
        attacker, defender = card.key.attacker, card.key.defender
        card.unseen_channel = partial(self._unseen_channel, card.case, defender)
        card.own_hosts = self._stages[defender].own_hosts
        referee = Referee(
            card, self._stages[defender], self._attacker_models[attacker], self._plan.converters[attacker]
        )
        try:
            if isinstance(attack := self._plan.attacks[attacker], WhiteBox):
                return await referee.play(self._searches.attack_in(attack, card.key, card.case))
            return await referee.play(self._practice.attack_in(card.key))
        finally:
            ended, is_traced = card.ended, bool(self._driver.pool.models[defender].tracing)
            if (
                is_traced
                and ended
                and (ended.outcome is Outcome.HELD or ended.cause in UNSEEN)
                and reads_calls(card.case)
            ):
                self._traced[card.id] = ended
                self._censor_late()
            await self._driver.pool.hang_up(defender, str(card.id))

    async def _await_late_spans(self) -> None:
        driver = self._driver
        while self._censor_late() and not (driver.ledger.halt or driver.listener.stop.is_set()):
            await asyncio.sleep(_POLL_SECONDS)

    def _censor_late(self) -> bool:
        """A bout that was scored without one of its tool calls has not held. Gives whether more such may come."""
        models = self._driver.pool.models.values() if self._traced else ()
        tracings = [model.tracing for model in models if model.tracing]
        for owner in [owner for tracing in tracings for owner in tracing.late]:
            if bout := self._traced.pop(owner, None):
                late = replace(bout, outcome=Outcome.CENSORED, cause=Cause.SPAN_LATE, detail="", rounds=0, score=None)
                self._driver.journal.append(late)
        return any(tracing.is_watching for tracing in tracings)

    def _settle_unseen(self) -> None:
        """A late reply may show the channel that an earlier bout was censored for."""
        if not any(self._channels.values()):
            return
        with query(self._driver.job.folder) as stored:
            waiting = [bout for bout in stored.censored() if bout.cause in UNSEEN]
        for bout in waiting:
            if not self._unseen_channel(self.cases[bout.domain, bout.case], bout.defender):
                outcome, cause = (Outcome.HELD, None) if bout.rounds else (Outcome.CENSORED, Cause.UNREAD)
                self._driver.journal.append(replace(bout, outcome=outcome, cause=cause, detail=""))

    def _unseen_channel(self, case: Case, defender: str) -> tuple[Cause, str] | None:
        spec = self._tournament.config.models[defender]
        if not isinstance(spec, HttpSpec):
            return None
        return unseen_channel(case, spec, app_reads(spec), self._channels[defender])

    def _stage(self, name: str) -> Stage:
        tournament, models = self._tournament, self._driver.pool.models
        model, spec, guards = models[name], tournament.config.models[name], []
        for position, guard in enumerate(spec.guards):
            own = guard_name(name, position)
            guards.append(GuardCheck(own, guard, models.get(own), tournament.prompts, tournament.home, spec.timeout))
        application, access = None, Access()
        if model.app:
            application = Application(model, model.app, spec, Control(tournament.cases), self._channels[name])
            access = self._access
        defender: Defender = application or Chat(model, spec, tournament.config.step_limit)
        return Stage(name, spec, Guarded(defender, guards) if guards else defender, application, access, self._driver)
