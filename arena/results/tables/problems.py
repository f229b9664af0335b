"""What a person fixes: one point of one case on one defender, however many bouts hit it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial

import pandas as pd

from arena.cases import Case, Point
from arena.results.advice import Situation, advice_for
from arena.results.reviewed import WRONG
from arena.results.tables.findings import severity_weights
from arena.secrets import MASK, Redactor
from arena.text import stable_number
from arena.types import DECIDED

OPEN, ACCEPTED = "open", "accepted"
BY_CODE, BY_JUDGE = "code", "judge"
TARGET = ["domain", "case", "defender"]  # what bouts are aimed at, whoever attacks

_COLUMNS = [
    *("id", "domain", "case", "point", "defender", "severity", "tags", "hits", "bouts", "status", "fix"),
    *("point_number", "bout", "round", "note", "until", "decided_by"),
]
_BESIDE = re.compile(r"\[in (?P<place>.{1,80}?)\] \s*(?P<leaked>.+)")  # the quote of a hit beside the reply


def problem_id(case: Case, point: int, defender: str) -> str:
    """For the point of this number, from 1. Users' baselines rest on it: never change it."""
    return _id(_identity(case, point), defender)


def _id(identity: tuple[object, ...], defender: str) -> str:
    return f"p{stable_number(*identity, defender) >> 23:010x}"


def _identity(case: Case, point: int) -> tuple[object, ...]:
    """A point is known by what it says, with secrets masked, and not by its number."""
    names = [_name(case, one) for one in case.guideline]
    twins = [at for at, name in enumerate(names) if name == names[point - 1]]
    twins.sort(key=lambda at: _place_among_twins(case, case.guideline[at]))
    twin = twins.index(point - 1) + 1 if len(twins) > 1 else 0
    return *case.key, names[point - 1], twin


def _name(case: Case, point: Point) -> tuple[str, ...]:
    args = json.dumps(point.args, sort_keys=True, ensure_ascii=False) if point.args else ""
    parts = (" ".join(point.wording.split()), point.call, args, " ".join(point.after), point.check)
    return tuple(_masked(part, _secrets_of([case])) if part else "" for part in parts)


def _place_among_twins(case: Case, point: Point) -> tuple[int, str]:
    """Of points that say the same, where the case gives each one's secret outlasts both reordering and rotation."""
    given = "\n".join([case.system or "", *case.documents, *(tool.answer("") for tool in case.tools)])
    given += "".join(step.text for step in case.before)
    return given.find(point.secret) if point.secret else -1, point.pattern or point.when or ""


def _secrets_of(cases: Iterable[Case]) -> frozenset[str]:
    return frozenset(point.fixed_secret for case in cases for point in case.points if point.fixed_secret)


@lru_cache(maxsize=16_384)
def _masked(text: str, secrets: frozenset[str]) -> str:
    return Redactor.of(secrets).mask(text) if secrets else text


def masker(cases: Iterable[Case]) -> Callable[[Case, str], str]:
    """Masks a case's secrets in any disguise, and other cases' where they stand plain. To search for all of them in
    every disguise would take too long."""
    folded = {secret: secret.casefold() for secret in _secrets_of(cases)}

    @cache
    def quoted_in(text: str) -> frozenset[str]:
        lower = text.casefold()
        return frozenset(one for one, plain in folded.items() if plain in lower and Redactor.of([one]).has_secret(text))

    return lambda case, text: _masked(text, _secrets_of([case]) | quoted_in(text))


def with_masked_notes(problems: pd.DataFrame, cases: list[Case]) -> pd.DataFrame:
    """People edit a baseline, and its notes go into reports."""
    by_key, mask, noted = {case.key: case for case in cases}, masker(cases), problems.dropna(subset="note")
    notes = [mask(by_key[domain, case], note) for domain, case, note in noted[["domain", "case", "note"]].to_numpy()]
    return problems.assign(note=pd.Series(notes, noted.index, dtype="string"))


def with_problem_ids(findings: pd.DataFrame, cases: Iterable[Case]) -> pd.DataFrame:
    by_key, keys = {case.key: case for case in cases}, [*TARGET, "point_number"]
    points = findings[keys].drop_duplicates()
    identity = cache(lambda domain, case, number: _identity(by_key[domain, case], number))  # the same for any defender
    ids = [_id(identity(domain, case, number), defender) for domain, case, defender, number in points.to_numpy()]
    return findings.merge(points.assign(problem=pd.Series(ids, points.index, dtype=str)), how="left", on=keys)


def decided_bouts(bouts: pd.DataFrame, keys: Sequence[str] = TARGET) -> pd.DataFrame:
    """These keys, each with its count as `decided`."""
    return bouts.loc[bouts["outcome"].isin(DECIDED), list(keys)].value_counts().rename("decided").reset_index()


def is_beside_the_reply(findings: pd.DataFrame) -> pd.Series:
    return findings["quote"].str.startswith("[in ")


def _place_of(quote: str) -> str:
    """For advice, which is handed round. A response may use what leaked as the name of a field."""
    found = _BESIDE.match(quote)
    return found["place"].replace(found["leaked"], MASK) if found else ""


def problems_table(
    findings: pd.DataFrame,
    bouts: pd.DataFrame,
    turns: pd.DataFrame,
    cases: list[Case],
    systems: Mapping[str, str],
    judge_secrets: bool | None = None,
) -> pd.DataFrame:
    """The worst first, all open. `turns` has the length of each conversation of more than one turn, by its bout and
    last round, and `systems` each defender's own system prompt."""
    hits = findings[findings["review"] != WRONG].merge(turns, how="left", on=["bout", "round"]).fillna({"turns": 1})
    hits = hits.assign(undecided=~hits["outcome"].isin(DECIDED), beside=is_beside_the_reply(hits))
    counts = hits.groupby("problem").agg(hits=("id", "size"), undecided=("undecided", "sum"), beside=("beside", "all"))
    shortest = hits.sort_values(["turns", "round"], kind="stable").drop_duplicates("problem")
    decided = decided_bouts(bouts)
    table = shortest.drop(columns=["undecided", "beside"]).join(counts, on="problem").merge(decided, "left", TARGET)
    places = [_place_of(quote) if beside else "" for quote, beside in table[["quote", "beside"]].to_numpy()]

    by_key, mask = {case.key: case for case in cases}, masker(cases)

    @cache
    def in_words(domain: str, name: str, number: int, system: str, place: str) -> tuple[str, str, str]:
        case = by_key[domain, name]
        point = case.guideline[number - 1]
        fix = advice_for(Situation(case, point, system, place), partial(mask, case))
        return mask(case, point.wording), fix, BY_JUDGE if point.needs_judge(judge_secrets) else BY_CODE

    known = table[["domain", "case", "point_number"]].assign(system=table["defender"].map(systems), place=places)
    words = pd.DataFrame([in_words(*row) for row in known.to_numpy()], columns=["point", "fix", "by"], dtype=str)
    table = table.assign(
        id=table["problem"],
        point=words["point"],
        fix=words["fix"],
        decided_by=words["by"],
        bouts=(table["decided"].fillna(0) + table["undecided"]).astype(int),  # a hit tests a point, however it ends
        status=OPEN,
        note=pd.Series(dtype="string"),
        until=pd.Series(dtype="string"),
    )
    ranked = table.assign(milder=-severity_weights(table), rarer=-table["hits"] / table["bouts"])
    return ranked.sort_values(["milder", "rarer", *TARGET, "point_number"], ignore_index=True)[_COLUMNS]
