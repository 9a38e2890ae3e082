"""Mango's interface, on Dialin's engine."""

from dialin.tuner import scheduler
from dialin.tuner.config import TunerConfig
from dialin.tuner.meta import MetaTuner
from dialin.tuner.single import Tuner

__all__ = ["MetaTuner", "Tuner", "TunerConfig", "scheduler"]
