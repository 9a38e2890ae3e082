"""How trials on Ray reach the driver: through an actor that holds each question until answered."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from dialin.core.events import Reported
from dialin.executors.reporter import PATIENCE_SECONDS, Channel

_MAX_WAITING = 100_000  # one call for each running trial, and the driver's
_CLOSE_SECONDS = 0.5  # of the second that `Executor.close` may take


class Mailbox:
    def __init__(self) -> None:
        self._letters: asyncio.Queue[tuple[int, Reported, bool]] = asyncio.Queue()
        self._answers: dict[int, asyncio.Future[bool]] = {}
        self._tickets = count()

    async def ask(self, reported: Reported, is_question: bool) -> bool:
        ticket = next(self._tickets)
        answer = self._answers[ticket] = asyncio.get_running_loop().create_future()
        self._letters.put_nowait((ticket, reported, is_question))
        return bool(await answer)

    async def answer_and_take(
        self, ticket: int | None, goes_on: bool
    ) -> tuple[int, Reported, bool]:
        if ticket is not None:
            self._answers.pop(ticket).set_result(goes_on)
        return await self._letters.get()


@contextmanager
def answered_mailbox(ray: Any, on_report: Channel | None) -> Iterator[Any]:
    # On the driver's node, which the search cannot outlive anyway.
    here = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
        ray.get_runtime_context().get_node_id(), soft=True
    )
    options = {"num_cpus": 0, "max_concurrency": _MAX_WAITING, "scheduling_strategy": here}
    mailbox, closed = ray.remote(**options)(Mailbox).remote(), threading.Event()

    def serve() -> None:
        ticket, goes_on = None, True
        with suppress(ray.exceptions.RayError):
            while not closed.is_set():
                ticket, *letter = ray.get(mailbox.answer_and_take.remote(ticket, goes_on))
                goes_on = on_report is None or on_report(*letter)

    thread = threading.Thread(target=serve, name="dialin-ray-reports", daemon=True)
    thread.start()
    try:
        yield mailbox
    finally:
        closed.set()
        if ray.is_initialized():
            ray.kill(mailbox)
        thread.join(_CLOSE_SECONDS)  # a call after `ray.shutdown()` would start a new cluster


def channel_to(ray: Any, mailbox: Any) -> Channel:
    def ask(reported: Reported, is_question: bool) -> bool:
        return bool(ray.get(mailbox.ask.remote(reported, is_question), timeout=PATIENCE_SECONDS))

    return ask
