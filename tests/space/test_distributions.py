import numpy as np
import pytest
from scipy import stats

from dialin import Float, SpaceError, Study, When, minimize
from dialin.space.space import Space

MIXTURE = stats.Mixture([stats.Normal(), stats.Normal(mu=4, sigma=1)], weights=[0.3, 0.7])


class OnlyRvs:
    def __init__(self, draw):
        self.draw = draw

    def rvs(self, random_state=None):
        return self.draw(random_state)


def draws(distribution, n=1500):
    space = Space({"x": distribution})
    labels = space.decode(space.sample(n, np.random.default_rng(0)))
    points, fits = space.encode(labels)
    assert fits.all()
    assert ((points > -1e-9) & (points < 1 + 1e-9)).all()
    return np.array([row["x"] for row in labels])


@pytest.mark.parametrize(
    "distribution",
    [
        stats.norm(3, 2),
        stats.uniform(0.1, 0.9),
        stats.loguniform(1e-5, 1),
        stats.beta(0.5, 3),
        stats.cauchy(),
        stats.Normal(mu=1, sigma=3),
        stats.exp(stats.Normal()),
        stats.truncate(stats.Normal(), -1, 2),
        stats.make_distribution(stats.gamma)(a=2.0),
        MIXTURE,
    ],
)
def test_continuous_draws_follow_the_distribution(distribution):
    assert stats.kstest(draws(distribution), distribution.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "distribution",
    [
        stats.poisson(3),
        stats.geom(0.3),
        stats.poisson(5000),
        stats.poisson(1e9),
        stats.rv_discrete(values=([1, 5, 9], [0.2, 0.3, 0.5])),
        *([stats.Binomial(n=10, p=0.3)] if hasattr(stats, "Binomial") else []),
    ],
)
def test_discrete_draws_are_whole_and_follow_the_distribution(distribution):
    values = draws(distribution)
    assert values.dtype.kind == "i"
    cuts = np.unique(np.quantile(values, [0.1, 0.3, 0.45], method="lower"))
    expected = np.diff([0, *distribution.cdf(cuts), 1]) * len(values)
    assert stats.chisquare(np.bincount(np.searchsorted(cuts, values)), expected).pvalue > 0.001


def test_dirichlet_draws_sum_to_one_and_have_beta_marginals():
    values = draws(stats.dirichlet([1, 2, 3]))
    np.testing.assert_allclose(values.sum(axis=1), 1)
    for column, alpha in zip(values.T, [1, 2, 3], strict=True):
        assert stats.kstest(column, stats.beta(alpha, 6 - alpha).cdf).pvalue > 0.001


def test_multivariate_draws_keep_their_correlation():
    covariance = [[1, 0.8], [0.8, 1]]
    values = draws(stats.multivariate_normal([0, 5], covariance))
    np.testing.assert_allclose(np.cov(values.T), covariance, atol=0.15)


def test_an_object_with_only_rvs_may_give_numbers_or_choices():
    numbers = draws(OnlyRvs(lambda rng: rng.exponential()))
    assert stats.kstest(numbers, stats.expon.cdf).pvalue > 0.001
    words = draws(OnlyRvs(lambda rng: "rare" if rng.rand() < 0.2 else "common"))
    assert np.mean(words == "rare") == pytest.approx(0.2, abs=0.04)


def test_a_distribution_is_placed_by_its_cdf():
    points, _ = Space({"x": stats.loguniform(1e-4, 1)}).encode([{"x": 1e-3}, {"x": 1e-2}])
    np.testing.assert_allclose(points[:, 0], [0.25, 0.5])


def test_the_description_tells_arguments_apart():
    narrow, wide = (Space({"x": stats.Uniform(a=0, b=b)}).describe() for b in (1, 2))
    assert narrow != wide


def test_a_vector_can_be_enqueued_exactly():
    study = Study({"x": stats.dirichlet([1, 1, 1])})
    study.enqueue({"x": [0.2, 0.3, 0.5]})
    assert study.ask().params == {"x": [0.2, 0.3, 0.5]}


def test_a_whole_valued_distribution_takes_only_whole_numbers():
    study = Study({"x": stats.poisson(3)})
    study.enqueue({"x": 50.0})
    assert repr(study.ask().params["x"]) == "50"
    with pytest.raises(SpaceError, match="outside"):
        study.enqueue({"x": 2.5})


def extreme_values(distribution):
    space = Space({"x": distribution})
    labels = space.decode(space.snap(np.array([[0], [1e-12], [0.5], [1 - 1e-12], [1]])))
    assert space.encode(labels)[1].all()
    return np.array([row["x"] for row in labels])


@pytest.mark.parametrize(
    "distribution",
    [
        stats.lognorm(1, scale=3e-4),
        stats.lognorm(1, scale=1e-200),
        stats.expon(scale=100),
        stats.gamma(0.001),
        stats.beta(2, 5),
        stats.beta(0.01, 0.01),
        stats.weibull_max(2),
        stats.pareto(0.01),
        stats.dweibull(2),
        stats.exp(stats.Normal()),
        stats.make_distribution(stats.gamma)(a=2.0) * 1e-6,
        stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=10, b=11)]),
        stats.rv_histogram(([0, 1, 0, 0, 1, 0], np.arange(7.0)), density=True),
    ],
)
def test_even_the_extremes_are_values_that_the_distribution_can_give(distribution):
    values, (low, high) = extreme_values(distribution), distribution.support()
    assert ((low < values) & (values < high)).all()
    assert (distribution.logpdf(values) > -np.inf).all()


@pytest.mark.parametrize(
    "distribution", [stats.poisson(200), stats.binom(400, 0.5), stats.nbinom(50, 0.5)]
)
def test_a_discrete_distribution_is_cut_in_both_tails(distribution):
    values = extreme_values(distribution)
    assert values[[0, -1]].tolist() == distribution.ppf([1e-4, 1 - 1e-4]).tolist()


def test_no_share_of_a_dirichlet_is_zero():
    space = Space({"x": stats.dirichlet([0.05] * 3)})
    labels = space.decode(np.array([[0, 0], [1, 1], [0, 1]]))
    assert min(min(row["x"]) for row in labels) > 0


@pytest.mark.parametrize(
    ("distribution", "value"),
    [(stats.lognorm(1), 0), (stats.rv_discrete(values=([1, 5], [0.5, 0.5])), 2)],
)
def test_a_value_that_cannot_be_drawn_cannot_be_enqueued(distribution, value):
    with pytest.raises(SpaceError, match="outside"):
        Study({"x": distribution}).enqueue({"x": value})


def test_a_closed_end_can_be_enqueued():
    study = Study({"x": stats.expon(), "y": stats.truncnorm(0, 2)})
    study.enqueue({"x": 0, "y": 2})
    assert study.ask().params == {"x": 0, "y": 2}


@pytest.mark.parametrize(
    "distribution",
    [stats.lognorm(1, scale=3e-4), stats.norm(3, 2), stats.expon(5), stats.weibull_max(2), MIXTURE],
)
def test_an_unbounded_distribution_is_placed_around_its_median(distribution):
    space, positions = Space({"x": distribution}), np.linspace(0, 1, 21)[:, None]
    labels = space.decode(positions)
    np.testing.assert_allclose(space.place(labels), positions, atol=1e-9)
    assert labels[10]["x"] == pytest.approx(distribution.median())
    assert distribution.cdf(labels[0]["x"]) < 1.001e-4
    assert distribution.cdf(labels[-1]["x"]) > 1 - 1.001e-4


def test_a_peaked_distribution_reaches_far():
    decades = np.log10(extreme_values(stats.lognorm(0.5))[[0, -1]])
    np.testing.assert_allclose(decades, [-5, 5])
    np.testing.assert_allclose(extreme_values(stats.norm())[[0, -1]], [-20, 20], rtol=1e-3)


@pytest.mark.parametrize("sampler", ["random", "sobol"])
def test_samplers_that_do_not_learn_follow_a_peaked_distribution(sampler):
    prior = stats.lognorm(1, scale=3e-4)
    trials = Study({"x": prior}, sampler=sampler, seed=0).ask_batch(200)
    assert stats.kstest([trial.params["x"] for trial in trials], prior.cdf).pvalue > 0.001


def test_a_grid_over_a_peaked_distribution_takes_its_quantiles():
    prior = stats.lognorm(1)
    space = {"x": prior, "far": When({"x": Float(3, 1000)}, "yes")}
    study = minimize(lambda p: p["x"], space, sampler="grid")
    tried = sorted((trial.params["x"], "far" in trial.params) for trial in study.trials)
    expected = prior.ppf(np.linspace(1e-4, 1 - 1e-4, 11))
    assert [x for x, _ in tried] == pytest.approx(expected, rel=1e-12)
    assert [is_far for _, is_far in tried] == list(expected > 3)


def test_a_search_leaves_a_prior_that_is_decades_off():
    space = {"x": stats.lognorm(0.5, scale=1e-4)}
    study = minimize(lambda p: (np.log10(p["x"]) + 1.5) ** 2, space, 25, seed=0)
    assert study.best_value < 0.01
