"""Exit codes. Where several apply, the order of precedence is 2, 3, 1, 0."""

DONE = 0
FAILED_GATE = 1
BAD_INPUT = 2
INCOMPLETE = 3
