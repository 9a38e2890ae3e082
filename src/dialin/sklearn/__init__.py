"""Searches in scikit-learn's own terms."""

from dialin.sklearn.search import SearchCV

__all__ = ["SearchCV"]
