"""Find the 5% of districts at the top price: `python rare_class.py california_housing.csv`.

housing.py names the source. The region is model-drawn, around the ordinary visible districts.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, precision_recall_fscore_support
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split

from rules import (
    Axis,
    Chart,
    Drawing,
    InteractiveClassifier,
    InteractiveOutlierDetector,
    Region,
    compare,
)

X = pd.read_csv(sys.argv[1])
is_capped = X.pop("median_house_value").to_numpy() >= 500_000


def min_precision_recall(y_true, y_pred):
    """Return min(precision, recall), which penalises too few and too many positives alike."""
    scores = precision_recall_fscore_support(y_true, y_pred, average="binary", zero_division=0)
    return min(scores[:2])


report = compare(
    InteractiveOutlierDetector.from_json(Path(__file__).with_suffix(".rules.json")),
    X,
    is_capped,
    metrics=[min_precision_recall, "precision", "recall"],
    opponents={
        "isolation_forest": "isolation_forest",
        "weighted_linear": LogisticRegression(class_weight="balanced"),
        "weighted_forest": "forest",
    },
)
print(report.verdict, report.frame["value"].unstack(sort=False).round(3), sep="\n")

# Three model-drawn income bands flag capped districts. The probabilities rank them by reliability.
bands = [Region(f"over {low}", True, range=(low, None)) for low in (5, 7, 9)]
drawn = InteractiveClassifier(Drawing(charts=[Chart("c1", Axis("median_income"), regions=bands)]))
X_train, X_test, y_train, y_test = train_test_split(X, is_capped, random_state=0)
print(f"\n{'':12}precision  recall  Brier score")
for name, model in {
    "as drawn": drawn,
    "tuned": TunedThresholdClassifierCV(drawn, scoring="f1"),
    "calibrated": CalibratedClassifierCV(drawn, method="isotonic"),
}.items():
    y_pred = model.fit(X_train, y_train).predict(X_test)
    precision, recall, *_ = precision_recall_fscore_support(y_test, y_pred, average="binary")
    brier_score = brier_score_loss(y_test, model.predict_proba(X_test)[:, 1])
    print(f"{name:12}{precision:9.3f}{recall:8.3f}{brier_score:13.3f}")
