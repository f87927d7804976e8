"""CSV, Parquet and workbooks, each opened as sheets whose columns are not yet read."""

import codecs
import csv
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import islice

import polars as pl

from storecast.config.data import FileFormat
from storecast.data.findings import quoted, some
from storecast.data.header import HEAD_ROWS, Wanted, folded
from storecast.data.limits import MAX_ROWS, MAX_SHEET_CELLS, check_rows
from storecast.errors import InputError

OVERFLOW = "\0overflow"
"""A CSV row's first field past the header's last."""
_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1_000_000


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Sequence[str]
    body: pl.LazyFrame
    """The columns are named by position: "0", "1" and so on."""
    first_row: int = 1
    """The number that an editor shows beside the body's first row."""
    separator: str = ","
    repaired: Callable[[], pl.LazyFrame] | None = None

    def read(self, columns: Sequence[pl.Expr]) -> pl.DataFrame:
        try:
            try:
                return self.body.select(columns).collect(engine="streaming")
            except pl.exceptions.ComputeError:
                if self.repaired is None:
                    raise
                return self.repaired().select(columns).collect(engine="streaming")
        except pl.exceptions.PolarsError as error:
            raise _damaged(self.name, error) from None


def open_sheets(name: str, content: bytes, form: FileFormat, wanted: Wanted) -> list[Sheet]:
    if content.startswith(b"PAR1"):
        return [frame_sheet(name, pl.scan_parquet(content))]
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(name, content, form.sheet, wanted)
    return [_csv(name, content, form.encoding, wanted)]


def frame_sheet(name: str, frame: pl.LazyFrame) -> Sheet:
    try:
        header = frame.collect_schema().names()
        check_rows(name, frame.select(pl.len()).collect().item())
    except (pl.exceptions.PolarsError, OSError) as error:
        raise _damaged(name, error) from None
    return Sheet(name, header, frame.select(pl.nth(at).alias(str(at)) for at in range(len(header))))


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(
        f"{name}: cannot be read ({str(error).splitlines()[0][:200]}). Export or copy it again."
    )


def _csv(name: str, content: bytes, encoding: str, wanted: Wanted) -> Sheet:
    if codecs.lookup(encoding).name != "utf-8" or not content.isascii():
        content = _decode(name, content, encoding).removeprefix("\ufeff").encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(content) > MAX_ROWS:
        check_rows(name, content.count(b"\n"))
    lines = content[:_HEAD_BYTES].decode(errors="ignore").split("\n")[:HEAD_ROWS]
    if not any(line.strip() for line in lines):
        raise InputError(f"{name}: the file is empty. Export it again.")
    if "\0" in lines[0]:
        raise _not_text(name, encoding, 1)
    try:
        heads = {mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS}
    except csv.Error as error:
        raise _damaged(name, error) from None
    found = {mark: wanted.header_row(rows) for mark, rows in heads.items()}
    separator = max(found, key=lambda mark: found[mark][1])
    at = found[separator][0]
    header = heads[separator][at]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    list(islice(reader, at + 1))  # A header cell may hold a line break, so rows are not lines.

    def scan(text: bytes, skip: int) -> pl.LazyFrame:
        return pl.scan_csv(
            text,
            has_header=False,
            skip_lines=skip,
            separator=separator,
            schema=dict.fromkeys([*map(str, range(len(header))), OVERFLOW], pl.String),
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )

    def repaired() -> pl.LazyFrame:
        return scan(_requote(name, content, separator, reader.line_num), 0)

    body = repaired() if any(f'{separator} "' in line for line in lines) else scan(content, reader.line_num)
    return Sheet(name, header, body, at + 2, separator, repaired)


def _decode(name: str, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise _not_text(name, encoding, content.count(b"\n", 0, getattr(error, "start", 0)) + 1) from None


def _not_text(name: str, encoding: str, line: int) -> InputError:
    return InputError(
        f"{name}: line {line} is not {encoding} text. Save the file as CSV UTF-8, or name its encoding: "
        'encoding = "cp1252" for Western Windows, "utf-16" for Excel\'s Unicode text.'
    )


def _requote(name: str, content: bytes, separator: str, skip: int) -> bytes:
    """Standard CSV from text with inch marks in bare fields or spaces before quotes, which polars refuses."""
    lines, clean, done = islice(StringIO(content.decode()), skip, None), StringIO(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    writer = csv.writer(clean, delimiter=separator, lineterminator="\n")
    try:
        for row in reader:
            writer.writerow(row)
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}: a quote in line {skip + done + 1} is not closed at the end of its field. "
            'Close it, and double any quote inside a field ("").'
        ) from None
    return clean.getvalue().encode()


def _workbook(name: str, content: bytes, chosen: str | None, wanted: Wanted) -> list[Sheet]:
    import fastexcel

    if content.startswith(b"PK"):
        _check_extent(name, content)
    try:
        book = fastexcel.read_excel(content)
        titles = [title for title in book.sheet_names if chosen is None or folded(title) == folded(chosen)]
        if not titles:
            present = some([quoted(title) for title in book.sheet_names], shown=15)
            raise InputError(f"{name}: no sheet {quoted(chosen)}. Set sheet to one of {present}.")
        loaded = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in titles]
        grids = {sheet.name: sheet.to_polars() for sheet in loaded if chosen or sheet.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise _damaged(name, error) from None
    sheets = []
    for title, grid in grids.items():
        if rows := grid.head(HEAD_ROWS).fill_null("").rows():
            at, _ = wanted.header_row(rows)
            body = frame_sheet(name, grid.slice(at + 1).lazy()).body
            sheets.append(Sheet(f"{name} (sheet {quoted(title)})", rows[at], body, at + 2))
    if not sheets:
        raise InputError(f"{name}: the workbook is empty. Export it again.")
    return sheets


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
