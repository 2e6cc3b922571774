"""Fits and scores the benchmark's models one after another: `plain_benchmark.py DATA.parquet`.

The training rows are limited as in `compare`. The script has no intervals, ablation or hybrids of
drawing and model, and predicts once with each model.
"""

import sys

import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def main():
    X = pd.read_parquet(sys.argv[1])
    y = X.pop("kind").astype("category").cat.codes
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    boosting = HistGradientBoostingClassifier(early_stopping=False, l2_regularization=1.0)
    for model, max_rows, columns in (
        (DummyClassifier(), None, X.columns),
        (LogisticRegression(max_iter=2_000), 250_000, X.columns),
        (KNeighborsClassifier(), 10_000, X.columns),
        (DecisionTreeClassifier(max_leaf_nodes=8), 250_000, X.columns),
        (boosting, 750_000 // max(3, y.nunique()), X.columns),
        (RandomForestClassifier(), 25_000, X.columns),
        (RandomForestClassifier(), 25_000, X.columns[:2]),
    ):
        pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
        pipeline.fit(X_train[columns][:max_rows], y_train[:max_rows])
        probabilities = pipeline.predict_proba(X_test[columns])
        accuracy = accuracy_score(y_test, probabilities.argmax(axis=1))
        print(model, accuracy, roc_auc_score(y_test, probabilities, multi_class="ovr"))


if __name__ == "__main__":
    main()
