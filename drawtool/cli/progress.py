"""The progress bar of the commands that stream files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress


@contextmanager
def open_progress_bar(title: str, enabled: bool = True) -> Iterator[Callable[..., None] | None]:
    """Yield a callback for the completed fraction and a new `title`, or None if there is no bar."""
    if not (enabled and sys.stderr.isatty()):
        yield None
        return
    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as progress_bar:
        task_id = progress_bar.add_task(title, total=1)
        yield lambda fraction, title=title: progress_bar.update(
            task_id, completed=fraction, description=title
        )
