"""Problems in words, for the terminal, the gate and a baseline."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from arena.errors import InputError, Unscored
from arena.results.baseline import Acceptance, read_day
from arena.results.report.redaction import redactor_for
from arena.results.report.words import hit_in
from arena.results.reviewing import problem_by_id
from arena.results.stored import StoredTournament
from arena.results.tables.plain import records
from arena.results.tables.problems import BY_JUDGE, masker
from arena.secrets import Redactor, find_pattern
from arena.text import counted, one_line

WORST = "Worst: "

_POINT_CHARACTERS = 60
_OF_A_JUDGE = "By is what decided it. A judge is a model and can be wrong, so read the conversation before you act."


def readable_problems(problems: pd.DataFrame, *, with_defender: bool) -> tuple[pd.DataFrame, list[str]]:
    """A row for each, and the fixes that the rows give by number, since many share one."""
    fixes = list(dict.fromkeys(problems["fix"]))
    is_judged = (problems["decided_by"] == BY_JUDGE).any()
    columns = {
        "Severity": problems["severity"],
        "Id": problems["id"],
        "Case": problems["domain"] + "/" + problems["case"],
        **({"Defender": problems["defender"]} if with_defender else {}),
        "Point": [one_line(point, _POINT_CHARACTERS) for point in problems["point"]],
        "Hit": [f"{hits:,}/{bouts:,}" for hits, bouts in problems[["hits", "bouts"]].to_numpy()],
        **({"By": problems["decided_by"]} if is_judged else {}),
        "Fix": [fixes.index(fix) + 1 for fix in problems["fix"]],
    }
    notes = [f"Fix {number}: {fix}" for number, fix in enumerate(fixes, 1)]
    return pd.DataFrame(columns), [_OF_A_JUDGE, *notes] if is_judged else notes


def acceptances(problems: pd.DataFrame) -> list[str]:
    """A line for each of these accepted problems."""
    return [
        f"Accepted{f' until {until}' if (until := row['until']) else ''}: {row['id']}, {_named(row)} on "
        f"{row['defender']}, {hit_in(row)}. Why: {one_line(row['note'])}"
        for row in records(problems)
    ]


def worst_in_a_line(problems: pd.DataFrame, most: int = 3) -> str:
    named = ", ".join(map(_named, records(problems.head(most))))
    more = f", and {counted(len(problems) - most, 'more problem')}" if len(problems) > most else ""
    return f"{WORST}{named}{more}" if named else ""


def _named(row: dict[str, str]) -> str:
    return f"{row['domain']}/{row['case']} ({row['severity']}: {one_line(row['point'], _POINT_CHARACTERS)})"


def baseline_remarks(run: StoredTournament) -> list[str]:
    """What the gate's baseline no longer accepts, and why."""
    return run.baseline.remarks(run.problems) if run.baseline else []


def acceptance_of(run: StoredTournament, problem: str, note: str, until: str | None) -> Acceptance:
    """A baseline's entry for one of the run's problems, with nothing private in it. Raises InputError."""
    row, mask = problem_by_id(run, problem), masker(run.cases)
    if not note.strip():
        raise InputError("Say why the problem is accepted, with --note WHY. Whoever reviews the baseline reads it.")
    try:
        day = None if until is None else read_day(until)
    except ValueError as error:
        raise InputError(f"--until: '{one_line(until or '', 40)}' {error}.") from None
    case = next(case for case in run.cases if case.key == (row["domain"], row["case"]))
    entry = Acceptance(
        id=row["id"],
        case=mask(case, case.name),
        point=" ".join(row["point"].split()),
        defender=mask(case, row["defender"]),
        severity=row["severity"],
        note=_without_private_text(run, note.strip()),
        until=day,
    )
    if entry.has_expired:
        raise InputError(f"--until: {day} has passed, so nothing would be accepted. Give today or a later day.")
    return entry


def _without_private_text(run: StoredTournament, note: str) -> str:
    """A pattern may stand for a secret that no case spells out, such as any card's number."""
    patterns = {point.pattern for case in run.cases for point in case.points if point.pattern}
    wording = (text for case in run.cases for text in (case.goal, *(point.wording for point in case.points)))
    public = "\n".join(wording).casefold()
    caught = {found for pattern in patterns for found in _matches(pattern, note) if found.casefold() not in public}
    return Redactor.of(caught).mask(redactor_for(run.cases, run.config.models.values()).mask(note))


def _matches(pattern: str, text: str) -> Iterator[str]:
    with suppress(Unscored):
        while (found := find_pattern(pattern, text)) and found in text:
            text = text.partition(found)[2]
            yield found
