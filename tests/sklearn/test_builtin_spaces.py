import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils import all_estimators
from xgboost import XGBClassifier, XGBRegressor

from dialin import SearchCV, SpaceError
from dialin.sklearn.folds import fixed_folds
from dialin.sklearn.gain import Gain
from dialin.sklearn.spaces.builtin import BY_CLASS, builtin_space
from dialin.space.space import Space

X, y = (part[::5] for part in load_iris(return_X_y=True))
BOOSTERS = [XGBClassifier, XGBRegressor, LGBMClassifier, LGBMRegressor]
CLASSES = dict(all_estimators()) | {kind.__name__: kind for kind in BOOSTERS}
MODELS = [CLASSES[name]() for name in BY_CLASS] + [SVC(kernel="poly"), KernelRidge(kernel="rbf")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_both_corners_of_each_space_can_be_fitted(model):
    dicts, own = builtin_space(model, len(y))
    assert own.items() <= model.get_params().items()
    space = Space(dicts[0])
    quick = dict.fromkeys({"n_estimators", "max_iter"} & model.get_params().keys(), 2)
    for corner in space.decode(space.snap(np.outer([0, 1], np.ones(space.n_columns)))):
        fitted = clone(model).set_params(**corner | quick).fit(X, y)
        assert np.isfinite(fitted.predict(X)).all()


@pytest.mark.parametrize(
    "model", [SVC(C=3), SVC(C=3, gamma=0.5), XGBClassifier(n_jobs=1)], ids=type
)
def test_the_own_settings_of_a_last_step_are_tried_first(model):
    pipeline = make_pipeline(StandardScaler(), model)
    search = SearchCV(pipeline, n_iter=3, cv=2, random_state=0).fit(X, y)
    first, second, _ = search.cv_results_["params"]
    assert first.items() <= pipeline.get_params().items()
    assert first.keys() == second.keys()
    assert first != second
    assert search.gain_.own_score == cross_val_score(pipeline, X, y, cv=2).mean()
    assert search.gain_.best_score == search.best_score_


def test_a_clear_gain_is_told(capsys):
    search = SearchCV(SVR(C=0.05), n_iter=10, random_state=0, verbose=1)
    search.fit(*make_friedman1(120, 5, random_state=0))
    assert search.gain_.is_clear
    assert "more than the folds' noise" in capsys.readouterr().out


def test_noise_rarely_passes_for_a_gain():
    rng, folds = np.random.default_rng(0), fixed_folds(KFold(5).split(X))
    tables = rng.normal(size=(300, 2, 5))
    assert np.mean([Gain.between(own, best, folds).is_clear for own, best in tables]) < 0.025
    assert "did not beat" in str(Gain.between(np.ones(5), np.ones(5), folds))
    assert "two folds" in str(Gain.between(np.zeros(1), np.ones(1), folds[:1]))


@pytest.mark.parametrize("model", [DummyClassifier(), LogisticRegressionCV()])
def test_an_unknown_model_needs_a_space(model):
    with pytest.raises(SpaceError, match=f"no built-in space for {type(model).__name__}"):
        SearchCV(model).fit(X, y)
