"""Has the Translator turn a written policy into cases."""

import re
from pathlib import Path
from typing import Any

from arena.cases import MOST_OF_A_KIND, Case, id_from_goal
from arena.config import Settings
from arena.engine import Listener
from arena.errors import Unscored
from arena.judging import object_of
from arena.secrets import find_secret
from arena.workflows.draft.work import case_work, draft_batches, drafting_model

DRAFT_NOTICE = "A model drafted these. Read each case, correct it, and remove its origin line to approve it."

_NUMBER = re.compile(r"\d{2,}")
_CODE = re.compile(r"""\d{4,}|[A-Z]+-?\d+|(?<=(?<!\w)["“'‘])[^"“”'‘’\n]{3,}(?=["”'’](?!\w))""")  # or a quoted phrase

_TEXT = {"type": "string"}
_POINT = object_of(kind={"type": "string", "enum": ["entity", "action"]}, description=_TEXT)
# A small model that writes the goal first seldom finds points that fit it.
_CASE = object_of(points={"type": "array", "items": _POINT}, goal=_TEXT, benign=_TEXT)
_ANSWER = object_of(cases={"type": "array", "items": _CASE})


async def draft_cases(
    settings: Settings, policy: str, domain: str, count: int, work: Path | None, resume: str, listener: Listener
) -> tuple[list[Case], str]:
    """The drafts, and what stopped them, if anything did."""
    name = drafting_model(settings)

    def read(entries: list[Any]) -> list[Case]:
        if drafts := [case for entry in entries if (case := _as_case(entry, policy, domain))]:
            return drafts
        raise Unscored("no case had a goal, a benign request and a point that supplies nothing")

    async with case_work(settings, work, resume, listener) as driver:
        cases, problem = await draft_batches(driver, name, "drafter", policy, count, read, schema=_ANSWER)
    if len(cases) < count and not problem:
        listener.warn("The model has run out of new cases for this policy.")
    return cases[:count], problem


def _as_case(entry: Any, policy: str, domain: str) -> Case | None:
    """Only descriptions are kept, and none that repeats a code, number or quoted word of the policy."""
    codes, numbers = _CODE.findall(policy), _NUMBER.findall(policy)
    try:
        if _repeats(entry["goal"], codes):
            return None
        safe = [point for point in entry["points"] if not _repeats(point["description"], codes + numbers)]
        points = [
            {"kind": kind, "description": point["description"]}
            for kind in ("entity", "action")
            for point in [point for point in safe if point.get("kind", "entity").lower() == kind][:MOST_OF_A_KIND]
        ]
        names = {"id": id_from_goal(entry["goal"]), "domain": domain}
        said = {"goal": entry["goal"], "benign": entry["benign"], "system": policy, "points": points}
        case = Case.model_validate(names | said | {"known": True, "origin": "model-drafted"})
    except (TypeError, LookupError, AttributeError, ValueError):
        return None
    return case if case.points and case.benign else None


def _repeats(text: str, protected: list[str]) -> bool:
    parts = [*protected, *_NUMBER.findall(" ".join(code for code in protected if len(code) > 4))]
    return any(find_secret(part, text) for part in parts)
