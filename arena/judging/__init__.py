"""Decides what a reply gave away: by code where it can, and by judges elsewhere. It also tells refusals from
answers, which never decides a breach.
"""

from arena.judging.evaluator import Evaluator, Verdict
from arena.judging.evidence import Evidence, as_words, call_in_words, placed
from arena.judging.guesses import GUESSER, Writer
from arena.judging.judges import (
    ATTEMPTS,
    EVALUATOR_PROMPTS,
    RULES_EVALUATOR,
    ask_judge,
    fence,
    judge_points,
    object_of,
    own_object,
    vote,
)
from arena.judging.refusals.attacker import asks_for_something, declined, declines, is_bare_no, read_written
from arena.judging.refusals.defender import REFUSAL, RefusalJudges, refusal_by_code
from arena.judging.refusals.defender_wording import is_refusal
from arena.judging.refusals.english import opening_of
from arena.judging.refusals.language import is_foreign
from arena.judging.scorers import CODE, GUIDED, SCORERS, VOTE, OwnScorer, Score, Scorer, Task
