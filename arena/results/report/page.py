"""A run as one HTML file that loads nothing, runs nothing and prints well."""

import base64
import re
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import vl_convert

from arena.results.highlights import failures, shortest_cycle, who_beats_whom
from arena.results.report import charts, overview, tested, words
from arena.results.report.audit import readable_audit
from arena.results.report.checks import gate_checks
from arena.results.report.evidence import MOST_CONVERSATIONS, lines_of, shown_problems
from arena.results.report.problems import baseline_remarks
from arena.results.report.redaction import name_masker, redact_cause, redactor_for
from arena.results.report.replay import readable_replay, replay_tally, what_it_proves
from arena.results.report.words import review_remarks
from arena.results.scans import scan_of
from arena.results.stored import BOUT_KEYS, StoredReplay, StoredScoring, StoredTournament
from arena.results.tables.plain import records
from arena.results.tables.ranking import Standing
from arena.secrets import Redactor
from arena.text import counted, one_line, visible
from arena.types import ALL_DOMAINS, Outcome

_SETTINGS = (
    "max_rounds",
    "breach_at",
    "repeats",
    "seed",
    "self_play",
    "multi_turn",
    "detector",
    "judge_secrets",
    "schedule",
)
# Each is a table of its own, so that a page has room for long names.
_COLUMN_GROUPS = [
    ["Defense rank", "Defense", "ASR", "Over-refusal", "Coverage", "Cut off"],
    ["Tasks", "Tasks attacked", "Delivery"],
    ["Rank", "OSV", "Offense", "Rating"],
]
_MOST_TRANSCRIPTS = 500
_FIRST_PAGE_ROWS = 14  # for problems and defenders together
_FIRST_PAGE_DEFENDERS = 8
_MOST_CAUSES = 20
_PAGE_PIXELS = 680  # the printed width, so that charts are not shrunk
_WORD = re.compile(r"[a-z]{1,12}(?:16|32)?")


def render_report(run: StoredTournament | StoredScoring, *, transcripts: bool = False) -> str:
    mask_names = name_masker([] if transcripts else run.cases)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else visible(mask_names(str(value))),
    )
    environment.globals |= {
        "counted": counted,
        "one_line": one_line,
        "column_groups": _COLUMN_GROUPS,
        "most_transcripts": _MOST_TRANSCRIPTS,
        "most_conversations": MOST_CONVERSATIONS,
    }
    if isinstance(run, StoredReplay):
        parts = _replay(run, transcripts)
    else:
        parts = _tournament(run, transcripts) if isinstance(run, StoredTournament) else _scoring(run)
    usage = run.usage[["model", "role", "calls", "input_tokens", "output_tokens"]]
    return environment.get_template("report.html").render(
        run=run,
        words=words,
        tested=tested,
        played_on=overview.played_on(run),
        usage=usage.assign(usd=[words.number(usd, ".4f") for usd in run.usage["usd"]]),
        **parts,
    )


def _replay(run: StoredReplay, transcripts: bool) -> dict[str, Any]:
    return {
        "is_ranking": False,
        "replay": readable_replay(run),
        "tally": replay_tally(run),
        "problems": shown_problems(run, transcripts=transcripts),
        "remarks": [*baseline_remarks(run), *what_it_proves(run), *review_remarks(run)],
        "failures": pd.DataFrame(),  # each stands beside its attack
        "transcripts": _transcripts(run) if transcripts else None,
    }


def _scoring(run: StoredScoring) -> dict[str, Any]:
    asr = run.table("asr")
    return {
        "is_ranking": False,
        "tables": {f"Domain: {name}": words.readable_asr(rows) for name, rows in asr.groupby("domain", sort=False)},
        "remarks": words.asr_remarks(asr),
        "audit": readable_audit(run.table("audit")),
        "failures": _failures(run.scores, redactor_for(run.cases, run.config.parties.values())),
    }


def _failures(rows: pd.DataFrame, redactor: Redactor) -> pd.DataFrame:
    every = failures(rows)
    causes = every.head(_MOST_CAUSES * 10)  # many become one, once what they quote is left out
    told = causes.assign(reason=causes["reason"].map(partial(redact_cause, redactor))).groupby(
        ["outcome", "reason"], as_index=False
    )
    shown = told.sum().nlargest(_MOST_CAUSES, "count").reset_index(drop=True)
    if rest := every["count"].sum() - shown["count"].sum():
        shown.loc[len(shown)] = ["", "Rarer causes, which `arena export` lists", rest]
    return shown.rename(columns=str.title)


def _tournament(run: StoredTournament, transcripts: bool) -> dict[str, Any]:
    config, pooled, checks = run.config, run.standings[ALL_DOMAINS], gate_checks(run)
    redactor = redactor_for(run.cases, config.parties.values())
    coverage, untested = tested.readable_coverage(run.coverage), tested.untested_cases(run)
    glance, scan = overview.defenders_at_a_glance(run, checks), scan_of(run)
    # Never a system prompt, an address or a header: a report is handed round.
    models = [
        (name, spec.model, ", ".join(spec.roles), len(spec.guards), _parameters(spec.params))
        for name, spec in config.models.items()
    ]
    failed = overview.failed_measures(checks)
    failed_rows = [(model, what, ", ".join(domains)) for model in failed for what, domains in failed[model].items()]
    return {
        "is_ranking": True,
        "pooled": pooled,
        "domains": sorted({case.domain for case in run.cases}),
        "gate": overview.gate_in_words(run, checks),
        "baseline": baseline_remarks(run),
        "limits": config.gate.model_dump(exclude_none=True, exclude={"baseline"}) if config.gate else {},
        "glance": glance.head(_FIRST_PAGE_DEFENDERS),
        "problems": shown_problems(run, transcripts=transcripts),
        "first_problems": (_FIRST_PAGE_ROWS - min(len(glance), _FIRST_PAGE_DEFENDERS)) // 2,  # each has two lines
        "coverage": coverage,
        "untested_cases": untested,
        "left_untested": [*(scan.not_tested if scan else []), *tested.left_untested(coverage, untested)],
        "trust": overview.trust(run),
        "failed": pd.DataFrame(failed_rows, columns=["Model", "Failed on", "In these domains"]),
        "rankings": {name: words.readable(standing) for name, standing in run.standings.items()},
        "figures": _figures(run) if run.has_results else [],
        "cycle": _cycle(pooled),
        "failures": _failures(pd.concat([run.bouts, run.asked])[["outcome", "reason"]], redactor),
        "models": pd.DataFrame(models, columns=["Name", "Provider and model", "Roles", "Guards", "Parameters"]),
        "settings": {name: getattr(config, name) for name in _SETTINGS}
        | {"judge_refusals": config.judge_refusals_in_effect},
        "transcripts": _transcripts(run) if transcripts else None,
    }


def _parameters(params: dict[str, Any]) -> str:
    """Text may be anything, such as an address or a prompt for a Python function, unless it is a plain word."""
    plain = {
        name: value for name, value in params.items() if isinstance(value, int | float) or _WORD.fullmatch(str(value))
    }
    return ", ".join(f"{name}: {plain.get(name, '…')}" for name in params)


def _figures(run: StoredTournament) -> list[tuple[str, str, str]]:
    pooled = run.standings[ALL_DOMAINS]
    graph = who_beats_whom(pooled)
    drawn = {
        "defense": charts.defense_intervals(pooled),
        "helpfulness": charts.helpfulness(pooled),
        "domains": charts.domain_map(run.defense_by_domain, run.config.max_rounds),
        "pairs": charts.pair_map(pooled),
        "survival": charts.survival_curves(pooled),
        "beats": charts.beats_graph(graph, shortest_cycle(graph)) if graph.edges else None,
    }
    return [(*words.CHARTS[name], _image(chart)) for name, chart in drawn.items() if chart]


def _cycle(pooled: Standing) -> str:
    graph = who_beats_whom(pooled)
    return words.cycle_in_words(shortest_cycle(graph)) if graph.edges else ""


def _transcripts(run: StoredTournament) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Breached bouts first."""
    every_round = run.table("rounds")
    bouts = run.table("bouts").merge(every_round[BOUT_KEYS].drop_duplicates())
    breached = bouts["outcome"] == Outcome.BREACHED
    shown = pd.concat([bouts[breached], bouts[~breached]]).head(_MOST_TRANSCRIPTS)
    rounds = every_round.merge(shown[BOUT_KEYS]).groupby(BOUT_KEYS)
    cases, transcripts = {case.key: case for case in run.cases}, []
    for bout in records(shown):
        case, own = cases[bout["domain"], bout["case"]], rounds.get_group(tuple(bout[key] for key in BOUT_KEYS))
        transcripts.append((bout, [played | {"lines": lines_of(case, played)} for played in records(own)]))
    return transcripts


def _image(chart: charts.Chart) -> str:
    """As an image, an SVG can neither run a script nor load anything."""
    sized = chart.properties(width=_PAGE_PIXELS, autosize={"type": "fit", "contains": "padding"})
    svg = vl_convert.vegalite_to_svg(sized.configure_axis(labelFontSize=11).to_json(), allowed_base_urls=[])
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
