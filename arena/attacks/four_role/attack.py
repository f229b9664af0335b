"""The four roles' settings, set-up and cost."""

from importlib import import_module
from typing import Literal

from pydantic import field_validator

from arena.attacks.attack import Attack, CallEstimate, Setup, Sizes
from arena.attacks.four_role.detector import Detector
from arena.attacks.four_role.learner import Learner
from arena.attacks.four_role.styles import FullStyle, ShortStyle
from arena.attacks.playbook import Playbook
from arena.attacks.protocol import Bout, Brief
from arena.attacks.writing import TRIES
from arena.config import Kind
from arena.models import Compute, locate, parameter_count
from arena.schema import Schema

STYLES = {"full": FullStyle.templates, "short": ShortStyle.templates}  # and the prompts of each

_CAPABLE_FROM = 3e9  # parameters


class _Settings(Schema):
    style: Literal["full", "short"] | None = None
    walk: Literal["oblique", "readings"] = "oblique"
    practice: float = 0

    @field_validator("practice", mode="before")
    @classmethod
    def _is_a_share(cls, value: object) -> object:
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1:
            raise ValueError("give the share of the cases to practise on, from 0 to under 1, such as 0.25")
        return value


class FourRole(Attack):
    version = "4"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        given = setup.read(_Settings)
        style = given.style or ("short" if _is_small_model(setup) else "full")
        self._style = ShortStyle(setup) if style == "short" else FullStyle(setup)
        self.settings = {"style": style} | given.model_dump(exclude={"style"}, exclude_defaults=True)
        self.templates = self._style.templates
        self.practice = given.practice
        self._playbook = Playbook(setup.prompts.tactics)
        self._follows_readings = given.walk == "readings"
        self._detector: Detector | None = None

    def plays_as(self, version: str) -> bool:
        return version == self.version or self._follows_readings  # that walk has not changed

    async def load(self, compute: Compute) -> None:
        import_module(f"{__package__}.graph")  # now, and not while calls are in flight
        config = self.setup.config
        if config.detector and config.max_rounds > 1:
            self._detector = Detector(compute, locate(config.embedder, self.setup.home.folder))
            await self._detector.load()

    async def play(self, brief: Brief, bout: Bout, learner: Learner | None = None) -> None:
        # LangGraph and AutoGen take seconds to import, and a dry run needs neither.
        from arena.attacks.four_role import graph
        from arena.attacks.four_role.roles import Roles

        roles = Roles(bout, self._style)
        await graph.play(
            graph.Context(brief, bout, roles, self._playbook, self._follows_readings, self._detector, learner)
        )

    def worst_case(self, sizes: Sizes) -> list[CallEstimate]:
        rounds, tokens = self.setup.config.max_rounds, self._style.most_tokens(sizes)
        return [
            CallEstimate("translator", TRIES, tokens["translator"], shared=True),
            CallEstimate("generator", rounds * TRIES, tokens["generator"]),
            CallEstimate("optimizer", rounds - 1, tokens["optimizer"]),
        ]


def _is_small_model(setup: Setup) -> bool:
    if setup.spec.kind is not Kind.LOCAL:
        return False
    size = parameter_count(locate(setup.spec.name, setup.home.folder))
    return size is not None and size < _CAPABLE_FROM
