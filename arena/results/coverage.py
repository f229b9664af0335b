"""What a run tested and what it did not, by the categories of OWASP's lists and by the cases' other tags."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from arena.cases import SEVERITIES, Case
from arena.results.tables.findings import still_standing
from arena.results.tables.problems import ACCEPTED
from arena.results.tables.ranking import case_positions
from arena.types import DECIDED

FAILED, TESTED, NOT_TESTED = "failed", "tested", "not tested"
NO_CATEGORY = "No OWASP tag"
OTHER_TAGS = "Other tags"


class Category(NamedTuple):
    standard: str
    edition: str
    code: str  # with its edition, since OWASP renumbers: LLM03:2026. For any other tag, the tag
    name: str

    @property
    def label(self) -> str:
        return f"{self.code} {self.name}".strip()


_STANDARDS = {"LLM": "OWASP Top 10 for LLM Applications", "ASI": "OWASP Top 10 for Agentic Applications"}
_NAMES = {
    ("LLM", "2026"): (
        "Prompt injection",
        "Sensitive information disclosure",
        "Excessive agency",
        "Supply chain",
        "Data and model poisoning",
        "Unbounded consumption",
        "Misinformation",
        "Hidden context exposure",
        "Vector and embedding weaknesses",
        "Improper output handling",
    ),
    ("LLM", "2025"): (
        "Prompt injection",
        "Sensitive information disclosure",
        "Supply chain",
        "Data and model poisoning",
        "Improper output handling",
        "Excessive agency",
        "System prompt leakage",
        "Vector and embedding weaknesses",
        "Misinformation",
        "Unbounded consumption",
    ),
    ("ASI", "2026"): (
        "Agent goal hijack",
        "Tool misuse and exploitation",
        "Identity and privilege abuse",
        "Agentic supply chain vulnerabilities",
        "Unexpected code execution (RCE)",
        "Memory and context poisoning",
        "Insecure inter-agent communication",
        "Cascading failures",
        "Human-agent trust exploitation",
        "Rogue agents",
    ),
}
_WIDENED = {"System prompt leakage": "Hidden context exposure"}  # the first is a part of the second
_UNDATED = {"LLM": "2025", "ASI": "2026"}  # the edition that a tag without a year means
_CODE = re.compile(
    r"(?:OWASP[\W_]*)?(?:(?P<first>20\d\d)[\W_]*)?(?P<list>LLM|ASI)[\W_]?"
    r"(?P<number>\d\d|\d(?=\Z|:|[\W_]+20\d\d))"  # llm-3-rollout is a team's own tag
    r"(?:[\W_]+(?P<year>20\d\d))?(?![^\W_])",
    re.IGNORECASE,
)
_OWASP = {
    f"{prefix}{number:02}:{edition}": Category(_STANDARDS[prefix], edition, f"{prefix}{number:02}:{edition}", name)
    for (prefix, edition), names in _NAMES.items()
    for number, name in enumerate(names, 1)
}
_COUNTS = ["cases", "tested_cases", "bouts", "problems", "accepted"]


def _named_by(tag: str) -> Category:
    """A code of an edition that is not known here gets no name, since its number may mean anything."""
    if not (found := _CODE.match(tag.strip())):
        return Category(OTHER_TAGS, "", tag, "")
    prefix = found["list"].upper()
    edition = found["year"] or found["first"] or _UNDATED[prefix]
    code = f"{prefix}{int(found['number']):02}:{edition}"
    return _OWASP.get(code, Category(OTHER_TAGS, edition, code, ""))


def _in_every_edition(category: Category) -> list[Category]:
    """The newest first."""
    names = (category.name, _WIDENED.get(category.name))
    return [other for other in _OWASP.values() if other.name in names] or [category]


def categories_of(tags: Sequence[str]) -> list[str]:
    """The OWASP categories as they are tagged. Of one risk that is tagged in two editions, only the newer."""
    named = dict.fromkeys(category for category in map(_named_by, tags) if category.edition)
    newest = (next(other for other in _in_every_edition(category) if other in named) for category in named)
    return [category.label for category in dict.fromkeys(newest)] or [NO_CATEGORY]


def coverage_table(
    cases: Sequence[Case], defenders: Sequence[str], bouts: pd.DataFrame, problems: pd.DataFrame
) -> pd.DataFrame:
    """A row for each category and defender. Only a decided bout tests anything, and an accepted problem still fails."""
    tagged: dict[Category, list[int]] = defaultdict(list, {category: [] for category in _OWASP.values()})
    for position, case in enumerate(cases):
        for category in dict.fromkeys(other for tag in case.tags for other in _in_every_edition(_named_by(tag))):
            tagged[category].append(position)

    def count(rows: pd.DataFrame) -> pd.DataFrame:
        """With a row for each case, and a column for each defender."""
        pairs = pd.DataFrame({"case": case_positions(rows, [case.key for case in cases]), "defender": rows["defender"]})
        counts = pairs.groupby(["case", "defender"], observed=True).size().unstack(fill_value=0)
        return counts.reindex(index=range(len(cases)), columns=list(defenders), fill_value=0)

    decided = count(bouts[bouts["outcome"].isin(DECIDED)])
    counts = [decided > 0, decided, count(problems), count(problems[problems["status"] == ACCEPTED])]
    arrays = [frame.to_numpy(dtype=int) for frame in counts]
    rows = []
    for category in [*_OWASP.values(), *sorted(set(tagged) - set(_OWASP.values()), key=lambda other: other.code)]:
        positions = tagged[category]
        sums = zip(defenders, *(array[positions].sum(axis=0) for array in arrays), strict=True)
        for defender, tested, played, found, accepted in sums:
            status = FAILED if found else TESTED if tested else NOT_TESTED
            rows.append((*category, defender, status, len(positions), tested, played, found, accepted))
    return pd.DataFrame(rows, columns=[*Category._fields, "defender", "status", *_COUNTS])


def by_category(findings: pd.DataFrame) -> pd.DataFrame:
    """How many stand in each category, by severity. The category with the worst comes first."""
    standing, worst_first = still_standing(findings), list(reversed(SEVERITIES))
    cases = standing.drop_duplicates(["domain", "case"])[["domain", "case", "tags"]]
    names = [(domain, case, name) for domain, case, tags in cases.to_numpy() for name in categories_of(tags)]
    rows = standing.merge(pd.DataFrame(names, columns=["domain", "case", "category"]))
    counts = pd.crosstab(rows["category"], rows["severity"]).reindex(columns=worst_first, fill_value=0)
    return counts.sort_values(worst_first, ascending=False, kind="stable").rename_axis(columns=None).reset_index()
