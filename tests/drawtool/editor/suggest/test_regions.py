import numpy as np
import pandas as pd
import pytest

from drawtool.editor.suggest.detail import DETAILS
from drawtool.editor.suggest.refit import tighten_region
from drawtool.editor.suggest.regions import suggest_regions
from rules import Axis, Chart, DataError, Drawing, InteractiveRegressor, Region
from tests.rules.drawings import make_box

X, Y, LABELS = Axis("x"), Axis("y"), ("a", "b", "c")


def make_blobs(seed=0, row_count=600):
    y_true = np.arange(row_count, dtype=np.int16) % 3
    centres = np.array([(0, 0), (7, 0), (3, 7)])[y_true]
    return pd.DataFrame(np.random.default_rng(seed).normal(centres), columns=["x", "y"]), y_true


def make_rare_class(row_count=6_000):
    """Return normal rows, of which about 3% have class 1, mostly near (1, 1)."""
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(row_count, 2)), columns=["x", "y"])
    probabilities = 0.9 * np.exp(-((frame.x - 1) ** 2 + (frame.y - 1) ** 2) / 0.2)
    return frame, (generator.random(row_count) < probabilities).to_numpy(np.int16)


def predict_labels(frame, regions, axes=(X, Y)):
    return Drawing(charts=[Chart("c", *axes, regions=regions)]).label(frame)


@pytest.mark.parametrize(
    ("transform", "scale"),
    [(np.exp, "log"), (lambda x: x * 1e-9, "linear"), (lambda x: x + 1e9, "linear")],
)
def test_one_polygon_per_class_generalises_to_new_rows(transform, scale):
    (train, y_train), (test, y_test) = make_blobs(), make_blobs(seed=1)
    axes = Axis("x", scale), Axis("y", scale)
    regions = suggest_regions(transform(train), y_train, LABELS, *axes)
    assert sorted(region.label for region in regions) == list(LABELS)
    assert all(region.suggested and len(region.outline) <= 12 for region in regions)
    assert (predict_labels(transform(test), regions, axes) == np.take(LABELS, y_test)).mean() > 0.97


def test_class_enclosed_by_another_is_separated():
    frame, _ = make_blobs()
    y_true = (np.hypot(frame.x, frame.y) < 1).to_numpy(np.int16)
    regions = suggest_regions(frame, y_true, LABELS, X, Y)
    assert (predict_labels(frame, regions) == np.take(LABELS, y_true)).mean() > 0.97


@pytest.mark.parametrize(("offset", "label"), [(0, "c"), (0, None), (10, None), (1_000, "c")])
def test_rare_distant_class_gets_region(offset, label):
    frame, y_true = make_blobs(row_count=90_000)
    frame["y"] += offset * (y_true == 2)
    row_mask = (y_true < 2) | (frame.index < 120)
    frame, y_true = frame[row_mask], y_true[row_mask]
    y_pred = predict_labels(frame, suggest_regions(frame, y_true, LABELS, X, Y, label=label))
    assert set(y_pred.dropna()) == set(label or LABELS)
    assert (y_pred == "c")[y_true == 2].mean() > 0.9
    assert (y_pred == "c")[y_true < 2].sum() < 10


def test_histogram_gets_unbounded_ranges():
    frame, y_true = make_blobs()
    regions = suggest_regions(frame, y_true // 2, LABELS, Y, None)
    assert predict_labels({"y": [-1e9, 2, 5, 1e9]}, regions, [Y]).tolist() == ["a", "a", "b", "b"]


def test_region_is_unbounded_only_where_it_reaches_the_last_rows():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(2_000, 2)), columns=["x", "y"])
    y_true = ((frame.x > 0.7) & frame.y.between(0.3, 0.7)).to_numpy(np.int16)
    (region,) = suggest_regions(frame, y_true, LABELS, X, Y, label="b")
    assert region.unbounded == ("right",)
    is_inside = predict_labels({"x": [1e6, 1e6], "y": [0.5, 0.9]}, [region]).notna()
    assert is_inside.tolist() == [True, False]


def test_rare_label_gets_precise_core_inside_wider_region():
    frame, y_true = make_rare_class()
    regions = suggest_regions(frame, y_true, LABELS, X, Y, label="b")
    wide, core = (predict_labels(frame, [region]).notna().to_numpy() for region in regions)
    assert wide[core].mean() > 0.95
    assert y_true[core].mean() > y_true[wide].mean() + 0.1
    assert wide[y_true == 1].mean() > 0.75


@pytest.mark.parametrize("name", DETAILS)
def test_detail_limits_regions_and_vertices(name):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(0, 5, (3_000, 2)), columns=["x", "y"])
    y_true = (frame.x.astype(int) * 5 + frame.y.astype(int)).to_numpy(np.int16)
    detail = DETAILS[name]
    regions = suggest_regions(frame, y_true, range(25), X, Y, detail=detail)
    assert min(25, detail.max_regions) <= len(regions) <= detail.max_regions
    assert max(len(region.outline) for region in regions) <= detail.max_vertices


@pytest.mark.parametrize(("axes", "min_score"), [((X, Y), 0.9), ((X,), 0.8)])
def test_regions_for_numeric_target_cover_chart_and_predict_it(axes, min_score):
    frame, _ = make_blobs()
    y_true = (frame.x + frame.y / 2).to_numpy()
    regions = suggest_regions(frame, y_true, (), *(*axes, None)[:2])
    model = InteractiveRegressor(Drawing(charts=[Chart("c", *axes, regions=regions)]))
    assert model.fit(frame, y_true).score(frame, y_true) > min_score
    labelled = [region.replace(label="a") for region in regions]
    assert predict_labels(frame * 1_000, labelled, axes).notna().all()


@pytest.mark.filterwarnings("error")
def test_constant_numeric_target_raises():
    frame, y_true = make_blobs()
    with pytest.raises(DataError, match="Nothing stands out"):
        suggest_regions(frame, y_true * 0.0, (), X, Y)


def test_label_absent_from_row_mask_raises():
    frame, y_true = make_blobs()
    with pytest.raises(DataError, match="No row on this chart has the label 'c'"):
        suggest_regions(frame, y_true, LABELS, X, Y, row_mask=y_true < 2, label="c")


@pytest.mark.parametrize(
    "outline", [make_box(-9, -9, 6, 6), make_box(-1, -3, 3, 3)], ids=["too-large", "too-small"]
)
def test_tighten_region_halves_errors_and_changes_only_outline(outline):
    frame, y_true = make_blobs()

    def count_errors(region):
        return (predict_labels(frame, [region]).notna() != (y_true == 0)).sum()

    region = Region("r", "a", "name", "note", priority=2, outline=outline)
    tightened = tighten_region(frame, y_true, LABELS, Chart("c", X, Y), region)
    assert count_errors(tightened) < count_errors(region) / 2
    assert tightened.replace(outline=outline) == region


@pytest.mark.parametrize("has_target", [True, False])
def test_tighten_goes_from_precise_to_wide(has_target):
    frame, y_true = make_rare_class()
    region, chart = Region("r", "b", outline=make_box(0, 0, 2, 2)), Chart("c", X, Y)
    target = (y_true, LABELS) if has_target else (None, ())
    precise, wide = (
        predict_labels(frame, [tighten_region(frame, *target, chart, region, beta=beta)]).notna()
        for beta in (0.35, 3)
    )
    assert y_true[precise].mean() > y_true[wide].mean()
    assert precise.sum() < wide.sum()


def test_tighten_fits_numeric_target_and_keeps_unbounded_side():
    frame, _ = make_blobs()
    y_true = 10.0 * (frame.x > 5).to_numpy()
    region = Region("r", outline=make_box(4, -9, 8, 12), unbounded=["right"])
    tightened = tighten_region(frame, y_true, (), Chart("c", X, Y), region)
    is_inside = predict_labels(frame, [tightened.replace(label="a")]).notna()
    assert tightened.unbounded == ("right",)
    assert (is_inside == (frame.x > 5)).mean() > 0.98


def test_tighten_empty_region_raises():
    frame, y_true = make_blobs()
    region = Region("r", outline=make_box(50, 50, 60, 60))
    with pytest.raises(DataError, match="holds no row"):
        tighten_region(frame, y_true, LABELS, Chart("c", X, Y), region)
