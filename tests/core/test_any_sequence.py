"""Any sequence of steps, from two handles on one file, leaves each equal to a fresh load."""

import math
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import dialin
from dialin.cli import main

SAMPLERS = ["auto", "gp", "tpe", "forest", "gbrt", "cmaes", "nsga2", "sobol", "random", "grid"]
SPACES = [
    {"x": (0.0, 1.0), "kind": ["a", "b"]},
    {"x": (0.3, 0.6), "kind": ["a", "b"]},
    {"x": (-1.0, 2.0), "kind": ["c", "b", "a"]},
    {"x": (0.0, 1.0), "kind": ["b"], "y": (0.0, 1.0)},
]

handles = st.integers(0, 1)
picks = st.integers(0, 100)
spaces = st.sampled_from(SPACES)
samplers = st.sampled_from(SAMPLERS)
numbers = st.integers(0, 8).map(lambda n: n / 4)
results = st.fixed_dictionaries({"loss": numbers | st.just(math.inf), "size": numbers})


def declared(space):
    return {n: dialin.Float(*v) if isinstance(v, tuple) else v for n, v in space.items()}


def lies_in(params, space):
    return params.keys() == space.keys() and all(
        values[0] <= params[name] <= values[1]
        if isinstance(values, tuple)
        else params[name] in values
        for name, values in space.items()
    )


def objective(params):
    dialin.report(params["x"] + 1)
    if params["kind"] == "c":
        raise ValueError("no such kind")
    return {"loss": abs(params["x"] - 0.4), "size": params["x"]}


class TwoHandles(RuleBasedStateMachine):
    """`self.space` and `self.most` are what the file should hold: its space, and its limit."""

    @initialize(first=samplers, second=samplers, n_results=st.sampled_from([0, 2, 14]))
    def open_twice(self, first, second, n_results):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "run.db"
        self.space, self.most = SPACES[0], None
        self.studies = [self.opened(first), self.opened(second)]
        self.studies[0].optimize(objective, n_results, progress=False)

    def opened(self, sampler, **options):
        space = declared(self.space)
        goal = {"loss": "minimize"}
        return dialin.Study(space, goal, sampler=sampler, seed=0, storage=self.path, **options)

    def trials(self, is_open):
        return [t for t in self.studies[0].trials if (t.state == "running") == is_open]

    def one(self, pick, is_open):
        trials = self.trials(is_open)
        return trials[pick % len(trials)].number

    def point(self, x):
        first = {name: values[0] for name, values in self.space.items()}
        return first | {"x": x}

    @rule(handle=handles, n=st.integers(1, 3))
    def ask(self, handle, n):
        try:
            asked = self.studies[handle].ask_batch(n)
        except dialin.SpaceExhaustedError:  # a grid ends
            assert type(self.studies[handle].sampler).__name__ == "Grid"
        else:
            assert all(lies_in(trial.params, self.space) for trial in asked)

    @precondition(lambda self: self.trials(is_open=True))
    @rule(handle=handles, pick=picks, result=results)
    def tell(self, handle, pick, result):
        told = self.studies[handle].tell(self.one(pick, True), result)
        assert told.metrics == result

    @precondition(lambda self: self.trials(is_open=True))
    @rule(handle=handles, pick=picks, value=numbers)
    def report(self, handle, pick, value):
        self.studies[handle].report(self.one(pick, True), value)

    @precondition(lambda self: self.trials(is_open=True))
    @rule(handle=handles, pick=picks)
    def prune(self, handle, pick):
        assert self.studies[handle].prune(self.one(pick, True)).state == "pruned"

    @precondition(lambda self: self.trials(is_open=True))
    @rule(handle=handles, pick=picks)
    def fail(self, handle, pick):
        assert self.studies[handle].fail(self.one(pick, True), "spoiled").state == "failed"

    @rule(handle=handles, x=numbers, result=results)
    def add(self, handle, x, result):
        self.studies[handle].add(self.point(x), result)

    @rule(handle=handles)
    def enqueue(self, handle):
        self.studies[handle].enqueue({"x": 0.5})

    @precondition(lambda self: self.trials(is_open=False))
    @rule(handle=handles, pick=picks, result=results)
    def correct_a_result(self, handle, pick, result):
        corrected = self.studies[handle].amend(self.one(pick, False), value=result)
        assert (corrected.state, corrected.metrics) == ("complete", result)

    @precondition(lambda self: self.trials(is_open=False))
    @rule(handle=handles, pick=picks, x=numbers)
    def correct_a_point(self, handle, pick, x):
        self.studies[handle].amend(self.one(pick, False), params=self.point(x))

    @precondition(lambda self: self.trials(is_open=False))
    @rule(pick=picks, is_best=st.booleans())
    def withdraw_by_command(self, pick, is_best):
        front = self.studies[0].best_trials
        number = front[0].number if is_best and front else self.one(pick, False)
        with redirect_stdout(StringIO()):
            assert main(["tell", str(self.path), str(number), "--failed", "--amend"]) == 0
        assert self.studies[1].trials[number].state == "failed"

    @rule(handle=handles, retry=st.booleans())
    def search(self, handle, retry):
        try:
            self.studies[handle].optimize(
                objective, more_trials=1, retry_failed=retry, progress=False
            )
        except dialin.SearchFailedError as error:
            assert "no such kind" in str(error)  # noqa: PT017

    @rule(handle=handles, space=spaces, sampler=samplers, most=st.none() | numbers)
    def change_the_space(self, handle, space, sampler, most):
        self.space = space
        limits = {} if most is None else {"limits": {"size": (None, most)}}
        self.most = self.most if most is None else most
        self.studies[handle] = self.opened(sampler, **limits)

    def expected_best(self, trials):
        eligible = [
            trial
            for trial in trials
            if trial.state == "complete" and math.isfinite(trial.value)
            if lies_in(trial.params, self.space)
            if self.most is None or trial.metrics["size"] <= self.most
        ]
        return sorted(eligible, key=lambda trial: trial.value)[:1]

    @invariant()
    def each_equals_a_fresh_load(self):
        fresh = dialin.load(self.path)
        assert fresh.best_trials == self.expected_best(fresh.trials)
        for study in self.studies:
            assert study.trials == fresh.trials
            assert study.best_trials == fresh.best_trials
            assert study.limits == fresh.limits

    @rule(handle=handles)
    def read(self, handle):
        study, fresh = self.studies[handle], dialin.load(self.path)
        study.stop_reason = None
        assert (str(study), repr(study)) == (str(fresh), repr(fresh))
        pd.testing.assert_frame_equal(study.to_frame(), fresh.to_frame())
        if study.best_trials:
            assert str(study.recommend()) == str(fresh.recommend())

    def teardown(self):
        if not hasattr(self, "studies"):
            return
        with self.folder, redirect_stderr(StringIO()):
            for handle in (0, 1):
                self.read(handle)
            self.studies[0].write_report(self.path.with_suffix(".html"))
            assert importance(self.studies[1]) == importance(dialin.load(self.path))
            self.proposes_as_a_fresh_load_would(self.studies[1])
            for sampler in SAMPLERS[:-1]:
                assert lies_in(dialin.load(self.path, sampler=sampler).ask().params, self.space)

    def proposes_as_a_fresh_load_would(self, study):
        if type(study.sampler).__name__ != "Grid":
            copy = self.path.with_name("copy.db")
            copy.write_bytes(self.path.read_bytes())
            assert study.ask().params == dialin.load(copy, sampler=study.sampler).ask().params


def importance(study):
    try:
        return str(study.importance())
    except ValueError as error:  # too few results
        return str(error)


TestTwoHandles = TwoHandles.TestCase
TestTwoHandles.settings = settings(max_examples=20, stateful_step_count=30)
