"""The output files and the console of the commands that write reports and figures."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console

from drawtool.cli.overwrite import check_output_paths, check_replaceable
from rules.utils.atomic_write import replace_file_atomically

JsonOption = Annotated[
    Path | None, typer.Option("--json", metavar="FILE", help="Write the report as JSON.")
]

# Each command's output has one of these near its start or, in a PDF, near its end.
_SIGNATURES = {
    "stats": (b'{\n  "report": "stats"', b"<title>Region statistics of "),
    "diff": (b'{\n  "report": "diff"',),
    "plot": (b"<dc:title>drawtool<", b"Software\0drawtool", b"/Creator (drawtool)"),
}
_SIGNATURE_SEARCH_BYTES = 1 << 18


@contextmanager
def open_outputs(
    command: str, output_paths: Sequence[Path | None], input_paths: list[Path], *, force: bool
) -> Iterator[list[Path | None]]:
    """Yield a temporary file for each of `output_paths`, which replaces it on success.

    The files are created first, so that an unwritable directory fails before any work is done.
    """
    paths = [path for path in output_paths if path]
    check_output_paths(paths, input_paths)
    for path in () if force else paths:
        check_replaceable(path, command, partial(_has_signature, command))
    with ExitStack() as stack:
        yield [path and stack.enter_context(replace_file_atomically(path)) for path in output_paths]


def create_console() -> Console:
    console = Console()
    return console if console.is_terminal else Console(width=100)


def _has_signature(command: str, path: Path) -> bool:
    with path.open("rb") as file:
        content = file.read(_SIGNATURE_SEARCH_BYTES)
        file.seek(max(path.stat().st_size - _SIGNATURE_SEARCH_BYTES, 0))
        content += file.read()
    return any(signature in content for signature in _SIGNATURES[command])
