"""Drives the editor in the system's Firefox, with pointer and key input sent through Marionette.

Playwright needs its own build of Firefox: its BiDi channel sends a command that ESR 153 lacks.
"""

import gc
import socket
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from rules import Drawing
from tests.browser.driver import IS_IDLE_SCRIPT

# Marionette's defaults turn off updates and telemetry. Without DNS, no service can be reached.
_OFFLINE_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
_TIMEOUT = 60  # seconds


@contextmanager
def launch_firefox(executable, directory):
    """Yield a session of a headless Firefox, with its profile and its log in `directory`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    session = Marionette(
        port=port,
        bin=executable,
        headless=True,
        prefs=_OFFLINE_PREFERENCES,
        workspace=str(directory),
        gecko_log=str(directory / "firefox.log"),
    )
    try:
        session.start_session()
        session.set_window_rect(width=1280, height=880)
        yield session
    finally:
        session.cleanup()
        session.instance = None  # so that its profile is removed now, and not at exit
        gc.collect()


class FirefoxDriver:
    """The counterpart of `EditorDriver`. Points are scaled coordinates on the last chart."""

    def __init__(self, session, url, rules_path):
        self._session, self._rules_path = session, rules_path
        session.navigate(url)
        self.wait_until(IS_IDLE_SCRIPT)

    @property
    def drawing(self):
        return Drawing.load(self._rules_path)

    def call_function(self, script):
        return self._session.execute_script(f"return ({script})()", sandbox=None)

    def wait_until(self, script):
        Wait(self._session, _TIMEOUT, 0.05).until(
            lambda _: self.call_function(f"() => !!({script})()")
        )

    def find_element(self, selector):
        return self._session.find_element(By.CSS_SELECTOR, selector)

    def click_element(self, selector):
        self.find_element(selector).click()
        self.wait_until(IS_IDLE_SCRIPT)

    def get_axis_ranges(self):
        return self.call_function(
            """() => {
                const container = [...document.querySelectorAll(".plot")].at(-1)
                const {model} = Bokeh.index.roots.find(({el}) => el.parentElement == container)
                return [model.x_range, model.y_range].map(({start, end}) => [start, end])
            }"""
        )

    def click_points(self, *points):
        mouse = self._create_mouse()
        for pixel in self._convert_to_pixels(points):
            mouse.pointer_move(*pixel, duration=0).click()
        self._perform_actions(mouse)

    def drag_mouse(self, points, held_key=None):
        first_pixel, *remaining_pixels = self._convert_to_pixels(points)
        mouse = self._create_mouse().pointer_move(*first_pixel, duration=0).pointer_down()
        for pixel in remaining_pixels:
            mouse.pointer_move(*pixel, duration=0)
        if held_key:
            self._create_keyboard().key_down(held_key).perform()
        self._perform_actions(mouse.pointer_up())
        if held_key:
            self._create_keyboard().key_up(held_key).perform()

    def scroll_wheel(self, point, delta):
        [pixel] = self._convert_to_pixels([point])
        self._session.actions.sequence("wheel", "wheel").scroll(*pixel, 0, delta).perform()

    def press_chord(self, *keys):
        keyboard = self._create_keyboard()
        for key in keys:
            keyboard.key_down(key)
        for key in reversed(keys):
            keyboard.key_up(key)
        self._perform_actions(keyboard)

    def _create_mouse(self):
        return self._session.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})

    def _create_keyboard(self):
        return self._session.actions.sequence("key", "keyboard")

    def _perform_actions(self, sequence):
        sequence.perform()
        self.wait_until(IS_IDLE_SCRIPT)

    def _convert_to_pixels(self, points):
        (left, right), (bottom, top) = self.get_axis_ranges()
        box = self._session.find_elements(By.CSS_SELECTOR, ".surface")[-1].rect
        return [
            (
                round(box["x"] + box["width"] * (x - left) / (right - left)),
                round(box["y"] + box["height"] * (top - y) / (top - bottom)),
            )
            for x, y in points
        ]
