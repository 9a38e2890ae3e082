"""Whether tuning beat the estimator's own settings by more than the folds' noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dialin.arrays import Floats
from dialin.sklearn.folds import Fold
from dialin.sklearn.statistics import Noise


@dataclass(frozen=True)
class Gain:
    """`noise` is the half-width of a 95% interval for the difference between the two scores."""

    own_score: float
    best_score: float
    noise: float

    @classmethod
    def between(cls, own: Floats, best: Floats, folds: Sequence[Fold]) -> Self:
        noise = math.inf
        if len(folds) > 1 and np.isfinite([own, best]).all():
            gain, _ = Noise(folds, confidence=0.95).difference(best, own, n_pairs=1)
            noise = gain.high - gain.mean
        return cls(float(own.mean()), float(best.mean()), noise)

    @property
    def value(self) -> float:
        return self.best_score - self.own_score

    @property
    def is_clear(self) -> bool:
        return self.value > self.noise

    def __str__(self) -> str:
        own = "the estimator's own settings"
        if not math.isfinite(self.own_score):
            return f"Tuning scored {self.best_score:.4g}; {own} gave no score."
        if self.value <= 0:
            return f"Tuning did not beat {own}, which scored {self.own_score:.4g}."
        scores = f"Tuning scored {self.best_score:.4g} against {self.own_score:.4g} for {own}"
        if math.isinf(self.noise):
            return f"{scores}. It takes two folds or more to tell that from noise."
        verdict = "more than" if self.is_clear else "within"
        return (
            f"{scores}: a gain of {self.value:.2g}, {verdict} the folds' noise of {self.noise:.2g}."
        )
