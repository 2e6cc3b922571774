import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import EditorDriver

TOKEN = "a-fixed-token-for-the-team"
SHARING_DOC = Path(__file__).parents[2] / "docs" / "sharing.md"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def nginx_factory(tmp_path):
    """A function that starts nginx with the `location` block of docs/sharing.md."""
    executable = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if executable is None:
        pytest.skip("needs nginx")
    processes = []

    def start_nginx(port, upstream_port):
        location = re.search(r"^ +location .*?^    }", SHARING_DOC.read_text(), re.S | re.M)[0]
        location = location.replace("5006", str(upstream_port))
        temp_path_directives = "".join(
            f"{name}_temp_path {name};"
            for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}}"
            f"http {{ access_log off; {temp_path_directives}"
            f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
        )
        processes.append(
            subprocess.Popen([executable, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        )
        while not (tmp_path / "nginx.pid").exists():
            assert processes[0].poll() is None
            time.sleep(0.05)

    yield start_nginx
    for process in processes:
        process.terminate()
        process.wait()


def test_upload_draw_and_download_through_a_proxy(
    nginx_factory, server_factory, page_factory, grid, tmp_path
):
    proxy_port, upstream_port = find_free_port(), find_free_port()
    public_url = f"http://team.localhost:{proxy_port}/rules/"
    server = server_factory(
        "draw",
        "--prefix",
        "/rules",
        "--public-url",
        public_url,
        port=upstream_port,
        env={"DRAWTOOL_TOKEN": TOKEN},
    )
    assert server.url == f"{public_url}?token={TOKEN}"
    nginx_factory(proxy_port, upstream_port)
    page = page_factory()
    assert page.goto(public_url).status == 403

    frame = pd.concat([grid] * 3_000)  # exceeds nginx's default client_max_body_size
    frame.to_csv(tmp_path / "grid.csv", index=False)
    page.goto(server.url)
    page.get_by_label("Table").set_input_files(tmp_path / "grid.csv")
    page.get_by_role("button", name="Start drawing").click()
    editor = EditorDriver(page).wait_until_idle().draw_box((1.5, 1.5), (4.5, 4.5))
    expect(editor["#labelled"]).to_have_text("27,000")
    editor["#file-menu summary"].click()
    with page.expect_download() as download:
        editor.get_button("Download the labelled table (CSV)").click()
    assert pd.read_csv(download.value.path(), dtype=str).drawn_label.count() == 27_000
