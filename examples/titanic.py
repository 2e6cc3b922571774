"""Written rules on the Titanic: `python titanic.py titanic.csv`. Writes fare.png, by matplotlib.

The file holds the 714 passengers that human-learn ships, as `hulearn.datasets.load_titanic`.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from rules import FunctionClassifier, compare

X = pd.read_csv(sys.argv[1])
y = X.pop("survived")
METRICS = ["accuracy", "precision", "recall"]


def predict_by_fare(passengers, fare=10):
    return passengers["fare"] > fare


def predict_women_and_children(passengers, age=15):
    return (passengers["pclass"] < 3) & (
        (passengers["sex"] == "female") | (passengers["age"] <= age)
    )


fares = np.arange(0, 101, 5)
search = GridSearchCV(
    FunctionClassifier(predict_by_fare), {"fare": fares}, scoring=METRICS, refit="accuracy"
).fit(X, y)
print(f"Best fare: {search.best_params_['fare']}, with accuracy {search.best_score_:.3f}")

figure = Figure()
axes = figure.subplots(subplot_kw={"xlabel": "predicted to survive above this fare"})
for metric in METRICS:
    axes.plot(fares, search.cv_results_[f"mean_test_{metric}"], label=metric)
axes.legend()
figure.savefig("fare.png")

report = compare(
    predict_women_and_children,
    X,
    y,
    cv=StratifiedKFold(10),
    metrics=METRICS,
    opponents=["tree", "forest"],
)
means = report.folds.groupby("model", sort=False)[METRICS].mean()
print("\nWomen and children first, as means of ten folds:", means, report.verdict, sep="\n")
