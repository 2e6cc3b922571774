"""Maps: accuracy on holdout rows, time against Embedding Atlas, and memory on many texts.

Each command is a whole process. MiniLM, which also makes the vectors, needs the `models` extra.
"""

import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
lazy from sentence_transformers import SentenceTransformer
lazy from sklearn.datasets import load_digits
lazy from sklearn.model_selection import cross_val_score
lazy from sklearn.neighbors import KNeighborsClassifier

from rules import Drawing
from tests.speed.files import measure_process
from tests.speed.harness import Measurement, Timing

CLINC_PATH = Path(__file__).parents[3] / "shared" / "data" / "clinc150.csv"
PEER_PATH = Path(__file__).with_name("embedding_atlas_peer.py")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

_MAP_SCRIPT = """
import sys
sys.modules["pytest"] = None  # NumPy would import it; a user's installation and the peer's lack it
import numpy, pandas
from rules import MapReference
frame = pandas.read_parquet(sys.argv[1])
numpy.save(sys.argv[2], MapReference.fit(frame, "vector").compute_points(frame))
"""


def run_command(*arguments):
    return measure_process("-m", "drawtool", *arguments, repeats=1)


def describe_cost(cost):
    return f"{cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU"


def measure_accuracy(config, title, frame, minimum, *options):
    """Score `suggest` and then `apply` on the holdout rows. An unlabelled row is wrong."""
    data_path, rules_path, output_path = (
        config.scratch_directory / name for name in ("data.parquet", "rules.json", "out.parquet")
    )
    frame.to_parquet(data_path, index=False)
    cost = run_command(
        "suggest", data_path, "--target", "target", *options, "-o", rules_path, "--force"
    )
    frame[Drawing.load(rules_path).split.sealed(frame)].to_parquet(data_path, index=False)
    run_command("apply", rules_path, data_path, "-o", output_path, "--force")
    labelled = pd.read_parquet(output_path)
    accuracy = (labelled["drawn_label"] == labelled["target"]).mean()
    note = f"{len(labelled)} rows; suggest took {describe_cost(cost)}"
    return Measurement(f"{title}: holdout accuracy", accuracy, minimum, note=note)


def compute_neighbor_accuracy(points, y_true):
    """Cross-validate 15 neighbours on `points`. An unplaceable row is wrong."""
    is_placed = np.isfinite(points[:, 0])
    scores = cross_val_score(KNeighborsClassifier(15), points[is_placed], y_true[is_placed], cv=10)
    return scores.mean() * is_placed.mean()


def compare_with_atlas(config, queries):
    vectors = SentenceTransformer(MINILM, device="cpu").encode(queries["text"].tolist())
    vectors_path, points_path = (
        config.scratch_directory / name for name in ("vectors.parquet", "points.npy")
    )

    def measure_map(row_count, *arguments, **options):
        pd.DataFrame({"vector": list(vectors[:row_count])}).to_parquet(vectors_path)
        cost = measure_process(*arguments, vectors_path, points_path, repeats=5, **options)
        y_true = queries["intent"].to_numpy(str)[:row_count]
        return cost, compute_neighbor_accuracy(np.load(points_path), y_true)

    for row_count in (5_000, 19_500):
        cost, accuracy = measure_map(row_count, "-c", _MAP_SCRIPT)
        # The fastest run leaves out the compilation that Numba caches after installation.
        peer_cost, peer_accuracy = measure_map(
            row_count, "-P", PEER_PATH, python=config.embedding_atlas
        )
        title = f"{row_count:,} vectors"
        note = f"CPU {cost.cpu_seconds:.1f} s against {peer_cost.cpu_seconds:.1f} s"
        yield Timing(f"{title}: map", cost.seconds, "Embedding Atlas", peer_cost.seconds, 2, note)
        note = f"Embedding Atlas {peer_accuracy:.4f}"
        yield Measurement(f"{title}: neighbour accuracy", accuracy, peer_accuracy - 0.01, note=note)


def measure_scaling(config, queries):
    """Map and label distinct texts, each made of two random queries."""
    rng, texts = np.random.default_rng(config.seed), queries["text"].to_numpy(object)
    data_path, rules_path, output_path = (
        config.scratch_directory / name for name in ("texts.csv", "texts.json", "labelled.csv")
    )

    def write_texts(row_count):
        first, second = rng.choice(texts, (2, row_count))
        pd.DataFrame({"text": first + " " + second}).to_csv(data_path, index=False)

    write_texts(row_count := config.scale_row_count(100_000))
    cost = run_command("suggest", data_path, "--map", "text", "-o", rules_path)
    title = f"{row_count:,} texts: suggest, peak MB"
    yield Measurement(title, cost.peak_megabytes, maximum=2_000, note=describe_cost(cost))
    max_megabytes = 2_000
    for row_count in map(config.scale_row_count, (250_000, 1_000_000)):
        write_texts(row_count)
        cost = run_command("apply", rules_path, data_path, "-o", output_path, "--force")
        title = f"{row_count:,} texts: apply, peak MB"
        yield Measurement(
            title, cost.peak_megabytes, maximum=max_megabytes, note=describe_cost(cost)
        )
        max_megabytes = 1.2 * cost.peak_megabytes


def measure_timings(config):
    digits = load_digits(as_frame=True).frame
    yield measure_accuracy(config, "Digits", digits, 0.96, "--map", "pixel_*")
    if not CLINC_PATH.exists():
        yield Timing("texts and vectors", None, target=1, note="needs ../shared/data/clinc150.csv")
        return
    queries = pd.read_csv(CLINC_PATH)
    banking = queries[queries["domain"] == "banking"].rename(columns={"intent": "target"})
    banking = banking[["text", "target"]]
    yield measure_accuracy(config, "Banking, offline", banking, 0.85, "--map", "text")
    yield from measure_scaling(config, queries)
    if not importlib.util.find_spec("sentence_transformers"):
        yield Timing("MiniLM and Embedding Atlas", None, target=1, note="needs the models extra")
        return
    options = ("--map", "text", "--model", MINILM)
    yield measure_accuracy(config, "Banking, MiniLM", banking, 0.91, *options)
    if config.embedding_atlas:
        yield from compare_with_atlas(config, queries)
    else:
        yield Timing("Embedding Atlas", None, target=2, note="needs --embedding-atlas PYTHON")
