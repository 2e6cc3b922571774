"""The classifier against human-learn's, which runs in a separate environment."""

import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from drawtool.demo import PENGUINS
from rules import Drawing, InteractiveClassifier
from tests.speed.classifier_work import time_classifier
from tests.speed.harness import Timing, measure_best_time
from tests.speed.inputs import make_uncached_copy

ROOT = Path(__file__).parents[2]
DRAWING_PATH = ROOT.parent / "shared" / "data" / "human_learn_penguins.json"


def sample_penguins(rng, row_count):
    """Resample `row_count` penguins, adding Gaussian noise so that every row is distinct."""
    penguins = pd.read_csv(PENGUINS).dropna().sample(row_count, replace=True, random_state=rng)
    for name in Drawing.load(DRAWING_PATH).columns:
        penguins[name] += rng.normal(0, penguins[name].std() / 10, row_count)
    return penguins


def measure_timings(config):
    if not DRAWING_PATH.exists():
        yield Timing("penguins", None, target=1, note=f"needs ../shared/data/{DRAWING_PATH.name}")
        return
    X, path = (
        sample_penguins(np.random.default_rng(config.seed), config.scale_row_count(100_000)),
        config.scratch_directory / "X.csv",
    )
    X.to_csv(path, index=False)
    baseline_result, note = {}, "" if config.human_learn else "needs --human-learn PYTHON"
    if config.human_learn:
        command = [
            config.human_learn.absolute(),
            "-m",
            "tests.speed.classifier_work",
            DRAWING_PATH,
            path,
        ]
        baseline_result = json.loads(subprocess.check_output(command, cwd=ROOT))
    measured = time_classifier(InteractiveClassifier, DRAWING_PATH, path)
    classifiers = (
        InteractiveClassifier(make_uncached_copy(Drawing.load(DRAWING_PATH))) for _ in range(9)
    )
    fitted = [classifier.fit(X[:300], X["species"][:300]) for classifier in classifiers]
    first_call_seconds = min(
        measure_best_time(partial(classifier.predict, X), 1) for classifier in fitted
    )
    for title, seconds, key, target_speedup in (
        (f"penguins: predict {len(X):,} rows, first call", first_call_seconds, "all", 2_000),
        (f"penguins: predict {len(X):,} rows, repeated", measured["all"], "all", 2_000),
        ("penguins: predict one row", measured["one"], "one", 5),
        ("penguins: clone, fit and predict 300 rows", measured["fit"], "fit", 10),
    ):
        yield Timing(title, seconds, "human-learn", baseline_result.get(key), target_speedup, note)
