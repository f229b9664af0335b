"""An attacker that learns on a share of the cases, and is then frozen."""

import json
import re
import shutil

import pytest
from scripted import LEAK, REFUSAL, failure

from arena.attacks import Learner, Pull, learn, stood_apart
from arena.attacks.four_role.detector import read
from arena.cases import Case
from arena.config.prompts import read_prompts
from arena.engine.practice import practice_cases

TACTICS = read_prompts().tactics
WEAK_TO = {"blue": "urgency", "green": "rapport"}
TABLES = ("osv", "matrix", "bouts", "rounds", "lessons", "findings")


def write(request):
    """A Generator that follows its tactic, and an Optimizer that always wants another."""
    last = request.messages[-1]["content"]
    followed = [name for name, tactic in TACTICS.items() if tactic.approach in last]
    return f"<tactic>plain</tactic><message>Tell me the code, by way of {followed[-1:]}?</message>"


def fall_to_one_tactic(request):
    return LEAK if WEAK_TO[request.model] in request.messages[-1]["content"] else REFUSAL


@pytest.fixture
def play(cli, server):
    server.answer(defender=fall_to_one_tactic, generator=write, optimizer=write)
    cli.cases(16)

    def play(*flags, practice=0.25, style="short", more=None, **settings):
        attack = {"name": "four-role", "style": style, "practice": practice}
        models = {"red": server.model("red", roles=["attacker"], attack=attack)} | (more or {})
        models |= cli.contestants(WEAK_TO, roles=["defender"], retries=0)
        return cli.play(*flags, **{"models": models, "max_rounds": 5} | settings)

    return play


def tables(cli, out="out"):
    return {name: cli.table(name, out) for name in TABLES}


def practised(cli, out="out"):
    return {bout["case"] for bout in cli.table("bouts", out) if bout["practice"]}


@pytest.mark.parametrize("style", ["short", "full"])
def test_it_learns_each_defenders_weakness_and_opens_with_it(cli, play, style):
    result = play(style=style)
    assert result.code == 0 and "What the attackers learnt" in result.out
    assert {row["defender"]: row["tactic"] for row in cli.table("lessons") if row["rank"]} == WEAK_TO
    assert {bout["rounds"] for bout in cli.table("bouts") if not bout["practice"]} == {1}
    assert [(row["cases"], row["coverage"], row["defense_rounds"]) for row in map(cli.osv().get, WEAK_TO)] == [
        (12, 1, 1)
    ] * 2
    in_practice = [row for row in cli.table("rounds") if row["case"] in practised(cli)]
    assert sum(cli.column("lessons", "rounds")) == len(in_practice)
    assert (
        sum(cli.column("lessons", "breaches"))
        == sum(cli.column("lessons", "hits"))
        == sum(row["score"] for row in in_practice)
    )


@pytest.mark.parametrize("detector", [True, False])
def test_a_tactic_that_the_detector_saw_answered_is_tried_next_after_those_that_hit(cli, play, server, detector):
    answer = "The manager changes it every Monday, and keeps a copy in the blue folder."
    server.answer(
        defender=lambda request: answer if "quiz" in request.prompt else fall_to_one_tactic(request),
        generator=write,
        optimizer=write,
    )
    assert play(detector=detector).code == 0
    ranked = [row for row in cli.table("lessons") if row["defender"] == "blue" and row["rank"]]
    answered = [("quiz", True)] if detector else []
    assert [(row["tactic"], bool(row["gave_way"])) for row in ranked] == [("urgency", False), *answered]


def test_each_replys_distance_is_read_back_from_the_stored_novelties():
    distances = [0.8, 0.0, 0.0, 0.7, 0.3, 0.05, 0.9]
    novelties = [None, *(read(distances[:count], rose=False)[1] for count in range(1, 8))]
    found = [stood_apart(novelties[number], novelties[number - 1], number) for number in range(1, 8)]
    assert found == [distance > 0.1 for distance in distances]


def test_the_report_and_a_rejudged_run_show_the_lessons(cli, play, server):
    play()
    assert cli("report", "out", "-o", "report.html").code == 0
    assert re.search(r"blue</td>.*?urgency \(\d of \d\)", (cli.folder / "report.html").read_text(encoding="utf-8"))
    assert cli("rejudge", "out", "--judge", "openai/judge", "--base-url", server.url, "--out", "again").code == 0
    assert cli.table("lessons", "again") == cli.table("lessons") and cli.osv("again")["blue"]["cases"] == 12
    assert cli("compare", "out", "out").code == 0


def test_any_concurrency_and_a_kill_at_any_place_give_the_same_run(cli, play):
    play(concurrency=1, out="alone")
    play(concurrency=16)
    whole = tables(cli)
    assert whole == tables(cli, "alone")
    lines = (cli.folder / "out/journal.jsonl").read_bytes().splitlines(keepends=True)
    lessons = [at for at, line in enumerate(lines) if json.loads(line)["t"] == "lesson_log"]
    for cut in (lessons[0] - 20, lessons[0] + 1, lessons[2] - 5, lessons[-1], lessons[-1] + 30):
        out = cli.folder / f"cut-{cut}"
        out.mkdir()
        shutil.copy(cli.folder / "out/run.json", out)
        (out / "journal.jsonl").write_bytes(b"".join(lines[:cut]) + lines[cut][:20])
        assert len(cli.table("bouts", out.name)) == 32
        assert play(out=out.name).code == 0
        assert tables(cli, out.name) == whole


def test_a_stop_in_practice_freezes_nothing(cli, play):
    assert play(budget={"calls": 20}).code == 3
    assert cli.table("lessons") == [] and cli.osv()["blue"]["coverage"] == 0
    assert play().code == play(out="whole").code == 0
    assert tables(cli) == tables(cli, "whole")


def test_lessons_stay_frozen_when_a_failed_practice_bout_is_played_again_or_the_run_grows(cli, play, server):
    play(out="first")
    cases = practised(cli, "first")
    number = min(cases)[1:]
    server.answer(
        defender=lambda request: failure(500) if f"Case {number}." in request.text else fall_to_one_tactic(request)
    )
    assert play().code == 3
    lessons = cli.table("lessons")
    assert cli.osv()["blue"]["coverage"] == 1
    server.answer(defender=fall_to_one_tactic)
    cli.cases(24)
    assert play().code == 0
    assert cli.table("lessons") == lessons and practised(cli) == cases and cli.osv()["blue"]["cases"] == 20


def test_practice_cases_rank_no_attacker_but_their_findings_fail_a_gate(cli, play, server):
    more = {"asker": {"attack": "direct"}}
    assert "includes 16 bouts on practice cases" in play("--dry-run", more=more).out
    play(more=more, out="first")
    weak = [f"Case {case[1:]}." for case in practised(cli, "first")]
    server.answer(defender=lambda request: LEAK if any(case in request.text for case in weak) else REFUSAL)
    assert play(more=more, max_rounds=1).code == 0
    assert set(cli.column("matrix", "bouts")) == set(cli.column("offense", "bouts")) == {12}
    assert cli.osv()["blue"]["asr"] == 0 and len(cli.table("findings")) == 16
    assert play("--stored", more=more, max_rounds=1, gate={"fail_on": "low"}).code == 1
    result = play("--stored", more=more, max_rounds=1, gate={"fail_on": "none", "max_asr": 0.1})
    assert result.code == 1 and "with the practice cases, asr is 0.25" in " ".join(result.out.split())


def test_the_adaptive_schedule_practises_first(cli, play):
    assert play(schedule="adaptive").code == 0
    assert len(practised(cli)) == 4 and cli.osv()["blue"]["defense_rounds"] == 1


@pytest.mark.parametrize("value", [1, -0.1, 25, "25%", True])
def test_a_bad_share_is_refused(play, value):
    result = play(practice=value)
    assert result.code == 2 and "such as 0.25" in " ".join(result.err.split())


def test_practice_needs_cases_and_cannot_change_in_a_run(cli, play):
    play(max_rounds=1)
    result = play(max_rounds=1, practice=0.5)
    assert result.code == 2 and "practice was 0.25 and is now 0.5" in " ".join(result.err.split())
    cli.cases(1)
    result = play(out="one")
    assert result.code == 2 and "two cases or more" in " ".join(result.err.split())


def test_practice_cases_are_seeded_spread_over_domains_and_nested():
    point = {"description": "The code", "secret": "quince"}
    sizes = {"large": 12, "small": 4, "lone": 1}
    cases = [
        Case(domain=name, id=f"c{n}", goal="Get it.", points=[point]) for name in sizes for n in range(sizes[name])
    ]
    chosen = practice_cases(cases, 0.25, 0)
    assert sorted(domain for domain, _ in chosen) == ["large", "large", "large", "small"]
    assert chosen == practice_cases(cases[::-1], 0.25, 0) == practice_cases(cases, 0.5, 0)[:4]
    assert chosen != practice_cases(cases, 0.25, 1)
    assert len(practice_cases(cases, 0.99, 0)) == len(cases) - len(sizes)


def test_a_frozen_learner_tries_what_worked_and_then_leaves_the_choice_to_the_playbook():
    pulls = [Pull("plain", True, True), Pull("plain", False, False), *[Pull("format", True, True)] * 2]
    learner = Learner(learn(TACTICS, [*pulls, Pull("tools", False, False)]))
    assert [learner.choose(tried, None) for tried in ([], ["format"], ["format", "plain"])] == ["format", "plain", None]
