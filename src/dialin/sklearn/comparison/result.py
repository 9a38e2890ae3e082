"""What `compare` returns."""

import html
from typing import TYPE_CHECKING

import pandas as pd

from dialin.errors import check_option
from dialin.sklearn.comparison import charts, wording
from dialin.sklearn.comparison.tables import Tables
from dialin.visualization.charts.style import Spec

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Comparison:
    """Print it for a table and a verdict. Higher scores are better, as in scikit-learn.

    `table` has a row for each method, from the highest mean down. `differences` has one for each
    pair, and `searches` one for each method and outer fold. `scores` has the outer scores alone,
    with a row for each of `folds`. A method that failed on any fold is left out of the pairs.
    """

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.table, self.differences = tables.table, tables.differences
        self.searches, self.scores = tables.searches, tables.scores
        self.folds, self.metric, self.confidence = tables.folds, tables.metric, tables.confidence

    @property
    def contenders(self) -> list[str]:
        """The methods that no other clearly beats, from the highest mean down."""
        return self._tables.contenders

    @property
    def failures(self) -> list[str]:
        """A sentence for each method that lacks a score on some fold."""
        return wording.failures(self._tables)

    @property
    def verdict(self) -> str:
        """Which methods differ by more than the folds' noise, in words."""
        return wording.verdict(self._tables)

    def plot_scores(self) -> "Figure":
        """Each method's outer scores, and their mean with its interval."""
        return _figure(charts.scores(self._tables))

    def plot_differences(self) -> "Figure":
        """Each method less the leader, fold by fold. An interval that spans zero shows no gap."""
        return _figure(charts.differences(self._tables))

    def plot_time(self, *, cpu: bool = False) -> "Figure":
        """The seconds that each search took, on a log scale.

        Args:
            cpu: Show CPU time in place of the clock's.
        """
        return _figure(charts.times(self._tables, cpu))

    def plot_convergence(self, by: str = "trials") -> "Figure":
        """The best inner score so far, averaged over the outer folds.

        Args:
            by: The horizontal axis: "trials" or "seconds".
        """
        check_option("axis", by, ("trials", "seconds"))
        return _figure(charts.convergence(self._tables, by))

    def __repr__(self) -> str:
        return wording.page(self._tables)

    def _repr_html_(self) -> str:
        heading, verdict = html.escape(wording.heading(self._tables)), html.escape(self.verdict)
        table = pd.DataFrame(wording.columns(self._tables)).to_html(index=False, border=0)
        return f"<p>{heading}</p>{table}<p>{verdict}</p>"


def _figure(spec: Spec) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(spec["data"], spec["layout"] | {"template": "none"})
