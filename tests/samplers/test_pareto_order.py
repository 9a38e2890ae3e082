import numpy as np
import pytest

from dialin.samplers.evolutionary.sorting import crowding_distances, fittest_first, pareto_ranks


@pytest.mark.parametrize("n_goals", [1, 2, 3, 4])
def test_ranks_match_peeling_off_fronts_by_hand(n_goals):
    losses = np.random.default_rng(n_goals).integers(6, size=(60, n_goals)).astype(float)
    beats = (losses[:, None] <= losses).all(axis=2) & (losses[:, None] < losses).any(axis=2)
    expected, is_left = np.zeros(60), np.ones(60, dtype=bool)
    while is_left.any():
        is_left &= beats[is_left].any(axis=0)
        expected += is_left
    assert pareto_ranks(losses).tolist() == expected.tolist()


def test_crowding_is_the_gap_between_neighbours_in_the_same_front():
    losses = np.array([[0, 10], [1, 6], [3, 5], [4, 0], [2, 7.0]])
    distances = crowding_distances(losses, pareto_ranks(losses))
    assert distances[:4] == pytest.approx([np.inf, 3 / 4 + 5 / 10, 3 / 4 + 6 / 10, np.inf])


def test_the_fittest_are_on_the_front_and_least_crowded_and_the_unusable_come_last():
    losses = np.array([[np.nan, 0], [2, 7], [0, 10], [1, 6], [3, 5], [4, 0], [-1, np.inf]])
    assert fittest_first(losses).tolist() == [2, 5, 4, 3, 1, 0, 6]
