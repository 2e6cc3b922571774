"""Which image files the server sends, and how."""

import io
from contextlib import closing
from http.client import HTTPConnection

import pandas as pd
import pytest
from PIL import Image

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.maps.map_charts import MapOptions
from drawtool.editor.maps.thumbnails import ImageFiles
from drawtool.editor.workspace import Workspace
from drawtool.tables import read_table
from drawtool.tables.samples import read_tables
from rules import Chart, Drawing, MapReference
from rules.errors import DataError
from rules.formats import drawing_json
from tests.drawtool.views.page_client import PageClient
from tests.map_inputs import make_images


@pytest.fixture
def open_table(start_app, tmp_path):
    """Opens `data/table.csv`, with `paths` and a number. `outside/secret.png` is an image."""
    for name in ("data", "outside", "data-2"):
        (tmp_path / name).mkdir()
        Image.new("RGB", (900, 300), "red").save(tmp_path / name / "secret.png")

    def open_table(paths, root=None, column="path", **options):
        numbers = [index % 2 for index in range(len(paths))]
        frame = pd.DataFrame({"path": paths, "n": numbers, "kind": numbers})
        frame.to_csv(tmp_path / "data/table.csv", index=False)
        table, map_options = (
            read_table(tmp_path / "data/table.csv"),
            MapOptions((), None, column, root),
        )
        return start_app(
            Workspace(table, tmp_path / "rules.json", map_options=map_options, **options)
        )

    return open_table


def request_thumbnail(app, row_index, size_name="small", query_string=None):
    """Return the status, the content type and the body."""
    query_string = app.server.keys.query_string if query_string is None else query_string
    with closing(HTTPConnection("127.0.0.1", app.server.port)) as connection:
        connection.request("GET", f"/thumbnail/{size_name}/{row_index}{query_string}")
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read()


def test_thumbnail_is_reencoded_and_needs_the_token(open_table, tmp_path):
    path = tmp_path / "data/photo.jpg"
    Image.new("RGB", (900, 300), "blue").save(path, comment="private")
    path.write_bytes(path.read_bytes() + b"private")
    app = open_table(["photo.jpg", str(path)])
    for row_index, size_name, expected_size in [(0, "small", (160, 53)), (1, "large", (640, 213))]:
        status, content_type, body = request_thumbnail(app, row_index, size_name)
        assert (status, content_type) == (200, "image/jpeg")
        assert Image.open(io.BytesIO(body)).size == expected_size
        assert b"private" not in body
    assert request_thumbnail(app, 0, query_string="")[0] == 403
    assert request_thumbnail(app, 0, "huge")[0] == 404
    assert {request_thumbnail(app, row)[0] for row in (2, -1, "secret.png", "9" * 30)} == {404}


def test_only_images_under_the_table_directory_are_sent(open_table, tmp_path):
    data = tmp_path / "data"
    (data / "link.png").symlink_to(tmp_path / "outside/secret.png")
    (data / "linked").symlink_to(tmp_path / "outside")
    (data / "loop.png").symlink_to(data / "loop.png")
    (data / "directory.png").mkdir()
    (data / "photo.txt").write_bytes((data / "secret.png").read_bytes())
    for name in ("vector.svg", "vector.png"):
        (data / name).write_text('<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>')
    refused = [
        *("../outside/secret.png", "../data-2/secret.png", str(tmp_path / "outside/secret.png")),
        *("link.png", "linked/secret.png", "loop.png", "directory.png", "missing.png", None),
        *("photo.txt", "vector.svg", "vector.png", "table.csv", "a" * 5000 + ".png"),
    ]
    app = open_table([*refused, "../data/secret.png"])
    statuses = [request_thumbnail(app, index)[0] for index in range(len(refused) + 1)]
    assert statuses == [404] * len(refused) + [200]


def test_image_root_permits_one_more_directory(open_table, tmp_path):
    paths = ["../outside/secret.png", "secret.png", "../data-2/secret.png"]
    app = open_table(paths, tmp_path / "outside")
    assert [request_thumbnail(app, index)[0] for index in range(3)] == [200, 200, 404]

    client = PageClient(app)
    client.run_action("show_table_form", is_for_open_table=True)
    client.run_action("open_table")
    assert client.get_replies("reload") == [True]
    assert request_thumbnail(app, 0)[0] == 200


def test_nothing_is_sent_unless_a_column_is_named(open_table):
    assert request_thumbnail(open_table(["secret.png"] * 2, column=None), 0)[0] == 404


def test_column_without_image_paths_is_refused(open_table):
    with pytest.raises(DataError, match="Column 'n' has no image paths"):
        open_table(["secret.png"] * 2, column="n")


def test_images_of_holdout_rows_are_not_sent(open_table, tmp_path):
    paths = [f"{width}.png" for width in range(1, 21)]
    for width, path in enumerate(paths, start=1):
        Image.new("RGB", (width, 1)).save(tmp_path / "data" / path)
    app = open_table(paths, target="kind", holdout_options=HoldoutOptions(0.5))
    responses = [request_thumbnail(app, index) for index in range(20)]
    widths = [Image.open(io.BytesIO(body)).width for status, _, body in responses if status == 200]
    assert [f"{width}.png" for width in widths] == app.content.rows.frame["path"].tolist()
    assert len(widths) < 20


def test_uploads_cannot_map_images_from_elsewhere(start_app, tmp_path):
    frame = make_images(tmp_path, 36)
    frame["path"] = [str(tmp_path / path) for path in frame["path"]]
    drawing = Drawing(charts=[Chart.from_map("c1", MapReference.fit(frame, "path"))])
    app = start_app(None)

    def upload_file(client, action, name, content):
        ticket, path = app.server.transfers.reserve_file(name)
        path.write_bytes(content)
        client.run_action(action, ticket=ticket)

    client, archive = PageClient(app), drawing_json.to_archive(drawing, "a.json")
    upload_file(client, "load_table", "paths.csv", frame[["path"]].to_csv(index=False).encode())
    client.run_action("open_table")
    upload_file(client, "load_drawing", "a.zip", archive)
    client.run_action("open_table")
    upload_file(client, "load_table", "topics.csv", frame.to_csv(index=False).encode())
    client.run_action("open_table")
    editor = PageClient(app)
    editor.run_action("add_map", column="path")
    upload_file(editor, "open_drawing", "a.zip", archive)

    errors = client.get_errors() + editor.get_errors()
    assert len(errors) == 4
    assert all("outside the table's directory" in text and "--image" not in text for text in errors)
    assert app.content.drawing.maps == ()


def test_tables_in_several_directories_permit_each_and_need_absolute_paths(tmp_path):
    paths = [tmp_path / name / "table.csv" for name in ("first", "second")]
    for path in paths:
        make_images(path.parent, 3).to_csv(path, index=False)
    table = read_tables(paths)
    images = ImageFiles.from_table(table)
    with pytest.raises(DataError, match="is relative, but the tables are in several directories"):
        images.check_cells(table.frame["path"])
    for path in paths:
        assert images.render_thumbnail(str(path.parent / "images/0-0.png"), 16)
    with pytest.raises(DataError, match="outside the table's directory"):
        images.check_cells(pd.Series([str(tmp_path / "other.png")]))
