"""Editor latency in Chromium against plain Bokeh apps, and the command's startup time."""

import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from drawtool.demo import PENGUINS
from rules import Axis, Chart, Drawing
from tests.browser.driver import EditorDriver, ServerProcess, launch_chromium, make_ellipse
from tests.speed.harness import Timing, measure_best_time
from tests.speed.inputs import make_normal_frame

BASELINE_PROGRAM = (sys.executable, Path(__file__).with_name("plain_bokeh.py"))
BASELINE_READY_JS = "window.Bokeh?.index.roots[0]?.is_idle"
BASELINE_SCORE_JS = "Bokeh.documents[0].get_model_by_name('score').text"
EDITOR_SCORE_JS = "document.querySelectorAll('#regions .size').length"
EDITOR_IMAGE_JS = "Bokeh.index.roots[0].model.renderers[0].data_source.data.image[0]"
TOOLTIP_JS = "document.querySelector('#tip').textContent"
LASSO_COUNT = 6
BASELINE_LASSO_COUNT = 3  # each takes seconds
IDLE_MILLISECONDS = 300


@contextmanager
def open_served_page(browser, working_directory, *arguments, **options):
    server = ServerProcess(working_directory, *arguments, **options)
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(300_000)
    try:
        page.goto(server.url)
        yield server, page
    finally:
        page.close()
        server.stop()


def measure_latency(page, event, expression, trigger):
    """Return the seconds from `event` to the first animation frame where `expression` changed."""
    page.evaluate(
        f"""() => {{ window.latency = new Promise((resolve, reject) => {{
            setTimeout(reject, 120_000, "The page did not react.")
            const read = () => {expression}, before = read()
            const watch = (start) => requestAnimationFrame(() =>
                read() === before ? watch(start) : resolve(performance.now() - start))
            addEventListener("{event}", (e) => watch(e.timeStamp), {{once: true, capture: true}})
        }}) }}"""
    )
    trigger()
    return page.evaluate("latency") / 1000


def measure_lasso_latencies(page, box, expression, seed, wait_for_idle, count=LASSO_COUNT):
    """Draw seeded lassos near the centre of `box`, calling `wait_for_idle` after each one."""
    x, y, width, height = (box[side] for side in ("x", "y", "width", "height"))
    times = []
    for x_fraction, y_fraction in np.random.default_rng(seed).uniform(0.4, 0.6, (count, 2)):
        first, *path = make_ellipse(
            x + x_fraction * width, y + y_fraction * height, width / 12, height / 12
        )
        page.mouse.move(*first)
        page.mouse.down()
        for pixel in path:
            page.mouse.move(*pixel)
        times.append(measure_latency(page, "pointerup", expression, page.mouse.up))
        wait_for_idle()
    return times


def measure_baseline_lasso(browser, config, kind, table_path):
    with open_served_page(
        browser, config.scratch_directory, kind, table_path, program=BASELINE_PROGRAM
    ) as (_, page):
        page.wait_for_function(BASELINE_READY_JS)
        box = page.locator(".bk-events").bounding_box()
        return median(
            measure_lasso_latencies(
                page,
                box,
                BASELINE_SCORE_JS,
                config.seed,
                lambda: page.wait_for_timeout(500),
                BASELINE_LASSO_COUNT,
            )
        )


def get_rss_megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 2**20


def make_labelled_frame(config, row_count):
    frame = make_normal_frame(np.random.default_rng(config.seed), row_count)
    return frame.assign(kind=np.digitize(frame.x + frame.y, [-1, 1]))


def write_table(config, name, frame):
    path = config.scratch_directory / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    frame.to_parquet(path)
    return path


@contextmanager
def open_editor(browser, config, table_path):
    """Yield the server and the editor of a new drawing with one chart, once that is painted."""
    rules_path = table_path.with_suffix(".json")
    Drawing("kind", charts=[Chart("c1", Axis("x"), Axis("y"))]).save(rules_path)
    with open_served_page(
        browser, config.scratch_directory, "draw", table_path, "--rules", rules_path
    ) as (server, page):
        yield server, EditorDriver(page).wait_until_idle()


def wait_for_background_jobs(editor):
    editor.wait_until_idle().page.wait_for_timeout(IDLE_MILLISECONDS)


def measure_editor_lassos(editor, config):
    editor["#practice:not(:has(progress))"].wait_for()  # the baseline model has finished
    box, wait_for_idle = (
        editor[".surface"].bounding_box(),
        partial(wait_for_background_jobs, editor),
    )
    return measure_lasso_latencies(editor.page, box, EDITOR_SCORE_JS, config.seed, wait_for_idle)


def create_lasso_timing(title, times, baseline):
    """`baseline` is the name, the seconds and the target speedup, or is empty."""
    note = f"slowest {max(times) * 1000:.0f} ms"
    return Timing(f"{title}: release to scores", median(times), *baseline, note=note)


def measure_session(browser, config, table_path, title, baseline=(), is_largest=False):
    start = time.perf_counter()
    with open_editor(browser, config, table_path) as (server, editor):
        yield Timing(f"{title}: launch to first chart", time.perf_counter() - start)
        times = measure_editor_lassos(editor, config)
        yield create_lasso_timing(title, times, baseline)
        is_rasterized = bool(baseline)
        if is_rasterized:
            target = 1 if is_largest else None
            for operation, seconds in measure_navigation(editor):
                yield Timing(f"{title}: {operation}", seconds, "a lasso", median(times), target)
        for operation, seconds in measure_interactions(editor, is_rasterized):
            yield Timing(f"{title}: {operation}", seconds)
        if is_largest:
            yield measure_further_tabs(browser, server, title)


def measure_further_tabs(browser, server, title):
    one_tab_megabytes, tabs = get_rss_megabytes(server), [browser.new_page() for _ in range(9)]
    start = time.perf_counter()
    for tab in tabs:
        tab.goto(server.url)
        EditorDriver(tab).wait_until_idle()
    seconds = (time.perf_counter() - start) / len(tabs)
    note = (
        f"the server holds {one_tab_megabytes:,.0f} MB with one, "
        f"{get_rss_megabytes(server):,.0f} MB with ten"
    )
    for tab in tabs:
        tab.close()
    return Timing(f"{title}: open one more tab", seconds, note=note)


def measure_table_variants(browser, config, frame, baseline):
    """Time lassos on the kinds of table whose scores take further work."""
    for index in range(8):
        part_path = write_table(config, f"parts/{index}", frame.iloc[index::8])
    table_paths = {
        "numeric target": write_table(config, "numeric", frame.assign(kind=frame.x + frame.y)),
        "rare class": write_table(config, "rare", frame.assign(kind=frame.x + frame.y > 3.5)),
        "eight files": part_path.parent,
    }
    for name, table_path in table_paths.items():
        with open_editor(browser, config, table_path) as (_, editor):
            times = measure_editor_lassos(editor, config)
        yield create_lasso_timing(f"{len(frame):,} rows, {name}", times, baseline)


def measure_editor_step(editor, event, expression, trigger):
    seconds = measure_latency(editor.page, event, expression, trigger)
    wait_for_background_jobs(editor)
    return seconds


def measure_navigation(editor):
    """Yield the median latencies of hovering over the densest rows, and of zooming in and out."""
    measure_step, mouse = partial(measure_editor_step, editor), editor.mouse
    pixels = editor.to_frame_pixels([(0.5 + offset / 50, 0.5) for offset in range(-2, 3)])
    times = [measure_step("pointermove", TOOLTIP_JS, partial(mouse.move, *p)) for p in pixels]
    yield "hover", median(times)
    deltas = [-200, 200] * 3
    times = [measure_step("wheel", EDITOR_IMAGE_JS, partial(mouse.wheel, 0, d)) for d in deltas]
    yield "zoom to a new image", median(times)


def measure_interactions(editor, is_rasterized):
    page, measure_step = editor.page, partial(measure_editor_step, editor)
    row_table_js = "document.querySelector('#rows').textContent"
    yield (
        "select a region and list it",
        measure_step("click", row_table_js, editor["tr[data-region=r1]"].click),
    )
    yield (
        "next page of rows",
        measure_step("click", row_table_js, editor.get_button("Later rows").click),
    )
    editor.press_keys("Escape")
    if is_rasterized:
        select_color_mode = page.get_by_label("Colour by").select_option
        yield (
            "colour by outcome",
            measure_step(
                "change", EDITOR_IMAGE_JS, lambda: select_color_mode(label="right or wrong")
            ),
        )
    yield "undo to scores", measure_step("click", EDITOR_SCORE_JS, page.get_by_label("Undo").click)
    thumbnails = "document.querySelector('.thumbnails button')"
    yield "best charts", measure_step("click", thumbnails, editor.get_button("Best charts").click)
    editor.click_button("Close")["#file-menu summary"].click()
    start = time.perf_counter()
    with page.expect_download():
        editor.get_button("Download the labelled table (Parquet)").click()
    yield "export to Parquet", time.perf_counter() - start


def measure_startup(browser, config):
    def measure_launch(wait_until_ready, *arguments, **options):
        start = time.perf_counter()
        with open_served_page(browser, config.scratch_directory, *arguments, **options) as (
            _,
            page,
        ):
            wait_until_ready(page)
            seconds = time.perf_counter() - start
        for drawing in config.scratch_directory.glob("drawtool-demo/*.json"):
            drawing.unlink()
        return seconds

    pairs = [
        (
            measure_launch(lambda page: EditorDriver(page).wait_until_idle(), "demo"),
            measure_launch(
                lambda page: page.wait_for_function(BASELINE_READY_JS),
                "bare",
                PENGUINS,
                program=BASELINE_PROGRAM,
            ),
        )
        for _ in range(5)
    ]
    measured, baseline_result = np.median(pairs, axis=0)
    yield Timing("demo: launch to first chart", measured, "bare Bokeh", baseline_result, 1)

    def measure_python(*arguments):
        return measure_best_time(lambda: subprocess.check_output([sys.executable, *arguments]))

    measured, baseline_result = (
        measure_python("-m", "drawtool", "--help"),
        measure_python("-c", "import pandas"),
    )
    yield Timing("drawtool --help", measured, "import pandas", baseline_result, 1)


def measure_timings(config):
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        yield from measure_startup(browser, config)
        table_path = write_table(config, "small", make_labelled_frame(config, 10_000))
        yield from measure_session(browser, config, table_path, "10,000 rows")
        for row_count, kind, target in [(1_000_000, "scatter", 30), (10_000_000, "image", 5)]:
            frame = make_labelled_frame(config, config.scale_row_count(row_count))
            table_path, is_largest = write_table(config, kind, frame), kind == "image"
            seconds = measure_baseline_lasso(browser, config, kind, table_path)
            baseline, title = (f"Bokeh {kind}", seconds, target), f"{len(frame):,} rows"
            yield from measure_session(browser, config, table_path, title, baseline, is_largest)
            if not is_largest:
                yield from measure_table_variants(browser, config, frame, baseline)
            table_path.unlink()
