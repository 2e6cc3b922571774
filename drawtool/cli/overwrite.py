"""The check that stops a command from replacing a file that is not its own earlier output."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from rules.errors import RulesError

ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace a file that this command did not write.")
]


def check_replaceable(path: Path, command: str, is_own_output: Callable[[Path], bool]) -> None:
    """Raise if `path` is a non-empty file for which `is_own_output` returns False."""
    if path.is_file() and path.stat().st_size and not is_own_output(path):
        raise RulesError(
            f"{path} exists, and is not an earlier output of `drawtool {command}`. Choose another "
            "path, or replace it with --force."
        )


def check_output_paths(output_paths: list[Path], input_paths: list[Path]) -> None:
    """Raise if an output path is not a regular file, or is an input or an earlier output."""
    for index, output_path in enumerate(output_paths):
        if output_path.exists() and not output_path.is_file():
            raise RulesError(f"{output_path} is not a regular file. Pass a file path.")
        for other_path in (*input_paths, *output_paths[:index]):
            both_exist = output_path.exists() and other_path.exists()
            if (
                output_path.samefile(other_path)
                if both_exist
                else output_path.resolve() == other_path.resolve()
            ):
                raise RulesError(
                    f"Writing {output_path} would replace {other_path}. Choose another path."
                )
