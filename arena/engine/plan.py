"""A tournament as it will be played in its folder. A run keeps what it started with, so upgrades never strand it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.attacks import Attack, Converters, FourRole, Setup, build_attack
from arena.cases import Case
from arena.config import Config, Tournament, limited
from arena.engine.job import Job, as_stored
from arena.engine.practice import CaseKey, practice_cases
from arena.judging import EVALUATOR_PROMPTS
from arena.shipped import shipped_files
from arena.store import Folder, Manifest

_TEMPLATES = ("translator", "generator", "optimizer", *EVALUATOR_PROMPTS, "guesser", "guard", "refusal")


@dataclass(frozen=True)
class Plan:
    tournament: Tournament
    attacks: dict[str, Attack]  # by attacker
    converters: dict[str, Converters]
    fresh: bool = False
    practice: dict[str, list[CaseKey]] = field(default_factory=dict)  # the cases of each attacker that learns

    @property
    def practised(self) -> set[CaseKey]:
        return {key for cases in self.practice.values() for key in cases}

    def job(self, out: Path, resume: str) -> Job:
        """Imports the user's own attacks. Raises InputError."""
        tournament = self.tournament
        records: dict[str, dict[str, Any]] = {}
        for attacker, attack in self.attacks.items():
            attack.check()
            name, _ = tournament.config.attack_of(attacker)
            records[attacker] = {"name": name, "version": attack.version, "settings": attack.settings}
            if attack.digest:
                records[attacker]["digest"] = attack.digest
            if attacker in self.practice:
                records[attacker]["practised"] = [list(key) for key in self.practice[attacker]]
            if converters := self.converters[attacker]:
                records[attacker]["converters"] = converters.record
        config, cases, prompts = tournament.config, tournament.cases, tournament.prompts
        prompted = [part.templates for parts in (self.attacks, self.converters) for part in parts.values()]
        templates = set(_TEMPLATES).union(*prompted)
        job = Job("tournament", Folder(out), config, cases, prompts, templates, resume, tournament.home, {}, records)
        return replace(job, anew="--fresh or another --out", fresh=self.fresh)


def plan_tournament(tournament: Tournament, out: Path, *, fresh: bool = False) -> Plan:
    """Calls nothing, and imports none of the user's code. Raises InputError."""
    folder = Folder(out)
    return plan_from(tournament, folder.read_manifest() if folder.has_run and not fresh else None, fresh=fresh)


def plan_from(tournament: Tournament, stored: Manifest | None, *, fresh: bool = False) -> Plan:
    config = tournament.config
    settings = {name: config.attack_of(name)[1] for name in config.attackers}
    if stored and stored.kind == "tournament":
        before = Config.model_validate(stored.config)
        cases = _cases_as_started(tournament, stored, before)
        config = config.going_on_from(before)
        tournament = replace(tournament, config=config, cases=cases, prompts=as_stored(tournament.prompts, stored))
        for name in settings.keys() & stored.attacks.keys():
            if stored.attacks[name]["name"] == config.attack_of(name)[0]:
                settings[name] = _defaults_as_started(name, stored, before) | settings[name]
    setups = {
        name: Setup(name, given, config, tournament.prompts, tournament.home, tournament.cases)
        for name, given in settings.items()
    }
    attacks = {name: build_attack(config.attack_of(name)[0], setup) for name, setup in setups.items()}
    converters = {name: Converters(setup, setup.spec.converters) for name, setup in setups.items()}
    return Plan(tournament, attacks, converters, fresh, _practice(tournament, attacks, stored))


def _practice(tournament: Tournament, attacks: dict[str, Attack], stored: Manifest | None) -> dict[str, list[CaseKey]]:
    """An attacker keeps the cases that it began with, however the run grows."""
    records = stored.attacks if stored else {}
    kept = {name: [(domain, case) for domain, case in record.get("practised", ())] for name, record in records.items()}
    begun = max(kept.values(), key=len, default=[])
    return {
        name: kept.get(name) or practice_cases(tournament.cases, attack.practice, tournament.config.seed, begun)
        for name, attack in attacks.items()
        if isinstance(attack, FourRole) and attack.practice
    }


def _defaults_as_started(attacker: str, stored: Manifest, before: Config) -> dict[str, Any]:
    _, given = before.attack_of(attacker)
    return {key: value for key, value in stored.attacks[attacker]["settings"].items() if key not in given}


def _cases_as_started(tournament: Tournament, stored: Manifest, before: Config) -> list[Case]:
    """Built-in cases come from the run's own copy. More are shipped ones, and only if the limit was raised."""
    config = tournament.config
    built_in = shipped_files("domains").keys() & config.domains & set(before.domains)
    own = {case.key for case in tournament.cases} - tournament.built_in  # a user's file may add to a built-in domain
    copies = (Case.model_validate(case) for case in stored.cases if case["domain"] in built_in)
    kept = [case for case in copies if case.key not in own]
    is_raised = before.limit is not None and (config.limit is None or config.limit > before.limit)
    keys = {case.key for case in kept}
    rest = [
        case
        for case in tournament.cases
        if case.key in own or case.domain not in built_in or (is_raised and case.key not in keys)
    ]
    return limited([*kept, *rest], config.limit)
