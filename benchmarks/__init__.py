"""Dialin beside its peers. The commands are `run`, `score`, `overhead` and `calibrate`."""
