"""Mango's `MetaTuner`: several objectives as alternative spaces of one study."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, groupby
from typing import Any

from dialin.errors import SpaceError, check_count, suggests_keywords
from dialin.samplers import GP
from dialin.space.params import Params
from dialin.study import Study
from dialin.tuner.batches import BatchObjective, check_batch_objective, values_of
from dialin.tuner.search import Iterations, Results, as_space, results_of, run_iterations

FID = "objective_fid"


class MetaTuner:
    """Maximises over several objectives, each with its own space, to find the best of them.

    In `study`, the parameter "objective_fid" is the position of a trial's objective.

    Args:
        param_dict_list: A search space for each objective.
        objective_list: The objectives. Each takes a list of dicts, as for `Tuner`.
        n_iter: The trials after the opening ones. They go wherever they promise most.
        n_init: The points that each objective runs first.
        log_progress: Whether to show progress on standard error.
        seed: Repeats a search.
        storage: The path of a file that keeps the study, and resumes it.
        name: Tells the studies in one file apart.
    """

    @suggests_keywords
    def __init__(
        self,
        param_dict_list: Iterable[Mapping[str, Any]],
        objective_list: Iterable[BatchObjective],
        *,
        n_iter: int = 20,
        n_init: int = 2,
        log_progress: bool = True,
        seed: int | None = None,
        storage: str | os.PathLike[str] | None = None,
        name: str | None = None,
    ) -> None:
        self.param_dict_list = list(map(as_space, param_dict_list))
        self.objective_list = list(objective_list)
        if len(self.param_dict_list) != len(self.objective_list):
            raise ValueError(
                f"Each space needs its own objective, but there are {len(self.param_dict_list)} in"
                f" param_dict_list and {len(self.objective_list)} in objective_list."
            )
        if any(FID in space for space in self.param_dict_list):
            raise SpaceError(f"MetaTuner keeps the name {FID!r} for itself. Rename that parameter.")
        for objective in self.objective_list:
            check_batch_objective(objective)
        # Scripts set these on the object, so they have Mango's names.
        self.num_of_iterations, self.initial_random = n_iter, n_init
        self.log_progress, self.surrogate = log_progress, None
        self.seed, self.storage, self.name = seed, storage, name
        self.results: Results = {}
        self.objectives_evaluated: list[int] = []
        self.objective_values_list: list[float] = []
        self.study: Study | None = None

    def run(self) -> Results:
        """Search, and return the results as a dict."""
        n_init, n_objectives = self.initial_random, len(self.objective_list)
        check_count("n_iter", self.num_of_iterations, least=0, required=True)
        check_count("n_init", n_init, required=True)
        self.study = study = Study(
            [{FID: fid, **space} for fid, space in enumerate(self.param_dict_list)],
            "maximize",
            sampler=GP(surrogate=self.surrogate),
            seed=self.seed,
            storage=self.storage,
            name=self.name,
        )
        history = study.history
        queued = (entry.params for entry in history.queue.values())
        n_held = Counter(labels.get(FID) for labels in chain(history.labels, queued))
        for fid in range(n_objectives):
            for _ in range(n_init - n_held[fid]):
                study.enqueue({FID: fid})
        iterations = Iterations(n_objectives * n_init, n_init, self.num_of_iterations, 1)
        run_iterations(study, self._evaluate, iterations, self.log_progress)
        self.results = _with_fids(results_of(study.history, iterations))
        self.objectives_evaluated = self.results[FID][len(self.results["random_params"]) :]
        self.objective_values_list = self.results["objective_values"][:]
        return self.results

    def _evaluate(self, batch: list[Params]) -> list[Any]:
        values = []
        for fid, points in groupby(batch, key=lambda params: params.pop(FID)):
            values += values_of(self.objective_list[fid], list(points))
        return values


def _with_fids(results: Results) -> Results:
    """Lists in place of arrays, and the objectives' positions beside the params."""
    keys = ("random_params", "random_params_objective", "params_tried", "objective_values")
    lists = {key: results[key].tolist() for key in keys}
    return {
        **lists,
        "random_objective_fid": [params.pop(FID) for params in lists["random_params"]],
        FID: [params.pop(FID) for params in lists["params_tried"]],
        "best_objective_fid": results["best_params"].pop(FID),
        "best_objective": results["best_objective"],
        "best_params": results["best_params"],
    }
