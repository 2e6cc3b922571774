"""Reads and writes a drawing as versioned JSON."""

import json
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import msgspec

from rules.errors import DrawingError
from rules.formats.map_files import build_archive, load_maps, save_maps
from rules.model.base import check_condition, check_unique
from rules.model.base_drawing import BaseDrawing
from rules.utils.atomic_write import replace_file_atomically
lazy from rules.formats import human_learn
lazy from rules.matching.precedence import disable_nested_overrides

FORMAT = "drawn-rules"
VERSION = 2
MAX_BYTES = 32 * 2**20
_ZIP_SIGNATURE = b"PK\x03\x04"

# A multi-line array of numbers. It cannot match inside a JSON string, which has no raw newline.
_NUMBER_LIST_PATTERN = re.compile(r"\[\n((?: +(?:[-+.\de]+|null),?\n)+) *\]")


def load_drawing[T: BaseDrawing](path: str | os.PathLike[str], drawing_type: type[T]) -> T:
    """Read the JSON file at `path` and the map files beside it, or an archive from `to_archive`."""
    return load_content(read_bytes(path), Path(path), drawing_type)


def load_content[T: BaseDrawing](
    content: bytes, path: Path, drawing_type: type[T], source: str | None = None
) -> T:
    """Decode the `content` of `path`, and load its maps. `source` replaces `path` in messages."""
    source = source or os.fspath(path)
    if content.startswith(_ZIP_SIGNATURE):
        return _load_archive(path, source, drawing_type)
    drawing = from_bytes(content, source, drawing_type)
    load_maps(drawing, source, lambda name: path.with_name(name).open("rb"))
    return drawing


def _load_archive[T: BaseDrawing](path: Path, source: str, drawing_type: type[T]) -> T:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.json", name)]
            if len(names) != 1:
                raise zipfile.BadZipFile(f"It is an archive with {len(names)} .json files, not 1")
            with archive.open(names[0]) as file:
                drawing = from_bytes(file.read(MAX_BYTES + 1), source, drawing_type)
            load_maps(drawing, source, archive.open)
            return drawing
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DrawingError(f"Cannot read the drawing in {source}. {error}.") from None


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Read at most `MAX_BYTES + 1` bytes from `path`, enough to detect an oversized file."""
    with Path(path).open("rb") as file:
        return file.read(MAX_BYTES + 1)


def from_bytes[T: BaseDrawing](content: bytes, source: str, drawing_type: type[T]) -> T:
    try:
        check_condition(
            len(content) <= MAX_BYTES, f"It is over the limit of {MAX_BYTES // 2**20} MB"
        )
        check_condition(content.strip(), "It is empty")
        return from_data(json.loads(content, object_pairs_hook=_build_unique_dict), drawing_type)
    except RecursionError:
        reason = "Its lists and objects are nested too deeply"
    except json.JSONDecodeError as error:
        reason = f"It is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
    except UnicodeDecodeError as error:
        reason = f"It is not Unicode text at byte {error.start}; save it as UTF-8"
    except ValueError as error:
        reason = str(error)
    raise DrawingError(f"Cannot read the drawing in {source}. {reason.rstrip('.')}.")


def from_data[T: BaseDrawing](data: Any, drawing_type: type[T]) -> T:
    """Build a `drawing_type` from `data`: parsed JSON in this format or in human-learn's."""
    if isinstance(data, str | os.PathLike):
        raise DrawingError(
            f"Expected a drawing or parsed JSON, got {str(data)[:80]!r}. "
            "To read a file, use `from_json(path)` or `Drawing.load(path)`."
        )
    try:
        if isinstance(data, list):
            return disable_nested_overrides(human_learn.from_data(data, drawing_type))
        check_condition(
            isinstance(data, dict) and data.get("format") == FORMAT,
            f'This is not a drawing: it lacks "format": "{FORMAT}"',
        )
        version = data.get("version")
        check_condition(
            type(version) is int and version >= 1,
            f"`version` must be a positive integer, got {version!r:.80}",
        )
        check_condition(
            version <= VERSION,
            f"It has format version {version}, and this release reads up to version {VERSION}. "
            "Upgrade drawn-rules",
        )
        fields = {key: data[key] for key in data if key not in ("format", "version", "$schema")}
        drawing = msgspec.convert(fields, drawing_type)
    except msgspec.ValidationError as error:
        raise DrawingError(str(error)) from None
    _check_labels_declared(drawing, len(fields.get("labels", ())))
    return disable_nested_overrides(drawing) if version == 1 else drawing


def _check_labels_declared(drawing: BaseDrawing, declared_count: int) -> None:
    """Reject a label beyond the first `declared_count`, unless the file declares none.

    A mistyped label would otherwise become a new class, and vote against the intended one.
    """
    if 0 < declared_count < len(drawing.labels):
        undeclared_label = drawing.labels[declared_count].value
        references = (
            f"Region {region.id!r}"
            for region in drawing.regions
            if region.label == undeclared_label
        )
        raise DrawingError(
            f"{next(references, '`default_label`')} has the label {undeclared_label!r}, "
            "which is not in `labels`"
        )


def to_data(drawing: BaseDrawing) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **json.loads(msgspec.json.encode(drawing))}


def to_bytes(drawing: BaseDrawing) -> bytes:
    """Encode `drawing` as indented JSON with one vertex per line, for readable diffs."""
    text = msgspec.json.format(msgspec.json.encode(to_data(drawing))).decode()
    text = _NUMBER_LIST_PATTERN.sub(lambda match: f"[{' '.join(match[1].split())}]", text)
    content = f"{text}\n".encode()
    check_condition(
        len(content) <= MAX_BYTES, f"The drawing is over the limit of {MAX_BYTES // 2**20} MB."
    )
    return content


def to_archive(drawing: BaseDrawing, json_name: str) -> bytes:
    """Return a ZIP archive of `drawing`, as the file `json_name`, and its map files."""
    return build_archive(drawing, json_name, to_bytes(drawing))


def save_drawing(drawing: BaseDrawing, path: str | os.PathLike[str]) -> None:
    with replace_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(to_bytes(drawing))
        save_maps(drawing, Path(path).parent)


def build_json_schema(drawing_type: type[BaseDrawing]) -> dict[str, Any]:
    """Return the JSON Schema of the format, as published in `drawing.schema.json`."""
    _, definitions = msgspec.json.schema_components([drawing_type])
    for definition in definitions.values():
        definition["description"] = definition["description"].partition("\n\n")[0]
    root = definitions.pop(drawing_type.__name__)
    header = {"$schema": {"type": "string"}, "format": {"const": FORMAT}}
    root["properties"] = {
        **header,
        "version": {"enum": [*range(1, VERSION + 1)]},
        **root["properties"],
    }
    root["required"] = ["format", "version"]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "$defs": definitions,
    }
    return dict(json.loads(msgspec.json.encode(schema)))


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        check_unique((key for key, _ in pairs), "key")
    return mapping
