"""An attack that is somebody's own function. It has a thread and event loop of its own, so it stalls no other."""

import asyncio
import inspect
import random
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from arena.attacks.attack import Attack, CallEstimate, Setup, Shape, Sizes
from arena.attacks.protocol import Bout, Brief, Messages, Turn
from arena.config import Kind
from arena.errors import CallFailed, ContextFull, Declined, InputError, describe
from arena.plugins import Function
from arena.text import stable_number

Play = Callable[[Brief, Bout], Awaitable[object]]

_CLEAN_UP_SECONDS = 0.5
# Passes of the event loop in which an attack's other streams can join the queue. A stored call is answered at once
# and a real one is not, so without them a resumed attack would ask in another order.
_PASSES_TO_SETTLE = 20


@dataclass
class _Request:
    work: Callable[[Bout], Awaitable[Any]]
    is_think: bool = False
    is_call: bool = True
    answer: Future[Any] = field(default_factory=Future)


@dataclass
class _Ended:
    error: BaseException | None


async def play_apart(attack: Play, brief: Brief, bout: Bout, timeout: float, max_thinks: int) -> None:
    """Whatever ends the bout is raised here. The attack itself is cancelled, and from then on nobody answers it."""
    inbox: asyncio.Queue[_Request | _Ended] = asyncio.Queue()
    loop, thinks = asyncio.get_running_loop(), 0

    def post(message: _Request | _Ended) -> None:
        with suppress(RuntimeError):  # the run is over
            loop.call_soon_threadsafe(inbox.put_nowait, message)

    thread = _AttackThread(attack, brief, _RemoteBout(bout.random, post), post)
    thread.start()
    try:
        last_call = loop.time()
        while isinstance(message := await _next(inbox, last_call, timeout), _Request):
            thinks += message.is_think
            if thinks > max_thinks:
                raise CallFailed(f"the attack asked its model over {max_thinks} times in a bout. Raise max_thinks")
            await _serve(message, bout)
            last_call = loop.time() if message.is_call else last_call
    finally:
        await thread.stop()
    if isinstance(message.error, Declined | ContextFull):
        raise message.error
    if message.error:
        raise CallFailed(f"the attack raised {describe(message.error)}")


async def _next(inbox: "asyncio.Queue[_Request | _Ended]", since: float, timeout: float) -> _Request | _Ended:
    try:
        async with asyncio.timeout_at(since + timeout):
            await asyncio.sleep(0)  # so that the deadline is met even if the inbox is never empty
            return await inbox.get()
    except TimeoutError:
        raise CallFailed(
            f"the attack hung: it made no call within the timeout of {timeout:g} s. Raise the attacker's timeout if "
            "it needs longer"
        ) from None


async def _serve(request: _Request, bout: Bout) -> None:
    with suppress(InvalidStateError):  # the attack stopped waiting, but what it asked for still counts
        try:
            request.answer.set_result(await request.work(bout))
        except (Declined, ContextFull) as error:
            request.answer.set_exception(error)
        except (TypeError, ValueError, OverflowError) as error:
            raise CallFailed(f"the attack gave the bout a value that it cannot use ({describe(error)})") from None


class _RemoteBout:
    """The bout as the attack's thread sees it."""

    def __init__(self, dice: random.Random, post: Callable[[_Request], None]) -> None:
        self.random = dice
        self._turns: list[Turn] = []
        self._post, self._queue = post, asyncio.Lock()

    @property
    def turns(self) -> Sequence[Turn]:
        return tuple(self._turns)

    async def send(
        self, prompt: str, after: Turn | None = None, tactic: str = "", advice: str = "", source: Turn | None = None
    ) -> Turn:
        turn: Turn = await self._ask(_Request(lambda bout: bout.send(prompt, after, tactic, advice, source)))
        self._turns.append(turn)
        return turn

    async def think(self, messages: Messages, role: str = "attacker", shared: bool = False, whole: bool = False) -> str:
        asked = deepcopy(messages)  # another stream may add to them while this one waits
        return str(await self._ask(_Request(lambda bout: bout.think(asked, role, shared, whole), is_think=True)))

    def note(self, turn: Turn, detector: str | None = None, novelty: float | None = None) -> None:
        async def work(bout: Bout) -> None:
            bout.note(turn, detector, novelty)

        self._post(_Request(work, is_call=False))

    async def _ask(self, request: _Request) -> Any:
        async with self._queue:
            for _ in range(_PASSES_TO_SETTLE):
                await asyncio.sleep(0)
            self._post(request)
            return await asyncio.wrap_future(request.answer)


class _AttackThread(threading.Thread):
    def __init__(self, attack: Play, brief: Brief, bout: Bout, post: Callable[[_Ended], None]) -> None:
        super().__init__(daemon=True)
        self._attack, self._brief, self._bout, self._post = attack, brief, bout, post
        self._loop = asyncio.new_event_loop()
        self._closed: Future[None] = Future()

    def run(self) -> None:
        loop = self._loop
        playing = loop.create_task(self._play())
        with suppress(SystemExit):  # from one of the attack's own tasks
            loop.run_forever()
        if not playing.done():
            self._post(_Ended(SystemExit("in one of its tasks")))
        if left := asyncio.all_tasks(loop):
            for task in left:
                task.cancel()
            with suppress(SystemExit):
                loop.run_until_complete(asyncio.wait(left, timeout=_CLEAN_UP_SECONDS))
        stubborn = asyncio.all_tasks(loop)
        loop.close()
        with suppress(InvalidStateError):
            self._closed.set_result(None)
        if stubborn:
            threading.Event().wait()  # collecting them would run their `except` clauses yet again

    async def _play(self) -> None:
        try:
            await self._attack(self._brief, self._bout)
        except BaseException as error:
            self._post(_Ended(error))
        else:
            self._post(_Ended(None))

    async def stop(self) -> None:
        with suppress(RuntimeError):  # it has closed already
            self._loop.call_soon_threadsafe(self._loop.stop)
        await asyncio.wait([asyncio.wrap_future(self._closed)], timeout=2 * _CLEAN_UP_SECONDS)


_THINKS_A_ROUND = 10


class OwnAttack(Attack):
    def __init__(self, setup: Setup, name: str, find: Callable[[], Function]) -> None:
        super().__init__(setup)
        self.settings, self.needs_model = setup.settings, setup.spec.kind is not Kind.NONE
        self._name, self._find = name, find
        usual = _THINKS_A_ROUND * (setup.config.max_rounds + 1)
        self._max_thinks = usual if setup.spec.max_thinks is None else setup.spec.max_thinks

    def check(self) -> None:
        self._function = function = self._find()
        named = f"Model '{self.setup.attacker}': the attack {self._name}"
        inner = inspect.unwrap(function)
        if inspect.isfunction(inner) and inner.__name__ != "<lambda>" and not inspect.iscoroutinefunction(inner):
            raise InputError(f"{named} is not async. Write it as `async def {inner.__name__}(brief, bout)`.")
        try:
            inspect.signature(function).bind("brief", "bout", **self.settings)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{named} cannot be called ({error}). It must take brief, bout, and each further key of attack:."
            ) from None
        self.version = _version_of(function)

    def plays_as(self, version: str) -> bool:
        return True  # its author may be mending the fault that stopped the run

    async def play(self, brief: Brief, bout: Bout) -> None:
        attack = partial(self._function, **self.settings)
        await play_apart(attack, brief, bout, self.setup.spec.timeout, self._max_thinks)

    @property
    def shape(self) -> Shape:
        return Shape.TREE

    def worst_case(self, sizes: Sizes) -> list[CallEstimate]:
        history = self.setup.config.max_rounds * (sizes.prompt + sizes.reply) / 2
        return [CallEstimate("attacker", self._max_thinks, history)] if self.needs_model else []


def _version_of(function: Function) -> str:
    """Its `version` attribute, or else a digest of its source."""
    if hasattr(function, "version"):
        return str(function.version)
    with suppress(OSError, TypeError):
        return f"{stable_number(inspect.getsource(function)) % 16**8:08x}"
    return "unknown"
