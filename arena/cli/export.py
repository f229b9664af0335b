"""Commands that read stored runs, and call no model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli.options import DONE, FAILED_GATE, INCOMPLETE, EnvFile, Folder, Format, Output
from arena.shipped import is_sample
from arena.text import visible

if TYPE_CHECKING:
    from arena.results import Comparison, StoredRun

_MOST_PROBLEMS = 20  # of each change
_TABLES = (
    "osv, problems, findings, coverage, attacks, matrix, offense, bouts, rounds, survival, tactics, lessons, benign or "
    "usage; for a replay, replay; for a scoring run, asr or scores."
)


def _note_reviews_and_damage(*runs: "StoredRun") -> None:
    from arena.errors import warn
    from arena.results import StoredTournament
    from arena.results.report import RECORDING, review_remarks
    from arena.store import has_zeroed_bytes

    for run in runs:
        if run.manifest.recording:
            print(RECORDING, file=sys.stderr)
        for remark in review_remarks(run) if isinstance(run, StoredTournament) else ():
            print(visible(f"{run.folder.path}: {remark}"), file=sys.stderr)
        if has_zeroed_bytes(run.folder):
            warn(f"{run.folder.journal} is damaged, so rows may be missing. To mend it: {run.manifest.resume}")


def export(
    folder: Folder,
    table: Annotated[str | None, typer.Option(help=f"{_TABLES} [default: osv or asr]", metavar="T")] = None,
    domain: Annotated[str | None, typer.Option(help="Only this domain.", metavar="D")] = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Write one of a run's tables, by default as CSV on standard output."""
    from arena.cli.output import write_table
    from arena.errors import warn
    from arena.results import open_run
    from arena.results.report import export_remarks

    run = open_run(folder)
    _note_reviews_and_damage(run)
    rows = run.table(table, domain)
    write_table(rows, form, output)
    for remark in export_remarks(rows) if table == "attacks" else ():
        warn(remark)
    if run.unfinished:
        print(
            visible(f"Warning: the run is incomplete; see its coverage. To go on: {run.manifest.resume}"),
            file=sys.stderr,
        )


def watch(
    folder: Annotated[Path, typer.Argument(help="A run, a folder of runs, or sample.", metavar="[DIR]")] = Path("runs"),
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: 8501, or the next free]", metavar="N")
    ] = None,
    env_file: EnvFile = None,
) -> None:
    """Open the dashboard, on 127.0.0.1 only."""
    from arena.cli.watch import serve

    serve(folder, port)


def report(
    folder: Folder,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="[default: DIR/report.html]", metavar="FILE")
    ] = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Include the bouts' text.")] = False,
) -> None:
    """Write a run up as one HTML file that opens offline."""
    from arena.cli.output import write
    from arena.results import open_run
    from arena.results.report.page import render_report

    run = open_run(folder)
    _note_reviews_and_damage(run)
    page = render_report(run, transcripts=transcripts)
    usual = Path("sample.html") if is_sample(folder) else folder / "report.html"
    write(page.encode(), output or usual, private=transcripts)


def compare(
    base: Annotated[Path, typer.Argument(help="The earlier run's folder.")],
    new: Annotated[Path, typer.Argument(help="The later run's folder.")],
    fail_on_regression: Annotated[
        bool,
        typer.Option("--fail-on-regression", help="Exit 1 on a serious new leak, a worse verdict or low coverage."),
    ] = False,
    baseline: Annotated[
        Path | None, typer.Option(help="Accepted problems, which fail nothing. [default: NEW's own]", metavar="FILE")
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="What to write: defense or problems. [default: defense]", metavar="T")
    ] = None,
    form: Format = None,
    output: Output = None,
    junit: Annotated[Path | None, typer.Option(help="Write the checks as JUnit XML.", metavar="FILE")] = None,
) -> None:
    """Say whether each defender got worse or better, and which problems are mended, still open or new."""
    from arena.cli.output import say, show_table, write, write_table
    from arena.results import compare as compare_runs
    from arena.results import open_tournament, read_baseline
    from arena.results.report import (
        attack_notes,
        checks,
        comparison_checks,
        comparison_notes,
        newly_fallen,
        problem_changes_tally,
        readable_comparison,
        words,
    )

    runs = open_tournament(base), open_tournament(new)
    _note_reviews_and_damage(*runs)
    comparison = compare_runs(*runs, read_baseline(baseline) if baseline else None)
    is_export = bool(table or form or output)
    gaps = [f"{run.folder.path}: {gap}" for run in runs if (gap := words.shortfall(run, run.bouts))]
    for note in [*attack_notes(comparison), *gaps]:
        print(visible(note), file=sys.stderr if is_export else sys.stdout)
    if is_export:
        write_table(comparison.named_table(table), form, output)
        listed = "" if table == "problems" or comparison.problems.empty else " --table problems lists them."
        print(problem_changes_tally(comparison) + listed, file=sys.stderr)
    else:
        title = "Defense in rounds, with 95% intervals corrected for all the comparisons"
        show_table(title, readable_comparison(comparison))
        _show_problem_changes(comparison)
        say("", problem_changes_tally(comparison), *newly_fallen(comparison))
    checked = comparison_checks(comparison)
    regressions = [check for check in checked if not check.passed] if fail_on_regression else []
    for line in [*comparison_notes(comparison), *map(str, regressions)]:
        print(visible(line), file=sys.stderr)
    if junit:
        complete = checks.TestResult("runs", "complete", not comparison.incomplete, "a run is incomplete")
        write(checks.junit("compare", [complete, *checked], cases=[*runs[0].cases, *runs[1].cases]), junit)
    if comparison.incomplete:
        raise typer.Exit(INCOMPLETE)
    raise typer.Exit(FAILED_GATE if regressions else DONE)


def _show_problem_changes(comparison: "Comparison") -> None:
    from arena.cli.output import say, show_table
    from arena.results.report import readable_problem_changes

    for change, problems in comparison.problems.groupby("change", sort=False):
        show_table(str(change).capitalize(), readable_problem_changes(problems.head(_MOST_PROBLEMS)), keys=1)
        if len(problems) > _MOST_PROBLEMS:
            say(f"These are the worst {_MOST_PROBLEMS} of {len(problems):,}. --table problems lists them all.")
