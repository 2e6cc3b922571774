"""Files in which more than one character is a candidate separator."""

import csv
import io
import itertools

import pytest

from drawtool.tables.readers.separator_detection import detect_separator

AMBIGUOUS_FILES = {
    "pipes with decimal commas": ("|", "a|b|c\n1,5|2,5|3,5\n4,5|5,5|6,5\n"),
    "pipes with commas in every cell": ("|", "a, kg|b, kg\n52,96|77,15\n9,31|54,45\n"),
    "unspaced commas in names": (";", "a,cm;b,cm\n1,5;2,5\n3,5;4,5\n"),
    "title with a comma": (";", "Report, 2026\n\na;b\n64,05;x\n17,85;y\n3,90;z\n"),
    "title with a pipe": ("\t", "Lab | results\na, kg\tb, kg\n18,62\t27,12\n"),
    "title with a semicolon": (",", "Sales; north\na,b\n1,2\n"),
    "trailing separators": ("|", "a|b\n14,55|96,06|\n55,82|41,74|\n44,06|70,37\n3,53|96,49\n"),
    "short rows": ("|", "a|b|c\n2,01|32,39|60,79\n77,67|84,30\n21,66|67,69\n5,44|16,74|9,02\n"),
    "pipe lists": (",", "a,b\nx,p|q|r|s\ny,t|u|v|w\n"),
    "comma lists": ("|", "a|b\nx|p,q,r,s\ny|t,u,v,w\n"),
    "comma lists with a short row": ("\t", "a\tb\nx\tp,q,r\ny\nz\tt,u,v\nw\tp,q,r\n"),
    "vectors": (";", "id;vector\n1;[0.1, 0.2, 0.3]\n2;[0.4, 0.5, 0.6]\n"),
    "thousands separators": ("|", "a|b\n1,234,567.5|2,000\n7,654,321.5|3,000\n"),
    "years as names": (";", "city;2025;2026\np|q|r;1;2\ns|t|u;3;4\n"),
    "no header": ("|", "1,5|2,5\n3,5|4,5\n"),
    "spaces after commas": (",", "a, b, c\n1, x|y, 2\n3, u|v, 4\n"),
    "quoted commas": (";", 'a;b\n"p,q,r";"s,t,u"\n"p,q,r";"s,t,u"\n'),
}


@pytest.mark.parametrize(("expected", "content"), AMBIGUOUS_FILES.values(), ids=AMBIGUOUS_FILES)
def test_separator_is_selected_among_several_candidates(expected, content):
    assert detect_separator(content.splitlines(keepends=True)) == expected


@pytest.mark.parametrize("separator", ",;\t|")
def test_separator_is_detected_for_all_combinations_of_irregularities(separator):
    for title, name_suffix, cell, has_trailing_separators, row_count in itertools.product(
        ["", "Report, 2026\n\n", "Sales; north, south\nExported today\n", "Lab | results\n"],
        ["", ", kg"],
        ["12,5", "p,q,r,s", "p;q;r;s", "p|q|r|s", "one, two; three"],
        [False, True],
        [3, 100],
    ):
        text = io.StringIO(newline="")
        text.write(title)
        writer = csv.writer(text, delimiter=separator)
        writer.writerow([name + name_suffix for name in "abc"])
        for index in range(row_count):
            padding = [""] if has_trailing_separators and index % 3 == 0 else []
            writer.writerow([f"{index},5", cell, cell, *padding])
        content = text.getvalue()
        assert detect_separator(content.splitlines(keepends=True)) == separator, content


def test_pipe_separated_file_with_decimal_commas_is_parsed(read_content):
    table = read_content("Report, 2026\na, kg|b, kg\n1,5|2,5|\n3,5|4,5\n")
    assert table.frame.to_dict("list") == {"a, kg": [1.5, 3.5], "b, kg": [2.5, 4.5]}
