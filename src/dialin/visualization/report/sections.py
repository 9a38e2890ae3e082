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


def sections(scene: PlotData) -> list[Section]:
    if np.isnan(scene.values).all():
        return list(_of_the_run(scene))
    found = list(_of_results(scene))
    for goal in range(len(scene.goals)):
        found += _of_parameters(scene, goal)
    return [*found, *_of_the_run(scene)]


def _section(title: str, note: str, figures: dict[str, Spec], is_grid: bool = False) -> Section:
    """The keys of `figures` let a live page tell which figure is which."""
    keyed = [{"key": key, **figure} for key, figure in figures.items()]
    return {"key": title, "note": note, "figures": keyed, "isGrid": is_grid}


def _of_results(scene: PlotData) -> Iterator[Section]:
    goals, n = range(len(scene.goals)), len(scene.history.trials)
    sampled = f" It shows {MAX_MARKERS:,} of the {n:,} trials: the best and a random sample."
    sampled *= n > MAX_MARKERS
    if len(goals) > 1 and scene.history.front:
        fronts = {str(pair): results.pareto_front(scene, *pair) for pair in combinations(goals, 2)}
        note = "No trial beats one on the front in every goal." + sampled
        yield _section("Pareto front", note, fronts, len(fronts) > 1)
    histories = {str(goal): results.history(scene, goal) for goal in goals}
    yield _section("History", "Each result in turn." + sampled, histories, len(goals) > 1)


def _of_parameters(scene: PlotData, goal: int) -> Iterator[Section]:
    suffix = f" for {scene.goals[goal]}" * (len(scene.goals) > 1)
    note, names = "Each dot is a trial.", scene.leading(goal, _N_EFFECTS)
    try:
        found = scene.importance(goal)
    except NoModelError as error:
        pairs = []
        yield _section(f"Importance{suffix}", str(error), {})
    else:
        pairs = list(islice(effects.pairs(scene, goal), _N_CONTOURS))
        about = "Each parameter's share of the effect across the whole space, with a 90% interval."
        about += " It is measured on the result's logarithm." * found.is_log
        if len(scene.goals) == 1 and len(scene.having(Status.PRUNED)):
            about += " Pruned trials count with an estimate of how they would have ended."
        about += f" {found.caveat}{_of_all(effects.MAX_BARS, len(scene.columns))}"
        yield _section(f"Importance{suffix}", about, {"": effects.importance(scene, goal)})
        note += (
            " The line and its 90% band are what the model expects if only this parameter moves"
            f" away from the best trial.{_of_all(len(names), len(scene.drawable))}"
        )
    panels = {name: effects.effect(scene, goal, name) for name in names}
    if panels := {name: panel for name, panel in panels.items() if panel["data"]}:
        yield _section(f"Effects{suffix}", note, panels, True)
    if pairs:
        note = "The model over two parameters, with the others as in the best trial. Dark is good."
        contours = {str(pair): effects.contour(scene, goal, *pair) for pair in pairs}
        yield _section(f"Contours{suffix}", note, contours, True)


def _of_all(n_shown: int, n: int) -> str:
    return f" These are the leading {n_shown} of {n:,} parameters." * (n > n_shown)


def _of_the_run(scene: PlotData) -> Iterator[Section]:
    trials, n_ranked = scene.history.trials, len(scene.ranked(0))
    if n_ranked > 1 and len(scene.drawable) > 1:
        figure = results.parallel_coordinates(scene, 0, scene.leading(0, _N_AXES))
        note = f"Each line is a trial, shaded by its rank in {scene.goals[0]}."
        note += " It shows the best and a random sample." * (len(trials) > results.MAX_LINES)
        yield _section("Parallel coordinates", note, {"": figure})
    if n_curves := sum(bool(trial.n_reports) for trial in trials):
        note = "What each trial reported on its way."
        note += " It shows the best and a random sample." * (n_curves > running.MAX_CURVES)
        yield _section("Learning curves", note, {"": running.learning_curves(scene)})
    numbers, starts, ends = running.spans(scene)
    if (ends - starts).sum() >= _LEAST_SECONDS:
        note = "When each trial ran. Gaps are time in which a worker stood idle."
        note += f" It shows the latest {MAX_MARKERS:,} trials." * (len(numbers) > MAX_MARKERS)
        yield _section("Timeline", note, {"": running.timeline(scene)})
