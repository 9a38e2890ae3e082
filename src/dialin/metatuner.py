"""`MetaTuner` at the path that Mango's scripts import it from."""

from dialin.tuner import MetaTuner

__all__ = ["MetaTuner"]
