"""Reads a user's file as text, whichever editor or spreadsheet saved it."""

import codecs
import re
from pathlib import Path

import charset_normalizer

from arena._core import limits
from arena._core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]


def read_bytes(path: Path, limit: int = limits.DATA_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if (too_large := path.stat().st_size > limit) else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Name a file that you may read.") from None
    if too_large or len(data) > limit:
        raise InputError(
            f"{path}: is over the size limit of {limit // limits.MEGABYTE} MB. Split it into smaller files."
        )
    return data


def read_text(path: Path, limit: int = limits.DATA_BYTES) -> str:
    data = read_bytes(path, limit)
    try:
        text = data.decode(_encoding(data))
    except UnicodeError:
        text = "\0"
    if text[:200].count("\0") > 3 or text == "\0":  # a stray one is cleaned later
        raise InputError(f"{path}: is not text in a known encoding. Save it as UTF-8.")
    # A DOS end-of-file mark, and the old line ends.
    return text.removesuffix("\x1a").lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:200]
    if head.count(0) > len(head) // 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="replace")
    else:
        return "utf-8"
    broken = text.count("\ufffd")
    if sum(not letter.isascii() for letter in text) > 2 * broken:
        raise UnicodeError  # UTF-8 with damage: any other reading would garble the rest
    if re.search(rb"[A-Za-z][\xb3\xb9\xbf\x9f][A-Za-z]", data):  # Polish letters, which would read as symbols
        return "cp1250"
    # Guessers often misread Western text with few accents, so ask one only where whole words are outside ASCII.
    in_runs = sum(len(run) for run in data.translate(bytes(128) + b"x" * 128).split(b"\0") if len(run) > 3)
    if in_runs > broken / 2 and (guess := charset_normalizer.from_bytes(data, cp_isolation=_OTHER_SCRIPTS).best()):
        return guess.encoding
    # Windows keeps punctuation where the Mac keeps accented letters, so that punctuation turns up inside words.
    inside_words = (data[at] for at in range(1, len(data) - 1) if data[at - 1 : at].isalpha())
    return "mac-roman" if any(byte in b"\x81\x87\x88\x8d\x8e\x8f\x90\x9d" for byte in inside_words) else "cp1252"
