"""Reads keys from the environment, and keeps them out of everything that is stored or shown."""

import json
import os
from urllib.parse import quote

from arena._core.errors import InputError

_SHORTEST_KEY = 8  # placeholders such as "EMPTY" or "ollama" are ordinary words in a reply


class Keys:
    def __init__(self) -> None:
        self._hidden: set[str] = set()

    def read(self, variable: str, owner: str, *, secret: bool = True) -> str:
        value = os.environ.get(variable, "").strip()
        if not value:
            raise InputError(f"Model '{owner}' needs the environment variable {variable}, which is not set. Export it.")
        if not secret:
            return value
        if not (value.isascii() and value.isprintable()) or value[0] in "\"'":
            raise InputError(
                f"Model '{owner}': {variable} holds quotes or a character that no key has, such as curly quotes "
                "from a document. Set it again, with only the key."
            )
        if len(value) >= _SHORTEST_KEY:
            self._hidden |= {value, quote(value, safe=""), json.dumps(value)[1:-1], value.replace("/", "\\/")}
        return value

    def redact(self, text: str) -> str:
        for key in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(key, "[key]")
        return text
