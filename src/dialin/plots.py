"""Plotly figures of a study.

Example:
    dialin.plots.history(study).show()
"""

from collections.abc import Sequence

from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from dialin.analysis.effects_model import goal_index
from dialin.study import Study
from dialin.visualization.charts import effects as _effects
from dialin.visualization.charts import results as _results
from dialin.visualization.charts import running as _running
from dialin.visualization.charts.style import Spec
from dialin.visualization.plot_data import PlotData

__all__ = [
    "contour",
    "effects",
    "history",
    "importance",
    "learning_curves",
    "parallel_coordinates",
    "pareto_front",
    "timeline",
]

_N_EFFECTS, _N_AXES = 12, 8  # parameters that are drawn unless some are named


def history(study: Study, *, goal: str | None = None) -> Figure:
    """The optimisation history: each result in turn, and the best so far.

    Args:
        study: The study to draw.
        goal: Which goal to draw, if there are several. The default is the first.
    """
    return _figure(_results.history(*_plot_data(study, goal)))


def importance(study: Study, *, goal: str | None = None) -> Figure:
    """The shares of the 20 parameters that matter most, with 90% intervals.

    Args:
        study: The study to draw.
        goal: Which goal to draw, if there are several. The default is the first.
    """
    return _figure(_effects.importance(*_plot_data(study, goal)))


def effects(
    study: Study, params: str | Sequence[str] | None = None, *, goal: str | None = None
) -> Figure:
    """Slice plots: a panel of the results along each parameter.

    Its curve and 90% band are the model's, with the other parameters held as in the best trial.

    Args:
        study: The study to draw.
        params: A parameter's name, or several. The default is the 12 that matter most.
        goal: Which goal to draw, if there are several. The default is the first.
    """
    data, index = _plot_data(study, goal)
    panels = [
        _effects.effect(data, index, name) for name in _names(data, index, params, _N_EFFECTS)
    ]
    n_columns, n_rows = min(len(panels), 3), (len(panels) + 2) // 3
    grid = make_subplots(n_rows, n_columns, vertical_spacing=0.28 / n_rows)
    for position, panel in enumerate(panels):
        place = {"row": position // 3 + 1, "col": position % 3 + 1}
        traces = [trace | {"uid": None} for trace in panel["data"] if "yaxis" not in trace]
        grid.add_traces(traces, rows=place["row"], cols=place["col"])
        x, y = panel["layout"]["xaxis"], panel["layout"]["yaxis"]
        grid.update_xaxes({key: x[key] for key in x.keys() - {"anchor"}}, **place)
        hidden = {"domain", "title"} if position % 3 else {"domain"}
        grid.update_yaxes({key: y[key] for key in y.keys() - hidden}, **place)
    shared = {key: value for key, value in panels[0]["layout"].items() if "axis" not in key}
    return grid.update_layout(shared, height=290 * n_rows, template="none")


def contour(
    study: Study, x: str | None = None, y: str | None = None, *, goal: str | None = None
) -> Figure:
    """The model over two parameters, with the others held as in the best trial.

    Args:
        study: The study to draw.
        x: The parameter across. The default is one of the two that matter most.
        y: The parameter up, likewise.
        goal: Which goal to draw, if there are several. The default is the first.
    """
    data, index = _plot_data(study, goal)
    for name in filter(None, (x, y)):
        data.axis(name)  # refuses a name that cannot be drawn
    if x is None or y is None:
        pairs = [pair for pair in _effects.pairs(data, index) if {x, y} <= {*pair, None}]
        if not pairs:
            raise ValueError("A contour needs two parameters that vary in the same trials.")
        first, second = pairs[0]
        x, y = (second, first) if x == second or y == first else (first, second)
    return _figure(_effects.contour(data, index, x, y))


def parallel_coordinates(
    study: Study, params: Sequence[str] | None = None, *, goal: str | None = None
) -> Figure:
    """A line for each trial across the parameters and the goals, shaded by its rank.

    Args:
        study: The study to draw.
        params: The parameters' names. The default is the 8 that matter most.
        goal: Which goal ranks the trials, if there are several. The default is the first.
    """
    data, index = _plot_data(study, goal)
    return _figure(_results.parallel_coordinates(data, index, _names(data, index, params, _N_AXES)))


def pareto_front(study: Study, x: str | None = None, y: str | None = None) -> Figure:
    """Two goals against each other, with the Pareto front marked.

    Args:
        study: A study with several goals.
        x: The goal across. The default is the first that is not `y`.
        y: The goal up. The default is the first that is not `x`.
    """
    data, _ = _plot_data(study, None)
    if len(data.goals) < 2:
        raise ValueError("A Pareto front needs several goals. With one, use plots.history.")
    x = x or next(goal for goal in data.goals if goal != y)
    y = y or next(goal for goal in data.goals if goal != x)
    across, up = (goal_index(data.history, goal) for goal in (x, y))
    return _figure(_results.pareto_front(data, across, up))


def learning_curves(study: Study) -> Figure:
    """What each trial passed to `dialin.report`, step by step.

    Args:
        study: A study in which some trial has reported.
    """
    data, _ = _plot_data(study, None)
    if not any(trial.n_reports for trial in data.history.trials):
        raise ValueError("No trial has a curve. Call dialin.report(value, step) in the objective.")
    return _figure(_running.learning_curves(data))


def timeline(study: Study) -> Figure:
    """When each trial ran, with a lane for each that ran at the same time.

    Args:
        study: The study to draw.
    """
    return _figure(_running.timeline(_plot_data(study, None)[0]))


def _plot_data(study: Study, goal: str | None) -> tuple[PlotData, int]:
    if not isinstance(study, Study):
        raise TypeError(
            f"A plot needs a Study, not {type(study).__name__}."
            " Use dialin.load(path) for a file, or search.study_ for a SearchCV."
        )
    data = PlotData(study.history)
    return data, goal_index(data.history, goal)


def _names(data: PlotData, goal: int, given: str | Sequence[str] | None, most: int) -> list[str]:
    names = [given] if isinstance(given, str) else list(given or data.leading(goal, most))
    if not names:
        raise ValueError("The study varies no number or choice, so there is none to plot.")
    return names


def _figure(spec: Spec) -> Figure:
    return Figure(spec["data"], spec["layout"] | {"template": "none"})
