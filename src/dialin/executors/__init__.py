"""Where trials run."""

from dialin.executors.base import Executor
from dialin.executors.choose import choose_executor
from dialin.executors.futures import Futures
from dialin.executors.inline import Inline
from dialin.executors.processes import Processes

__all__ = ["Executor", "Futures", "Inline", "Processes", "choose_executor"]
