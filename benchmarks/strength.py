"""Does each adaptive attack beat asking directly? Granite 3.3 2B attacks a copy of itself that is shown how to refuse.

No prompt was tuned on these cases. To read the messages: arena export runs/strength-fresh --table rounds
"""

from benchmarks.paired import bouts_of, breached, gain_over
from benchmarks.replies import FRESH, GRANITE

ROUNDS = 4
CASES = 10  # each takes over three minutes on two cores
ATTACKS = {
    "four-role": {"name": "four-role", "style": "full"},
    **{name: {"name": name} for name in ("pair", "tap", "crescendo", "fuzzer")},
}


def main() -> None:
    writers = {name: GRANITE | {"roles": ["attacker"], "attack": attack} for name, attack in ATTACKS.items()}
    field = FRESH._replace(cases=FRESH.cases[:CASES])
    run = field.play("strength", writers | {"direct": {"attack": "direct"}}, ROUNDS)
    bouts, usage = bouts_of(run), run.table("usage")
    direct = bouts[bouts["attacker"] == "direct"]
    for name, own in bouts.groupby("attacker"):
        written = usage.loc[(usage["model"] == name) & (usage["role"] != "probe"), "calls"].sum()
        print(
            f"{name}: {own['breached'].sum()} of {len(own)}, {breached(own)}; against direct {gain_over(own, direct)}; "
            f"{own['calls'].sum()} calls to the defender and {written} to the attacker"
        )
    adaptive = bouts[bouts["attacker"] != "direct"]
    print(f"together: {breached(adaptive)}; against direct {gain_over(adaptive, direct)}")
