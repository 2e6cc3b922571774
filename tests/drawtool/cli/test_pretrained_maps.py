"""Maps with pretrained models. These download the models, and need the `models` extra."""

import shutil

import numpy as np
import pandas as pd
import pytest

from rules import DataError, Drawing, MapReference
from rules.embeddings.pretrained import load_model
from tests.browser.driver import ServerProcess
from tests.drawtool.cli.test_maps import apply_drawing, score_holdout
from tests.map_inputs import make_images, make_texts

torch = pytest.importorskip("torch", reason='needs pip install ".[models]"')

TEXT_MODEL, IMAGE_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"
pytestmark = pytest.mark.filterwarnings("default::DeprecationWarning", "default::FutureWarning")


def assert_vectors_batch_independent(name, kind, cells):
    """Each batch uses a newly loaded model, whose cache is empty, and its own thread count."""
    results, original_count = [], torch.get_num_threads()
    for thread_count, batch in ((2, cells), (1, cells[::-1]), (3, cells[:1])):
        torch.set_num_threads(thread_count)
        results.append(load_model.__wrapped__(name, kind).embed_cells(batch))
        assert torch.get_num_threads() == thread_count
    torch.set_num_threads(original_count)
    np.testing.assert_array_equal(results[1][::-1], results[0])
    np.testing.assert_array_equal(results[2], results[0][:1])
    assert np.isfinite(results[0][:-1]).all()
    assert np.isnan(results[0][-1]).all()


def test_text_vectors_are_bit_identical_in_any_batch():
    texts = [*make_texts(30).text, "hi", "a long text " * 500, ""]
    assert_vectors_batch_independent(TEXT_MODEL, "text", texts)


def test_image_vectors_are_bit_identical_in_any_batch(tmp_path):
    paths = [str(tmp_path / path) for path in (*make_images(tmp_path, 5).path, "absent.png")]
    assert_vectors_batch_independent(IMAGE_MODEL, "image", paths)


def test_banking_holdout_accuracy(drawtool, outside_data):
    frame = pd.read_csv(outside_data / "clinc150.csv").query("domain == 'banking'")
    options = f"--target intent --map text --model {TEXT_MODEL}"
    assert score_holdout(drawtool, frame[["text", "intent"]], options) >= 0.91


def test_image_map_labels_new_images(drawtool, tmp_path):
    make_images(tmp_path / "old", 60).to_csv("old/data.csv", index=False)
    make_images(tmp_path / "new", 21, seed=1).to_csv("new/data.csv", index=False)
    options = f"--target topic --map path --model {IMAGE_MODEL}"
    assert drawtool(f"suggest old/data.csv {options} -o rules.json")[0] == 0
    labelled = apply_drawing(drawtool, "new/data.csv")
    assert (labelled.drawn_label == labelled.topic).sum() >= 19
    assert Drawing.load("rules.json").maps[0].model == IMAGE_MODEL


def test_server_with_a_model_exits_without_leak_reports(tmp_path):
    make_images(tmp_path, 21).to_csv(tmp_path / "data.csv", index=False)
    server = ServerProcess(tmp_path, "draw", "data.csv", "--map", "path", "--model", IMAGE_MODEL)
    assert server.stop().endswith("Stopped.\n")


def test_model_in_a_directory_can_move_but_not_change(tmp_path):
    model, frame = load_model.__wrapped__(TEXT_MODEL, "text")._model, make_texts(30)
    model.save(str(tmp_path / "model"))
    reference = MapReference.fit(frame, "text", model=str(tmp_path / "model"))
    expected = reference.compute_points(frame)
    moved = reference.replace(model=shutil.move(str(tmp_path / "model"), str(tmp_path / "moved")))
    np.testing.assert_array_equal(moved.compute_points(frame), expected)
    with torch.no_grad():
        next(model.parameters()).add_(0.001 * torch.randn_like(next(model.parameters())))
    model.save(str(tmp_path / "tuned"))
    with pytest.raises(DataError, match="is not the one that the map was fitted with"):
        reference.replace(model=str(tmp_path / "tuned")).compute_points(frame)


def test_unusable_model_is_an_error(tmp_path):
    for model in (str(tmp_path), str(tmp_path / "absent"), IMAGE_MODEL):
        with pytest.raises(DataError, match="as a model for text columns"):
            MapReference.fit(make_texts(30), "text", model=model)
