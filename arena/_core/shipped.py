"""Finds the folders that ship with the product."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> Path:
    """A wheel carries the folder inside the package, a checkout beside it."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def shipped_files(folder: str) -> dict[str, Path]:
    """The shipped configs or domains, by name."""
    return {path.stem: path for path in sorted(shipped(folder).glob("*.yaml"))}
