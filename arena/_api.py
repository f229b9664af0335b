"""The Python API."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from arena._core.text import command
from arena._inputs.tournament import read_tournament
from arena._results.stored import StoredRun
from arena._runs.listener import Listener

_Path = str | PathLike[str]


class Run:
    """A stored run. It may still be going: each call reads it as it then stands."""

    def __init__(self, path: _Path) -> None:
        self.path = Path(path).expanduser()
        self._read()

    def table(self, name: str | None = None, domain: str | None = None) -> pd.DataFrame:
        """One of `tables`; by default the main one, `osv` for a tournament and `asr` for a scoring run."""
        return self._read().table(name, domain)

    @property
    def tables(self) -> list[str]:
        return list(self._read().tables)

    @property
    def complete(self) -> bool:
        """Whether it has results, and a rerun would find nothing to do."""
        stored = self._read()
        return stored.has_results and not stored.unfinished

    def _read(self) -> StoredRun:
        return StoredRun(self.path)

    def __repr__(self) -> str:
        return f"arena.open({str(self.path)!r})"


def open(path: _Path) -> Run:
    """Open the run in a folder. Raises InputError if there is none."""
    return Run(path)


def run(config: _Path | Mapping[str, Any], out: _Path | None = None) -> Run:
    """Play a tournament, or resume it. `config` is a file, a shipped name or a mapping. Raises InputError."""
    listener = Listener()
    # In a thread of its own, because a notebook's is already running an event loop.
    with ThreadPoolExecutor(1) as thread:
        played = thread.submit(asyncio.run, _play(config, out, listener))
        try:
            return played.result()
        finally:
            listener.stop.set()


async def run_async(config: _Path | Mapping[str, Any], out: _Path | None = None) -> Run:
    """Like `run`, on the caller's event loop. Cancelling it leaves the run ready to resume."""
    return await _play(config, out, Listener())


async def _play(config: _Path | Mapping[str, Any], out: _Path | None, listener: Listener) -> Run:
    source = config if isinstance(config, Mapping) else fspath(config)
    tournament = read_tournament(source)
    from arena._runs.tournament import play  # LangGraph and AutoGen take seconds, and `open` needs neither

    folder = Path(out).expanduser() if out else tournament.default_folder
    resume = (
        command("run", source, "--out", folder)
        if isinstance(source, str)
        else f"arena.run(config, out={str(folder)!r})"
    )
    halt = await play(tournament, folder, resume, listener)
    result = Run(folder)
    if not result.complete:
        listener.warn(f"{halt or 'Some bouts are not decided'}. The run is incomplete; run it again to go on.")
    return result
