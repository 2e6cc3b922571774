"""The input and output types of a benchmark group, and the timer.

A group is a module of this package with a function `measure_timings(config)`
that yields `Timing` and `Measurement` objects.
"""

import gc
import math
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunConfig:
    """`scale` multiplies row counts. Each peer is the path of an interpreter that has it."""

    seed: int
    scratch_directory: Path
    scale: float = 1.0
    human_learn: Path | None = None
    embedding_atlas: Path | None = None

    def scale_row_count(self, full_row_count):
        return max(1, round(full_row_count * self.scale))


@dataclass(frozen=True)
class Timing:
    """`target` is the minimum speedup: 10 for "ten times faster", 1 / 1.5 for "within 1.5x".

    `seconds` is None if the measurement could not run, and `note` then gives the reason.
    """

    title: str
    seconds: float | None
    baseline: str = ""
    baseline_seconds: float | None = None
    target: float | None = None
    note: str = ""

    @property
    def speedup(self):
        if self.seconds is None or self.baseline_seconds is None:
            return None
        return self.baseline_seconds / self.seconds

    @property
    def verdict(self):
        if self.target is None:
            return ""
        if self.speedup is None:
            return "NOT TIMED"
        return "met" if self.speedup >= self.target else "MISSED"

    def __str__(self):
        cells = [f"{self.title:58}", f"{_format_duration(self.seconds):>9}"]
        if self.speedup is not None:
            cells.append(f"{self.baseline:22} {_format_duration(self.baseline_seconds):>9}")
            cells.append(f"{self.speedup:9,.2f}x")
        if self.target is not None:
            cells.append(f"target {self.target:,.4g}x {self.verdict}")
        return "  ".join([*cells, self.note]).rstrip()


@dataclass(frozen=True)
class Measurement:
    """A `value` that is not a duration, whose target is from `minimum` to `maximum`."""

    title: str
    value: float
    minimum: float = -math.inf
    maximum: float = math.inf
    note: str = ""

    @property
    def verdict(self):
        return "met" if self.minimum <= self.value <= self.maximum else "MISSED"

    def __str__(self):
        bound = f">= {self.minimum:.4g}" if self.maximum == math.inf else f"<= {self.maximum:.4g}"
        target = f"target {bound} {self.verdict}"
        return f"{self.title:58}  {self.value:9.4g}  {target}  {self.note}".rstrip()


def measure_best_time(function, repeats=5, budget=2.0):
    """Return the minimum duration of up to `repeats` calls, stopping after `budget` seconds."""
    best_seconds, total_seconds = math.inf, 0.0
    gc.collect()
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        seconds = time.perf_counter() - start
        best_seconds, total_seconds = min(best_seconds, seconds), total_seconds + seconds
        if total_seconds > budget:
            break
    return best_seconds


def _format_duration(seconds):
    if seconds is None:
        return "-"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
