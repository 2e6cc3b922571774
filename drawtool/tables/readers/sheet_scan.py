"""A scan of an .xlsx sheet's XML, for what calamine reports slowly or not at all."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

_FORMULA_CELL = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?P<attributes>[^>]*)>\s*'
    rb"<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v\b[^>/]*>(?P<value>[^<]*))?"
)


@dataclass(frozen=True)
class SheetScan:
    may_have_merged_cells: bool
    # The column letters and the row number of each formula that has no saved result.
    uncalculated_cells: list[tuple[str, int]]


def scan_sheet(path: Path, sheet_name: str) -> SheetScan:
    try:
        with zipfile.ZipFile(path) as archive:
            workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            sheet_xml = archive.read(_find_sheet_member(archive, workbook, sheet_name))
    # Another format, whose writers calculate formulas, or damage, which calamine reports.
    except zipfile.BadZipFile, KeyError, ElementTree.ParseError, zlib.error:
        return SheetScan(True, [])
    return SheetScan(b"mergeCell" in sheet_xml, _find_uncalculated_cells(sheet_xml, workbook))


def _find_uncalculated_cells(
    sheet_xml: bytes, workbook: ElementTree.Element
) -> list[tuple[str, int]]:
    if b"</f>" not in sheet_xml:
        return []
    cells = list(_FORMULA_CELL.finditer(sheet_xml))
    # XlsxWriter saves 0 as the result of every formula, and requests a calculation on load.
    is_stale = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    if not (is_stale and all(cell["value"] == b"0" for cell in cells)):
        # An empty result of type "str" is calculated: it is the empty string.
        cells = [cell for cell in cells if not cell["value"] and b'"str"' not in cell["attributes"]]
    return [(cell["column"].decode(), int(cell["row"])) for cell in cells]


def _find_sheet_member(
    archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet_name: str
) -> str:
    """Return the name of the member of `archive` that contains the sheet `sheet_name`."""
    relationship_ids = {
        sheet.get("name"): value
        for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {element.get("Id"): element.attrib["Target"] for element in relationships}
    target = targets[relationship_ids[sheet_name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
