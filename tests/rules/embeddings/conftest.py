from functools import cache, partial

import pytest

from rules import MapReference
from tests import map_inputs


@pytest.fixture(scope="session")
def get_map(tmp_path_factory):
    """A function from a kind to its map, the rows that it was fitted on, and new rows."""
    inputs = {
        "text": (map_inputs.make_texts, "text", 90),
        "vector": (map_inputs.make_vectors, "vector", 180),
        "numbers": (map_inputs.make_numbers, "n*", 90),
        "image": (partial(map_inputs.make_images, tmp_path_factory.mktemp("photos")), "path", 90),
    }

    @cache
    def fit_map(kind):
        make_frame, pattern, row_count = inputs[kind]
        frame = make_frame(row_count)
        return MapReference.fit(frame, pattern), frame, make_frame(60, seed=1)

    return fit_map
