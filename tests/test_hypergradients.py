import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error

from dialin.hypergradients import LogisticObjective, RidgeObjective

each_kind = pytest.mark.parametrize("kind", [RidgeObjective, LogisticObjective])
each_layout = pytest.mark.parametrize("per_feature", [False, True])
each_shape = pytest.mark.parametrize("shape", [(60, 5), (12, 20)], ids=["tall", "wide"])


def data(kind, shape=(60, 5)):
    """Features are off centre and on unequal scales, and classes are text."""
    rng, (n, width) = np.random.default_rng(0), shape
    X = rng.normal(size=(2 * n, width))
    y = X @ rng.normal(size=width) + rng.normal(size=2 * n)
    X = X * rng.uniform(0.3, 3, width) + 5
    y = y + 10 if kind is RidgeObjective else np.where(y > 0, "yes", "no")
    return X[:n], y[:n], X[n:], y[n:]


def penalties(objective):
    rng = np.random.default_rng(1)
    return {name: 10 ** rng.uniform(-1, 2) for name in objective.space}


@each_kind
@each_layout
@each_shape
def test_slopes_match_finite_differences(kind, per_feature, shape):
    objective = kind(*data(kind, shape), per_feature=per_feature)
    params = penalties(objective)
    gradient = objective(params).gradient
    for name, alpha in params.items():
        below, above = (objective({**params, name: alpha * f}).value for f in (0.9999, 1.0001))
        assert gradient[name] == pytest.approx(
            (above - below) / (2e-4 * alpha), rel=1e-5, abs=1e-10
        )


@each_kind
@each_layout
@each_shape
def test_fit_and_loss_match_scikit_learn(kind, per_feature, shape):
    X, y, X_valid, y_valid = data(kind, shape)
    objective = kind(X, y, X_valid, y_valid, per_feature=per_feature)
    params = penalties(objective)
    # A penalty of alpha on a feature is a penalty of 1 on that feature over the root of alpha.
    roots = np.sqrt(list(params.values()))
    if kind is RidgeObjective:
        model = Ridge(1).fit(X / roots, y)
        loss = mean_squared_error(y_valid, model.predict(X_valid / roots))
    else:
        model = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-10).fit(X / roots, y)
        loss = log_loss(y_valid, model.predict_proba(X_valid / roots))
    coef, intercept = objective.coefficients(params)
    assert coef == pytest.approx(model.coef_.ravel() / roots, abs=1e-6)
    assert intercept == pytest.approx(np.ravel(model.intercept_)[0], abs=1e-5)
    assert objective(params).value == pytest.approx(loss)


@pytest.mark.parametrize("alpha", [1e-8, 1e-3, 1e5])
def test_separable_classes_and_repeated_columns_have_a_finite_gradient(alpha):
    X = np.linspace(-100, 100, 20)[:, None] * [1, 1, 0]
    result = LogisticObjective(X, X[:, 0] > 0, X / 2, X[:, 0] > 0)({"alpha": alpha})
    assert 0 < result.value < np.log(2)
    assert 0 < result.gradient["alpha"] < np.inf


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y[1:], X, y), "one value for each"),
        (lambda X, y: (X, y, X[:, 1:], y), "columns"),
        (lambda X, y: (X * np.nan, y, X, y), "NaN"),
        (lambda X, y: (sparse.csr_array(X), y, X, y), "toarray"),
        (lambda X, y: (pd.DataFrame(X), y, pd.DataFrame(X).iloc[:, ::-1], y), "same order"),
        (lambda X, y: (X, np.arange(60) % 3, X, y), "two classes"),
        (lambda X, y: (X, y, X, np.full(60, "maybe")), "'maybe'"),
    ],
)
def test_bad_data_is_explained(spoil, message):
    with pytest.raises((TypeError, ValueError), match=message):
        LogisticObjective(*spoil(*data(LogisticObjective)[:2]))


def test_bad_penalties_are_explained():
    with pytest.raises(ValueError, match="0 < low < high"):
        RidgeObjective(*data(RidgeObjective), bounds=(0, 1))
    with pytest.raises(ValueError, match="positive"):
        RidgeObjective(*data(RidgeObjective))({"alpha": -1})
