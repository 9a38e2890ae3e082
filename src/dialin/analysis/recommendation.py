"""The settings to use, when the best result observed may owe much to luck."""

import statistics
from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy

from dialin.analysis.posterior import Posterior, posterior_of
from dialin.analysis.text import shown, shown_point
from dialin.arrays import Floats, Ints
from dialin.core.history import History
from dialin.core.trial import Trial
from dialin.space.labels import Labels, point_key
from dialin.space.params import Params
from dialin.surrogates.gp import Z_90

# The winner's curse: the best of many is overrated by about this many standard deviations.
_SELECTION_BIAS = 0.8
_DISTINCT_Z = 1.0  # standard deviations of a difference: odds of five to one


@dataclass(frozen=True)
class Recommendation:
    """The settings to use, and what to expect of them. `Study.recommend` returns one.

    Attributes:
        params: The recommended settings.
        trial: The first trial with these settings.
        labels: The settings as they are stored, with each choice as its label.
        estimate: The mean value to expect of them.
        interval: Holds that mean with 90% probability.
        best_observed: The trial with the best single result.
        is_distinct: Whether the model puts them ahead of `best_observed` by more than chance.
    """

    trial: Trial
    labels: Labels
    estimate: float
    interval: tuple[float, float]
    best_observed: Trial
    is_distinct: bool = False

    @property
    def params(self) -> Params:
        return self.trial.params

    def __str__(self) -> str:
        low, high = (f"{end:.4g}" for end in self.interval)
        observed = self.best_observed
        return (
            f"Recommended: {shown_point(self.labels)} (trial {self.trial.number})\n"
            f"Expect {self.estimate:.4g}, and between {low} and {high} with 90% chance\n"
            f"Best observed: {shown(observed.value)}, in trial {observed.number}"
        )


def recommend(history: History) -> Recommendation:
    """Only settings that were tried are recommended: they are known to run and to meet limits."""
    best, posterior = history.best, posterior_of(history)
    assert best is not None
    if posterior is None or not len(numbers := most_promising(history, 1)):
        return _from_results_alone(history, best)
    number = int(numbers[0])
    mean, deviation = posterior.model.predict(history.points[[number]])
    reach = _SELECTION_BIAS + np.array([0, -Z_90, Z_90])
    estimate, *ends = (posterior.as_losses(mean + reach * deviation) * history.signs[0]).tolist()
    is_distinct = _is_ahead(posterior, history.points[[number, best.number]])
    trial, labels = history.trials[number], history.labels[number]
    return Recommendation(trial, labels, estimate, (min(ends), max(ends)), best, is_distinct)


def most_promising(history: History, n: int) -> Ints:
    """A trial number for each of the `n` different points with the best posterior, best first."""
    posterior = posterior_of(history)
    numbers = posterior.numbers if posterior else np.argsort(history.losses[:, 0], kind="stable")
    firsts: dict[str, int] = {}
    for number in numbers.tolist():
        if number not in history.outside and history.is_eligible(history.trials[number]):
            firsts.setdefault(point_key(history.labels[number]), number)
    # A point that met the limits once, but mostly broke them, was lucky too.
    breaks = Counter(point_key(history.labels[n]) for n in np.flatnonzero(history.excess > 0))
    steady = [first for key, first in firsts.items() if 2 * breaks[key] <= history.visits[key]]
    numbers = np.array(steady or list(firsts.values()), dtype=np.int64)
    if posterior is None:
        return numbers[:n]
    mean, deviation = posterior.model.predict(history.points[numbers])
    return numbers[np.argsort(mean + deviation, kind="stable")[:n]]


def _is_ahead(posterior: Posterior, pair: Floats) -> bool:
    advantage, contrast = np.diff(posterior.model.mean(pair))[0], np.array([1, -1])
    variance = contrast @ posterior.model.covariance(pair) @ contrast
    return bool(advantage > _DISTINCT_Z * np.sqrt(max(variance, 1e-12)))


def _from_results_alone(history: History, best: Trial) -> Recommendation:
    """Too few or too equal results for a model: the best point's own runs must do."""
    labels = history.labels[best.number]
    values = results_at(history, labels)
    mean, reach = statistics.mean(values), np.inf
    if len(values) > 1:
        error = statistics.stdev(values) / np.sqrt(len(values))
        reach = float(scipy.special.stdtrit(len(values) - 1, 0.95) * error)
    elif np.sum(history.losses[:, 0] == history.loss(best)) > 2:
        reach = 0.0
    return Recommendation(best, labels, mean, (mean - reach, mean + reach), best)


def results_at(history: History, labels: Labels) -> list[float]:
    key = point_key(labels)
    return [
        trial.values[0]
        for trial, tried in zip(history.trials, history.labels, strict=True)
        if history.is_eligible(trial) and point_key(tried) == key
    ]
