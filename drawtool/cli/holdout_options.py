"""The options that select the holdout rows: one for each field of `HoldoutOptions`."""

from typing import Annotated

import typer

HoldoutOption = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=0.95,
        help="Fraction of rows to seal for the final test; 0 seals none.  [default: 0.25]",
    ),
]
IdOption = Annotated[
    str | None,
    typer.Option("--id", metavar="COL", help="Seal by this id, so that other cells may change."),
]
GroupOption = Annotated[
    str | None, typer.Option(metavar="COL", help="Keep the rows of each group on one side.")
]
TimeOption = Annotated[str | None, typer.Option(metavar="COL", help="Seal the latest rows.")]
