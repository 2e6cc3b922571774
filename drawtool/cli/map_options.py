"""The `--map` and `--model` options, and the fitting of a map with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Annotated

import typer

from drawtool.cli.progress import open_progress_bar
from rules.errors import RulesError

MapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="COL",
        help="Make a map of a column of text, vectors or image paths, or of several numeric "
        "columns (repeated, or a glob).",
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="The pretrained text or image model for --map: a Hugging Face name, or a directory.",
    ),
]


def check_map_options(patterns: Sequence[str] | None, model: str | None) -> None:
    if model and not patterns:
        raise RulesError("--model needs a column of text or image paths. Name it with --map.")


@contextmanager
def open_map_progress() -> Iterator[Callable[[str, float], None]]:
    """Yield an `on_progress` callback. Its first call opens a bar, if one can be shown."""
    with ExitStack() as stack:
        open_bar = cache(lambda: stack.enter_context(open_progress_bar("Making the map")))

        def show_progress(step: str, fraction: float) -> None:
            if update_bar := open_bar():
                update_bar(fraction, step)

        yield show_progress
