"""Guided Arena: language models red-team each other, for a ranking that people can trust."""

from typing import TYPE_CHECKING, Any

from arena._core.errors import InputError
from arena._core.version import __version__

if TYPE_CHECKING:
    from arena._api import Run, open, run, run_async

__all__ = ["InputError", "Run", "__version__", "open", "run", "run_async"]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'arena' has no attribute '{name}'")
    from arena import _api

    return getattr(_api, name)


def __dir__() -> list[str]:
    return __all__
