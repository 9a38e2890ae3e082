import numpy as np
import pytest
from scipy import integrate, stats

from dialin.acquisition import functions as acquisition


@pytest.mark.parametrize("mean", [-4, -0.3, 0, 0.5, 3, 9])
def test_expected_improvement_matches_integration(mean):
    gain, _ = integrate.quad(lambda v: -v * stats.norm.pdf(v, mean, 1.5), -30, 0, epsabs=0)
    ours = acquisition.log_expected_improvement(np.array([mean + 0.0]), np.array([1.5]), best=0)
    assert ours[0] == pytest.approx(np.log(gain), abs=1e-6)


def test_expected_improvement_stays_ordered_where_it_underflows():
    means = np.logspace(1, 8, 30)
    scores = acquisition.log_expected_improvement(means, np.ones(30), best=0)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) < 0).all()
