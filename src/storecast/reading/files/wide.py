"""Sheets with a column for each period."""

from pathlib import Path

import numpy as np
import polars as pl

from storecast.config.data import FileFormat
from storecast.reading.files.sheets import Sheet
from storecast.reading.findings import Findings, quoted, some
from storecast.reading.header import Wanted
from storecast.reading.limits import check_rows
from storecast.reading.text.dates import looks_like_date


def period_columns(sheet: Sheet, form: FileFormat, wanted: Wanted) -> dict[str, int]:
    """Their positions, under names that no user's column has; none if the sheet has a date or target column."""
    if wanted.wide is None or wanted.positions(sheet.header).keys() & set(wanted.wide):
        return {}
    dated = looks_like_date(pl.Series(sheet.header, dtype=pl.String), form)
    return {f"\0{at}": at for at in np.flatnonzero(dated).tolist()}


def lengthened(
    frame: pl.DataFrame, periods: dict[str, int], sheet: Sheet, wanted: Wanted, findings: Findings
) -> pl.DataFrame:
    """One row for each cell of the period columns, period by period."""
    assert wanted.wide
    date, target = wanted.wide
    check_rows(sheet.name, frame.height * len(periods))
    places = set(periods.values())
    others = [name for at, name in enumerate(sheet.header) if at not in places and at > min(places)]
    if unread := [quoted(name) for name in others if name.strip() and not wanted.positions([name])]:
        findings.notes.append(f"{Path(sheet.name).name}: {some(unread)} was not read as a period.")
    index = [name for name in frame.columns if name not in periods]
    long = frame.unpivot(list(periods), index=index, variable_name=date, value_name=target)
    return long.with_columns(
        pl.col(date).replace_strict({name: sheet.header[at] for name, at in periods.items()})
    )
