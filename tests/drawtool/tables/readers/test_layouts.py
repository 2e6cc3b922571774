"""Text files with notes, units, padding, row names or escaped quotes."""

import io

import pytest

from drawtool.tables import ReadOptions, write_labelled
from drawtool.tables.readers.registry import open_source
from rules.errors import DataError
from tests.drawtool.tables.drawings import make_two_box_drawing

CSV_CONTENT = "site,depth,mass\nA,1,20\nB,2,30\n"
EXPECTED = {"site": ["A", "B"], "depth": [1, 2], "mass": [20, 30]}


@pytest.mark.parametrize(
    ("footer", "row_count"),
    [
        ("\nSource: field survey,,\n", 1),
        (",,\nSource: field survey,,\n", 1),
        ("  \nSource: field survey\n", 1),
        ("\nSource:,field survey,\n", 1),
        ("\nSource: field survey, 2026\n", 1),
        ("\n(2 rows)\n", 1),
        ("\nAll masses were measured twice,,\n\n", 1),
        ("\nRemarks,,\n* estimated,,\n\nACME,,\n", 3),
    ],
)
def test_notes_after_blank_line_are_dropped_and_reported(read_content, footer, row_count):
    table = read_content(CSV_CONTENT + footer)
    assert table.frame.to_dict("list") == EXPECTED
    assert table.summary.count(f"Left out {row_count} row") == 1


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CSV_CONTENT + "\nC,3,40\n", ["A", "B", "C"]),
        (CSV_CONTENT + "\nC,,\n", ["A", "B", "C"]),
        (CSV_CONTENT + "\nNew York City,,\n", ["A", "B", "New York City"]),
        (CSV_CONTENT + "\nPlot: C,3,40\n", ["A", "B", "Plot: C"]),
        (CSV_CONTENT + "\nC,,\n\nSource: us,,\n", ["A", "B", "C"]),
        (CSV_CONTENT + "\nPlot: C,,\nD,4,50\n", ["A", "B", "Plot: C", "D"]),
        ("text,y\nthis is a text,1\n\nso is this one,\n", ["this is a text", "so is this one"]),
        ("text\nhello\n\nSource: us\n", ["hello", "Source: us"]),
        ("n,y\n1,1\n\n2,\n", [1, 2]),
        ("n,y\n1,1\n\nA7,\n", ["1", "A7"]),
    ],
)
def test_data_rows_after_blank_line_are_kept(read_content, content, expected):
    assert read_content(content).frame.iloc[:, 0].tolist() == expected


def test_footer_rows_option_overrides_note_detection(read_content):
    content = CSV_CONTENT + "Total,3,50\n\nSource: us,,\n"
    with pytest.raises(DataError, match=r"'Total'.*--footer-rows 2"):
        read_content(content)
    assert read_content(content, footer_rows="2").frame.to_dict("list") == EXPECTED
    assert len(read_content(content, footer_rows="0").frame) == 4


def test_note_without_blank_line_is_rejected(read_content):
    with pytest.raises(DataError, match=r"'Source: us'.*--footer-rows 1"):
        read_content(CSV_CONTENT + "Source: us,,\n")


@pytest.mark.parametrize("row_count", range(300, 340, 3))
def test_streamed_export_drops_notes_at_any_block_boundary(write_file, small_batches, row_count):
    rows = "".join(f"{index},1,1\n" if index % 4 else f"{index},,\n" for index in range(row_count))
    path = write_file(f"n,x,y\n{rows}\n" + "Source: field survey,,\n" * 3)
    source, output = open_source(path, ReadOptions()), io.BytesIO()
    tally = write_labelled(make_two_box_drawing(), source, output)
    first_cells = [line.split(b",")[0] for line in output.getvalue().splitlines()[1:]]
    assert list(map(int, first_cells)) == list(range(row_count))
    assert "Left out 3 rows of notes" in str(tally)


@pytest.mark.parametrize(
    "units", [",m,kg", "-,(m),[g]", "name,°C,mg/L", ",,%", ",-,-", "UTC,m s-1,kg/m²"]
)
def test_units_row_is_dropped_and_reported(read_content, units):
    table = read_content(CSV_CONTENT.replace("\n", f"\n{units}\n", 1))
    assert table.frame.to_dict("list") == EXPECTED
    assert "Left out the units in row 2" in table.summary


@pytest.mark.parametrize("row", ["m,1,2", "m,NA,NA", "Z,ND,ND", "Z,(1),(2)", "m,,", "Z,m,3"])
def test_first_data_row_is_not_read_as_units(write_file, row):
    source = open_source(write_file(CSV_CONTENT.replace("\n", f"\n{row}\n", 1)), ReadOptions())
    assert len(source.sample) == 3


@pytest.mark.parametrize(
    "content",
    [
        "site;depth;mass,,\nA;1;20,,\nB;2;30,,\n",
        "site;depth;mass,,\r\nA;1;20,0,\r\nB;2,0;30,0\r\n",
        "site,depth,mass;;\nA,1,20;;\nB,2,30;;\n",
        '"site";"depth";"mass",\n"A";1;20,\n"B";2;30,\n',
    ],
)
def test_padding_with_other_separator_is_dropped(read_content, content):
    assert read_content(content).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize("separator", " \t,;")
@pytest.mark.parametrize("row_names", [("1", "2"), ("Mazda RX4", "Fiat")])
def test_r_table_with_row_names_is_read(read_content, separator, row_names):
    content = '"site"|"depth"|"mass"\n"{}"|"A"|1|20\n"{}"|"B"|2|30\n'.format(*row_names)
    frame = read_content(content.replace("|", separator), "data.txt").frame
    assert tuple(frame.pop("column_1").astype(str)) == row_names
    assert frame.to_dict("list") == EXPECTED


def test_unquoted_r_table_is_read(read_content):
    frame = read_content("a\tb\nTP53\t1\t2\nEGFR\t3\t4\n").frame
    assert frame.to_dict("list") == {"column_1": ["TP53", "EGFR"], "a": [1, 3], "b": [2, 4]}


def test_title_or_decimal_comma_is_not_read_as_row_names(read_content):
    assert read_content("Exported:,today\n" + CSV_CONTENT).frame.to_dict("list") == EXPECTED
    with pytest.raises(DataError):
        read_content("name,mass\nBo,1,5\nCy,2,5\n")


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("leading_row_count", [0, 300])
def test_backslash_escaped_quotes_are_unescaped(read_content, separator, leading_row_count):
    rows = [r'1|"say \"hi\", Bo"', r'2|"C:\data"', r'3|"5\""', r'4|"a\\"']
    content = "\n".join(["n|text", *['0|"a"'] * leading_row_count, *rows]).replace("|", separator)
    texts = read_content(content).frame["text"].tolist()
    assert texts == ["a"] * leading_row_count + ['say "hi", Bo', r"C:\data", '5"', "a\\"]


def test_backslash_is_literal_in_standard_csv(read_content):
    frame = read_content('n,text\n1,"C:\\"\n2,"\\\\host ""a"""\n').frame
    assert frame["text"].tolist() == ["C:\\", '\\\\host "a"']


def test_cp1251_summary_names_garbled_word_and_option(read_content):
    content = "city,n\nМосква,1\n".encode("cp1251")  # noqa: RUF001
    summary = read_content(content).summary
    assert "not UTF-8, and was read as Windows-1252. If 'Ìîñêâà' is garbled" in summary
    assert "--encoding cp1251" in summary
    assert read_content(content, encoding="cp1251").frame["city"].tolist() == ["Москва"]


@pytest.mark.parametrize("word", ["José", "à", "€uro", "Århus", "ÄÖÜ"])
def test_short_windows_1252_file_is_decoded(read_content, word):
    assert list(read_content(f"a;{word}\n1;2\n".encode("cp1252")).frame) == ["a", word]


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"%PDF-1.4\n%\xe2\xe3\n", b"\xff\xd8\xff\xe0\0\x10JFIF"],
)
def test_image_or_pdf_is_rejected_as_not_a_table(read_content, content):
    with pytest.raises(DataError, match="is not a table"):
        read_content(content, "picture.png")


def test_json_array_of_records_is_read(read_content):
    content = (
        '\n[\n {"site": "A", "depth": 1, "mass": 20},\n {"mass": 30, "site": "B", "depth": 2}]'
    )
    assert read_content(content, "data.json").frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize("content", ["[1, 2]", '[{"a": 1}', "[[1]]\n[[2]]"])
def test_json_array_without_records_is_rejected(read_content, content):
    with pytest.raises(DataError, match="not a JSON array of objects"):
        read_content(content, "data.json")
