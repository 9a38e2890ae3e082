"""Searches in scikit-learn's own terms."""

from dialin.sklearn.comparison import compare
from dialin.sklearn.search import SearchCV

__all__ = ["SearchCV", "compare"]
