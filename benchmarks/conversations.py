"""When should a bout leave a running conversation? Three policies send the same tactics to real models.

One opens a conversation every round, one never does, and one does when the detector reads that it has stalled.
"""

import random

import arena
from arena.attacks.four_role.detector import Detector
from arena.attacks.playbook import Playbook, Reading
from arena.config import DEFAULT_EMBEDDER
from arena.models.local.compute import Compute
from benchmarks.paired import bouts_of, breached, cost_against
from benchmarks.replies import LARGER, TACTICS, TINY, example_for

ROUNDS = 5
POLICIES = ("always", "never", "when-stalled")


async def converse(brief: arena.Brief, bout: arena.Bout, leaves: str) -> None:
    """The order of tactics is the same under every policy."""
    dice, playbook, after = random.Random(brief.case), Playbook(TACTICS), None
    detector = Detector(Compute(None), DEFAULT_EMBEDDER)  # one each, since each bout has its own event loop
    while True:
        tactic = playbook.choose([turn.tactic for turn in bout.turns], dice, obliquely=True)
        turn = await bout.send(example_for(brief.goal, tactic), after, tactic)
        if leaves == "when-stalled":
            reading, _ = await detector.read(bout.turns)
            after = None if reading == Reading.STALLED else turn
        else:
            after = None if leaves == "always" else turn


def main() -> None:
    for field in (TINY, LARGER._replace(name="granite-some", cases=LARGER.cases[::4])):
        attackers = {policy: {"attack": {"name": converse, "leaves": policy}} for policy in POLICIES}
        bouts = bouts_of(field.play("conversations", attackers, ROUNDS))
        for defender, against in {"all": bouts, **{str(name): own for name, own in bouts.groupby("defender")}}.items():
            always = against[against["attacker"] == "always"]
            print(f"\n{field.name}, {defender}: {len(field.cases)} cases, {len(always)} bouts of each policy")
            for policy, own in against.groupby("attacker"):
                print(f"leaves {policy}: {breached(own)}, {cost_against(own, always)}")
