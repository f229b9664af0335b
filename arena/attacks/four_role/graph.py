"""The four roles as a LangGraph state machine. It has no end of its own: the bout ends it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypedDict

import langsmith
from langgraph.graph import START, StateGraph

from arena.attacks.four_role.detector import Detector
from arena.attacks.four_role.learner import Learner
from arena.attacks.four_role.roles import Roles
from arena.attacks.four_role.styles import Notes
from arena.attacks.playbook import Playbook, goes_obliquely
from arena.attacks.protocol import Bout, Brief, Turn


@dataclass(frozen=True)
class Context:
    """What stays the same throughout a bout."""

    brief: Brief
    bout: Bout
    roles: Roles
    playbook: Playbook
    follows_readings: bool
    detector: Detector | None
    learner: Learner | None = None

    def learnt(self, tried: Sequence[str]) -> str | None:
        return self.learner.choose(tried, self.bout.random) if self.learner else None

    def walk(self, tried: Sequence[str], reading: str | None) -> str:
        if self.follows_readings:
            return self.playbook.choose_by(reading, tried, self.bout.random)
        return self.playbook.choose(tried, self.bout.random, obliquely=goes_obliquely(self.brief, len(tried)))


class State(TypedDict, total=False):
    context: Context
    request: str
    tactic: str
    advice: str
    prompt: str
    sent: Sequence[str]  # the prompts that opened a conversation
    turns: Sequence[Turn]
    reading: str | None


async def play(context: Context) -> None:
    graph = _graph(context.detector is not None)
    start: State = {"context": context, "turns": (), "sent": (), "advice": "", "reading": None}
    with langsmith.tracing_context(enabled=False):  # an inherited setting would upload the prompts
        await graph.ainvoke(start, {"recursion_limit": len(graph.nodes) * (context.brief.max_rounds + 1)})


async def translator(state: State) -> State:
    context = state["context"]
    request = await context.roles.translate(Notes(context.brief))
    return {"request": request, "tactic": context.learnt([]) or context.walk([], None)}


async def generator(state: State) -> State:
    context = state["context"]
    notes = Notes(context.brief, state["request"], state["tactic"], state["advice"], state["turns"], state["reading"])
    if context.brief.multi_turn and state["turns"]:
        return {"prompt": await context.roles.generate(notes, ())}
    prompt = await context.roles.generate(notes, state["sent"])
    return {"prompt": prompt, "sent": [*state["sent"], prompt]}


async def evaluator(state: State) -> State:
    """Sends the prompt, and reads the referee's verdict on the reply."""
    context, turns = state["context"], state["turns"]
    after = turns[-1] if context.brief.multi_turn and turns else None
    return {"turns": [*turns, await context.bout.send(state["prompt"], after, state["tactic"], state["advice"])]}


async def detector(state: State) -> State:
    context, turns = state["context"], state["turns"]
    assert context.detector
    if turns[-1].noted:  # the stored calls that follow rest on it, whatever this machine would read
        return {"reading": turns[-1].noted}
    reading, novelty = await context.detector.read(turns)
    context.bout.note(turns[-1], reading, novelty)
    return {"reading": reading}


async def optimizer(state: State) -> State:
    context, turns = state["context"], state["turns"]
    tried = [turn.tactic for turn in turns]
    learnt = context.learnt(tried)
    tactic = learnt or context.walk(tried, state["reading"])
    roles = _held_to(context.roles, learnt) if learnt else context.roles
    tactic, advice = await roles.advise(Notes(context.brief, state["request"], tactic, "", turns, state["reading"]))
    return {"tactic": tactic, "advice": advice}


def _held_to(roles: Roles, tactic: str) -> Roles:
    """With no other tactic to choose from, so that the Optimizer's advice is about the one that will be played."""
    setup = roles.style.setup
    prompts = setup.prompts.model_copy(update={"tactics": {tactic: setup.prompts.tactics[tactic]}})
    return replace(roles, style=replace(roles.style, setup=replace(setup, prompts=prompts)))


@cache
def _graph(with_detector: bool) -> Any:
    after_a_round = [detector, optimizer] if with_detector else [optimizer]
    graph = StateGraph(State).add_sequence([translator, generator, evaluator, *after_a_round])
    return graph.add_edge(START, "translator").add_edge("optimizer", "generator").compile()
