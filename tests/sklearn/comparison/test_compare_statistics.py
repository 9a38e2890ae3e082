"""The intervals and tests, against SciPy and against simulations."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import KFold, ShuffleSplit

from benchmarks.features.false_alarms import alarm_rates, stump_scores
from dialin.sklearn.folds import fixed_folds
from dialin.sklearn.statistics import Noise


def noise_of(cv, confidence=0.95):
    return Noise(fixed_folds(cv.split(np.zeros(120))), confidence)


@pytest.mark.parametrize(
    ("cv", "test_to_train"), [(KFold(5), 1 / 4), (ShuffleSplit(12, test_size=0.4), 2 / 3)]
)
@pytest.mark.parametrize("n_pairs", [1, 6])
def test_it_is_scipys_paired_test_on_gaps_spread_by_the_overlap(cv, test_to_train, n_pairs):
    n, rng = cv.get_n_splits(), np.random.default_rng(0)
    for lead in (0, 1, 3):
        first, second = rng.normal(size=(2, n)) + np.array([[lead], [0]])
        gaps = first - second
        widened = gaps.mean() + (gaps - gaps.mean()) * np.sqrt(1 + n * test_to_train)
        expected = stats.ttest_1samp(widened, 0)
        interval, p_value = noise_of(cv, 0.9).difference(first, second, n_pairs)
        assert p_value == pytest.approx(min(1, n_pairs * expected.pvalue))
        assert interval[1:] == pytest.approx(expected.confidence_interval(1 - 0.1 / n_pairs))
        assert noise_of(cv, 0.9).interval(gaps)[1:] == pytest.approx(
            expected.confidence_interval(0.9)
        )
        assert (p_value < 0.1) == (interval.low > 0 or interval.high < 0)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_the_scale_of_the_scores_makes_no_difference(scale):
    first, second = np.array([[0.9, 0.8, 0.85, 0.7, 0.75], [0.6, 0.7, 0.5, 0.55, 0.6]])
    noise = noise_of(KFold(5))
    expected = noise.difference(first, second, 1)[1]
    assert noise.difference(first * scale, second * scale, 1)[1] == pytest.approx(expected)
    assert noise.difference(first * scale, first * scale * (1 + 1e-15), 1) == ((0, 0, 0), 1)


def test_folds_that_agree_on_one_row_prove_nothing_but_on_many_rows_they_do():
    noise, scores = noise_of(KFold(3)), np.array([38, 36, 39]) / 40
    assert noise.difference(scores, scores - 1 / 40, 1)[1] > 0.05
    assert noise.difference(scores, scores - 10 / 40, 1)[1] < 0.05


@pytest.mark.parametrize(("n_methods", "n_runs"), [(2, 800), (5, 300)])
def test_equal_methods_are_seldom_told_apart(n_methods, n_runs):
    ours, uncorrected = alarm_rates(stump_scores, n_methods, 5, n_runs)
    assert ours <= 0.05 < uncorrected


def test_a_much_better_method_is_found():
    assert alarm_rates(stump_scores, 2, 10, 100, lead=2.0)[0] > 0.8
