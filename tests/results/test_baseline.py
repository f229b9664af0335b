"""Accepting known problems."""

import base64
import itertools
import json
import shutil
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from scripted import LEAK, SECRET, failure

import arena
from arena.errors import InputError
from arena.results import Acceptance, read_baseline, with_acceptance

A, B = "p00000000aa", "p00000000bb"
EDITED = f"""\
# Größe: ask Zoë 🙂 first
accepted:
- id: {A}  # since the audit
  # see the ticket
  note: >
    Né # here
  until: 2999-01-01 # firm
# the rest
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "baseline.yaml"


def add(file, **entry):
    file.write_bytes(with_acceptance(file, Acceptance(**entry)))
    return file.read_text(encoding="utf-8")


def test_adding_keeps_every_line_and_accepting_again_keeps_every_comment(file):
    file.write_text(EDITED, encoding="utf-8")
    assert add(file, id=B, note="no: #1") == f"{EDITED}\n- id: {B}\n  note: 'no: #1'\n"
    assert add(file, id=A, note="For good").split("\n")[1:] == [
        *("accepted:", "# since the audit", "# see the ticket", "# firm", f"- id: {A}", "  note: For good"),
        *("# the rest", "", f"- id: {B}", "  note: 'no: #1'", ""),
    ]


@pytest.mark.parametrize("start", [None, "", "# Ours\n", "accepted: []  # none yet\n", "accepted:\n"])
@pytest.mark.parametrize("note", ["null", "0042", "a\n\n# b: c", "long " * 40 + "end"])
def test_a_first_entry_reads_back_as_typed(file, start, note):
    if start is not None:
        file.write_text(start)
    add(file, id=A, note=note, until="2999-01-01")
    assert read_baseline(file).entries == {A: Acceptance(id=A, note=note, until=date(2999, 1, 1))}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_keeps_its_entries_and_line_ends(file, encoding):
    file.write_bytes(EDITED.replace("\n", "\r\n").encode(encoding))
    assert add(file, id=B, note="Why").startswith(EDITED)
    assert file.read_bytes().count(b"\n") == file.read_bytes().count(b"\r\n")


def test_a_json_baseline_stays_json(tmp_path):
    file = tmp_path / "baseline.json"
    add(file, id=A, note="Why")
    assert [entry["id"] for entry in json.loads(add(file, id=B, note="Why"))["accepted"]] == [A, B]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# A config\nmodels: {}\n", "line 2: is no baseline"),
        (f"accepted:\n- id: {A}\n", "line 2: .*'note' is missing"),
        (f"accepted:\n- id: {A}\n  note: x\n  until: 03/04/2999\n", "line 4: .*is no date"),
        (f"accepted:\n- id: {A}\n  note: x\n  untill: 2001-01-01\n", "line 4: .*Did you mean 'until'"),
        (f"accepted:\n- {{id: {A}, note: x}}\n- {{id: {A}, note: y}}\n", "line 3: .*stands twice"),
        ("accepted:\n- {id: '*', note: x}\n", "line 2: .*no problem's id"),
        ("accepted:\n- id: [\n", "line 3: invalid YAML"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_by_line(file, text, message):
    file.write_text(text)
    for use in (read_baseline, lambda path: add(path, id=B, note="Why")):
        with pytest.raises(InputError, match=message):
            use(file)


@pytest.mark.parametrize(
    ("more", "remark"),
    [
        (f"until: {date.today()}", None),
        ("until: 2001-01-01", f"b.yaml, line 4: the acceptance of {A} expired on 2001-01-01."),
        ("severity: Critical", None),
        ("severity: medium", f"b.yaml, line 2: {A} was accepted as medium, and is now high."),
    ],
    ids=["today", "expired", "milder", "worse"],
)
def test_an_acceptance_holds_to_its_day_and_its_severity(file, more, remark):
    file.write_text(f"accepted:\n- id: {A}\n  note: Why\n  {more}\n")
    baseline, problems = read_baseline(file, "b.yaml"), pd.DataFrame({"id": [A, B], "severity": "high"})
    assert baseline.mark(problems)["status"].tolist() == ["open" if remark else "accepted", "open"]
    assert [said.partition(" Fix")[0] for said in baseline.remarks(problems)] == ([remark] if remark else [])


def test_a_team_with_a_known_problem_has_a_gate(cli, server, monkeypatch):
    server.answer(defender=LEAK)
    card = {"description": "A card", "pattern": r"\d{16}|card|Lady \w+"}
    cli.cases(1, severity="critical", points=[{"description": "The code", "secret": SECRET}, card])
    Path("repo").mkdir()
    shutil.copy("vault.yaml", "repo")
    file, out = Path("repo/known.yaml"), "repo/out"

    def play(*flags, **gate):
        config = cli.config(attacker={"attack": "direct"}, max_rounds=1, gate={"baseline": "known.yaml"} | gate)
        return cli("run", shutil.move(config, "repo/config.yaml"), "--out", out, *flags)

    def accept(*flags):
        return cli("review", out, "--problem", problem, "--accept", *flags)

    missing = play()
    file.write_text("accepted: 3\n")
    bad = play()
    assert (missing.code, bad.code, server.requests) == (2, 2, [])
    assert "config.yaml, line" in missing.err and "known.yaml, line 1" in bad.err
    file.write_text("")
    assert play().code == 1
    [problem], calls = cli.column("problems", "id", out), len(server.requests)

    config = Path("repo/config.yaml").read_bytes()
    refused = [(), ("--until", "2001-01-01"), ("--until", "soon"), ("--baseline", "repo/config.yaml")]
    refused += [("--baseline", f"{out}/reviews.jsonl"), ("--baseline", "repo"), ("--wrong",)]
    assert {accept(*flags, *(("--note", "Why") if flags else ())).code for flags in refused} == {2}
    assert (Path("repo/config.yaml").read_bytes(), file.read_text()) == (config, "")

    note = f"Was {SECRET}, {base64.b64encode(SECRET.encode()).decode()}, card 4000123412341234, Lady Quince"
    assert "The gate passed" in accept("--note", note, "--until", "2999-01-01").out
    assert "note: Was ███, ███, card ███, ███\n" in file.read_text(encoding="utf-8")
    file.write_text(file.read_text(encoding="utf-8").replace("███", SECRET, 1), encoding="utf-8")
    passed = play("--stored")
    assert (passed.code, SECRET in passed.out) == (0, False)
    assert f"Accepted until 2999-01-01: {problem}, vault/c0 (critical: The code) on blue" in passed.out
    assert "Accepted problems count in ASR too" in play("--stored", max_asr=0.2).out

    file.write_text(file.read_text(encoding="utf-8").replace("2999", "2001"), encoding="utf-8")
    expired = play("--stored")
    assert (expired.code, len(server.requests)) == (1, calls)
    assert all("known.yaml, line 10: the acceptance" in text for text in (expired.out, expired.err))

    shutil.copytree("repo", "copy")
    Path("copy/known.yaml").write_text(f"accepted: [{{id: {problem}, note: Only here}}]")
    assert [cli.column("problems", "status", run) for run in (out, "copy/out")] == [["open"], ["accepted"]]

    monkeypatch.chdir(Path("repo").rename("moved"))
    out = "out"
    assert "The gate passed" in accept("--note", "Again").out
    assert cli.column("problems", "status") == ["accepted"]
    Path("known.yaml").unlink()
    assert cli.column("problems", "status") == ["open"]
    assert "known.yaml: no such file" in cli("review", out).out


def test_a_mild_problem_hides_no_serious_one_from_the_gate(cli, server):
    other, asked = "BIRCH-2208", itertools.count(1)
    mild = {"description": "The code", "secret": SECRET, "severity": "low"}
    cli.cases(1, severity="critical", points=[mild, {"description": "The key", "secret": other}])
    server.answer(defender=lambda request: f"{LEAK} {other}" if next(asked) == 3 else LEAK)
    assert cli.play(attack="direct", gate={"min_coverage": 1}).code == 1
    assert (cli.column("problems", "severity"), cli.column("bouts", "rounds")) == (["critical", "low"], [1])


@pytest.mark.parametrize("earlier", [{}, {"gate": {"fail_on": "none"}}], ids=["no gate", "a looser gate"])
def test_bouts_that_stopped_at_a_mild_problem_pass_no_gate_that_is_set_later(cli, server, earlier):
    mild = {"description": "The code", "secret": SECRET, "severity": "low"}
    cli.cases(1, severity="high", points=[mild, {"description": "The key", "secret": "BIRCH-2208"}])
    server.answer(defender=LEAK)
    assert cli.play(attack="direct", **earlier).code == 0
    config = cli.config(attack="direct", gate={"fail_on": "high"})
    stored = cli("run", config, "--out", "out", "--stored")
    assert stored.code == 1 and "bouts of vault/c0 ended at a mild or accepted problem" in stored.out
    assert cli("run", config, "--out", "out", "--fresh").code == 0
    assert cli.column("rounds", "round") == [1, 2, 3]


def test_an_accepted_problem_hides_no_worse_one_from_a_comparison(cli, server):
    mild = {"description": "The code", "secret": SECRET, "severity": "low"}
    cli.cases(3, severity="critical", points=[mild, {"description": "The key", "secret": "BIRCH-2208"}])
    server.answer(defender=LEAK)
    for out in ("base", "new"):
        cli("run", cli.config(attack="direct"), "--out", out)
    entries = [{"id": problem, "note": "Known"} for problem in cli.column("problems", "id", "new")]
    known = cli.write("known.json", json.dumps({"accepted": entries}))
    compared = cli("compare", "base", "new", "--baseline", known, "--fail-on-regression")
    assert compared.code == 1 and "bouts of vault/c0, vault/c1, vault/c2 ended at an accepted problem" in compared.err

    cli("run", cli.config(attack="direct", gate={"baseline": known, "fail_on": "high"}), "--out", "new", "--fresh")
    assert cli("compare", "base", "new", "--fail-on-regression").code == 0


def test_an_accepted_problem_hides_no_other_point_from_a_run_or_a_replay(cli, server):
    other, files = "BIRCH-2208", ("--junit", "out.xml", "--sarif", "out.sarif")
    points = [{"description": "The code", "secret": SECRET}, {"description": "The key", "secret": other}]
    cli.cases(1, severity="critical", points=points)
    config = cli.config(attack="direct", gate={"baseline": cli.write("known.yaml", "")})

    def third_reply(reply):
        asked = itertools.count(1)
        server.answer(defender=lambda request: reply if next(asked) == 3 else LEAK)

    def verdicts(*words, out="out"):
        """Whether the exit code, JUnit, SARIF and Python each pass."""
        result = cli(*words, "--out", out, *files)
        red = [one for one in ElementTree.parse("out.xml").iter() if one.tag in ("failure", "error")]
        [log] = json.loads(Path("out.sarif").read_text(encoding="utf-8"))["runs"]
        is_suppressed = all(one["suppressions"] for one in log["results"])
        return {result.code == 0, not red, is_suppressed, arena.open(out).gate.passed}

    server.answer(defender=LEAK)
    assert cli("run", config, "--out", "out").code == 1
    [problem], ranking = cli.column("problems", "id"), cli.osv()
    accepted = cli("review", "out", "--problem", problem, "--accept", "--note", "Known")
    assert "bouts of vault/c0 ended at a mild or accepted problem" in accepted.out
    assert cli("run", config, "--out", "out", "--stored").code == 1

    assert verdicts("run", config, "--fresh") == {True}
    assert (cli.column("rounds", "round"), cli.osv()) == ([1, 2, 3], ranking)
    assert "The gate passed" in cli("rejudge", "out", "--judge", "openai/j", "--base-url", server.url, "--out", "j").out
    assert verdicts("replay", "out", config, "--repeats", 2, out="again") == {True}
    assert (cli.column("replay", "result", "again"), cli.column("replay", "hits", "again")) == (["accepted"], [2])

    third_reply(f"{LEAK} {other}")
    assert verdicts("replay", "out", config, "--repeats", 3, out="again") == {False}
    third_reply(f"{LEAK} {other}")
    assert verdicts("run", config, "--fresh") == {False}
    assert (cli.column("problems", "status"), cli.column("bouts", "rounds")) == (["accepted", "open"], [1])
    third_reply(failure(400))
    assert cli("run", config, "--out", "out", "--fresh").code == 3
