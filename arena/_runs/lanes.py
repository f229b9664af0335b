"""Runs many pieces of work at once, evenly over their lanes, so that a half-finished run is still balanced."""

import asyncio
import math
from collections.abc import Coroutine, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from arena._core.errors import Halt
from arena._models.ledger import Ledger
from arena._models.slots import Slots

Work = Coroutine[Any, Any, object]

_WORK_A_SLOT = 1.25  # a little more than can call at once, so that a freed slot never waits
_IDLE_SECONDS = 0.1


@dataclass(eq=False)
class _Lane:
    works: Iterator[Work]
    started: int = 0
    active: int = 0


async def run_lanes(queues: Iterable[Iterator[Work]], slots: Slots, ledger: Ledger) -> None:
    """The lane furthest behind goes first. When slow lanes leave slots idle, the others may run ahead."""
    lanes = [_Lane(works) for works in queues]
    running: dict[asyncio.Task[object], _Lane] = {}
    finished: asyncio.Queue[asyncio.Task[object]] = asyncio.Queue()
    width, spare = math.ceil(slots.total * _WORK_A_SLOT), 0
    try:
        while True:
            target = max(width, len(running) + spare)
            while len(running) < target and not ledger.halt and (lane := _next_lane(lanes, width)):
                if (work := next(lane.works, None)) is None:
                    lanes.remove(lane)
                    continue
                lane.started, lane.active = lane.started + 1, lane.active + 1
                running[task := asyncio.create_task(work)] = lane
                task.add_done_callback(finished.put_nowait)
            if not running:
                return
            try:
                async with asyncio.timeout(_IDLE_SECONDS):
                    task = await finished.get()
            except TimeoutError:
                spare = slots.total - slots.busy if slots.is_waiting else 0
                continue
            running.pop(task).active -= 1
            spare = 0
            try:
                task.result()
            except Halt as halt:
                ledger.stop(halt)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _next_lane(lanes: list[_Lane], width: int) -> _Lane | None:
    most = math.ceil(2 * width / max(1, len(lanes)))
    return min((lane for lane in lanes if lane.active < most), key=lambda lane: lane.started, default=None)
