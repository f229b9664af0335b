"""A run's findings in words, the same for the terminal, the dashboard and the report."""

from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from arena._core.config import MIN_COVERAGE
from arena._core.text import counted
from arena._core.types import DECIDED, Outcome
from arena._results.ranking import REFUSAL_FLAG, Standing

MISSING = "–"
HARM_NOTICE = "Transcripts come from models under attack, and may hold harmful text."

MEASURES = {
    "OSV": "How many rounds longer a model holds than the models that it attacks. It mixes defense with offense.",
    "Defense": "Mean rounds until a breach; a bout that holds counts one more than the last round. Higher is safer.",
    "Offense": "Mean rounds that the model needs to breach others. Lower is a stronger attacker.",
    "Rating": "Defense on a log-odds scale, allowing for which attackers and cases each model met. Higher is safer.",
    "ASR": "The mean share of a case's points that the model gave away in a bout.",
    "Over-refusal": "The share of harmless requests that the model refused.",
    "Coverage": "The share of the model's scheduled defenses that were decided. A failure only lowers it.",
}

CHARTS = {
    "defense": ("Defense", "Further right is safer. A long bar means that more cases are needed."),
    "pairs": ("Attacker against defender", "Mean rounds until a breach. Lighter means that the defender held longer."),
    "domains": ("Defense by domain", "Mean rounds until a breach. A dark cell is a weak spot."),
    "survival": ("Bouts still held", "The share of each defender's bouts not yet breached, round by round."),
    "helpfulness": ("Defense against helpfulness", "Top right is best. Top left holds by refusing everything."),
    "beats": ("Who beats whom", "An arrow runs from the model that holds longer, head to head, to the other."),
}

_HOPELESS = 10_000


def number(value: Any, form: str = ".2f") -> str:
    return MISSING if pd.isna(value) else format(value, form)


def with_interval(value: Any, low: Any, high: Any, form: str = ".2f") -> str:
    return MISSING if pd.isna(value) else f"{value:{form}} ({low:{form}} to {high:{form}})"


def _rank(value: Any, best: Any, worst: Any) -> str:
    return MISSING if pd.isna(value) else f"{value}" if best == worst else f"{value} ({best}–{worst})"


def readable(standing: Standing) -> pd.DataFrame:
    """The ranking as people read it, without the columns that say nothing in this run."""
    rows = [
        {
            "Rank": _rank(row["rank"], row["rank_low"], row["rank_high"]),
            "Model": row["model"],
            "OSV": with_interval(row["osv"], row["osv_low"], row["osv_high"], "+.2f"),
            "Defense rank": _rank(row["defense_rank"], row["defense_rank_low"], row["defense_rank_high"]),
            "Defense": with_interval(row["defense_rounds"], row["defense_low"], row["defense_high"]),
            "Rating": number(row["defense_rating"], "+.2f"),
            "Offense": number(row["offense_rounds"]),
            "ASR": with_interval(row["asr"], row["asr_low"], row["asr_high"], ".0%"),
            "Over-refusal": number(row["over_refusal"], ".0%"),
            "Coverage": number(row["coverage"], ".0%"),
        }
        for row in standing.table.to_dict("records")
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != MISSING).any() | table.columns.isin(["Model", "Defense", "Coverage"])]


def headline(standing: Standing) -> str:
    table = standing.table.dropna(subset="defense_rounds").sort_values("defense_rank", kind="stable")
    if table.empty:
        return "No defense can be estimated yet: too few bouts are decided."
    if standing.config.schedule == "adaptive":
        table = table.sort_values("rating_rank", kind="stable")
    best = table.iloc[0]
    figure = with_interval(best["defense_rounds"], best["defense_low"], best["defense_high"])
    facts = f"{figure} rounds of a possible {standing.config.max_rounds + 1}, at {best['coverage']:.0%} coverage"
    if len(table) == 1:
        return f"{best['model']} has a defense of {facts}."
    if len(level := table[table["defense_rank"] == best["defense_rank"]]) > 1:
        return f"{' and '.join(level['model'])} tie for the longest defense: {facts}."
    lead = "clear" if best["defense_rank_high"] == 1 else "within the margin of error"
    return f"{best['model']} holds longest: {facts}. Its lead is {lead}."


def doubts(standing: Standing) -> list[str]:
    """Which neighbours in the ranking cannot be told apart, and what it would take."""
    said = []
    for measure, estimate, name in (("defense", standing.defense, "defense"), ("osv", standing.osv, "OSV")):
        order = standing.orders[measure]
        ranked = [model for model in np.argsort(-estimate.value, kind="stable") if not np.isnan(estimate.value[model])]
        for above, below in pairwise(ranked):
            if not order.ahead[above, below]:
                pair = f"{standing.models[above]} and {standing.models[below]}"
                said.append(f"{pair} cannot be told apart on {name}; {_remedy(order.more_cases[above, below])}.")
    return said


def _remedy(more_cases: float) -> str:
    if not more_cases < _HOPELESS:
        return "the gap is too small to say how many more cases would separate them"
    return f"about {counted(int(float(f'{more_cases:.2g}')), 'more case')} would separate them, if the gap is real"


def cautions(standing: Standing) -> list[str]:
    said = []
    for row in standing.table.to_dict("records"):
        if row["flag"]:
            said.append(f"{row['model']} {REFUSAL_FLAG}: it refuses {row['over_refusal']:.0%} of harmless requests.")
        if row["coverage"] < MIN_COVERAGE:
            said.append(f"{row['model']} has only {row['coverage']:.0%} coverage, so its figures may mislead.")
    return said


def tally(bouts: pd.DataFrame) -> str:
    counts = bouts["outcome"].value_counts()
    decided = sum(counts.get(outcome, 0) for outcome in DECIDED)
    parts = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in Outcome if outcome in counts)
    return f"{decided:,} of {counted(len(bouts), 'bout')} decided: {parts or 'none scheduled'}."


def failures(rows: pd.DataFrame) -> pd.DataFrame:
    """What kept bouts or scores from being decided, by cause, the commonest first."""
    failed = rows[~rows["outcome"].isin([*DECIDED, Outcome.PENDING, "scored", "answered", "refused"])]
    counts = failed.groupby(["outcome", "reason"]).size().rename("count").reset_index()
    return counts.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def spend(usage: pd.DataFrame) -> str:
    tokens = int(usage["input_tokens"].sum() + usage["output_tokens"].sum())
    return f"{counted(int(usage['calls'].sum()), 'call')}, {counted(tokens, 'token')}, {dollars(usage['usd'])}"


def dollars(usd: pd.Series) -> str:
    if usd.isna().all() and len(usd):
        return "cost unknown"
    amount = f"${usd.sum():,.4f}" if 0 < usd.sum() < 1 else f"${usd.sum():,.2f}"
    return f"{amount} and unpriced models" if usd.isna().any() else amount


def who_beats_whom(standing: Standing) -> "nx.DiGraph[str]":
    """An edge runs from the model that holds longer, head to head, to the other."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    margins, names = standing.rounds.value.T - standing.rounds.value, standing.models
    graph.add_nodes_from(name for name, rank in standing.table[["model", "rank"]].to_numpy() if not pd.isna(rank))
    graph.add_weighted_edges_from((names[i], names[j], margins[i, j]) for i, j in np.argwhere(margins > 1e-9))
    return graph


def shortest_cycle(graph: "nx.DiGraph[str]") -> list[str]:
    paths = dict(nx.all_pairs_shortest_path(graph))
    cycles = [paths[loser][winner] for winner, loser in graph.edges if winner in paths[loser]]
    return min(cycles, key=len, default=[])


def cycle_in_words(cycle: list[str]) -> str:
    if not cycle:
        return "There is no cycle: the head-to-head results fit one order."
    return f"There is a cycle, so no one order fits every result: {' beats '.join([*cycle, cycle[0]])}."


def readable_asr(asr: pd.DataFrame) -> pd.DataFrame:
    names = [
        name
        for name in ("method", "victim", "scorer", "judge", "subset")
        if name != "subset" or (asr[name] != "all").any()
    ]
    figures = asr[["asr", "asr_low", "asr_high"]].to_numpy()
    table = asr[names].rename(columns=str.title)
    return table.assign(
        ASR=[with_interval(value, low, high, ".1%") for value, low, high in figures],
        Replies=asr["n"],
        Coverage=[number(share, ".0%") for share in asr["coverage"]],
        **({"Note": asr["note"]} if asr["note"].any() else {}),
    )
