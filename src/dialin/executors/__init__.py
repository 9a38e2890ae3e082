"""Where trials run."""

from dialin.executors.base import Executor
from dialin.executors.celery.executor import Celery
from dialin.executors.choose import choose_executor
from dialin.executors.dask.executor import Dask
from dialin.executors.futures import Futures
from dialin.executors.inline import Inline
from dialin.executors.process.executor import Processes
from dialin.executors.ray.executor import Ray

__all__ = ["Celery", "Dask", "Executor", "Futures", "Inline", "Processes", "Ray", "choose_executor"]
