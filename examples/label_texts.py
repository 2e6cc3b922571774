"""Take texts from raw to labelled to a trained model: `python label_texts.py clinc150.csv`.

The table is CLINC150 (Larson et al., EMNLP 2019; CC BY 3.0), with the columns text, intent, domain
and part. The drawing is suggested from the training texts alone. The true intents stand in for a
person who reads five rows of each cluster to name it, and then score the test texts.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from rules import Drawing

ROWS_READ_PER_CLUSTER = 5

if len(sys.argv) != 2:
    sys.exit(__doc__)
queries = pd.read_csv(sys.argv[1]).query("domain == 'banking'")
train_rows, test_rows = (queries[queries["part"] == part] for part in ("train", "test"))

# Raw texts to a map, with a region around each cluster.
with TemporaryDirectory() as directory:
    train_rows[["text"]].to_csv(Path(directory, "texts.csv"), index=False)
    command = ["drawtool", "suggest", "texts.csv", "--map", "text", "-o", "texts.rules.json"]
    subprocess.run([sys.executable, "-m", *command], cwd=directory, check=True, capture_output=True)
    drawing = Drawing.load(Path(directory, "texts.rules.json"))

# Clusters to labels. In the editor, this is reading a region's rows and renaming its label.
clusters = drawing.label(train_rows)
rows_read = train_rows.groupby(clusters).head(ROWS_READ_PER_CLUSTER)
intents = rows_read.groupby(clusters)["intent"].agg(lambda values: values.mode()[0])
labelled = train_rows[["text"]].assign(label=clusters.map(intents)).dropna()
print(f"Read {len(rows_read)} texts in {len(intents)} clusters, and labelled {len(labelled)}.")


def predict_test_rows(rows: pd.DataFrame, target: str):
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(alpha=0.1))
    return model.fit(rows["text"], rows[target]).predict(test_rows["text"])


predictions = {
    "the drawing alone": drawing.label(test_rows).map(intents),
    "a model trained on the drawn labels": predict_test_rows(labelled, "label"),
    "the same model trained on only the texts that were read": predict_test_rows(
        rows_read, "intent"
    ),
    "the same model trained on every true label": predict_test_rows(train_rows, "intent"),
}
print(f"Accuracy on {len(test_rows)} new texts (no label counts as wrong):")
for name, labels in predictions.items():
    print(f"  {(labels == test_rows['intent']).mean():.2f}  {name}")
