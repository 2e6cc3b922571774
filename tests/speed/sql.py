"""The exported query in DuckDB against `drawtool apply`, and `drawtool export` itself.

Whole processes are timed. DuckDB and `apply` read the same Parquet file, and write another,
with Snappy and in the same order. `apply` also writes the column `drawn_regions`.
"""

import numpy as np

from tests.speed.files import make_file, make_timing, measure_process
from tests.speed.harness import Timing
from tests.speed.inputs import make_drawing, make_lassos

_DUCKDB_SCRIPT = """
import sys, pathlib, duckdb
query_path, data_path, output_path = sys.argv[1:]
duckdb.read_parquet(data_path).create_view("data")
duckdb.sql(pathlib.Path(query_path).read_text("utf-8")).write_parquet(output_path)
"""


def measure_timings(config):
    directory, rng = config.scratch_directory, np.random.default_rng(config.seed)
    rules_path, query_path = directory / "rules.json", directory / "query.sql"
    export = ("export", rules_path, "--dialect", "duckdb", "--table", "data", "-o", query_path)
    for region_count, vertex_count in ((6, 12), (6, 60), (100, 60)):
        make_drawing(make_lassos(rng, region_count, vertex_count)).save(rules_path)
        title = f"{region_count} regions of {vertex_count} vertices"
        yield Timing(f"export, {title}", measure_process("-m", "drawtool", *export).seconds)
        if region_count > 6:
            continue
        for row_count, target in ((1_000, None), (config.scale_row_count(10_000_000), 1)):
            data_path = make_file(directory, "parquet", config.seed, row_count)
            yield make_timing(
                f"DuckDB, {row_count:,} rows, {title}",
                measure_process(
                    "-c", _DUCKDB_SCRIPT, query_path, data_path, directory / "duckdb.parquet"
                ),
                "drawtool apply",
                measure_process(
                    "-m",
                    "drawtool",
                    "apply",
                    rules_path,
                    data_path,
                    "-o",
                    directory / "out.parquet",
                ),
                target,
            )
    query_path.write_text("SELECT * FROM data", "utf-8")
    cost = measure_process(
        "-c", _DUCKDB_SCRIPT, query_path, data_path, directory / "duckdb.parquet"
    )
    yield Timing(f"DuckDB, {row_count:,} rows, a copy with no label", cost.seconds)
