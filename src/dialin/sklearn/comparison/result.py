"""What `compare` returns."""

import html
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dialin.core.trial import State, Trial
from dialin.errors import check_option
from dialin.sklearn.comparison import charts, wording
from dialin.sklearn.folds import Fold
from dialin.sklearn.statistics import Noise
from dialin.visualization.charts.style import Spec

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MEASURES = ["inner_score", "seconds", "cpu_seconds", "trials", "fits"]
_PAIR = ["first", "second", "difference", "low", "high", "p_value", "is_clear"]


class Comparison:
    """Print it for a table and a verdict. Higher scores are better, as in scikit-learn.

    `table` has a row for each method, from the highest mean down. `differences` has one for each
    pair, and `searches` one for each method and outer fold. `scores` has the outer scores alone,
    with a row for each of `folds`. A method that failed on any fold is left out of the pairs.
    """

    def __init__(
        self,
        trials: Mapping[str, Sequence[Trial | None]],
        folds: list[Fold],
        metric: str,
        confidence: float,
    ) -> None:
        self.folds, self.metric, self.confidence = folds, metric, confidence
        rows = [
            {"method": name, "fold": fold, **_row(trial)}
            for name, by_fold in trials.items()
            for fold, trial in enumerate(by_fold)
        ]
        columns = ["method", "fold", "score", *_MEASURES, "params", "error", "records"]
        self.searches = pd.DataFrame(rows, columns=columns)
        self._records = self.searches.pop("records")
        self.scores = self.searches.pivot(index="fold", columns="method", values="score")
        self.scores = self.scores[list(trials)]
        noise = Noise(folds, confidence)
        means = self.scores.mean(skipna=False).sort_values(ascending=False, kind="stable")
        self.differences = self._pairs(list(means.dropna().index), noise)
        self.table = self._table(list(means.index), noise)

    def _pairs(self, ranked: list[str], noise: Noise) -> pd.DataFrame:
        pairs, rows = list(combinations(ranked, 2)), []
        for pair in pairs:
            first, second = (self.scores[name].to_numpy() for name in pair)
            interval, p_value = noise.difference(first, second, len(pairs))
            rows.append([*pair, *interval, p_value, p_value < 1 - self.confidence])
        return pd.DataFrame(rows, columns=_PAIR).astype({"is_clear": bool})

    def _table(self, ranked: list[str], noise: Noise) -> pd.DataFrame:
        intervals = [noise.interval(self.scores[name].to_numpy()) for name in ranked]
        table = pd.DataFrame(intervals, pd.Index(ranked, name="method"))
        gaps = self.differences[self.differences["first"] == ranked[0]].set_index("second")
        names = {"difference": "behind", "low": "behind_low", "high": "behind_high"}
        gaps = gaps[[*names, "p_value"]].rename(columns=names).astype(float)
        if self.scores[ranked[0]].notna().all():
            gaps.loc[ranked[0]] = [0.0, 0.0, 0.0, np.nan]
        measures = self.searches.groupby("method")[_MEASURES].mean()
        return table.rename(columns={"mean": "score"}).join(gaps).join(measures)

    @property
    def contenders(self) -> list[str]:
        """The methods that no other clearly beats, from the highest mean down."""
        beaten = set(self.differences["second"][self.differences["is_clear"]])
        return [name for name in self.table["score"].dropna().index if name not in beaten]

    @property
    def failures(self) -> list[str]:
        """A sentence for each method that lacks a score on some fold."""
        return wording.failures(self)

    @property
    def verdict(self) -> str:
        """Which methods differ by more than the folds' noise, in words."""
        return " ".join([*wording.findings(self), *self.failures])

    def plot_scores(self) -> "Figure":
        """Each method's outer scores, and their mean with its interval."""
        return _figure(charts.scores(self))

    def plot_differences(self) -> "Figure":
        """Each method less the leader, fold by fold. An interval that spans zero shows no gap."""
        return _figure(charts.differences(self))

    def plot_time(self, *, cpu: bool = False) -> "Figure":
        """The seconds that each search took, on a log scale: by the clock, or of `cpu` time."""
        return _figure(charts.times(self, cpu))

    def plot_convergence(self, by: str = "trials") -> "Figure":
        """The best inner score so far, averaged over the outer folds, by "trials" or "seconds"."""
        check_option("axis", by, ("trials", "seconds"))
        return _figure(charts.convergence(self, self.searches.assign(records=self._records), by))

    def __repr__(self) -> str:
        return wording.page(self)

    def _repr_html_(self) -> str:
        heading, verdict = html.escape(wording.heading(self)), html.escape(self.verdict)
        table = pd.DataFrame(wording.columns(self)).to_html(index=False, border=0)
        return f"<p>{heading}</p>{table}<p>{verdict}</p>"


def _row(trial: Trial | None) -> dict[str, Any]:
    if trial is None or trial.state is not State.COMPLETE:
        error = trial and trial.error
        return {"score": np.nan, "error": error or "Another process has yet to finish it."}
    return {"score": trial.value, **trial.notes}


def _figure(spec: Spec) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(spec["data"], spec["layout"] | {"template": "none"})
