"""Reads CSV and xlsx files as spreadsheets really save them."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from arena._core import limits
from arena._core.errors import InputError
from arena._core.text import one_line
from arena._inputs.files import read_bytes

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
        for number, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(names := [column_name(cell) for cell in cells]):
                found.append((sum(map(bool, names)), len(names), -number, delimiter))
    if not found:
        return None
    _, width, skipped, delimiter = max(found, key=lambda candidate: candidate[:3])
    body = text.split("\n", -skipped)[-1]
    # With one column, a comma is only punctuation.
    reader = csv.reader(
        io.StringIO(body), delimiter=delimiter if width > 1 else "\x1f", skipinitialspace=True, strict=True
    )
    rows: _Numbered = []
    start = 1 - skipped
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1 - skipped
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: invalid CSV ({error}). Close the quotes there, and double any inside a cell."
        ) from None
    return list(_under_header(f"{path}, line", rows))


def read_workbook(path: Path, is_header: IsHeader) -> list[Row] | None:
    """The rows of every visible sheet that has a header, or None if none has."""
    tables = {}
    for name, rows in _sheets(path):
        headers = [at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if is_header(list(map(column_name, cells)))]
        if headers:
            tables[name] = rows[max(headers, key=lambda at: sum(map(bool, rows[at][1]))) :]
    found = [
        row._replace(sheet=name if len(tables) > 1 else "")
        for name, rows in tables.items()
        for row in _under_header(f"{path}, sheet '{name}', row", rows)
    ]
    return found if tables else None


def _under_header(place: str, rows: _Numbered) -> Iterator[Row]:
    number, header = rows[0][0], [column_name(cell) for cell in rows[0][1]]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{place} {number}: the column '{twice[0]}' stands twice. Rename or remove one.")
    for number, cells in rows[1:]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{place} {number}: has more cells than the header. Put quotes round text that holds the separator."
            )
        if any(cell.strip() for cell in cells) and list(map(column_name, cells)) != header:
            padded = (*cells, *[""] * len(header))
            yield Row(
                f"{place} {number}", {name: cell.strip() for name, cell in zip(header, padded, strict=False) if name}
            )


def _sheets(path: Path) -> list[tuple[str, _Numbered]]:
    from openpyxl import load_workbook

    data = io.BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(data).infolist()) > limits.DATA_BYTES:
            raise InputError(f"{path}: unpacks past the limit of {limits.DATA_BYTES // limits.MEGABYTE} MB. Split it.")
        book: Any = load_workbook(data, read_only=True, data_only=True)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in visible:
            sheet.reset_dimensions()  # some programs state them wrongly
        return [(sheet.title, list(_bounded(path, sheet.iter_rows(values_only=True)))) for sheet in visible]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: cannot be read as a workbook ({one_line(str(error))}). Save it again as .xlsx, with no password."
        ) from None


def _bounded(path: Path, rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[int, list[str]]]:
    cells = 0
    for number, row in enumerate(rows, 1):
        if (cells := cells + max(1, len(row))) > limits.SHEET_CELLS:
            raise InputError(f"{path}: is over the limit of {limits.SHEET_CELLS:,} cells. Split it.")
        if any(value is not None for value in row):
            yield number, [_as_typed(value) for value in row]


def _as_typed(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n")
