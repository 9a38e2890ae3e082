"""Descent along the slopes that the objective returns."""
