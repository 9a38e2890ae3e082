"""A search and its results."""

from dialin.study.search import Study, load

__all__ = ["Study", "load"]
