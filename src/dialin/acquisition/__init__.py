"""Acquisition functions and their optimiser: arrays in, arrays out."""
