"""Evolutionary methods: CMA-ES and NSGA-II."""
