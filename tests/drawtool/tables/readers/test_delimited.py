import csv
import gzip
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from drawtool.demo import PENGUINS
from drawtool.tables import ReadOptions, read_table
from drawtool.tables.readers import delimited
from drawtool.tables.readers.registry import open_source
from rules.errors import DataError

COMMA_CSV = 'name,größe,n\n"Bo, Jr",1.5,1\nZoë,2.25,2\nCy,3.5,3\n'
EXPECTED = pd.DataFrame(
    {"name": ["Bo, Jr", "Zoë", "Cy"], "größe": [1.5, 2.25, 3.5], "n": [1, 2, 3]}
)
SEMICOLON_CSV = "name;größe;n\nBo, Jr;1,5;1\nZoë;2,25;2\nCy;3,5;3\n"

FORMAT_VARIANTS = {
    "clean": COMMA_CSV,
    "semicolons and decimal commas": SEMICOLON_CSV,
    "semicolons below a title": "Report, 2026\n\n" + SEMICOLON_CSV,
    "tabs": SEMICOLON_CSV.replace(";", "\t"),
    "pipes": SEMICOLON_CSV.replace(";", "|"),
    "byte-order mark": COMMA_CSV.encode("utf-8-sig"),
    "Windows-1252": COMMA_CSV.encode("cp1252"),
    "UTF-16": COMMA_CSV.encode("utf-16"),
    "UTF-16 without a byte-order mark": COMMA_CSV.encode("utf-16-be"),
    "CRLF line endings": COMMA_CSV.replace("\n", "\r\n"),
    "CR line endings": COMMA_CSV.replace("\n", "\r"),
    "mixed line endings": COMMA_CSV.replace("\n", "\r\n", 2),
    "no final newline": COMMA_CSV.rstrip(),
    "title": "Sizes\n\n" + COMMA_CSV,
    "title from a spreadsheet": "Sizes,,\n,,\n" + COMMA_CSV,
    "title over two lines": '"Sizes\nof 2026",,\n' + COMMA_CSV,
    "export details": "Exported:,today\nBy:,the lab\n" + COMMA_CSV,
    "group names": ",Measures,\n" + COMMA_CSV,
    "sep line": "sep=;\n" + SEMICOLON_CSV,
    "empty rows": "\n" + COMMA_CSV.replace("\n", "\n\n"),
    "rows of separators": COMMA_CSV + ",,\n,,\n",
    "line of spaces": COMMA_CSV.replace("Cy", "  \nCy"),
    "trailing separators": COMMA_CSV.replace("\n", ",\n"),
    "trailing separator on the header only": COMMA_CSV.replace("\n", ",\n", 1),
    "trailing separator on one row": COMMA_CSV.replace(",2\n", ",2,\n"),
    "spaces around everything": SEMICOLON_CSV.replace(";", " ; "),
    "space before a quote": 'größe, name, n\n1.5, "Bo, Jr", 1\n2.25, Zoë, 2\n3.5, Cy, 3\n',
    "decomposed accents": COMMA_CSV.replace("ë", "e\u0308").replace("ö", "o\u0308"),
}


@pytest.mark.parametrize("content", FORMAT_VARIANTS.values(), ids=FORMAT_VARIANTS)
def test_format_variants_give_same_frame(read_content, content):
    pd.testing.assert_frame_equal(read_content(content).frame, EXPECTED, check_like=True)


def test_gzip_with_uppercase_extension_is_decompressed(read_content):
    table = read_content(gzip.compress(SEMICOLON_CSV.encode("utf-16")), "DATA.CSV.GZ")
    pd.testing.assert_frame_equal(table.frame, EXPECTED)


def test_penguins_frame_matches_pandas(penguins):
    pd.testing.assert_frame_equal(
        read_table(PENGUINS).frame.astype(penguins.dtypes), penguins, check_exact=True
    )


def test_summary_reports_shape_types_and_assumptions(read_content):
    assert read_content(("Sizes\n" + SEMICOLON_CSV).encode("cp1252")).summary == (
        "Read 3 rows and 3 columns from data.csv. Numbers: 'größe'. Whole numbers: 'n'. "
        "Text: 'name'. The text is not UTF-8, and was read as Windows-1252. If 'größe' is "
        "garbled, pass the file's encoding, as in --encoding cp1251 for Cyrillic. "
        "Split the lines at each semicolon (--separator changes that). "
        "Left out 1 row above the header in row 2 (--header-row changes that)."
    )


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (
            "a,a\n1,2\n",
            "'a'.*--duplicate-names",
            {"duplicate_names": "number"},
            {"a": [1], "a_2": [2]},
        ),
        (
            "5.1,x\n4.9,y\n",
            "'5.1'.*--header-row 0",
            {"header_row": "0"},
            {"column_1": [5.1, 4.9], "column_2": ["x", "y"]},
        ),
        ("2025,2026\n1,2\n", "--header-row 1", {"header_row": "1"}, {"2025": [1], "2026": [2]}),
        ("a\n1,5\n2,5\n3,5\n", "--separator semicolon", {"separator": ";"}, {"a": [1.5, 2.5, 3.5]}),
        (
            "a,b\nx,1\nTotal,1\n",
            "'Total'.*--footer-rows 1",
            {"footer_rows": "1"},
            {"a": ["x"], "b": [1]},
        ),
        ("a,b\nTotal,1\n", "--footer-rows 0", {"footer_rows": "0"}, {"a": ["Total"], "b": [1]}),
        (
            "a,b\nx,1\nSource: us\n",
            "Line 3.*--footer-rows",
            {"footer_rows": "1"},
            {"a": ["x"], "b": [1]},
        ),
    ],
)
def test_ambiguous_layout_error_names_resolving_option(
    read_content, content, message, options, expected
):
    with pytest.raises(DataError, match=message):
        read_content(content)
    assert read_content(content, **options).frame.to_dict("list") == expected


@pytest.mark.parametrize("valid_row_count", [1, 300])
@pytest.mark.parametrize(
    ("malformed_row", "message"),
    [
        ("1\n", "has 1 cell where the header has 2"),
        ("1,a,b\n", "has 3 cells where the header has 2"),
        ('1,"a\n', "opens a quote"),
        ('1,"a\n2,"b"\n', "opens a quote"),
        ('1,"a" b\n', "opens a quote"),
    ],
)
def test_malformed_row_error_has_line_number(read_content, valid_row_count, malformed_row, message):
    with pytest.raises(DataError, match=f"Line {valid_row_count + 2} of data.csv {message}"):
        read_content("n,text\n" + "1,a\n" * valid_row_count + malformed_row + "1,a\n" * 5)


def test_fallback_parser_neither_drops_nor_duplicates_rows(read_content, small_batches):
    lines = [f"{index},a\n" for index in range(600)]
    lines[100] += ",\n"
    lines[200] += "   \n"
    lines[400] = "400,a,\n"
    assert read_content("n,text\n" + "".join(lines)).frame["n"].tolist() == list(range(600))


@pytest.fixture
def field_size_limit():
    """A small `csv.field_size_limit`, as a host application might set."""
    previous_limit = csv.field_size_limit(100)
    yield 100
    csv.field_size_limit(previous_limit)


def test_import_does_not_change_field_size_limit():
    code = """if True:
        import csv
        limit = csv.field_size_limit()
        import drawtool.tables.readers.delimited as delimited
        assert delimited.DelimitedSource and csv.field_size_limit() == limit
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_field_size_limit_is_restored_between_batches(write_file, monkeypatch, field_size_limit):
    monkeypatch.setattr(delimited, "_FALLBACK_BATCH_CELLS", 1)
    cell = "a" * 200_000
    # `footer_rows` selects the `csv` module as the parser.
    path = write_file("n,text\n" + f"1,{cell}\n" * 3 + "end\n")
    source = open_source(path, ReadOptions(footer_rows="1"))
    observed = [
        (batch["text"].to_pylist(), csv.field_size_limit()) for batch in source.iter_batches()
    ]
    assert observed == [([cell], field_size_limit)] * 3


def test_field_size_limit_is_restored_after_error(read_content, field_size_limit):
    with pytest.raises(DataError, match="opens a quote"):
        read_content('n,text\n1,"a\n')
    assert csv.field_size_limit() == field_size_limit


def test_concurrent_reads_parse_long_cells_and_restore_limit(write_file, field_size_limit):
    path = write_file("n,text\n" + f"1,{'a' * 1000}\n" * 1000 + "end\n")
    with ThreadPoolExecutor(4) as executor:
        tables = executor.map(read_table, [path] * 12, [ReadOptions(footer_rows="1")] * 12)
        assert [len(table.frame) for table in tables] == [1000] * 12
    assert csv.field_size_limit() == field_size_limit


def test_invalid_byte_after_head_suggests_encoding_option(read_content):
    content = ("a,b\n" + "1,plain text\n" * 50_000 + "2,é\n").encode("cp1252")
    with pytest.raises(DataError, match="--encoding cp1252"):
        read_content(content)
    assert read_content(content, encoding="cp1252").frame["b"].iloc[-1] == "é"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a\tb\n1\t"Hi" she said\n2\t"open\n', {"a": [1, 2], "b": ['"Hi" she said', '"open']}),
        ('a\tb\n1\t"x\ty"\n', {"a": [1], "b": ["x\ty"]}),
        ('a,b\n1,5" pipe\n2,x\n', {"a": [1, 2], "b": ['5" pipe', "x"]}),
        ('a;b\n1;"x,\ny,\nz,"\n', {"a": [1], "b": ["x,\ny,\nz,"]}),
        ("a,b\n1,x;y;z\n2,u;v;w\n", {"a": [1, 2], "b": ["x;y;z", "u;v;w"]}),
        ("a, cm;b, cm\n1,5;2,5\n3,5;4,5\n", {"a, cm": [1.5, 3.5], "b, cm": [2.5, 4.5]}),
        ("text\none; two\nthree\nfour\n", {"text": ["one; two", "three", "four"]}),
        (",a\n0,x\n1,y\n", {"column_1": [0, 1], "a": ["x", "y"]}),
        ("0,1\n2.5,3\n", {"0": [2.5], "1": [3]}),
        ('"a\nb",c\n1,2\n', {"a\nb": [1], "c": [2]}),
        ("a,b", {"a": [], "b": []}),
    ],
)
def test_unambiguous_edge_cases_are_parsed(read_content, content, expected):
    assert read_content(content).frame.to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (b" \n,,\n", "a.csv", "is empty"),
        (gzip.compress(b"a,b\n"), "a.csv", "not a text file"),
        (b"a,b\n", "a.csv.gz", "damaged"),
        (gzip.compress(b"a,b\n" * 999)[:-12], "a.csv.gz", "damaged"),
        (b"a,b\n", "a.parquet", "damaged"),
        (b"a,b\n", "a.feather", "damaged"),
        (b"a,b\n", "a.xlsx", "cannot be read as a workbook"),
        (b'{"a": 1}\n[2]\n', "a.jsonl", "Line 2"),
    ],
)
def test_empty_or_corrupt_file_is_rejected(read_content, content, name, message):
    with pytest.raises(DataError, match=message):
        read_content(content, name)


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"separator": "::"}, {"header_row": "-1"}],
)
def test_invalid_option_error_names_flag(options):
    with pytest.raises(DataError, match="--" + next(iter(options)).replace("_", "-")):
        ReadOptions(**options)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.lists(st.text('ab,;"\n\r é', max_size=6), min_size=2, max_size=2), max_size=40
    ),
    block_size=st.integers(24, 200),
    line_ending=st.sampled_from(["\n", "\r\n"]),
)
def test_cells_round_trip_for_any_block_size(
    write_file, monkeypatch, rows, block_size, line_ending
):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_size)
    rows = [["k", *row] for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_ending, quoting=csv.QUOTE_ALL)
    writer.writerows([["k", "a", "b"], *rows])
    source = open_source(write_file(text.getvalue()), ReadOptions())
    assert [
        list(row.values()) for batch in source.iter_batches() for row in batch.to_pylist()
    ] == rows
