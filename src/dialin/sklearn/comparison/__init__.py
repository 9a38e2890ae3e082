"""Nested cross-validation of search methods."""

from dialin.sklearn.comparison.running import compare

__all__ = ["compare"]
