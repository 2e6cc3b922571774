"""The public drawing class: the model, plus loading, saving, labelling and display."""

import os
from typing import Any

import pandas as pd

from rules.embeddings.map_file import find_loaded_file
from rules.formats.sql.dialect_names import DialectName
from rules.model.base_drawing import BaseDrawing
lazy from rules.formats.drawing_json import from_data, load_drawing, save_drawing, to_data
lazy from rules.formats.sql.query import write_query
lazy from rules.formats.svg import render_drawing_html
lazy from rules.formats.text import describe_drawing
lazy from rules.matching.dask_partitions import label_partitions
lazy from rules.matching.drawn_values import fit_values, predict_values
lazy from rules.matching.explanation import explain_rows, label_rows


class Drawing(BaseDrawing, frozen=True, cache_hash=True):
    """Labels, and charts whose regions vote for them.

    `default_label` is assigned to uncovered rows. `target` names the column that was shown while
    drawing, `split` defines the holdout rows, and `history` records what else was shown.
    `task` overrides whether a numeric target has classes, and `values` has its mean by region.
    `reading` has the options with which the table was read, such as its missing codes.
    `manual_labels` override the regions for single rows, which `row_key` identifies, and
    `review_answers` measure how often the regions are right.

    >>> from rules import Axis, Chart, Region
    >>> box = Region("r1", label="small", outline=[(0, 0), (2, 0), (2, 2), (0, 2)])
    >>> drawing = Drawing(charts=[Chart("c1", Axis("w"), Axis("h"), regions=[box])])
    >>> drawing.label({"w": [1, 2, 5], "h": [1, 2, 5]}).tolist()
    ['small', 'small', nan]
    """

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Drawing:
        """Read a drawing saved by drawtool or by human-learn, with its map files."""
        return load_drawing(path, cls)

    @classmethod
    def from_data(cls, drawing: Any) -> Drawing:
        """Build a drawing from parsed JSON in either format. A `Drawing` is returned unchanged."""
        return drawing if isinstance(drawing, Drawing) else from_data(drawing, cls)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the drawing to `path` as JSON, atomically, and its map files beside it."""
        save_drawing(self, path)

    def to_data(self) -> dict[str, Any]:
        """Return the drawing as parsed JSON."""
        return to_data(self)

    def to_sql(self, table: str, dialect: DialectName) -> str:
        """Return a query of the columns of `table`, plus `drawn_label` as `label` gives it.

        `table` may be `schema.table`. With a numeric target, the query also has `drawn_value`.
        """
        return write_query(self, table, dialect)

    def label(self, X: Any) -> Any:
        """Return the label of each row of `X` as a pandas series, missing where undecided.

        A Dask frame gives a lazy Dask series.
        """
        if hasattr(X, "map_partitions"):
            return label_partitions(self, X)
        return label_rows(self, X)

    def fit_values(self, X: Any) -> Drawing:
        """Return a copy that stores each region's mean target over the visible rows of `X`."""
        return fit_values(self, X)

    def predict_values(self, X: Any) -> pd.Series[float]:
        """Return each row's value from the stored means, missing where it is unplaceable."""
        return predict_values(self, X)

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's `label`, `status`, `regions`, `abstained` charts and `unplaceable`."""
        return explain_rows(self, X)

    def __str__(self) -> str:
        return describe_drawing(self)

    def __repr__(self) -> str:
        counts = f"{len(self.labels)} labels, {len(self.charts)} charts"
        return f"<Drawing: {counts}, {len(self.regions)} regions>"

    def _repr_html_(self) -> str:
        return render_drawing_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # As JSON, so that a pickle does not depend on the modules that define the fields.
        if not self.maps:
            return type(self).from_data, (self.to_data(),)
        map_files = [find_loaded_file(reference.sha256) for reference in self.maps]
        return _restore_drawing, (type(self), self.to_data(), map_files)


def _restore_drawing(drawing_type: type[Drawing], data: Any, map_files: object) -> Drawing:
    """Unpickle a drawing. `map_files` is an argument so that they are loaded during the call."""
    return drawing_type.from_data(data)
