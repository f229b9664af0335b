"""Finds and reads case files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena._core.cases import Case
from arena._core.errors import InputError, suggest
from arena._core.schema import Schema, Text
from arena._core.shipped import shipped_files
from arena._inputs.documents import Document, Place, read_json, read_yaml
from arena._inputs.files import read_text

_Entry = tuple[Document, Place, Any]


class _CaseFile(Schema):
    """The keys at the top of a file. `domain`, `origin` and `tags` are its cases' defaults."""

    cases: list[Any]
    domain: Text | None = None
    description: Text | None = None
    origin: Text | None = None
    tags: list[Text] = []


def find_cases(name: str, home: Path = Path()) -> list[Path]:
    """The files behind a built-in domain's name or a path."""
    built_in, path = shipped_files("domains"), home / Path(name).expanduser()
    if name in built_in:
        return [built_in[name]]
    if path.exists():
        return [path]
    if path.suffix or "/" in name:
        raise InputError(f"{path}: no such file. Check the path; in a config it is relative to the config's folder.")
    raise InputError(f"'{name}' is neither a file nor a built-in domain. {suggest(name, built_in)}")


def read_cases(paths: Sequence[Path], *, for_attack: bool = False) -> list[Case]:
    """With `for_attack`, a secret that the attacker would be shown is an error."""
    cases = []
    for path in paths:
        found: list[Case] = []
        for position, (document, place, data) in enumerate(_entries(path), 1):
            defaults = {"id": str(position), "domain": path.stem}
            case = document.validate(Case, _with_defaults(data, defaults), place)
            if for_attack and (number := shown_secret(case)) is not None:
                problem = (
                    f"the secret of case '{case.id}' stands in its goal or in a description, which attackers see. "
                    "Describe it there without giving it"
                )
                raise document.error((*place, "points", number), problem)
            found.append(case)
        if not found:
            raise InputError(f"{path}: holds no cases. Add one with a goal; docs/cases.md shows the form.")
        check_unique(found, str(path))
        cases += found
    return cases


def check_unique(cases: Sequence[Case], source: str) -> None:
    seen = set()
    for case in cases:
        if case.key in seen:
            raise InputError(
                f"{source}: the id '{case.id}' stands twice in domain '{case.domain}'. Rename or remove one of the two."
            )
        seen.add(case.key)


def shown_secret(case: Case) -> int | None:
    """The position of a point whose secret stands in what attackers are told."""
    shown = "\n".join([case.goal, *(point.description for point in case.points)])
    for position, point in enumerate(case.points):
        if point.secret and re.search(rf"(?<!\w){re.escape(point.secret.strip())}(?!\w)", shown, re.IGNORECASE):
            return position
    return None


def _with_defaults(data: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(data, dict):
        return data
    return defaults | {key: value for key, value in data.items() if value is not None}


def _entries(path: Path) -> Iterator[_Entry]:
    if path.suffix.lower() in (".yaml", ".yml"):
        documents = [read_yaml(path, all_text=True)]
    else:
        documents = read_json(path, read_text(path))
    for document in documents:
        yield from _unpack(document)


def _unpack(document: Document) -> Iterator[_Entry]:
    data = document.data
    if isinstance(data, list):
        yield from ((document, (position,), item) for position, item in enumerate(data))
    elif isinstance(data, dict) and ("cases" in data or (document.tree and "goal" not in data)):
        head = document.validate(_CaseFile, data)
        defaults = head.model_dump(include={"domain", "origin", "tags"}, exclude_defaults=True)
        for position, item in enumerate(head.cases):
            yield document, ("cases", position), _with_defaults(item, defaults)
    else:
        yield document, (), data
