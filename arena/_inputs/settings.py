"""The settings of a job that has judges and no contestants: from a config, with the command's flags on top."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena._core.config import Config, JobConfig
from arena._core.prompts import Prompts
from arena._inputs.documents import Document, read_yaml
from arena._inputs.prompts import read_prompts


@dataclass(frozen=True)
class Settings:
    config: JobConfig
    prompts: Prompts
    home: Path


def read_settings(file: Path | None, flags: dict[str, Any]) -> Settings:
    """A tournament's config will do: the keys that only a tournament has are passed over."""
    given: dict[str, Any] = {}
    if file:
        document = read_yaml(file)
        given = document.data
        if isinstance(given, dict):
            given = {
                key: value
                for key, value in given.items()
                if key in JobConfig.model_fields or key not in Config.model_fields
            }
        document.validate(JobConfig, given)
    merged = Document("The command's flags", given | flags)
    config, home = merged.validate(JobConfig, merged.data), file.parent if file else Path()
    return Settings(config, read_prompts(home / config.prompts if config.prompts else None), home.resolve())
