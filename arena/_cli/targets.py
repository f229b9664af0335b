"""Checks a file that a command will write, before any work is paid for."""

from pathlib import Path

from arena._core.errors import InputError


def check_writable(file: Path, *, new: bool = False) -> None:
    """With `new`, a file that exists is refused: it may hold someone's edits."""
    try:
        existed = file.exists()
        if existed and new:
            raise InputError(f"{file}: already exists, and is left as it is. Name another file.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("ab").close()
        if not existed:
            file.unlink()
    except OSError as error:
        raise InputError(f"{file}: cannot be written ({error.strerror}). Name another file.") from None
