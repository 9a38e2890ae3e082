import numpy as np
import pytest
from scipy import stats

from dialin import Float, When
from dialin.space.space import Space
from dialin.surrogates.parzen import Parzen, spreads

SPACE = Space({"x": Float(0, 1), "kind": ["a", "b", "c"], "y": When({"kind": ["a"]}, Float(0, 1))})
WIDTHS = np.array([0.1, 0.3, 0.2])


def kernel(point, centre):
    """Relative to the prior, written out one column at a time."""
    density = stats.norm.pdf(point[0], centre[0], WIDTHS[0])
    density *= WIDTHS[1] + 3 * (1 - WIDTHS[1]) * (point[1] == centre[1])
    if not np.isnan(point[2] + centre[2]):
        density *= stats.norm.pdf(point[2], centre[2], WIDTHS[2])
    return density


def test_the_density_is_the_weighted_sum_of_its_kernels_and_the_prior():
    rng = np.random.default_rng(0)
    centres, points, weights = SPACE.sample(7, rng), SPACE.sample(20, rng), rng.random(7)
    sums = [weights @ [kernel(point, centre) for centre in centres] + 0.5 for point in points]
    logs = Parzen(SPACE, centres, weights, WIDTHS, prior_weight=0.5).log_density(points)
    assert np.exp(logs) == pytest.approx(np.array(sums) / (weights.sum() + 0.5))


def test_draws_follow_the_kernel_and_the_prior_where_it_is_inactive():
    centre, _ = SPACE.encode([{"x": 0.5, "kind": "b"}])
    model = Parzen(SPACE, centre, np.ones(1), WIDTHS, prior_weight=1e-9)
    x, kind, y = model.sample(5000, np.random.default_rng(0)).T
    assert stats.kstest(x, stats.norm(0.5, 0.1).cdf).pvalue > 0.01
    assert np.mean(kind == centre[0, 1]) == pytest.approx(0.8, abs=0.02)
    assert stats.kstest(y[~np.isnan(y)], "uniform").pvalue > 0.01


def test_spreads_leave_out_inactive_values_and_fall_back_on_the_prior():
    points = np.array([[0.2, 0.1, np.nan], [0.4, np.nan, np.nan], [0.9, 0.5, np.nan]])
    expected = [np.std([0.2, 0.4, 0.9]), 0.2, stats.uniform.std()]
    assert spreads(points, np.ones(3), prior_weight=1e-12) == pytest.approx(expected)
