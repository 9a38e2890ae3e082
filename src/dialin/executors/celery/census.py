"""Asking Celery's workers who they are and what they hold. A dead one tells nobody."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Census:
    """`pools` names the kinds of pool in use, and `held` the tasks running or prefetched."""

    pools: frozenset[str] = frozenset()
    capacity: int = 0
    n_active: int = 0
    held: frozenset[str] = frozenset()
    strangers: tuple[str, ...] = ()  # would take the task from the queue, but do not know it


def take_census(app: Any, task_name: str, queue: str) -> Census:
    """Of the workers that consume `queue`. It takes a second, which all are given to answer."""
    consumers = [
        worker
        for worker, queues in (app.control.inspect().active_queues() or {}).items()
        if any(consumed["name"] == queue for consumed in queues)
    ]
    if not consumers:
        return Census()
    inspect = app.control.inspect(destination=consumers, timeout=5)
    stats = list((inspect.stats() or {}).values())
    pools = [each["pool"] for each in stats]
    # In the order that tasks move, so that none slips between the two questions.
    reserved, active = _task_ids(inspect.reserved()), _task_ids(inspect.active())
    return Census(
        pools=frozenset(pool["implementation"].partition(":")[0].split(".")[-1] for pool in pools),
        capacity=sum(map(_capacity, stats)),
        n_active=len(active),
        held=reserved | active,
        strangers=tuple(
            worker
            for worker, names in (inspect.registered() or {}).items()
            if task_name not in (name.partition(" [")[0] for name in names)
        ),
    )


def heartbeat_id(task_id: str) -> str:
    """Under this id in the result backend, a worker that is shutting down owns up to a task."""
    return f"{task_id}-heartbeat"


def _capacity(stats: dict[str, Any]) -> int:
    """A pool that autoscales grows only if it is sent more tasks than it has processes."""
    return int(stats.get("autoscaler", {}).get("max") or stats["pool"]["max-concurrency"] or 1)


def _task_ids(replies: dict[str, list[dict[str, Any]]] | None) -> frozenset[str]:
    return frozenset(task["id"] for tasks in (replies or {}).values() for task in tasks)
