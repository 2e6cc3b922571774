"""The browser state that `morph` preserves or resets when a panel's HTML is updated."""

import pytest
from playwright.sync_api import expect

from server.access import Address
from server.bokeh_server import BokehServer
from server.listener import Listener
from tests.conftest import PROJECT

OPTIONS = "<option selected>a</option><option>b</option>"


@pytest.fixture
def page(page_factory):
    """A page that contains only an empty #panel."""
    assets_directory = PROJECT / "drawtool" / "views" / "assets"
    with BokehServer(
        lambda document, server: None, assets_directory, Listener(Address(port=0))
    ) as server:
        page = page_factory()
        page.goto(f"http://127.0.0.1:{server.port}/assets/morph.js")
        page.evaluate("document.body.innerHTML = '<div id=panel></div>'")
        yield page


def update_panel(page, html):
    page.evaluate("async (html) => (await import('./morph.js')).morph(panel, html)", html)


@pytest.mark.parametrize(
    "control", ['<input id="name" value="{}">', '<textarea id="name">{}</textarea>']
)
def test_focused_control_keeps_text_and_caret_until_blur(page, control):
    update_panel(page, "<p>notice</p>" + control.format("old"))
    page.fill("#name", "typed")
    page.keyboard.press("ArrowLeft")
    update_panel(page, control.format("ty"))
    page.keyboard.type("!")
    expect(page.locator("#name")).to_have_value("type!d")
    page.locator("#name").blur()
    update_panel(page, control.format("new"))
    expect(page.locator("#name")).to_have_value("new")


def test_unsubmitted_form_keeps_its_values(page):
    html = f"<p>{{}}</p><form><input><select>{OPTIONS}</select><textarea></textarea></form>"
    update_panel(page, html.format(1))
    page.fill("input", "typed")
    page.select_option("select", "b")
    page.focus("textarea")
    update_panel(page, html.format(2))
    assert (page.input_value("input"), page.input_value("select")) == ("typed", "b")


def test_open_menu_stays_open(page):
    html = "<details><summary>Menu</summary><p>{}</p></details>"
    update_panel(page, html.format(1))
    page.click("summary")
    update_panel(page, html.format(2))
    assert page.inner_text("details[open] p") == "2"


def test_focused_button_is_updated(page):
    update_panel(page, "<button>1</button>")
    page.focus("button")
    update_panel(page, "<button>2</button>")
    assert page.inner_text("button:focus") == "2"


def test_surface_keeps_its_children_when_a_sibling_is_removed(page):
    card = '<div id="card-{0}"><div id="plot-{0}" data-surface="{0}"></div></div>'
    update_panel(page, card.format("a") + card.format("b"))
    page.locator("#plot-b").evaluate("(plot) => plot.append('canvas')")
    update_panel(page, card.format("b"))
    assert page.locator("[data-surface]").all_inner_texts() == ["canvas"]


def test_rejected_selection_is_reset_while_focused(page):
    html = f'<label><select data-do="action">{OPTIONS}</select></label>'
    update_panel(page, html)
    page.focus("select")
    page.select_option("select", "b")
    update_panel(page, html)
    assert page.input_value("select:focus") == "a"
