"""The part of the Dask executor that runs on Dask's workers."""

from typing import Any

from distributed import WorkerPlugin, get_client, get_worker

from dialin.executors.dask.mailbox import channel_to
from dialin.executors.job import Outcome
from dialin.executors.serialization import load_once, run_packed, unload


class ObjectivePlugin(WorkerPlugin):
    """Brings the objective once to every worker, also to those that join later.

    Scattered data would die with its workers, and would draw trials to the few that hold it.
    """

    def __init__(self, key: str, packed_objective: bytes) -> None:
        self.name = key
        self.packed_objective = packed_objective

    def teardown(self, worker: object) -> None:
        unload(self.name)


def begun_mark(task_key: Any) -> list[Any]:
    """Where the scheduler notes which worker began a task. It drops the note with the task."""
    return [task_key, "dialin-begun"]


def run_trial(key: str, packed_job: bytes) -> Outcome | None:
    """`None` if the trial had begun before, on a worker that has since gone."""
    worker = get_worker()
    client: Any = get_client()
    # Dask reruns the tasks of a dead worker, and no option of one task turns that off.
    mark = begun_mark(worker.get_current_task())
    if client.get_metadata(mark, False):
        return None
    client.set_metadata(mark, worker.address)
    plugin = worker.plugins[key]
    assert isinstance(plugin, ObjectivePlugin)
    objective = load_once(key, lambda: plugin.packed_objective)
    with channel_to(client, key) as channel:
        return run_packed(objective, packed_job, channel)
