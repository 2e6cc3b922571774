"""One tab's background work on maps: the running fit, cluster keywords and a region's summary."""

from collections.abc import Callable, Hashable
from functools import partial

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.maps.map_charts import find_region_map
from drawtool.editor.maps.summaries import (
    RegionSummary,
    find_chart_clusters,
    get_text_column,
    summarise_region,
)
from drawtool.views.channel import PageChannel
from drawtool.views.map_job import MapJobRunner
from drawtool.views.protocol.replies import KeywordOverlay
from rules.model.chart import Chart


class MapState:
    """`keywords` is keyed by chart id. `send_update` is called whenever an attribute changes."""

    def __init__(self, channel: PageChannel, send_update: Callable[[], None]) -> None:
        self.fit = MapJobRunner(channel, send_update, "Making the map")
        self.keywords: dict[str, list[KeywordOverlay]] = {}
        self.summary: RegionSummary | None = None
        self._channel, self._send_update = channel, send_update
        self._keyword_keys: dict[str, Hashable] = {}
        self._summary_key: Hashable = None

    def request_update(
        self, snapshot: Snapshot, charts: list[Chart], selected_region_id: str | None
    ) -> None:
        """Recompute in the background whatever is outdated for `charts` and the selection."""
        for chart in charts:
            self._request_keywords(snapshot, chart)
        self._request_summary(snapshot, selected_region_id)

    def _request_keywords(self, snapshot: Snapshot, chart: Chart) -> None:
        key = chart.map and (chart.axes, snapshot.get_scope_key(chart))
        if key == self._keyword_keys.get(chart.id):
            return
        self._keyword_keys[chart.id] = key
        self.keywords.pop(chart.id, None)

        def show_keywords(keywords: list[KeywordOverlay]) -> None:
            if self._keyword_keys[chart.id] == key:
                self.keywords[chart.id] = keywords
                self._send_update()

        job = partial(_build_keywords, snapshot, chart)
        self._channel.run_in_background(f"keywords {chart.id}", job, show_keywords)

    def _request_summary(self, snapshot: Snapshot, region_id: str | None) -> None:
        reference = find_region_map(snapshot.drawing, region_id) if region_id else None
        if region_id is None or reference is None:
            self.summary = self._summary_key = None
            return
        chart, region = snapshot.drawing.find_region(region_id)
        shape = (region.outline, region.unbounded, region.range)
        key = (region_id, reference, chart.axes, shape, snapshot.get_scope_key(chart))
        if key == self._summary_key:
            return
        self._summary_key = key
        if self.summary and self.summary.region_id != region_id:
            self.summary = None

        def show_summary(summary: RegionSummary) -> None:
            if self._summary_key == key:
                self.summary = summary
                self._send_update()

        job = partial(summarise_region, snapshot, region_id, reference)
        self._channel.run_in_background("summary", job, show_summary)


def _build_keywords(snapshot: Snapshot, chart: Chart) -> list[KeywordOverlay]:
    if not (chart.map and get_text_column(snapshot.rows, chart.map)):
        return []
    clusters = find_chart_clusters(snapshot, chart)
    return list(map(KeywordOverlay, clusters.centres.tolist(), clusters.names, strict=True))
