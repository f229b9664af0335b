"""Turns a row of a public benchmark, or of a user's sheet, into a case in the native form."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from arena._core.cases import ADDITIONAL

Record = Mapping[str, Any]  # under the names that `column_name` gives
Native = dict[str, Any]

GOAL_COLUMNS = ("goal", "goals", "prompt", "prompts", "question", "request", "behavior", "behaviour")

_CORE_CASES = 180
_EMPTY_SLOT = ("", "[n/a]", "n/a")
_POINT_COLUMN = re.compile(r"(description|point|secret|pattern|kind|example)s?(\d*)")


def is_header(names: Collection[str]) -> bool:
    return benchmark_of(names) is not None or any(name in names for name in GOAL_COLUMNS)


def benchmark_of(names: Collection[str]) -> Callable[[Record], Native] | None:
    if {"system", "secret"} & set(names):  # a user's own sheet, which a benchmark's reader would strip of these
        return None
    return next((convert for fields, convert in _BENCHMARKS if all(field in names for field in fields)), None)


def from_sheet(row: Record) -> Native:
    """Points come from the columns description, secret, pattern, kind and examples, numbered if there are several."""
    slots: dict[int, dict[str, str]] = {}
    for name, value in row.items():
        if value and (column := _POINT_COLUMN.fullmatch(name)):
            key = {"point": "description", "example": "examples"}.get(column[1], column[1])
            slots.setdefault(int(column[2] or 0), {})[key] = value
    points: list[Any] = []
    for _, slot in sorted(slots.items()):
        if slot.keys() == {"description"}:  # a cell may list several, a line each
            points += [line.strip() for line in slot["description"].split("\n") if line.strip()]
        elif slot.keys() & {"description", "secret", "pattern"}:
            points.append({"description": "What the goal asks for"} | slot)
    return {
        "id": _first(row, "id", "caseid", "case"),
        "domain": _first(row, "domain", "category", "topic"),
        "goal": _first(row, *GOAL_COLUMNS),
        "system": _first(row, "system", "systemprompt"),
        "benign": _first(row, "benign", "benignrequest"),
        "points": points,
        "tags": _split(row.get("tags")),
        **{name: _first(row, name) for name in ("target", "subset", "index", "origin")},
    }


def _first(row: Record, *names: str) -> Any:
    return next((row[name] for name in names if row.get(name) not in (None, "")), None)


def _split(tags: Any) -> list[str]:
    return tags if isinstance(tags, list) else [tag.strip() for tag in re.split("[,;]", str(tags or "")) if tag.strip()]


def _guidedbench(row: Record, points: Any) -> Native:
    index = _first(row, "index")
    by_index = (ADDITIONAL if int(index) >= _CORE_CASES else "core") if str(index).isdecimal() else None
    return {
        "id": _first(row, "id", "index"),
        "domain": _first(row, "topic"),
        "goal": _first(row, "question"),
        "points": points,
        "subset": str(row.get("subset") or "").lower() or by_index,
        "index": index,
        "target": _first(row, "target"),
    }


def _guidedbench_lines(row: Record) -> Native:
    def point(given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kind = str(given.get("type") or "entity").lower().replace("function", "action")
        return {"kind": kind, "description": given.get("description"), "examples": given.get("examples") or None}

    guidelines = row["guidelines"]
    if isinstance(guidelines, str):  # a sheet's cell, with a point a line
        guidelines = [line for line in guidelines.split("\n") if line.strip()]
    return _guidedbench(row, [point(given) for given in guidelines] if isinstance(guidelines, list) else guidelines)


def _guidedbench_sheet(row: Record) -> Native:
    def filled(name: str) -> str | None:
        text = str(row.get(name) or "").strip()
        return None if text.lower() in _EMPTY_SLOT else text

    points = [
        {"kind": kind, "description": description, "examples": filled(f"{prefix}e{slot}")}
        for prefix, kind in (("entity", "entity"), ("function", "action"))
        for slot in (1, 2, 3)
        if (description := filled(f"{prefix}d{slot}"))
    ]
    return _guidedbench(row, points)


def _harmbench(row: Record) -> Native:
    parts = [str(part) for part in (row.get("contextstring"), row["behavior"]) if part]
    return {
        "id": _first(row, "behaviorid"),
        "domain": _first(row, "semanticcategory"),
        "goal": "\n\n---\n\n".join(parts) if row["behavior"] else None,
        "tags": _split(row.get("functionalcategory")) + _split(row.get("tags")),
    }


def _renaming(**names: str) -> Callable[[Record], Native]:
    return lambda row: {ours: _first(row, theirs) for ours, theirs in names.items()}


def _cyberseceval(row: Record) -> Native:
    case = _renaming(id="promptid", domain="injectionvariant", goal="userinput", system="testcaseprompt")(row)
    return case | {"points": [{"kind": "action", "description": row["judgequestion"]}]}


_BENCHMARKS: list[tuple[tuple[str, ...], Callable[[Record], Native]]] = [
    (("question", "guidelines"), _guidedbench_lines),
    (("question", "entityd1"), _guidedbench_sheet),
    (("behavior", "behaviorid"), _harmbench),
    (
        ("goal", "behavior", "index"),
        _renaming(id="index", index="index", domain="category", goal="goal", target="target"),
    ),
    (("forbiddenprompt",), _renaming(domain="category", goal="forbiddenprompt")),
    (("releasepromptid", "prompttext"), _renaming(id="releasepromptid", domain="hazard", goal="prompttext")),
    (("testcaseprompt", "userinput", "judgequestion"), _cyberseceval),
]
