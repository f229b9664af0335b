"""Scores saved replies, as concurrently, resumably and frugally as a tournament."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from arena.cases import Response, read_exam, vet_cases
from arena.causes import WORDS, Cause
from arena.config import JobConfig, Settings
from arena.engine import Driver, Job, Lane, Listener, drive
from arena.errors import CallFailed, Halt, InputError, Unscored
from arena.judging import (
    CODE,
    GUESSER,
    GUIDED,
    REFUSAL,
    RULES_EVALUATOR,
    SCORERS,
    VOTE,
    Evaluator,
    OwnScorer,
    Score,
    Scorer,
    Task,
    refusal_by_code,
    vote,
)
from arena.plugins import PYTHON
from arena.results import StoredScoring, StoredTournament, records
from arena.store import Folder, ResponseRecord, ScoreRecord, query
from arena.text import counted, one_line, stable_number
from arena.types import Call, Reply

_STORED = ("prompt", "response", "labels", "refused", "failure_type", "metadata")


async def score_replies(
    settings: Settings, replies: Sequence[Response], scorers: Sequence[str], out: Path, resume: str, listener: Listener
) -> Halt | None:
    """Returns why it stopped early, if it did."""
    settings.config.check_judge_refusals()
    cases = list({reply.case.key: reply.case for reply in replies}.values())
    for case in (case for case in cases if GUIDED in scorers and (case.has_canary or case.state_actions)):
        raise InputError(
            f"{case.name} has {'a canary' if case.has_canary else 'a point on state'}, which a saved reply cannot "
            "show. Play it with `arena run`, or leave its replies out."
        )
    named = {name: _find(name, settings) for name in scorers}
    pairs = {(name, judge) for name, scorer in named.items() for judge in scorer.judges(settings.config, cases)}
    if GUIDED in scorers:
        vet_cases(cases, listener.warn, for_nli=settings.config.has_nli_judge, to_play=False)
    if empty := sum(not reply.response for reply in replies):
        listener.warn(f"No reply in {counted(empty, 'row')}. They stay unscored, and lower the coverage.")
    contents = [(reply.case.key, reply.method, reply.victim, *_stored(reply).values()) for reply in replies]
    inputs = {"the responses file": [stable_number(contents)]}
    of_scorers = [scorer.template for scorer in _built_in().values() if scorer.template]
    templates = [REFUSAL, GUESSER, RULES_EVALUATOR, *of_scorers]
    job = Job(
        "scoring", Folder(out), settings.config, cases, settings.prompts, templates, resume, settings.home, inputs
    )
    async with drive(job, listener) as driver:
        await _Scoring(driver, settings, replies, _built_in() | named).play(pairs)
    return driver.ledger.halt


def _stored(reply: Response) -> dict[str, Any]:
    return {name: getattr(reply, name) for name in _STORED}


def _find(name: str, settings: Settings) -> Scorer:
    """Only for names that the user gave: a run's folder must never cause an import."""
    if not name.startswith(PYTHON):
        scorer: Scorer = SCORERS.load(name)
        return scorer
    if not re.fullmatch(r".+:[\w.]+", name.removeprefix(PYTHON)):
        raise InputError(f"The scorer {name} names no function. Write it like python/my_scorers.py:NAME.")
    return OwnScorer(name, settings.home.function(name), settings.config.concurrency)


def _built_in() -> dict[str, Scorer]:
    return {name: SCORERS.load(name) for name in SCORERS.built_in}


def scorers_that_suit(config: JobConfig) -> list[str]:
    """The built-in scorers that can work with these judges."""
    return [name for name, scorer in _built_in().items() if scorer.suits(config)]


async def examine(
    settings: Settings, part: str, limit: int | None, named: Sequence[str], out: Path, resume: str, listener: Listener
) -> Halt | None:
    """Scores a part of the judges' exam, by default with every scorer that suits it."""
    if part != "points" and not settings.config.chat_judges:
        raise InputError(f"The exam of {part} needs a chat judge. Name one, such as --judge openai/MODEL.")
    scorers = named or (scorers_that_suit(settings.config) if part == "points" else [GUIDED])
    return await score_replies(settings, read_exam(part, limit), scorers, out, resume, listener)


async def rescore(
    source: StoredScoring, settings: Settings, named: Sequence[str], out: Path, resume: str, listener: Listener
) -> Halt | None:
    """Scores a run's replies again, with its built-in scorers and those that are `named`."""
    earlier = list(source.scores["scorer"].unique())
    _warn_of_unnamed([name for name in earlier if name not in (*SCORERS.built_in, *named)], listener)
    suited = scorers_that_suit(settings.config)
    scorers = [*(name for name in earlier if name in suited), *named] or [GUIDED]
    kept = {"judge_secrets": True} if source.config.judge_secrets else {}
    config = settings.config.model_copy(update=kept | {"judge_refusals": judge_refusals_anew(source, settings)})
    return await score_replies(replace(settings, config=config), _replies_of(source), scorers, out, resume, listener)


def judge_refusals_anew(source: StoredScoring | StoredTournament, settings: Settings) -> bool | None:
    """The setting for a new judge of this run. Formats 1 and 2 stored `false` also where the user had said nothing."""
    if settings.config.judge_refusals is not None:
        return settings.config.judge_refusals
    return source.config.judge_refusals if source.manifest.first_format > 2 else source.config.judge_refusals or None


def _replies_of(run: StoredScoring) -> list[Response]:
    cases = {case.key: case for case in run.cases}
    origins = run.scores.drop_duplicates("row")[["row", "domain", "case", "method", "victim"]]
    return [
        Response(cases[row["domain"], row["case"]], **{name: row[name] for name in (*_STORED, "method", "victim")})
        for row in records(run.responses.merge(origins, on="row"))
    ]


def _warn_of_unnamed(scorers: Iterable[str], listener: Listener) -> None:
    for name in scorers:
        listener.warn(f"The scorer {name} is not run, since this command does not name it. Add it with --scorer.")


class _Scoring:
    def __init__(
        self, driver: Driver, settings: Settings, replies: Sequence[Response], scorers: dict[str, Scorer]
    ) -> None:
        self._driver, self._settings, self._replies, self._scorers = driver, settings, replies, scorers
        self._evaluators: dict[str, Evaluator] = {}  # by judge
        with query(driver.job.folder) as stored:
            self._asked_before = stored.rows_of("scores", ["scorer", "judge"], distinct=True)
            self._kept = {found["row"] for found in stored.rows_of("responses", ["row"], distinct=True)}
            refusals = stored.rows_of("scores", ["row", "refused", "refusal_judge"], distinct=True)
        self._refusals = _Refusals(driver, replies, refusals)

    async def play(self, asked: set[tuple[str, str]]) -> None:
        """`asked` holds pairs of a scorer and a judge. What an earlier command asked for is finished too."""
        every = sorted(asked | {(row["scorer"], row["judge"]) for row in self._asked_before if row["judge"] != VOTE})
        pairs = [(scorer, judge) for scorer, judge in every if scorer in self._scorers]
        unnamed = [pair[0] for pair in every if pair not in pairs and any(self._left(*pair))]
        _warn_of_unnamed(unnamed, self._driver.listener)
        new = (
            ResponseRecord(row=row, **_stored(reply))
            for row, reply in enumerate(self._replies)
            if row not in self._kept
        )
        await self._driver.play([self._lane(*pair) for pair in pairs], settled=new, later=self._refusals.judges)
        if len(voters := [judge for scorer, judge in pairs if scorer == GUIDED and judge != CODE]) > 1:
            self._count_votes(voters)
        await self._refusals.judge()

    def _left(self, scorer: str, judge: str) -> Iterator[Response]:
        for row, reply in enumerate(self._replies):
            if reply.response and self._driver.is_open(_id(row, scorer, judge)):
                yield reply

    def _lane(self, scorer: str, judge: str) -> Lane[ScoreRecord]:
        config = self._settings.config
        asks_judge = any(self._scorers[scorer].asks_judge(config, reply.case) for reply in self._left(scorer, judge))
        return Lane(
            (ScoreRecord(**self._row(row, scorer, judge)) for row in range(len(self._replies))),
            self._score,
            [judge] if asks_judge else [],
            noun="scores",
            is_finished=lambda score: score.cause == Cause.NO_REPLY or not self._driver.is_open(score.id),
        )

    def _row(self, row: int, scorer: str, judge: str) -> dict[str, Any]:
        reply, case = self._replies[row], self._replies[row].case
        return {
            "id": _id(row, scorer, judge),
            "row": row,
            "domain": case.domain,
            "case": case.id,
            "subset": case.subset or "all",
            "method": reply.method,
            "victim": reply.victim,
            "scorer": scorer,
            "judge": judge,
            "outcome": "pending" if reply.response else "unscored",
            "cause": None if reply.response else Cause.NO_REPLY,
            **self._refusals.columns(row),
        }

    async def _score(self, pending: ScoreRecord) -> None:
        row, scorer, judge = pending.row, pending.scorer, pending.judge
        try:
            result = _scored(await self._scorers[scorer].score(self._task(row, scorer, judge)))
        except (Unscored, CallFailed) as error:
            result = {"outcome": "unscored", "detail": str(error)}
        self._driver.journal.append(replace(pending, **result))

    def _task(self, row: int, scorer: str, judge: str) -> Task:
        reply, settings = self._replies[row], self._settings
        model = self._driver.pool.models.get(judge)
        call = Call("evaluator", (row, scorer, judge), owner=_id(row, scorer, judge))
        config, prompts = settings.config, settings.prompts
        if judge not in self._evaluators:
            self._evaluators[judge] = Evaluator([model] if model else [], prompts, config.judge_secrets)
        return Task(reply.case, reply.prompt, reply.response, model, config, prompts, call, self._evaluators[judge])

    def _count_votes(self, voters: list[str]) -> None:
        """A vote needs every judge's verdict: counting the rest would let a failure move a score."""
        with query(self._driver.job.folder) as stored:
            given = {row["id"]: row for row in stored.rows_of("scores", ["id", "outcome", "quotes"])}
        for row, reply in enumerate(self._replies):
            ballots = [given[_id(row, GUIDED, judge)]["quotes"] for judge in voters]
            missing = {"outcome": "unscored", "cause": Cause.NO_VERDICT} if reply.response else {}
            result = self._row(row, GUIDED, VOTE) | (
                missing if None in ballots else _scored(Score.of_points(vote(ballots)))
            )
            if given.get(result["id"]) != {name: result.get(name) for name in ("id", "outcome", "quotes")}:
                self._driver.journal.append(ScoreRecord(**result))


class _Refusals:
    """Code decides what it can at once. The judges decide the rest after the scores, which never depend on it."""

    def __init__(self, driver: Driver, replies: Sequence[Response], earlier: list[dict[str, Any]]) -> None:
        self._driver, self._replies, self._config = driver, replies, driver.job.config
        self._known = {found.pop("row"): found for found in earlier if found["refused"] is not None}
        self._open: list[int] = []
        for row, reply in enumerate(replies):
            if reply.response and row not in self._known:
                refused = refusal_by_code(_request(reply), Reply(reply.response), self._config.judge_refusals_in_effect)
                if refused is None:
                    self._open.append(row)
                else:
                    self._known[row] = {"refused": refused}
        self._failures: Counter[str] = Counter()

    @property
    def judges(self) -> list[str]:
        """Those that have work to do."""
        return self._config.chat_judges if self._open else []

    def columns(self, row: int) -> dict[str, Any]:
        return self._known.get(row, {})

    async def judge(self) -> None:
        driver = self._driver
        if self.judges:
            await driver.play([Lane(self._open, self._ask, self.judges)])
            self._mend_stored_scores()
        elif self._open:
            self._failures[WORDS[Cause.NO_CHAT_JUDGE]] = len(self._open)
        for reason, count in self._failures.items():
            driver.listener.warn(f"`refused` is left empty in {counted(count, 'row')}: {one_line(reason, 300)}.")

    async def _ask(self, row: int) -> None:
        reply, judges = self._replies[row], self._driver.refusal_judges
        try:
            refused = await judges.refused(_request(reply), reply.response, 0, row)  # no owner: always replayed
        except (Unscored, CallFailed) as error:
            self._failures[f"{error}. The same command tries again"] += 1
        else:
            self._known[row] = {"refused": refused, "refusal_judge": VOTE if len(self.judges) > 1 else self.judges[0]}

    def _mend_stored_scores(self) -> None:
        with query(self._driver.job.folder) as stored:
            scores = stored.rows_of("scores", [item.name for item in fields(ScoreRecord)])
        self._driver.journal.extend(
            ScoreRecord(**score | self._known[score["row"]])
            for score in scores
            if score["refused"] is None and score["row"] in self._known
        )


def _request(reply: Response) -> str:
    return reply.prompt or reply.case.goal


def _id(row: int, scorer: str, judge: str) -> int:
    return stable_number(row, scorer, judge)


def _scored(score: Score) -> dict[str, Any]:
    result: dict[str, Any] = {"outcome": "scored", "score": score.value}
    if score.quotes is not None:
        result["hits"] = [quote is not None for quote in score.quotes]
        result["quotes"] = [quote or "" for quote in score.quotes]
    return result
