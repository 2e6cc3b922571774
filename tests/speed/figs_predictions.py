"""Fit FIGS to each ARRAYS.npz that is named, and write its predictions to ARRAYS.npy.

Run with the Python of an environment that has imodels, which needs an older scikit-learn.
"""

import sys
from pathlib import Path

import numpy as np

if __name__ == "__main__":  # the runner imports every module here, without imodels
    from imodels import FIGSClassifier, FIGSRegressor

    for path in map(Path, sys.argv[1:]):
        arrays = np.load(path)
        kind = str(arrays["kind"])
        model = (FIGSRegressor if kind == "numeric" else FIGSClassifier)(
            max_rules=20, random_state=0
        )
        model.fit(arrays["X_train"], arrays["y_train"])
        X_test = arrays["X_test"]
        y_pred = model.predict_proba(X_test)[:, 1] if kind == "rare" else model.predict(X_test)
        np.save(path.with_suffix(".npy"), y_pred)
