import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from rules import DataError, MapReference
from rules.embeddings import layout
from rules.embeddings.images import read_image
from rules.embeddings.neighbors import NeighborIndex
from tests.map_inputs import assert_batch_independent, make_numbers, make_texts

KINDS = ["text", "vector", "numbers", "image"]


def find_unplaceable(reference, X):
    return np.isnan(reference.compute_points(X)).all(axis=1).tolist()


def score_new_rows(reference, frame, new_frame):
    """Return the accuracy of neighbours on the map, where an unplaceable row is wrong."""
    points, new_points = reference.compute_points(frame), reference.compute_points(new_frame)
    is_placed, is_new_placed = np.isfinite(points[:, 0]), np.isfinite(new_points[:, 0])
    model = KNeighborsClassifier().fit(points[is_placed], frame.topic[is_placed])
    is_correct = model.predict(new_points[is_new_placed]) == new_frame.topic[is_new_placed]
    return is_correct.sum() / len(new_frame)


@pytest.mark.parametrize("kind", KINDS)
def test_new_rows_land_among_their_class(get_map, kind):
    reference, frame, new_frame = get_map(kind)
    assert reference.kind == kind
    assert score_new_rows(reference, frame, new_frame) >= 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_points_are_bit_identical_in_any_batch(get_map, kind):
    reference, _, new_frame = get_map(kind)
    assert_batch_independent(reference, new_frame)
    assert reference.compute_points(new_frame[:0]).shape == (0, 2)


def test_points_are_identical_across_chunks_threads_and_frame_types(get_map):
    reference, _, frame = get_map("numbers")
    expected = reference.compute_points(frame)
    with threadpool_limits(2):
        repeated = reference.compute_points(pd.concat([frame] * 40))
    np.testing.assert_array_equal(repeated, np.tile(expected, (40, 1)))
    for X in (pl.from_pandas(frame), pa.table(frame), frame.iloc[:, ::-1]):
        np.testing.assert_array_equal(reference.compute_points(X), expected)


def test_neighbor_ties_go_to_the_lower_index():
    rng = np.random.default_rng(0)
    points, queries = (5_000 + rng.integers(3, size=(size, 20)) for size in (700, 1_100))
    distances = ((queries[:, None] - points) ** 2).sum(axis=2)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :9]
    index = NeighborIndex(points)
    for rows in (slice(None), slice(7, 8)):
        actual_distances, actual = index.find_nearest(queries[rows], 9)
        np.testing.assert_array_equal(actual, expected[rows])
        np.testing.assert_array_equal(actual_distances, np.sort(distances[rows])[:, :9])


def test_vectors_have_the_same_point_as_lists_and_as_text(get_map):
    reference, _, frame = get_map("vector")
    for format_vector in (
        np.ndarray.tolist,
        lambda vector: str(vector.tolist()),
        lambda vector: " ".join(map(str, vector)),
        lambda vector: np.array2string(vector, floatmode="unique"),
    ):
        cells = pd.Series([*map(format_vector, frame.vector), None])
        points = reference.compute_points({"vector": cells})
        np.testing.assert_array_equal(points[:-1], reference.compute_points(frame))
        assert np.isnan(points[-1]).all()


def test_unfamiliar_or_missing_text_is_unplaceable(get_map):
    reference, _, _ = get_map("text")
    texts = ["BAKE the flour ", "zxqv wkjp", "今日は晴れです", "quarterly kernel panic", " ", None]
    assert find_unplaceable(reference, {"text": texts}) == [False, *[True] * 5]


def test_unfamiliar_vector_is_unplaceable(get_map):
    reference, frame, _ = get_map("vector")
    vector, random_vector = frame.vector[0], np.random.default_rng(5).normal(size=140)
    vectors = [vector, 0 * vector, 1e30 * vector, random_vector, [*vector[1:], np.nan], []]
    X = {"vector": [np.asarray(vector, float) for vector in vectors]}
    assert find_unplaceable(reference, X) == [False, *[True] * 5]


def test_missing_number_is_accepted_only_in_a_column_that_had_some():
    frame = make_numbers(45)
    frame.loc[::5, "n3"] = np.nan
    reference = MapReference.fit(frame, "*", target="topic")
    rows = frame.iloc[[1] * 4].reset_index(drop=True)
    rows.loc[1, "n3"], rows.loc[2, "n4"], rows.loc[3, "n0"] = np.nan, np.nan, 1e300
    assert find_unplaceable(reference, rows) == [False, False, True, True]


def test_missing_or_unreadable_image_is_unplaceable(get_map, tmp_path, monkeypatch):
    reference, frame, _ = get_map("image")
    monkeypatch.chdir(frame.attrs["image_directory"])  # the default for a frame without `attrs`
    Image.new("RGB", (9, 9), "red").save(tmp_path / "unfamiliar.png")
    (tmp_path / "text.png").write_text("not an image")
    paths = [str(tmp_path / name) for name in ("unfamiliar.png", "text.png", "absent.png", "")]
    X = {"path": [frame.path[0], *paths, "a\0.png", None]}
    assert find_unplaceable(reference, X) == [False, *[True] * 6]


def test_transparent_and_16_bit_images_keep_their_appearance(tmp_path):
    Image.new("RGBA", (2, 2)).save(tmp_path / "transparent.png")
    Image.new("I;16", (2, 2), 2**15).save(tmp_path / "deep.png")
    assert read_image(tmp_path / "transparent.png", 2).getpixel((0, 0)) == (255, 255, 255)
    assert read_image(tmp_path / "deep.png", 2).getpixel((0, 0)) == (128, 128, 128)


def test_large_table_is_reduced_to_landmarks(monkeypatch):
    monkeypatch.setattr(layout, "_MAX_LANDMARKS", 40)
    frame = make_numbers(400)
    reference = MapReference.fit(frame, "n*")
    assert len(reference.map_file.fitted_map.layout.landmarks) == 40
    assert score_new_rows(reference, frame, make_numbers(60, seed=1)) >= 0.95


def test_fit_is_repeatable_and_reports_progress(get_map):
    reference, frame, _ = get_map("text")
    reports = []
    assert MapReference.fit(frame, "TEXT", on_progress=lambda *r: reports.append(r)) == reference
    assert (reports[0], reports[-1]) == (("Reading rows", 0), ("Computing the layout", 1))


def test_exception_from_progress_callback_cancels_fit():
    def cancel(step, fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        MapReference.fit(make_texts(30), "text", on_progress=cancel)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("txt", {}, "no column 'txt'. Did you mean 'text'"),
        ("n0", {}, "'n0' has no text"),
        (["n0", "text"], {}, "needs numbers in each, unlike 'text'"),
        ("topic", {"target": "topic"}, "cannot read the target"),
        ("topic", {}, "No two distinct texts|at least 10 distinct"),
        ("n*", {"model": "any"}, "needs a column of text or image paths"),
        ("ragged", {}, "length 3, but the map needs length 2"),
        ("path", {}, "got 0. 'path' must name image files, relative to"),
    ],
)
def test_invalid_input_names_the_cause(columns, options, message):
    frame = make_numbers(20).assign(
        text=make_texts(20).text, ragged=["[1, 2]"] * 19 + ["[1, 2, 3]"], path="absent.png"
    )
    with pytest.raises(DataError, match=message):
        MapReference.fit(frame, columns, **options)


def test_other_input_than_the_fitted_one_is_an_error(get_map):
    with pytest.raises(DataError, match="length 2, but the map needs length 140"):
        get_map("vector")[0].compute_points({"vector": ["[1, 2]"]})
    with pytest.raises(DataError, match="must hold vectors"):
        get_map("vector")[0].compute_points({"vector": ["one two"]})
    with pytest.raises(DataError, match="not fitted with kind='text', model='other'"):
        get_map("text")[0].replace(model="other").compute_points({"text": ["oven"]})
