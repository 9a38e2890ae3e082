"""The schedulers at the path that Mango's scripts import them from."""

from dialin.tuner.scheduler import celery, custom, parallel, serial

__all__ = ["celery", "custom", "parallel", "serial"]
