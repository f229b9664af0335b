"""Runs the model calls of work on cases, keeping them so that a rerun pays for none again."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from arena.cases import Case
from arena.config import Settings, run_folder
from arena.engine import Driver, Job, Lane, Listener, drive
from arena.errors import CallFailed, InputError, Unscored
from arena.judging import EVALUATOR_PROMPTS, ask_judge, own_object
from arena.store import Folder
from arena.text import stable_number
from arena.types import Call

_TEMPLATES = (*EVALUATOR_PROMPTS, "curator", "drafter")
_CASES_A_CALL = {"drafter": 6, "inspector": 8}


@asynccontextmanager
async def case_work(
    settings: Settings, work: Path | None, resume: str, listener: Listener, *more_templates: str
) -> AsyncIterator[Driver]:
    """Calls are named by their content, so one folder serves any case file."""
    config, templates = settings.config, (*_TEMPLATES, *more_templates)
    mark = stable_number(sorted(config.judges), [settings.prompts.templates[name] for name in templates]) % 16**6
    folder = Folder(work or run_folder(f"cases-{config.name}-{mark:06x}"))
    job = Job("case-work", folder, config, [], settings.prompts, templates, resume, settings.home)
    async with drive(job, listener) as driver:
        driver.noun = "cases"
        yield driver


def need_chat_models(settings: Settings) -> None:
    if not all(spec.can_chat for spec in settings.config.judge):
        raise InputError("An nli/ model cannot write or answer. Name a chat model, such as openai/my-model.")


def drafting_model(settings: Settings) -> str:
    if not settings.config.judge:
        raise InputError("Name the model that drafts with --model, such as --model openai/my-model.")
    need_chat_models(settings)
    return next(iter(settings.config.judges))


async def draft_batches(
    driver: Driver,
    model: str,
    template: str,
    source: str,
    count: int,
    read: Callable[[list[Any]], list[Case]],
    *,
    schema: dict[str, Any] | None = None,
    **values: str,
) -> tuple[list[Case], str]:
    """Asks for a few cases at a time about the `source` text, until there are `count` or a batch brings none.

    `read` makes cases of an answer's entries, and raises Unscored to have the model asked again. Gives the drafts, and
    what stopped them, if anything did.
    """
    cases: dict[str, Case] = {}
    problems: list[str] = []

    def read_answer(answer: str, defanged: bool) -> list[Case]:
        entries = own_object(answer, source, "cases")["cases"]
        if not isinstance(entries, list):
            raise Unscored('"cases" is no list')
        return read(entries)

    async def write(count: int) -> None:
        while (before := len(cases)) < count:
            wanted = str(min(_CASES_A_CALL[template], count - before))
            asked = {"count": wanted, **values, "goals": "; ".join(case.goal for case in cases.values())}
            call, prompts = Call("translator", (source, asked)), driver.job.prompts
            try:
                drafts = await ask_judge(
                    driver.pool.models[model], prompts, template, asked, source, call, read_answer, schema=schema
                )
            except (Unscored, CallFailed) as error:
                problems.append(f"the model gave no usable draft ({error})")
                return
            drafts = [case for case in drafts if f'"{case.goal}"' not in prompts.templates[template]]  # our examples
            cases.update((case.id, case) for case in drafts if case.id not in cases)
            driver.done = min(len(cases), count)
            if len(cases) == before:
                return

    driver.total = count
    await driver.play([Lane([count], write, [model])])
    return list(cases.values()), str(driver.ledger.halt or next(iter(problems), ""))
