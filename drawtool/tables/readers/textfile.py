"""The base class for text formats: decompression and encoding detection."""

import codecs
import io
import re
from collections.abc import Generator
from pathlib import Path

import pyarrow as pa
lazy import chardet

from drawtool.tables.options import ReadOptions
from drawtool.tables.source import Source
from rules.errors import DataError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
HEAD_BYTES = 1 << 18

# With a second single-byte encoding among these, chardet misreads short Windows-1252 files.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_NON_ASCII_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}")
_BINARY_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"ARROW1\0", b"\x1f\x8b")


class TextSource(Source):
    path: Path

    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        head = self._open_streams()[0].read(HEAD_BYTES)
        if head.startswith(_BINARY_SIGNATURES):
            raise DataError(
                f"{name} is not a text file. If it is a workbook, Parquet, Feather or gzip, give "
                "it the extension of its format. If it is a ZIP archive, unpack it."
            )
        self.encoding = codecs.lookup(options.encoding or _detect_encoding(name, head)).name
        if self.encoding == "cp1252" and not options.encoding:
            word = match[0] if (match := _NON_ASCII_WORD.search(head)) else head[:20]
            self.notes.append(
                f"The text is not UTF-8, and was read as Windows-1252. If "
                f"{word.decode('cp1252', 'replace')!r} is garbled, pass the file's encoding, as "
                "in --encoding cp1251 for Cyrillic."
            )

    def _open_streams(self) -> tuple[pa.NativeFile, pa.NativeFile]:
        """Return the decompressed stream, and the raw file, whose offset measures progress."""
        file = pa.OSFile(bytes(self.path))
        compression = COMPRESSIONS.get(self.path.suffix.lower())
        return pa.CompressedInputStream(file, compression) if compression else file, file

    def iter_utf8_blocks(self, block_size: int) -> Generator[bytes]:
        stream, file = self._open_streams()
        with pa.transcoding_input_stream(
            stream, self.encoding.removesuffix("-sig"), "utf-8"
        ) as utf8_stream:
            while block := utf8_stream.read(block_size):
                self.fraction_read = file.tell() / file.size()
                yield block

    def iter_lines(self) -> Generator[str]:
        for lines in self.iter_line_blocks(HEAD_BYTES):
            yield from lines

    def iter_line_blocks(self, character_count: int) -> Generator[list[str]]:
        """Yield lists of whole lines, of about `character_count` characters each."""
        stream, file = self._open_streams()
        file_size = file.size()
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with io.TextIOWrapper(stream, encoding, newline="") as text:
                while lines := text.readlines(character_count):
                    self.fraction_read = file.tell() / file_size
                    yield lines
        except UnicodeError:
            raise DataError(
                f"{self.name} has bytes that are not valid {self.encoding}. Pass its encoding, "
                "as in --encoding cp1252."
            ) from None


def _detect_encoding(name: str, head: bytes) -> str:
    if head.isascii() and b"\0" not in head:  # the common case, which avoids importing chardet
        return "utf-8"
    result = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=_ENCODINGS)
    if not result["encoding"] and result["mime_type"] not in (None, "application/octet-stream"):
        raise DataError(
            f"{name} is not a table: its content is {result['mime_type']}. Pass a CSV, Excel, "
            "Parquet, Feather or JSON file."
        )
    return "utf-8" if result["encoding"] in (None, "ascii") else str(result["encoding"])
