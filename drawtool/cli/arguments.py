"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RulesArgument = Annotated[Path, typer.Argument(metavar="RULES", help="The saved drawing.")]
DataArgument = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Data files, directories or globs.")
]
NewDataOption = Annotated[
    bool,
    typer.Option("--new-data", help="Use a file whole if it may, or may not, have sealed rows."),
]
