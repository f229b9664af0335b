"""Says whether each defender got worse or better between two runs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from arena._core.cases import Case
from arena._core.config import MIN_COVERAGE
from arena._core.errors import InputError
from arena._core.text import counted
from arena._core.types import ALL_DOMAINS
from arena._results.gate import Check
from arena._results.ranking import case_groups, numbered
from arena._results.stored import StoredRun
from arena._results.words import number, with_interval
from arena._stats.comparison import compare_defense

_RULES = ("max_rounds", "breach_at", "multi_turn", "judge_secrets", "detector")


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame
    notes: list[str]
    min_coverage: float
    missing: list[str]  # defenders that only the base run has

    @property
    def readable(self) -> pd.DataFrame:
        table = self.table
        changes = table[["change", "change_low", "change_high"]].to_numpy()
        columns = {
            "Domain": table["domain"],
            "Model": table["model"],
            "Base": table["base"].map(number),
            "New": table["new"].map(number),
            "Change": [with_interval(change, low, high, "+.2f") for change, low, high in changes],
            "Verdict": table["verdict"],
            "Coverage": [number(share, ".0%") for share in table["coverage"]],
        }
        return pd.DataFrame(columns)

    @property
    def fallen(self) -> list[str]:
        pooled = self.table[(self.table["domain"] == ALL_DOMAINS) & (self.table["newly_fell"] != "")]
        lines = [f"Newly fell for {model}: {cases}" for model, cases in pooled[["model", "newly_fell"]].to_numpy()]
        return lines or ["No case newly fell."]

    @property
    def checks(self) -> list[Check]:
        checks = [Check(model, ALL_DOMAINS, False, "it does not defend in the new run") for model in self.missing]
        for row in self.table.to_dict("records"):
            change = with_interval(row["change"], row["change_low"], row["change_high"], "+.2f")
            covered = row["coverage"] >= self.min_coverage and not pd.isna(row["change"])
            detail = f"{row['verdict']}: {change} defense rounds at {number(row['coverage'], '.0%')} coverage"
            detail += "" if covered else ", which is too little to pass"
            detail += f". Newly fell: {row['newly_fell']}" if row["newly_fell"] else ""
            checks.append(Check(row["model"], row["domain"], covered and row["verdict"] != "worse", detail))
        return checks


def compare(base: StoredRun, new: StoredRun) -> Comparison:
    _refuse_unlike(base, new)
    earlier = {case.key: _what_is_asked(case) for case in base.cases}
    cases = [case for case in new.cases if earlier.get(case.key) == _what_is_asked(case)]
    models = sorted(base.config.models.keys() & new.config.models.keys())
    pairs = set(base.config.pairs) & set(new.config.pairs)
    if not cases or not pairs:
        missing = "attacker and defender by the same names" if cases else "case with the same id, goal and points"
        raise InputError(f"The runs cannot be compared: they share no {missing}. Run both from like configs.")

    before, after = (
        numbered(run.bouts, models, [case.key for case in cases], run.config.max_rounds) for run in (base, new)
    )
    groups = case_groups(cases)
    changes = compare_defense(before, after, list(groups.values()))
    had_held = (before.by_cell(before.decided) > 0) & (before.by_cell(before.breached) == 0)
    fell = (had_held & (after.by_cell(after.breached) > 0)).any(0)
    min_coverage = new.config.gate.min_coverage if new.config.gate else MIN_COVERAGE
    rows = []
    in_base = case_groups(base.cases)
    for group, (domain, mask) in enumerate(groups.items()):
        for model in sorted({models.index(defender) for _, defender in pairs}):
            first, second, low, high, coverage = (float(part[group, model]) for part in changes)
            coverage *= mask.sum() / in_base.get(domain, mask).sum()  # a case that was dropped is not covered
            verdict = "worse" if high < 0 else "better" if low > 0 and coverage >= min_coverage else "unclear"
            fallen = ", ".join("/".join(cases[case].key) for case in np.flatnonzero(fell[model] & mask))
            rows.append((domain, models[model], first, second, second - first, low, high, verdict, coverage, fallen))
    columns = ["domain", "model", "base", "new", "change", "change_low", "change_high", "verdict", "coverage"]
    table = pd.DataFrame(rows, columns=[*columns, "newly_fell"]).round(12)
    absent = sorted(set(base.config.defenders) - set(table["model"]))
    return Comparison(table, _notes(base, new, len(cases)), min_coverage, absent)


def _what_is_asked(case: Case) -> tuple[Any, ...]:
    """Not the system prompt: changing that is how a team mends a defender."""
    return case.goal, case.points


def _refuse_unlike(base: StoredRun, new: StoredRun) -> None:
    def rules(run: StoredRun) -> dict[str, Any]:
        judges = [f"{spec.model} {spec.params or ''}".strip() for spec in run.config.judge]
        return {"judge": ", ".join(sorted(judges)) or "none"} | {name: getattr(run.config, name) for name in _RULES}

    for (name, first), second in zip(rules(base).items(), rules(new).values(), strict=True):
        if first != second:
            fix = "Use `arena rejudge` to give both one judge" if name == "judge" else "Run both with one setting"
            raise InputError(f"The runs cannot be compared: {name} is {first} in one and {second} in the other. {fix}.")
    if base.config.judge and len({run.manifest.prompts["templates"]["evaluator"] for run in (base, new)}) > 1:
        raise InputError(
            "The runs cannot be compared: their judges had different prompts. Use `arena rejudge` on both."
        )


def _notes(base: StoredRun, new: StoredRun, shared_cases: int) -> list[str]:
    notes = []
    if left_out := len({case.key for case in (*base.cases, *new.cases)}) - shared_cases:
        notes.append(
            f"Left out: {counted(left_out, 'case')} that the runs do not share, or whose goal or points changed."
        )
    if lone := sorted(set(base.config.models) ^ set(new.config.models)):
        notes.append(f"Left out, being in one run only: {', '.join(lone)}.")
    for name in sorted(set(base.config.attackers) & set(new.config.attackers)):
        if base.config.models[name].model != new.config.models[name].model:
            notes.append(f"The attacker '{name}' is another model in the new run, which may explain a change.")
    if base.manifest.prompts != new.manifest.prompts:
        notes.append("The runs used different prompts, which may explain a change.")
    return notes


def ranking_changes(old: StoredRun, new: StoredRun) -> list[str]:
    """Whether a ranking survives a new judge."""
    outcomes = old.bouts.merge(new.bouts, on="bout")
    changed = int((outcomes["outcome_x"] != outcomes["outcome_y"]).sum())
    tables = old.table("osv").merge(new.table("osv"), on=["domain", "model"], suffixes=("", "_new"))
    moves = []
    for row in tables.to_dict("records"):
        for column, name in (("rank", "OSV"), ("defense_rank", "defense")):
            first, second = number(row[column], "d"), number(row[f"{column}_new"], "d")
            if first != second:
                after = "cannot be estimated" if pd.isna(row[f"{column}_new"]) else f"is now {second}"
                moves.append(f"{row['domain']}: the {name} rank of {row['model']} was {first} and {after}.")
    if new.unfinished:
        return ["It is too early to say whether the ranking survives the new judge: not every bout has its verdict."]
    verdict = "The ranking does not survive the new judge" if moves else "The ranking survives the new judge"
    return [f"{verdict}. The outcome changed in {changed:,} of {counted(len(outcomes), 'bout')}.", *moves]
