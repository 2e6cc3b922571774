import json
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules import Axis, Chart, Drawing, DrawingError, Label, Region
from rules.formats import drawing_json
from tests.rules.drawings import make_range_drawing

VERSION_1 = Path(__file__).parent / "version_1" / "every_field.rules.json"
SAVED_JSON = VERSION_1.read_text(encoding="utf-8")
SCHEMA = json.loads((files("rules") / "drawing.schema.json").read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def load_text(text):
    return drawing_json.from_bytes(text.encode(), "my.json", Drawing)


def test_version_1_file_gives_expected_labels():
    rows = {
        "mass": [2, 2, 10, 500, 500],
        "gain": [0, 1, -0.5, 900, 0],
        "day": ["2024-03-01", "2024-03-01", "2024-02-29", "2024-03-02", "2020-01-01"],
        "site": ["north", "7", "7", "7", "north"],
    }
    explanation = Drawing.load(VERSION_1).explain(rows)
    assert explanation["regions"].map(" ".join).tolist() == [
        "r1 r2",
        "r1 r2 r3",
        "r1 r4",
        "r2",
        "r4",
    ]
    assert explanation["label"].fillna("-").tolist() == ["small", "large", "-", "other", "large"]


def test_load_then_save_changes_only_the_version(tmp_path):
    Drawing.load(VERSION_1).save(tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == SAVED_JSON.replace(
        '"version": 1', '"version": 2'
    ).encode()


def test_published_schema_matches_model():
    """To regenerate the file, write `json.dumps(build_json_schema(Drawing), indent=2)` to it."""
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert drawing_json.build_json_schema(Drawing) == SCHEMA


def test_schema_accepts_examples_and_rejects_unknown_key():
    examples = [*(Path(__file__).parents[3] / "examples").glob("**/*.rules.json")]
    assert examples
    for path in [VERSION_1, *examples]:
        VALIDATOR.validate(json.loads(path.read_bytes()))
    assert not VALIDATOR.is_valid(json.loads(SAVED_JSON.replace('"priority"', '"priorty"')))


finite_floats = st.floats(allow_nan=False, allow_infinity=False)
short_strings = st.text(max_size=8)
label_strategies = st.sampled_from([short_strings, st.integers(-(2**63), 2**63 - 1), st.booleans()])


@settings(max_examples=60)
@given(
    label_strategies.flatmap(
        lambda strategy: st.lists(strategy, min_size=1, max_size=3, unique=True)
    ),
    short_strings,
    st.lists(st.tuples(finite_floats, finite_floats), min_size=3, max_size=4),
    st.lists(short_strings | st.integers(), min_size=1, max_size=3, unique=True),
)
def test_json_round_trip_preserves_drawing(labels, name, outline, categories):
    region = Region(name, labels[0], name, name, outline=outline)
    chart = Chart(name, Axis(name), Axis(name, "category", categories=categories), regions=[region])
    drawing = Drawing(name, [*map(Label, labels)], labels[-1], [chart])
    loaded = drawing_json.from_bytes(drawing_json.to_bytes(drawing), "memory", Drawing)
    assert loaded == drawing == Drawing.from_data(drawing.to_data())
    assert [*map(type, loaded.classes)] == [*map(type, labels)]
    VALIDATOR.validate(drawing.to_data())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_accepts_byte_order_mark_and_crlf(encoding):
    content = SAVED_JSON.replace("\n", "\r\n").encode(encoding)
    assert drawing_json.from_bytes(content, "my.json", Drawing) == Drawing.load(VERSION_1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SAVED_JSON, " ", "It is empty"),
        (SAVED_JSON, SAVED_JSON[:300], "not JSON at line 22, column 4"),
        (SAVED_JSON, "[" * 100_000, "nested too deeply"),
        (SAVED_JSON, "3", "not a drawing"),
        (SAVED_JSON, '{"cells": []}', "not a drawing"),
        ('"version": 1', '"version": 3, "new": 1', "version 3, .* up to version 2. Upgrade"),
        ('"version": 1', '"version": "1"', "`version` must be"),
        ("[100.0, -1.0]", "[NaN, -1.0]", r"Vertex 1 .* `\$.charts\[0\].regions\[0\]`"),
        ("[100.0, -1.0]", "[1e999, -1.0]", "Vertex 1"),
        ("[100.0, -1.0]", "[100.0]", r"`\$.charts\[0\].regions\[0\].outline\[1\]`"),
        ("[100.0, -1.0]", f"[{'9' * 400}, 1]", r"out of range .*outline\[1\]\[0\]"),
        ("[100.0, -1.0]", "[-5, -1.0]", r"'r1' .* positive numbers .*\$.charts\[0\]"),
        ('"priority"', '"priorty"', r"unknown field `priorty` - at `\$.charts\[2\].regions\[0\]`"),
        ('"priority": 1', '"priority": 1, "priority": 2', "'priority' appears twice"),
        ('"id": "r4"', '"id": "r1"', "'r1' appears twice"),
        ('"id": "r2"', '"id": "r9"', "'r2', which does not exist"),
        ('"light"', r'"\ud800"', "not valid Unicode"),
        ('"cutoff": 0.75,', "", r"`cutoff` - at `\$.split`"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_json_error_names_cause_and_location(old, new, message):
    with pytest.raises(DrawingError, match=f"Cannot read the drawing in my.json. .*{message}"):
        load_text(SAVED_JSON.replace(old, new))


def walk_entries(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from walk_entries(node[key])


def test_single_value_mutation_raises_drawing_error_or_round_trips():
    data, outcomes = json.loads(SAVED_JSON), set()
    for node, key in list(walk_entries(data)):
        original = node[key]
        for node[key] in (None, True, -1, 1e308, 10**30, "", [], [[]], {}):
            try:
                drawing = load_text(json.dumps(data))
            except DrawingError:
                outcomes.add("rejected")
            else:
                outcomes.add(
                    drawing_json.from_bytes(drawing_json.to_bytes(drawing), "", Drawing) == drawing
                )
                assert str(drawing)
        node[key] = original
    assert outcomes == {"rejected", True}


def test_non_unicode_file_raises_drawing_error():
    with pytest.raises(DrawingError, match="save it as UTF-8"):
        drawing_json.from_bytes(SAVED_JSON.encode("cp1252"), "my.json", Drawing)


def test_load_and_save_enforce_max_bytes(tmp_path):
    path = tmp_path / "oversized.json"
    with path.open("wb") as file:
        file.truncate(4 * drawing_json.MAX_BYTES)
    with pytest.raises(DrawingError, match="limit of 32 MB"):
        Drawing.load(path)
    with pytest.raises(DrawingError, match="limit of 32 MB"):
        Drawing(target="x" * drawing_json.MAX_BYTES).save(path)
    assert [file.stat().st_size for file in tmp_path.iterdir()] == [4 * drawing_json.MAX_BYTES]


def test_from_data_rejects_path():
    with pytest.raises(DrawingError, match="from_json"):
        Drawing.from_data("my.json")


def test_undeclared_label_raises_drawing_error():
    data = make_range_drawing(("cat", 0, 1), ("cat", 2, 3)).to_data()
    data["charts"][0]["regions"][1]["label"] = "Cat"
    with pytest.raises(DrawingError, match="Region 'r1' has the label 'Cat', which is not in"):
        Drawing.from_data(data)
    assert Drawing.from_data(data | {"labels": []}).classes == ("Cat", "cat")
