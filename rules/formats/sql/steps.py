"""The intermediate columns of a query, and their arrangement as common table expressions."""

import re
from collections import defaultdict
from copy import deepcopy
from enum import IntEnum, auto

from sqlglot import exp

from rules.errors import DrawingError
from rules.formats.sql.dialects import Dialect
from rules.formats.sql.syntax import build_column

MAX_INTERMEDIATE_COLUMNS = 1_600  # PostgreSQL allows 1,664 in a select list
MAX_REGION_STEPS = 30  # Spark's analyser stops after 100 iterations, and resolves one step in each
_MAX_NAME_LENGTH = 40  # PostgreSQL truncates identifiers to 63 bytes
_COLUMN_PREFIX = "__"  # must differ from the table's columns, which often start with one "_"
_TABLE_ALIAS = "source"

type _Step = tuple[str, list[exp.Expr]]


class Stage(IntEnum):
    """A column may refer to the columns of earlier stages."""

    CELLS = auto()
    COLUMN_VALUES = auto()
    COMBINED_VALUES = auto()
    AXIS_VALUES = auto()
    LOG_DOMAIN = auto()
    SCALED_VALUES = auto()
    CLAMPED_VALUES = auto()
    REGIONS = auto()
    NESTING = auto()
    PRIORITY = auto()
    VOTES = auto()
    MAXIMUM = auto()
    TIES = auto()


class QuerySteps:
    """Collects intermediate columns, and builds the query that computes them for `table`."""

    def __init__(self, table: exp.Table, dialect: Dialect) -> None:
        self.dialect = dialect
        self._table = table
        self._columns: defaultdict[Stage, list[exp.Expr]] = defaultdict(list)
        self._column_names: list[str] = []
        self._used_names = {table.name.lower()}

    def build_cell(self, column: str) -> exp.Expr:
        """Return a reference to the table's `column`, for use in `Stage.CELLS`."""
        # Qualified, because SQLite reads an unknown quoted name as a string.
        return exp.column(exp.to_identifier(column, quoted=True), table=_TABLE_ALIAS)

    def add_column(self, stage: Stage, title: str, value: exp.Expr, comment: str = "") -> str:
        """Add a column that holds `value`, and return the name that it gets from `title`."""
        if len(self._column_names) == MAX_INTERMEDIATE_COLUMNS:
            raise DrawingError(
                f"The drawing needs more than {MAX_INTERMEDIATE_COLUMNS:,} intermediate columns in "
                "SQL, which is the limit. Use fewer regions, labels or columns."
            )
        name = self._reserve_name(f"{_COLUMN_PREFIX}{_convert_to_identifier(title)}")
        column = exp.Alias(this=value, alias=exp.to_identifier(name))
        column.comments = [comment] if comment else None
        self._columns[stage].append(column)
        self._column_names.append(name)
        return name

    def build_query(self, outputs: dict[str, exp.Expr]) -> exp.Select:
        """Return a query of the table's columns, plus `outputs` by name."""
        table = exp.alias_(self._table, _TABLE_ALIAS, table=True)
        steps = [(self._reserve_name(name), columns) for name, columns in self._list_steps()]
        if steps and not self.dialect.can_exclude_columns:
            # A subquery for each row keeps the intermediate columns out of the result.
            outputs = {
                name: exp.Subquery(this=_chain_steps(deepcopy(steps) if index else steps, [value]))
                for index, (name, value) in enumerate(outputs.items())
            }
            steps = []
        star = exp.Star(except_=[*map(build_column, self._column_names)] if steps else None)
        aliases = [value.as_(name, copy=False) for name, value in outputs.items()]
        return _chain_steps(steps, [star, *aliases], table)

    def _list_steps(self) -> list[_Step]:
        steps = []
        for stage, columns in sorted(self._columns.items()):
            if stage is Stage.REGIONS and len(columns) <= MAX_REGION_STEPS:
                for column in columns:
                    title = column.alias.removeprefix(f"{_COLUMN_PREFIX}in")
                    steps.append((f"region{title}", [column]))
            else:
                steps.append((stage.name.lower(), columns))
        return steps

    def _reserve_name(self, base_name: str) -> str:
        name, suffix = base_name, 1
        while name in self._used_names:
            suffix += 1
            name = f"{base_name}_{suffix}"
        self._used_names.add(name)
        return name


def _chain_steps(
    steps: list[_Step], outputs: list[exp.Expr], table: exp.Expr | None = None
) -> exp.Select:
    """Select `outputs` after `steps`, which read `table`, or else one row of an outer query."""
    query, source = exp.Select(expressions=outputs), table
    for name, columns in steps:
        step = exp.Select(expressions=[exp.Star(), *columns] if source else columns)
        if len(columns) == 1:
            step.comments = columns[0].pop_comments()  # printed above the step, not below it
        if source:
            step.from_(source, copy=False)
        if table is None:
            step.limit(1, copy=False)  # else the planner inlines a column at every reference to it
        query.with_(name, step, copy=False)
        source = exp.table_(name)
    return query.from_(source, copy=False) if source else query


def _convert_to_identifier(title: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", title.lower()))[:_MAX_NAME_LENGTH]
