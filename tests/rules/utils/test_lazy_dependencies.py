import subprocess
import sys

SCRIPT = """
import sys
from rules.utils.lazy_dependencies import defer_sklearn_dependencies

finders = list(sys.meta_path)
with defer_sklearn_dependencies():
    from sklearn.linear_model import LogisticRegression
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import QuantileTransformer
assert sys.meta_path == finders
assert not {"scipy.stats", "scipy.optimize"} & sys.modules.keys()

X = [[0.0], [1.0], [2.0]]
scores = QuantileTransformer(n_quantiles=3, output_distribution="normal").fit_transform(X)
assert LogisticRegression().fit(scores, [0, 1, 1]).predict(scores).tolist() == [0, 1, 1]
assert {"scipy.stats", "scipy.optimize"} <= sys.modules.keys()
"""


def test_scipy_is_imported_when_sklearn_first_uses_it():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=60)
