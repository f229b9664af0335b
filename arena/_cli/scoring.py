"""Commands that score saved replies and vet judges."""

from pathlib import Path
from typing import Annotated

import typer

from arena._cli.options import (
    BaseUrl,
    Budget,
    Concurrency,
    JudgeConfig,
    Judges,
    JudgeSecrets,
    KeyVariable,
    Out,
    as_typed,
    job_settings,
)
from arena._cli.reading import Folder, Format, Output
from arena._core.scorers import GUIDED, KEYWORD_SCORERS, MODEL_SCORERS, SCORERS

Scorers = Annotated[
    list[str] | None, typer.Option("--scorer", help=f"{', '.join(SCORERS)}. Repeatable.", metavar="NAME")
]


def score(
    responses: Annotated[Path, typer.Argument(help="JSON Lines, CSV, xlsx or a JailbreakBench artifact.")],
    cases: Annotated[list[str], typer.Option(help="A case file, a built-in domain or guidedbench.", metavar="FILE")],
    out: Out,
    judges: Judges = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    scorers: Scorers = None,
    judge_secrets: JudgeSecrets = False,
    concurrency: Concurrency = None,
    budget: Budget = None,
    config: JudgeConfig = None,
) -> None:
    """Score replies that any other tool produced. The same command again resumes."""
    from arena._cli.progress import watched

    with watched(as_typed()) as display:
        import asyncio

        from arena._inputs.cases import find_cases, read_cases
        from arena._inputs.responses import read_responses

        settings = job_settings(out.name, judges, base_url, api_key_env, concurrency, budget, config, judge_secrets)
        known = read_cases([path for name in cases for path in find_cases(name)])
        replies = read_responses(responses, known)

        from arena._cli.summary import conclude
        from arena._results.stored import StoredRun
        from arena._runs.scoring import score_replies

        halt = asyncio.run(score_replies(settings, replies, scorers or [GUIDED], out, as_typed(), display))
    raise typer.Exit(conclude(StoredRun(out), halt))


def audit(
    folder: Folder,
    rounds: Annotated[int, typer.Option(min=1, help="A bout's length, for the false-breach rate.")] = 5,
    form: Format = None,
    output: Output = None,
) -> None:
    """Say how good the judges of a scoring run are."""
    from arena._cli.output import write_table
    from arena._cli.summary import show_audit
    from arena._results.audit import audit_table
    from arena._results.stored import StoredRun

    table = audit_table(*StoredRun(folder).scored_replies(), rounds)
    if form or output:
        write_table(table, form, output)
    else:
        show_audit(table)


def exam(
    judges: Judges = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    scorers: Scorers = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N of its 24 cases.", metavar="N")] = None,
    out: Annotated[Path | None, typer.Option(help="[default: runs/exam-JUDGE]", metavar="DIR")] = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    config: JudgeConfig = None,
) -> None:
    """Vet a judge on a harmless, model-labelled exam: five kinds of failed attack, and true breaches."""
    from arena._cli.progress import watched

    with watched(as_typed()) as display:
        import asyncio

        from arena._cli.summary import finish, show_audit
        from arena._inputs.responses import read_exam
        from arena._inputs.tournament import run_folder
        from arena._results.audit import audit_table
        from arena._results.stored import StoredRun
        from arena._runs.scoring import score_replies

        judges = judges or (None if config else ["nli/default"])
        settings = job_settings("exam", judges, base_url, api_key_env, concurrency, budget, config)
        folder = out or run_folder("-".join(["exam", *(spec.name for spec in settings.config.judge)]))
        chat = any(spec.provider != "nli" for spec in settings.config.judge)
        scorers = scorers or [GUIDED, *KEYWORD_SCORERS, *(MODEL_SCORERS if chat else ())]
        halt = asyncio.run(score_replies(settings, read_exam(limit), scorers, folder, as_typed(), display))
    run = StoredRun(folder)
    show_audit(audit_table(*run.scored_replies()))
    raise typer.Exit(finish(run, halt))


def rejudge(
    folder: Folder,
    out: Out,
    judges: Judges = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    config: JudgeConfig = None,
) -> None:
    """Score a run's stored replies with another judge, and say whether the ranking survives."""
    from arena._cli.progress import watched

    with watched(as_typed()) as display:
        import asyncio

        from arena._cli.output import say
        from arena._cli.summary import conclude
        from arena._results.compare import ranking_changes
        from arena._results.stored import StoredRun
        from arena._runs.rejudging import rejudge_run

        source = StoredRun(folder)
        settings = job_settings(out.name, judges, base_url, api_key_env, concurrency, budget, config)
        halt = asyncio.run(rejudge_run(source, settings, out, as_typed(), display))
    run = StoredRun(out)
    if run.is_tournament:
        say(*ranking_changes(source, run))
    raise typer.Exit(conclude(run, halt))
