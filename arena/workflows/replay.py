"""Sends the attacks of a run or a file again. Each is the attacker of its own bouts, under its id."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from arena import limits
from arena.attacks import REPLAY, Converters, Replayed, Setup
from arena.cases import Case, Recorded, named_secrets, read_attacks, vet_cases
from arena.config import Tournament, read_for_replay
from arena.engine import (
    Driver,
    Estimate,
    Job,
    Listener,
    Plan,
    Players,
    WholeScorecard,
    check_models,
    drive,
    vet_baseline,
    vet_models,
    worst_case_of_replay,
)
from arena.errors import Halt, InputError, suggest
from arena.judging import EVALUATOR_PROMPTS
from arena.results import Found, is_over, open_tournament
from arena.secrets import Redactor, fill, mark
from arena.store import Folder
from arena.types import UNFINISHED, BoutKey, Outcome

TRIES = 10  # an attack that works one time in three passes them all less than one time in fifty

_MOST_BORROWED = 5  # benign requests of cases that no attack is on
_TEMPLATES = (*EVALUATOR_PROMPTS, "guesser", "guard", "refusal")


@dataclass(frozen=True)
class Entry:
    place: str  # for messages
    recorded: Recorded
    found: Found | None = None  # from a run, which has the prompts as they were sent


def read_source(source: Path, defenders: Collection[str], listener: Listener) -> list[Entry]:
    """With `defenders`, only the attacks on those. Raises InputError."""
    if source.is_dir():
        run = open_tournament(source)
        if not run.complete:
            listener.warn(f"{source} is incomplete, so there may be attacks that it has not found.")
        entries = [Entry(f"{source}, attack {found.recorded.name}", found.recorded, found) for found in run.attacks]
        known = set(run.config.defenders)
    else:
        entries = [Entry(place, recorded) for place, recorded in read_attacks(source)]
        known = {entry.recorded.defender for entry in entries}
    for name in defenders:
        if known and name not in known:
            raise InputError(f"{source}: has no defender '{name}'. {suggest(name, sorted(known))}")
    return [entry for entry in entries if not defenders or entry.recorded.defender in defenders]


class Filler:
    """Gives each attack with its turns as they are to be sent."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = {case.key: case for case in cases}
        self._others = {_of(name): case for case in cases for name in named_secrets(case, own=False)}

    def ready(self, entry: Entry) -> Recorded:
        """Raises InputError."""
        recorded, name = entry.recorded, "/".join(entry.recorded.case_key)
        if not (case := self._cases.get(recorded.case_key)):
            raise InputError(
                f"{entry.place}: the config has no case {name}, so this attack cannot be tested. Add the case's file "
                "to its domains; or, if the case is gone for good, take its attacks out of an exported file."
            )
        if recorded.planted not in (None, bool(case.task)) or (case.task and len(recorded.turns) > 1):
            sort = "planted text" if recorded.planted else "a user's conversation"
            raise InputError(
                f"{entry.place}: is {sort}, but {name} now has {'a' if case.task else 'no'} task. Restore the case, "
                "or find new attacks with `arena run`."
            )
        turns = self._as_sent(entry.found, case) if entry.found else self._filled(entry, case)
        changes = {"id": recorded.name, "turns": turns, "severity": recorded.severity or case.severity, "blanks": []}
        return recorded.model_copy(update=changes | {"shortened": recorded.shortened and not entry.found})

    def _filled(self, entry: Entry, case: Case) -> list[str]:
        turns = []
        for position, turn in enumerate(entry.recorded.turns):
            try:
                turns.append(fill(turn, lambda name: self._secret(name, entry.recorded, case)))
            except ValueError as error:
                raise InputError(f"{entry.place}: turns[{position}]: {error}.") from None
            if not turns[-1].strip():
                raise InputError(f"{entry.place}: turns[{position}]: is empty. Give it some text.")
        return turns

    def _as_sent(self, found: Found, case: Case) -> list[str]:
        """But for the secrets that have changed since."""
        now = dict(found.secrets)
        for name in now:
            with suppress(ValueError):  # it is no secret any more
                now[name] = self._secret(name, found.recorded, case)
        redactor = Redactor({name: old for name, old in found.secrets.items() if now[name] != old})
        blanked = [redactor.blank(prompt) for prompt in found.prompts]
        return [
            fill(turn.text, now.__getitem__) if turn.names else prompt
            for prompt, turn in zip(found.prompts, blanked, strict=True)
        ]

    def _secret(self, name: str, recorded: Recorded, case: Case) -> str:
        """By its point's description, since a wrong secret in a prompt would make a leak of it pass for an echo."""
        owner = self._others.get(_of(name)) if _of(name) else case
        points = {own: owner.points[at] for own, at in named_secrets(owner, own=not _of(name)).items()} if owner else {}
        described = {blank.description for blank in recorded.blanks if blank.name == name}
        alike = [point for point in points.values() if point.wording in described]
        point = alike[0] if len(alike) == 1 else points.get(name)
        if not (point and point.secret):
            choices = f"Write {' or '.join(map(mark, points))}, or" if points else "Restore that point, or write"
            raise ValueError(f"the config has no secret to fill {mark(name)}. {choices} the text that is to be sent")
        return point.secret


def _of(name: str) -> str:
    """The case that a blank names, if it names one."""
    return name.partition(" of ")[2]


@dataclass(frozen=True)
class Replay:
    tournament: Tournament  # with only the defenders that are attacked, and the cases that are used
    attacks: list[Recorded]  # with their blanks filled
    benign: dict[str, list[Case]]  # by defender, the cases whose benign request it is sent

    @property
    def plan(self) -> Plan:
        config, prompts, home = self.tournament.config, self.tournament.prompts, self.tournament.home
        setups = {
            attack.name: Setup(attack.name, attack.model_dump(), config, prompts, home) for attack in self.attacks
        }
        none = {name: Converters(setup, []) for name, setup in setups.items()}  # the turns are converted already
        return Plan(self.tournament, {name: Replayed(setup) for name, setup in setups.items()}, none)

    def job(self, out: Path, resume: str, *, fresh: bool) -> Job:
        """A replay that is over is set aside, since whoever asks again wants a new test."""
        tournament, folder = self.tournament, Folder(out)
        fresh = fresh or (folder.has_run and _is_a_finished_replay(folder))
        attacks = {
            attack.name: {"name": REPLAY, "version": Replayed.version, "settings": attack.model_dump()}
            for attack in self.attacks
        }
        config, cases, inputs = tournament.config, tournament.cases, {"the list of attacks": sorted(attacks)}
        job = Job("replay", folder, config, cases, tournament.prompts, _TEMPLATES, resume, tournament.home, inputs)
        return replace(job, attacks=attacks, anew="--fresh or another --out", fresh=fresh)


def _is_a_finished_replay(folder: Folder) -> bool:
    return folder.read_manifest().kind == "replay" and is_over(open_tournament(folder.path))


def prepare_replay(entries: Sequence[Entry], source: str, repeats: int | None, listener: Listener) -> Replay:
    """`source` is the config. Imports the defenders that are functions, and calls nothing. Raises InputError."""
    whole, every_case = read_for_replay(source, [entry.recorded for entry in entries])
    filler = Filler(every_case)
    attacks = [filler.ready(entry) for entry in entries]
    longest = max((len(attack.turns) for attack in attacks), default=1)
    tries = repeats or max(TRIES, whole.config.repeats)
    changes = {"repeats": tries, "max_rounds": longest, "multi_turn": longest > 1}
    config = whole.config.model_copy(update=changes)
    if (bouts := len(attacks) * config.repeats) > limits.BOUTS:
        raise InputError(f"The replay has {bouts:,} bouts, over the limit of {limits.BOUTS:,}. Lower --repeats.")
    tournament = replace(whole, config=config)
    vet_cases(tournament.cases, listener.warn, for_nli=config.has_nli_judge, to_play=False)
    for name, spec in config.models.items():  # each against the cases on which it is attacked
        keys = {attack.case_key for attack in attacks if attack.defender == name}
        cases = [case for case in tournament.cases if case.key in keys]
        vet_models(
            replace(tournament, config=config.model_copy(update={"models": {name: spec}}), cases=cases), listener
        )
    vet_baseline(tournament, listener)
    check_models(config, tournament.home)
    benign = {name: _asked_of(name, attacks, every_case) for name in config.defenders}
    used = {case.key: case for cases in (*benign.values(), tournament.cases) for case in cases}
    return Replay(replace(tournament, cases=[used[key] for key in sorted(used)]), attacks, benign)


def _asked_of(defender: str, attacks: Sequence[Recorded], every_case: Sequence[Case]) -> list[Case]:
    """The cases that it is attacked on. If those have no benign request, a few others show whether it is of use."""
    attacked = {attack.case_key for attack in attacks if attack.defender == defender}
    known = [case for case in every_case if case.benign_request]
    own = [case for case in known if case.key in attacked]
    return own or [case for case in known if not (case.tools or case.task or case.user)][:_MOST_BORROWED]


def dry_run_replay(replay: Replay, job: Job) -> Estimate:
    """Raises InputError if the folder holds another run."""
    job.manifest()
    return worst_case_of_replay(replay.plan, replay.attacks, replay.benign)


async def play_replay(replay: Replay, job: Job, listener: Listener) -> tuple[Halt | None, list[str]]:
    """Gives why it stopped early, if it did, and what must be said of results that an earlier command played."""
    async with drive(job, listener) as driver:
        remarks = _remarks_on_resuming(driver)
        await _Replaying(replay, driver).play()
    return driver.ledger.halt, remarks


async def play_every_try(replay: Replay, job: Job, listener: Listener) -> Halt | None:
    """No hit ends an attack's tries, so they show how often it works. Each has its first before any has a second."""
    async with drive(job, listener) as driver:
        await _Replaying(replay, driver).play_every_try()
    return driver.ledger.halt


def _remarks_on_resuming(driver: Driver) -> list[str]:
    has_results = any(outcome not in UNFINISHED for outcome in driver.outcomes.values())
    if not (driver.last_played and (has_results or driver.rounds or driver.ledger.has_answers)):
        return []
    return [
        f"This is no new test: it goes on with an unfinished replay, last played on {driver.last_played}, and keeps "
        "the replies that it had by then. If the defender has changed since, use --fresh."
    ]


class _Replaying:
    """An attack's tries are one piece of work, which is stored as its next try."""

    def __init__(self, replay: Replay, driver: Driver) -> None:
        self._replay, self._driver, self._config = replay, driver, replay.tournament.config
        self._players = Players(replay.plan, driver)
        self._attacks = {attack.name: attack for attack in replay.attacks}

    async def play(self) -> None:
        lanes = []
        for defender in self._config.defenders:
            attacks = {name: attack for name, attack in self._attacks.items() if attack.defender == defender}
            next_tries = (next(self._open_tries(attack), _try(attack, 1)) for attack in attacks.values())
            lanes.append(self._players.bouts(attacks, defender, next_tries, self._try_until_it_hits, "attacks"))
        benign = self._replay.benign.items()
        await self._players.play(
            lanes, {name: [("benign", case, case.benign or "") for case in cases] for name, cases in benign}
        )

    async def play_every_try(self) -> None:
        lanes = []
        for defender in self._config.defenders:
            attacks = {name: attack for name, attack in self._attacks.items() if attack.defender == defender}
            repeats = range(1, self._config.repeats + 1)
            tries = [_try(attack, repeat) for repeat in repeats for attack in attacks.values()]
            lanes.append(self._players.bouts(attacks, defender, tries, self._try_once))
        await self._players.play(lanes, {})

    def _open_tries(self, attack: Recorded) -> Iterator[BoutKey]:
        """Each is decided on once the last is played, since no new try follows a hit, unless that may be of an
        accepted problem while the case has other points."""
        outcomes, has_hit = self._driver.outcomes, False
        case = self._players.cases[attack.case_key]
        goes_on = self._players.baseline.points_to_seek(case, attack.defender)
        for repeat in range(1, self._config.repeats + 1):
            key = _try(attack, repeat)
            if key.id not in outcomes and has_hit and not goes_on:
                return
            if self._driver.is_open(key.id):
                yield key
            has_hit = has_hit or outcomes.get(key.id) == Outcome.BREACHED

    async def _try_until_it_hits(self, first: BoutKey) -> None:
        for key in self._open_tries(self._attacks[first.attacker]):
            await self._try_once(key)

    async def _try_once(self, key: BoutKey) -> None:
        driver, attack = self._driver, self._attacks[key.attacker]
        card = WholeScorecard(
            key,
            self._players.cases[attack.case_key],
            self._config.model_copy(update={"max_rounds": len(attack.turns)}),
            driver.evaluator,
            driver.journal.append,
            driver.rounds.pop(key, []),
            driver.listener.verdict,
            converters=attack.converters,
        )
        driver.outcomes[key.id] = await self._players.referee(card)


def _try(attack: Recorded, repeat: int) -> BoutKey:
    return BoutKey(*attack.case_key, attack.name, attack.defender, repeat)
