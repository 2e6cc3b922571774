"""One table gives the same labels and holdout rows in every spelling, format and frame type."""

import datetime as dt
import gzip
import io
import random
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from drawtool.tables import ReadOptions, Table, read_table, write_labelled
from drawtool.tables.recorded_options import open_source_for_drawing
from rules import Axis, Chart, Drawing, InteractiveClassifier, Region, Split
from rules.data.columns import Columns

ROW_COUNT = 60
MISSING_CODE = -999
SITES = ("north", "süd", "east")

# Each function writes a number with a decimal point, which a spelling may then replace.
NUMBER_FORMATS = {
    "price": ["{:.2f}".format, "{:,.2f}".format, "${:,.2f}".format, "{:,.2f} €".format],
    "rate": [str, "{:.1%}".format, "{:.3e}".format],
    "depth": [str, "{:.1f}".format, lambda value: str(value).replace("-", "\N{MINUS SIGN}")],
}
DATE_FORMATS = [
    *("%Y-%m-%d", "%Y-%m-%dT00:00:00Z", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"),
    *("%m/%d/%y", "%y-%m-%d", "%d %b %Y", "%b %d, %Y"),
]
OTHER_FORMATS = {
    "born": [f"{{:{date_format}}}".format for date_format in DATE_FORMATS],
    "start": ["{:%H:%M}".format, "{:%H:%M:%S}".format, "{:%I:%M %p}".format],
    "month": [str, "{:02}".format],
    "site": [str, " {} ".format],
    "member": [str, lambda value: str(value).upper()],
    "kind": [str],
}


def generate_table(rng):
    """Return typed values. They are few, so that many rows lie exactly on a region's edge."""

    def sample(values):
        return rng.choices(list(values), k=ROW_COUNT)

    birthdays = [dt.date(1968, 6, 17), dt.date(1975, 3, 4), dt.date(1999, 12, 31)]
    return pd.DataFrame(
        {
            "price": [1000 + cents / 100 for cents in sample(range(-1000, 4000, 505))],
            "rate": sample([0.007, 0.07, 0.123, 0.29, 0.575]),
            "depth": sample([MISSING_CODE, -3, 0, 12, 40]),
            "born": pd.to_datetime(sample(birthdays)),
            "start": sample([dt.time(0, 5), dt.time(8, 30), dt.time(12, 0), dt.time(17, 45)]),
            "month": sample(range(1, 13)),
            "site": sample([*SITES, None]),
            "member": sample([True, False]),
            "kind": sample("ab"),
        }
    ).assign(price=lambda frame: frame["price"].round(2))


def build_drawing(table, rng):
    """Return a drawing with one range on each column, from one of its values to another."""
    axes = [Axis(name) for name in ("price", "rate", "depth", "start", "month")]
    axes += [Axis("born", "date"), Axis("site", "category", categories=SITES)]
    axes += [Axis("member", "category", categories=(False, True))]
    charts = []
    for axis in axes:
        values = axis.read_values(Columns(table.frame))
        bounds = sorted(rng.sample(sorted(set(values[np.isfinite(values)])), 2))
        if axis.column == "depth":
            bounds[0] = None  # would contain the missing code
        region = Region(axis.column, rng.choice("ab"), range=bounds)
        charts.append(Chart(axis.column, axis, regions=[region]))
    split = Split.plan(table.frame, target="kind")
    return Drawing(target="kind", charts=charts, split=split, reading=table.reading)


def write_text_file(frame, path, rng, index):
    """Write `frame` with the `index`-th format of each column, so that every format occurs."""
    has_decimal_comma = rng.random() < 0.5
    marks = str.maketrans(",.", ".,") if has_decimal_comma else {}
    columns = {}
    for name, formats in (NUMBER_FORMATS | OTHER_FORMATS).items():
        text = frame[name].map(formats[index % len(formats)], na_action="ignore")
        text = text.str.translate(marks) if name in NUMBER_FORMATS else text
        columns[rng.choice([name, name.upper(), f" {name}"])] = text
    content = (
        pd.DataFrame(columns)
        .sample(frac=1, axis="columns", random_state=index)
        .to_csv(
            index=False,
            sep=rng.choice(",;\t|"),
            na_rep=rng.choice(["", "NA", "null"]),
            lineterminator=rng.choice(["\n", "\r\n"]),
        )
    )
    encodings = ["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * ("\N{MINUS SIGN}" not in content)
    content = content.encode(rng.choice(encodings))
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def write_typed_files(frame, directory):
    frame.to_parquet(directory / "pandas.parquet")
    frame.to_feather(directory / "pandas.feather")
    pl.from_pandas(frame).write_parquet(directory / "polars.parquet")
    pl.from_pandas(frame).write_excel(directory / "polars.xlsx")
    text_times = frame.assign(start=frame["start"].map(str))
    text_times.to_json(directory / "lines.jsonl", orient="records", lines=True, date_format="iso")
    text_times.to_json(directory / "array.json", orient="records", date_format="iso")
    return sorted(directory.iterdir())


def convert_frames(frame):
    durations = frame.assign(start=pd.to_timedelta(frame["start"].map(str)))
    return [
        frame,
        durations,
        durations.convert_dtypes(),
        durations.convert_dtypes(dtype_backend="pyarrow"),
        durations.astype({"site": "category", "month": "category", "depth": "float32"}),
        durations.astype({"rate": "float32", "price": "float32"}),
        durations.assign(price=frame["price"].map(lambda value: Decimal(str(value)))),
        durations.set_index("month"),
        pl.from_pandas(frame),
        pa.table(frame),
    ]


def export_results(drawing, table):
    write_labelled(drawing, table, stream := io.BytesIO())
    stream.seek(0)
    output = pd.read_csv(stream, sep=None, engine="python", encoding="utf-8-sig", dtype=str)
    return output[["drawn_label", "drawn_regions"]].fillna("").values.tolist()


def explain_results(explanation):
    labels, regions = explanation["label"].fillna(""), explanation["regions"].map("; ".join)
    return [list(pair) for pair in zip(labels, regions, strict=True)]


@pytest.mark.parametrize("seed", range(2))
def test_labels_and_holdout_rows_are_independent_of_representation(tmp_path, seed):
    rng = random.Random(seed)
    frame = generate_table(rng)
    paths = write_typed_files(frame, tmp_path)
    for index in range(len(DATE_FORMATS)):
        path = tmp_path / f"{index}{rng.choice(['.csv', '.txt', '.csv.gz'])}"
        paths.append(write_text_file(frame, path, rng, index + seed))
    drawn_path = paths[-seed] if seed % 2 else paths[seed % 6]  # text, or else typed
    original = read_table(drawn_path, ReadOptions(missing=(str(MISSING_CODE),)))
    drawing = Drawing.from_data(build_drawing(original, rng).to_data())
    expected = explain_results(drawing.explain(original.frame))
    is_holdout = drawing.split.sealed(original.frame).tolist()
    assert len(set(map(tuple, expected))) > 10
    assert original.frame.filter(regex="(?i)depth").isna().any().all()

    def check_table(table, source):
        assert explain_results(drawing.explain(table.frame)) == expected
        assert export_results(drawing, source) == expected
        assert drawing.split.sealed(table.frame).tolist() == is_holdout
        assert drawing.split.find_mismatch(table.frame) is None

    for path in paths:
        source = open_source_for_drawing(path, ReadOptions(), drawing)
        check_table(read_table(path, drawing=drawing), source)
    classifier = InteractiveClassifier(drawing).fit(original.frame, frame["kind"])
    predictions = classifier.predict(original.frame).tolist()
    for converted in convert_frames(frame):
        table = Table.from_frame(converted)
        check_table(table.read_for_drawing(drawing), table)
        assert explain_results(drawing.explain(converted)) == expected
        assert classifier.predict(converted).tolist() == predictions
    partitions = dd.from_pandas(convert_frames(frame)[1], npartitions=3)
    labels = drawing.label(partitions).compute(scheduler="synchronous")
    assert labels.fillna("").tolist() == [label for label, _ in expected]
