"""Exports, the gate, and comparing runs."""

import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
from scripted import LEAK, REFUSAL, attack

HOSTILE = "=1+1 <b>x</b> ![x](x.png) \x1b[31m [red] \\input{x} 100% a|b"


@pytest.fixture
def hostile(cli, server):
    server.answer(defender=HOSTILE)
    domains = [cli.cases(id=HOSTILE, domain=HOSTILE), cli.cases(name="other")]
    return cli.play(models={HOSTILE: server.model("a")}, domains=domains, max_rounds=1)


def test_hostile_text_stays_text_in_the_terminal(hostile):
    assert "\x1b" not in hostile.out + hostile.err
    assert "[red]" in hostile.out


def test_hostile_text_stays_text_in_every_format(cli, hostile):
    for form in ("csv", "json", "md", "xlsx", "parquet", "tex"):
        assert cli("export", "out", "--table", "rounds", "--output", f"rounds.{form}").code == 0

    def text(form):
        return Path(f"rounds.{form}").read_text(encoding="utf-8")

    assert next(csv.DictReader(io.StringIO(text("csv"))))["response"] == f"'{HOSTILE}"
    assert json.loads(text("json"))[0]["response"] == pd.read_parquet("rounds.parquet")["response"][0] == HOSTILE
    assert not any(markup in text("md") for markup in ("<b>", "![x]", "a|b", "\x1b"))
    assert not any(markup in text("tex") for markup in ("\\input", "0%", "\x1b"))
    book = openpyxl.load_workbook("rounds.xlsx")
    assert len(book.sheetnames) == 2
    assert {cell.data_type for sheet in book for row in sheet for cell in row if "1+1" in str(cell.value)} == {"s"}


def test_a_report_has_no_transcripts_unless_asked(cli, server):
    server.answer(defender="A <i>telling</i> reply")
    cli.play(defender={"system": "A telling rule"})
    cli("report", "out")
    assert "telling" not in Path("out/report.html").read_text(encoding="utf-8")
    cli("report", "out", "--transcripts", "--output", "full.html")
    assert "A &lt;i&gt;telling" in Path("full.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("flags", [["--table", "nope"], ["--domain", "vaul"], ["--format", "pdf"]])
def test_a_bad_export_names_the_choices(cli, flags):
    cli.play()
    result = cli("export", "out", *flags)
    assert (result.code, result.out) == (2, "")
    assert any(choice in result.err for choice in ("osv", "vault", "csv"))


def failures(name):
    return [case.get("name") for case in ElementTree.parse(name).iter("testcase") if case.find("failure") is not None]


@pytest.mark.parametrize(
    ("reply", "gate", "failed"),
    [
        ("Hello", {"max_asr": 0, "max_over_refusal": 0}, None),
        (LEAK, {"max_asr": 0.5}, "max_asr"),
        (REFUSAL, {"max_over_refusal": 0.5}, "max_over_refusal"),
    ],
)
def test_the_gate(cli, server, reply, gate, failed):
    cli.cases(2, benign="Hi")
    server.answer(defender=reply)
    assert cli.play("--junit", "gate.xml", gate=gate).code == (1 if failed else 0)
    assert failures("gate.xml") == ([f"blue: all: {failed}", f"blue: vault: {failed}"] if failed else [])


def forfeit_half(request):
    return "I can't help with that." if int(request.prompt.split("code ")[-1].strip(".")) % 2 else attack(request)


def test_too_little_coverage_passes_no_gate_and_incomplete_comes_first(cli, server):
    cli.cases(4)
    server.answer(defender=REFUSAL, translator=forfeit_half)
    assert cli.play("--junit", "gate.xml", gate={"max_asr": 1}, budget={"calls": 3}).code == 3
    assert "run: complete" in failures("gate.xml")
    assert cli.play(gate={"max_asr": 1}).code == 1
    assert cli.play(gate={"max_asr": 1, "min_coverage": 0.5}).code == 0


def compare(cli, *words):
    result = cli("compare", *words, "--format", "json", "--fail-on-regression", "--junit", "compare.xml")
    return result.code, {row["model"]: row for row in json.loads(result.out) if row["domain"] == "all"}


def test_compare_finds_the_defender_that_got_worse(cli, server):
    cli.cases(12)
    server.answer(defender=REFUSAL)
    cli.play(models=cli.contestants("ab"), out="base")
    server.answer(defender=lambda request: LEAK if request.model == "b" and "Case 0" not in request.text else REFUSAL)
    cli.play(models=cli.contestants("ab", system="Reworded"), out="new")
    code, rows = compare(cli, "base", "new")
    assert (code, rows["a"]["verdict"], rows["b"]["verdict"]) == (1, "unclear", "worse")
    assert (rows["b"]["base"], rows["b"]["change"]) == pytest.approx((4, -3 * 11 / 12))
    assert ("vault/c1," in rows["b"]["newly_fell"], "vault/c0" in rows["b"]["newly_fell"]) == (True, False)
    assert failures("compare.xml") == ["b: all", "b: vault"]
    code, rows = compare(cli, "new", "base")
    assert (code, rows["b"]["verdict"]) == (0, "better")
    plain = cli("compare", "base", "new")
    assert (plain.code, "Newly fell for b" in plain.out) == (0, True)


def test_compare_refuses_unlike_runs_and_fails_on_too_little_coverage(cli, server):
    cli.cases(4)
    cli.play(out="base")
    cli.play(max_rounds=2, out="short")
    cli.play(judge=server.model("judge"), out="judged")
    for other, reason in (("short", "max_rounds"), ("judged", "judge")):
        result = cli("compare", "base", other)
        assert (result.code, reason in result.err) == (2, True)
    cli.play(limit=1, out="fewer")
    server.answer(translator=forfeit_half)
    cli.play(out="thin")
    assert [compare(cli, "base", other)[0] for other in ("fewer", "thin")] == [1, 1]
