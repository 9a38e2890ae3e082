"""Surrogate models: arrays in, arrays out. They know a space, and nothing of a study."""
