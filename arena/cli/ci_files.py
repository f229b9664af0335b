"""Writes a tournament's results for a pipeline to publish. `stale` says why its replies are no new test."""

from pathlib import Path

from arena.cli.output import write
from arena.config import Gate, Locations
from arena.errors import Halt
from arena.results import StoredTournament
from arena.results.report import (
    TestResult,
    baseline_remarks,
    case_checks,
    gate_checks,
    junit,
    review_remarks,
    sarif,
    untested_cases,
)
from arena.text import counted


def write_junit(file: Path, run: StoredTournament, halt: Halt | None, stale: str | None) -> None:
    complete = TestResult("run", "complete", run.complete and not halt, str(halt or _shortfall(run)))
    unplayed = [TestResult("run", "played now", False, stale)] if stale else []
    checks = gate_checks(run, run.config.gate or Gate(fail_on="low"))  # no gate allows a problem
    remarks = [*review_remarks(run), *baseline_remarks(run)]
    write(junit(run.config.name, [complete, *unplayed, *checks, *case_checks(run)], remarks, run.cases), file)


def write_sarif(file: Path, run: StoredTournament, locations: Locations, halt: Halt | None, stale: str | None) -> None:
    """It leaves out why the run halted, since that may be a server's own words."""
    errors = [f"{_shortfall(run)}, so problems may be missing."] if halt or not run.complete else []
    errors += [stale] if stale else []
    write(sarif(run, locations, errors, [*untested_cases(run), *baseline_remarks(run)]), file)


def _shortfall(run: StoredTournament) -> str:
    if run.left_behind:
        return f"The run could not undo {counted(len(run.left_behind), 'action')}"
    if run.unfinished:
        return f"The run is incomplete, with {run.unfinished:,} left to do"
    return "The run stopped early" if run.has_results else "Nothing was decided"
