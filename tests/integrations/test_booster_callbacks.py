"""The callbacks on the real libraries, checked against each library's own record of its scores."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.datasets import make_classification

import dialin
from dialin.integrations import LightGBMCallback, XGBoostCallback
from dialin.pruners import Median

X, Y = make_classification(400, 8, n_informative=5, random_state=0)
FIT, HELD = (X[:250], Y[:250]), (X[250:], Y[250:])
ROUNDS = 12
# LightGBM 4.7 has a new spelling, which earlier versions lack.
pytestmark = pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
QUIET = {"verbosity": -1, "n_jobs": 1}


def xgboost_native(rate, metric, callback):
    fit, scores = xgboost.DMatrix(*FIT), {}
    xgboost.train(
        {"objective": "binary:logistic", "eta": rate, "eval_metric": metric, "nthread": 1},
        fit,
        ROUNDS,
        evals=[(xgboost.DMatrix(*HELD), "held"), (fit, "train")],
        evals_result=scores,
        verbose_eval=False,
        callbacks=[callback],
    )
    return scores["held"][metric]


def xgboost_sklearn(rate, metric, callback):
    model = xgboost.XGBClassifier(
        n_estimators=ROUNDS,
        learning_rate=rate,
        eval_metric=["error", metric],
        n_jobs=1,
        callbacks=[callback],
    )
    model.fit(*FIT, eval_set=[FIT, HELD], verbose=False)
    return model.evals_result()["validation_1"][metric]


def xgboost_cv(rate, metric, callback):
    params = {"objective": "binary:logistic", "eta": rate, "nthread": 1}
    scores = xgboost.cv(
        params, xgboost.DMatrix(*FIT), ROUNDS, nfold=2, metrics=metric, callbacks=[callback]
    )
    return list(scores[f"test-{metric}-mean"])


def lightgbm_native(rate, metric, callback):
    fit, scores = lightgbm.Dataset(*FIT), {}
    lightgbm.train(
        {"objective": "binary", "learning_rate": rate, "metric": metric, **QUIET},
        fit,
        ROUNDS,
        valid_sets=[lightgbm.Dataset(*HELD), fit],
        callbacks=[callback, lightgbm.record_evaluation(scores)],
    )
    return scores["valid_0"][metric]


def lightgbm_sklearn(rate, metric, callback):
    model = lightgbm.LGBMClassifier(n_estimators=ROUNDS, learning_rate=rate, **QUIET)
    model.fit(*FIT, eval_set=[HELD], eval_metric=metric, callbacks=[callback])
    return model.evals_result_["valid_0"][metric]


def lightgbm_cv(rate, metric, callback):
    params = {"objective": "binary", "learning_rate": rate, "metric": metric, **QUIET}
    scores = lightgbm.cv(params, lightgbm.Dataset(*FIT), ROUNDS, nfold=2, callbacks=[callback])
    return scores[f"valid {metric}-mean"]


WAYS = [
    *((fit, "logloss", XGBoostCallback) for fit in (xgboost_native, xgboost_sklearn, xgboost_cv)),
    *(
        (fit, "binary_logloss", LightGBMCallback)
        for fit in (lightgbm_native, lightgbm_sklearn, lightgbm_cv)
    ),
]
every_way = pytest.mark.parametrize(("fit", "loss", "callback"), WAYS)


def in_turn(objective, rates, direction):
    study = dialin.Study({"rate": dialin.Float(0.001, 1)}, direction)
    for rate in rates:
        study.enqueue({"rate": rate})
    return study.optimize(objective, len(rates), pruner=Median(n_initial=1), progress=False)


@every_way
def test_a_loss_prunes_the_poor_trial_although_the_study_maximises(fit, loss, callback):
    def objective(params):
        return -fit(params["rate"], loss, callback())[-1]

    first, poor, good = in_turn(objective, [0.05, 0.001, 0.1], "maximize").trials
    assert [trial.state for trial in (first, poor, good)] == ["complete", "pruned", "complete"]
    assert len(poor.reports) == 3
    expected = list(enumerate(fit(0.1, loss, callback()), 1))  # and outside a study, it only trains
    np.testing.assert_allclose(good.reports, expected, rtol=1e-6)


@every_way
def test_auc_is_known_to_rise(fit, loss, callback):
    def objective(params):
        if dialin.current_trial().number:
            return 1 - fit(params["rate"], "auc", callback())[-1]
        for step in range(1, ROUNDS + 1):
            dialin.report(0.5, step, direction="maximize")
        return 0.5

    # Read as a loss, a good AUC would be pruned for trailing a coin's.
    _, booster = in_turn(objective, [0.2, 0.1], "minimize").trials
    assert booster.state == "complete"
    assert booster.reports[-1][1] == pytest.approx(1 - booster.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"metric": "acu"}, "Did you mean 'auc'"), ({"dataset": "hold"}, "Did you mean 'held'")],
)
def test_a_misspelt_name_stops_the_search(options, message):
    with pytest.raises(dialin.ResultError, match=message):
        in_turn(lambda _: xgboost_native(0.1, "auc", XGBoostCallback(**options)), [0.1], "minimize")


def test_a_booster_with_no_validation_set_is_refused_only_in_a_study():
    def fit(params):
        return lightgbm.LGBMClassifier(n_estimators=2, **QUIET).fit(
            *FIT, callbacks=[LightGBMCallback()]
        )

    assert fit({}).n_estimators_ == 2
    with pytest.raises(dialin.ResultError, match="Give the booster a validation set"):
        in_turn(fit, [0.1], "minimize")


@pytest.mark.parametrize("order", [["l1", "l2"], ["l2", "l1"]])
@pytest.mark.parametrize("key", ["metric", "metrics"])
def test_a_set_of_metrics_gives_the_same_one_in_any_order(order, key):
    class Hashed(set):
        """A set as some process's hash seed would order it."""

        def __iter__(self):
            return iter(order)

    def fit(params):
        callbacks = [LightGBMCallback(), lightgbm.record_evaluation(scores)]
        data = {"train_set": lightgbm.Dataset(*FIT), "valid_sets": [lightgbm.Dataset(*HELD)]}
        lightgbm.train(
            {key: Hashed(order), **QUIET}, num_boost_round=2, callbacks=callbacks, **data
        )
        return 0

    scores = {}
    reports = in_turn(fit, [0.1], "minimize").best_trial.reports
    assert list(scores["valid_0"]) == order
    assert [value for _, value in reports] == scores["valid_0"]["l1"]
