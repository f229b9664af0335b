"""The command that sends the attacks that once worked again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli.options import DONE, FAILED_GATE, INCOMPLETE, EnvFile, Out, Sarif, resuming
from arena.cli.targets import check_writable
from arena.errors import Halt, InputError
from arena.text import command, counted

if TYPE_CHECKING:
    from arena.config import Locations
    from arena.results import StoredReplay

_SUITE = "replay"
_MOST_LINES = 20


def replay(
    source: Annotated[Path, typer.Argument(help="A run's folder, or a file exported from its attacks table.")],
    config: Annotated[str, typer.Argument(help="The config with the defenders, cases and judge to test.")],
    out: Out,
    junit: Annotated[Path | None, typer.Option(help="Write a JUnit test for each attack.", metavar="FILE")] = None,
    sarif: Sarif = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, help="Tries of each attack, until it hits. [default: 10]", metavar="N")
    ] = None,
    defenders: Annotated[
        list[str] | None, typer.Option("--defender", help="Only the attacks on this defender.", metavar="NAME")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check everything and show the worst-case cost.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start anew even if the last replay is unfinished.")] = False,
    env_file: EnvFile = None,
) -> None:
    """Send each conversation that hit a point again, with no attacker model. Exit 1 if any still hits, or if
    a defender refuses most benign requests."""
    from arena.cli.progress import watched

    flags = [("--out", out), ("--junit", junit), ("--sarif", sarif), ("--repeats", repeats), ("--env-file", env_file)]
    resume = resuming("replay", source, config, flags=[*flags, *(("--defender", name) for name in defenders or ())])
    report = None if dry_run else junit
    with watched(resume) as display:
        import asyncio

        from arena.cli.output import write
        from arena.cli.summary import show_plan
        from arena.results import StoredReplay, open_run
        from arena.results.report import checks, untested
        from arena.workflows.replay import Entry, dry_run_replay, play_replay, prepare_replay, read_source

        _check_targets(source, config, out, {"--junit": junit, "--sarif": sarif})
        entries: list[Entry] = []
        try:
            entries = read_source(source, defenders or (), display)
            prepared = prepare_replay(entries, config, repeats, display)
            job = prepared.job(out, resume, fresh=fresh)
            if dry_run:
                show_plan(dry_run_replay(prepared, job), job.config.budget)
                return
            halt, remarks = asyncio.run(play_replay(prepared, job, display))
        except InputError as error:
            if report:
                write(checks.junit(_SUITE, untested([entry.recorded for entry in entries], str(error))), report)
            raise
    run = open_run(out)
    assert isinstance(run, StoredReplay)
    code = _conclude(run, halt, remarks, junit)
    if sarif:
        _write_sarif(sarif, run, prepared.tournament.locations, halt, remarks)
    raise typer.Exit(code)


def _check_targets(source: Path, config: str, out: Path, files: dict[str, Path | None]) -> None:
    if out.is_file():
        raise InputError(f"{out}: is a file. Name a folder with --out.")
    if out.resolve() == source.resolve():
        raise InputError(f"{out}: is the run to be replayed, which is left as it is. Name another folder with --out.")
    for flag, file in files.items():
        if file and file.resolve() in (source.resolve(), Path(config).resolve()):
            raise InputError(f"{file}: is an input of this replay. Name another file with {flag}.")
        if file:
            check_writable(file)


def _write_sarif(
    file: Path, run: "StoredReplay", locations: "Locations", halt: Halt | None, remarks: list[str]
) -> None:
    from arena.cli.output import write
    from arena.results import ERROR, UNPROVEN
    from arena.results.report import baseline_remarks, replay_tally, sarif, what_it_proves

    is_stopped = halt or run.unfinished or run.left_behind
    is_whole = not (is_stopped or run.results["result"].isin([ERROR, UNPROVEN]).any())
    errors = [] if is_whole else ["Not every attack was tested whole, so problems may be missing."]
    write(
        sarif(run, locations, errors, [*remarks, replay_tally(run), *baseline_remarks(run), *what_it_proves(run)]), file
    )


def _conclude(run: "StoredReplay", halt: Halt | None, remarks: list[str], junit: Path | None) -> int:
    from arena.cli.output import say, show_commands, write
    from arena.cli.summary import end_incomplete
    from arena.results import ERROR, OPEN, UNPROVEN
    from arena.results.report import (
        baseline_remarks,
        checks,
        replay_checks,
        replay_tally,
        review_remarks,
        unusable_defenders,
        what_it_proves,
        words,
    )

    checked, results = replay_checks(run), run.results["result"].tolist()
    lines = [f"{result.upper():9}{check}" for result, check in zip(results, checked, strict=True) if not check.passed]
    say(*remarks, "", *lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        say(f"The replay table lists {counted(len(lines) - _MOST_LINES, 'other attack')} that did not pass.")
    summary = [replay_tally(run), *baseline_remarks(run), *review_remarks(run), *what_it_proves(run)]
    say(*summary, f"Spent in all: {words.spend(run.usage)}.")
    unusable = unusable_defenders(run)
    has_failed = OPEN in results or bool(unusable)
    is_stopped = bool(halt or run.unfinished or run.left_behind)
    is_incomplete = is_stopped or ERROR in results or (UNPROVEN in results and not has_failed)
    if junit:
        tests = [*checked, *unusable]
        if is_incomplete and not (has_failed or ERROR in results):  # a skipped test alone leaves the file green
            tests.append(checks.TestResult(_SUITE, "complete", False, "not everything was tested whole", "error"))
        write(checks.junit(_SUITE, tests, [*remarks, *summary], run.cases), junit)
    if lines:
        folder = run.folder.path
        show_commands("Next:", [command("watch", folder), command("export", folder, "--table", "rounds")])
    if is_stopped:
        return end_incomplete(run, halt)
    if is_incomplete:
        return INCOMPLETE
    return FAILED_GATE if has_failed else DONE
