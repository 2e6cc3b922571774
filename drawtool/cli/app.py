"""Registers the commands, and converts expected exceptions to error messages."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import typer

from drawtool.cli.apply import run_apply
from drawtool.cli.benchmark import run_benchmark
from drawtool.cli.demo import run_demo
from drawtool.cli.diff import run_diff
from drawtool.cli.draw import run_draw
from drawtool.cli.export import run_export
from drawtool.cli.plot import run_plot
from drawtool.cli.sketch import run_sketch
from drawtool.cli.stats import run_stats
from drawtool.cli.suggest import run_suggest
from rules.errors import RulesError
from server.errors import ServerError

app = typer.Typer(
    help="Draw rules on scatter plots, label data with them, and benchmark them fairly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("demo")(run_demo)
app.command("draw")(run_draw)
app.command("apply")(run_apply)
app.command("export")(run_export)
app.command("benchmark")(run_benchmark)
app.command("stats")(run_stats)
app.command("diff")(run_diff)
app.command("plot")(run_plot)
app.command("suggest")(run_suggest)
app.command("sketch")(run_sketch)


def _prepare_shutdown() -> None:
    if "torch" in sys.modules:
        gc.unfreeze()  # its extensions print frozen objects as leaks
    else:
        gc.freeze()  # else shutdown traverses every imported object, for up to 0.4 s


def main() -> None:
    # OpenBLAS threads busy-wait, which makes small operations ten times slower beside a browser.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(_prepare_shutdown)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may not cover every label
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _exit_on_termination_signals():
            # On Windows, Typer would expand a quoted glob into several arguments.
            app(prog_name="drawtool", windows_expand_args=False)
    except (RulesError, ServerError) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        prefix = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {prefix}{error.strerror or error}")


@contextmanager
def _exit_on_termination_signals() -> Iterator[None]:
    """Raise `SystemExit` on SIGTERM or SIGHUP, so that `finally` blocks remove temporary files."""
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            # Windows has no SIGHUP, and `nohup` sets it to be ignored.
            signal_number = getattr(signal, name, None)
            if signal_number and signal.getsignal(signal_number) == signal.SIG_DFL:
                signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, signal_number, signal.SIG_DFL)
        yield
