"""The scikit-learn examples, each in its quick mode."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    return importlib.import_module


def row(text, name, n):
    (line,) = [line for line in text.splitlines() if line.startswith(name)]
    return [float(word) for word in line.split()[1 : n + 1]]


def test_svr_three_ways(example, capsys):
    module = example("svr_three_ways")
    module.main(["--quick"])
    text = capsys.readouterr().out
    grid, random, ours = (row(text, f"{name}SearchCV", 3) for name in ("Grid", "Randomized", ""))
    assert list(map(len, module.GRID.values())) == [4, 11, 7]
    assert grid[0] >= max(random[0], ours[0]) >= ours[0] > 0.3
    assert grid[2] > random[2] >= ours[2]


def test_the_forest_learns_generated_prices(example, tmp_path, capsys):
    columns = example("housing_data").COLUMNS
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 11, (100, 9)), columns=columns)
    table["median_house_value"] = 50_000 * table.median_income  # a variance of about 2
    table.loc[::20, "total_bedrooms"] = np.nan
    table.to_csv(tmp_path / "census.csv", index=False)
    example("forest_housing").main(["--quick", "--csv", str(tmp_path / "census.csv")])
    assert max(row(capsys.readouterr().out, "tuned", 2)) < 0.5


@pytest.mark.parametrize("model", ["xgboost", "logistic"])
def test_six_methods_on_nested_folds(model, example, tmp_path):
    module, page = example("xgboost_nested"), tmp_path / "nested.html"
    comparisons = module.main(["--quick", "--model", model, "--out", str(page)])
    for comparison in comparisons.values():
        assert sorted(comparison.table.index) == sorted(module.SAMPLERS)
        assert comparison.table.score.mean() > 0.45  # guessing scores a third
    score, time = module.against_features(comparisons)
    assert list(score.data[0].y) == [c.table.score["grid"] for c in comparisons.values()]
    assert time.layout.yaxis.type == "log"
    assert page.read_text(encoding="utf-8").count('class="plotly-graph-div"') == 8
