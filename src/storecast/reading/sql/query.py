"""The rows of a table or a query, as a sheet."""

import re
from dataclasses import replace

import polars as pl

from storecast.config.address import Query
from storecast.reading.files.arrow import from_arrow
from storecast.reading.files.sheets import Sheet, frame_sheet
from storecast.reading.files.sources import frame_fingerprint
from storecast.reading.findings import Findings
from storecast.reading.header import Wanted
from storecast.reading.sql.connection import Database, connected, identifier, table_name


def query_sheet(location: Query, wanted: Wanted, findings: Findings) -> Sheet:
    with connected(location.address, location) as database:
        query = re.sub(r";(\s|--[^\n']*)*$", "", location.query or "")
        if location.table or database.kind == "sqlite":
            source = table_name(location.table) if location.table else f"(\n{query}\n)"
            header = database.columns(source)
            places = _needed(header, wanted)
            query = f"SELECT {', '.join(_selected(database, source, [header[at] for at in places]))} FROM {source}"
            rows = database.fetch(query)
        else:
            rows = database.fetch(query)
            header, places = rows.column_names, list(range(rows.num_columns))
    frame = from_arrow(rows.rename_columns(list(map(str, places))))
    # A database holds moments. The zone that it shows them in is only that of the machine.
    frame = frame.with_columns(pl.col(pl.Datetime(time_zone="*")).dt.convert_time_zone("UTC"))
    findings.inputs[str(location)] = frame_fingerprint(frame)
    body = frame.lazy().select(
        pl.col(str(at)) if at in places else pl.lit(None).alias(str(at)) for at in range(len(header))
    )
    return replace(frame_sheet(str(location), body), header=header)


def _needed(header: list[str], wanted: Wanted) -> list[int]:
    """All columns, unless the wanted ones are plainly there: the others may be periods or parts of a date."""
    found = wanted.positions(header)
    dated = not wanted.optional or wanted.wide
    if not (wanted.required and dated and found.keys() >= set(wanted.required)):
        return list(range(len(header)))
    return sorted({at for places in found.values() for at in places})


def _selected(database: Database, source: str, names: list[str]) -> list[str]:
    """In SQLite a column may mix text and numbers, which its driver would round to seven digits."""
    columns = list(map(identifier, names))
    if database.kind != "sqlite":
        return columns
    texts = ", ".join(f"max(typeof({column}) IN ('text', 'blob'))" for column in columns)
    mixed = [column[0].as_py() for column in database.fetch(f"SELECT {texts} FROM {source}")]
    written = "CASE WHEN typeof({0}) = 'blob' THEN hex({0}) ELSE CAST({0} AS TEXT) END"
    return [written.format(column) if text else column for column, text in zip(columns, mixed, strict=True)]
