import re
from datetime import date

import pandas as pd
import pytest

from rules.errors import DataError
from rules.utils.parallel import CHUNK_SIZE


@pytest.fixture
def read_column(read_content):
    def read_cells(*cells, separator=",", **options):
        lines = [f'k{separator}"{cell}"\n' for cell in ("v", *cells)]
        values = read_content("".join(lines), **options).frame["v"]
        return values.astype(object).where(values.notna(), None).tolist()

    return read_cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1\u00a0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["5,750e-01"], [0.575]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["\u22121.5", "(2.5)", "3-", "+4", "1E3", " .5 "], [-1.5, -2.5, -3, 4, 1000, 0.5]),
        (["1", "", "NA", "n/a", "NaN", "null", "None", "-", "?", "#N/A"], [1] + [None] * 9),
        (["9223372036854775807", ""], [2**63 - 1, None]),
        (["TRUE", "false", ""], [True, False, None]),
        (["", "NA"], [None, None]),
    ],
)
def test_numbers_and_booleans_are_parsed(read_column, cells, expected):
    assert read_column(*cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["9999999999999999999", "9999999999999999998"],
        ["0x1F", "0x20"],
        ["1.2.3", "1.2.10"],
        ["US", "NA", "DE"],
        ["None", "Some", "-"],
        ["None", "None"],
        ["true", "false", "maybe"],
        ["0", "1", "2", "3+"] * 10,
    ],
)
def test_identifiers_and_ordinal_levels_stay_text(read_column, cells):
    assert read_column(*cells) == cells


def test_missing_tokens_in_text_become_null(read_column):
    assert read_column("male", "NA", " ", "unknown", missing=("unknown",)) == [
        "male",
        None,
        None,
        None,
    ]


def test_summary_explains_why_numeric_column_is_text(read_content):
    assert (
        "'v' is text, as it has '3+' among its numbers."
        in read_content("v\n" + "0\n1\n3+\n" * 9).summary
    )


def test_options_override_inferred_kind_and_missing_values(read_column):
    assert read_column("045", "180", number_columns=("V",)) == [45, 180]
    assert read_column("1", "2", text_columns=("v",)) == ["1", "2"]
    assert read_column("1", "-999", "-999.0", missing=("-999",)) == [1, None, None]
    with pytest.raises(DataError, match=r"no column 'vv'\. Did you mean 'v'"):
        read_column("1", text_columns=("vv",))


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-04-03", "2026-12-31 13:05"],
        ["2026-04-03T00:00:00Z", "2026-12-31T14:05:00+01:00"],
        ["2026-04-03 00:00:00.000000001", "2026-12-31T14:05:00+01:00"],
        ["2026/4/3", "2026/12/31 13:05:00"],
        ["03/04/2026", "31/12/2026 13:05"],
        ["4/3/26", "12/31/26 1:05 PM"],
        ["3.4.2026", "31.12.2026 13:05"],
        ["03-04-2026", "31-12-2026 13:05"],
        ["3 Apr 2026", "31 December 2026 13:05"],
        ["03-APR-26", "Dec 31, 2026, 1:05 PM"],
    ],
)
def test_date_formats_are_parsed(read_column, cells):
    assert read_column(*cells, "NA") == [
        pd.Timestamp(2026, 4, 3),
        pd.Timestamp(2026, 12, 31, 13, 5),
        None,
    ]


@pytest.mark.parametrize(
    ("cells", "message", "options", "expected"),
    [
        (
            ["03/04/2026"],
            "'03/04/2026'.*--date-order",
            {"date_order": "mdy"},
            [pd.Timestamp(2026, 3, 4)],
        ),
        (["1,234"], "1234 or 1.234.*--decimal", {"decimal": "comma"}, [1.234]),
        (["1,234"], "--decimal point", {"decimal": "point"}, [1234]),
        (["1", "2", "oops"], "'v'.*--missing 'oops'", {"missing": ("oops",)}, [1, 2, None]),
        (["1", "2", "oops"], "--text 'v'", {"text_columns": ("v",)}, ["1", "2", "oops"]),
        (["1.5", "2.5", "3,5"], "decimal point.*'3,5'", {"missing": ("3,5",)}, [1.5, 2.5, None]),
        (
            ["2026-01-01", "2026-02-31"],
            "'2026-02-31'",
            {"missing": ("2026-02-31",)},
            [pd.Timestamp(2026, 1, 1), None],
        ),
    ],
)
def test_ambiguous_column_error_names_resolving_option(
    read_column, cells, message, options, expected
):
    with pytest.raises(DataError, match=message):
        read_column(*cells)
    assert read_column(*cells, **options) == expected


def test_mixed_date_orders_are_rejected(read_column):
    with pytest.raises(DataError, match="order dmy, but has '12/31/2026'"):
        read_column("31/12/2026", "12/31/2026")


def test_point_is_ambiguous_in_semicolon_separated_file(read_content, read_column):
    with pytest.raises(DataError, match="--decimal"):
        read_column("1.234", separator=";")
    assert read_content("a;b\n1.234;1,5\n").frame["a"].tolist() == [1234]
    assert read_content("a;b\n1.234;1.5\n").frame["a"].tolist() == [1.234]


def test_list_in_another_column_does_not_determine_decimal_mark(read_content):
    with pytest.raises(DataError, match="--decimal"):
        read_content('a,tags\n1.234,"1,2"\n')


def test_all_ambiguous_columns_are_reported_together(read_content):
    with pytest.raises(DataError, match=r"(?s)--date-order.*--decimal"):
        read_content('a,b\n03/04/2026,"1,234"\n')


@pytest.mark.parametrize("row_count", [2, CHUNK_SIZE])
def test_parallel_parsing_preserves_column_and_error_order(read_content, row_count):
    header = ",".join("abcdefgh") + "\n"
    frame = read_content(header + "0,1.5,x,3,4,true,6,7\n" * row_count).frame
    assert list(frame) == list("abcdefgh")
    assert frame.iloc[-1].tolist() == [0, 1.5, "x", 3, 4, True, 6, 7]
    with pytest.raises(DataError) as error_info:
        read_content(header + ("1" + ",03/04/2026" * 7 + "\n") * row_count)
    assert re.findall("In column '(.)'", str(error_info.value)) == list("bcdef")


def test_last_row_can_determine_column_type(read_content, small_batches):
    frame = read_content("a,b,c\n" + "1,,03/04/2026\n" * 3000 + "1.5,x,13/04/2026\n").frame
    assert frame.iloc[-1].tolist() == [1.5, "x", pd.Timestamp(2026, 4, 13)]
    assert frame["c"][0] == pd.Timestamp(2026, 4, 3)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200.50", "-$3", "($4)", "$ 5", "6", "-"], [1200.5, -3, -4, 5, 6, None]),
        (["$1,200", "$950"], [1200, 950]),
        (["1.200,50 €", "3\u00a0€"], [1200.5, 3]),
        (["R$ 1,5", "R$ 2"], [1.5, 2]),
        (["12%", "12.3 %", "-1%", ""], [0.12, 0.123, -0.01, None]),
        (["12,5%", "1%"], [0.125, 0.01]),
        (["08:30", "8:30:01.5", "1:05 PM", "25:00:00"], [30600, 30601.5, 47100, 90000]),
        (["01", "12", "07"], [1, 12, 7]),
        (["31-12-99", "03-04-05"], [pd.Timestamp(1999, 12, 31), pd.Timestamp(2005, 4, 3)]),
        (["99-12-31", "03-04-05"], [pd.Timestamp(1999, 12, 31), pd.Timestamp(2003, 4, 5)]),
    ],
)
def test_amounts_percentages_times_and_short_dates_are_parsed(read_column, cells, expected):
    assert read_column(*cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€5"],
        ["5%", "6%", "7"],
        ["$5", "$6", "free"],
        ["1,459 €", "1,500 €"],
        ["08:30", "09:00", "12"],
        ["20-45-77", "40-11-60"],
        ["01", "56"],
        ["$", "$$", "%"],
    ],
)
def test_inconsistent_notation_stays_text(read_column, cells):
    assert read_column(*cells) == cells


def test_year_first_order_is_offered_and_limited_to_short_dates(read_content):
    assert "--date-order ymd" in read_content("a\n16-07-18\n").summary
    frame = read_content("a,b\n16-07-18,31/12/2026\n", date_order="ymd").frame
    assert frame.iloc[0].tolist() == [pd.Timestamp(2016, 7, 18), pd.Timestamp(2026, 12, 31)]


def test_two_digit_years_are_not_in_the_far_future(read_column, read_content):
    year = date.today().year

    def read_years(*years, **options):
        cells = [f"6/17/{year % 100:02}" for year in years]
        return [value.year for value in read_column(*cells, **options)]

    for years in ([year - 80, year - 75, year - 39], [year - 95, year - 60], [year - 1, year + 5]):
        assert read_years(*years) == years
    assert read_years(2047, first_year="2000") == [2047]
    assert read_column("29-Feb-00", "1-Mar-47", first_year="1930")[1].year == 1947
    summary = read_content("born\n6/17/47\n", first_year="1930").summary
    assert "Two-digit years in 'born' are 1930 to 2029" in summary
