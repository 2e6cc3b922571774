"""The fields of a drawing, and their validation."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Self

import msgspec

from rules.data.target import Task
from rules.data.values import Value, to_json_value
from rules.errors import DrawingError, format_values
from rules.model.base import FrozenModel, check_condition, check_max_count, check_unique
from rules.model.chart import Chart, Region
from rules.model.history import History
from rules.model.manual_labels import RowKey, RowLabel, check_row_labels
from rules.model.map_reference import MapReference
from rules.model.reading import EMPTY_READING, Reading
from rules.model.region_values import RegionValues
from rules.model.split import Split

MAX_CHARTS = 1_000
MAX_LABELS = 5_000
MAX_REGIONS = 2_000
MAX_VERTICES = 500_000
MAX_NESTING = 64

# Okabe and Ito's colour-blind-safe palette, then Paul Tol's muted palette.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#332288"),
    *("#999933", "#882255", "#44aa99", "#117733", "#aa4499", "#ddcc77"),
)
NO_LABEL_COLOR = "#667085"
_EMPTY_HISTORY = History()


class Label(FrozenModel, frozen=True):
    """A value that regions can vote for, and its colour as #rrggbb."""

    value: Value
    color: str | None = None

    def __post_init__(self) -> None:
        self._set_field("value", to_json_value(self.value))
        super().__post_init__()
        check_condition(
            self.color is None or re.fullmatch("#[0-9a-fA-F]{6}", self.color),
            f"`color` must have the form #rrggbb, got {self.color!r}",
        )


class BaseDrawing(FrozenModel, frozen=True, cache_hash=True):
    """Labels, and charts whose regions vote for them. `Drawing` adds I/O and labelling."""

    target: str | None = None
    labels: tuple[Label, ...] = ()
    default_label: Value | None = None
    charts: tuple[Chart, ...] = ()
    split: Split | None = None
    history: History = _EMPTY_HISTORY
    reading: Reading = EMPTY_READING
    task: Task | None = None
    values: RegionValues | None = None
    row_key: RowKey | None = None
    manual_labels: tuple[RowLabel, ...] = ()
    review_answers: tuple[RowLabel, ...] = ()

    def __post_init__(self) -> None:
        if self.default_label is not None:
            self._set_field("default_label", to_json_value(self.default_label))
        super().__post_init__()
        if self.history == _EMPTY_HISTORY:
            self._set_field("history", _EMPTY_HISTORY)  # only the default object is omitted in JSON
        if self.reading == EMPTY_READING:
            self._set_field("reading", EMPTY_READING)
        if any(column.time_zone for column in self.reading.columns):
            self._set_field("charts", tuple(map(self._assign_time_zones, self.charts)))
        regions = self.regions
        check_max_count(len(self.charts), MAX_CHARTS, "charts")
        check_max_count(len(regions), MAX_REGIONS, "regions")
        check_max_count(sum(len(region.outline) for region in regions), MAX_VERTICES, "vertices")
        check_unique((chart.id for chart in self.charts), "chart id")
        check_unique((region.id for region in regions), "region id")
        self._check_labels(regions)
        check_row_labels(self.manual_labels, self.row_key, "manual_labels")
        check_row_labels(self.review_answers, self.row_key, "review_answers")
        charts_by_region = {region.id: chart for chart in self.charts for region in chart.regions}
        for chart in self.charts:
            _check_ancestry(chart, charts_by_region)
        try:
            msgspec.json.encode(self)
        except UnicodeEncodeError as error:
            raise DrawingError(f"The text {error.object!r} is not valid Unicode") from None

    def _assign_time_zones(self, chart: Chart) -> Chart:
        axes = tuple(map(self.reading.assign_time_zone, chart.axes))
        return chart if axes == chart.axes else chart.replace(**dict(zip("xy", axes, strict=False)))

    def _check_labels(self, regions: tuple[Region, ...]) -> None:
        labelled: tuple[Region | RowLabel, ...]
        labelled = (*regions, *self.manual_labels, *self.review_answers)
        used_values = [item.label for item in labelled if item.label is not None]
        if self.default_label is not None:
            used_values.append(self.default_label)
        declared_values = [label.value for label in self.labels]
        type_examples = {
            type(value): value for value in chain(declared_values, used_values)
        }.values()
        check_condition(
            len(type_examples) <= 1,
            "Labels must be all text, all integers or all booleans, "
            f"got {format_values(type_examples)}",
        )
        check_condition(
            all(
                -(2**63) <= value < 2**63
                for value in chain(declared_values, used_values)
                if type(value) is int
            ),
            "An integer label must fit in 64 bits; write a longer one as text",
        )
        check_unique(declared_values, "label")
        undeclared_values = sorted(set(used_values) - set(declared_values))
        self._set_field("labels", (*self.labels, *map(Label, undeclared_values)))
        check_max_count(len(self.labels), MAX_LABELS, "labels")

    @property
    def regions(self) -> tuple[Region, ...]:
        return tuple(region for chart in self.charts for region in chart.regions)

    @property
    def has_regions_or_row_labels(self) -> bool:
        return bool(self.regions or self.manual_labels or self.review_answers)

    @property
    def classes(self) -> tuple[Value, ...]:
        """The values of the labels, sorted."""
        return tuple(sorted(label.value for label in self.labels))

    @property
    def colors(self) -> dict[Value | None, str]:
        """The colour of each label value, and under the key None that of unlabelled regions."""
        label_colors = {
            label.value: label.color or PALETTE[index % len(PALETTE)]
            for index, label in enumerate(self.labels)
        }
        return {None: NO_LABEL_COLOR} | label_colors

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that matching reads: those of the charts that have regions."""
        axes = (axis for chart in self.charts if chart.regions for axis in chart.axes)
        return tuple(dict.fromkeys(column for axis in axes for column in axis.columns))

    @property
    def maps(self) -> tuple[MapReference, ...]:
        """The distinct maps of all charts, with or without regions."""
        axes = (axis for chart in self.charts for axis in chart.axes)
        return tuple(dict.fromkeys(axis.map for axis in axes if axis.map))

    @property
    def predicts_values(self) -> bool:
        """Whether the regions stand for means of a numeric target, and not for labels."""
        is_unlabelled = self.target is not None and not self.labels
        return self.task == "regression" if self.task else is_unlabelled

    @property
    def is_tuned(self) -> bool:
        """Whether the rules have changed since the page showed their first final test."""
        final_tests = self.history.final_tests
        return bool(final_tests) and final_tests[0].rules_digest != self.compute_rules_digest()

    def compute_rules_digest(self) -> str:
        """Hash what decides the labels; not names, notes, colours, order or empty charts."""
        rules = sorted(
            msgspec.json.encode(
                (
                    [axis.remove_display_options() for axis in chart.axes],
                    chart.parent,
                    region.replace(name="", note="", suggested=False),
                )
            )
            for chart in self.charts
            for region in chart.regions
        )
        return hashlib.sha256(msgspec.json.encode((rules, self.default_label))).hexdigest()[:16]

    def get_chart(self, chart_id: str) -> Chart:
        for chart in self.charts:
            if chart.id == chart_id:
                return chart
        raise DrawingError(f"The drawing has no chart {chart_id!r}.")

    def find_region(self, region_id: str) -> tuple[Chart, Region]:
        """Return the chart that contains the region `region_id`, and that region."""
        for chart in self.charts:
            for region in chart.regions:
                if region.id == region_id:
                    return chart, region
        raise DrawingError(f"The drawing has no region {region_id!r}.")

    def find_dependent_charts(self, region_id: str) -> Iterator[Chart]:
        """Yield the charts whose parent is the region `region_id`, and their descendants."""
        for chart in self.charts:
            if chart.parent and chart.parent.region == region_id:
                yield chart
                for region in chart.regions:
                    yield from self.find_dependent_charts(region.id)

    def delete_regions(self, region_ids: Iterable[str]) -> Self:
        """Return a copy without the regions in `region_ids` and their dependent charts."""
        deleted_ids = set(region_ids)
        dependent_ids = {
            chart.id for region_id in deleted_ids for chart in self.find_dependent_charts(region_id)
        }
        charts = [
            chart.replace(
                regions=[region for region in chart.regions if region.id not in deleted_ids]
            )
            for chart in self.charts
            if chart.id not in dependent_ids
        ]
        return self.replace(charts=charts)

    def drop_manual_labels(self) -> Self:
        """Return a drawing in which the regions alone label every row."""
        return self.replace(manual_labels=(), review_answers=()) if self.manual_labels else self

    def __deepcopy__(self, memo: object) -> Self:
        return self  # immutable, and scikit-learn copies parameters at every clone


def _check_ancestry(chart: Chart, charts_by_region: dict[str, Chart]) -> None:
    ancestor = chart
    for _ in range(MAX_NESTING + 1):
        if ancestor.parent is None:
            return
        check_condition(
            ancestor.parent.region in charts_by_region,
            f"Chart {ancestor.id!r} has the parent region {ancestor.parent.region!r}, "
            "which does not exist",
        )
        ancestor = charts_by_region[ancestor.parent.region]
        check_condition(
            ancestor is not chart, f"Chart {chart.id!r} is its own ancestor: `parent` forms a cycle"
        )
    raise DrawingError(
        f"Chart {chart.id!r} has a cycle of ancestors or is nested more than {MAX_NESTING} deep"
    )
