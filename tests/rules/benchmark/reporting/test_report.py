import json
import re

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.row_table import format_rows
from rules import Axis, Chart, Drawing, Parent, Region, compare

MARKUP = '<img src=x onerror="alert(1)">[red]\x1b[2J'


def test_report_is_deterministic_for_a_seed(drawing, penguins):
    options = {"opponents": ["forest", "boosting"], "metrics": ["accuracy", "roc_auc"]}
    first, repeated, other = (compare(drawing, penguins, seed=s, **options) for s in (3, 3, 4))
    assert first.to_json() == repeated.to_json()
    assert first.differences != other.differences


def test_frame_json_text_and_html_agree(drawing, penguins):
    report = compare(drawing, penguins, opponents=["dummy", "linear"])
    data, html = json.loads(report.to_json()), report.to_html()
    assert (data["sealed"], data["test_rows"]) == (True, 86)
    for (model, metric), row in report.frame.iterrows():
        assert data["scores"][model][metric] == row[["value", "low", "high"]].to_dict()
        interval = f"{row.low:.3f} to {row.high:.3f}"
        assert f"{row.value:.3f} ({interval})" in repr(report)
        assert f"{row.value:.3f}<small>{interval}" in html
    assert html.count("<polygon") == 6
    assert not re.search(r"<script|<link|\b(src|href)=|url\((?!#)", html)
    assert "Fair test" in report._repr_html_()


def test_html_lists_test_rows_only_on_request_and_numbers_them_like_the_page(drawing, penguins):
    report = compare(drawing, penguins, opponents="linear")
    snapshot = Snapshot(drawing, VisibleRows(penguins, Drawing()))
    [page_row] = format_rows(snapshot, [report.disagreements.index[0]])
    row = f"<td>{page_row.row_number}</td><td>{page_row.cells['species']}</td>"
    assert row in report.to_html(test_rows=True)
    assert row not in report.to_html()


def test_figure_of_child_chart_has_only_rows_in_scope(table):
    def make_chart(name, span, parent=None):
        return Chart(name, Axis("x"), parent=parent, regions=[Region(name, "a", range=span)])

    charts = [
        make_chart("low", (0, 0.25)),
        make_chart("empty", (5, 6)),
        make_chart("in", (0, 0.1), Parent("low")),
        make_chart("out", (0.3, 0.4), Parent("low", inside=False)),
        make_chart("none", (0, 1), Parent("empty")),
    ]
    report = compare(Drawing("kind", charts=charts), table, test=table, opponents=[])
    assert [svg.count("h0") for svg, _ in report.figures] == [400, 400, 100, 300, 0]


def test_suggested_regions_add_note(drawing, penguins):
    first, second = drawing.charts
    first = first.replace(regions=[region.replace(suggested=True) for region in first.regions])
    report = compare(drawing.replace(charts=[first, second]), penguins, opponents=[])
    assert "3 of the 6 regions were suggested" in report.to_text()


def test_label_absent_from_target_adds_note(drawing, penguins):
    report = compare(drawing, penguins.replace("Adelie", "Adélie"), opponents=[])
    assert report.notes == ("No row has the drawn label 'Adelie', so it is always wrong.",)


def test_markup_and_control_characters_are_escaped(table):
    table = table.replace("a", MARKUP).rename(columns={"x": f"x{MARKUP}", "kind": f"k{MARKUP}"})
    region = Region("r", MARKUP, name=MARKUP, range=(0, 0.3))
    drawing = Drawing(f"k{MARKUP}", charts=[Chart("c", Axis(f"x{MARKUP}"), regions=[region])])
    report = compare({MARKUP: drawing}, table, opponents="tree")
    assert "<img" not in report.to_html(test_rows=True)
    assert "&lt;img" in report.to_html()
    assert "\x1b" not in report.to_text()
    assert "[red]" in report.to_text()


def test_report_opens_with_verdict_headline_models_and_regions(drawing, penguins):
    report = compare(drawing, penguins, opponents=["neighbours", "dummy", "linear", "tree"])
    assert report.best == "neighbours"
    html = re.sub(r"<[^>]+>", " ", report.to_html().partition("<main>")[2])
    for text in (report.to_text(), html):
        opening = text.partition("of all models")[0]
        assert report.verdict in opening
        assert re.findall(r"^\s*(\w+)\s+(?:← off the scale\s+)?0\.\d{3}", opening, re.M)[:3] == [
            *("drawing", "neighbours", "dummy")
        ]
        assert "linear" not in opening
        for region in report.regions.itertuples():
            assert re.search(rf"\({region.id}\)\s+{region.rows}\s+{region.precision:.3f}", opening)


def test_report_names_the_positive_class_once(drawing, penguins):
    for options in ({}, {"metrics": ["accuracy"]}):
        report = compare(drawing, penguins, opponents=["dummy"], positive="Gentoo", **options)
        for text in (str(report), report.to_html()):
            assert " ".join(text.split()).count("positive class") == 1
