"""Each example runs, and prints the output shown in the manual."""

import re
import runpy
import sys

import pytest

from tests.conftest import PROJECT

DOCS_PAGE = "".join(
    (PROJECT / "docs" / name).read_text("utf-8") for name in ("examples.md", "maps.md")
)
DATASETS = {
    "titanic": "titanic",
    "label_texts": "clinc150",
    "housing": "california_housing",
    "rare_class": "california_housing",
}
NUMBER_PATTERN = r"\d+(?:\.\d+)?"


@pytest.fixture
def run_example(request, tmp_path, monkeypatch):
    def run_script(name):
        script, arguments = PROJECT / "examples" / f"{name}.py", []
        if name in DATASETS:
            arguments = [request.getfixturevalue("outside_data") / f"{DATASETS[name]}.csv"]
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", list(map(str, [script, *arguments])))
        return runpy.run_path(str(script))

    return run_script


@pytest.mark.parametrize("name", ["penguins", "ensembles", "sketch", "monitoring", *DATASETS])
def test_example_output_matches_docs(run_example, capsys, name):
    run_example(name)
    expected_output = re.search(
        rf"\(\.\./examples/{name}\.py\).*?```text\n(.*?)```", DOCS_PAGE, re.S
    )[1]
    output = capsys.readouterr().out.partition("Palmer penguins (CC0)")[0]
    assert (
        re.sub(NUMBER_PATTERN, "", output).split()
        == re.sub(NUMBER_PATTERN, "", expected_output).split()
    )
    # A learned model's score may vary slightly between scikit-learn versions.
    numbers, expected_numbers = (
        list(map(float, re.findall(NUMBER_PATTERN, text))) for text in (output, expected_output)
    )
    assert numbers == pytest.approx(expected_numbers, abs=0.02)


def test_titanic_rule_reproduces_published_scores(run_example, tmp_path):
    means = run_example("titanic")["means"].loc["rules"]
    assert means.round(6).tolist() == [0.808157, 0.952168, 0.558621]
    assert (tmp_path / "fare.png").read_bytes().startswith(b"\x89PNG")


def test_model_trained_on_drawn_labels_outperforms_drawing_on_unseen_rows(run_example):
    namespace = run_example("label_unlabelled")
    assert "species" not in namespace["labelled"]
    assert set(namespace["labelled"]["year"]).isdisjoint(namespace["test_rows"]["year"])
    y_true = namespace["test_rows"]["species"]
    drawing_accuracy, model_accuracy, _ = (
        (y_pred == y_true).mean() for y_pred in namespace["predictions"].values()
    )
    assert model_accuracy > max(drawing_accuracy, 0.9)
