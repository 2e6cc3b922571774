"""Reading and labelling files.

Whole commands are timed, each in its own process, so both sides include startup time.
"""

import compileall
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import drawtool
import rules
from rules import Axis, Chart, Drawing, Region, Split
from tests.rules.drawings import make_lasso
from tests.rules.manual_labels import add_manual_labels
from tests.speed.harness import Measurement, Timing
from tests.speed.inputs import make_drawing, make_lassos

BATCH_ROWS = 1_000_000

APPLY_TARGETS = {"csv": 1 / 1.5, "parquet": 1 / 1.1}
LOAD_TARGETS = {"csv": 2, "parquet": 1, "feather": 1, "jsonl": 1}
PYARROW_COPIES = {
    "csv": "from pyarrow.csv import read_csv as read, write_csv as write",
    "parquet": "from pyarrow.parquet import read_table as read, write_table as write",
}
PANDAS_READS = {
    "csv": "read_csv(path)",
    "csv.gz": "read_csv(path)",
    "parquet": "read_parquet(path)",
    "feather": "read_feather(path)",
    "jsonl": "read_json(path, lines=True)",
    "xlsx": "read_excel(path, engine='calamine')",
}
# A child's peak RSS includes its parent's at the fork, so a minimal process starts the command.
_MEASURE_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
"""


@dataclass(frozen=True)
class ProcessCost:
    seconds: float
    peak_megabytes: float
    cpu_seconds: float


def make_batches(seed, row_count):
    rng = np.random.default_rng(seed)
    sites = pa.array([f"site {number}" for number in range(20)])
    for start in range(0, row_count, BATCH_ROWS):
        size = min(BATCH_ROWS, row_count - start)
        yield pa.table(
            {
                "id": np.arange(start, start + size),
                "x": rng.normal(size=size).round(5),
                "y": rng.normal(size=size).round(5),
                "amount": pa.array(
                    rng.lognormal(3, size=size).round(2), mask=rng.random(size) < 0.02
                ),
                "site": sites.take(rng.integers(len(sites), size=size)),
            }
        )


def make_file(directory, extension, seed, row_count):
    """Write the table for `seed` to `directory` unless it exists, and return its path."""
    path = Path(directory) / f"data-{seed}-{row_count}.{extension}"
    if path.exists():
        return path
    table = pa.concat_tables(make_batches(seed, row_count))
    if extension == "parquet":
        pq.write_table(table, path)
    elif extension == "feather":
        table.to_pandas().to_feather(path)
    elif extension == "jsonl":
        table.to_pandas().to_json(path, orient="records", lines=True)
    elif extension == "xlsx":
        table.to_pandas().to_excel(path, index=False)
    else:
        with pa.output_stream(path) as stream:
            pyarrow.csv.write_csv(table, stream)
    return path


def measure_process(*arguments, repeats=2, python=sys.executable):
    """Return the minimum duration and maximum peak RSS of `python *arguments` over `repeats`."""
    seconds, peaks, cpu_seconds = [], [], []
    for _ in range(repeats):
        command = [
            sys.executable,
            "-S",
            "-c",
            _MEASURE_SCRIPT,
            os.fspath(python),
            *map(os.fspath, arguments),
        ]
        start = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
        if result.returncode:
            raise RuntimeError(result.stderr)
        max_rss, cpu_time = map(float, result.stdout.split())
        cpu_seconds.append(cpu_time)
        peaks.append(max_rss / (2**20 if sys.platform == "darwin" else 2**10))
    return ProcessCost(min(seconds), max(peaks), min(cpu_seconds))


def make_timing(title, measured, baseline, baseline_result, target_speedup=None):
    note = (
        f"peak {measured.peak_megabytes:,.0f} MB against {baseline_result.peak_megabytes:,.0f} MB"
    )
    return Timing(title, measured.seconds, baseline, baseline_result.seconds, target_speedup, note)


def measure_apply_command(config, drawing, data_path, repeats=2):
    rules_path = config.scratch_directory / "rules.json"
    drawing.save(rules_path)
    output_path = config.scratch_directory / f"out{data_path.suffix}"
    return measure_process(
        "-m", "drawtool", "apply", rules_path, data_path, "-o", output_path, repeats=repeats
    )


def measure_apply(config, extension):
    drawing = make_drawing(make_lassos(np.random.default_rng(config.seed), 6, 12))
    copy_script = f"import sys; {PYARROW_COPIES[extension]}; write(read(sys.argv[1]), sys.argv[2])"
    copy_path = config.scratch_directory / f"copy.{extension}"
    for millions in (0.001, 2, 10):
        row_count = config.scale_row_count(millions * 1e6)
        data_path = make_file(config.scratch_directory, extension, config.seed, row_count)
        yield make_timing(
            f"apply, {row_count:,} rows, {extension}",
            measure_apply_command(config, drawing, data_path),
            "pyarrow",
            measure_process("-c", copy_script, data_path, copy_path),
            APPLY_TARGETS[extension] if millions == 10 else None,
        )


def measure_apply_features(config):
    """Time what a split and manual labels add. Only a table this small gets the visible counts."""
    row_count = config.scale_row_count(1e6)
    data_path = make_file(config.scratch_directory, "parquet", config.seed, row_count)
    frame = pq.read_table(data_path).to_pandas()
    plain = make_drawing(make_lassos(np.random.default_rng(config.seed), 6, 12))
    labels = dict.fromkeys(range(min(1000, row_count)), "a")
    plain_cost = measure_apply_command(config, plain, data_path)
    for name, drawing in {
        "visible counts": plain.replace(split=Split.plan(frame)),
        "manual labels by id": add_manual_labels(plain, frame[:1000], labels),
        "manual labels by values": add_manual_labels(
            plain, frame[:1000].drop(columns="id"), labels
        ),
    }.items():
        cost = measure_apply_command(config, drawing, data_path)
        yield make_timing(f"apply, {row_count:,} rows, {name}", cost, "without", plain_cost)


def measure_apply_memory(config):
    """The regions overlap so much that most rows lie in a different set of them."""
    rng = np.random.default_rng(config.seed)
    regions = [
        Region(f"r{index}", f"label {index}", outline=make_lasso(rng, rng.normal(size=2), 0.3, 12))
        for index in range(2000)
    ]
    drawing = Drawing(charts=[Chart("c", Axis("x"), Axis("y"), regions=regions)])
    row_count = config.scale_row_count(200_000)
    data_path = make_file(config.scratch_directory, "parquet", config.seed, row_count)
    cost = measure_apply_command(config, drawing, data_path, repeats=1)
    title = f"apply, {row_count:,} rows, 2,000 regions and labels: MB"
    return Measurement(title, cost.peak_megabytes, maximum=600, note=f"{cost.seconds:.1f} s")


def measure_load(config, extension, row_count, target_speedup=None):
    data_path = make_file(config.scratch_directory, extension, config.seed, row_count)
    measured = "import sys, drawtool.tables; drawtool.tables.read_table(sys.argv[1])"
    baseline_result = f"import sys, pandas; path = sys.argv[1]; pandas.{PANDAS_READS[extension]}"
    measured, baseline_result = (
        measure_process("-c", code, data_path) for code in (measured, baseline_result)
    )
    return make_timing(
        f"load, {row_count:,} rows, {extension}",
        measured,
        "pandas",
        baseline_result,
        target_speedup,
    )


def measure_timings(config):
    # As an installation does, and as the baselines' libraries have, even where Python writes none.
    for package in (drawtool, rules):
        compileall.compile_dir(package.__path__[0], quiet=1)
    for extension in PYARROW_COPIES:
        yield from measure_apply(config, extension)
    yield from measure_apply_features(config)
    yield measure_apply_memory(config)
    for extension in PANDAS_READS:
        row_count = {"csv.gz": 1e6, "jsonl": 1e6, "xlsx": 1e5}.get(extension, 1e7)
        yield measure_load(config, extension, 1_000)
        yield measure_load(
            config, extension, config.scale_row_count(row_count), LOAD_TARGETS.get(extension)
        )
