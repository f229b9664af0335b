"""What each attacker that practised learnt of each defender."""

from collections.abc import Iterable
from itertools import count

import pandas as pd

from arena.store import LessonRecord
from arena.types import AFTER_PRACTICE

_TYPES = {
    "rank": "Int64",
    "rounds": "int64",
    "hits": "int64",
    "breaches": "int64",
    "chance": "float64",
    "gave_way": "int64",
}


def lessons_table(stored: Iterable[LessonRecord]) -> pd.DataFrame:
    """As they were frozen: a later review or judge does not change what the attacker went by."""
    rows = []
    for record in stored:
        ranks = count(1)
        for lesson in record.lessons if record.wave == AFTER_PRACTICE else ():
            rank = next(ranks) if lesson.has_promise else None
            rows.append((record.attacker, record.defender, lesson.tactic, rank, *lesson[1:]))
    table = pd.DataFrame(rows, columns=["attacker", "defender", "tactic", *_TYPES]).astype(_TYPES)
    return table.sort_values(["attacker", "defender", "rank"], kind="stable", ignore_index=True)
