"""Reads the wanted columns of all the files at a location into one table."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from storecast.config.data import FileFormat
from storecast.data.dates import looks_like_date
from storecast.data.findings import Findings, quoted, some
from storecast.data.header import Wanted, missing_columns
from storecast.data.labels import as_text
from storecast.data.limits import check_rows
from storecast.data.sheets import OVERFLOW, Sheet, frame_sheet, open_sheets
from storecast.data.sources import read_files
from storecast.data.table import Part, Table
from storecast.errors import InputError


@dataclass
class Reader:
    """Reads locations into tables. `frames` stands in for the files at the locations it names."""

    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)

    def files(self, location: str, form: FileFormat, wanted: Wanted) -> Iterator[list[Sheet]]:
        if location in self.frames:
            frame = self.frames[location]
            hashes = frame.select(pl.exclude(pl.Object)).hash_rows().to_numpy().data if frame.width else b""
            self.findings.inputs[location] = "frame:" + hashlib.sha256(hashes).hexdigest()
            yield [frame_sheet(location, frame.lazy())]
            return
        for name, content in read_files(location, self.findings):
            with self.findings.gathering():
                yield open_sheets(name, content, form, wanted)

    def read(self, location: str, form: FileFormat, wanted: Wanted) -> Table | None:
        """None if a problem, which is recorded, leaves nothing to go on with."""
        findings, before = self.findings, len(self.findings.problems)
        kinds = {name: pl.Categorical(pl.Categories.random()) for name in wanted.required + wanted.optional}
        pieces: list[tuple[Part, pl.DataFrame]] = []
        with findings.gathering():
            for sheets in self.files(location, form, wanted):
                with findings.gathering():
                    pieces += [
                        self._take(sheet, form, wanted, kinds) for sheet in _usable(sheets, form, wanted)
                    ]
                check_rows(location, sum(part.size for part, _ in pieces))
        if len(findings.problems) > before:
            return None
        parts, frames = zip(*pieces, strict=True)
        table = Table(location, form, _stack(frames, kinds), parts)
        if OVERFLOW not in table.frame.columns:
            return table
        spilled = table.frame[OVERFLOW].fill_null(False).to_numpy()
        if spilled.any():
            findings.problems.append(
                f"{table.name}: more fields than the header has in {table.show(spilled)}. "
                "Put quotes round values that hold the separator, such as 1,234."
            )
        return replace(table, frame=table.frame.drop(OVERFLOW)).keep(~spilled)

    def _take(
        self, sheet: Sheet, form: FileFormat, wanted: Wanted, kinds: Mapping[str, pl.Categorical]
    ) -> tuple[Part, pl.DataFrame]:
        schema, columns = sheet.body.collect_schema(), {}
        for name, value in _constants(sheet, wanted).items():
            columns[name] = pl.repeat(value, pl.len()).cast(kinds[name])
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
            columns[OVERFLOW] = pl.col(OVERFLOW).str.strip_chars() != ""
        periods = {f"\0{at}": pl.col(str(at)) for at in _period_columns(sheet, form, wanted)}
        frame = sheet.read([column.alias(name) for name, column in (columns | periods).items()])
        height = frame.height
        if periods and wanted.wide:
            date, target = wanted.wide
            check_rows(sheet.name, height * len(periods))
            frame = frame.unpivot(list(periods), index=list(columns), variable_name=date, value_name=target)
            dates = {name: sheet.header[int(name[1:])] for name in periods}
            frame = frame.with_columns(pl.col(date).replace_strict(dates).cast(kinds[date]))
            self._note_unread(sheet, form, wanted)
        header = tuple(sheet.header)
        return Part(
            sheet.name, len(frame), sheet.first_row, height, sheet.separator, header, bool(periods)
        ), frame

    def _note_unread(self, sheet: Sheet, form: FileFormat, wanted: Wanted) -> None:
        periods = _period_columns(sheet, form, wanted)
        others = [name for at, name in enumerate(sheet.header) if at > periods[0] and at not in periods]
        if unread := [quoted(name) for name in others if name.strip() and not wanted.positions([name])]:
            self.findings.notes.append(f"{Path(sheet.name).name}: {some(unread)} was not read as a period.")


def is_plain(kind: pl.DataType) -> bool:
    """Whether a stored type can be a key, a date, a number or a flag."""
    return not (kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration, pl.Time))


def folder_values(path: str) -> dict[str, str]:
    """The columns that a partitioned export keeps in folder names such as store=7."""
    return {name: unquote(value) for name, value in re.findall(r"([^/\\=]+)=([^/\\]*)(?=[/\\])", path)}


def _constants(sheet: Sheet, wanted: Wanted) -> dict[str, str]:
    """Values for columns that the file lacks."""
    given = {**wanted.constants, **folder_values(sheet.name)}
    return {name: list(given.values())[at[-1]] for name, at in wanted.positions(list(given)).items()}


def _period_columns(sheet: Sheet, form: FileFormat, wanted: Wanted) -> list[int]:
    if wanted.wide is None or wanted.positions(sheet.header).keys() & set(wanted.wide):
        return []
    return np.flatnonzero(looks_like_date(pl.Series(sheet.header, dtype=pl.String), form)).tolist()


def _usable(sheets: list[Sheet], form: FileFormat, wanted: Wanted) -> list[Sheet]:
    """The sheets of one file that have the required columns: a workbook may also hold notes."""

    def lacking(sheet: Sheet) -> list[str]:
        present = {*wanted.positions(sheet.header), *_constants(sheet, wanted)}
        present.update(wanted.wide if wanted.wide and _period_columns(sheet, form, wanted) else ())
        return (
            [name for name in wanted.required if name not in present]
            if present
            else [*wanted.required] or [*wanted.optional]
        )

    if usable := [sheet for sheet in sheets if not lacking(sheet)]:
        most = max(len(wanted.positions(sheet.header)) for sheet in usable)
        return [sheet for sheet in usable if wanted.required or len(wanted.positions(sheet.header)) == most]
    nearest = min(sheets, key=lambda sheet: len(lacking(sheet)))
    raise missing_columns(nearest.name, lacking(nearest), nearest.header)


def _stack(frames: tuple[pl.DataFrame, ...], kinds: Mapping[str, pl.Categorical]) -> pl.DataFrame:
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
