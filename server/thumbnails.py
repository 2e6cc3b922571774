"""Serves thumbnails. A client names a row and a size, never a path."""

import asyncio
from collections.abc import Callable

from tornado.web import HTTPError, RequestHandler

type ThumbnailRenderer = Callable[[str, int], bytes | None]

THUMBNAIL_ROUTE = r"/thumbnail/([a-z]+)/([0-9]{1,12})"


class ThumbnailHandler(RequestHandler):
    """Sends the JPEG that `render_thumbnail(size_name, row_index)` returns on a worker thread."""

    def initialize(self, render_thumbnail: ThumbnailRenderer) -> None:
        self._render_thumbnail = render_thumbnail

    async def get(self, size_name: str, row_index: str) -> None:
        content = await asyncio.to_thread(self._render_thumbnail, size_name, int(row_index))
        if content is None:
            raise HTTPError(404)
        self.set_header("Content-Type", "image/jpeg")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")  # the next table has the same URLs
        self.write(content)
