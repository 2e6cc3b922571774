from pathlib import Path

import numpy as np
import pytest

from drawtool.demo import PENGUINS
from rules import Drawing, InteractiveClassifier

SUGGEST_COMMAND = "suggest data.csv --target species -o rules.json"


def test_drawing_is_marked_suggested_and_accurate_on_holdout(drawtool, penguins):
    exit_code, stdout, _ = drawtool(SUGGEST_COMMAND.replace("data.csv", str(PENGUINS)))
    drawing = Drawing.load("rules.json")
    assert (exit_code, stdout) == (0, f"{drawing}\n")
    assert all(region.suggested for region in drawing.regions)
    is_holdout = drawing.split.sealed(penguins)
    model = InteractiveClassifier(drawing).fit(penguins[~is_holdout], penguins.species[~is_holdout])
    assert model.score(penguins[is_holdout], penguins.species[is_holdout]) > 0.95


def test_detail_limits_a_drawing_for_a_numeric_target(drawtool, penguins):
    assert drawtool(f"suggest {PENGUINS} --target body_mass_g --detail simple -o r.json")[0] == 0
    drawing = Drawing.load("r.json")
    assert (len(drawing.charts) <= 3, len(drawing.regions) <= 8) == (True, True)
    assert drawing.predict_values(penguins).corr(penguins.body_mass_g) > 0.88


def test_holdout_values_do_not_affect_drawing(drawtool, penguins):
    penguins.index = np.random.default_rng(0).permutation(len(penguins))
    penguins.to_csv("data.csv", index_label="tag")
    drawtool(f"{SUGGEST_COMMAND} --time tag")  # the only split that is independent of the classes
    original_drawing = Drawing.load("rules.json")
    is_holdout = original_drawing.split.sealed({"tag": penguins.index})
    penguins.loc[is_holdout, ["species", "island", "bill_length_mm"]] = ["Dodo", "Mauritius", -1e6]
    penguins.to_csv("data.csv", index_label="tag")
    assert drawtool(f"{SUGGEST_COMMAND} --time tag --force")[0] == 0
    drawing = Drawing.load("rules.json")
    assert drawing.split.cutoff == original_drawing.split.cutoff
    # The split's fingerprints cover the holdout values.
    assert drawing.replace(split=None) == original_drawing.replace(split=None)


@pytest.mark.parametrize(
    ("extra_arguments", "message"),
    [
        ("", "already exists"),
        ("-o data.csv --force", "never replaced"),
        ("-o no/x", "no directory"),
    ],
)
def test_invalid_output_path_overwrites_no_file(drawtool, penguins, extra_arguments, message):
    penguins.to_csv("data.csv")
    Path("rules.json").write_text("mine")
    assert message in drawtool(f"{SUGGEST_COMMAND} {extra_arguments}")[0]
    assert Path("rules.json").read_text() == "mine"


def test_reading_options_need_not_be_repeated(drawtool, penguins):
    penguins.loc[::5, "bill_length_mm"] = -999
    penguins.to_csv("data.csv", index=False, sep=":")
    options = "--missing -999 --separator :"
    assert drawtool(f"{SUGGEST_COMMAND} {options}")[0] == 0
    assert Drawing.load("rules.json").reading.missing == ("-999",)
    outputs = []
    for flags in ("", options):
        assert not drawtool(f"apply rules.json data.csv -o out.csv {flags}")[0]
        assert not drawtool(f"benchmark rules.json data.csv --opponent tree --json r {flags}")[0]
        outputs.append([Path(name).read_text(encoding="utf-8") for name in ("out.csv", "r")])
    assert outputs[0] == outputs[1]
