import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import hintfolio as hf

PRICES = hf.datasets.simulate_market(700, drift=0.2)


def strategy(model, *hints):
    study = hf.Study(PRICES, learner=hf.Estimator(model), trading=hf.Trading(fill="close"))
    return study.run(*hints, trust="fixed")["strategy"]


def test_it_walks_forward_as_one_would_by_hand():
    closes = PRICES["close"].to_numpy()
    inputs = np.column_stack(list(hf.Trend().inputs(hf.Market("", PRICES["time"], closes)).values()))
    inputs /= np.sqrt(np.mean(inputs[20:520] ** 2, axis=0))
    model = LogisticRegression().fit(inputs[20:520], closes[21:521] > closes[20:520])
    expected = 2 * model.predict_proba(inputs[520:646])[:, 1] - 1
    assert_allclose(strategy(LogisticRegression()).scores["SIM"][:126], expected, atol=1e-9)


def test_symmetry_by_duplicates_is_a_line_through_the_origin():
    through_origin = strategy(Ridge(5, fit_intercept=False)).scores
    assert_allclose(strategy(Ridge(10), hf.Symmetry()).scores, through_origin, atol=1e-9)
    assert np.abs(strategy(Ridge(5)).scores - through_origin).max().item() > 0.1


def test_a_weight_reaches_the_last_step_of_a_pipeline():
    model = make_pipeline(StandardScaler(), Ridge())
    weak, full = (strategy(model, hf.Symmetry(weight=w)).violations["symmetry"] for w in (0.1, 1))
    assert full < 1e-9 < weak


@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(n_estimators=10, verbose=-1),
        HistGradientBoostingClassifier(max_iter=10),
        XGBRegressor(n_estimators=10),
        CatBoostRegressor(iterations=10),
        CatBoostClassifier(iterations=10),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_monotonic_hint_becomes_the_models_own_constraint(model, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    result = hf.Study(PRICES, learner=hf.Estimator(model)).compare(hf.Monotonic("trend4", label="up"))
    assert result["up"].violations["up"] == 0 < result["none"].violations["up"]
    assert result["up:false"].violations["up"] > 0
    assert not model.get_params().get("monotone_constraints")
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    ("model", "hint", "reason"),
    [
        (Ridge(), hf.Monotonic("trend4"), "Ridge has no monotonic constraint"),
        (LGBMRegressor(), hf.Monotonic("trend4", where="trend1 > 0"), "cannot take a condition"),
        (make_pipeline(PCA(), LGBMRegressor()), hf.Monotonic("trend4"), "after PCA"),
        (Ridge(), hf.Range(0, 1), "implies no target"),
        (KNeighborsRegressor(), hf.Odd(weight=2), "takes no weights"),
        (Ridge, hf.Odd(), "needs an object with fit and predict"),
    ],
)
def test_what_it_cannot_learn_is_refused_with_the_reason(model, hint, reason):
    with pytest.raises(hf.InputError, match=reason):
        strategy(model, hint)


class LeastSquares:
    def fit(self, x, y):
        self.slopes = np.linalg.lstsq(x, y)[0]

    def predict(self, x):
        return x @ self.slopes


def test_any_object_with_fit_and_predict_will_do():
    model = LeastSquares()
    assert_allclose(strategy(model).scores, strategy(Ridge(0, fit_intercept=False)).scores, atol=1e-6)
    assert not vars(model)


@pytest.mark.parametrize(
    ("forecast", "reason"), [(lambda x: x[:, 0] * np.nan, "NaN or infinite"), (lambda x: x, "one a row")]
)
def test_forecasts_that_are_no_scores_are_refused(forecast, reason):
    class Broken(LeastSquares):
        def predict(self, x):
            return forecast(x)

    with pytest.raises(hf.InputError, match=reason):
        strategy(Broken())
