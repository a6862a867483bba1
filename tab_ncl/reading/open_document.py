"""The merged cells of an OpenDocument spreadsheet. python-calamine reports those of Excel's formats alone."""

from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and column, from 0, of a range's first cell and of its last."""


def merged_rows(path: Path, sheet_name: str) -> list[Range]:
    """Return the range within its first column of each cell of that sheet that is merged over several rows."""
    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:  # most files have no such cell, and need not be parsed a second time
        return []
    sheets = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    sheet = next(each for each in sheets if each.get(f"{_TABLE}name") == sheet_name)

    ranges = []
    top = 0
    for row in sheet.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            height = _count(cell, "number-rows-spanned")
            if height > 1:
                ranges.append(((top, left), (top + height - 1, left)))
            left += _count(cell, "number-columns-repeated")
        top += _count(row, "number-rows-repeated")
    return ranges


def _count(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(_TABLE + attribute, 1))
