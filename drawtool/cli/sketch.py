"""`drawtool sketch`: paint a synthetic data set."""

from drawtool.cli.serve import NoBrowserOption, PortOption, serve_app
lazy from drawtool.editor.sketch import Sketch
lazy from server.access import Address


def run_sketch(port: PortOption = None, no_browser: NoBrowserOption = False) -> None:
    """Paint a toy data set."""
    serve_app(Sketch(), Address(port=port), no_browser)
