"""How trials on Dask reach the driver: a queue for all their reports, and one each for answers."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any

import distributed

from dialin.core.events import Reported
from dialin.executors.reporter import PATIENCE_SECONDS, Channel
from dialin.executors.serialization import new_key

_Queue: Any = distributed.Queue


def open_mailbox(client: Any, key: str, on_report: Channel | None) -> Any:
    """The queue, which is answered from a thread until `None` is put in it."""
    letters = _Queue(key, client)

    def serve() -> None:
        with suppress(Exception), closing(letters):  # the cluster may go first
            while letter := letters.get():
                address, reported, is_question = pickle.loads(letter)
                with closing(_Queue(address, client)) as answers:
                    answers.put(on_report is None or on_report(reported, is_question))

    threading.Thread(target=serve, name="dialin-dask-reports", daemon=True).start()
    return letters


@contextmanager
def channel_to(client: Any, key: str) -> Iterator[Channel]:
    """The queues are opened at the first report, so a trial that makes none pays nothing."""
    with ExitStack() as stack:

        @cache
        def queues() -> list[Any]:
            return [stack.enter_context(closing(_Queue(name, client))) for name in (key, new_key())]

        def ask(reported: Reported, is_question: bool) -> bool:
            letters, answers = queues()
            letters.put(pickle.dumps((answers.name, reported, is_question)))
            return bool(answers.get(timeout=PATIENCE_SECONDS))

        yield ask
