"""Times either library's InteractiveClassifier. As a script, it times human-learn's."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.base import clone

from tests.speed.harness import measure_best_time


def time_classifier(classifier_class, drawing_path, rows_path):
    """Return the seconds to predict all rows, to predict one, and to clone, fit and predict 300."""
    drawing, X = json.loads(Path(drawing_path).read_bytes()), pd.read_csv(rows_path)
    y = X.pop("species")
    single_row, X_small, y_small = X[:1], X[:300], y[:300]
    unfitted = classifier_class(drawing)
    fitted = clone(unfitted).fit(X_small, y_small)
    return {
        "all": measure_best_time(lambda: fitted.predict(X)),
        "one": measure_best_time(lambda: fitted.predict(single_row), 500),
        "fit": measure_best_time(
            lambda: clone(unfitted).fit(X_small, y_small).predict(X_small), 50
        ),
    }


if __name__ == "__main__":
    from hulearn.classification import InteractiveClassifier

    print(json.dumps(time_classifier(InteractiveClassifier, *sys.argv[1:])))
