"""When trials start and are recorded, whatever the order in which their jobs end."""

from dataclasses import replace

import numpy as np
import pytest

import dialin
from dialin.engine.open_trials import OpenTrials
from dialin.engine.schedule import Batched, Ordered, Schedule, Split, lookahead
from dialin.executors import Executor
from dialin.executors.job import Job, run_job

SPACE = {"x": dialin.Float(0, 1), "y": dialin.Float(0, 1)}


def loss(params):
    return abs(params["x"] - 0.3) + np.sin(5 * params["y"])


class Shuffling(Executor):
    """Three workers, of which a random few end at each poll."""

    def __init__(self, seed):
        self.rng, self.jobs = np.random.default_rng(seed), []

    def start(self, objective, trial_timeout):
        self.objective = objective

    def free(self):
        return 3 - len(self.jobs)

    def submit(self, job):
        assert self.free()
        self.jobs.append(job)

    def poll(self, timeout):
        self.rng.shuffle(self.jobs)
        n = self.rng.integers(3)
        ended, self.jobs = self.jobs[:n], self.jobs[n:]
        return [run_job(self.objective, job) for job in ended]

    def close(self):
        self.jobs = []


class Halves(Split):
    """One job gives x and the other y. The trial's value is x - y."""

    n_parts = 2

    def worker_objective(self, objective):
        return lambda params: params[params["part"]]

    def split(self, job):
        return [replace(job, params={**job.params, "part": name}) for name in "xy"]

    def join(self, job, parts):
        x, y = (part.result.values[0] for part in parts)
        return run_job(lambda params: x - y, job)


def search(schedule, timing, n_trials=12, sampler="random", stop_after=None):
    """The study, and at each trial's end its number and the count of trials started."""
    ends = []

    def watch(study, trial):
        ends.append((trial.number, len(study.trials)))
        return len(ends) == stop_after

    options = {"executor": Shuffling(timing), "callbacks": [watch], "progress": False}
    study = dialin.Study(SPACE, sampler=sampler, seed=0)
    return study.optimize(loss, n_trials, schedule=schedule, **options), ends


@pytest.mark.parametrize(
    "schedule", [Ordered(), Batched(lambda: 4), Batched(lambda: 4, proposes_jointly=False)]
)
def test_the_trials_do_not_depend_on_timing(schedule):
    studies = [search(schedule, timing, 20, "tpe")[0] for timing in range(3)]
    first, *others = ([trial.params for trial in study.trials] for study in studies)
    assert others == [first, first]


@pytest.mark.parametrize("timing", range(5))
def test_ordered_results_come_in_turn_with_a_fixed_lookahead(timing):
    _, ends = search(Ordered(), timing)
    assert ends == [(number, min(number + lookahead(3), 12)) for number in range(12)]


@pytest.mark.parametrize("timing", range(5))
def test_a_batch_starts_whole_once_the_last_has_ended(timing):
    sizes = iter([1, 5, 2, 7, 7])
    _, ends = search(Batched(lambda: next(sizes)), timing)
    assert [n_started for _, n_started in ends] == [1, *[6] * 5, *[8] * 2, *[12] * 4]


@pytest.mark.parametrize("timing", range(5))
def test_parts_are_joined_in_their_order_and_all_run_after_a_stop(timing):
    study, _ = search(Halves(), timing, stop_after=1)
    assert len(study.trials) == 12
    assert all(trial.value == trial.params["x"] - trial.params["y"] for trial in study.trials)


def test_at_a_stop_the_rest_of_a_batch_is_left_for_next_time():
    study, ends = search(Batched(lambda: 12), timing=0, stop_after=1)
    assert len(ends) == 3
    study.optimize(loss, 12, progress=False)
    assert [trial.attempt for trial in study.trials] == [0] * 3 + [1] * 9


def test_results_that_wait_for_their_turn_are_kept_at_an_interruption():
    held = []

    def interrupt(outcomes):
        held.extend(outcomes)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        search(Ordered(on_hold=interrupt), timing=0)
    assert {raised.value.study.trials[each.number].state for each in held} == {"complete"}


def test_two_attempts_of_a_trial_may_be_open_at_once():
    executor = Shuffling(0)
    executor.start(lambda params: 1, None)
    trials, ended = OpenTrials(executor, Schedule()), []
    for attempt in range(2):
        trials.add(Job(7, attempt, {}, 0, ("value",)))
    trials.submit()
    while trials:
        ended += trials.take_due(1)
    assert sorted((each.number, each.attempt) for each in ended) == [(7, 0), (7, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"schedule": "batches"}, "batch_size="), ({"schedule": Ordered(), "batch_size": 2}, "both")],
)
def test_a_schedule_that_cannot_be_followed_is_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dialin.Study(SPACE).optimize(loss, 1, **options)
