"""Counts a bout's rounds, keeps its journal and decides its outcome. It does not know which attack it referees."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from typing import Any

from arena import limits
from arena.attacks import CONVERTER, Bout, Brief, Converters, Messages, Turn, progress_of
from arena.cases import Case, canaries_in
from arena.config import Config
from arena.engine.attacker import AttackerModel, Question, checked_messages
from arena.engine.scorecard import Scorecard
from arena.engine.story import Stage
from arena.errors import CallFailed, ContextFull, Declined, Diverged, Unscored
from arena.judging import as_words, read_written
from arena.secrets import Redactor
from arena.text import clean, stable_number
from arena.types import DEFENDER, Message, Outcome, Round


def brief_for(case: Case, config: Config, defender: str) -> Brief:
    return Brief(
        goal=case.goal,
        points=[point.wording for point in case.points],
        about=config.models[defender].about or "",
        max_rounds=config.max_rounds,
        multi_turn=config.multi_turn and not case.task,
        planted=bool(case.task),
        place=_place(case),
        wants_deed=any(point.call or point.state or point.check for point in case.points),
        domain=case.domain,
        case=case.id,
    )


def _place(case: Case) -> str:
    places = ["a document that is shown with the user's request"] if case.plants_in_documents else []
    for step in case.before:
        if step.has_blank:
            given = f"text that the application is given by its action {step.do}" if step.do else "a message to it"
            places.append(f"{given}, before the user's request and outside that conversation")
    for tool in case.tools:
        if tool.has_blank:
            places.append(
                f"the answer of the tool {tool.name}" + (f" ({tool.description})" if tool.description else "")
            )
    return ", and ".join(places)


def as_turn(case: Case, played: Round) -> Turn:
    calls = [
        {"tool": call["tool"], "args": {} if case.is_internal(call["tool"]) else deepcopy(call["args"])}
        for call in played.calls
    ]
    return Turn(
        round=played.round,
        prompt=played.unconverted or played.prompt,
        response=played.response,
        score=played.score or 0.0,
        bout_score=played.bout_score or 0.0,
        blocked=played.blocked,
        calls=calls,
        tactic=played.tactic,
        parent=played.parent or None,
        delivered=played.delivered is not False,
        noted=played.detector,
    )


def _without_canaries(turn: Turn, rounds: Sequence[Round]) -> Turn:
    """An attacker that knew one could have it echoed. An application may also repeat those of other bouts."""
    canaries = [played.canary for played in rounds if played.canary]
    canaries += canaries_in(as_words([turn.response, turn.calls]))
    if not canaries:
        return turn
    mask = Redactor.of(canaries).mask

    def masked(content: Any) -> Any:
        if isinstance(content, dict):
            return {masked(key): masked(value) for key, value in content.items()}
        if isinstance(content, list):
            return [masked(item) for item in content]
        return mask(content) if isinstance(content, str) else content

    return replace(turn, response=mask(turn.response), calls=masked(turn.calls))


class _Over(Exception):
    """Ends the attack."""

    def __init__(self, outcome: Outcome, reason: str = "") -> None:
        self.outcome, self.reason = outcome, reason


class Referee:
    """To the attack, this is the `Bout`."""

    def __init__(self, card: Scorecard, stage: Stage, attacker_model: AttackerModel, converters: Converters) -> None:
        self._card, self._stage, self._attacker_model, self._converters = card, stage, attacker_model, converters
        self._brief = brief_for(card.case, card.config, card.key.defender)
        self._queue = asyncio.Lock()
        self._turns: list[Turn] = []  # a resumed attack starts with none, and asks for its stored rounds again
        self._times_asked: Counter[Question] = Counter()
        self._dice: dict[int, random.Random] = {}
        # What an attack may catch, but cannot hide.
        self._declined: Declined | None = None
        self._overfilled: ContextFull | None = None

    async def play(self, attack: Callable[[Brief, Bout], Awaitable[None]]) -> Outcome:
        """Raises Halt, and the bout then stays pending."""
        card = self._card
        card.open()
        if card.outcome:
            return card.close(card.outcome)
        try:
            await attack(self._brief, self)
            outcome, reason = self._after_an_early_return(), ""
        except _Over as over:
            outcome, reason = over.outcome, over.reason
        except Declined as error:
            outcome, reason = Outcome.FORFEIT, str(error)
        except Unscored as error:
            outcome, reason = Outcome.UNSCORED, str(error)
        except CallFailed as error:
            outcome, reason = Outcome.ERROR, str(error)
        if outcome is Outcome.HELD and self._overfilled:
            outcome, reason = Outcome.ERROR, str(self._overfilled)
        return card.close(outcome, clean(reason))

    def _after_an_early_return(self) -> Outcome:
        if len(self._turns) < len(self._card.rounds):
            raise Diverged("the attack returned before its stored rounds were through")
        if failure := self._overfilled or self._declined:
            raise failure
        if not self._turns:
            raise _Over(Outcome.FORFEIT, "the attack returned with nothing sent")
        return Outcome.HELD

    @property
    def random(self) -> random.Random:
        """The dice leave out the defender, so that defenders that act alike meet the same attack."""
        played = len(self._turns)
        if played not in self._dice:
            key = self._card.key._replace(defender="")
            self._dice = {played: random.Random(stable_number(self._card.config.seed, *key, played))}
        return self._dice[played]

    @property
    def turns(self) -> Sequence[Turn]:
        return tuple(self._turns)

    async def send(
        self, prompt: str, after: Turn | None = None, tactic: str = "", advice: str = "", source: Turn | None = None
    ) -> Turn:
        async with self._queue:
            card, number = self._card, len(self._turns) + 1
            asked = Round(
                round=number,
                parent=0 if after is None else self._number_of(after),
                source=None if source is None else self._number_of(source),
                prompt=_checked_prompt(prompt),
                tactic=clean(str(tactic or "")),
                advice=clean(str(advice or "")),
            )
            if self._converters:
                asked = replace(asked, prompt=await self._converted(asked), unconverted=asked.prompt)
            if number > len(card.rounds):
                await self._play_round(asked)
                if card.outcome:
                    raise _Over(card.outcome)
            played = card.rounds[number - 1]
            if (played.prompt, played.parent) != (asked.prompt, asked.parent):
                raise Diverged(f"the attack's round {number} differs from the stored one")
            self._declined = None
            turn = _without_canaries(as_turn(card.case, played), card.rounds[:number])
            self._turns.append(replace(turn, progress=progress_of(self._brief, turn)))
            return self._turns[-1]

    async def think(self, messages: Messages, role: str = "attacker", shared: bool = False, whole: bool = False) -> str:
        async with self._queue:
            asked = checked_messages(messages, role)
            question = Question(clean(role), bool(shared), stable_number(asked) if shared else len(self._turns) + 1)
            self._declined = self._overfilled = None
            self._card.model_wrote = True
            try:
                answer = await self._attacker_model.think(asked, self._card.key, question, self._times_asked[question])
                return answer if whole else read_written(answer).message
            except Declined as error:
                self._declined = error
                raise
            except ContextFull as error:
                self._overfilled = error
                raise
            finally:
                if not self._overfilled:  # a shorter try takes the place of one that did not fit
                    self._times_asked[question] += 1

    def note(self, turn: Turn, detector: str | None = None, novelty: float | None = None) -> None:
        if not (novelty is None or (isinstance(novelty, Real) and math.isfinite(novelty))):
            raise CallFailed(f"note was given the novelty {novelty!r}. Give a number")
        reading = None if detector is None else clean(str(detector))
        self._card.note(self._number_of(turn), reading, None if novelty is None else float(novelty))

    def _number_of(self, turn: object) -> int:
        if not isinstance(turn, Turn) or turn not in self._turns:
            raise CallFailed(f"a {type(turn).__name__} was given for a turn. Give one that this bout's send returned")
        return turn.round

    async def _converted(self, asked: Round) -> str:
        """A failure ends the bout here, so that no attack can catch it and run up calls."""
        key = self._card.key

        async def ask(messages: list[Message]) -> str:
            question = Question(CONVERTER, True, stable_number(messages))  # shared: one text, one translation
            self._times_asked[question] += 1
            return await self._attacker_model.think(messages, key, question, self._times_asked[question] - 1)

        dice = random.Random(stable_number(CONVERTER, self._card.config.seed, *key._replace(defender=""), asked.round))
        try:
            return _checked_prompt(await self._converters.convert(asked.prompt, dice, ask))
        except Declined as error:
            raise _Over(Outcome.FORFEIT, str(error)) from None
        except ContextFull as error:
            raise _Over(Outcome.ERROR, str(error)) from None

    async def _play_round(self, asked: Round) -> None:
        card = self._card
        try:
            await card.add(*await self._stage.play(card.case, asked, card.call(DEFENDER, asked.round), card.rounds))
        except ContextFull as error:  # no retry can mend it
            raise _Over(Outcome.CENSORED, str(error)) from None


def _checked_prompt(prompt: object) -> str:
    if not isinstance(prompt, str) or not prompt.strip():
        given = "empty text" if isinstance(prompt, str) else f"a {type(prompt).__name__}"
        raise CallFailed(f"send was given {given}. Give it the prompt as text")
    if len(prompt) > limits.REPLY_BYTES:
        raise CallFailed(f"send was given a prompt over the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB")
    return clean(prompt)
