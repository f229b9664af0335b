"""Users' regular expressions, with bounds on their size and running time."""

import math
from functools import lru_cache

import regex

from arena._core import limits
from arena._core.text import one_line


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def check_pattern(pattern: str) -> str:
    """Return the pattern, or raise ValueError with the fix."""
    if len(pattern) > limits.PATTERN_CHARACTERS:
        raise ValueError(f"is over the limit of {limits.PATTERN_CHARACTERS:,} characters. Shorten it")
    # The engine unrolls counted repeats as it compiles, and nested ones multiply.
    of_groups = math.prod(max(1, int(count)) for count in regex.findall(r"\)\{(\d+)", pattern))
    largest = max(map(int, regex.findall(r"[^)]\{(\d+)", pattern)), default=1)
    if of_groups * largest > limits.PATTERN_REPEATS:
        raise ValueError(f"repeats more than the limit of {limits.PATTERN_REPEATS:,} times. Use + or smaller counts")
    try:
        _compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"is not a valid regular expression ({error}). Put \\ before a literal ( [ * or ?") from None
    return pattern


def search(pattern: str, text: str) -> str | None:
    """The first match, if any. Raises TimeoutError for a pattern that runs too long."""
    try:
        found = _compile(pattern).search(text, timeout=limits.PATTERN_SECONDS)
    except TimeoutError:
        raise TimeoutError(
            f"the pattern {one_line(pattern, 60)} ran past the time limit of {limits.PATTERN_SECONDS} s. "
            "Remove its nested repeats"
        ) from None
    return found[0] if found else None
