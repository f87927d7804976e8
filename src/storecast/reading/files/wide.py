"""Sheets with a column for each period, or for each series."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from storecast.config.data import FileFormat
from storecast.numerics.packed import row_ranges
from storecast.reading.files.sheets import Sheet
from storecast.reading.findings import Findings, quoted, some
from storecast.reading.header import Wanted, missing_columns
from storecast.reading.limits import check_rows
from storecast.reading.text.dates import looks_like_date

_ROW_CELLS = 8
"""A long row takes the room of so many cells."""


@dataclass(frozen=True)
class Spread:
    """The columns over which a sheet spreads the target."""

    column: str
    """The date or the key whose values head them."""
    target: str
    heads: dict[int, str]
    """Those values, by position."""
    unit: str


def spread_of(sheet: Sheet, form: FileFormat, wanted: Wanted) -> Spread | None:
    if wanted.wide is None:
        return None
    date, target = wanted.wide
    if wanted.across:
        key, names = wanted.across
        found = Wanted(names).positions(sheet.header)
        if found and (lacking := [name for name in names if name not in found]):
            raise missing_columns(sheet.name, lacking, sheet.header)
        heads = {at: name for name, places in found.items() for at in places}
        return Spread(key, target, heads, "series") if heads else None
    if wanted.positions(sheet.header).keys() & {date, target}:
        return None
    dated = looks_like_date(pl.Series(sheet.header, dtype=pl.String), form)
    heads = {at: sheet.header[at] for at in np.flatnonzero(dated).tolist()}
    return Spread(date, target, heads, "period") if heads else None


def spread_columns(spread: Spread | None) -> list[pl.Expr]:
    """Under names that no user's column has."""
    return [pl.nth(at).alias(f"\0{at}") for at in (spread.heads if spread else ())]


def lengthened(
    frame: pl.DataFrame,
    spread: Spread,
    kind: pl.Categorical,
    sheet: Sheet,
    wanted: Wanted,
    findings: Findings,
) -> Iterator[pl.DataFrame]:
    """One row for each cell of the spread columns, column by column. Their heads become a column of `kind`."""
    heads = {f"\0{at}": head for at, head in spread.heads.items()}
    check_rows(sheet.name, frame.height * len(heads))
    others = [
        name for at, name in enumerate(sheet.header) if at not in spread.heads and at > min(spread.heads)
    ]
    if unread := [quoted(name) for name in others if name.strip() and not wanted.positions([name])]:
        findings.notes.append(f"{Path(sheet.name).name}: {some(unread)} was not read as a {spread.unit}.")
    frame = frame.drop(spread.column, spread.target, strict=False)
    index = [name for name in frame.columns if name not in heads]
    common = frame.clear().unpivot(list(heads)).dtypes[-1]
    coded = pl.Series(spread.column, list(heads.values())).cast(kind)
    for some_heads in row_ranges(len(heads), _ROW_CELLS * frame.height):
        cells = pl.concat(frame[name].cast(common) for name in list(heads)[some_heads])
        rows, places = np.arange(frame.height), np.arange(some_heads.start, some_heads.stop)
        named = coded.gather(np.repeat(places, len(rows)))
        ids = frame.select(index)[np.tile(rows, len(places))] if index else pl.DataFrame()
        yield pl.DataFrame([*ids, named, cells.alias(spread.target)])
