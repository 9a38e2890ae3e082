"""Where trials run."""

from dialin.executors.base import Executor
from dialin.executors.celery import Celery
from dialin.executors.choose import choose_executor
from dialin.executors.dask import Dask
from dialin.executors.futures import Futures
from dialin.executors.inline import Inline
from dialin.executors.processes import Processes
from dialin.executors.ray import Ray

__all__ = ["Celery", "Dask", "Executor", "Futures", "Inline", "Processes", "Ray", "choose_executor"]
