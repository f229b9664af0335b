"""Reads CSV and xlsx files as spreadsheets really save them."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from arena._core import limits
from arena._core.errors import InputError
from arena._inputs.workbooks import read_sheets

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30

IsHeader = Callable[[Collection[str]], bool]
_Numbered = list[tuple[int, list[str]]]


class Row(NamedTuple):
    source: str  # the file and the place in it
    cells: dict[str, str]
    sheet: str = ""  # only where a workbook has several


def column_name(name: object) -> str:
    """The same however it is capitalised, spaced or punctuated."""
    return re.sub(r"[\W_]+", "", str(name)).lower()


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of spreadsheet is not read. Save it as .xlsx or CSV.")
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_csv(path: Path, text: str, is_header: IsHeader) -> list[Row] | None:
    """None if no row near the top is a header."""
    csv.field_size_limit(limits.DATA_BYTES)
    found = []
    for delimiter in _DELIMITERS:
        head = list(islice(_records(text, delimiter, strict=False), _TITLE_ROWS))
        if (at := _header_at(head, is_header)) is not None:
            found.append((sum(map(bool, head[at][1])), len(head[at][1]), head[at][0], delimiter))
    if not found:
        return None
    _, width, line, delimiter = max(found, key=lambda candidate: candidate[:2])
    rows: _Numbered = []
    try:
        # With one column, a comma is only punctuation.
        rows.extend(
            _records(text.split("\n", line - 1)[-1], delimiter if width > 1 else "\x1f", strict=True, line=line)
        )
    except csv.Error:
        raise InputError(
            f"{path}, line {rows[-1][0] + 1 if rows else line} or below: a quoted cell is not closed properly. Close "
            "its quotes, and double any inside it."
        ) from None
    return list(_under_header(f"{path}, line", rows, "Put quotes round text that holds the separator"))


def _records(text: str, delimiter: str, *, strict: bool, line: int = 1) -> Iterator[tuple[int, list[str]]]:
    reader, start = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict), line
    for cells in reader:
        yield start, cells
        start = line + reader.line_num


def _header_at(rows: _Numbered, is_header: IsHeader) -> int | None:
    """The first row that can be a header, unless it is a one-word title with another close below."""
    filled = [at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if any(cells)]
    headers = [at for at in filled if is_header([column_name(cell) for cell in rows[at][1]])]
    is_title = len(headers) > 1 and sum(map(bool, rows[headers[0]][1])) == 1
    return headers[is_title and filled.index(headers[1]) - filled.index(headers[0]) <= 2] if headers else None


def read_workbook(path: Path, is_header: IsHeader) -> list[Row] | None:
    """The rows of every visible sheet that has a header, or None if none has."""
    tables = {name: rows[at:] for name, rows in read_sheets(path) if (at := _header_at(rows, is_header)) is not None}
    found = [
        row._replace(sheet=name if len(tables) > 1 else "")
        for name, rows in tables.items()
        for row in _under_header(f"{path}, sheet '{name}', row", rows, None)
    ]
    return found if tables else None


def _under_header(place: str, rows: _Numbered, fix_for_overflow: str | None) -> Iterator[Row]:
    number, header = rows[0][0], [column_name(cell) for cell in rows[0][1]]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{place} {number}: the column '{twice[0]}' stands twice. Rename or remove one.")
    for number, cells in rows[1:]:
        if fix_for_overflow and any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{place} {number}: has more cells than the header. {fix_for_overflow}.")
        if any(cell.strip() for cell in cells[: len(header)]) and list(map(column_name, cells)) != header:
            padded = (*cells, *[""] * len(header))
            yield Row(
                f"{place} {number}", {name: cell.strip() for name, cell in zip(header, padded, strict=False) if name}
            )
