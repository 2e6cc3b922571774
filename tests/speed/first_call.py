"""Prints the seconds of this process's first `transform`, given a drawing and a NumPy file."""

import sys

import numpy as np
import pandas as pd

from rules import InteractivePreprocessor
from tests.speed.harness import measure_best_time

if __name__ == "__main__":
    preprocessor = InteractivePreprocessor.from_json(sys.argv[1])
    X = pd.DataFrame(np.load(sys.argv[2]), columns=["x", "y"])
    print(measure_best_time(lambda: preprocessor.transform(X), 1))
