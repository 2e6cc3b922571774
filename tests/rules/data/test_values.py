import numpy as np

from rules.data.values import find_indices, to_json_value


def test_as_value_returns_json_types():
    cells = [np.int8(1), 2.0, np.True_, np.str_("a"), 0.5]
    assert [repr(to_json_value(cell)) for cell in cells] == ["1", "2", "True", "'a'", "'0.5'"]


def test_find_indices_prefers_exact_match_and_ignores_candidate_order():
    indices = find_indices(["1", "true", " a", "A", "01"], ("true", "1", "a"))
    assert indices.tolist() == [1, 0, 2, -1, -1]
    candidates = ("1", "true")
    assert (
        candidates[find_indices([1], candidates)[0]]
        == candidates[::-1][find_indices([1], candidates[::-1])[0]]
    )
