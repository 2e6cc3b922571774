import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import polars as pl
import pytest

import rules
from drawtool import InteractiveCharts
from drawtool.demo import PENGUINS
from drawtool.editor.core import edits
from drawtool.editor.display.coloring import compute_coloring
from drawtool.views.state import ViewState
from tests.conftest import PROJECT

EXAMPLE_DRAWING = rules.Drawing.load(PROJECT / "examples" / "penguins.rules.json")


@pytest.fixture
def charts_factory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(
            closing(InteractiveCharts(*args, **kwargs))
        )


def test_initial_drawing_round_trips_for_every_estimator(charts_factory, penguins):
    charts = charts_factory(penguins, labels="species", drawing=EXAMPLE_DRAWING.to_data())
    charts.to_json("copy.json")
    assert rules.Drawing.load("copy.json").regions == EXAMPLE_DRAWING.regions
    for name in ("Classifier", "OutlierDetector", "Preprocessor", "Regressor"):
        y = penguins.year if name == "Regressor" else penguins.species
        actual, expected = (
            getattr(rules, f"Interactive{name}")(drawing).fit(penguins, y)
            for drawing in (charts.data(), EXAMPLE_DRAWING)
        )
        method = "transform" if name == "Preprocessor" else "predict"
        assert (getattr(actual, method)(penguins) == getattr(expected, method)(penguins)).all()


def test_rerun_keeps_drawing_and_leaks_no_server_thread(charts_factory, penguins):
    first = charts_factory(penguins, labels="species").add_chart("body_mass_g")
    for _ in range(3):
        reopened = charts_factory(penguins, labels="species")
    assert reopened.drawing == first.drawing
    assert [thread.name for thread in threading.enumerate()].count("drawtool server") == 1


@pytest.fixture
def drawn_charts(charts_factory, penguins, monkeypatch):
    """An editor with one region, in a cell with an id. Later editors get no cell id."""
    with monkeypatch.context() as patch:
        patch.setattr("drawtool.notebook._get_execution_ids", lambda: ("cell", "request"))
        charts = charts_factory(penguins, labels="species").add_chart("body_mass_g")
    region = rules.Region("", "Gentoo", range=(5000, None))
    charts._workspace.apply_edit(lambda drawing: edits.add_region(drawing, "c1", region))
    return charts


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda frame: frame.assign(extra=1), {}),
        (lambda frame: frame.dropna(), {}),
        (lambda frame: frame, {"holdout": 0.25}),
    ],
)
def test_drawing_carries_over(drawn_charts, charts_factory, penguins, change, options):
    charts = charts_factory(change(penguins), labels="species", **options)
    assert charts.drawing.regions == drawn_charts.drawing.regions
    assert charts.drawing.split == drawn_charts.drawing.split


def test_incompatible_drawing_is_named_and_survives_to_json(
    drawn_charts, charts_factory, penguins, tmp_path
):
    for _ in range(2):
        drawn_charts.to_json("copy.json")
    charts = charts_factory(penguins.drop(columns="body_mass_g"), labels="species")
    assert not charts.drawing.regions
    assert drawn_charts.path.name in charts._repr_html_()
    with pytest.warns(UserWarning, match="It is kept as copy"):
        charts.to_json("copy.json")
    [backup_path] = tmp_path.glob("copy.*.json")
    assert rules.Drawing.load(backup_path) == drawn_charts.drawing


def test_accepts_unlabelled_polars_frame_and_public_url(charts_factory):
    frame = pl.read_csv(PENGUINS, null_values="NA")
    charts = charts_factory(frame, labels=["a", "b"], public_url="https://hub.example/proxy/{port}")
    assert (charts.drawing.classes, charts.drawing.split) == (("a", "b"), None)
    assert charts.url.startswith(f"https://hub.example/proxy/{charts._app.server.port}/?token=")


def test_add_chart_rejects_unknown_and_target_columns(charts_factory, penguins):
    charts = charts_factory(penguins, labels="species")
    with pytest.raises(rules.DataError, match=r"'bill_len'.*'bill_length_mm'"):
        charts.add_chart("bill_len", "year")
    with pytest.raises(rules.DataError, match="is the target"):
        charts.add_chart("species", "year")


def test_accepts_human_learn_arguments(charts_factory, penguins):
    charts = charts_factory(dataf=penguins, labels=["a", "b"], color="island")
    charts.add_chart(x="year", y="body_mass_g", size=3, alpha=1, width=9, height=9, legend=False)
    assert [axis.column for axis in charts.drawing.charts[0].axes] == ["year", "body_mass_g"]
    workspace = charts._workspace
    state = ViewState.from_snapshot(workspace.snapshot, workspace.initial_color_column)
    legend = compute_coloring(workspace.snapshot, state.color_by).legend
    assert {name for name, _ in legend} >= {"Biscoe", "Dream", "Torgersen"}
    with pytest.raises(rules.DataError, match=r"'islnd'.*'island'"):
        charts_factory(penguins, ["a"], "islnd")


@pytest.mark.parametrize(
    ("hub_url", "expected_origin", "other_host_status"),
    [("", "", 200), ("https://hub.example/user/ada/", "https://hub.example", 403)],
)
def test_finds_jupyterhub_address_in_environment(
    charts_factory, penguins, monkeypatch, hub_url, expected_origin, other_host_status
):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/")
    monkeypatch.setenv("JUPYTERHUB_PUBLIC_URL", hub_url)
    charts = charts_factory(penguins, labels="species")
    port = charts._app.server.port
    url, query = charts.url.split("?")
    assert url == f"{expected_origin}/user/ada/proxy/{port}/"

    def get_status(path, **headers):
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path, headers=headers)
            return connection.getresponse().status

    assert get_status(f"/?{query}", Host="hub.example", Origin="https://hub.example") == 200
    assert get_status(f"/?{query}", Host="other.example") == other_host_status
    assert get_status(f"/?{query}", Host="hub.example", Origin="https://other.example") == 403
    assert get_status("/", Host="hub.example") == 403


def test_shows_absolute_path_outside_working_directory(charts_factory, penguins, tmp_path_factory):
    """A path on another Windows drive has no relative form."""
    path = tmp_path_factory.mktemp("other") / "a.rules.json"
    assert f"<code>{path}</code>" in charts_factory(penguins, "species", path=path)._repr_html_()
    assert "<code>b.json</code>" in charts_factory(penguins, "species", path="b.json")._repr_html_()


def test_drawing_autosaved_by_the_first_release_carries_over(charts_factory, tmp_path):
    region = rules.Region("r1", "a", range=(1, 2))
    drawing = rules.Drawing(charts=[rules.Chart("c1", rules.Axis("x"), regions=[region])])
    (tmp_path / "drawtool-notebook").mkdir()
    drawing.save(tmp_path / "drawtool-notebook" / "725164ffe9.rules.json")  # e71b325's name
    charts = charts_factory(pl.DataFrame({"x": [1.0, 2, 3], "y": [4.0, 6, 5]}), ["a", "b"])
    assert charts.drawing.regions == (region,)
