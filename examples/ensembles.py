"""A model-drawn drawing and a written rule inside other estimators."""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drawtool.demo import CREDIT, PENGUINS
from rules import (
    Drawing,
    FallbackClassifier,
    FunctionClassifier,
    InteractiveClassifier,
    InteractiveOutlierDetector,
)

drawing = Drawing.load(Path(__file__).with_name("penguins.rules.json"))
FEATURES = list(drawing.columns)
penguins = pd.read_csv(PENGUINS).dropna(subset=FEATURES)
holdout = drawing.split.sealed(penguins)
X, y = penguins[FEATURES], penguins["species"]

drawn_classifier = InteractiveClassifier(drawing)
linear_model = make_pipeline(
    make_column_transformer((StandardScaler(), FEATURES)), LogisticRegression()
)
models = {
    "the drawing": drawn_classifier,
    "voting with a linear model": VotingClassifier(
        [("a", drawn_classifier), ("b", linear_model)], voting="soft"
    ),
    "stacking with a linear model": StackingClassifier(
        [("a", drawn_classifier), ("b", linear_model)]
    ),
}
scores = {
    name: (model.fit(X[~holdout], y[~holdout]).predict(X[holdout]) == y[holdout]).mean()
    for name, model in models.items()
}
print("Accuracy on the sealed rows:", pd.Series(scores).round(3).to_string(), sep="\n")

# A rule that returns a probability, with its threshold learned from the data.
is_gentoo = y == "Gentoo"
flipper_rule = FunctionClassifier(lambda frame: (frame["flipper_length_mm"] - 150) / 100)
tuned = TunedThresholdClassifierCV(flipper_rule).fit(X[~holdout], is_gentoo[~holdout])
print(
    f"\nA Gentoo has flippers from {150 + 100 * tuned.best_threshold_:.0f} mm: "
    f"accuracy {tuned.score(X[holdout], is_gentoo[holdout]):.3f}"
)

with_fallback = FallbackClassifier(
    linear_model,
    "ask",
    detector=InteractiveOutlierDetector(drawing, threshold=2),
    min_confidence=0.8,
)
explanation = with_fallback.fit(X[~holdout], y[~holdout]).explain(X[holdout])
explanation["correct"] = explanation["prediction"] == y[holdout]
print("\nFell back:", explanation["reason"].value_counts().to_dict())
accuracy = explanation["correct"][explanation["reason"].isna()].mean()
print(f"Accuracy on the rest: {accuracy:.3f}\n\n{CREDIT}")
