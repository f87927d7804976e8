"""The sheets of an Excel workbook, with every cell as text."""

import re
import zipfile
import zlib
from io import BytesIO
from typing import TYPE_CHECKING

import polars as pl

from storecast.errors import InputError
from storecast.reading.files.sheets import Sheet, damaged, frame_sheet
from storecast.reading.findings import quoted, some
from storecast.reading.header import HEAD_ROWS, Wanted, folded
from storecast.reading.limits import MAX_SHEET_CELLS

if TYPE_CHECKING:
    from fastexcel import ExcelSheet

_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}


def open_workbook(name: str, content: bytes, chosen: str | None, wanted: Wanted) -> list[Sheet]:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _check_extent(name, content)
        book = fastexcel.read_excel(content)
        titles = [title for title in book.sheet_names if chosen is None or folded(title) == folded(chosen)]
        if not titles:
            present = some([quoted(title) for title in book.sheet_names], shown=15)
            raise InputError(f"{name}: no sheet {quoted(chosen)}. Set sheet to one of {present}.")
        loaded = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in titles]
        grids = {sheet.name: _cells(sheet) for sheet in loaded if chosen or sheet.visible == "visible"}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged(name, error) from None
    sheets = []
    for title, grid in grids.items():
        if rows := grid.head(HEAD_ROWS).fill_null("").rows():
            at, _ = wanted.header_row(rows)
            body = frame_sheet(name, grid.slice(at + 1).lazy()).body
            sheets.append(Sheet(f"{name} (sheet {quoted(title)})", rows[at], body, at + 2))
    if not sheets:
        raise InputError(f"{name}: the workbook is empty. Export it again.")
    return sheets


def _cells(sheet: "ExcelSheet") -> pl.DataFrame:
    """A broken formula reads as Excel shows it and saves it in a CSV, not as a blank."""
    batch, failed = sheet.to_arrow_with_errors()
    grid = pl.DataFrame(batch)
    shown: dict[int, dict[int, str]] = {}
    for cell in failed.errors if failed else ():
        row, column = cell.offset_position
        kind = re.findall(r"\w+", cell.detail)[-1]
        shown.setdefault(column, {})[row] = _ERRORS.get(kind, f"#{kind.upper()}!")
    return grid.with_columns(
        grid.to_series(at).scatter(list(cells), list(cells.values())) for at, cells in shown.items()
    )


def _check_extent(name: str, content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner would fill the memory."""
    archive = zipfile.ZipFile(BytesIO(content))
    for member in archive.namelist():
        head = archive.open(member).read(2000) if member.startswith("xl/worksheets/") else b""
        if corner := re.search(rb'dimension ref="\w+:(([A-Z]+)(\d+))"', head):
            columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[2][::-1]))
            if columns * int(corner[3]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name}: a sheet reaches to cell {corner[1].decode()}, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete the stray rows and columns, or save it as CSV."
                )
