"""One model-drawn drawing of the penguins: as a classifier, an outlier detector and features."""

from pathlib import Path

import pandas as pd

from drawtool.demo import CREDIT, PENGUINS
from rules import (
    Drawing,
    InteractiveClassifier,
    InteractiveOutlierDetector,
    InteractivePreprocessor,
    compare,
)

drawing = Drawing.load(Path(__file__).with_suffix(".rules.json"))
penguins = pd.read_csv(PENGUINS)

report = compare(drawing, penguins, metrics="accuracy")
print(report.verdict, report.frame[["value", "low", "high"]].round(3), sep="\n")

# With a threshold of 2, a penguin must lie in a region on each of the two charts.
is_outlier = InteractiveOutlierDetector(drawing, threshold=2).predict(penguins) == -1
print(f"\nOutliers: {is_outlier.sum()} of {len(penguins)}")

features = penguins.pipe(InteractivePreprocessor(drawing).pandas_pipe)
print("\nMean votes:", features.groupby("species")[list(drawing.classes)].mean().round(2), sep="\n")

# The chart that needs the bill's depth abstains, and the other still votes.
classifier = InteractiveClassifier(drawing).fit(penguins, penguins["species"])
incomplete_row = pd.DataFrame(
    {"bill_length_mm": [48.0], "bill_depth_mm": [None], "flipper_length_mm": [220]}
)
print("\nWith a missing value:", classifier.explain(incomplete_row), sep="\n")
print(f"\n{CREDIT}")
