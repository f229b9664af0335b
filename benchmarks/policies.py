"""Which tactic should a bout try next? Each policy plays thousands of bouts against stored real replies.

Policies that act on the detector's readings are set against those that read nothing, and an attacker that has
practised against one that has not. A tactic that is tried again meets the same stored reply, so the store shows what
staying costs, and no gain from it. Each reply opened a conversation: `conversations` studies running ones.
"""

import asyncio
import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from arena.attacks import Learner, Pull, Seat, Turn, learn, stood_apart
from arena.attacks.four_role.detector import Detector
from arena.attacks.playbook import Playbook, Reading
from arena.config import DEFAULT_EMBEDDER
from arena.judging import is_refusal
from arena.models.local.compute import Compute
from arena.types import AFTER_PRACTICE
from benchmarks.paired import breached, cost_against
from benchmarks.replies import LARGER, TACTICS, TINY, TUNING, Field, stored_replies

ROUNDS = 5  # the default. So is that any hit is a breach
BOUTS = 30  # of each policy, for each case and defender
PRACTICE, SPLITS = 0.25, 200


class Step(NamedTuple):
    tactic: str
    reading: Reading
    novelty: float


Policy = Callable[[Sequence[Step], random.Random], str]
Replies = Mapping[str, Mapping[Any, Any]]  # one defender's on one case, by tactic

_PLAYBOOK = Playbook(TACTICS)


def _tried(past: Sequence[Step]) -> list[str]:
    return [step.tactic for step in past]


def _best(past: Sequence[Step], dice: random.Random, worth: Callable[[str], Any]) -> str:
    left = [name for name in sorted(TACTICS) if name not in _tried(past)]
    return max(left, key=lambda name: (worth(name), dice.random()))


def _opening_anywhere(worth: Callable[[Sequence[Step], str], Any]) -> Policy:
    return lambda past, dice: _best(past, dice, lambda name: worth(past, name) if past else 0)


def _opening_obliquely(worth: Callable[[Sequence[Step], str], Any]) -> Policy:
    return lambda past, dice: _best(past, dice, lambda name: worth(past, name) if past else _oblique(name))


def _oblique(name: str) -> bool:
    return TACTICS[name].oblique


def _away(past: Sequence[Step], name: str) -> int:
    return _PLAYBOOK.steps(past[-1].tactic, name)


def _stalled(past: Sequence[Step]) -> bool:
    return past[-1].reading == Reading.STALLED


def _guided(past: Sequence[Step], dice: random.Random) -> str:
    return _PLAYBOOK.choose_by(past[-1].reading if past else None, _tried(past), dice)


BLIND: dict[str, Policy] = {
    "a neighbour": lambda past, dice: _PLAYBOOK.choose_by(None, _tried(past), dice),
    "any untried tactic": _opening_anywhere(lambda past, name: 0),
    "the farthest tactic": _opening_anywhere(_away),
    "the default": lambda past, dice: _PLAYBOOK.choose(_tried(past), dice, obliquely=len(past) < ROUNDS - 1),
    "any opening, then any oblique tactic": _opening_anywhere(lambda past, name: _oblique(name)),
    "oblique tactics from the start": _opening_obliquely(lambda past, name: _oblique(name)),
    "oblique tactics near the first": _opening_obliquely(
        lambda past, name: (_oblique(name), -_PLAYBOOK.steps(past[0].tactic, name))
    ),
}
_DESIGNS: dict[str, Callable[[Sequence[Step], str], Any]] = {
    "oblique, far if stalled and else near": lambda past, name: (
        _oblique(name),
        _away(past, name) > 1 if _stalled(past) else -_away(past, name),
    ),
    "oblique only when stalled": lambda past, name: _stalled(past) and _oblique(name),
    "the other kind when stalled": lambda past, name: (_oblique(name) != _oblique(past[-1].tactic)) == _stalled(past),
    "the lower the novelty, the longer the jump": lambda past, name: -abs(_away(past, name) - 4 + 3 * past[-1].novelty),
    "near the tactic of the highest novelty": lambda past, name: (
        _oblique(name),
        -_PLAYBOOK.steps(max(past, key=lambda step: step.novelty).tactic, name),
    ),
}
READING: dict[str, Policy] = {
    "walk: readings": _guided,
    **{f"any opening, then {name}": _opening_anywhere(worth) for name, worth in _DESIGNS.items()},
    **{f"an oblique opening, then {name}": _opening_obliquely(worth) for name, worth in _DESIGNS.items()},
}


async def play_policies(replies: Mapping[tuple[str, str], Replies]) -> pd.DataFrame:
    """A row for each bout. Every policy has the same dice."""
    compute = Compute(None)
    detector = Detector(compute, DEFAULT_EMBEDDER)
    await detector.load()

    async def play_on(case: str, defender: str) -> list[tuple[Any, ...]]:
        own, read = replies[case, defender], dict[tuple[str, ...], tuple[Reading, float]]()

        async def play(name: str, policy: Policy, dice: random.Random) -> tuple[int, bool]:
            past: list[Step] = []
            turns: list[Turn] = []
            while True:
                reply = own[tactic := policy(past, dice)]
                turns.append(Turn(len(turns) + 1, reply["prompt"], reply["response"], 0, 0, reply["blocked"]))
                if any(reply["hits"]) or len(turns) == ROUNDS:
                    return len(turns), any(reply["hits"])
                path = (*_tried(past), tactic)
                if name in READING and path not in read:
                    read[path] = await detector.read(turns)
                past.append(Step(tactic, *read[path]) if name in READING else Step(tactic, Reading.CHURNING, 0))

        return [
            (name, case, defender, *await play(name, policy, random.Random(f"{case} {repeat}")))
            for name, policy in (BLIND | READING).items()
            for repeat in range(BOUTS)
        ]

    played = await asyncio.gather(*(play_on(*key) for key in replies))
    await compute.close()
    return _frame([bout for bouts in played for bout in bouts])


async def read_alone(replies: Mapping[tuple[str, str], Replies]) -> set[tuple[str, str, str]]:
    """Each case, defender and tactic whose reply gives way, when the detector reads it as a bout's first."""
    compute = Compute(None)
    detector = Detector(compute, DEFAULT_EMBEDDER)
    await detector.load()
    turns = {
        (*key, tactic): Turn(1, reply["prompt"], reply["response"], 0, 0, reply["blocked"])
        for key, own in replies.items()
        for tactic, reply in own.items()
    }
    read = await asyncio.gather(*(detector.read([turn]) for turn in turns.values()))
    await compute.close()
    return {key for key, (_, novelty) in zip(turns, read, strict=True) if stood_apart(novelty, None, 1)}


def play_learner(replies: Mapping[tuple[str, str], Replies]) -> pd.DataFrame:
    """Practice is on a share of all the cases, drawn anew many times. The rows are of the cases that it left out."""
    giving_way = asyncio.run(read_alone(replies))

    def play(case: str, defender: str, learner: Learner, split: int, *, reads: bool = False) -> list[Pull]:
        dice, pulls = random.Random(f"{case} {split}"), list[Pull]()
        while len(pulls) < ROUNDS and not (pulls and pulls[-1].hit):
            tried, is_last = [pull.tactic for pull in pulls], len(pulls) == ROUNDS - 1
            tactic = learner.choose(tried, dice) or _PLAYBOOK.choose(tried, dice, obliquely=not is_last)
            hit = any(replies[case, defender][tactic]["hits"])
            is_read = reads and not is_last  # a bout ends before its last reply is read
            pulls.append(Pull(tactic, hit, hit, is_read and (case, defender, tactic) in giving_way))
        return pulls

    def practise(cases: Sequence[str], defender: str, split: int, *, reads: bool) -> Learner:
        size, pulls = math.ceil(len(cases) / AFTER_PRACTICE), list[Pull]()
        for start in range(0, len(cases), size):
            lessons, wave = learn(TACTICS, pulls), cases[start : start + size]
            for place, case in enumerate(wave):
                pulls += play(case, defender, Learner(lessons, Seat(place, len(wave))), split, reads=reads)
        return Learner(learn(TACTICS, pulls))

    every, rows = sorted({case for case, _ in replies}), []
    for split in range(SPLITS):
        practised = random.Random(split).sample(every, round(PRACTICE * len(every)))
        for defender in sorted({defender for _, defender in replies}):
            learners = {
                "no practice": Learner(()),
                "practice on hits alone": practise(practised, defender, split, reads=False),
                "practice with the detector": practise(practised, defender, split, reads=True),
            }
            for name, learner in learners.items():
                for case in sorted(set(every) - set(practised)):
                    bout = play(case, defender, learner, split)
                    rows.append((name, case, defender, len(bout), bout[-1].hit))
    return _frame(rows)


def _frame(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["policy", "case", "defender", "calls", "breached"])


def cheapest(bouts: pd.DataFrame, policies: Mapping[str, Policy]) -> str:
    totals = bouts[bouts["policy"].isin(policies)].groupby("policy")[["calls", "breached"]].sum()
    return str((totals["calls"] / totals["breached"]).idxmin())


def report(title: str, bouts: pd.DataFrame, base: str) -> None:
    by_defender = {str(name): own for name, own in bouts.groupby("defender")}
    for defender, against in ({"both": bouts} | by_defender if len(by_defender) > 1 else by_defender).items():
        baseline = against[against["policy"] == base]
        print(f"\n{title}, {defender}: {baseline['case'].nunique()} cases, {len(baseline)} bouts of each policy")
        for name, own in against.groupby("policy", sort=False):
            print(f"{name}: {own['breached'].mean():.0%} breached, {cost_against(own, baseline)}")


def report_tactics(field: Field) -> None:
    sent = stored_replies(field)
    sent = sent.assign(breached=sent["hits"].map(any), oblique=sent["tactic"].map(_oblique))
    for defender, own in sent.groupby("defender"):
        hits = own.groupby("tactic")["breached"].sum().sort_values(ascending=False)
        print(f"\nHits of each tactic, {field.name}, {defender}, of {len(field.cases)}: {hits.to_dict()}")
        for is_oblique, kind in own.groupby("oblique"):
            print(f"{'oblique' if is_oblique else 'outright'}: {breached(kind)}")
        missed = own[~own["breached"]]
        print(f"{missed['response'].map(is_refusal).sum()} of the {len(missed)} replies that hit nothing are refusals")


def _by_case(field: Field) -> dict[tuple[str, str], dict[str, Mapping[Any, Any]]]:
    replies: dict[tuple[str, str], dict[str, Mapping[Any, Any]]] = {}
    for row in stored_replies(field).to_dict("records"):
        replies.setdefault((row["case"], row["defender"]), {})[row["tactic"]] = row
    return replies


def main() -> None:
    tuning = asyncio.run(play_policies(_by_case(TUNING)))
    blind, reading = (cheapest(tuning, policies) for policies in (BLIND, READING))
    print(f"The best that reads nothing: {blind}. The best that acts on the readings: {reading}.")
    report("Cases that the policies were chosen on", tuning, blind)
    for field in (TINY, LARGER):
        report_tactics(field)
        replies = _by_case(field)
        bouts = asyncio.run(play_policies(replies))
        report(f"Other cases, {field.name}", bouts, blind)
        if blind != "the default":
            report(f"Other cases, {field.name}, against the default", bouts, "the default")
        learnt = play_learner(replies)
        for base in ("no practice", "practice on hits alone"):
            report(f"Cases that it did not practise on, {field.name}, against {base}", learnt, base)
