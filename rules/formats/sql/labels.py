"""A row's label in SQL: votes as `Votes` counts them, the default label and manual labels."""

from collections import defaultdict

from sqlglot import exp

from rules.data.values import Value
from rules.errors import DrawingError
from rules.formats.sql.regions import RegionColumns
from rules.formats.sql.steps import QuerySteps, Stage
from rules.formats.sql.syntax import (
    build_case,
    build_column,
    build_indicator,
    build_membership,
    build_number,
    build_value,
    join_operands,
)
from rules.formats.sql.voters import Voters
from rules.model.base_drawing import BaseDrawing

type _Branch = tuple[exp.Expr, exp.Expr]


def build_label(drawing: BaseDrawing, steps: QuerySteps, regions: RegionColumns) -> exp.Expr:
    """Add the columns that the label depends on to `steps`, and return the label."""
    branches = _build_manual_branches(drawing, steps)
    default_label = build_value(drawing.default_label)
    if drawing.default_label is not None:
        default_label = regions.mask_unplaceable(default_label)
    counts = _add_vote_counts(drawing, steps, regions)
    if not counts:
        return build_case(branches, default_label)

    maximum = next(iter(counts.values()))
    if len(counts) > 1:
        first, *others = map(build_column, counts.values())
        greatest = exp.Greatest(this=first, expressions=others, ignore_nulls=True)
        maximum = steps.add_column(Stage.MAXIMUM, "most votes", greatest)

    def build_leader_test(count: str) -> exp.Expr:
        return exp.EQ(this=build_column(count), expression=build_column(maximum))

    branches.append((exp.EQ(this=build_column(maximum), expression=build_number(0)), default_label))
    if len(counts) == 1:
        return build_case(branches, build_value(next(iter(counts))))
    leader_count = join_operands(
        exp.Add, [build_indicator(build_leader_test(count)) for count in counts.values()]
    )
    ties = steps.add_column(
        Stage.TIES, "is tie", exp.GT(this=leader_count, expression=build_number(1))
    )
    branches.append((build_column(ties), exp.null()))
    branches += [(build_leader_test(count), build_value(label)) for label, count in counts.items()]
    return build_case(branches)


def _add_vote_counts(
    drawing: BaseDrawing, steps: QuerySteps, columns: RegionColumns
) -> dict[Value, str]:
    """Add a column with the number of votes for each label that a region has."""
    labels = {region: region.label for region in drawing.regions if region.label is not None}
    voters = Voters(drawing, steps, columns, list(labels))
    votes: defaultdict[Value, list[exp.Expr]] = defaultdict(list)
    for region, label in labels.items():
        votes[label].append(voters.build_vote(region))
    return {
        label: steps.add_column(Stage.VOTES, f"votes {label}", join_operands(exp.Add, terms))
        for label, terms in votes.items()
    }


def _build_manual_branches(drawing: BaseDrawing, steps: QuerySteps) -> list[_Branch]:
    row_key = drawing.row_key
    if row_key is None or not drawing.manual_labels:
        return []
    if row_key.by != "id":
        raise DrawingError(
            "SQL cannot apply manual labels by row hash, which this drawing has because its table "
            "had no id column. Remove the manual labels, or set them on a table with an id column."
        )
    cell = steps.build_cell(row_key.columns[0])
    row_id = exp.cast(cell, "text") if row_key.kinds == ("text",) else cell
    name = steps.add_column(Stage.CELLS, "row id", row_id)
    keys: defaultdict[Value | None, list[exp.Expr]] = defaultdict(list)
    for row_label in drawing.manual_labels:
        keys[row_label.label].append(build_value(row_label.key))
    return [
        (build_membership(build_column(name), label_keys), build_value(label))
        for label, label_keys in keys.items()
    ]
