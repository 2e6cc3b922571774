import threading

import pandas as pd

from drawtool.editor.baseline_job import BaselineJob
from drawtool.editor.core.visible_rows import VisibleRows
from rules import Drawing


def run_job(frame, target):
    done = threading.Event()
    job = BaselineJob(VisibleRows(frame, Drawing(target)), None, done.set)
    assert (job.score, job.error_message) == (None, None)
    job.start()
    assert done.wait(timeout=120)
    return job


def test_successful_job_publishes_only_score(penguins):
    job = run_job(penguins, "species")
    assert job.score.value > 0.9
    assert job.error_message is None


def test_failed_job_publishes_only_error_message():
    job = run_job(pd.DataFrame({"x": [1.0, 2.0], "kind": ["a", "a"]}), "kind")
    assert job.score is None
    assert "at least 10 rows" in job.error_message
