"""The download of a chart as a figure."""

from xml.etree import ElementTree

from drawtool.editor.core.holdout_options import HoldoutOptions


def download_figure(editor, file_format):
    editor.get_chart_card().get_by_label("More").click()
    with editor.page.expect_download() as download:
        editor.get_button(f"Download the figure ({file_format})").click()
    return download.value


def test_figure_has_the_visible_rows_with_the_colours_of_the_page(editor_factory, penguins):
    axes = "bill_length_mm", "bill_depth_mm"
    editor = editor_factory(
        penguins, initial_drawing=None, target="species", holdout_options=HoldoutOptions()
    )
    editor.select_axes(*axes)
    assert download_figure(editor, "PDF").path().read_bytes().startswith(b"%PDF")  # no region yet

    editor.draw_box((34, 16.05), (43.05, 21.05)).select_option("Colour by", "body_mass_g")
    download = download_figure(editor, "SVG")
    assert download.suggested_filename == "bill_length_mm vs bill_depth_mm.svg"
    texts = [element.text for element in ElementTree.parse(download.path()).findall(".//{*}text")]
    visible = penguins[~editor.drawing.split.sealed(penguins)]
    share = editor.drawing.label(visible).notna().mean()
    assert {*axes, "body_mass_g", f"Adelie: {share:.1%}"} <= set(texts)
    assert any(f"n = {len(visible)};" in text and "sealed rows" in text for text in texts)
