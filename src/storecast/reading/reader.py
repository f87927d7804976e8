"""Reads the wanted columns of all the files at a location into one table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from storecast.config.address import Query
from storecast.config.data import Dating, FileFormat
from storecast.errors import InputError
from storecast.reading.files.dating import dated
from storecast.reading.files.delimited import open_delimited
from storecast.reading.files.sheets import OVERFLOW, Sheet, frame_sheet, parquet_sheet
from storecast.reading.files.sources import frame_fingerprint, read_files
from storecast.reading.files.stack import Stack
from storecast.reading.files.wide import lengthened, spread_columns, spread_of
from storecast.reading.files.workbook import open_workbook
from storecast.reading.findings import Findings, quoted
from storecast.reading.header import Wanted, missing_columns
from storecast.reading.labels import as_text
from storecast.reading.limits import check_rows
from storecast.reading.sql.connection import file_kind
from storecast.reading.sql.query import query_sheet
from storecast.reading.table import Part, Table
from storecast.reading.zones import local_times

_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"

Kinds = Mapping[str, pl.Categorical]
"""Each column's dictionary, which all the files of a table share."""


@dataclass
class Reader:
    """Reads locations into tables. `frames` stands in for the files at the locations it names."""

    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)

    def files(self, location: str, form: FileFormat, wanted: Wanted) -> Iterator[list[Sheet]]:
        if location in self.frames:
            frame = self.frames[location]
            self.findings.inputs[location] = frame_fingerprint(frame)
            yield [frame_sheet(location, frame.lazy())]
            return
        if isinstance(location, Query):
            yield [query_sheet(location, wanted, self.findings)]
            return
        for name, content in read_files(location, self.findings):
            with self.findings.gathering():
                yield _open(name, content, form, wanted)

    def read(self, location: str, form: FileFormat, wanted: Wanted) -> Table | None:
        """None if a problem, which is recorded, leaves nothing to go on with."""
        findings, before = self.findings, len(self.findings.problems)
        kinds = {name: pl.Categorical(pl.Categories.random()) for name in wanted.required + wanted.optional}
        stack, parts = Stack(), list[Part]()
        with findings.gathering():
            for sheets in self.files(location, form, wanted):
                if isinstance(form, Dating) and (form.date_parts or form.period_one):
                    sheets = [dated(sheet, form, wanted, folder_values(sheet.name)) for sheet in sheets]
                with findings.gathering():
                    for sheet in self._usable(sheets, form, wanted):
                        parts.append(self._take(sheet, form, wanted, kinds, stack))
                check_rows(location, sum(part.size for part in parts))
            frames = _in_local_time(stack.frames(), parts, form.timezone)
        if len(findings.problems) > before:
            return None
        table = Table(location, form, _joined(frames, kinds), tuple(parts))
        if OVERFLOW not in table.frame.columns:
            return table
        spilled = table.frame[OVERFLOW].fill_null(False).to_numpy()
        if spilled.any():
            findings.problems.append(
                f"{table.name}: more fields than the header has in {table.show(spilled)}. "
                "Put quotes round values that hold the separator, such as 1,234."
            )
        return replace(table, frame=table.frame.drop(OVERFLOW)).keep(~spilled)

    def _usable(self, sheets: list[Sheet], form: FileFormat, wanted: Wanted) -> list[Sheet]:
        """The sheets of one file that have the required columns: a workbook may also hold notes."""
        present = [{*wanted.positions(sheet.header), *_constants(sheet, wanted)} for sheet in sheets]
        for sheet, found in zip(sheets, present, strict=True):
            if spread := spread_of(sheet, form, wanted):
                found.update((spread.column, spread.target))
        # Where no column is required, the fullest sheet sets the standard.
        fullest = max(present, key=len)
        needed = wanted.required or sorted(fullest) or wanted.optional
        lacking = [[name for name in needed if name not in names] for names in present]
        if all(lacking):
            nearest = lacking.index(min(lacking, key=len))
            raise missing_columns(sheets[nearest].name, lacking[nearest], sheets[nearest].header)
        for sheet, names in zip(sheets, lacking, strict=True):
            if 0 < len(names) < len(needed):
                self.findings.notes.append(
                    f"{Path(sheet.name).name} was not read: it has no {quoted(names[0])}."
                )
        return [sheet for sheet, names in zip(sheets, lacking, strict=True) if not names]

    def _take(self, sheet: Sheet, form: FileFormat, wanted: Wanted, kinds: Kinds, stack: Stack) -> Part:
        spread = spread_of(sheet, form, wanted)

        def columns(schema: pl.Schema) -> list[pl.Expr]:
            return [*_columns(sheet, schema, wanted, kinds), *spread_columns(spread)]

        if spread:
            frame: pl.DataFrame = sheet.read(columns, pl.concat)
            height = frame.height
            size = stack.add(lengthened(frame, spread, kinds[spread.column], sheet, wanted, self.findings))
        else:
            size = height = sheet.read(columns, stack.add)
        header, wide = tuple(sheet.header), bool(spread)
        own = wanted.positions(header)
        supplied = wide + sum(
            bool(value) and name not in own for name, value in _constants(sheet, wanted).items()
        )
        return Part(sheet.name, size, sheet.first_row, height, sheet.separator, header, wide, supplied)


def _in_local_time(frames: list[pl.DataFrame], parts: list[Part], zone: str | None) -> list[pl.DataFrame]:
    """Each file's timestamps are judged on their own."""
    local, waiting = [], (part for part in parts if part.size)
    for frame in frames:
        stamps = {
            column.name: [column.clear().dt.replace_time_zone(None)]
            for column in frame
            if column.dtype == pl.Datetime
        }
        start = 0
        while start < frame.height:
            part = next(waiting)
            for name, pieces in stamps.items():
                pieces.append(local_times(frame[name].slice(start, part.size), zone, part.name))
            start += part.size
        local.append(frame.with_columns(pl.concat(pieces) for pieces in stamps.values()))
    return local


def _open(name: str, content: bytes, form: FileFormat, wanted: Wanted) -> list[Sheet]:
    if content.startswith(b"PAR1"):
        return [parquet_sheet(name, content)]
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook(name, content, form.sheet, wanted)
    if kind := file_kind(content):
        raise InputError(f'{name}: is a database. Name it as {{ url = "{kind}:///{name}", table = "..." }}.')
    return [open_delimited(name, content, form.encoding, wanted)]


def _columns(sheet: Sheet, schema: pl.Schema, wanted: Wanted, kinds: Kinds) -> list[pl.Expr]:
    """The wanted columns under their config names. Text is dictionary-coded as it is read."""
    constants = _constants(sheet, wanted).items()
    columns = {name: pl.repeat(value, pl.len()).cast(kinds[name]) for name, value in constants}
    for name, (at, *others) in wanted.positions(sheet.header).items():
        kind = schema[str(at)]
        if others or not is_plain(kind):
            what = "is there twice" if others else f"holds {kind} values"
            raise InputError(f"{sheet.name}: column {quoted(name)} {what}. Keep one, of plain values.")
        columns[name] = pl.col(str(at))
        if name in wanted.text or not (kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean):
            # Sales figures seldom repeat, so a dictionary of them would only cost time.
            plain = wanted.wide and name == wanted.wide[1]
            columns[name] = as_text(columns[name], kind).cast(pl.String if plain else kinds[name])
    if OVERFLOW in schema:
        columns[OVERFLOW] = (pl.col(OVERFLOW) != "") & (pl.col(OVERFLOW) != " ")
    return [column.alias(name) for name, column in columns.items()]


def is_plain(kind: pl.DataType) -> bool:
    """Whether a stored type can be a key, a date, a number or a flag."""
    return not (kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration, pl.Time))


def folder_values(path: str) -> dict[str, str]:
    """The columns that a partitioned export keeps in folder names such as store=7."""
    pairs = re.findall(r"([^/\\=]+)=([^/\\]*)(?=[/\\])", path)
    return {name: "" if value == _NULL_FOLDER else unquote(value) for name, value in pairs}


def _constants(sheet: Sheet, wanted: Wanted) -> dict[str, str]:
    """Values for columns that the file lacks."""
    given = {**wanted.constants, **folder_values(sheet.name)}
    return {name: list(given.values())[at[-1]] for name, at in wanted.positions(list(given)).items()}


def _joined(frames: list[pl.DataFrame], kinds: Kinds) -> pl.DataFrame:
    """A column that files store in different ways becomes text, which is then read like any other."""
    types = {name: {frame.schema[name] for frame in frames if name in frame.columns} for name in kinds}
    mixed = [name for name in kinds if len(types[name]) > 1 and not all(t.is_numeric() for t in types[name])]
    alike = [
        frame.with_columns(
            as_text(pl.col(name), frame.schema[name]).cast(kinds[name])
            for name in mixed
            if name in frame.columns
        )
        for frame in frames
    ]
    return pl.concat(alike, how="diagonal_relaxed")
