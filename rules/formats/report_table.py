"""A report's table of formatted strings, and its rendering for the terminal."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

_CONTROL_CHARACTER_MAP = dict.fromkeys((*range(32), *range(127, 160)), "�")


@dataclass(frozen=True)
class ReportCell:
    """`detail` is secondary text, such as an interval, and is rendered dimmed."""

    text: str
    detail: str = ""


@dataclass(frozen=True)
class ReportTable:
    """The first `text_column_count` columns contain text, and the others numbers.

    A table that is too wide is printed in parts, which repeat the first `key_column_count` columns.
    """

    title: str
    caption: str
    header: list[str]
    rows: list[list[ReportCell]]
    text_column_count: int = 1
    key_column_count: int = 1


def capture_text(print_to: Callable[[Console], None], width: int) -> str:
    """Return what `print_to` prints on a console of `width` columns, without colours."""
    buffer = io.StringIO()
    print_to(Console(file=buffer, width=width, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def print_sections(
    console: Console, sections: Iterable[str | ReportTable], notes: Sequence[str]
) -> None:
    """Print sentences and tables. A sentence is not wrapped, so that a line search finds it."""
    for section in (*sections, *([""] if notes else []), *(f"Note: {note}" for note in notes)):
        if isinstance(section, str):
            console.print(escape_text(section), soft_wrap=True)
        else:
            console.print(Group(*render_table(section, console.width)))


def render_table(table: ReportTable, max_width: int) -> Iterator[RenderableType]:
    yield Text()
    yield escape_text(table.title, "bold")
    if table.caption:
        yield escape_text(table.caption, "dim")
    if not table.rows:
        return
    rows = [[_render_cell(cell) for cell in row] for row in table.rows]
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *rows, strict=True)]
    for indices in _partition_columns(widths, table, max_width):
        grid = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for index in indices:
            grid.add_column(
                escape_text(table.header[index]),
                justify="left" if index < table.text_column_count else "right",
                overflow="fold",
            )
        for row in rows:
            grid.add_row(*(row[index] for index in indices))
        yield grid


def _partition_columns(
    widths: list[int], table: ReportTable, max_width: int
) -> Iterator[list[int]]:
    """Yield lists of column indices that fit in `max_width`."""
    text_column_count = table.text_column_count
    indices = list(range(text_column_count))
    for next_index in range(text_column_count, len(widths)):
        total_width = sum(widths[index] for index in (*indices, next_index))
        if len(indices) > text_column_count and total_width > max_width + 2:
            yield indices
            indices = list(range(table.key_column_count))
        indices.append(next_index)
    yield indices


def _render_cell(cell: ReportCell) -> Text:
    return escape_text(cell.text) + escape_text(f" ({cell.detail})" if cell.detail else "", "dim")


def escape_text(text: str, style: str = "") -> Text:
    """Return `text` with Rich markup disabled and terminal control characters replaced."""
    return Text(text.translate(_CONTROL_CHARACTER_MAP), style)
