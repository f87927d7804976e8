"""CSV and its relatives."""

import codecs
import csv
import re
from collections.abc import Collection
from io import StringIO
from itertools import islice

import polars as pl

from storecast.errors import InputError
from storecast.reading.files.sheets import OVERFLOW, Sheet, damaged
from storecast.reading.header import HEAD_ROWS, Wanted
from storecast.reading.limits import MAX_ROWS, check_rows

_SEPARATORS = ",;\t|"
_HEAD_BYTES, _SAMPLED_LINES = 1_000_000, 100


def open_delimited(name: str, content: bytes, encoding: str, wanted: Wanted) -> Sheet:
    content = _as_utf8(name, content, encoding)
    lines = content[:_HEAD_BYTES].decode(errors="ignore").split("\n", HEAD_ROWS)[:HEAD_ROWS]
    if not any(line.strip() for line in lines):
        raise InputError(f"{name}: the file is empty. Export it again.")
    if "\0" in lines[0]:
        raise _not_text(name, encoding, 1)
    try:
        separator, at, header, skip = _layout(lines, wanted)
        whole = _whole_numbers(content, separator) if len(content) > _HEAD_BYTES else set()
    except csv.Error as error:
        raise damaged(name, error) from None
    whole -= {places[0] for column, places in wanted.positions(header).items() if column in wanted.text}

    def scan(text: bytes, skip: int, whole: Collection[int] = ()) -> pl.LazyFrame:
        schema = {str(at): pl.Int32 if at in whole else pl.String for at in range(len(header))}
        return pl.scan_csv(
            text,
            has_header=False,
            skip_lines=skip,
            separator=separator,
            schema={**schema, OVERFLOW: pl.String},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )

    def requoted() -> pl.LazyFrame:
        return scan(_requote(name, content, separator, skip), 0)

    if any(f'{separator} "' in line for line in lines):
        return Sheet(name, header, requoted(), at + 2, separator)
    slower = (lambda: scan(content, skip), requoted) if whole else (requoted,)
    return Sheet(name, header, scan(content, skip, whole), at + 2, separator, slower)


def _as_utf8(name: str, content: bytes, encoding: str) -> bytes:
    """UTF-8 with no byte-order mark and one kind of line end."""
    if codecs.lookup(encoding).name != "utf-8" or not content.isascii():
        try:
            content = content.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError as error:
            line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise _not_text(name, encoding, line) from None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(content) > MAX_ROWS:
        check_rows(name, content.count(b"\n"))
    return content


def _layout(lines: list[str], wanted: Wanted) -> tuple[str, int, list[str], int]:
    """The separator, the header's row and names, and the lines up to its end: a name may hold a line break."""
    heads = {mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in _SEPARATORS}
    found = {mark: wanted.header_row(rows) for mark, rows in heads.items()}
    # Decimal commas can split the rows as often as semicolons do, but not the header above them.
    separator = max(found, key=lambda mark: (found[mark][1], -found[mark][0]))
    at = found[separator][0]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    *_, header = islice(reader, at + 1)
    return separator, at, header, reader.line_num


def _whole_numbers(content: bytes, separator: str) -> set[int]:
    """The columns with plain digits in lines from all over the file. Polars reads those much faster as numbers."""
    step = len(content) // _SAMPLED_LINES
    spots = (content[at : at + 2000].split(b"\n", 2) for at in range(step, len(content), step))
    rows = csv.reader((spot[1].decode() for spot in spots if len(spot) == 3), delimiter=separator)
    columns = enumerate(zip(*filter(None, rows), strict=False))
    return {
        at for at, cells in columns if all(re.fullmatch(r"0|-?[1-9][0-9]{0,7}", cell) for cell in set(cells))
    }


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
