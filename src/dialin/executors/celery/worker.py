"""The part of the Celery executor that runs in a worker's main process."""

import threading
import time
from contextlib import suppress
from typing import Any

from celery import bootsteps
from celery.app.task import Context
from celery.worker import state

from dialin.executors.celery.census import heartbeat_id

_BEAT_SECONDS = 0.5


class TrialWorker(bootsteps.StartStopStep):  # type: ignore[misc]
    """Fits a worker for tasks that run for hours, and whose results are dear."""

    def __init__(self, worker: Any, **options: Any) -> None:
        app = worker.app
        # A trial that a busy worker reserves is kept from the idle ones, and once it has waited
        # for the visibility timeout, Redis hands it out a second time.
        with app.connection_for_read() as connection:
            if connection.transport.driver_type == "redis":  # Celery offers it for no other
                app.conf.worker_disable_prefetch = True
        # Or a result that comes while the backend restarts is dropped. This thread's backend
        # has read its settings already, and forked processes inherit it.
        app.conf.result_backend_always_retry = app.backend.always_retry = True

    def close(self, worker: Any) -> None:
        """In a warm shutdown a worker finishes its tasks, but no longer answers a census."""
        threading.Thread(target=_beat, args=[worker.app], daemon=True).start()


def _beat(app: Any) -> None:
    while True:
        with suppress(Exception):  # the next beat may get through
            for request in list(state.active_requests):
                if hasattr(request.task, "dialin_objective"):
                    beat_id = heartbeat_id(request.id)
                    to_driver = Context(reply_to=request.reply_to)  # for the rpc:// backend
                    app.backend.store_result(beat_id, time.time(), "STARTED", request=to_driver)
        time.sleep(_BEAT_SECONDS)
