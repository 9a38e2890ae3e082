"""Bayesian optimisation: one method, with a Gaussian process or trees as its surrogate."""
