"""What preprocessing does to a model, on a ring around a core that was painted as in `sketch`.

x runs to 1,000 and y to 1. The data and the region around the core are model-drawn.
"""

from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, QuantileTransformer, StandardScaler

from rules import Drawing, InteractivePreprocessor

drawing = Drawing.load(Path(__file__).with_suffix(".rules.json"))
# Shuffled, because neighbours at equal distances are taken in order, and strokes come by label.
X = pd.read_csv(Path(__file__).with_suffix(".csv")).sample(frac=1, random_state=0)
y = X.pop("label")
holdout = drawing.split.sealed(X)

PREPROCESSORS = {
    "none": [],
    "scaling": [StandardScaler()],
    "quantiles": [QuantileTransformer(n_quantiles=100)],
    "polynomial": [StandardScaler(), PolynomialFeatures(2)],
    "drawn features": [InteractivePreprocessor(drawing)],
}
MODELS = {"linear": LogisticRegression(), "neighbours": KNeighborsClassifier()}

scores = pd.DataFrame(index=list(PREPROCESSORS), columns=list(MODELS), dtype=float)
for preprocessor, steps in PREPROCESSORS.items():
    for name, model in MODELS.items():
        fitted = make_pipeline(*steps, model).fit(X[~holdout], y[~holdout])
        scores.loc[preprocessor, name] = fitted.score(X[holdout], y[holdout])
print(f"Accuracy on {holdout.sum()} sealed rows:", scores.round(3), sep="\n")
