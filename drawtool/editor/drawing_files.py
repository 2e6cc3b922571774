"""The rules files of one table: one for each sheet and target."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Self

from drawtool.tables.export.multi_file import has_several_files, list_input_files
from drawtool.tables.options import find_sheet_name
from drawtool.tables.readers.registry import list_sheet_names
from drawtool.tables.readers.textfile import COMPRESSIONS
from rules.drawing import Drawing
from rules.errors import RulesError

_SUFFIX = ".rules.json"
_MAX_NAME_PART_LENGTH = 24


def get_rules_path(data_path: Path) -> Path:
    """Return the default path of the rules file, in the directory of `data_path`."""
    uncompressed_path = (
        data_path.with_suffix("") if data_path.suffix.lower() in COMPRESSIONS else data_path
    )
    return uncompressed_path.with_suffix(_SUFFIX)


@dataclass(frozen=True)
class DrawingFiles:
    """The readable `drawings` of `sheet`, in order of preference.

    The first drawing of a table is saved at `default_path`, and later ones under a name that adds
    their sheet and target. `sheet` is None unless the table is a workbook and the sheet is known.
    `default_error` is why the file at `default_path` is unreadable.
    """

    default_path: Path
    sheet_names: tuple[str, ...]
    sheet: str | None
    drawings: dict[Path, Drawing]
    default_error: RulesError | OSError | None = None

    @classmethod
    def from_input(
        cls, input_paths: Sequence[Path], sheet: str | None, preferred_path: Path | None = None
    ) -> Self:
        """Find the drawings of `sheet`, or by default of the preferred drawing's sheet."""
        first_path, default_path = input_paths[0], None
        if has_several_files(input_paths):
            root, (first_path, *_) = list_input_files(input_paths)
            default_path = root / f"all-files{_SUFFIX}"
        default_path = default_path or get_rules_path(first_path)
        sheet_names = list_sheet_names(first_path)
        drawings, default_error = {}, None
        try:
            if default_path.exists():
                drawings[default_path] = Drawing.load(default_path)
        except (RulesError, OSError) as error:
            default_error = error
        drawings |= _load_named_drawings(default_path, sheet_names)
        if preferred_path and preferred_path.exists():
            others = {
                path: other for path, other in drawings.items() if not path.samefile(preferred_path)
            }
            drawings = {preferred_path: Drawing.load(preferred_path), **others}
        sheets = {
            path: _resolve_sheet(drawing.reading.sheet, sheet_names)
            for path, drawing in drawings.items()
        }
        sheet = _resolve_sheet(sheet, sheet_names) or next(iter(sheets.values()), None)
        # A drawing whose sheet the workbook does not have may be opened on any.
        drawings = {path: drawings[path] for path in drawings if sheets[path] in (sheet, None)}
        return cls(default_path, sheet_names, sheet, drawings, default_error)

    def find_path(self, target: str | None) -> Path | None:
        """Return the path of the preferred drawing for `target`."""
        for path, drawing in self.drawings.items():
            if (drawing.target or "").strip().casefold() == (target or "").strip().casefold():
                return path
        return None

    def choose_new_path(self, target: str | None) -> Path:
        """Return an unused path for a drawing of `target`."""
        stem = _format_stem(self.default_path, self.sheet, target)
        names = (f"{stem}{f'-{number}' if number > 1 else ''}{_SUFFIX}" for number in count(1))
        paths = chain([self.default_path], map(self.default_path.with_name, names))
        return next(path for path in paths if not path.exists())

    def choose_path(self, target: str | None) -> Path:
        """Return the path for a command that names no rules file, and perhaps no `target`."""
        if self.default_error:
            raise self.default_error
        if target is None:
            return next(iter(self.drawings), None) or self.choose_new_path(None)
        if path := self.find_path(target):
            return path
        # A new target would show the holdout rows of a drawing in progress. Only the page, which
        # can warn first, does that: opening this path for `target` reports the conflict.
        for path, drawing in self.drawings.items():
            if drawing.target and drawing.regions:
                return path
        is_reusable = self.default_path in self.drawings
        return self.default_path if is_reusable else self.choose_new_path(target)


def _load_named_drawings(default_path: Path, sheet_names: Sequence[str]) -> dict[Path, Drawing]:
    """Load the files that are named for their target, latest first. Others are other tables'."""
    pattern = f"{glob.escape(default_path.name.removesuffix(_SUFFIX))}.*{_SUFFIX}"
    found = []
    for path in default_path.parent.glob(pattern):
        with suppress(RulesError, OSError):
            drawing = Drawing.load(path)
            stems = (_format_stem(default_path, s, drawing.target) for s in (None, *sheet_names))
            if re.fullmatch(rf"({'|'.join(map(re.escape, stems))})(-\d+)?{_SUFFIX}", path.name):
                found.append((path.stat().st_mtime_ns, path, drawing))
    return {path: drawing for _, path, drawing in sorted(found, reverse=True)}


def _format_stem(default_path: Path, sheet: str | None, target: str | None) -> str:
    parts = [
        re.sub(r"\W+", "_", part.strip().casefold())[:_MAX_NAME_PART_LENGTH]
        for part in filter(None, (sheet, target or "labels"))
    ]
    return ".".join([default_path.name.removesuffix(_SUFFIX), *parts])


def _resolve_sheet(sheet: str | None, sheet_names: Sequence[str]) -> str | None:
    """Return the name of `sheet`, which may be a number or in another case; None if absent."""
    return find_sheet_name(sheet, sheet_names) if sheet else None
