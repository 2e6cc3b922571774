"""A background job that may fit a map, with its progress and cancellation."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from drawtool.editor.maps.map_charts import StepCallback
from drawtool.views.channel import PageChannel

_MIN_PROGRESS_STEP = 0.05


class _JobCancelledError(Exception):
    pass


@dataclass
class MapJob:
    """The progress of a job: `fraction` of `step` is done."""

    step: str
    fraction: float = 0.0
    cancelled: threading.Event = field(default_factory=threading.Event)


class MapJobRunner:
    """`job` is the running job, if any. `send_update` is called whenever it changes."""

    def __init__(self, channel: PageChannel, send_update: Callable[[], None], name: str) -> None:
        self.job: MapJob | None = None
        self._channel, self._send_update, self._name = channel, send_update, name

    def start_job(self, work: Callable[[StepCallback], None]) -> None:
        """Run `work` on a worker. Its callback raises once the job is cancelled."""
        job = self.job = MapJob(self._name)
        reported = ("", 0.0)  # used by the worker only

        def report_progress(step: str, fraction: float) -> None:
            nonlocal reported
            if job.cancelled.is_set():
                raise _JobCancelledError
            if step != reported[0] or fraction - reported[1] >= _MIN_PROGRESS_STEP:
                reported = step, fraction
                self._channel.schedule_callback(partial(show_progress, step, fraction))

        def show_progress(step: str, fraction: float) -> None:
            job.step, job.fraction = step, fraction
            self._send_update()

        def run_job() -> list[Any]:
            with suppress(_JobCancelledError):
                work(report_progress)
            return []

        def finish_job() -> None:
            if self.job is job:
                self.job = None
                self._send_update()

        self._channel.stream_in_background(self._name, run_job, lambda _: None, finish_job)

    def cancel_job(self) -> None:
        if self.job:
            self.job.cancelled.set()
            self.job = None
