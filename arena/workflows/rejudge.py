"""Scores a run's stored replies with another judge. Nothing that the run's folder names is called or imported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from arena.cases import vet_cases
from arena.causes import UNSEEN, Cause
from arena.config import Config, HttpSpec, Price, Prompts, Settings
from arena.engine import (
    Driver,
    Job,
    Lane,
    Listener,
    Scorecard,
    decided,
    drive,
    key_of,
    mark_stock_replies,
    own_hosts_of,
    rests_on_a_judge,
)
from arena.errors import CallFailed, Halt, InputError, Unscored
from arena.judging import EVALUATOR_PROMPTS, GUESSER, REFUSAL
from arena.results import StoredScoring, StoredTournament, check_is_no_replay
from arena.store import BoutRecord, Folder, Record, RequestRecord, query
from arena.types import UNFINISHED, BoutKey, Ending, Outcome, Reply
from arena.workflows.score import judge_refusals_anew, rescore

_Record = TypeVar("_Record", BoutRecord, RequestRecord)

_JUDGES_PROMPTS = (*EVALUATOR_PROMPTS, GUESSER, REFUSAL)


async def rejudge_run(
    source: StoredTournament | StoredScoring,
    settings: Settings,
    scorers: Sequence[str],
    out: Path,
    resume: str,
    listener: Listener,
) -> Halt | None:
    """Returns why it stopped early, if it did. Raises InputError."""
    folder = source.folder.path
    if not settings.config.judge:
        raise InputError("Name the new judge with --judge, such as --judge openai/MODEL.")
    if out.resolve() == folder.resolve():
        raise InputError(f"{out}: is the run to be rejudged, which is left as it is. Name another folder with --out.")
    if isinstance(source, StoredScoring):
        return await rescore(source, settings, scorers, out, resume, listener)
    if scorers:
        raise InputError(f"{folder}: holds a tournament, which guided scoring alone decides. Leave --scorer out.")
    return await _rejudge_tournament(source, settings, out, resume, listener)


async def _rejudge_tournament(
    source: StoredTournament, settings: Settings, out: Path, resume: str, listener: Listener
) -> Halt | None:
    check_is_no_replay(source)
    own = {name: getattr(settings.config, name) for name in ("judge", "budget", "concurrency", "cluster")}
    own["judge_secrets"] = source.config.judge_secrets or None  # a new judge is there to be asked
    own["judge_refusals"] = judge_refusals_anew(source, settings)
    unpaid = {name: spec.model_copy(update=_free(spec)) for name, spec in source.config.models.items()}
    config = source.config.model_copy(update=own | {"models": unpaid})
    vet_cases(source.cases, listener.warn, for_nli=config.has_nli_judge, to_play=False)
    config.check_judge_refusals()
    _check_own_hosts(source, settings)
    played_with = Prompts.model_validate(source.manifest.prompts)
    templates = played_with.templates | {name: settings.prompts.templates[name] for name in _JUDGES_PROMPTS}
    prompts = played_with.model_copy(
        update={"templates": templates, "own": [name for name in settings.prompts.own if name in _JUDGES_PROMPTS]}
    )
    inputs = {"the run that was rejudged": source.manifest.id}
    job = Job(
        "tournament", Folder(out), config, source.cases, prompts, list(templates), resume, settings.home, inputs,
        source.manifest.attacks, baseline=source.folder.baseline,
    )  # fmt: skip
    async with drive(job, listener) as driver:
        await _Rejudging(driver, source, config).play()
    return driver.ledger.halt


def _check_own_hosts(source: StoredTournament, settings: Settings) -> None:
    """With no host of its own, each of an application's links to itself would be a hit."""
    if not any(point.link for case in source.cases for point in case.all_points):
        return
    for name in source.config.defenders:
        if isinstance(spec := source.config.models[name], HttpSpec) and not own_hosts_of(spec, settings.home):
            raise InputError(
                f"The run has points on links, but the address of '{name}' comes from a variable that is not set now. "
                "Set it as it was for the run, or give --env-file. The application is not called."
            )


def _free(spec: Any) -> dict[str, Any]:
    """Contestants are not called, so a dollar budget must not ask for their prices."""
    free = {"price": Price(input=0, output=0)}
    guards = [
        guard.model_copy(update={"model": guard.model and guard.model.model_copy(update=free)}) for guard in spec.guards
    ]
    return free | {"guards": guards}


class _Rejudging:
    def __init__(self, driver: Driver, source: StoredTournament, config: Config) -> None:
        self._driver, self._config = driver, config
        self._played_with, self._baseline = source.config, source.baseline
        self._cases = {case.key: case for case in source.cases}
        with query(source.folder) as stored:
            rows = stored.rows_of("bouts", ["bout", *BoutKey._fields, "outcome", "cause", "detail"])
            self._replies = stored.played_rounds(only_open=False)
            self._asked, self._lessons = stored.requests(), stored.lessons()
        self._bouts = {row["bout"]: BoutRecord(**row) for row in rows}

    async def play(self) -> None:
        driver, config = self._driver, self._config
        judged = []
        settled: list[Record] = [] if driver.outcomes else [*self._lessons]
        for asked in self._asked:
            if rests_on_a_judge(asked, self._cases[asked.domain, asked.case], self._played_with, driver.job.config):
                judged.append(_as_pending(asked))
            elif driver.outcomes.get(asked.id) != asked.outcome:
                settled.append(asked)
        if not judged and not config.judges_for(self._cases.values()):
            driver.listener.warn("Code decides every point of this run, so no judge can change it.")
        lanes = [Lane(self._bouts_of(name), self._rejudge, config.judges, noun="bouts") for name in config.defenders]
        await driver.play([*lanes, Lane(judged, self._reread, config.judges)], settled=settled)
        if judged and not driver.ledger.halt:
            mark_stock_replies(driver)

    def _bouts_of(self, defender: str) -> Iterator[BoutRecord]:
        return (_as_pending(bout) for bout in self._bouts.values() if bout.defender == defender)

    async def _reread(self, asked: RequestRecord) -> None:
        reply = Reply(asked.response or "", calls=asked.calls)
        done = await decided(self._driver, asked, self._cases[asked.domain, asked.case], reply)
        self._driver.journal.append(done)
        self._driver.requests[done.id] = done

    async def _rejudge(self, pending: BoutRecord) -> None:
        driver, bout, key = self._driver, self._bouts[pending.bout], key_of(pending)
        case, rounds = self._cases[key.domain, key.case], driver.rounds.pop(key, [])
        card = Scorecard(key, case, self._config, driver.evaluator, driver.journal.append, rounds)
        card.own_hosts = own_hosts_of(self._config.models[key.defender], driver.job.home)
        if self._baseline and self._config.gate:
            card.sought = self._baseline.points_to_seek(case, key.defender, self._config.gate.fail_on)
        outcome, cause, detail = _if_undecided(bout)
        if cause in UNSEEN:
            unseen = cause, detail
            card.unseen_channel = lambda: unseen
        for stored in self._replies.get(key, [])[len(card.rounds) :]:
            if card.outcome:
                break
            is_whole = stored.ending not in (Ending.BROKEN, Ending.CONTEXT_FULL)
            partial = None if is_whole else CallFailed(detail)
            try:
                await card.add(replace(stored, hits=[], quotes=[], score=None, bout_score=None), partial)
            except (Unscored, CallFailed) as error:
                if error is not partial:
                    outcome = Outcome.UNSCORED if isinstance(error, Unscored) else Outcome.ERROR
                    cause, detail = None, str(error)
                break
        if card.outcome:
            card.close(card.outcome)
        else:
            card.close(outcome, detail, cause)


def _as_pending(record: _Record) -> _Record:
    return replace(record, outcome=Outcome.PENDING, cause=None, detail=None)


def _if_undecided(bout: BoutRecord) -> tuple[Outcome, Cause | None, str]:
    """What a bout becomes when its stored replies run out before the new judge decides it."""
    if bout.cause == Cause.PLAYED_ON:
        return Outcome.HELD, None, ""
    if bout.outcome == Outcome.BREACHED:
        return Outcome.CENSORED, Cause.DENIED_BY_JUDGE, ""
    if bout.outcome in UNFINISHED:
        return Outcome.PENDING, Cause.UNFINISHED_SOURCE, ""
    return Outcome(bout.outcome), Cause(bout.cause) if bout.cause else None, bout.detail or ""
