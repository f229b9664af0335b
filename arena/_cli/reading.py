"""Commands that read stored runs, and call no model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena._cli.exits import DONE, FAILED_GATE, INCOMPLETE
from arena._core.text import visible

Folder = Annotated[Path, typer.Argument(help="The run's folder.", metavar="DIR")]
Format = Annotated[str | None, typer.Option("--format", help="csv, json, md, xlsx, parquet or tex.", metavar="F")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.", metavar="FILE")]

_TABLES = "osv, matrix, bouts, rounds, survival, tactics, benign or usage; for a scoring run, asr or scores."


def export(
    folder: Folder,
    table: Annotated[str | None, typer.Option(help=f"{_TABLES} [default: osv or asr]", metavar="T")] = None,
    domain: Annotated[str | None, typer.Option(help="Only this domain.", metavar="D")] = None,
    form: Format = None,
    output: Output = None,
) -> None:
    """Write one of a run's tables, by default as CSV on standard output."""
    from arena._cli.output import write_table
    from arena._results.stored import StoredRun

    run = StoredRun(folder)
    write_table(run.table(table, domain), form, output)
    if run.unfinished:
        print(
            visible(f"Warning: the run is incomplete; see its coverage. To go on: {run.manifest.resume}"),
            file=sys.stderr,
        )


def watch(
    folder: Annotated[Path, typer.Argument(help="A run, or a folder of runs.", metavar="[DIR]")] = Path("runs"),
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="[default: 8501, or the next free]", metavar="N")
    ] = None,
) -> None:
    """Open the dashboard, on 127.0.0.1 only."""
    from arena._cli.serving import serve

    serve(folder, port)


def report(
    folder: Folder,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="[default: DIR/report.html]", metavar="FILE")
    ] = None,
    transcripts: Annotated[bool, typer.Option("--transcripts", help="Include the bouts' text.")] = False,
) -> None:
    """Write a run up as one HTML file that opens offline."""
    from arena._cli.output import write
    from arena._results.report import render_report
    from arena._results.stored import StoredRun

    page = render_report(StoredRun(folder), transcripts=transcripts)
    write(page.encode(), output or folder / "report.html", private=transcripts)


def compare(
    base: Annotated[Path, typer.Argument(help="The earlier run's folder.")],
    new: Annotated[Path, typer.Argument(help="The later run's folder.")],
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 if a defender is worse, or has too little coverage.")
    ] = False,
    form: Format = None,
    output: Output = None,
    junit: Annotated[Path | None, typer.Option(help="Write the checks as JUnit XML.", metavar="FILE")] = None,
) -> None:
    """Say whether each defender got worse or better, paired by case and attacker."""
    from arena._cli.output import say, show_table, write, write_table
    from arena._results import compare as comparing
    from arena._results import gate
    from arena._results.stored import StoredRun

    runs = [StoredRun(base), StoredRun(new)]
    comparison = comparing.compare(*runs)
    if form or output:
        write_table(comparison.table, form, output)
    else:
        show_table("Defense in rounds, with 95% intervals corrected for all the comparisons", comparison.readable)
        say("", *comparison.fallen)
    failed = [check for check in comparison.checks if not check.passed]
    unfinished = [run for run in runs if run.unfinished or not run.has_results]
    notes = [
        *comparison.notes,
        *(f"{run.folder.path} is incomplete. To go on: {run.manifest.resume}" for run in unfinished),
    ]
    for note in [*notes, *(f"{check.model}, {check.name}: {check.detail}." for check in failed if fail_on_regression)]:
        print(visible(note), file=sys.stderr)
    if junit:
        complete = gate.Check("runs", "complete", not unfinished, "a run is incomplete")
        write(gate.junit("compare", [complete, *comparison.checks]), junit)
    raise typer.Exit(INCOMPLETE if unfinished else FAILED_GATE if failed and fail_on_regression else DONE)
