import io
import json
import pickle
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from rules import (
    Axis,
    Chart,
    Drawing,
    DrawingError,
    InteractiveClassifier,
    InteractivePreprocessor,
    MapReference,
    Parent,
    Region,
    compare,
)
from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.problem import Problem
from rules.embeddings.fitted_map import FittedMap
from rules.embeddings.map_file import MapFile
from rules.formats.drawing_json import to_archive
from tests.map_inputs import draw_topics, make_texts


@pytest.fixture
def drawing(get_map):
    return draw_topics(*get_map("text")[:2])


@pytest.fixture
def new_rows(get_map):
    return get_map("text")[2]


def test_drawing_keeps_its_map_in_another_process(drawing, new_rows, tmp_path):
    model = InteractiveClassifier(drawing).fit(new_rows[["text"]], new_rows.topic)
    (tmp_path / "model.pickle").write_bytes(pickle.dumps((clone(model), new_rows)))
    script = """
import gc, pickle, pathlib, sys
from rules import Drawing
model, rows = pickle.loads(pathlib.Path("model.pickle").read_bytes())
gc.collect()
model.drawing.save("copy.json")
del model
gc.collect()
Drawing.load("copy.json").maps[0].compute_points(rows).tofile("points")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "points").read_bytes() == drawing.maps[0].compute_points(new_rows).tobytes()


def test_file_has_only_numeric_arrays(drawing):
    with np.load(io.BytesIO(drawing.maps[0].map_file.content), allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("bif")


def test_file_with_a_pickle_is_refused():
    buffer = io.BytesIO()
    np.savez(buffer, version=1, center=np.array([{}]))
    with pytest.raises(DrawingError, match="not valid: Object arrays cannot be loaded"):
        _ = MapFile.from_bytes(buffer.getvalue()).fitted_map


def test_changed_or_missing_file_is_an_error_until_saved_again(drawing, tmp_path):
    rules_path, map_path = tmp_path / "rules.json", tmp_path / drawing.maps[0].file
    drawing.save(rules_path)
    map_path.write_bytes(map_path.read_bytes()[::-1])
    with pytest.raises(DrawingError, match=f"{map_path.name} has changed"):
        Drawing.load(rules_path)
    drawing.save(rules_path)
    assert Drawing.load(rules_path) == drawing
    map_path.unlink()
    with pytest.raises(DrawingError, match=f"{map_path.name} is missing"):
        Drawing.load(rules_path)


def test_parsed_json_without_its_map_is_an_error(drawing, new_rows):
    digest = drawing.maps[0].sha256
    text = json.dumps(drawing.to_data()).replace(digest[:12], "0" * 12)
    with pytest.raises(DrawingError, match=r"needs the map file text.000000000000.map.npz"):
        Drawing.from_data(json.loads(text)).label(new_rows)


def test_file_name_cannot_have_a_directory(drawing):
    (reference,) = drawing.maps
    with pytest.raises(DrawingError, match="without a directory"):
        reference.replace(file=f"../{reference.file}")


def test_archive_has_drawing_and_map(drawing, tmp_path):
    path, content = tmp_path / "rules.zip", to_archive(drawing, "rules.json")
    path.write_bytes(content)
    assert Drawing.load(path) == drawing
    path.write_bytes(content[:-100])
    with pytest.raises(DrawingError, match="Cannot read the drawing"):
        Drawing.load(path)


def test_each_call_embeds_a_row_once(drawing, new_rows, monkeypatch):
    (reference,) = drawing.maps
    strip = Chart("c2", Axis(map=reference, dimension=1), regions=[Region("r", range=(0, None))])
    other = Chart("c3", Axis("length"), regions=[Region("s", range=(0, None))])
    drawing = drawing.replace(charts=[*drawing.charts, other, strip])
    X = new_rows[["text"]].assign(length=1.0)
    row_counts, compute_points = [], FittedMap.compute_points

    def count_rows(self, map_input, data, on_progress):
        row_counts.append(len(data))
        return compute_points(self, map_input, data, on_progress)

    monkeypatch.setattr(FittedMap, "compute_points", count_rows)
    model = InteractiveClassifier(drawing).fit(X, new_rows.topic)
    assert model.score(X, new_rows.topic) >= 0.95
    InteractivePreprocessor(drawing).transform(X)
    drawing.explain(X)
    assert row_counts == [len(X)] * 4


def test_dask_labels_equal_pandas_labels(drawing, new_rows):
    labels = drawing.label(dd.from_pandas(new_rows, npartitions=4)).compute(scheduler="sync")
    assert labels.tolist() == drawing.label(new_rows).tolist()


def test_child_map_abstains_only_inside_its_parent(drawing, get_map):
    _, frame, _ = get_map("text")
    child_map = MapReference.fit(frame[frame.topic == "travel"], "text")
    everything = Region("all", "trip", outline=[(-1e4, -1e4), (1e4, -1e4), (0, 1e4)])
    child = Chart.from_map("c2", child_map, Parent("travel")).replace(regions=[everything])
    result = drawing.replace(charts=[*drawing.charts, child]).explain(frame)
    assert result.label.tolist() == frame.topic.replace("travel", "trip").tolist()
    assert not result.abstained.map(len).any()


def test_learned_models_get_the_embedding_of_the_map(drawing, new_rows):
    X = new_rows[["text"]]
    features = FeatureSet.from_table(X, {}, ["text"], drawing.maps)
    problem = Problem.from_target("classification", new_rows.topic.to_numpy(), None)
    actual = features.build_preprocessor(problem, seed=0).fit_transform(X)
    embeddings = drawing.maps[0].compute_embeddings(X).astype(float)
    centred = np.nan_to_num(embeddings - np.nanmean(embeddings, axis=0))
    np.testing.assert_allclose(actual / actual.std(), centred / centred.std(), atol=1e-9)

    test_rows = pd.concat([new_rows, pd.DataFrame({"text": [None], "topic": "travel"})])
    report = compare(drawing, make_texts(90), test=test_rows, opponents=["linear", "neighbours"])
    assert min(scores["accuracy"].value for scores in report.scores.values()) >= 0.95
