"""Runs slow jobs outside the server thread."""

import threading
from collections.abc import Callable


class CoalescingWorker:
    """Runs one job at a time. A newly submitted job replaces the pending one.

    Its threads are daemons, so that Ctrl-C never waits for a model to finish.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending_job: Callable[[], object] | None = None
        self._is_running = False

    def submit(self, job: Callable[[], object]) -> None:
        """Schedule `job`, which must report its own result and handle its own exceptions."""
        with self._lock:
            self._pending_job = job
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run_jobs, daemon=True).start()

    def _run_jobs(self) -> None:
        while True:
            with self._lock:
                job, self._pending_job = self._pending_job, None
                if job is None:
                    self._is_running = False
                    return
            job()
