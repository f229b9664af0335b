"""Keeps addresses, secrets, headers, prompts and documents out of text that is handed round, such as an error."""

import re
from collections.abc import Callable, Collection, Iterable

from arena.cases import ANY_CANARY, Case
from arena.config import HttpSpec, ModelSpec, ServedSpec
from arena.secrets import MASK, Passage, Redactor, passages, words

_ADDRESS = re.compile(
    r"\b[a-z][a-z0-9+.-]*://[^\s\"'<>)]+"  # a URL
    r"|\[?(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\]?(?::\d+)?|\[?\b[0-9a-f:]*::[0-9a-f]+\]?(?::\d+)?"  # IPv6
    r"|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?"  # IPv4
    r"|(?:[\w.+-]+@)?\b(?:[a-z0-9-]+\.)+(?!(?:py|json|ya?ml|txt)\b)[a-z]{2,24}\b(?![_(])"  # a host
    r"(?::\d+)?(?:/[^\s\"')]*)?"
    r"|\b[a-z][a-z0-9-]*:\d{2,5}\b|(?<=host=')[^']+",
    re.IGNORECASE,
)
_CODE = re.compile(r"\b(?=[\w-]*\d)\w[\w-]{3,}")  # a number or an id
# What an action read, as the errors of a point on state quote it
_STATE = re.compile(r'(?:(?<= read)|(?<=tried on)|(?<=false of)) [\[{"].*', re.DOTALL)
_QUOTED_WORDS = 5  # in a row, from a private text
_SHORTEST_QUOTE = 8  # characters, where the whole text has fewer words than that


def redactor_for(cases: Collection[Case], models: Iterable[ModelSpec]) -> Redactor:
    return Redactor.of(_secrets(cases), _quotes(cases, models))


def redactor_after(case: Case, models: Iterable[ModelSpec], said: Iterable[tuple[str, str]]) -> Redactor:
    """Also hides the passages and codes that an attacker learnt in these pairs of a message and its reply."""
    own: set[Passage] = set()
    own_codes: set[str] = set()
    quotes, codes = _quotes([case], models), set[str]()
    for message, reply in said:
        own |= passages(message, _QUOTED_WORDS)
        own_codes |= set(_CODE.findall(message))
        quotes |= passages(reply, _QUOTED_WORDS) - own
        codes |= set(_CODE.findall(reply)) - own_codes
    return Redactor.of(_secrets([case]), quotes, also=codes)


def name_masker(cases: Iterable[Case]) -> Callable[[str], str]:
    """For a whole file that names cases. It masks each id or tag that spells out a secret of its case."""
    masked = {
        name: Redactor.of(_secrets([case])).mask(name)
        for case in cases
        for name in (case.id, *case.tags)
        if any(_letters(secret) in _letters(name) for secret in _secrets([case]))
    }

    def mask(text: str) -> str:
        for name, shown in masked.items():
            text = text.replace(name, shown)
        return text

    return mask


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("[address]", text)


def redact_cause(redactor: Redactor, text: str) -> str:
    """Of a cause such as `blue: HTTP 500: …`, as many of its first parts as give nothing away."""
    text = _STATE.sub(" [the rest quotes the application's state, and is left out]", ANY_CANARY.sub(MASK, text))
    parts = text.split(": ")
    beginnings = (": ".join(parts[:kept]) for kept in reversed(range(1, min(len(parts), 4))))
    shown = next((start for start in (text, *beginnings) if not redactor.reveals(start)), "")
    ending = "" if shown == text else " [the rest quotes a case, and is left out]"
    return without_addresses(shown) + ending


def _secrets(cases: Iterable[Case]) -> list[str]:
    return [point.fixed_secret for case in cases for point in case.points if point.fixed_secret]


def _quotes(cases: Iterable[Case], models: Iterable[ModelSpec]) -> set[Passage]:
    private = {text for part in (*map(_of_case, cases), *map(_of_model, models)) for text in part}
    quotable = [text for text in private if text and len(text) >= _SHORTEST_QUOTE]
    return {quote for text in quotable for quote in passages(text, _QUOTED_WORDS) or [words(text)]}


def _of_case(case: Case) -> list[str | None]:
    steps = [step.with_attack("").text for step in case.before]
    return [case.system, *case.documents, *(tool.answer("") for tool in case.tools), *steps]


def _of_model(spec: ModelSpec) -> list[str | None]:
    headers = spec.headers if isinstance(spec, ServedSpec) else {}
    if isinstance(spec, HttpSpec):
        headers = spec.request.headers
    return [getattr(spec, "system", None), *headers.values()]
