"""`drawtool stats`, `diff` and `plot`, each timed as a whole process, beside `drawtool apply`."""

import os

import numpy as np

from tests.speed.files import make_file, measure_process
from tests.speed.harness import Timing
from tests.speed.inputs import make_drawing, make_lassos


def measure_timings(config):
    directory, rng = config.scratch_directory, np.random.default_rng(config.seed)
    old_path, new_path = directory / "old.json", directory / "new.json"
    outlines = make_lassos(rng, 7, 60)
    make_drawing(outlines[:6]).save(old_path)
    make_drawing([*outlines[:5], outlines[6]]).save(new_path)
    for row_count in (1_000, config.scale_row_count(10_000_000)):
        data_path = make_file(directory, "parquet", config.seed, row_count)
        stats = ("stats", old_path, data_path)
        commands = {
            "apply": ("apply", old_path, data_path, "-o", directory / "labelled.parquet"),
            "stats --no-medians": (*stats, "--no-medians"),
            "stats": stats,
            "stats --by": (*stats, "--by", "site"),
            "stats --reference": (*stats, "--reference", data_path),
            "stats --reference --html": (
                *(*stats, "--reference", data_path),
                *("--html", directory / "stats.html"),
            ),
            "diff": ("diff", old_path, new_path, data_path),
            "plot": ("plot", old_path, data_path, "-o", directory / "figure.pdf"),
        }
        for title, arguments in commands.items():
            start_seconds = _get_child_cpu_seconds()
            cost = measure_process("-m", "drawtool", *arguments, repeats=1)
            cpu_seconds = _get_child_cpu_seconds() - start_seconds
            note = f"CPU {cpu_seconds:.1f} s, peak {cost.peak_megabytes:,.0f} MB"
            yield Timing(f"{row_count:,} rows: drawtool {title}", cost.seconds, note=note)


def _get_child_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system
