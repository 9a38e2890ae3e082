"""Plotly figures of a study. With several goals, `goal` picks one; the first is the default."""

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


def history(study: Study, *, goal: str | None = None) -> Figure:
    """Each result in turn, and the best so far."""
    return _figure(_results.history(*_scene(study, goal)))


def importance(study: Study, *, goal: str | None = None) -> Figure:
    """The shares of the 20 parameters that matter most, with 90% intervals."""
    return _figure(_effects.importance(*_scene(study, goal)))


def effects(
    study: Study, params: str | Sequence[str] | None = None, *, goal: str | None = None
) -> Figure:
    """A panel for each of `params`, or for the 12 that matter most.

    Its curve and 90% band are the model's, with the other parameters held as in the best trial.
    """
    scene, index = _scene(study, goal)
    panels = [_effects.effect(scene, index, name) for name in _names(scene, index, params, 12)]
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
    """The model over two parameters, by default those that matter most."""
    scene, index = _scene(study, goal)
    for name in filter(None, (x, y)):
        scene.axis(name)  # refuses a name that cannot be drawn
    if x is None or y is None:
        pairs = [pair for pair in _effects.pairs(scene, index) if {x, y} <= {*pair, None}]
        if not pairs:
            raise ValueError("A contour needs two parameters that vary in the same trials.")
        first, second = pairs[0]
        x, y = (second, first) if x == second or y == first else (first, second)
    return _figure(_effects.contour(scene, index, x, y))


def parallel_coordinates(
    study: Study, params: Sequence[str] | None = None, *, goal: str | None = None
) -> Figure:
    """A line for each trial across `params`, or the 8 that matter most, shaded by its rank."""
    scene, index = _scene(study, goal)
    return _figure(_results.parallel_coordinates(scene, index, _names(scene, index, params, 8)))


def pareto_front(study: Study, x: str | None = None, y: str | None = None) -> Figure:
    """Two goals against each other, by default the first two."""
    scene, _ = _scene(study, None)
    if len(scene.goals) < 2:
        raise ValueError("A Pareto front needs several goals. With one, use plots.history.")
    x = x or next(goal for goal in scene.goals if goal != y)
    y = y or next(goal for goal in scene.goals if goal != x)
    across, up = (goal_index(scene.history, goal) for goal in (x, y))
    return _figure(_results.pareto_front(scene, across, up))


def learning_curves(study: Study) -> Figure:
    """What each trial passed to `dialin.report`."""
    scene, _ = _scene(study, None)
    if not any(trial.n_reports for trial in scene.history.trials):
        raise ValueError("No trial has a curve. Call dialin.report(value, step) in the objective.")
    return _figure(_running.learning_curves(scene))


def timeline(study: Study) -> Figure:
    """When each trial ran, with a lane for each that ran at the same time."""
    return _figure(_running.timeline(_scene(study, None)[0]))


def _scene(study: Study, goal: str | None) -> tuple[PlotData, int]:
    if not isinstance(study, Study):
        raise TypeError(
            f"A plot needs a Study, not {type(study).__name__}."
            " Use dialin.load(path) for a file, or search.study_ for a SearchCV."
        )
    scene = PlotData(study.history)
    return scene, goal_index(scene.history, goal)


def _names(scene: PlotData, goal: int, given: str | Sequence[str] | None, most: int) -> list[str]:
    names = [given] if isinstance(given, str) else list(given or scene.leading(goal, most))
    if not names:
        raise ValueError("The study varies no number or choice, so there is none to plot.")
    return names


def _figure(spec: Spec) -> Figure:
    return Figure(spec["data"], spec["layout"] | {"template": "none"})
