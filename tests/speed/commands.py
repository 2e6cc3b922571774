"""`drawtool suggest` and `drawtool benchmark`, each timed as a whole process."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rules import Axis, Chart, Drawing, Region
from tests.speed.files import measure_process
from tests.speed.harness import Timing
from tests.speed.inputs import make_drawing, make_lassos, make_normal_frame, make_target


def measure_timings(config):
    rng = np.random.default_rng(config.seed)
    true_drawing = make_drawing(make_lassos(rng, 6, 12))
    data_path, rules_path = (
        config.scratch_directory / "data.parquet",
        config.scratch_directory / "rules.json",
    )
    for row_count in (1_000, config.scale_row_count(100_000), config.scale_row_count(1_000_000)):
        X = make_normal_frame(rng, row_count).assign(
            u=rng.normal(size=row_count), v=rng.normal(size=row_count)
        )
        kind = (
            true_drawing.label(X)
            .mask(rng.random(row_count) < 0.1)
            .fillna(make_target(rng, row_count))
        )
        X.assign(kind=kind).to_parquet(data_path)
        rules_path.unlink(missing_ok=True)
        yield _time_command(f"{row_count:,} rows", "suggest", data_path, "-o", rules_path)
        timing = _time_command(f"{row_count:,} rows", "benchmark", rules_path, data_path)
        plain = measure_process("-m", "tests.speed.plain_benchmark", data_path, repeats=1)
        target = 2 if row_count > 1_000 else None
        yield replace(
            timing, baseline="a plain script", baseline_seconds=plain.seconds, target=target
        )

    X = make_normal_frame(rng, config.scale_row_count(20_000))
    reference = None
    for class_count in (30, 300):
        X.assign(kind=pd.qcut(X["x"], class_count, labels=False).map("k{}".format)).to_parquet(
            data_path
        )
        regions = [Region("r1", "k0", range=(None, -2)), Region("r2", "k15", range=(0, 0.1))]
        Drawing(charts=[Chart("c1", Axis("x"), regions=regions)]).save(rules_path)
        timing = _time_command(f"{class_count} classes", "benchmark", rules_path, data_path)
        if reference:
            timing = replace(
                timing, baseline="10 x 30 classes", baseline_seconds=10 * reference, target=1
            )
        reference = timing.seconds
        yield timing


def _time_command(title, *command):
    cost = measure_process("-m", "drawtool", *command, "--target", "kind", repeats=1)
    note = f"peak {cost.peak_megabytes:,.0f} MB"
    return Timing(f"{title}: drawtool {command[0]}", cost.seconds, note=note)
