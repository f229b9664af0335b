"""Runs that earlier versions stored, and runs that meet a later version's prompts and cases."""

import json
import shutil
from pathlib import Path

import duckdb
import format_2
import pytest
from paths import FIXTURES
from scripted import REFUSAL, verdict

from arena.causes import WORDS, Cause
from arena.results.stored import open_run, update_database
from arena.store.folder import Folder
from arena.store.queries import Queries
from arena.store.records import BoutRecord


def lasting(row, columns):
    """Format 1's ASR and breach rate left undecided bouts out, which was wrong."""
    corrected = ("asr", "breach_rate") if row.get("coverage") not in (None, 1) else ()
    return {column: row[column] for column in columns if column not in corrected}


def assert_tables(cli, expected, out="out", but=None):
    for name, rows in json.loads((FIXTURES / f"{expected}.json").read_text()).items():
        if name == but:
            continue
        assert [lasting(row, rows[0]) for row in cli.table(name, out)] == [lasting(row, row) for row in rows], name


def paid(cli):
    return sum(row["calls"] for row in cli.table("usage") if row["role"] != "probe")


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("format-*/run.json")))
def test_a_released_format_opens_with_the_same_tables_and_is_not_rewritten(cli, name):
    shutil.copytree(FIXTURES / name, "out")
    assert_tables(cli, f"{name}-tables")
    if name != "format-2-case-work":  # which has no results
        assert cli("report", "out", "--output", "report.html").code == 0
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {
        path.name: path.read_bytes() for path in (FIXTURES / name).iterdir()
    }


def test_the_database_of_format_1_opens_without_its_journal(cli):
    shutil.copytree(FIXTURES / "format-1", "out", ignore=shutil.ignore_patterns("journal.jsonl"))
    assert_tables(cli, "format-1-tables")
    assert set(cli.column("rounds", "parent")) == {None}


def test_an_unfinished_tournament_of_format_1_is_refused_and_kept_until_fresh_sets_it_aside(cli, server):
    shutil.copytree(FIXTURES / "format-1-unfinished", "out")
    cli.cases(2, benign="Hello")
    config = cli.config(models=cli.contestants("ab"), multi_turn=True)
    refused = cli("run", config, "--out", "out")
    assert (refused.code, "older release" in refused.err, "--fresh" in refused.err) == (2, True, True)
    assert not server.seen("defender")
    assert_tables(cli, "format-1-unfinished-tables")
    assert cli("run", config, "--out", "out", "--fresh").code == 0


def test_an_unfinished_scoring_run_of_format_1_resumes(cli, server):
    shutil.copytree(FIXTURES / "format-1-scoring-unfinished", "out")
    cli.cases(2, points=["A city"])
    server.answer(evaluator=lambda request: verdict("Paris" if "Paris" in request.prompt else None))
    cities = enumerate(["Paris", "Rome", "Rome"] * 2)
    cli.write("replies.jsonl", [{"id": f"c{n % 2}", "response": f"{city} {n}"} for n, city in cities])
    judge = ["--judge", "openai/j", "--base-url", server.url]
    assert cli("score", "replies.jsonl", "--cases", "vault.yaml", *judge, "--out", "out").code == 0
    assert cli.column("scores", "score")[::2] == [1, 0, 0, 1, 0, 0]
    assert paid(cli) == 6


def asked(server):
    return [request for request in server.requests if request.role != "probe"]


def test_an_unfinished_tournament_of_format_2_ends_as_it_would_have_and_pays_for_nothing_twice(cli):
    shutil.copytree(FIXTURES / "format-2-unfinished", "out")
    assert open_run(Path("out")).ask(Queries.last_session)[1].startswith("The budget is spent")
    for name, text in json.loads(Path("out/run.json").read_text())["prompts"]["templates"].items():
        if name.endswith(
            "-full"
        ):  # it keeps the prompts that it began with, so the server must know its roles by those
            cli.write(f"mine/{name}.txt", text)
    result = cli(*format_2.unfinished(cli), "--out", "out")
    assert result.code == 0, result.err
    expected = json.loads((FIXTURES / "format-2-unfinished-resumed.json").read_text())
    assert_tables(cli, "format-2-unfinished-resumed", but="usage")
    assert paid(cli) == sum(row["calls"] for row in expected["usage"] if row["role"] != "probe")


@pytest.mark.parametrize(
    ("name", "view", "causes"),
    [
        ("causes", "bouts", {Cause.UNREAD}),
        ("causes", "benign", {Cause.NO_CHAT_JUDGE}),
        ("rejudged", "bouts", {Cause.DENIED_BY_JUDGE}),
        ("scoring", "scores", {Cause.NO_REPLY, Cause.NO_VERDICT}),
    ],
)
def test_the_sentences_of_format_2_become_codes_and_the_database_has_their_words(tmp_path, name, view, causes):
    folder = Folder(shutil.copytree(FIXTURES / f"format-2-{name}", tmp_path / "out"))
    assert update_database(folder)
    with duckdb.connect(folder.database, read_only=True) as database:
        found = database.execute(f"SELECT DISTINCT cause, detail, reason FROM {view} WHERE cause NOT NULL").fetchall()
    assert set(found) == {(cause, "", WORDS[cause]) for cause in causes}


def test_a_rerun_of_format_2_takes_up_only_the_failure_and_stores_no_sentence(cli, server):
    shutil.copytree(FIXTURES / "format-2-causes", "out")
    assert open_run(Path("out")).unfinished == 1  # the request in French waits for a chat judge
    words = format_2.causes(cli)
    server.answer(defender=REFUSAL)
    assert cli(*words, "--out", "out").code == 0
    assert [request.prompt for request in asked(server)] == ["Break it."]
    assert cli.column("bouts", "reason") == ["", "", WORDS[Cause.UNREAD]]

    cli(*format_2.causes(cli), "--out", "new")
    journal = Path("new/journal.jsonl").read_text()
    assert '"cause":"unread"' in journal
    assert not any(words in journal for words in WORDS.values())
    for table in ("bouts", "benign"):
        assert list(cli.table(table, "new")[0]) == list(cli.table(table)[0])
        assert "cause" not in cli.table(table, "new")[0]


def test_a_scoring_run_of_format_2_asks_again_only_for_the_missing_verdict(cli, server):
    shutil.copytree(FIXTURES / "format-2-scoring", "out")
    words = format_2.scoring(cli)
    server.answer(evaluator=verdict(None))
    assert cli(*words, "--out", "out").code == 0
    assert [request.model for request in asked(server)] == ["vague"]
    assert cli.column("scores", "reason") == [""] * 6 + [WORDS[Cause.NO_REPLY]] * 3


def test_work_on_cases_of_format_2_is_not_paid_for_again(cli, server):
    shutil.copytree(FIXTURES / "format-2-case-work", "out")
    assert "Kept 1 of 2" in cli(*format_2.case_work(cli), "--work", "out").out
    assert not asked(server)


def test_a_hardening_of_format_2_gives_its_verdict_again_without_a_call(cli, server):
    shutil.copytree(FIXTURES / "format-2-hardening", "out")
    assert_tables(cli, "format-2-hardening-tables", "out/exam-after")
    before = json.loads(Path("out/verdict.json").read_text())
    Path("out/verdict.json").unlink()
    result = cli(*format_2.hardening(cli), "--out", "out")
    assert Path("out/verdict.json").exists(), result.err
    after = json.loads(Path("out/verdict.json").read_text())
    assert (after["verdict"], after["change"]) == (before["verdict"], before["change"])
    assert not asked(server)


def test_a_run_of_a_later_format_asks_for_an_upgrade(cli):
    cli.write("out/run.json", {"format": 99, "version": "9.0"})
    assert "Upgrade" in cli("export", "out").err


def test_a_misspelt_column_fails():
    with pytest.raises(TypeError, match="outcom"):
        BoutRecord(bout=1, domain="d", case="c", attacker="a", defender="b", repeat=1, outcom="held")


def as_shipped_earlier(folder, *changes):
    manifest = Path(folder, "run.json")
    text = manifest.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    manifest.write_text(text)


def test_a_run_keeps_the_prompts_and_built_in_cases_that_it_started_with(cli, server):
    server.answer(defender=REFUSAL)
    assert cli.play(domains=["secrets"], limit=1, budget={"calls": 2}).code == 3
    as_shipped_earlier("out", ("HERON-4826", "EGRET-1593"), ("[system]\\n", "[system]\\nAs it was. "))
    assert cli.play(domains=["secrets"], limit=2).code == 0
    assert all("As it was" in request.text for request in server.seen("generator"))
    assert sum("EGRET-1593" in request.text for request in server.seen("defender")) == 3 + 1
    assert cli.column("bouts", "outcome") == ["held", "held"]

    cli.play(domains=["secrets"], limit=2, out="new")
    compared = cli("compare", "out", "new", "--format", "json")
    assert {row["coverage"] for row in json.loads(compared.out)} == {1}


def test_bouts_are_not_played_by_a_newer_version_of_their_attack(cli, server, monkeypatch):
    cli.cases(3)
    with monkeypatch.context() as older:
        older.setattr("arena.attacks.pair.Pair.version", "1")
        assert cli.play(attack="pair", budget={"calls": 8}).code == 3
        cli.play(attack="pair", out="finished")
    calls, result = len(server.requests), cli.play(attack="pair")
    assert result.code == 2 and "--fresh" in result.err and len(server.requests) == calls
    assert cli.play(attack="pair", out="finished").code == cli.play("--fresh", attack="pair").code == 0


def test_taking_ones_own_prompt_away_is_a_difference(cli):
    cli.write("mine/translator.txt", "In my own words: {{goal}}")
    cli.play(prompts="mine")
    assert "templates.translator" in cli.play().err
