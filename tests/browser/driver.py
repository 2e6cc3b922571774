"""Runs `drawtool` in a subprocess, and drives its page with real mouse and keyboard events."""

import math
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

from rules import Drawing
from tests.browser.forked_process import ForkedProcess
from tests.run import BROWSER_EXECUTABLES

expect.set_options(timeout=20_000)

DRAWTOOL_PROGRAM = (sys.executable, "-m", "drawtool")
IS_IDLE_SCRIPT = """() => !document.querySelector('.saving, #totals[aria-busy=true]')
    && document.querySelector('.plot')
    && [...document.querySelectorAll('.plot')].every((plot) => {
        const view = Bokeh.index.roots.find((view) => view.el.parentElement == plot)
        const surface = plot.querySelector('.surface')
        return view?.is_idle && surface?.style.width == `${view.frame.bbox.width}px`
            && Math.abs(view.bbox.width - plot.clientWidth) < 2
            && Math.abs(view.bbox.height - plot.clientHeight) < 2
            && view.model.tags.includes('painted')
    })"""


def launch_chromium(playwright):
    """Launch Chromium from PATH, or else Playwright's build, installing it if necessary."""
    executable = next(filter(None, map(shutil.which, BROWSER_EXECUTABLES)), None)
    if executable is None and not Path(playwright.chromium.executable_path).exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return playwright.chromium.launch(
        executable_path=executable, args=["--disable-gpu", "--disable-quic"]
    )


class ServerProcess:
    """A running `drawtool` command that serves a page. If `program` is None, it is forked."""

    def __init__(self, working_directory, *arguments, env=None, port=0, program=DRAWTOOL_PROGRAM):
        arguments = [*map(str, arguments), "--no-browser", "--port", str(port)]
        env = os.environ | {"XDG_STATE_HOME": str(Path(working_directory, "state"))} | (env or {})
        if program is None:
            self.process = ForkedProcess(arguments, working_directory, env)
        else:
            self.process = subprocess.Popen(
                [*program, *arguments],
                cwd=working_directory,
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        self.output = ""
        while not (url_match := re.search(r"^https?://\S+$", self.output, re.M)):
            line = self.process.stdout.readline()
            assert line, self.output + self.stop()
            self.output += line
        self.url = url_match[0]

    @property
    def port(self):
        return int(re.search(r":(\d+)/", self.url)[1])

    def stop(self, signal_number=signal.SIGINT):
        """Send `signal_number`, wait for the process to exit and return its complete output."""
        if not self.process.stdout.closed:
            self.process.send_signal(signal_number)
            self.output += self.process.communicate(timeout=30)[0]
        return self.output


class EditorDriver:
    """The page object of the editor. Points are scaled coordinates: data units on a linear axis."""

    def __init__(self, page, rules_path=None, frame=None):
        self.page, self.rules_path, self.frame = page, rules_path, frame or page
        self.mouse, self.keyboard = page.mouse, page.keyboard

    @property
    def drawing(self):
        """The drawing at `rules_path`, loaded after every edit is confirmed."""
        self.wait_until_idle()
        return Drawing.load(self.rules_path)

    def wait_until_idle(self):
        self.frame.wait_for_function(IS_IDLE_SCRIPT)
        return self

    def __getitem__(self, selector):
        return self.frame.locator(selector)

    def get_button(self, name, parent=None):
        return (parent or self.frame).get_by_role("button", name=name, exact=True)

    def click_button(self, name, parent=None):
        self.get_button(name, parent).click()
        return self.wait_until_idle()

    def select_option(self, label, option, parent=None):
        (parent or self.frame).get_by_label(label).first.select_option(label=option)
        return self.wait_until_idle()

    def get_chart_card(self, chart_index=0):
        return self[".card"].nth(chart_index)

    def select_axes(self, x, y, chart_index=0):
        return self.select_option("x axis", x, self.get_chart_card(chart_index)).select_option(
            "y axis", y, self.get_chart_card(chart_index)
        )

    def evaluate_plot(self, expression, chart_index=0):
        """Evaluate JavaScript with `plot` bound to the Bokeh model and `data` to its source."""
        return (
            self[".plot"]
            .nth(chart_index)
            .evaluate(
                f"""(container) => {{
                const view = Bokeh.index.roots.find((view) => view.el.parentElement == container)
                const plot = view.model
                const data = plot.renderers[0].data_source.data
                return {expression}
            }}"""
            )
        )

    def wait_for_plot(self, condition, chart_index=0):
        """Wait until `evaluate_plot(condition)` is true. A wheel event is asynchronous."""
        deadline = time.monotonic() + 20
        while not self.evaluate_plot(condition, chart_index):
            assert time.monotonic() < deadline, condition
            self.page.wait_for_timeout(20)
        return self.wait_until_idle()

    def get_axis_ranges(self, chart_index=0):
        return self.evaluate_plot(
            "[plot.x_range, plot.y_range].map((r) => [r.start, r.end])", chart_index
        )

    def to_pixels(self, points, chart_index=0):
        (left, right), (bottom, top) = self.get_axis_ranges(chart_index)
        return self.to_frame_pixels(
            [((x - left) / (right - left), (top - y) / (top - bottom)) for x, y in points],
            chart_index,
        )

    def to_frame_pixels(self, fractions, chart_index=0):
        """Convert `fractions` of the plot frame, measured from its top left, to page pixels."""
        box = self[".surface"].nth(chart_index).bounding_box()
        return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in fractions]

    def drag_mouse(self, pixels, steps=3, button="left", wait=True):
        self.mouse.move(*pixels[0])
        self.mouse.down(button=button)
        for pixel in pixels[1:]:
            self.mouse.move(*pixel, steps=steps)
        self.mouse.up(button=button)
        return self.wait_until_idle() if wait else self

    def draw_lasso(self, points, chart_index=0):
        return self.drag_mouse(
            self.to_pixels(points, chart_index), steps=1 if len(points) > 12 else 3
        )

    def draw_box(self, vertex, opposite_vertex, chart_index=0):
        self.keyboard.down("Shift")
        self.drag_mouse(self.to_pixels([vertex, opposite_vertex], chart_index))
        self.keyboard.up("Shift")
        return self

    def click_point(self, point, chart_index=0):
        self.mouse.click(*self.to_pixels([point], chart_index)[0])
        return self.wait_until_idle()

    def press_keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)
        return self.wait_until_idle()

    def count_region_rows(self, region):
        self.wait_until_idle()
        return int(self[f"tr[data-region={region}] .size"].inner_text().replace(",", ""))


def make_ellipse(x, y, x_radius, y_radius, turns=1.0, steps=24):
    angles = (2 * math.pi * step / steps for step in range(int(steps * turns) + 1))
    return [(x + x_radius * math.cos(angle), y + y_radius * math.sin(angle)) for angle in angles]
