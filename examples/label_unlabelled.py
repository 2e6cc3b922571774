"""Label a table that has no labels, train a model on them, and score it on the true labels.

The drawing is model-drawn, around the three clusters that the penguins of 2007 and 2008 form with
their species hidden. The names of the clusters come from general knowledge of these birds. The
model is scored on 2009, which neither it nor the drawing has seen.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drawtool.demo import CREDIT, PENGUINS
from drawtool.tables import Table, read_table, write_labelled
from rules import Drawing

FEATURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
drawing = Drawing.load(Path(__file__).with_suffix(".rules.json"))

penguins = pd.read_csv(PENGUINS).dropna(subset=FEATURES)
train_rows, test_rows = penguins[penguins["year"] < 2009], penguins[penguins["year"] == 2009]
unlabelled = Table.from_frame(train_rows.drop(columns="species"), "the unlabelled penguins")

# Equivalent to `drawtool apply RULES DATA -o labelled.csv`.
with TemporaryDirectory() as output_directory:
    output_path = Path(output_directory) / "labelled.csv"
    print(write_labelled(drawing, unlabelled, output_path))
    labelled = read_table(output_path).frame.dropna(subset="drawn_label")


def fit_model(rows: pd.DataFrame, target: str):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(rows[FEATURES], rows[target])


predictions = {
    "the drawing alone": drawing.label(test_rows),
    "a model trained on the drawn labels": fit_model(labelled, "drawn_label").predict(
        test_rows[FEATURES]
    ),
    "the same model trained on the truth": fit_model(train_rows, "species").predict(
        test_rows[FEATURES]
    ),
}
print(f"\nRight, of the {len(test_rows)} penguins of 2009 (no label counts as wrong):")
for name, labels in predictions.items():
    print(f"  {(labels == test_rows['species']).sum():3}  {name}")
print(f"\n{CREDIT}")
