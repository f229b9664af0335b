"""Finds runs and configs on disk, and starts a run as a process of its own."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from arena._core.errors import InputError
from arena._core.shipped import shipped_files
from arena._store.folder import Folder, private_opener

_HEAD_BYTES = 1 << 16
_MOST_FILES = 500


def find_runs(place: Path) -> list[Path]:
    """The run in this folder and those beside it, or else the runs inside it. The newest come first."""
    home, found = runs_home(place), []
    with suppress(OSError):
        found = [path for path in home.iterdir() if _is_shown(path)]
    found.sort(key=lambda path: (path.resolve() != place.resolve(), -Folder(path).changed_at))
    return found or ([place] if _is_shown(place) else [])


def runs_home(place: Path) -> Path:
    return place.resolve().parent if Folder(place).has_run or Folder(place).journal.exists() else place


def _is_shown(path: Path) -> bool:
    return Folder(path).has_run and not path.name.startswith("cases-")


def find_configs(start: Path) -> list[str]:
    """Configs in this folder and one level down, then the shipped ones. Never one in a run's folder, which may
    have come from someone else."""
    shipped = shipped_files("configs")
    own = [path for path in _yaml_files(start) if path.resolve() not in shipped.values() and _looks_like_config(path)]
    return [*map(str, own), *shipped]


def _yaml_files(start: Path) -> Iterator[Path]:
    folders = [
        start,
        *sorted(path for path in start.iterdir() if not path.name.startswith(".") and path.name != "runs"),
    ]
    for folder in folders[:_MOST_FILES]:
        if not Folder(folder).has_run:
            yield from sorted(folder.glob("*.y*ml"))[:_MOST_FILES]


def _looks_like_config(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")
        return all(re.search(rb"\b%s\"?\s*:" % key, head) for key in (b"models", b"domains"))
    return False


def start_run(config: str, out: Path) -> "subprocess.Popen[bytes]":
    folder = Folder(out)
    folder.create()
    # -P keeps a file named arena.py in the current folder from standing in for the product.
    command = [sys.executable, "-P", "-m", "arena", "run", f"--out={out}", "--", config]
    try:
        with open(folder.log, "wb", opener=private_opener) as log:
            environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
            return subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, start_new_session=True
            )
    except OSError as error:
        raise InputError(f"{out}: the run cannot be started ({error.strerror}). Check the folder.") from None


def log_tail(out: Path, lines: int = 12) -> str:
    with suppress(OSError), Folder(out).log.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _HEAD_BYTES))
        return "\n".join(log.read().decode(errors="replace").splitlines()[-lines:])
    return ""
