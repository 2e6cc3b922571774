import importlib.util
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from drawtool.editor.autosave import Autosave
from drawtool.tables.samples import read_tables
from rules import DataError, Drawing, MapReference, compare
from rules.data.vectors import parse_vectors
from tests.map_inputs import TOPICS, make_images, make_numbers, make_texts, make_vectors


def apply_drawing(drawtool, path):
    exit_code, _, stderr = drawtool(f"apply rules.json {path} -o out.parquet --force")
    assert exit_code == 0, stderr
    return pd.read_parquet("out.parquet")


def score_holdout(drawtool, frame, options):
    frame.to_csv("data.csv", index=False)
    assert drawtool(f"suggest data.csv {options} -o rules.json")[0] == 0
    drawing = Drawing.load("rules.json")
    frame[drawing.split.sealed(frame)].to_csv("holdout.csv", index=False)
    labelled = apply_drawing(drawtool, "holdout.csv")
    return (labelled.drawn_label == labelled[drawing.target]).mean()


def test_digits_holdout_accuracy(drawtool):
    frame = load_digits(as_frame=True).frame
    frame["target"] = "digit " + frame["target"].astype(str)
    assert score_holdout(drawtool, frame, "--target target --map pixel_*") >= 0.96


def test_holdout_rows_do_not_affect_the_map(drawtool):
    frame = make_texts(90).rename_axis("day").reset_index()
    frame.to_csv("data.csv", index=False)
    drawtool("suggest data.csv --target topic --time day --map text -o rules.json")
    drawing = Drawing.load("rules.json")
    is_holdout = drawing.split.sealed(frame)
    assert is_holdout.any()
    assert drawing.maps == (MapReference.fit(frame[~is_holdout], "text"),)


def test_clusters_become_labels_without_a_target(drawtool, tmp_path):
    make_texts(120)[["text"]].to_csv("data.csv", index=False)
    assert drawtool("suggest data.csv --map text -o rules.json")[0] == 0
    make_texts(60, seed=1).to_csv("new.csv", index=False)
    labelled = apply_drawing(drawtool, "new.csv").dropna()
    assert len(labelled) >= 54
    for label, topic in zip(labelled.drawn_label, labelled.topic, strict=True):
        assert label.split(", ")[0] in TOPICS[topic]

    (tmp_path / "other").mkdir()
    autosave = Autosave(tmp_path / "other" / "rules.json")
    autosave.save(Drawing.load("rules.json"))
    assert autosave.read_drawing()[0] == Drawing.load("rules.json")
    autosave.close()

    next(tmp_path.glob("text.*.map.npz")).unlink()
    assert "map.npz is missing" in drawtool("apply rules.json new.csv -o labelled.csv")[0]


def test_vectors_give_the_same_labels_in_every_format(drawtool):
    frame, new_frame = make_vectors(120, width=8), make_vectors(30, seed=1, width=8)
    frame.to_parquet("data.parquet")
    assert drawtool("suggest data.parquet --target topic --map vector -o rules.json")[0] == 0
    drawing = Drawing.load("rules.json")
    expected = drawing.label(new_frame)
    assert (expected == new_frame.topic).mean() > 0.9
    new_frame.to_parquet("new.parquet")
    new_frame.to_json("new.jsonl", orient="records", lines=True)
    new_frame.to_csv("new.csv", index=False)
    for path in ("new.parquet", "new.jsonl", "new.csv"):
        assert apply_drawing(drawtool, path).drawn_label.equals(expected)

    assert drawtool("benchmark rules.json data.parquet --opponent linear --json r.json")[0] == 0
    report = compare(drawing, frame, opponents=["linear"])
    assert json.loads(Path("r.json").read_text())["verdict"] == report.verdict
    assert drawing.split.find_mismatch(frame) is None


def test_image_paths_start_from_the_directory_of_each_table(drawtool, tmp_path):
    make_images(tmp_path / "old", 90).to_csv("old/data.csv", index=False)
    make_images(tmp_path / "new", 30, seed=1).to_csv("new/data.csv", index=False)
    assert drawtool("suggest old/data.csv --target topic --map path -o rules.json")[0] == 0
    Path("new/images/1-0.png").unlink()
    labelled = apply_drawing(drawtool, "new/data.csv")
    assert pd.isna(labelled.drawn_label[0])
    assert (labelled.drawn_label == labelled.topic).sum() >= 27
    command = (
        "benchmark rules.json old/data.csv --test new/data.csv --opponent linear --json r.json"
    )
    assert drawtool(command)[0] == 0
    scores = json.loads(Path("r.json").read_text())["scores"]
    assert min(metrics["accuracy"]["value"] for metrics in scores.values()) > 0.85


def test_several_files_keep_their_vectors_and_image_directory(tmp_path):
    frame = make_images(tmp_path, 12).assign(vector=make_vectors(12, width=4).vector)
    (tmp_path / "other").mkdir()
    paths = [tmp_path / name for name in ("a.parquet", "b.parquet", "other/c.parquet")]
    for path in paths:
        frame.to_parquet(path)
    table = read_tables(paths[:2]).add_vector_columns(["vec*"])
    expected = np.vstack([*frame.vector] * 2)
    np.testing.assert_array_equal(parse_vectors(table.frame.vector, "vector"), expected)
    assert MapReference.fit(table.frame, "path").kind == "image"
    with pytest.raises(DataError, match="several directories"):
        MapReference.fit(read_tables(paths).frame, "path")


def test_numeric_target_gets_regions_for_its_bins(drawtool):
    frame = make_numbers(120).drop(columns="topic").rename(columns={"n11": "price"})
    frame.to_csv("data.csv", index=False)
    command = "suggest data.csv --target price --map n0 --map n1 --map n[2-9] -o rules.json"
    assert drawtool(command)[0] == 0
    drawing = Drawing.load("rules.json")
    assert len(drawing.maps[0].columns) == 10
    assert all(region.name and region.label is None for region in drawing.regions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--target, or a column to find clusters in with --map"),
        ("--target topic --model any", "Name it with --map"),
        ("--map txt", "Did you mean 'text'"),
        pytest.param(
            "--map text --model any",
            "needs the `models` extra",
            marks=pytest.mark.skipif(
                bool(importlib.util.find_spec("sentence_transformers")), reason="has the extra"
            ),
        ),
    ],
)
def test_invalid_options_write_nothing(drawtool, tmp_path, options, message):
    make_texts(30).to_csv("data.csv", index=False)
    assert message in drawtool(f"suggest data.csv {options} -o rules.json")[0]
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]
