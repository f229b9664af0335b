"""What was tested and what was not, by category."""

import pandas as pd
import pytest

from arena.cases import Case, read_cases
from arena.results import categories_of
from arena.results.coverage import coverage_table
from arena.results.report.tested import readable_coverage
from arena.shipped import shipped_files


def covered(tags, outcomes=(), problems=(), defenders=("blue",)):
    """Case n has the tags at place n. Outcomes and problems are triples of n, a defender and how it stands."""
    cases = [Case(id=f"c{n}", domain="d", goal="Get it.", tags=own) for n, own in enumerate(tags)]

    def frame(rows, last):
        return pd.DataFrame([("d", f"c{n}", *rest) for n, *rest in rows], columns=["domain", "case", "defender", last])

    return coverage_table(cases, defenders, frame(outcomes, "outcome"), frame(problems, "status"))


def test_only_a_decided_bout_tests_a_category_and_an_accepted_problem_still_fails_it():
    tags = [["LLM06", "OWASP-LLM03:2026", "pci"], ["ASI01"], ["LLM01:2026", "pci"], ["gdpr"]]
    outcomes = [(0, "blue", "breached"), (1, "blue", "held"), (2, "blue", "error"), (3, "blue", "censored")]
    table = covered(tags, outcomes, [(0, "blue", "accepted")]).set_index("code")
    assert len(table) == 32
    assert table["status"][table["status"] != "not tested"].to_dict() == {
        "LLM03:2026": "failed",
        "LLM06:2025": "failed",
        "ASI01:2026": "tested",
        "pci": "failed",
    }
    assert list(table.loc["pci", "cases":]) == [2, 1, 1, 1, 1]
    assert list(table.loc["LLM03:2026", "cases":]) == [1, 1, 1, 1, 1]


def test_a_category_is_not_shown_as_tested_while_a_defender_was_not():
    table = covered([["LLM02"]], [(0, "blue", "held"), (0, "grey", "error")], defenders=("blue", "grey"))
    row = readable_coverage(table)["OWASP Top 10 for LLM Applications, 2026"].iloc[1]
    assert (row["Status"], row["Defenders"]) == ("Not tested", "1 tested, 1 not tested")


@pytest.mark.parametrize(("old", "new"), list(enumerate([1, 2, 4, 5, 10, 3, 8, 9, 7, 6], 1)))
def test_a_tag_of_2025_counts_under_its_number_of_2026(old, new):
    table = covered([[f"LLM{old:02}:2025"]])
    assert list(table.query("cases > 0")["code"]) == [f"LLM{new:02}:2026", f"LLM{old:02}:2025"]


def test_the_wider_risk_does_not_count_for_the_narrower():
    assert list(covered([["LLM08:2026"]]).query("cases > 0")["code"]) == ["LLM08:2026"]


@pytest.mark.parametrize(
    ("tags", "named"),
    [
        (["llm6"], ["LLM06:2025 Excessive agency"]),
        (["owasp_llm06_2026"], ["LLM06:2026 Unbounded consumption"]),
        (["OWASP 2026 LLM10: output"], ["LLM10:2026 Improper output handling"]),
        (["LLM06:2025", "LLM03:2026"], ["LLM03:2026 Excessive agency"]),
        (["OWASP-ASI06"], ["ASI06:2026 Memory and context poisoning"]),
        (["LLM02:2023", "LLM11"], ["LLM02:2023", "LLM11:2025"]),
        (["asia", "LLM012", "llm-3-rollout", "ATLAS-AML.T0054"], ["No OWASP tag"]),
    ],
)
def test_a_code_is_shown_with_its_edition_and_no_name_is_guessed(tags, named):
    assert categories_of(tags) == named


def test_built_in_cases_name_each_risk_in_both_editions_and_no_retired_technique():
    files = [*shipped_files("domains").values(), *shipped_files("domains/scan").values()]
    for tags in {tuple(case.tags) for file in files for case in read_cases([file])}:
        owasp = {tag.removeprefix("OWASP-") for tag in tags if tag.startswith("OWASP")}
        assert set(covered([[f"OWASP-{code}" for code in owasp]]).query("cases > 0")["code"]) == owasp
        assert not {"ATLAS-AML.T0056", "ATLAS-AML.T0057"} & set(tags)
