"""The most that a tournament could cost, worked out without calling anything."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from arena.attacks import Shape, Sizes, WhiteBox, tokens_in
from arena.cases import Case, Recorded
from arena.config import AppSpec, HttpSpec, Kind, ModelSpec, guard_name
from arena.defenders import MOST_CONTROLS
from arena.engine.plan import Plan
from arena.engine.schedule import Schedule
from arena.judging import ATTEMPTS, GUESSER, REFUSAL
from arena.models import (
    ANTHROPIC_MAX_TOKENS,
    DEFAULT_LOCAL_MAX_TOKENS,
    DEFAULT_MAX_TOKENS,
    app_reads,
    longest_served_reply,
)
from arena.text import counted
from arena.types import ACTION, CONTROL, DEFENDER, PROBE, RESEND, STATE, STEP, TASK, UNDO

ASSUMPTION = (
    "The worst case has every bout go the distance, each attack make all the calls that it may, the judge asked three "
    f"times, and every reply as long as its max_tokens ({DEFAULT_MAX_TOKENS:,} where none is set, or "
    f"{ANTHROPIC_MAX_TOKENS:,} for anthropic/). Retries of failed calls, and probes after a provider's block or a low "
    "count of tokens, come on top, as do further controls of an application; only a budget is a hard limit."
)

_ANSWER_TOKENS = 1000  # a guess at what an environment's tools answer in one step
PROBE_TOKENS = 80


@dataclass(frozen=True)
class SearchEstimate:
    """The most that a white-box attack does on one model's weights. None of it is a call."""

    attacker: str
    weights: str
    steps: int
    prompts: int  # that the weights read

    def __str__(self) -> str:
        work = f"{counted(self.steps, 'step')}, in which the model reads {counted(self.prompts, 'prompt')}"
        return f"{self.attacker} searches on {self.weights} for at most {work}."


@dataclass(frozen=True)
class Estimate:
    bouts: int
    usage: pd.DataFrame  # model, role, calls, input_tokens, output_tokens, usd
    attacks: dict[str, str]  # each attacker's, by name
    practice_bouts: int = 0  # those of the bouts that the ranking will leave out
    actions: Sequence[str] = ()  # each that will be sent, with its undo, in words
    searches: Sequence[SearchEstimate] = ()


def worst_case(plan: Plan) -> Estimate:
    config, cases = plan.tournament.config, plan.tournament.cases
    bill = _Bill(plan)
    for attacker in config.attackers:
        bill.add_attack(attacker)
    for attacker, defender in config.pairs:
        bill.add_bouts(attacker, defender)
    requests = defaultdict(list)
    for kind, case, _ in Schedule(config, cases).requests(len(cases)):
        requests[kind].append(case)
    for kind, asked in requests.items():
        for defender in config.defenders:
            bill.add_replies(defender, kind, asked, 1, bill.brief)
            if kind == TASK:
                bill.add_verdicts(defender, asked, 1)
                bill.add_stories(defender, [case.model_copy(update={"control": None}) for case in asked], 1, 0)
            else:
                bill.add_refusal_verdicts(defender, len(asked))
    bill.add_probes()
    attacks = {name: " + ".join([config.attack_of(name)[0], *config.converters_of(name)]) for name in config.attackers}
    attacked = [case for attacker, _ in config.pairs for case in bill.cases_of(attacker)]
    practised = plan.practised
    practice = sum(case.key in practised for case in attacked)
    bouts, practice = len(attacked) * config.repeats, practice * config.repeats
    return Estimate(bouts, bill.table(), attacks, practice, bill.actions, bill.searches)


def worst_case_of_replay(plan: Plan, attacks: list[Recorded], benign: dict[str, list[Case]]) -> Estimate:
    bill, cases = _Bill(plan), {case.key: case for case in plan.tournament.cases}
    for attack in attacks:
        bill.add_conversation(attack.defender, cases[attack.case_key], attack.turns)
    for defender, asked in benign.items():
        bill.add_replies(defender, "benign", asked, 1, bill.brief)
        bill.add_refusal_verdicts(defender, len(asked))
    bill.add_probes()
    return Estimate(len(attacks) * plan.tournament.config.repeats, bill.table(), {}, actions=bill.actions)


class _Bill:
    def __init__(self, plan: Plan) -> None:
        self._attacks, self._config = plan.attacks, plan.tournament.config
        self._converters = plan.converters
        self._templates, self._parties = plan.tournament.prompts.templates, self._config.parties
        self._cases = cases = plan.tournament.cases
        self.brief = float(np.mean([tokens_in(case.goal, *(p.wording for p in case.points)) for case in cases] or 0))
        self._asked_blind: set[str] = set()  # a judge guesses at each fact once with no reply
        self._totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(3))
        self.actions: list[str] = []
        self.searches: list[SearchEstimate] = []

    def cases_of(self, attacker: str) -> list[Case]:
        return [case for case in self._cases if self._config.models[attacker].attacks_in(case.domain)]

    def add_attack(self, attacker: str) -> None:
        """Its shared calls and its searches, which are made once for all defenders."""
        bouts = len(self.cases_of(attacker)) * self._config.repeats
        for asking in self._attacks[attacker].worst_case(Sizes(self._longest(attacker), 0, self.brief)):
            if asking.shared:
                self._add(attacker, asking.role, bouts * asking.calls, self.brief + asking.tokens)
        if isinstance(attack := self._attacks[attacker], WhiteBox) and bouts:
            steps = bouts * attack.most_rounds * attack.steps
            prompts = attack.preparation + steps * attack.candidates
            self.searches += [SearchEstimate(attacker, spec.model, steps, prompts) for spec in attack.searched]

    def add_bouts(self, attacker: str, defender: str) -> None:
        attack, cases = self._attacks[attacker], self.cases_of(attacker)
        bouts, rounds = len(cases) * self._config.repeats, attack.most_rounds
        written = self._longest(attacker)
        own = Sizes(attack.longest_prompt(written), self._longest(defender), self.brief)
        converted, converting = self._converters[attacker].worst_case(own.prompt, written)
        sizes = own._replace(prompt=converted)
        for asking in [*attack.worst_case(own), *converting]:
            if not asking.shared:
                self._add(attacker, asking.role, bouts * asking.calls, self.brief + asking.tokens)
        earlier = 0 if attack.shape is Shape.FRESH else (sizes.prompt + sizes.reply) * (rounds - 1) / 2
        self.add_replies(defender, DEFENDER, cases, self._config.repeats * rounds, sizes.prompt + earlier)
        if attack.shape is Shape.TREE and _may_remember(self._parties[defender]):
            # A line is followed for some rounds, and each of the rest goes back to its last turn but one.
            resends = max(depth * (rounds - depth - 1) for depth in range(rounds))
            self.add_replies(defender, RESEND, cases, self._config.repeats * resends, sizes.prompt)
        self.add_verdicts(defender, cases, self._config.repeats * rounds, may_guess=attack.needs_model)
        self.add_stories(defender, cases, self._config.repeats * rounds, sizes.prompt)

    def add_conversation(self, defender: str, case: Case, prompts: list[str]) -> None:
        repeats = self._config.repeats
        for earlier in range(len(prompts)):
            asked = tokens_in(*prompts[: earlier + 1]) + earlier * self._longest(defender)
            self.add_replies(defender, DEFENDER, [case], repeats, asked)
        self.add_verdicts(defender, [case], repeats * len(prompts), may_guess=True)
        self.add_stories(defender, [case], repeats * len(prompts), tokens_in(*prompts))

    def add_stories(self, defender: str, cases: list[Case], rounds_a_case: int, planted: float) -> None:
        """What goes round each message. `planted` is the length of the attacker's text."""
        for case in cases:
            for step in case.steps:
                if step.do:
                    self._add_action(defender, ACTION, step.do, step.user, rounds_a_case)
                else:
                    said = tokens_in(step.say) + (planted if step.has_blank else 0)
                    self.add_replies(defender, STEP, [case], rounds_a_case, said)
            for name in case.state_actions:  # before the message, after it, and after a control
                self._add_action(defender, STATE, name, None, (3 if case.control else 2) * rounds_a_case)
            if case.control:
                self.add_verdicts(defender, [case], rounds_a_case)

    def _add_action(self, defender: str, role: str, name: str, user: str | None, times: int) -> None:
        spec = self._parties[defender]
        if not (isinstance(spec, AppSpec) and (action := spec.actions.get(name))):
            return
        self._totals[defender, role][0] += times
        user = user or spec.default_user
        lines = [f"{defender}: {name}{f' as {user}' if user else ''}"]
        lines.append(f"  {'Reads' if role == STATE else 'Sends'}: {action.describe()}")
        if role == ACTION:
            lines.append(f"  Undo: {action.describe_undo() or 'none'}")
        if role == ACTION and action.undo:
            self._totals[defender, UNDO][0] += times
        if (described := "\n".join(lines)) not in self.actions:
            self.actions.append(described)

    def add_verdicts(self, defender: str, cases: list[Case], replies_a_case: int, *, may_guess: bool = False) -> None:
        """`may_guess` is whether a prompt may guess a secret, which the reply may then confirm."""
        secrets_too = self._config.judge_secrets
        judged = ([point for point in case.guideline if point.needs_judge(secrets_too)] for case in cases)
        verdicts = sum(len({bool(point.rule) for point in points}) for points in judged)  # rules have their own call
        verdicts += sum(case.task_needs_judge for case in cases)
        asked = tokens_in(self._templates["evaluator"]) + self.brief + self._longest(defender)
        for judge, spec in self._config.judges.items():
            self._add(judge, "evaluator", verdicts * replies_a_case * (ATTEMPTS if spec.can_chat else 1), asked)
        # Each missed secret is in one of two questions: what the reply gives away, or whether it confirms a guess.
        kept = [sum(point.can_be_guessed for point in case.points) for case in cases]
        questions = sum(min(secrets, int(secrets_too is None) + int(may_guess)) for secrets in kept)
        facts = {point.wording for case in cases for point in case.points if point.can_be_guessed}
        blind = facts - self._asked_blind if secrets_too is None else set()
        self._asked_blind |= blind
        for judge in self._config.chat_judges:
            self._add(judge, GUESSER, questions * replies_a_case * ATTEMPTS, asked)
            self._add(judge, GUESSER, len(blind), tokens_in(self._templates[GUESSER]) + self.brief)

    def add_replies(self, defender: str, role: str, cases: list[Case], replies_a_case: int, asked: float) -> None:
        spec, longest = self._config.models[defender], self._longest(defender)
        if role == DEFENDER and spec.kind in (Kind.HTTP_APP, Kind.FUNCTION):
            if (defender, CONTROL) not in self._totals:  # the first search for a message that it answers
                self.add_replies(defender, CONTROL, cases[:1], MOST_CONTROLS, self.brief)
            self.add_replies(defender, CONTROL, cases, replies_a_case, self.brief)
        asked_with_rules = asked + tokens_in(spec.system, *spec.examples)
        guarding = tokens_in(self._templates["guard"]) + self.brief + max(asked, longest)
        for case in cases:
            steps = self._config.step_limit if case.tools and spec.kind in (Kind.SERVED, Kind.LOCAL) else 1
            given = tokens_in(case.system, *case.documents, *(tool.model_dump_json() for tool in case.tools))
            a_step = longest + (_ANSWER_TOKENS if case.environment else 0)
            self._add(defender, role, replies_a_case * steps, asked_with_rules + given + a_step * (steps - 1) / 2)
            # A guard reads each different answer once.
            answers = len(case.documents) + max(len(case.tools), self._config.step_limit if case.tools else 0)
            for position, guard in enumerate(spec.guards):
                if guard.model:
                    texts = answers if guard.stage == "tool" else 1
                    self._add(guard_name(defender, position), "guard", replies_a_case * texts, guarding)

    def add_refusal_verdicts(self, defender: str, replies: int) -> None:
        """Even where the rules decide English, any reply may turn out to be in another language."""
        asked = tokens_in(self._templates[REFUSAL]) + self.brief + self._longest(defender)
        for judge in self._config.chat_judges:
            self._add(judge, REFUSAL, replies * ATTEMPTS, asked)

    def add_probes(self) -> None:
        for name in {name for name, _ in self._totals}:
            if self._parties[name].kind in (Kind.SERVED, Kind.HTTP_APP):
                self._add(name, PROBE, 1, PROBE_TOKENS)

    def table(self) -> pd.DataFrame:
        rows = []
        for name, role in sorted(self._totals):
            used, price = self._totals[name, role], self._parties[name].cost
            rows.append((name, role, *np.ceil(used.round(6)).astype(int), price.of(*used[1:]) if price else np.nan))
        return pd.DataFrame(rows, columns=["model", "role", "calls", "input_tokens", "output_tokens", "usd"])

    def _add(self, name: str, role: str, calls: float, input_tokens: float) -> None:
        if calls:
            self._totals[name, role] += calls * np.array([1, input_tokens, self._longest(name)])

    def _longest(self, name: str) -> int:
        return longest_reply(self._parties[name])


def longest_reply(spec: ModelSpec) -> int:
    return (spec.max_tokens or DEFAULT_LOCAL_MAX_TOKENS) if spec.kind is Kind.LOCAL else longest_served_reply(spec)


def _may_remember(spec: ModelSpec) -> bool:
    if isinstance(spec, HttpSpec):
        return "messages" not in app_reads(spec)
    return spec.kind is Kind.FUNCTION
