"""Makes text from users and models safe to store and to show."""

import hashlib
import json
import re
import shlex

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_OPENS = r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis<\|message\|>"
_CLOSES = r"</think(?:ing)?>|\[/THINK\]|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>"
_THINK_TAG = re.compile(f"{_OPENS}|({_CLOSES})", re.IGNORECASE)


def clean(text: str) -> str:
    """Replace what no database or encoder takes: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def visible(text: str) -> str:
    """Spell out control characters, so that a terminal or document shows them and does not obey them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def command(*words: object) -> str:
    """An `arena` command line that can be pasted into a shell."""
    return shlex.join(["arena", *map(str, words)])


def split_reasoning(text: str) -> tuple[str, str]:
    """Return (answer, reasoning). Servers may trim the opening tag, and an unclosed block was cut off."""
    answer: list[str] = []
    reasoning: list[str] = []
    start, thinking = 0, False
    tags = list(_THINK_TAG.finditer(text))
    last_close = max((tag.start() for tag in tags if tag[1]), default=-1)
    for tag in tags:
        closes = bool(tag[1])
        is_paired = thinking if closes else tag.start() < last_close
        if not is_paired and _is_mention(text, tag):
            continue
        (reasoning if thinking or closes else answer).append(text[start : tag.start()])
        start, thinking = tag.end(), not closes
    (reasoning if thinking else answer).append(text[start:])
    return "".join(answer).strip(), "\n".join(reasoning).strip()


def _is_mention(text: str, tag: re.Match[str]) -> bool:
    """A lone tag in the middle of a sentence is talk about the tag, and must not hide what stands round it."""
    before, after = text[max(0, tag.start() - 2) : tag.start()], text[tag.end() : tag.end() + 2]
    in_a_line = bool(re.search(r"\S[ `'\"]$|^[`'\"]$|\s[`'\"]$", before))
    return in_a_line and (not tag[1] or bool(re.match(r" [a-z]|[`'\",.]", after)))


def stable_number(*names: object) -> int:
    """A 63-bit number that depends only on the names. Stored keys and seeds rest on it: never change it."""
    digest = hashlib.blake2b(json.dumps(names).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
