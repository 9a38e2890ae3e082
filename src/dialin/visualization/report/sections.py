"""Which figures a study's page has, and what it says about them."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

import numpy as np

from dialin.analysis.effects_model import NoModelError
from dialin.visualization.charts import effects, results, running
from dialin.visualization.charts.style import MAX_MARKERS, Spec
from dialin.visualization.plot_data import PlotData, Status

Section = dict[str, Any]

_N_EFFECTS, _N_CONTOURS, _N_AXES = 9, 3, 8
_LEAST_SECONDS = 0.05  # a shorter timeline shows only the rounding of the clock


def sections(data: PlotData) -> list[Section]:
    if np.isnan(data.values).all():
        return list(_of_the_run(data))
    found = list(_of_results(data))
    for goal in range(len(data.goals)):
        found += _of_parameters(data, goal)
    return [*found, *_of_the_run(data)]


def _section(title: str, note: str, figures: dict[str, Spec], is_grid: bool = False) -> Section:
    """The keys of `figures` let a live page tell which figure is which."""
    keyed = [{"key": key, **figure} for key, figure in figures.items()]
    return {"key": title, "note": note, "figures": keyed, "isGrid": is_grid}


def _of_results(data: PlotData) -> Iterator[Section]:
    goals, n = range(len(data.goals)), len(data.history.trials)
    sampled = ""
    if n > MAX_MARKERS:
        sampled = f" It shows {MAX_MARKERS:,} of the {n:,} trials: the best and a random sample."
    if len(goals) > 1 and data.history.front:
        fronts = {str(pair): results.pareto_front(data, *pair) for pair in combinations(goals, 2)}
        note = "No trial beats one on the front in every goal." + sampled
        yield _section("Pareto front", note, fronts, len(fronts) > 1)
    histories = {str(goal): results.history(data, goal) for goal in goals}
    yield _section("History", "Each result in turn." + sampled, histories, len(goals) > 1)


def _of_parameters(data: PlotData, goal: int) -> Iterator[Section]:
    suffix = f" for {data.goals[goal]}" if len(data.goals) > 1 else ""
    note, names = "Each dot is a trial.", data.leading(goal, _N_EFFECTS)
    try:
        found = data.importance(goal)
    except NoModelError as error:
        pairs = []
        yield _section(f"Importance{suffix}", str(error), {})
    else:
        pairs = list(islice(effects.pairs(data, goal), _N_CONTOURS))
        about = "Each parameter's share of the effect across the whole space, with a 90% interval."
        if found.is_log:
            about += " It is measured on the result's logarithm."
        if len(data.goals) == 1 and len(data.having(Status.PRUNED)):
            about += " Pruned trials count with an estimate of how they would have ended."
        about += f" {found.caveat}{_of_all(effects.MAX_BARS, len(data.columns))}"
        yield _section(f"Importance{suffix}", about, {"": effects.importance(data, goal)})
        note += (
            " The line and its 90% band are what the model expects if only this parameter moves"
            f" away from the best trial.{_of_all(len(names), len(data.drawable))}"
        )
    panels = {name: effects.effect(data, goal, name) for name in names}
    if panels := {name: panel for name, panel in panels.items() if panel["data"]}:
        yield _section(f"Effects{suffix}", note, panels, True)
    if pairs:
        note = "The model over two parameters, with the others as in the best trial. Dark is good."
        contours = {str(pair): effects.contour(data, goal, *pair) for pair in pairs}
        yield _section(f"Contours{suffix}", note, contours, True)


def _of_all(n_shown: int, n: int) -> str:
    return f" These are the leading {n_shown} of {n:,} parameters." if n > n_shown else ""


def _of_the_run(data: PlotData) -> Iterator[Section]:
    trials, n_ranked = data.history.trials, len(data.ranked(0))
    if n_ranked > 1 and len(data.drawable) > 1:
        figure = results.parallel_coordinates(data, 0, data.leading(0, _N_AXES))
        note = f"Each line is a trial, shaded by its rank in {data.goals[0]}."
        if len(trials) > results.MAX_LINES:
            note += " It shows the best and a random sample."
        yield _section("Parallel coordinates", note, {"": figure})
    if n_curves := sum(bool(trial.n_reports) for trial in trials):
        note = "What each trial reported on its way."
        if n_curves > running.MAX_CURVES:
            note += " It shows the best and a random sample."
        yield _section("Learning curves", note, {"": running.learning_curves(data)})
    numbers, starts, ends = running.spans(data)
    if (ends - starts).sum() >= _LEAST_SECONDS:
        note = "When each trial ran. Gaps are time in which a worker stood idle."
        if len(numbers) > MAX_MARKERS:
            note += f" It shows the latest {MAX_MARKERS:,} trials."
        yield _section("Timeline", note, {"": running.timeline(data)})
