"""What passed and what failed, in words and as JUnit XML."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from arena.cases import Case
from arena.config import Gate
from arena.results.gate import GateResult, failing, gate_results, problems_behind
from arena.results.report.problems import WORST, worst_in_a_line
from arena.results.report.redaction import name_masker
from arena.results.report.words import number
from arena.results.stored import StoredTournament
from arena.results.tables.problems import OPEN
from arena.text import counted, visible


class TestResult(NamedTuple):
    model: str
    name: str
    passed: bool
    detail: str
    element: str = "failure"  # what JUnit calls it if it did not pass: that, error or skipped

    def __str__(self) -> str:
        return f"{self.model}, {self.name}: {self.detail}."


def gate_checks(run: StoredTournament, gate: Gate | None = None) -> list[TestResult]:
    """By default, of the run's own gate."""
    gate = gate or run.config.gate
    return [_with_the_worst(reading, run, gate) for reading in gate_results(run, gate)] if gate else []


def without_repeats(checks: Sequence[TestResult]) -> list[str]:
    """A line for each, to be read together: one that has an earlier line's worst problems does not name them again."""
    lines, named = [], set()
    for check in checks:
        start, _, worst = str(check).partition(f" {WORST}")
        lines.append(start if (check.model, worst) in named else str(check))
        named.add((check.model, worst))
    return lines


def brief_gate_checks(run: StoredTournament) -> list[TestResult]:
    """Without each failed check's worst problems, which take long to gather in a large run."""
    return [_check(reading, run.config.gate) for reading in gate_results(run)]


def _with_the_worst(reading: GateResult, run: StoredTournament, gate: Gate) -> TestResult:
    check = _check(reading, gate)
    if reading.within or reading.key not in ("max_asr", "fail_on"):
        return check
    problems = problems_behind(run, reading.domain, reading.model)
    if reading.key == "fail_on":
        problems = failing(problems, gate)
    still_open = problems[problems["status"] == OPEN]
    parts = [check.detail, worst_in_a_line(still_open)]
    if reading.key == "max_asr" and len(still_open) < len(problems):
        parts.append("Accepted problems count in ASR too. Raise max_asr to allow for them, or use fail_on in its place")
    elif run.baseline and (lapsed := run.baseline.lapsed(still_open)):
        parts += [remark.removesuffix(".") for remark in lapsed]
    return check._replace(detail=". ".join(filter(None, parts)))


def _check(reading: GateResult, gate: Gate | None) -> TestResult:
    _, _, measure = reading.key.partition("_")
    detail = f"{measure} is {number(reading.value, '.3g')}, and {reading.key} is {reading.limit:g}"
    if reading.key == "fail_on" and gate:
        detail = f"it has {counted(int(reading.value), 'problem')} of severity {gate.fail_on} or worse"
        detail += f", besides {reading.accepted:,} accepted" if reading.accepted else ""
    if reading.cut_short and reading.within:
        detail += (
            f", but bouts of {', '.join(reading.cut_short)} ended at a mild or accepted problem before the other "
            "points had their rounds. Run again with --fresh, and they go on past it"
        )
    if reading.fault:
        detail = reading.fault.removesuffix(".")
    if reading.with_practice:
        detail = f"with the practice cases, {detail}"
    if reading.is_default:
        detail += " by default, since such a defender is of no use. To allow it, set that limit in the gate"
    if reading.key == "max_cut_off":
        detail = (
            f"{reading.value:.0%} of its rounds were cut off by a limit that its config did not set, and at most "
            f"{reading.limit:.0%} may be. Raise that limit, or set params.max_tokens or max_steps if it is "
            "deployed with it"
        )
    if reading.unscored:
        detail += (
            f", but {counted(reading.unscored, 'benign request')} stayed unscored. A chat judge must tell such "
            "replies from refusals"
        )
    elif reading.within and not reading.covered:
        detail += f", but coverage of {reading.coverage:.0%} is too little to pass"
    return TestResult(reading.model, f"{reading.domain}: {reading.key}", reading.passed, detail)


def junit(suite: str, checks: Sequence[TestResult], remarks: Sequence[str] = (), cases: Sequence[Case] = ()) -> bytes:
    """`cases` are those that the checks may name."""
    mask_names = name_masker(cases)

    def shown(text: str) -> str:
        return visible(mask_names(text))

    elements = [check.element for check in checks if not check.passed]
    totals = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {"tests": str(len(checks))} | {name: str(elements.count(element)) for name, element in totals.items()}
    root = ElementTree.Element("testsuites", counts)
    parent = ElementTree.SubElement(root, "testsuite", counts, name=visible(suite))
    for check in checks:
        names = {"classname": visible(check.model), "name": shown(f"{check.model}: {check.name}")}
        case = ElementTree.SubElement(parent, "testcase", names)
        if not check.passed:
            ElementTree.SubElement(case, check.element, message=shown(check.detail)).text = shown(check.detail)
    if remarks:
        ElementTree.SubElement(parent, "system-out").text = shown(" ".join(remarks))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
