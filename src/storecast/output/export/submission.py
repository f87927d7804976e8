"""A forecast in the shape that a competition asks for: an id and a value for each row of the `future` file."""

import polars as pl

from storecast.config import Config
from storecast.errors import InputError
from storecast.reading.header import Wanted
from storecast.reading.reader import Reader
from storecast.reading.rows import read_rows


def submission(config: Config, forecasts: pl.LazyFrame) -> pl.DataFrame:
    """In the order of the `future` file."""
    data, shape = config.data, config.export
    cell = [*data.keys, data.date]
    if strays := [name for name in shape.id_parts if name not in cell]:
        raise InputError(f"[export] id_parts names {strays[0]!r}, but can only use {cell}.")
    if not set(cell) <= set(forecasts.collect_schema()):
        raise InputError(
            f"The published forecast has other columns than {cell}. Run `storecast forecast` again."
        )
    cells, ids = _future_rows(config)
    found = forecasts.select(*cell, "forecast").join(cells.lazy().with_row_index(" row"), on=cell)
    rows, amounts = found.select(" row", "forecast").collect(engine="streaming")
    values = amounts.clear(len(cells)).scatter(rows, amounts)
    if values.null_count():
        example = ", ".join(map(str, cells.filter(values.is_null()).row(0)))
        raise InputError(
            f"{data.future}: the published forecast lacks {values.null_count():,} of its rows, such as {example}. "
            "Run `storecast forecast` with this file as [data] future."
        )
    header = shape.value or data.target
    if header == shape.id:
        raise InputError(f"[export] id and value are both {header!r}. Give them different names.")
    return pl.DataFrame({shape.id: ids, header: values})


def _future_rows(config: Config) -> tuple[pl.DataFrame, pl.Series]:
    """Each row's keys and date, and its id."""
    data, shape = config.data, config.export
    if data.future is None:
        raise InputError(
            "A submission has the rows of the competition's test file. Name it as [data] future."
        )
    own = () if shape.id_parts else (shape.id,)
    wanted = Wanted(
        (*data.keys, data.date, *own), text=(*data.keys, *own), rename=data.rename, constants=data.constants
    )
    reader = Reader()
    table = reader.read(data.future, data.model_copy(update={"sheet": None}), wanted)
    rows = None if table is None else read_rows(table, reader.findings, data.keys, data.date)
    if rows is None or reader.findings.problems:
        reader.findings.problems.append(
            "Name the column of ids as [export] id, or make them with [export] id_parts."
        )
        raise reader.findings.error()
    keys = {name: labels.names.gather(labels.codes) for name, labels in rows.keys.items()}
    cells = pl.DataFrame({**keys, data.date: pl.Series(rows.days).cast(pl.Date)})
    if shape.id_parts:
        return cells, cells.select(pl.concat_str(shape.id_parts, separator="_")).to_series()
    return cells, rows.table.frame[shape.id].cast(pl.String)
