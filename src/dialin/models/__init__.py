"""Surrogate models, warps and acquisitions: arrays in, arrays out."""
