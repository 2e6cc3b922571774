"""Runs `drawtool` from a fork server, which saves each test the seconds of its imports."""

import gc
import multiprocessing
import os
import subprocess
import sys

from drawtool.cli.app import main

PRELOADED_MODULES = [
    __name__,
    "drawtool.editor.opening",
    "drawtool.views.app",
    "drawtool.views.pages.editor",
    "rules.benchmark.scoring.baseline_score",
    "sklearn.ensemble",
    "typer._adapters",  # imports Pydantic
]


class ForkedProcess:
    """The part of `subprocess.Popen` that the tests use. `stdout` includes standard error."""

    def __init__(self, arguments, cwd, env):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED_MODULES)
        reader, writer = context.Pipe(duplex=False)
        with reader, writer:
            self._process = context.Process(
                target=_run_command, args=(arguments, cwd, env, writer), daemon=True
            )
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()))
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, signal_number):
        if self.returncode is None:
            os.kill(self.pid, signal_number)

    def communicate(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("drawtool", timeout)
        with self.stdout:
            return self.stdout.read(), None


def _run_command(arguments, cwd, env, writer):
    gc.freeze()  # a collection would copy every page of the fork server's memory
    for stream in (sys.stdout, sys.stderr):
        os.dup2(writer.fileno(), stream.fileno())
    # A stream remembers that it can seek, as the file in which pytest captures output can.
    sys.stdout = sys.stderr = os.fdopen(writer.fileno(), "w", buffering=1, closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    main()
