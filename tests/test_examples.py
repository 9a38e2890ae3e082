"""The demo and the housing examples, on small generated data."""

import importlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
HEADER = (
    "longitude,latitude,housing_median_age,total_rooms,total_bedrooms,population,households,"
    "median_income,median_house_value,ocean_proximity"
)
ROWS = ["-120.5,36.25,20,1500,300,900,250,3.5,215000,INLAND", "-118,34,5,400,,200,100,6,90000,BAY"]
TABLE = "\n".join([HEADER, *ROWS])
EUROPEAN = TABLE.replace(",", ";").replace(".", ",")


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.fixture
def load(example, tmp_path):
    def load(text):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return example("housing_data").load_housing(tmp_path / "table.csv")

    return load


@pytest.fixture
def census(tmp_path):
    """Prices follow incomes. Their deviation, which a useless model would score, is about 1.4."""
    columns = HEADER.split(",")[:-1]
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 11, (150, 9)), columns=columns)
    table["median_house_value"] = 50_000 * table.median_income
    table.loc[::20, "total_bedrooms"] = np.nan
    table.to_csv(tmp_path / "census.csv", index=False)
    return str(tmp_path / "census.csv")


def figure(label, text):
    return float(re.search(rf"^{label}:? +([\d.]+)", text, re.MULTILINE)[1])


def test_the_demo_compares_three_settings(example, capsys):
    example("demo").main(["--trials", "5"])
    shown = capsys.readouterr().out
    assert figure("Dialin", shown) == pytest.approx(figure("Best observed", shown), abs=1e-4)
    assert figure("model's defaults", shown) > 0
    assert figure("random search", shown) > 0


def test_housing_learns_the_prices(example, census, capsys):
    example("california_housing").main(["--csv", census, "--trials", "8"])
    assert figure("Test RMSE", capsys.readouterr().out) < 0.7


@pytest.mark.parametrize("options", [[], ["--dask", "1"]])
def test_housing_with_tuner_names_the_choice_that_fails(options, example, census, capsys):
    if options:
        pytest.importorskip("distributed")
    example("housing_with_tuner").main(["--csv", census, "--iterations", "2", *options])
    shown = capsys.readouterr().out
    assert "12 trials" in shown
    assert "InvalidParameterError" in shown
    assert "all with max_features='auto'" in shown
    assert figure("Test RMSE", shown) < 1


def test_a_missing_file_ends_with_a_message(example, tmp_path):
    with pytest.raises(SystemExit, match=r"Cannot load the data: .*nowhere\.csv"):
        example("california_housing").main(["--csv", str(tmp_path / "nowhere.csv")])


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\N{BYTE ORDER MARK}" + TABLE.replace("\n", "\r\n"),
        "Census of 1990\n\n" + TABLE + "\n\n,,,,,,,,,\n",
        TABLE.replace(",", "\t").replace("median_income", "Median Income"),
        TABLE.replace("215000", '"215,000"').replace("-", "\N{MINUS SIGN}"),
        TABLE.replace("215000", "2.15E+05"),
        EUROPEAN.replace("215000", "215.000"),
        EUROPEAN.replace("1500;", "1\N{NO-BREAK SPACE}500,0;"),
    ],
)
def test_tables_give_scikit_learns_features_however_they_were_saved(text, load):
    X, y = load(text)
    first = [3.5, 20, 6, 1.2, 900, 3.6, 36.25, -120.5]
    np.testing.assert_allclose(X, [first, [6, 5, 4, np.nan, 200, 2, 34, -118]])
    assert list(X) == [
        "MedInc",
        "HouseAge",
        "AveRooms",
        "AveBedrms",
        "Population",
        "AveOccup",
        "Latitude",
        "Longitude",
    ]
    assert y.tolist() == [2.15, 0.9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        (HEADER, "no rows"),
        (TABLE.replace("households", "homes"), "no column households"),
        (TABLE.replace("90000", "inf"), "line 3: median_house_value is 'inf'"),
        (TABLE.replace("90000", ""), "line 3: median_house_value has no value"),
        (TABLE.replace("3.5", '"3,5"'), "line 2: median_income is '3,5'"),
        (TABLE.replace(",250,", ",0,"), "line 2: households is '0', not a positive number"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(text, message, load):
    with pytest.raises(ValueError, match=message):
        load(text)
