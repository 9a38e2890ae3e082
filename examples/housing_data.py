"""California housing with scikit-learn's eight features, downloaded or from the census table."""

import io
import math
import re
import unicodedata

import pandas as pd
from sklearn.datasets import fetch_california_housing

COLUMNS = [
    "longitude",
    "latitude",
    "housing_median_age",
    "total_rooms",
    "total_bedrooms",
    "population",
    "households",
    "median_income",
    "median_house_value",
]


def load_housing(csv=None):
    """Features and prices in $100,000. Empty cells stay NaN, which the trees accept."""
    if csv is None:
        return fetch_california_housing(return_X_y=True, as_frame=True)
    table = read_census(csv)
    features = {
        "MedInc": table.median_income,
        "HouseAge": table.housing_median_age,
        "AveRooms": table.total_rooms / table.households,
        "AveBedrms": table.total_bedrooms / table.households,
        "Population": table.population,
        "AveOccup": table.population / table.households,
        "Latitude": table.latitude,
        "Longitude": table.longitude,
    }
    return pd.DataFrame(features), table.median_house_value / 100_000


def read_census(csv):
    lines = csv.read_text(encoding="utf-8-sig").splitlines()
    is_header = [all(word in line.lower() for word in COLUMNS[:2]) for line in lines]
    if not any(is_header):
        raise ValueError(f"{csv} has no header row with the columns {', '.join(COLUMNS)}")
    start = is_header.index(True)
    separator = max(",;\t|", key=lines[start].count)
    text = io.StringIO("\n".join(lines[start:]))
    cells = pd.read_csv(text, sep=separator, dtype=str, index_col=False, skip_blank_lines=False)
    cells = cells.rename(columns=lambda name: re.sub(r"[\s-]+", "_", name.strip().lower()))
    if missing := [name for name in COLUMNS if name not in cells]:
        raise ValueError(f"{csv} has no column {', '.join(missing)}")
    cells = cells[COLUMNS].apply(lambda column: column.str.strip()).replace("", None)
    cells = cells.dropna(how="all")
    if cells.empty:
        raise ValueError(f"{csv} has no rows below its header")
    # Longitudes are never in the thousands, so a comma in one is a decimal comma.
    decimal = "," if cells.longitude.str.contains(",").any() else "."
    table = cells.map(lambda cell: read_number(cell, decimal), na_action="ignore").astype(float)
    unreadable = table.isna() & (cells.notna() | (cells.columns != "total_bedrooms"))
    unreadable["households"] |= table.households <= 0  # three features divide by it
    for row, name in unreadable.stack().loc[lambda is_bad: is_bad].index:
        cell, wanted = cells.loc[row, name], "positive" if name == "households" else "plain"
        problem = "has no value" if pd.isna(cell) else f"is {cell!r}, not a {wanted} number"
        raise ValueError(f"{csv}, line {start + row + 2}: {name} {problem}")
    return table


def read_number(cell, decimal):
    """NaN unless the cell is a number, whose thousands may be set apart as spreadsheets do."""
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    mark = "[ .]" if decimal == "," else "[ ,]"
    whole = rf"\d*|[1-9]\d{{0,2}}({mark}\d{{3}})+"
    if not re.fullmatch(rf"[-+]?(?=[{decimal}]?\d)({whole})([{decimal}]\d*)?([eE][-+]?\d+)?", cell):
        return math.nan
    return float(re.sub(mark, "", cell).replace(decimal, "."))
