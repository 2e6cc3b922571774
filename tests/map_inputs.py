"""Seeded tables of each kind of map input, in which `topic` is the true class."""

import numpy as np
import pandas as pd
from PIL import Image

from rules import Chart, Drawing, Region

TOPICS = {
    "banking": "transfer balance savings account deposit cheque overdraft interest",
    "cooking": "recipe oven bake flour garlic simmer butter roast",
    "travel": "flight hotel luggage passport airport visa booking train",
}
_SHARED_WORDS = ["please", "help", "need", "today", "about", "the", "my"]


def make_topics(row_count):
    return np.resize(list(TOPICS), row_count)


def make_texts(row_count, seed=0):
    rng, topics = np.random.default_rng(seed), make_topics(row_count)
    texts = [
        " ".join([*rng.choice(_SHARED_WORDS, 2), *rng.choice(TOPICS[topic].split(), 4)])
        for topic in topics
    ]
    return pd.DataFrame({"text": texts, "topic": topics})


def make_matrix(row_count, width, seed=0):
    centres = np.random.default_rng(99).normal(size=(len(TOPICS), width))
    noise = np.random.default_rng(seed).normal(scale=0.3, size=(row_count, width))
    return (centres[np.arange(row_count) % len(TOPICS)] + noise).astype(np.float32)


def make_vectors(row_count, seed=0, width=140):
    vectors = list(make_matrix(row_count, width, seed))
    return pd.DataFrame({"vector": vectors, "topic": make_topics(row_count)})


def make_numbers(row_count, seed=0):
    """Return 12 columns whose scales differ by up to a factor of a million."""
    matrix = make_matrix(row_count, 12, seed) * np.geomspace(1e-3, 1e3, 12)
    return pd.DataFrame(matrix).add_prefix("n").assign(topic=make_topics(row_count))


def make_images(directory, row_count, seed=0):
    """Write noisy horizontal, vertical and diagonal stripes; the paths start from `directory`."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((32, 32))
    (directory / "images").mkdir(parents=True, exist_ok=True)
    paths = [f"images/{seed}-{index}.png" for index in range(row_count)]
    for index, path in enumerate(paths):
        stripes = ((y, x, x + y)[index % 3] + rng.integers(8)) // 4 % 2
        pixels = 180 * stripes + rng.integers(70, size=(32, 32))
        Image.fromarray(pixels.astype(np.uint8)).save(directory / path)
    frame = pd.DataFrame({"path": paths, "topic": make_topics(row_count)})
    frame.attrs["image_directory"] = str(directory)
    return frame


def draw_topics(reference, frame):
    """Return a drawing with a box around the points of each topic of `frame`."""
    points, regions = reference.compute_points(frame), []
    for topic in TOPICS:
        members = points[frame["topic"] == topic]
        (left, bottom), (right, top) = np.nanmin(members, 0) - 0.1, np.nanmax(members, 0) + 0.1
        outline = [(left, bottom), (right, bottom), (right, top), (left, top)]
        regions.append(Region(topic, topic, outline=outline))
    return Drawing("topic", charts=[Chart.from_map("c1", reference).replace(regions=regions)])


def assert_batch_independent(reference, frame):
    """Assert that each row of `frame` has the same point alone, shuffled and in other batches."""
    expected = reference.compute_points(frame)
    order = np.random.default_rng(0).permutation(len(frame))
    for indices in [order, *np.split(order, [1, 2, 3, 5, 12, 29])]:
        assert (
            reference.compute_points(frame.iloc[indices]).tobytes() == expected[indices].tobytes()
        )
