"""A workbook stores 300% as 3, and only the cell's format tells it from a bare 3."""

import re
import zipfile
from io import BytesIO
from xml.etree.ElementTree import fromstring

from storecast.reading.files.sources import read_files
from storecast.reading.findings import Findings

_BUILT_IN = {"9", "10"}


def percent_cells(location: str) -> set[tuple[int, float]]:
    """The row number and the value of each cell that the workbooks at `location` show as a percentage."""
    found = set()
    for _, content in read_files(location, Findings()):
        if (
            not content.startswith(b"PK")
            or "xl/styles.xml" not in (book := zipfile.ZipFile(BytesIO(content))).namelist()
        ):
            continue
        styles = fromstring(book.read("xl/styles.xml"))
        own = {
            each.get("numFmtId")
            for each in styles.findall(".//{*}numFmt")
            if _is_percent(each.get("formatCode", ""))
        }
        kinds = [each.get("numFmtId") in own | _BUILT_IN for each in styles.findall("{*}cellXfs/{*}xf")]
        for sheet in (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            for cell in fromstring(book.read(sheet)).findall(".//{*}c[@s][@r]"):
                if (
                    (value := cell.findtext("{*}v"))
                    and cell.get("t", "n") == "n"
                    and kinds[int(cell.attrib["s"])]
                ):
                    found.add((int(re.sub(r"\D", "", cell.attrib["r"])), round(float(value), 6)))
    return found


def _is_percent(code: str) -> bool:
    """A quoted or escaped % is only a label, and the number is not a share."""
    return "%" in re.sub(r'"[^"]*"|\\.', "", code)
