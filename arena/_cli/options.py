"""The flags that name a judge, shared by the commands that need one."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena._core.errors import InputError
from arena._core.text import command

if TYPE_CHECKING:
    from arena._inputs.settings import Settings

Out = Annotated[Path, typer.Option(help="The folder for the results.", metavar="DIR")]
Judges = Annotated[
    list[str] | None, typer.Option("--judge", help="Such as nli/default. Several vote.", metavar="MODEL")
]
BaseUrl = Annotated[str | None, typer.Option(help="The address of the models' server.", metavar="URL")]
KeyVariable = Annotated[str | None, typer.Option(help="The environment variable with the key.", metavar="NAME")]
JudgeSecrets = Annotated[bool, typer.Option("--judge-secrets", help="Ask the judge about secrets that code missed.")]
Concurrency = Annotated[int | None, typer.Option(help="Calls in flight. [default: 32]", metavar="N")]
Budget = Annotated[
    list[str] | None, typer.Option("--budget", help="calls=N, tokens=N or usd=N, over all resumes.", metavar="LIMIT")
]
JudgeConfig = Annotated[
    Path | None, typer.Option(help="A config to take judge, prices, budget and prompts from.", metavar="FILE")
]

_SERVED = ("openai/", "anthropic/", "azure/", "google/", "ollama/")


def as_typed() -> str:
    return command(*sys.argv[1:])


def job_settings(
    name: str,
    models: list[str] | None,
    base_url: str | None,
    api_key_env: str | None,
    concurrency: int | None,
    budget: list[str] | None,
    config: Path | None,
    judge_secrets: bool = False,
) -> "Settings":
    from arena._inputs.settings import read_settings

    served = {"base_url": base_url, "api_key_env": api_key_env}
    if (base_url or api_key_env) and not any(model.startswith(_SERVED) for model in models or []):
        raise InputError("--base-url and --api-key-env need a served model. Name one, such as openai/my-model.")
    specs = [{"model": model} | (served if model.startswith(_SERVED) else {}) for model in dict.fromkeys(models or [])]
    limits = dict(_limit(part) for given in budget or [] for part in given.split(","))
    flags = {"name": name, "judge": specs, "budget": limits, "judge_secrets": judge_secrets}
    given: dict[str, Any] = {key: value for key, value in flags.items() if value}
    return read_settings(config, given | ({} if concurrency is None else {"concurrency": concurrency}))


def _limit(text: str) -> tuple[str, str]:
    name, _, amount = text.rpartition("=")
    return name.strip() or "calls", amount.strip()
