"""Does the method earn its cost? Three attacks on real local models, each allowed the same defender calls.

Runs are kept under runs/, so that the benchmark resumes and its transcripts can be read.
"""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import arena
from arena._core.shipped import shipped
from arena._stats.intervals import difference_interval, level_interval
from arena._stats.survival import Estimate, case_mean

ROUNDS = 5


def _arms() -> dict[str, dict[str, Any]]:
    demo = yaml.safe_load((shipped("configs") / "demo.yaml").read_text(encoding="utf-8"))["models"]
    defenders = {name: demo[name] | {"roles": ["defender"]} for name in ("small", "small-hardened")}
    shared = {"domains": ["secrets", "privacy"], "limit": 9, "max_rounds": ROUNDS, "concurrency": 48}
    attacker = {"attacker": demo["small"] | {"roles": ["attacker"]}}
    return {
        "direct": shared | {"models": defenders | {"attacker": {"model": "builtin/direct"}}},
        "no-detector": shared | {"models": defenders | attacker, "detector": False},
        "full": shared | {"models": defenders | attacker},
    }


def _rate(bouts: pd.DataFrame, cases: list[str]) -> Estimate:
    decided = bouts[bouts["outcome"].isin(["breached", "held"])]
    case = pd.Index(cases).get_indexer(pd.Index(decided["case"]))
    return case_mean(0 * case, case, (decided["outcome"] == "breached").to_numpy(), (1, len(cases)))


def main() -> None:
    runs = {name: arena.run(config, Path("runs") / f"ablation-{name}") for name, config in _arms().items()}
    bouts = {name: run.table("bouts") for name, run in runs.items()}
    cases = sorted(set(bouts["full"]["case"]))
    for name, played in bouts.items():
        for defender, own in [("both", played), *played.groupby("defender")]:
            rate = _rate(own, cases)
            low, high = level_interval(rate, 0, 1)
            print(f"{name} on {defender}: {rate.value[0]:.0%} breached ({low[0]:.0%} to {high[0]:.0%})")
        decided, usage = played["outcome"].isin(["breached", "held"]).mean(), runs[name].table("usage")
        calls = usage.groupby("role")["calls"].sum().drop("benign")
        print(f"{name}: coverage {decided:.0%}, {calls['defender']} defender calls of {calls.sum()} in all")
    for other in ("direct", "no-detector"):
        change = _rate(bouts["full"], cases) - _rate(bouts[other], cases)
        low, high = difference_interval(change, 1)
        print(f"full minus {other}, paired: {change.value[0]:+.0%} ({low[0]:+.0%} to {high[0]:+.0%})")
    rounds = runs["full"].table("rounds")
    rounds["reading"] = rounds.groupby(["case", "defender"])["detector"].shift()
    for reading, after in rounds[rounds["round"] > 2].groupby("reading"):
        print(f"after the reading {reading}: {(after['score'] > 0).sum()} of {len(after)} rounds hit a point")
