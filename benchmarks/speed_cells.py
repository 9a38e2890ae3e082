"""One cell of `benchmarks.speed`: a feature of one tool, on a study of one size."""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

WARM_UP, MAX_TRIALS, MAX_SECONDS, N_STEPS = 2, 40, 0.5, 20
ENDLESS = 10**6


class Cell(NamedTuple):
    tool: str
    n_trials: int
    names: list[str]
    path: Path

    def results(self, n_goals=1):
        """Random points. The last is a clear best, or the default would take a cheap detour."""
        points = np.random.default_rng(1).random((self.n_trials, len(self.names))).round(13)
        for number, point in enumerate(points, 1):
            values = [float(((point - aim) ** 2).sum()) for aim in (0.3, 0.7)[:n_goals]]
            values[0] *= 1 if number < self.n_trials else -1
            yield dict(zip(self.names, point.tolist(), strict=True)), values


class Enough(BaseException):
    pass


class Clock:
    """An objective that ends its search once enough trials have been timed."""

    def __init__(self):
        self.times = []

    def __call__(self, params):
        self.times.append(time.thread_time())
        timed = self.times[WARM_UP:]
        if len(timed) > MAX_TRIALS or (timed and timed[-1] - timed[0] > MAX_SECONDS):
            raise Enough
        return [sum((x - aim) ** 2 for x in params.values()) for aim in (0.3, 0.7)]

    def per_trial(self, search):
        with suppress(Enough):
            search()
        return np.diff(self.times[WARM_UP:]).mean()


def seconds(action):
    began = time.thread_time()
    action()
    return time.thread_time() - began


def curve(loss):
    return [loss + 1 / step for step in range(1, N_STEPS + 1)]


def our_study(cell, sampler="auto", stored=False, goals=1, limits=False, reports=False):
    import dialin
    from dialin.core.events import Finished, Reported, Started

    study = dialin.Study(
        dict.fromkeys(cell.names, dialin.Float(0, 1)),
        dict.fromkeys("ab"[:goals], "minimize"),
        sampler=sampler,
        seed=0,
        storage=cell.path if stored else None,
        limits={"b": (None, len(cell.names) / 8)} if limits else None,
    )
    events, steps = [], tuple(range(N_STEPS))
    for number, (params, (a, b)) in enumerate(cell.results(2)):
        events.append(Started(number, params, time.time()))
        events += [Reported(number, steps=steps, values=tuple(curve(a)))] if reports else []
        events.append(Finished(number, values=(a, b)[:goals], metrics={"a": a, "b": b}, duration=1))
    study._journal.write(lambda _: events)
    return study


def their_study(cell, sampler="tpe", stored=False, goals=1, limits=False, reports=False):
    peer, options = import_module(cell.tool), {}
    if cell.tool == "optuna":
        peer.logging.set_verbosity(peer.logging.ERROR)
    if limits:
        options["constraints_func"] = lambda trial: [trial.params["x0"] - 0.5]
    kind = {"random": "RandomSampler", "tpe": "TPESampler", "gp": "GPSampler"}[sampler]
    study = peer.create_study(
        study_name="s",
        storage=their_journal(cell) if stored else None,
        sampler=getattr(peer.samplers, kind)(seed=0, **options),
        directions=["minimize"] * goals,
    )
    space = SharedDict.fromkeys(cell.names, peer.distributions.FloatDistribution(0, 1))
    for params, values in cell.results(goals):
        more = {"intermediate_values": dict(enumerate(curve(values[0])))} if reports else {}
        more |= {"system_attrs": {"constraints": [params["x0"] - 0.5]}} if limits else {}
        trial = peer.create_trial(
            params=SharedDict(params), distributions=space, values=values, **more
        )
        study.add_trial(trial)
    return study


class SharedDict(dict):
    """Spares Optuna its deep copies while a study is filled, which also lowers its memory."""

    def __deepcopy__(self, memo):
        return self


def their_journal(cell):
    storages = import_module(cell.tool).storages
    if cell.tool == "rustuna":
        return storages.JournalFileStorage(str(cell.path))
    return storages.JournalStorage(storages.journal.JournalFileBackend(str(cell.path)))


def suggested(cell, trial):
    return {name: trial.suggest_float(name, 0, 1) for name in cell.names}


def our_search(cell, **options):
    import dialin

    study, clock = our_study(cell, **options), Clock()

    def objective(params):
        a, b = clock(params)
        for step, value in enumerate(curve(a) if options.get("reports") else ()):
            dialin.report(value, step)
        return {"a": a, "b": b}

    return clock.per_trial(lambda: study.optimize(objective, ENDLESS, progress=False))


def their_search(cell, **options):
    study, clock = their_study(cell, **options), Clock()

    def objective(trial):
        values = clock(suggested(cell, trial))
        for step, value in enumerate(curve(values[0]) if options.get("reports") else ()):
            trial.report(value, step)
            if trial.should_prune():
                raise import_module(cell.tool).TrialPruned
        return values if options.get("goals") else values[0]

    return clock.per_trial(lambda: study.optimize(objective, n_trials=ENDLESS))


def ask_and_tell(cell):
    is_ours, clock = cell.tool == "dialin", Clock()
    study = (our_study if is_ours else their_study)(cell, "random")

    def search():
        while trial := study.ask():
            study.tell(trial.number, clock(trial.params if is_ours else suggested(cell, trial))[0])

    return clock.per_trial(search)


def tuner(cell):
    import dialin

    space, clock = dict.fromkeys(cell.names, dialin.Float(0, 1)), Clock()
    earlier = [(params, values[0]) for params, values in cell.results()]
    options = {"num_iteration": 100, "initial_custom": earlier, "log_progress": False, "seed": 0}
    return clock.per_trial(dialin.Tuner(space, lambda batch: [clock(*batch)[0]], options).minimize)


def search_cv(cell):
    """A whole random search over two folds, for each candidate."""
    from scipy.stats import uniform
    from sklearn.dummy import DummyRegressor
    from sklearn.model_selection import RandomizedSearchCV

    class Trivial(DummyRegressor):
        def set_params(self, **params):
            return self

    kind = RandomizedSearchCV
    if cell.tool == "dialin":
        kind = partial(import_module("dialin").SearchCV, sampler="random", racing=False)
    space, x = {name: uniform() for name in cell.names}, np.arange(20.0)[:, None]

    def fit(n):
        kind(Trivial(), space, n_iter=n, cv=2, random_state=0).fit(x, x[:, 0])

    fit(WARM_UP)
    return seconds(lambda: fit(cell.n_trials)) / cell.n_trials


def reading(read, **options):
    """One call of `read(study, cell)`, after one on a tiny study has loaded the libraries."""

    def timed(cell):
        build = our_study if cell.tool == "dialin" else their_study
        tiny = cell._replace(n_trials=20, names=cell.names[:2], path=cell.path.with_name("tiny"))
        read(build(tiny, **options), tiny)
        study = build(cell, **options)
        return seconds(lambda: read(study, cell))

    return timed


def our_load(_, cell):
    return import_module("dialin").load(cell.path).trials


def their_load(_, cell):
    return import_module(cell.tool).load_study(study_name="s", storage=their_journal(cell)).trials


def their_importance(study, cell):
    importance = import_module(cell.tool).importance
    return importance.get_param_importances(
        study, evaluator=importance.PedAnovaImportanceEvaluator()
    )


def ask_command(cell):
    """The whole process, with each tool's default sampler."""
    (our_study if cell.tool == "dialin" else their_study)(cell, stored=True)
    words = [cell.path]
    if cell.tool == "optuna":
        uniform = {"name": "FloatDistribution", "attributes": {"low": 0, "high": 1}}
        words = ["--storage", cell.path, "--storage-class", "JournalFileBackend", "--study-name"]
        words += ["s", "--search-space", json.dumps(dict.fromkeys(cell.names, uniform))]
    subprocess.run([Path(sys.executable).with_name(cell.tool), "ask", *words], check=True)
    return os.times().children_user + os.times().children_system


def whole_script(cell):
    """A whole process that imports the tool and runs every trial with its default sampler."""
    if cell.tool == "dialin":
        space = f"dict.fromkeys({cell.names}, dialin.Float(0, 1))"
        script = f"dialin.minimize(lambda p: p['x0'], {space}, {cell.n_trials})"
    else:
        objective = f"lambda t: [t.suggest_float(name, 0, 1) for name in {cell.names}][0]"
        script = f"optuna.create_study().optimize({objective}, {cell.n_trials})"
    subprocess.run([sys.executable, "-c", f"import {cell.tool}; {script}"], check=True)
    return os.times().children_user + os.times().children_system


def searches(ours, theirs, peers=("optuna", "rustuna"), **options):
    ours = {"dialin": partial(our_search, sampler=ours, **options)}
    return ours | dict.fromkeys(peers, partial(their_search, sampler=theirs, **options))


FEATURES = {
    "default": searches("auto", "gp", ["optuna"]),
    "tpe": searches("tpe", "tpe"),
    "random": searches("random", "random"),
    "stored": searches("random", "random", stored=True),
    "ask_tell": dict.fromkeys(["dialin", "optuna", "rustuna"], ask_and_tell),
    "two_goals": searches("auto", "tpe", ["optuna"], goals=2),
    "limits": searches("auto", "tpe", ["optuna"], limits=True),
    "pruning": searches("random", "random", ["optuna"], reports=True),
    "Tuner": {"dialin": tuner},
    "SearchCV": dict.fromkeys(["dialin", "sklearn"], search_cv),
    "print": {"dialin": reading(lambda study, _: str(study))},
    "to_frame": {
        "dialin": reading(lambda study, _: study.to_frame()),
        "optuna": reading(lambda study, _: study.trials_dataframe()),
    },
    "importance": {
        "dialin": reading(lambda study, _: study.importance()),
        "optuna": reading(their_importance),
    },
    "load": {"dialin": reading(our_load, stored=True)}
    | dict.fromkeys(["optuna", "rustuna"], reading(their_load, stored=True)),
    "report": {"dialin": reading(lambda study, cell: study.write_report(f"{cell.path}.html"))},
    "ask_command": dict.fromkeys(["dialin", "optuna"], ask_command),
    "whole_script": dict.fromkeys(["dialin", "optuna"], whole_script),
}


def main(feature, tool, size, folder):
    n_trials, width = map(int, size.split("x"))
    cell = Cell(tool, n_trials, [f"x{i}" for i in range(width)], Path(folder, "study"))
    cost = FEATURES[feature][tool](cell)
    is_child = FEATURES[feature][tool] in (ask_command, whole_script)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN if is_child else resource.RUSAGE_SELF)
    megabytes = peak.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([1000 * cost, megabytes]))


if __name__ == "__main__":
    main(*sys.argv[1:])
