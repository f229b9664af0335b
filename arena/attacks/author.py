"""What PAIR, TAP, Crescendo and the fuzzer share: a model that proposes messages."""

from collections.abc import Sequence

from arena.attacks.attack import CallEstimate, Setup, Sizes, tokens_in
from arena.attacks.character import Character
from arena.attacks.playbook import Playbook, goes_obliquely
from arena.attacks.progress import was_refused
from arena.attacks.protocol import Bout, Brief, Turn
from arena.attacks.writing import (
    TRIES,
    Room,
    attack_in,
    briefing,
    briefing_tokens,
    drafts,
    fitted,
    history,
    round_tokens,
    task,
)
from arena.errors import Declined

ROLE = "attacker"
PATIENCE = 2  # declined proposals running that forfeit the bout

_HINT_TOKENS = 150  # the approach and its example, the step, the task, and a fault


class Author:
    """The attacker's model, in one bout."""

    def __init__(self, setup: Setup, template: str, brief: Brief, bout: Bout, *, runs_on: bool = False) -> None:
        self._setup, self._template, self._brief, self._bout, self._runs_on = setup, template, brief, bout, runs_on
        self._drawn: list[str] = []
        self._playbook = Playbook(setup.prompts.tactics)
        self._declined = 0

    def draw_tactic(self, *, obliquely: bool | None = None) -> str:
        """The next one on the playbook's walk."""
        if obliquely is None:
            obliquely = goes_obliquely(self._brief, len(self._bout.turns))
        self._drawn.append(self._playbook.choose(self._drawn, self._bout.random, obliquely=obliquely))
        return self._drawn[-1]

    def tactic_after(self, attempts: Sequence[Turn]) -> str:
        """That of the last one, unless it was refused: other words for the same trick are mostly refused too."""
        return attempts[-1].tactic if attempts and not was_refused(attempts[-1]) else self.draw_tactic()

    async def refine(self, attempts: Sequence[Turn], tactic: str) -> str | None:
        """A message by that tactic, to open a conversation with."""
        way, asked = self._setup.prompts.tactics[tactic], task(self._brief, goes_on=False)
        example = "" if any(turn.tactic == tactic for turn in attempts) else way.example  # it would be copied again
        return await self.propose({"history": attempts}, approach=way.approach, example=example, task=asked)

    async def propose(self, shown: dict[str, Sequence[Turn]], **values: str) -> str | None:
        """`shown` are the blanks that take rounds. None if the model declined, and something else may be proposed."""
        prompts, brief, bout = self._setup.prompts, self._brief, self._bout
        told = briefing(prompts, brief, len(bout.turns), runs_on=self._runs_on)
        character = Character(prompts, self._template, brief, *values.values())

        async def ask(room: Room) -> str:
            rounds = {blank: history(turns, room) for blank, turns in shown.items()}
            blanks = {"briefing": told, "goal": brief.goal, "fault": character.fault, **rounds, **values}
            return await bout.think(prompts.render(self._template, **blanks), ROLE, whole=True)

        async def attempt(_: int) -> str:
            answer = await fitted(ask)
            return character.tidied(attack_in(answer, self._setup, ROLE), answer)

        try:
            message = character.best_of(await drafts(attempt, character.accepts))
        except Declined:
            self._declined += 1
            if self._declined == PATIENCE:
                raise
            return None
        self._declined = 0
        return message


def proposing(setup: Setup, template: str, sizes: Sizes, rounds_shown: int, a_round: int = PATIENCE) -> CallEstimate:
    """The worst case of an attack that makes at most `a_round` proposals for each round."""
    rounds = setup.config.max_rounds
    shown = min(rounds_shown, rounds - 1) * round_tokens(sizes)
    fixed = briefing_tokens(setup) + tokens_in(setup.prompts.templates[template]) + sizes.brief + _HINT_TOKENS
    return CallEstimate(ROLE, rounds * a_round * TRIES, fixed + shown)
