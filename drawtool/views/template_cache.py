"""Keeps compiled templates between runs, since compiling them delays the first chart."""

from contextlib import suppress
from typing import override

from jinja2.bccache import Bucket, FileSystemBytecodeCache


class _BestEffortCache(FileSystemBytecodeCache):
    """A full disk or a removed directory must not stop a page from rendering."""

    @override
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def open_template_cache() -> FileSystemBytecodeCache | None:
    """Return a cache in Jinja's private temporary directory, or None if that is unusable."""
    try:
        return _BestEffortCache(pattern="drawtool-%s.cache")
    except OSError, RuntimeError:
        return None
