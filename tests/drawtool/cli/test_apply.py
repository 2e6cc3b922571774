import resource
import signal
import subprocess
import sys
import time

import pytest

from drawtool.tables import read_table, write_labelled
from tests.drawtool.tables.drawings import make_two_box_drawing

DATA = "id,x,y\n007,1.50,1\n008,3,3\n009,2,2\n010,9,9\n011,NA,1\n"


@pytest.fixture
def apply_command(tmp_path, drawtool):
    """A function that runs `apply` in a directory with data.csv and rules.json."""
    make_two_box_drawing().save("rules.json")
    (tmp_path / "data.csv").write_text(DATA)
    return lambda arguments: drawtool(f"apply rules.json {arguments}")


def test_table_goes_to_stdout_and_summary_to_stderr(apply_command):
    exit_code, stdout, stderr = apply_command("data.csv -o - --outliers --counts")
    assert not exit_code
    assert stdout.splitlines() == [
        "id,x,y,drawn_label,drawn_regions,drawn_outlier,drawn_count_high,drawn_count_low",
        "007,1.50,1,low,r1,false,0,1",
        "008,3,3,high,r2,false,1,0",
        "009,2,2,,r1; r2,false,1,1",
        "010,9,9,,,true,0,0",
        "011,NA,1,,,true,0,0",
    ]
    assert "Read 5 rows and 3 columns from data.csv. Numbers: 'x', 'y'." in stderr
    assert "Labelled 2 of 5 rows." in stderr
    for outcome in ("'high'", "'low'", "conflict", "uncovered", "unplaceable"):
        assert f"1   20.0%  {outcome}" in stderr


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_command_and_download_write_identical_bytes(apply_command, tmp_path, extension):
    assert not apply_command(f"data.csv -o command.{extension}")[0]
    write_labelled(
        make_two_box_drawing(),
        read_table("data.csv"),
        download_path := tmp_path / f"page.{extension}",
    )
    assert download_path.read_bytes() == (tmp_path / f"command.{extension}").read_bytes()


def test_read_options_are_passed_to_reader(apply_command, tmp_path):
    (tmp_path / "odd.csv").write_text("x:y\n1,234:1\noops:1\nlost:1\n")
    _, stdout, _ = apply_command(
        "odd.csv -o - --separator : --decimal comma --missing oops --missing lost"
    )
    assert stdout.splitlines()[1:] == ['"1,234",1,low,r1', "oops,1,,", "lost,1,,"]


def test_glob_input_is_written_to_directory(apply_command, tmp_path):
    assert not apply_command("d*.csv -o labelled")[0]
    assert (tmp_path / "labelled" / "data.csv").read_text() == apply_command("data.csv -o -")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv -o out.csv", "absent.csv: No such file"),
        ("data.csv -o absent/out.csv", "absent/out.csv: No such file"),
        ("data.csv -o data.csv", "is the input"),
        ("data.csv -o rules.json", "is the drawing"),
        ("data.csv -o out.doc", ".csv, .tsv, .parquet, .xlsx"),
        ("data.csv -o .", "is a folder"),
        ("*.csv -o -", "cannot be printed"),
        ("data.csv -o out.csv --decimal dot", "'point', 'comma'"),
        ("data.csv -o out.csv --scheduler nowhere://", "Leave it out for one file"),
        ("*.csv -o out --scheduler nowhere://", "No Dask scheduler answers"),
    ],
)
def test_invalid_arguments_report_error_and_modify_no_file(
    apply_command, tmp_path, arguments, message
):
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in apply_command(arguments)[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


def test_broken_pipe_prints_no_traceback(apply_command, tmp_path):
    (tmp_path / "long.csv").write_text("x,y\n" + "1,1\n" * 100_000)
    command = [sys.executable, "-m", "drawtool", "apply", "rules.json", "long.csv", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"x,y,drawn_label,drawn_regions\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_earlier_output_is_replaced_without_force(apply_command, extension):
    assert not apply_command(f"data.csv -o out.{extension}")[0]
    assert not apply_command(f"data.csv -o out.{extension} --outliers")[0]
    assert "drawn_outlier" in read_table(f"out.{extension}").frame


@pytest.mark.parametrize("name", ["other.csv", "other.parquet"])
def test_other_file_is_replaced_only_with_force(apply_command, tmp_path, name):
    (path := tmp_path / name).write_text("a,b\n1,2\n")
    assert "--force" in apply_command(f"data.csv -o {name}")[0]
    assert path.read_text() == "a,b\n1,2\n"
    assert not apply_command(f"data.csv -o {name} --force")[0]
    assert "drawn_label" in read_table(path).frame
    assert "is the input" in apply_command("data.csv -o data.csv --force")[0]


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_signal_leaves_no_temporary_file(
    apply_command, tmp_path, monkeypatch, signal_number
):
    (tmp_path / "long.csv").write_text("x,y\n" + "1,1\n" * 100_000)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    original_paths = set(tmp_path.iterdir())
    command = [sys.executable, "-m", "drawtool", "apply", "rules.json", "long.csv", "-o", "o.xlsx"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(
            path.stat().st_size for path in tmp_path.glob("tmp*/*")
        ):
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal_number)
    assert set(tmp_path.iterdir()) == original_paths


@pytest.mark.parametrize(("row_count", "max_file_bytes"), [(1, 500), (1, 4000), (5000, 20_000)])
def test_failed_workbook_write_prints_one_line(apply_command, tmp_path, row_count, max_file_bytes):
    (tmp_path / "data.csv").write_text("x,y\n" + "1,1\n" * row_count)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "drawtool", "apply", "rules.json", "data.csv", "-o", "o.xlsx"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes,) * 2),
    )
    assert (result.returncode, result.stderr) == (1, "Error: File too large\n")
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "rules.json"}
