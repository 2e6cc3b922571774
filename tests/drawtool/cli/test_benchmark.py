import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from drawtool.demo import PENGUINS
from tests.conftest import PROJECT


@pytest.fixture
def benchmark_command(drawtool):
    shutil.copy(PROJECT / "examples" / "penguins.rules.json", "rules.json")
    shutil.copy(PENGUINS, "data.csv")
    return lambda arguments: drawtool(f"benchmark rules.json {arguments}")


def run_json_report(benchmark_command, arguments):
    exit_code, _, _ = benchmark_command(f"{arguments} --opponent linear --json out.json")
    assert not exit_code
    return json.loads(Path("out.json").read_text())


def test_text_json_and_html_reports_agree(benchmark_command):
    exit_code, stdout, _ = benchmark_command(
        "data.csv --target species --json out.json --html out.html"
    )
    report = json.loads(Path("out.json").read_text())
    assert (exit_code, report["sealed"], report["test_rows"]) == (0, True, 86)
    assert stdout.splitlines()[0] == report["verdict"]
    assert report["verdict"] in Path("out.html").read_text("utf-8")
    for model in ("drawing", "dummy", "forest"):
        score = report["scores"][model]["accuracy"]
        assert score["low"] < score["value"] <= score["high"]


def test_holdout_is_independent_of_file_format_and_row_order(benchmark_command, penguins):
    penguins.sample(frac=1, random_state=0).to_parquet("data.parquet")
    penguins.to_csv("german.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    expected, *other_reports = (
        run_json_report(benchmark_command, name)
        for name in ("data.csv", "data.parquet", "german.csv")
    )
    for report in other_reports:
        assert (report["sealed"], report["confusion"]) == (True, expected["confusion"])


def test_ascii_stdout_escapes_non_ascii_labels(benchmark_command, penguins):
    penguins.replace("Adelie", "Adélie").to_csv("data.csv", index=False)
    command = [sys.executable, "-m", "drawtool", "benchmark", "rules.json", "data.csv"]
    ascii_environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"Ad\xe9lie" in subprocess.check_output(
        [*command, "--opponent=dummy"], env=ascii_environment
    )


def test_options_are_passed_to_compare(benchmark_command):
    report = run_json_report(
        benchmark_command, "data.csv --group island --metric f1 --metric f1_micro --timings"
    )
    assert (report["sealed"], report["metrics"]) == (False, ["f1", "f1_micro"])
    assert report["models"]["linear"]["fit_seconds"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("data.csv --target specis", "'species'"),
        ("data.csv --json rules.json", "would replace rules.json"),
        ("data.csv --json same --html same", "would replace same"),
        ("data.csv --html nowhere/out.html", "nowhere"),
        ("data.csv --json out.json --metric speed", "no metric 'speed'"),
    ],
)
def test_invalid_arguments_report_error_and_write_no_file(
    benchmark_command, tmp_path, arguments, message
):
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in benchmark_command(arguments)[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.parametrize("flag", ["--json", "--html"])
def test_only_earlier_report_is_replaced_without_force(benchmark_command, flag):
    arguments = f"data.csv --opponent dummy {flag} out"
    for source_name in ("data.csv", "rules.json"):
        Path("out").write_bytes(content := Path(source_name).read_bytes())
        assert "--force" in benchmark_command(arguments)[0]
        assert Path("out").read_bytes() == content
    assert not benchmark_command(f"{arguments} --force")[0]
    assert not benchmark_command(arguments)[0]
