import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from rules import (
    CaseWhenRuler,
    FunctionClassifier,
    InteractiveClassifier,
    InteractiveRegressor,
    RulesError,
    Split,
    compare,
)
from tests.rules.drawings import make_range_drawing


def add_holdout(drawing, table, target="kind"):
    """Return `drawing` with a split, and the training and test rows of `table`."""
    drawing = drawing.replace(target=target, split=Split.plan(table, target=target))
    holdout_mask = drawing.split.sealed(table)
    return drawing, table[~holdout_mask], table[holdout_mask]


def test_default_report_matches_reference_implementations(drawing, penguins):
    steps = []
    report = compare(drawing, penguins, progress=lambda completed, total, name: steps.append(name))
    assert list(report.scores) == [
        *("drawing", "dummy", "linear", "neighbours", "tree", "boosting", "forest"),
        *("forest_drawn_columns", "rules_then_forest", "linear_drawn_features"),
    ]
    assert steps[:2] + steps[len(report.scores) :] == ["drawing", "dummy", "ablation", "done"]
    assert set(steps[:-2]) <= set(report.scores)
    assert report.verdict.endswith("cannot tell apart with 86 rows.")
    assert (report.models[["fit_seconds", "predict_seconds", "size_bytes"]] > 0).all(axis=None)

    holdout_mask = drawing.split.sealed(penguins)
    train, test = penguins[~holdout_mask], penguins[holdout_mask]
    y_pred = InteractiveClassifier(drawing).fit(train, train.species).predict(test)
    drawing_correct, dummy_correct = y_pred == test.species, test.species == "Adelie"
    assert report.scores["drawing"]["accuracy"].value == pytest.approx(drawing_correct.mean())
    assert (report.confusion == metrics.confusion_matrix(test.species, y_pred)).all(axis=None)
    differences = [by_metric["accuracy"] for by_metric in report.differences.values()]
    assert differences[0].p == pytest.approx(
        mcnemar(pd.crosstab(drawing_correct, dummy_correct), exact=True).pvalue
    )
    corrected = multipletests([difference.p for difference in differences], method="holm")[1]
    assert [difference.p_adjusted for difference in differences] == pytest.approx(corrected)
    rows = report.disagreements
    assert len(rows)
    assert (rows["truth"] == penguins.species[rows.index]).all()
    assert (rows.rules != rows.model).all()


def test_coverage_separates_covered_rows_from_all_rows(table):
    table["kind"] = np.where(table.x < 0.1, "a", np.where(table.noise > 0, "b", "c"))
    drawing, _, test = add_holdout(make_range_drawing(("a", 0, 0.1)), table)
    report = compare(drawing, table, opponents="forest", metrics="accuracy")
    coverage = report.coverage["drawing"]
    assert (coverage.fraction.value, coverage.on_covered.value) == ((test.x < 0.1).mean(), 1)
    assert coverage.on_all.value == coverage.fraction.value
    assert 0.4 < report.scores["drawing"]["accuracy"].value < 0.7
    assert "accuracy on covered rows" in report.to_text()
    assert report.verdict.startswith("The learned model forest beats the drawing")


def test_verdict_reports_drawing_that_beats_all_models(table):
    table["kind"] = np.where(table.x * 10 % 2 < 1, "a", "b")
    stripes = make_range_drawing(
        *(("ab"[index % 2], index / 10, (index + 1) / 10) for index in range(10))
    )
    report = compare(add_holdout(stripes, table)[0], table, opponents=["linear", "neighbours"])
    assert report.verdict.startswith("Every learned model loses to the drawing")


def test_ablation_equals_refit_without_each_element(drawing, penguins):
    holdout_mask = drawing.split.sealed(penguins)
    train, test = penguins[~holdout_mask], penguins[holdout_mask]
    ablation = compare(drawing, penguins, opponents=[]).ablation.set_index("id")
    assert list(ablation.index) == ["c1", "c2", "r1", "r2", "r3", "r4", "r5", "r6"]
    for element_id, value in ablation.value.items():
        charts = [
            chart.replace(regions=[r for r in chart.regions if element_id not in (r.id, chart.id)])
            for chart in drawing.charts
        ]
        model = InteractiveClassifier(drawing.replace(charts=charts)).fit(train, train.species)
        assert value == pytest.approx(model.score(test, test.species))


def test_regression_report_matches_regressor_score(table):
    table["kind"] = 10 * (table.x > 0.5) + table.noise
    drawing, train, test = add_holdout(make_range_drawing((None, 0.5, None)), table)
    report = compare(drawing, table)
    expected = InteractiveRegressor(drawing).fit(train, train.kind).score(test, test.kind)
    assert report.scores["drawing"]["r2"].value == pytest.approx(expected)
    assert report.scores["linear_drawn_features"]["rmse"].value < 0.01
    assert report.ablation.change.min() > 3
    assert report.verdict.startswith("The learned model")
    assert "RMSE" in report.to_html()


@pytest.mark.parametrize("region", [("usual", None, 0.9), ("odd", 0.9, None)])
def test_outlier_task_accepts_inlier_or_outlier_regions(table, region):
    table["kind"] = np.where(table.x > 0.9, "odd", "usual")
    report = compare(add_holdout(make_range_drawing(region), table)[0], table, task="outliers")
    assert (report.positive, report.metrics[0].name) == ("odd", "f1")
    assert {"isolation_forest", "local_outlier_factor"} < set(report.scores)
    assert report.scores["drawing"]["f1"].value == report.scores["drawing"]["roc_auc"].value == 1
    assert report.scores["dummy"]["recall"].value == 0


def test_custom_metrics_use_sample_weights(table):
    table["weight"] = np.exp(table.noise)
    drawing, train, test = add_holdout(make_range_drawing(("a", 0, 0.6), ("b", 0.6, 1)), table)
    scorers = {
        "neg_log_loss": metrics.get_scorer("neg_log_loss"),
        "matthews_corrcoef": metrics.make_scorer(metrics.matthews_corrcoef),
        "score": metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="a"),
    }
    metric_arguments = {"score": scorers["score"], "neg_log_loss": "neg_log_loss"}
    metric_arguments["matthews_corrcoef"] = metrics.matthews_corrcoef
    report = compare(drawing, table, metrics=metric_arguments, opponents=[], sample_weight="weight")
    # `compare` scales the weights to a mean of 1, so that they count as rows.
    model = InteractiveClassifier(drawing).fit(
        train, train.kind, train.weight / table.weight.mean()
    )
    weights = {"sample_weight": test.weight}
    for name, scorer in scorers.items():
        score = report.scores["drawing"][name]
        assert score.value == pytest.approx(scorer(model, test, test.kind, **weights))
        assert score.low < score.value < score.high
    assert report.left_out == {"weight": "weights"}


def test_multiple_candidates_and_custom_baseline_are_scored(table):
    ruler = CaseWhenRuler().add_rule(lambda d: d.x > 0.75, "b")
    candidates = {"ruler": ruler, "function": lambda d: np.where(d.x < 0.5, "a", "b")}
    table["text"] = table.ward.map(lambda ward: None if ward % 2 else f"w{ward % 6}")
    report = compare(candidates, table, "kind", opponents={"bayes": GaussianNB(), "lin": "linear"})
    assert list(report.scores) == ["ruler", "function", "bayes", "lin"]
    assert report.scores["function"]["accuracy"].value == 1
    assert report.scores["bayes"]["accuracy"].value > 0.85
    assert list(report.coverage) == ["ruler"]
    assert report.coverage["ruler"].on_covered.value == 1


def test_irregular_columns_are_preprocessed_or_excluded(table):
    table = table.assign(
        patient_id=table.index // 2,
        free_text=[f"note {index}" for index in range(400)],
        constant_value=1,
        empty=np.nan,
        extreme=table.noise.where(table.ward > 3, np.inf) * 1e300,
        flag=pd.array(table.noise > 0, "boolean"),
        kind=table.kind.mask(table.index < 10),
    )
    report = compare(
        add_holdout(make_range_drawing(("a", 0, 0.5)), table)[0], table, metrics="accuracy"
    )
    assert report.left_out == {
        "patient_id": "id",
        "free_text": "id or free text",
        "constant_value": "constant",
        "empty": "constant",
    }
    assert (report.rows_without_target, report.train_rows + report.test_rows) == (10, 390)
    assert report.scores["forest"]["accuracy"].value > 0.95


def test_scores_are_independent_of_table_type(drawing, penguins):
    tables = penguins, pl.from_pandas(penguins), pa.table(penguins), penguins.convert_dtypes()
    expected, *actual = (compare(drawing, table, opponents="linear").scores for table in tables)
    assert actual == [expected] * 3


@pytest.mark.parametrize(
    ("labels", "expected_classes"), [((1.0, 2.5), ["1", "2.5"]), ((0.5, 2.5), ["0.5", "2.5"])]
)
def test_non_integer_classes_match_drawn_labels(table, labels, expected_classes):
    table["kind"] = np.where(table.x < 0.5, *labels)
    drawing = make_range_drawing((expected_classes[0], 0, 0.5), (expected_classes[1], 0.5, 1))
    report = compare(drawing, table, "kind", metrics="accuracy", opponents="tree")
    assert report.confusion.index.tolist() == expected_classes
    assert report.scores["drawing"]["accuracy"].value == 1


def test_class_count_is_limited_to_max_classes():
    table = pd.DataFrame({"x": np.linspace(0, 1, 2_001), "kind": np.arange(2_001)})
    drawing = make_range_drawing((0, 0, 0.5), target="kind")
    with pytest.raises(RulesError, match="2,001 classes; the limit is 2,000"):
        compare(drawing, table)


def test_subsampling_is_reported_and_can_be_disabled():
    table = pd.DataFrame({"x": np.random.default_rng(0).random(14_000)})
    arguments = make_range_drawing((True, 0.5, 1)), table, table.x.to_numpy() > 0.5
    options = {"opponents": "neighbours", "metrics": "accuracy"}
    assert "neighbours 10,000" in compare(*arguments, **options).notes[0]
    assert compare(*arguments, **options, subsample=False).notes == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "specis"}, "'specis'.*'species'"),
        ({"y": [1, 2]}, "2 values, but X has 344 rows"),
        ({"y": ["Adelie"] * 344}, "only the class 'Adelie'"),
        ({"metrics": "acuracy"}, "no metric 'acuracy'.*'accuracy'"),
        ({"opponents": ["forrest"]}, "no opponent 'forrest'.*'forest'"),
        ({"task": "outliers"}, "needs a target with two classes"),
        ({"task": "regression"}, "'species'"),
        ({"sample_weight": "body_mass_g"}, "Weights must be finite"),
        ({"cv": 1}, "at least 2"),
    ],
)
def test_invalid_options_raise_descriptive_errors(drawing, penguins, options, message):
    with pytest.raises(RulesError, match=message):
        compare(drawing, penguins, **options)


def test_target_named_like_only_column_raises_error():
    X = pd.DataFrame({"x": np.arange(100) + 0.5})
    with pytest.raises(RulesError, match="Excluded: the target, and any column with its name"):
        compare(FunctionClassifier(lambda X: X["x"] > 50), X, X["x"] > 40)
