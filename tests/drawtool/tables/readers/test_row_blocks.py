from itertools import product

from drawtool.tables.readers.row_blocks import _match_quoted_rows, _measure_quoted_rows


def test_quote_parity_agrees_with_the_row_grammar():
    for characters in product(b'a,"\n', repeat=6):
        block = bytes(characters)
        assert _measure_quoted_rows(block, ",") == _match_quoted_rows(block, ","), block
