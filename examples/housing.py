"""Regions on the map of California: `python housing.py california_housing.csv`.

The data are Pace and Barry's (1997), from the 1990 US census, as Aurélien Géron prepared them:
datasets/housing/housing.csv in https://github.com/ageron/handson-ml2. Both drawings are
model-drawn on the visible rows; that of the coast is what Suggest gives.
"""

import sys
from pathlib import Path

import pandas as pd

from rules import compare

EXAMPLES_DIRECTORY = Path(__file__).parent
housing = pd.read_csv(sys.argv[1])

coast_report = compare(
    EXAMPLES_DIRECTORY / "housing_coast.rules.json",
    housing,
    metrics="accuracy",
    opponents=["linear", "forest"],
)
# The drawing as a regressor, and its regions as features of a linear model.
value_report = compare(
    EXAMPLES_DIRECTORY / "housing_value.rules.json",
    housing,
    metrics="r2",
    opponents=["linear", "linear_drawn_features", "boosting"],
)
for report in (coast_report, value_report):
    print(report.verdict, report.frame[["value", "low", "high"]].round(3), "", sep="\n")
